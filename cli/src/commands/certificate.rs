//! `outply certificate`: what other programs need to verify a server that has the token.

use std::fmt;
use std::path::PathBuf;

use outply_proto::{Authority, TOKEN_VARIABLE};
use serde::Serialize;

use crate::access::TokenArgs;
use crate::failure::bad_usage;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// Also write it to this file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    token: TokenArgs,
}

#[derive(Serialize)]
struct Certificate {
    pem: String,
}

impl fmt::Display for Certificate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.pem.trim_end())
    }
}

pub fn run(Args { out, token }: Args, output: Output) -> anyhow::Result<()> {
    let missing =
        || bad_usage(format!("there is no token; set {TOKEN_VARIABLE} or give --token-file"));
    let pem = Authority::of(&token.read()?.ok_or_else(missing)?).pem();
    if let Some(path) = out {
        outply_run::store::replace_file(&path, pem.as_bytes())?;
    }
    output.print(&Certificate { pem })
}
