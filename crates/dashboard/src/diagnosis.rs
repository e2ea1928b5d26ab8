//! What is wrong with a run, or holding it back, in words. docs/dashboard.md gives the thresholds.
//!
//! What a remedy has between backticks can be pasted: a whole command, or flags for the run's own.

use outply_run::config::{Method, quoted};
use outply_run::store::{Phase, Role, RunState, Worker};
use serde::Serialize;

use crate::overview::Overview;

/// The time that actors get to start and connect.
const STARTING_SECONDS: f64 = 10.0;

#[derive(Serialize)]
pub struct Diagnosis {
    id: &'static str,
    /// Whether it threatens what the run learns, and not only how fast.
    learning: bool,
    pub finding: String,
    pub remedy: String,
}

/// A run's overview with its diagnoses, as the page gets it.
#[derive(Serialize)]
pub struct Diagnosed {
    #[serde(flatten)]
    pub overview: Overview,
    pub diagnoses: Vec<Diagnosis>,
}

impl From<Overview> for Diagnosed {
    fn from(overview: Overview) -> Self {
        Self { diagnoses: all(&overview), overview }
    }
}

type Check = fn(&Overview) -> Option<Diagnosis>;

fn all(run: &Overview) -> Vec<Diagnosis> {
    let of_learning: &[Check] =
        &[fallen, collapse, flat, reward_without_elo, over_optimised, overfitting];
    // What held a run back in one state is no longer true of it in another.
    let of_state: &[Check] = match run.state {
        RunState::Training => {
            &[actor_gone, evaluator_gone, stale, behind, actor_bound, learner_bound]
        }
        RunState::Waiting if run.status.lacks_actor() => {
            &[no_actor, actor_gone, evaluator_gone, behind]
        }
        RunState::Waiting => &[no_data, actor_gone, evaluator_gone, behind],
        RunState::LastMatches => &[evaluator_gone, behind],
        RunState::Unreachable => &[silent],
        _ => &[],
    };
    of_learning.iter().chain(of_state).filter_map(|check| check(run)).collect()
}

fn learning(id: &'static str, finding: String, remedy: impl Into<String>) -> Diagnosis {
    Diagnosis { id, learning: true, finding, remedy: remedy.into() }
}

fn speed(id: &'static str, finding: String, remedy: impl Into<String>) -> Diagnosis {
    Diagnosis { id, learning: false, finding, remedy: remedy.into() }
}

