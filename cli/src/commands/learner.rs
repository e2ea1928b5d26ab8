//! `outply learner`: the learner role.

use std::path::PathBuf;

use anyhow::Context;
use outply_launch::{CoreShares, open_learner, settings_from_parent};
use outply_learner::Listener;
use outply_run::mirror::{BackgroundMirror, Mirror};
use outply_run::store::Endpoints;

use super::outcome::{Outcome, Plan};
use crate::access::{self, Bound, HttpCertificate, TokenArgs};
use crate::interrupt::{Starting, Stopping};
use crate::output::Output;
use crate::settings::{self, TrainingArgs};
use crate::{machine, progress};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    training: TrainingArgs,
    #[command(flatten)]
    serving: Serving,
    /// A PEM certificate chain for gRPC [default: off loopback, one that is made from the token]
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Threads for the network on a CPU [default: its share of the cores, as in `train`]
    #[arg(long, value_name = "N", value_parser = machine::count())]
    threads: Option<usize>,
    /// Read the settings from stdin, where `train` writes those that it has resolved
    #[arg(long, hide = true, requires = "run")]
    settings_from_parent: bool,
    #[command(flatten)]
    stopping: Stopping,
}

/// The flags that `train` shares with `learner`.
#[derive(clap::Args)]
pub struct Serving {
    /// Where workers connect; port 0 picks a free one. Any address but loopback needs a token
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    pub listen: String,
    /// Where the dashboard and /metrics are served
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    pub http: String,
    #[command(flatten)]
    pub token: TokenArgs,
    #[command(flatten)]
    pub certificate: HttpCertificate,
    /// Keep a copy of the run at s3://BUCKET/FOLDER
    #[arg(long, value_name = "URL")]
    pub mirror: Option<String>,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let loader = args.serving.token.loader();
    let settings = match args.training.run.clone().filter(|_| args.settings_from_parent) {
        Some(run) => settings_from_parent(run)?,
        None => settings::resolve(args.training.request()?, &loader)?,
    };
    if args.training.dry_run {
        return output.print(&Plan::from(settings));
    }
    let stop = args.stopping.token()?;
    let token = args.serving.token.read()?;
    let own = access::read_identity(args.tls_cert.as_deref(), args.tls_key.as_deref())?;
    let Bound { socket, tls, url } =
        Bound::new("--listen", &args.serving.listen, token.as_ref(), own)?;
    let own = args.serving.certificate.read()?;
    let http = Bound::new("--http", &args.serving.http, token.as_ref(), own)?;
    let token_file = args.serving.token.token_file.as_ref().map(std::path::absolute).transpose()?;
    let endpoints = Endpoints {
        http: http.url.clone(),
        token_file: token_file.map(|path| path.display().to_string()),
        ..Endpoints::new(url)
    };
    let mirror = args.serving.mirror.as_deref().map(Mirror::new).transpose()?;
    let config = settings.config.clone();
    let share = CoreShares::new(None, &settings.config).learner_threads;
    outply_model::use_threads(args.threads.unwrap_or(share));
    let starting = Starting::watch(&stop);
    let learner = open_learner(settings, &loader)?;
    starting.end();

    let run = learner.directory().clone();
    let _server =
        outply::workers::serve_http(http, token.as_ref(), Some((run.clone(), config.class()?)))?;
    tracing::info!("run {}; dashboard at {}", run.root().display(), endpoints.http);
    let mirroring = mirror.map(|mirror| BackgroundMirror::start(mirror, run));
    let mut display = progress::Display::new();
    let summary = learner.run(Listener { socket, token, tls }, &endpoints, &stop, &mut |report| {
        display.show(report)
    });
    let mirrored = mirroring.map(BackgroundMirror::finish);

    let outcome = Outcome::new(summary?, &config);
    output.print(&outcome)?;
    mirrored.transpose().map_err(anyhow::Error::msg).context(
        "the run is whole on disk, but its mirror is behind (`outply checkpoints push` tries again)",
    )?;
    args.stopping.exit(outcome.summary.interrupted)
}
