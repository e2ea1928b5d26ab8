//! `outply dashboard`: the page of runs on disk, live or finished.

use std::fmt;
use std::path::PathBuf;

use outply_dashboard::Site;
use outply_store::Run;
use serde::Serialize;

use crate::access::{self, TokenArgs};
use crate::failure::bad_input;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// Run directories, up to eight; their charts are overlaid
    #[arg(value_name = "RUN", required = true, num_args = 1..=8)]
    runs: Vec<PathBuf>,
    /// Where to serve; port 0 picks a free one. Any address but loopback needs a token
    #[arg(long, visible_alias = "listen", value_name = "ADDR", default_value = "127.0.0.1:0")]
    http: String,
    #[command(flatten)]
    token: TokenArgs,
}

#[derive(Serialize)]
struct Serving {
    url: String,
}

impl fmt::Display for Serving {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The dashboard is at {} until Ctrl-C.", self.url)
    }
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let runs = args
        .runs
        .iter()
        .map(|root| Run::open(root))
        .collect::<Result<_, _>>()
        .map_err(bad_input)?;
    let (token, stop) = (args.token.read()?, crate::interrupt::flag()?);
    let listener = access::bind("--http", &args.http, token.as_ref())?;
    let url = access::url("http", &listener)?;
    let _server = Site { runs, metrics: None, token: token.map(|token| token.expose().into()) }
        .serve(listener)?;
    output.print(&Serving { url })?;
    crate::interrupt::wait(&stop);
    Ok(())
}