fn now(run: &Overview, name: &str) -> Option<f64> {
    run.now.as_ref()?.values.get(name).copied()
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

/// Flags that give settings these values, to two digits.
fn set<const N: usize>(settings: [(&str, f64); N]) -> String {
    let flag = |(key, value): (&str, f64)| {
        format!("--set {key}={}", format!("{value:.1e}").parse().unwrap_or(value))
    };
    settings.map(flag).join(" ")
}

/// The command for a new run that has this one's settings, but for some `flags`. Resuming would keep the damage.
fn train_again(run: &Overview, flags: String) -> String {
    format!("`outply train --config {} {flags}`", quoted(&format!("{}/config.toml", run.path)))
}

/// A third of the learning rate, or the default for its design and reward if that is less.
fn slower(run: &Overview) -> (&'static str, f64) {
    let usual = run.config.defaults().unwrap_or_default().grpo.learning_rate;
    ("grpo.learning_rate", usual.min(run.config.grpo.learning_rate / 3.0))
}

/// A firmer hold on the reference.
fn more_beta(run: &Overview) -> (&'static str, f64) {
    ("grpo.beta", (5.0 * run.config.grpo.beta).clamp(0.02, 1000.0))
}

/// The command that adds a worker to the run, on a machine that sees its directory.
fn join(run: &Overview, role: Role) -> String {
    let token = run.token_file.as_ref().map(|path| format!(" --token-file {}", quoted(path)));
    format!("`outply {role} --learner {}{}`", quoted(&run.path), token.unwrap_or_default())
}

fn fallen(run: &Overview) -> Option<Diagnosis> {
    let (latest, best) = (run.verdict.latest.as_ref()?, run.checkpoints.iter().find(|it| it.best)?);
    let (from, step) = match run.verdict.fall() {
        Some((gain, _)) => (gain.elo, gain.step),
        None if best.manifest.phase == Phase::Reference && latest.elo_high < 0.0 => {
            (0.0, best.step)
        }
        None => return None,
    };
    let finding = format!(
        "The policy has got weaker: from {from:+.0} Elo at step {step} to {:+.0} at step {}.",
        latest.elo, latest.step
    );
    let mut remedy = String::from(
        "The best checkpoint is safe. A learning rate that is too high is the usual cause.",
    );
    if run.config.method == Method::Grpo {
        let mut flags =
            format!("--init {} {}", quoted(&format!("{}@best", run.path)), set([slower(run)]));
        if !run.config.data.scores.is_empty() {
            flags += " --set data.scores=none";
        }
        remedy += &format!(" Go on from the best with {}.", train_again(run, flags));
    }
    Some(learning("strength_lost", finding, remedy))
}

fn collapse(run: &Overview) -> Option<Diagnosis> {
    let is_grpo = run.now.as_ref()?.phase == Phase::Grpo;
    let entropy = now(run, "entropy").filter(|&entropy| is_grpo && entropy < 0.25)?;
    let finding =
        format!("Entropy has collapsed to {entropy:.2}: the policy hardly tries a second move.");
    Some(learning(
        "entropy_collapse",
        finding,
        format!("Train again with {}.", train_again(run, set([more_beta(run), slower(run)]))),
    ))
}

fn flat(run: &Overview) -> Option<Diagnosis> {
    let share = now(run, "flat_share").filter(|&share| share > 0.6 && !run.config.plays_out())?;
    let warmer = ("play.temperature", (1.5 * run.config.play.temperature).clamp(1.0, 100.0));
    let finding = format!("Most groups are flat: {} of them teach nothing.", percent(share));
    Some(learning(
        "mostly_flat",
        finding,
        format!("Train again with {}.", train_again(run, set([warmer, more_beta(run)]))),
    ))
}

fn reward_without_elo(run: &Overview) -> Option<Diagnosis> {
    let [_, _, .., last] = &run.matches[..] else { return None };
    let rise =
        now(run, "reward_mean")? - run.grpo_rows().find_map(|row| row.values.get("reward_mean"))?;
    let has_not_gained = run.matches.iter().all(|each| each.elo_low <= 0.0) && last.elo < 10.0;
    let has_fallen = run.matches.iter().any(|earlier| earlier.elo_low > last.elo_high);
    let finding = format!(
        "Reward has risen by {rise:.2} while Elo has not: the last match gave {:+.0} [{:+.0}, {:+.0}].",
        last.elo, last.elo_low, last.elo_high
    );
    let remedy = format!(
        "The policy may be gaming the reward. Look at its groups, and train again with {}.",
        train_again(run, set([more_beta(run)]))
    );
    (rise > 0.03 && (has_not_gained || has_fallen))
        .then(|| learning("reward_without_elo", finding, remedy))
}

/// A metric's mean over the first third of the rows that have it, and over the last third.
fn thirds(run: &Overview, name: &str) -> Option<[f64; 2]> {
    let values: Vec<f64> =
        run.history.iter().filter_map(|row| row.values.get(name).copied()).collect();
    let third = Some(values.len() / 3).filter(|&third| third >= 3)?;
    let mean = |part: &[f64]| part.iter().sum::<f64>() / third as f64;
    Some([mean(&values[..third]), mean(&values[values.len() - third..])])
}

fn over_optimised(run: &Overview) -> Option<Diagnosis> {
    let [model, engine] = [thirds(run, "model_centipawns_lost")?, thirds(run, "centipawns_lost")?];
    let finding = format!(
        "The reward model is over-optimised: by its scores the loss of a move fell from {:.0} to {:.0} cp, \
         while by Stockfish's it went from {:.0} to {:.0}.",
        model[0], model[1], engine[0], engine[1]
    );
    let remedy = format!(
        "Fit the reward model again on this policy's pairs, or train again with {}.",
        train_again(run, set([more_beta(run)]))
    );
    (model[1] < 0.9 * model[0] && engine[1] > 0.97 * engine[0])
        .then(|| learning("over_optimised", finding, remedy))
}

fn overfitting(run: &Overview) -> Option<Diagnosis> {
    let losses = || run.history.iter().filter_map(|row| row.values.get("held_out_loss").copied());
    let (least, last) = (losses().reduce(f64::min)?, losses().next_back()?);
    let finding = format!("The held-out loss has risen from {least:.2} to {last:.2}.");
    (last > 1.1 * least)
        .then(|| learning("overfitting", finding, "Give it more data, or fewer passes or minutes."))
}

fn silent(run: &Overview) -> Option<Diagnosis> {
    let seconds = run.silence.as_secs();
    let finding = format!("The learner is alive, but has reported nothing for {seconds} s.");
    let remedy = "It may be suspended or hung, or in a very slow step. If it is hung, kill it and repeat its command.";
    Some(speed("learner_silent", finding, remedy))
}

fn no_actor(run: &Overview) -> Option<Diagnosis> {
    let finding = "No actor is connected, so nothing is being trained.";
    let remedy = format!("Start one with {}.", join(run, Role::Actor));
    (run.status.idle_seconds > STARTING_SECONDS).then(|| speed("no_actor", finding.into(), remedy))
}

fn no_data(run: &Overview) -> Option<Diagnosis> {
    let seconds = run.status.idle_seconds;
    let finding = format!("The learner has had no batch to train on for {seconds:.0} s.");
    let remedy = if run.status.phase.has_actors() {
        "The actors may be stuck or very slow, or their groups all flat. Read the learner's log and theirs."
    } else {
        "Its files may be slow to read, or its filters may drop nearly every record."
    };
    Some(speed("no_data", finding, remedy))
}

fn actor_gone(run: &Overview) -> Option<Diagnosis> {
    gone(run, Role::Actor, "actor_gone")
}

fn evaluator_gone(run: &Overview) -> Option<Diagnosis> {
    gone(run, Role::Evaluator, "evaluator_gone")
}

fn gone(run: &Overview, role: Role, id: &'static str) -> Option<Diagnosis> {
    let is_lost = |worker: &&Worker| worker.role == role && worker.lost.is_some();
    let lost: Vec<&Worker> = run.status.workers.iter().filter(is_lost).collect();
    let finding = match lost[..] {
        [] => return None,
        [one] => format!("The {role} {} has gone: {}.", one.name, one.lost.as_deref()?),
        _ => format!("{} {role}s have gone; the table of workers says why.", lost.len()),
    };
    Some(speed(id, finding, format!("Read its log, and start another with {}.", join(run, role))))
}

fn stale(run: &Overview) -> Option<Diagnosis> {
    let share = now(run, "stale_share").filter(|&share| share > 0.2)?;
    let finding = format!("{} of groups arrive too late to be used.", percent(share));
    let lag = (2.0 * run.config.grpo.max_lag as f64).clamp(4.0, 1000.0);
    let remedy =
        format!("Drop the slowest actors, or resume with `{}`.", set([("grpo.max_lag", lag)]));
    Some(speed("stale", finding, remedy))
}

fn behind(run: &Overview) -> Option<Diagnosis> {
    let (waiting, evaluators) = (run.status.unevaluated, run.status.connected(Role::Evaluator));
    let finding = format!(
        "Evaluations are falling behind. Checkpoints waiting: {waiting}; evaluators: {evaluators}."
    );
    let mut remedy = format!("Start an evaluator with {}", join(run, Role::Evaluator));
    if evaluators > 0 && run.state != RunState::LastMatches {
        let steps = (3.0 * run.config.checkpoint.every_steps as f64).min(1e15);
        remedy += &format!(", or resume with `{}`", set([("checkpoint.every_steps", steps)]));
    }
    (waiting >= 3 || (waiting > 0 && evaluators == 0))
        .then(|| speed("evaluations_behind", finding, remedy + "."))
}

fn actor_bound(run: &Overview) -> Option<Diagnosis> {
    // Under `outply train`, the actors use whatever the learner leaves of its cores, so its waiting wastes nothing.
    let mut actors =
        run.status.workers.iter().filter(|it| it.role == Role::Actor && it.streams > 0);
    let least = if actors.any(Worker::is_local) { 0.03 } else { 0.6 };
    // Nor is it news while the actors start, or where each move costs a game.
    let is_by_design = run.status.seconds < STARTING_SECONDS
        || run.config.plays_out()
        || run.status.phase != Phase::Grpo;
    let busy = now(run, "learner_busy_share").filter(|&busy| busy < least && !is_by_design)?;
    let finding =
        format!("Actor-bound: the learner waits for data {} of the time.", percent(1.0 - busy));
    let reuse = set([("grpo.reuse", (2.0 * run.config.grpo.reuse).min(100.0))]);
    let remedy = format!(
        "If there are cores to spare, add an actor with {}. Or resume with `{reuse}`, to learn more from each group.",
        join(run, Role::Actor)
    );
    Some(speed("actor_bound", finding, remedy))
}

fn learner_bound(run: &Overview) -> Option<Diagnosis> {
    let idle = 1.0 - now(run, "actor_inference_share")? - now(run, "actor_engine_share")?;
    let finding = format!("Learner-bound: actors wait for it {} of the time.", percent(idle));
    let mut remedy = String::from("Give the learner a GPU or more cores");
    if !run.config.plays_out() {
        let deeper = ("scoring.depth", f64::from(run.config.search_depth(run.status.done).min(30)));
        remedy += &format!(
            ", or resume with `{}` to spend the actors' time on better scores",
            set([deeper])
        );
    }
    (run.status.phase == Phase::Grpo && now(run, "learner_busy_share")? > 0.85 && idle > 0.4)
        .then(|| speed("learner_bound", finding, remedy + "."))
}
