//! `outply env eval`: a model or a baseline plays the tasks.

mod baseline;

use std::path::PathBuf;

use outply_llm_env::{
    Endpoint, EndpointSettings, EnvError, Evaluation, EvaluationOutcome, Sampling, Score, Settings,
    Summary, Task, Trace,
};
use outply_run::config::find_class;

use self::baseline::Baseline;
use super::engines::Engines;
use super::tasks::DEFAULT_COUNT;
use crate::machine;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// The directory for traces.jsonl. Episodes that it already holds are not played again
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Play a baseline instead of a model: a checkpoint, random, stockfish:depth=N, stockfish:elo=N,
    /// uci:COMMAND, script:repeater or script:quitter. --model then names a checkpoint's PyTorch class
    #[arg(long, conflicts_with = "base_url")]
    player: Option<String>,
    /// Tasks from `env tasks`, or a file of positions [default: the 50 of seed 0]
    #[arg(long, value_name = "FILE")]
    tasks: Option<PathBuf>,
    /// Episodes in all, which go round the tasks in turn [default: the tasks times --rollouts]
    #[arg(long, value_name = "N", conflicts_with = "rollouts", value_parser = clap::value_parser!(u32).range(1..=10_000_000))]
    episodes: Option<u32>,
    /// Episodes for each task
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=100))]
    rollouts: u32,
    /// Episodes at once
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = machine::count())]
    concurrency: usize,
    #[command(flatten)]
    endpoint: EndpointSettings,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    engines: Engines,
}

pub fn run(args: Args, output: Output) -> anyhow::Result<()> {
    let (stop, settings) = (crate::interrupt::on_signal()?, args.settings.checked()?);
    let max_cost = args.endpoint.max_cost;
    let class =
        args.player.as_ref().and(args.endpoint.model.as_deref()).map(find_class).transpose()?;
    let endpoint =
        args.player.is_none().then(|| Endpoint::new(args.endpoint, stop.clone())).transpose()?;
    let given = args.tasks.as_deref().map(Task::read_file).transpose()?;
    let engines = &args.engines.start()?;
    let count =
        args.episodes.map_or(DEFAULT_COUNT, |episodes| DEFAULT_COUNT.min(episodes as usize));
    let tasks = given.map_or_else(|| Task::generate(count, 0, &engines.until(stop.clone())), Ok);
    anyhow::ensure!(!stop.is_cancelled(), "interrupted before the first episode");
    let tasks = &tasks?;
    let episodes =
        args.episodes.map_or(tasks.len() * args.rollouts as usize, |episodes| episodes as usize);
    let plan = Evaluation {
        model: args.player.as_deref().unwrap_or_default(),
        tasks,
        episodes,
        settings: &settings,
        sampling: &Sampling::default(),
        concurrency: args.concurrency,
        max_cost,
        engines,
    };
    let log = |trace: &Trace, left| log(trace, episodes - left, episodes);
    let played = match &endpoint {
        Some(endpoint) => {
            let (model, sampling) = endpoint.model();
            let plan = Evaluation { model, sampling, ..plan };
            plan.play(&args.out, &|| Ok(Box::new(endpoint)), &stop, log)
        }
        None => {
            let baseline = Baseline::new(plan.model, class, args.engines.engine, engines)?;
            let sampling = &match &baseline {
                Baseline::Player(_, Some(sha256)) => Sampling::of_weights(sha256.clone()),
                _ => Sampling::default(),
            };
            let concurrency = plan.concurrency.min(baseline.most_at_once());
            let plan = Evaluation { sampling, concurrency, ..plan };
            plan.play(&args.out, &|| baseline.new_agent(), &stop, log)
        }
    };
    finish(played?, stop.is_cancelled(), output)
}

fn log(Trace { task, rollout, score, .. }: &Trace, done: usize, episodes: usize) {
    let Score { reward, outcome, move_quality, agent_moves, illegal_moves, end, .. } = score;
    tracing::info!(
        "[{done}/{episodes}] task {} rollout {rollout}: reward {reward:+.3} (outcome {outcome:+.3}, quality \
         {move_quality:.3}, {illegal_moves} illegal, {agent_moves} moves, {})",
        task.id.escape_debug(),
        serde_json::json!(end).as_str().unwrap_or_default().replace('_', " "),
    );
}

fn finish(played: EvaluationOutcome, was_interrupted: bool, output: Output) -> anyhow::Result<()> {
    let EvaluationOutcome { traces, dropped, unfinished, is_capped, failure } = played;
    if !traces.is_empty() || is_capped {
        output.print(&Summary::of(&traces, &dropped))?;
    }
    let left = format!("{unfinished} episodes are unfinished, and no part of any figure");
    match failure {
        _ if unfinished == 0 => Ok(()),
        _ if was_interrupted => anyhow::bail!("interrupted: {left}; repeat the command to resume"),
        Some(error) if error.is_bad_input() => Err(error.into()),
        Some(error @ EnvError::Refused(_)) => anyhow::bail!(
            "{error}. {left}. The same requests would be refused again, so change what the endpoint \
             objects to, such as --max-tokens, --extra-body or --max-agent-moves"
        ),
        Some(error) => anyhow::bail!("{error}. {left}; repeat the command to resume"),
        None => {
            tracing::warn!(
                "the spending cap is reached: {left}; raise --max-cost and repeat the command"
            );
            Ok(())
        }
    }
}
