//! `outply env serve`: episodes over HTTP.

use std::fmt;
use std::time::Duration;

use outply_llm_env::{Serving, Settings, TrainingReward};
use outply_run::Error;
use outply_run::config::Config;
use serde::Serialize;

use super::engines::Engines;
use crate::access::{Bound, HttpCertificate, TokenArgs};
use crate::interrupt::Stopping;
use crate::output::Output;
use crate::settings::ConfigArgs;

#[derive(clap::Args)]
#[command(mut_arg("config", |it| it.help("The settings of the run whose reward /score gives as `training` [default: a default run's]")))]
pub struct Args {
    /// Where to serve; port 0 picks a free one. Any address but loopback needs a token
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    listen: String,
    /// Forget an episode that has been idle this long
    #[arg(long, value_name = "SECONDS", default_value_t = 1800, value_parser = clap::value_parser!(u32).range(1..))]
    idle_seconds: u32,
    /// The most episodes that may be open at once
    #[arg(long, value_name = "N", default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1..))]
    max_episodes: u32,
    #[command(flatten)]
    token: TokenArgs,
    #[command(flatten)]
    certificate: HttpCertificate,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    config: ConfigArgs,
    #[command(flatten)]
    engines: Engines,
    #[command(flatten)]
    stopping: Stopping,
}

#[derive(Serialize)]
struct Address {
    url: String,
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Episodes are served at {} until Ctrl-C. POST JSON to /reset, /step and /close, or to /score.",
            self.url
        )
    }
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let (token, stop, settings) =
        (args.token.read()?, args.stopping.token()?, args.settings.checked()?);
    let bound = Bound::new("--listen", &args.listen, token.as_ref(), args.certificate.read()?)?;
    let serving = Serving {
        training: training_reward(&args.config.resolve_as_for_training()?)?,
        engines: args.engines.start()?,
        settings,
        idle: Duration::from_secs(args.idle_seconds.into()),
        max_episodes: args.max_episodes as usize,
        token: token.map(|token| token.expose().into()),
        tls: bound.acceptor(),
    };
    let server = outply_llm_env::serve(bound.socket, serving)?;
    output.print(&Address { url: bound.url })?;
    outply_launch::pause(&stop, Duration::MAX);
    server.shutdown_background();
    Ok(())
}

fn training_reward(config: &Config) -> Result<TrainingReward, Error> {
    if !config.has_usual_reward() {
        return Err(Error::input(
            "/score gives only outply's own reward of Stockfish's scores; leave out reward.source, \
             reward.command, grpo.reward and scoring.reward_model",
        ));
    }
    Ok(TrainingReward {
        reward: config.reward()?,
        shaping: config.grpo.shaping,
        depth: config.search_depth(1.0),
    })
}
