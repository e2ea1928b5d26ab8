//! What is wrong with a run, or holding it back, in words. docs/dashboard.md gives the thresholds.

use outply_run::store::{Phase, Role, RunState, Worker};
use serde::Serialize;

use crate::overview::Overview;

#[derive(Serialize)]
pub struct Diagnosis {
    id: &'static str,
    /// Whether it threatens what the run learns, and not only how fast.
    learning: bool,
    pub finding: String,
    pub remedy: &'static str,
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
    let of_learning: &[Check] = &[collapse, flat, reward_without_elo, over_optimised, overfitting];
    // What held a run back in one state is no longer true of it in another.
    let of_state: &[Check] = match run.state {
        RunState::Training => &[actor_gone, stale, behind, actor_bound, learner_bound],
        RunState::Waiting if run.status.lacks_actor() => &[no_actor, actor_gone, behind],
        RunState::Waiting => &[no_data, actor_gone, behind],
        RunState::LastMatches => &[behind],
        RunState::Unreachable => &[silent],
        _ => &[],
    };
    of_learning.iter().chain(of_state).filter_map(|check| check(run)).collect()
}

fn learning(id: &'static str, finding: String, remedy: &'static str) -> Diagnosis {
    Diagnosis { id, learning: true, finding, remedy }
}

fn speed(id: &'static str, finding: String, remedy: &'static str) -> Diagnosis {
    Diagnosis { id, learning: false, finding, remedy }
}

fn now(run: &Overview, name: &str) -> Option<f64> {
    run.now.as_ref()?.values.get(name).copied()
}

fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

fn collapse(run: &Overview) -> Option<Diagnosis> {
    let is_grpo = run.now.as_ref()?.phase == Phase::Grpo;
    let entropy = now(run, "entropy").filter(|&entropy| is_grpo && entropy < 0.25)?;
    let finding =
        format!("Entropy has collapsed to {entropy:.2}: the policy hardly tries a second move.");
    Some(learning(
        "entropy_collapse",
        finding,
        "Raise grpo.beta or play.temperature, or lower grpo.learning_rate.",
    ))
}

fn flat(run: &Overview) -> Option<Diagnosis> {
    let share = now(run, "flat_share").filter(|&share| share > 0.6)?;
    let finding = format!("Most groups are flat: {} of them teach nothing.", percent(share));
    Some(learning("mostly_flat", finding, "Raise play.temperature, grpo.group_size or grpo.beta."))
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
    let remedy = "The policy may be gaming the reward. Look at its groups; raise scoring.depth or grpo.beta.";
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
    let remedy =
        "Raise grpo.beta, stop earlier, or fit the reward model again on this policy's pairs.";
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

fn no_actor(_: &Overview) -> Option<Diagnosis> {
    let finding = "No actor is connected, so nothing is being trained.";
    let remedy =
        "Start one with outply actor --learner URL; the URL is in the run's endpoints.json.";
    Some(speed("no_actor", finding.into(), remedy))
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
    let is_lost = |worker: &&Worker| worker.role == Role::Actor && worker.lost.is_some();
    let lost: Vec<&Worker> = run.status.workers.iter().filter(is_lost).collect();
    let finding = match lost[..] {
        [] => return None,
        [one] => format!("Actor {} has gone: {}.", one.name, one.lost.as_deref()?),
        _ => format!("{} actors have gone; the table of workers says why.", lost.len()),
    };
    let remedy = "Read its log, and start it again; --patience sets how long it retries.";
    Some(speed("actor_gone", finding, remedy))
}

fn stale(run: &Overview) -> Option<Diagnosis> {
    let share = now(run, "stale_share").filter(|&share| share > 0.2)?;
    let finding = format!("{} of groups arrive too late to be used.", percent(share));
    Some(speed(
        "stale",
        finding,
        "Raise grpo.max_lag or grpo.groups_per_step, or drop the slowest actors.",
    ))
}

fn behind(run: &Overview) -> Option<Diagnosis> {
    let (waiting, evaluators) = (run.status.unevaluated, run.status.connected(Role::Evaluator));
    let finding = format!(
        "Evaluations are falling behind. Checkpoints waiting: {waiting}; evaluators: {evaluators}."
    );
    let remedy =
        "Start another outply evaluator, raise checkpoint.every_steps, or lower evaluation.games.";
    (waiting >= 3 || (waiting > 0 && evaluators == 0))
        .then(|| speed("evaluations_behind", finding, remedy))
}

fn actor_bound(run: &Overview) -> Option<Diagnosis> {
    let busy = now(run, "learner_busy_share")
        .filter(|&busy| busy < 0.6 && run.status.phase.has_actors())?;
    let finding =
        format!("Actor-bound: the learner waits for data {} of the time.", percent(1.0 - busy));
    Some(speed(
        "actor_bound",
        finding,
        "Add actors (--actors) or engines (--engines), or give the learner more to do with each group (grpo.reuse, model.width).",
    ))
}

fn learner_bound(run: &Overview) -> Option<Diagnosis> {
    let idle = 1.0 - now(run, "actor_inference_share")? - now(run, "actor_engine_share")?;
    let finding = format!("Learner-bound: actors wait for it {} of the time.", percent(idle));
    let remedy = "Give the learner a GPU (--device) or more --threads, or spend the actors' time on a higher scoring.depth.";
    (now(run, "learner_busy_share")? > 0.85 && idle > 0.4)
        .then(|| speed("learner_bound", finding, remedy))
}
