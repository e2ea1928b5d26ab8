//! `outply dashboard`: the page of runs on disk, live or finished.

use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use outply_dashboard::Site;
use outply_run::store::{Run, StoreError};
use serde::Serialize;

use crate::access::{Bound, HttpCertificate, TokenArgs};
use crate::classes::ClassArgs;
use crate::failure::{bad_input, bad_usage};
use crate::output::Output;

const MAX_RUNS: usize = 64;

#[derive(clap::Args)]
pub struct Args {
    /// Run directories, or folders of them such as a sweep's; their charts are overlaid
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// Where to serve; port 0 picks a free one. Any address but loopback needs a token
    #[arg(long, visible_alias = "listen", value_name = "ADDR", default_value = "127.0.0.1:0")]
    http: String,
    #[command(flatten)]
    token: TokenArgs,
    #[command(flatten)]
    certificate: HttpCertificate,
    #[command(flatten)]
    classes: ClassArgs,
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
    let mut runs = Vec::new();
    for path in &args.runs {
        runs.extend(runs_at(path).map_err(bad_input)?);
    }
    if runs.len() > MAX_RUNS {
        let count = runs.len();
        return Err(bad_usage(format!(
            "a page shows up to {MAX_RUNS} runs, and these are {count}; name fewer"
        )));
    }
    let (token, stop) = (args.token.read()?, crate::interrupt::on_signal()?);
    let bound = Bound::new("--http", &args.http, token.as_ref(), args.certificate.read()?)?;
    let (token, tls) = (token.map(|token| token.expose().into()), bound.acceptor());
    let sweep = args.runs.iter().find_map(|folder| outply_launch::sweep::results_file(folder));
    let _server = Site { runs, sweep, classes: args.classes.find()?, metrics: None, token, tls }
        .serve(bound.socket)?;
    output.print(&Serving { url: bound.url })?;
    outply_launch::pause(&stop, Duration::MAX);
    Ok(())
}

/// The run at `path`, or else those directly inside it, by name.
fn runs_at(path: &Path) -> Result<Vec<Run>, StoreError> {
    Run::open(path).map(|run| vec![run]).or_else(|error| {
        let items = path.read_dir().into_iter().flatten().flatten();
        let mut inside: Vec<Run> = items.filter_map(|item| Run::open(&item.path()).ok()).collect();
        inside.sort_by(|a, b| a.root().cmp(b.root()));
        if inside.is_empty() { Err(error) } else { Ok(inside) }
    })
}
