//! `outply learner`: the learner role.

use std::path::PathBuf;

use outply_learner::{Learner, Listener, Method, Models};
use outply_mirror::Mirror;
use outply_store::{Endpoints, FORMAT};

use super::outcome::{Outcome, Plan};
use crate::access::{self, ClientArgs, TokenArgs};
use crate::failure::Blame;
use crate::interrupt::Stopping;
use crate::mirroring::Mirroring;
use crate::output::Output;
use crate::settings::{Settings, TrainingArgs};
use crate::{checkpoint, machine, progress};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    training: TrainingArgs,
    #[command(flatten)]
    serving: Serving,
    /// A PEM certificate chain, to serve gRPC over TLS
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Threads for the network on a CPU [default: half the cores, or all if it has no actors]
    #[arg(long, value_name = "N", value_parser = machine::count())]
    threads: Option<usize>,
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
    /// Keep a copy of the run at s3://BUCKET/FOLDER
    #[arg(long, value_name = "URL")]
    pub mirror: Option<String>,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let client = ClientArgs { token: args.serving.token.clone(), ..ClientArgs::from_environment() };
    let settings = args.training.resolve_with(&client)?;
    if args.training.dry_run {
        return output.print(&Plan::from(settings));
    }
    let stop = args.stopping.flag()?;
    let token = args.serving.token.read()?;
    let socket = access::bind("--listen", &args.serving.listen, token.as_ref())?;
    let http = access::bind("--http", &args.serving.http, token.as_ref())?;
    let tls = args
        .tls_cert
        .zip(args.tls_key)
        .map(|(chain, key)| anyhow::Ok((access::read(&chain)?, access::read(&key)?)));
    let tls = tls.transpose()?;
    let endpoints = Endpoints {
        format: FORMAT,
        grpc: access::url(if tls.is_some() { "https" } else { "http" }, &socket)?,
        http: access::url("http", &http)?,
        pid: std::process::id(),
    };
    let mirror =
        args.serving.mirror.as_deref().map(Mirror::new).transpose().map_err(Blame::blame)?;
    let method = settings.config.method;
    let shares = machine::Shares::new(None, &settings.config);
    let threads =
        if method.has_actors() { shares.learner_threads } else { machine::cores().min(8) };
    outply_model::use_threads(args.threads.unwrap_or(threads));
    let learner = open(settings, &client)?;

    let run = learner.directory().clone();
    let _server = super::worker::serve_http(http, token.as_ref(), vec![run.clone()])?;
    tracing::info!("run {}; dashboard at {}", run.root().display(), endpoints.http);
    let mirroring = mirror.map(|mirror| Mirroring::start(mirror, run));
    let mut display = progress::Display::new();
    let summary = learner.run(Listener { socket, token, tls }, &endpoints, &stop, &mut |report| {
        display.show(report)
    });
    let mirrored = mirroring.map(Mirroring::finish);

    let outcome = Outcome::new(summary.map_err(Blame::blame)?, method);
    output.print(&outcome)?;
    mirrored.transpose()?;
    args.stopping.exit(outcome.summary.interrupted)
}

pub fn open(
    Settings { run, config, resumes, .. }: Settings,
    client: &ClientArgs,
) -> anyhow::Result<Learner> {
    let init = config
        .init
        .as_ref()
        .filter(|_| !resumes)
        .map(|name| checkpoint::load_with(name, client))
        .transpose()?;
    let reward_model =
        config.scoring.reward_model.as_ref().filter(|_| config.method == Method::Grpo);
    let reward_model = reward_model.map(|name| checkpoint::load_with(name, client)).transpose()?;
    let [init, reward_model] =
        [&init, &reward_model].map(|loaded| loaded.as_ref().map(|loaded| &loaded.bytes[..]));
    Learner::open_with(&run, config, Models { init, reward_model }).map_err(Blame::blame)
}
