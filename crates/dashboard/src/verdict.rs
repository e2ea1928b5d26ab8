//! What a run has gained and which checkpoint to take. They are worked out together, so they agree.

use std::collections::BTreeMap;

use outply_run::store::{Entry, Evaluation, Phase, Purpose, Row, RunState};
use serde::Serialize;

/// A checkpoint's match against the reference.
#[derive(Clone, Serialize)]
pub struct Rated {
    pub step: u64,
    pub elo: f64,
    pub elo_low: f64,
    pub elo_high: f64,
    pub games: u64,
    pub promoted: bool,
    /// Whether its openings took no part in choosing `best`.
    pub is_final: bool,
}

impl Rated {
    /// The last match of each checkpoint, by step. That is the final one where it played that.
    pub fn all(evaluations: &[Evaluation]) -> Vec<Self> {
        let promoted: Vec<&String> =
            evaluations.iter().filter(|each| each.promoted).map(|each| &each.sha256).collect();
        let mut by_step = BTreeMap::<u64, (&String, Self)>::new();
        for each in evaluations.iter().filter(|each| each.opponent != Some(each.step)) {
            let is_final = each.purpose == Purpose::Final;
            let Some(played) = each.summary() else { continue };
            let has_final =
                |(sha256, old): &(&String, Self)| old.is_final && **sha256 == each.sha256;
            if is_final
                || (each.purpose == Purpose::Reference
                    && !by_step.get(&each.step).is_some_and(has_final))
            {
                let rated = Self {
                    step: each.step,
                    elo: played.elo,
                    elo_low: played.elo_low,
                    elo_high: played.elo_high,
                    games: played.games,
                    promoted: promoted.contains(&&each.sha256),
                    is_final,
                };
                by_step.insert(each.step, (&each.sha256, rated));
            }
        }
        by_step.into_values().map(|(_, rated)| rated).collect()
    }

    fn describe(&self) -> String {
        let Self { elo, elo_low, elo_high, games, .. } = self;
        format!("{elo:+.0} Elo (95% interval {elo_low:+.0} to {elo_high:+.0}) in {games} games")
    }
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Tone {
    Good,
    Bad,
    Plain,
}

/// The checkpoint to take.
#[derive(Serialize)]
pub struct Choice {
    pub step: u64,
    /// What follows the `@` in its name.
    selector: &'static str,
    pub reason: &'static str,
}

/// The answer to "is it getting stronger?".
#[derive(Serialize)]
pub struct Verdict {
    pub answer: String,
    tone: Tone,
    pub evidence: String,
    /// The match of the chosen checkpoint against the reference.
    pub gain: Option<Rated>,
    /// That of the newest checkpoint to have played it.
    pub latest: Option<Rated>,
    pub choice: Option<Choice>,
}

impl Verdict {
    fn new(answer: impl Into<String>, tone: Tone, evidence: impl Into<String>) -> Self {
        let (answer, evidence) = (answer.into(), evidence.into());
        Self { answer, tone, evidence, gain: None, latest: None, choice: None }
    }

    /// The matches of `best` and of the newest checkpoint, if the run has provably lost strength between them.
    pub fn fall(&self) -> Option<(&Rated, &Rated)> {
        let (best, latest) = self.gain.as_ref().zip(self.latest.as_ref())?;
        (latest.elo_high < best.elo_low).then_some((best, latest))
    }
}

/// What a verdict rests on.
pub struct Evidence<'a> {
    pub state: RunState,
    /// The step of the learner's weights, if it is running.
    pub live_step: Option<u64>,
    pub plays_matches: bool,
    pub checkpoints: &'a [Entry],
    pub matches: &'a [Rated],
    /// The newest row that has held-out metrics.
    pub validation: Option<&'a Row>,
}

impl Evidence<'_> {
    pub fn verdict(&self) -> Verdict {
        let mut verdict = Verdict { latest: self.matches.last().cloned(), ..self.of_matches() };
        // `best` is safe whatever comes after it, so alone it would hide a collapse.
        if let Some((best, latest)) = verdict.fall() {
            let answer = format!("No longer: best {:+.0} Elo, newest {:+.0}", best.elo, latest.elo);
            (verdict.answer, verdict.tone) = (answer, Tone::Bad);
        }
        if let Some((best, latest)) = verdict.gain.as_ref().zip(verdict.latest.as_ref())
            && latest.step > best.step
        {
            verdict.evidence += &format!(
                " The newest to play, step {}, scored {}.",
                latest.step,
                latest.describe()
            );
        }
        // Nor does a final match speak for weights that were trained after it, in a run that was resumed.
        let step = self.live_step.max(self.checkpoints.last().map(|last| last.step));
        if let (Tone::Good, Some(best), Some(latest), Some(step)) =
            (verdict.tone, &verdict.gain, &verdict.latest, step)
            && step > latest.step
        {
            verdict.answer = format!("At step {}: {:+.0} Elo", best.step, best.elo);
            verdict.tone = Tone::Plain;
            verdict.evidence +=
                &format!(" The run has gone on to step {step}, which has not played.");
        }
        if let Some((share, measured)) = self.validation.and_then(accuracy) {
            if self.matches.is_empty() {
                (verdict.answer, verdict.evidence) = (share, measured);
            } else {
                verdict.evidence += &format!(" {measured}");
            }
        }
        verdict
    }

    fn of_matches(&self) -> Verdict {
        let is_live = self.state.is_live();
        let Some(best) = self.checkpoints.iter().find(|it| it.best) else {
            let last = self.checkpoints.last().filter(|_| !is_live || !self.plays_matches);
            let reason = "It is the newest; no match has chosen a best one.";
            let choice = last.map(|last| Choice { step: last.step, selector: "latest", reason });
            return Verdict { choice, ..self.without_promotion() };
        };
        let choice = |reason| Some(Choice { step: best.step, selector: "best", reason });
        if best.manifest.phase == Phase::Reference {
            let choice = choice("It is the reference: no checkpoint has been promoted over it.");
            return Verdict { choice, ..self.without_promotion() };
        }
        let gain = self.matches.iter().find(|each| each.step == best.step);
        let choice = choice("It won the last promotion.");
        Verdict { gain: gain.cloned(), choice, ..of_best(best.step, gain, is_live) }
    }

    fn without_promotion(&self) -> Verdict {
        let is_live = self.state.is_live();
        let Some(last) = self.matches.last() else {
            let why = match (self.plays_matches, is_live) {
                (true, true) => "No checkpoint has played the reference yet.",
                (true, false) => "No checkpoint played the reference.",
                (false, true) => "The held-out examples have yet to be measured.",
                (false, false) => "No held-out examples were measured.",
            };
            let unknown = if is_live { "Not known yet" } else { "Not known" };
            return Verdict::new(unknown, Tone::Plain, why);
        };
        let (answer, tone) = match is_live {
            _ if last.elo_high < 0.0 => ("No", Tone::Bad),
            true => ("Not proven yet", Tone::Plain),
            false => ("Not proven", Tone::Plain),
        };
        let evidence = format!(
            "No checkpoint has been promoted over the reference. The newest to play it, step {}, scored {}.",
            last.step,
            last.describe()
        );
        Verdict::new(answer, tone, evidence)
    }
}

fn of_best(step: u64, gain: Option<&Rated>, is_live: bool) -> Verdict {
    let Some(played) = gain else {
        let (answer, how) = if is_live {
            ("Not known yet", "is not over")
        } else {
            ("Not known", "was not played")
        };
        let why = format!("Step {step} was promoted, but its match against the reference {how}.");
        return Verdict::new(answer, Tone::Plain, why);
    };
    let (word, tone) = match played.is_final {
        false if is_live => ("So far", Tone::Plain),
        true if played.elo_low > 0.0 => ("Yes", Tone::Good),
        true if played.elo_high < 0.0 => ("No", Tone::Bad),
        _ => ("Not proven", Tone::Plain),
    };
    let games = match played.is_final {
        true => "This is the final match, on openings kept for it.",
        false if is_live => {
            "These openings also chose it, so the figure may flatter until the final match."
        }
        false => {
            "These openings also chose it, so the figure may flatter. The run ended without its final match."
        }
    };
    let evidence =
        format!("Step {step} scored {} against the reference. {games}", played.describe());
    Verdict::new(format!("{word}: {:+.0} Elo", played.elo), tone, evidence)
}

/// The share of held-out examples that were answered rightly, beside that of a baseline.
fn accuracy(row: &Row) -> Option<(String, String)> {
    let value = |name: &str| row.values.get(&format!("held_out_{name}")).copied();
    let (right, what) = [
        ("top1", "plays the game's move"),
        ("engine_agreement", "plays the engine's move"),
        ("accuracy", "prefers the chosen move"),
    ]
    .into_iter()
    .find_map(|(name, what)| Some((value(name)?, what)))?;
    let percent = |share: f64| format!("{:.1}%", 100.0 * share);
    let mut evidence = format!("At step {} it {what} in {}", row.step, percent(right));
    evidence += &match value("examples") {
        Some(count) => {
            let (low, high) =
                outply_rating::share_interval((right * count).round() as u64, count as u64);
            format!(
                " of {count} held-out examples (95% interval {} to {}).",
                percent(low),
                percent(high)
            )
        }
        None => " of the held-out examples.".into(),
    };
    let baseline = (value("reference_accuracy").map(|share| ("The reference", share)))
        .or(value("chance").map(|share| ("A random legal move", share)))
        .or(value("accuracy").map(|_| ("A coin", 0.5)));
    if let Some((who, share)) = baseline {
        evidence += &format!(" {who} gets {}.", percent(share));
    }
    Some((format!("{} right", percent(right)), evidence))
}

#[cfg(test)]
mod tests {
    use outply_rating::Tally;
    use outply_run::store::{Finding, Manifest};

    use super::*;

    const WIN: [u64; 5] = [2, 8, 30, 35, 25];
    const EVEN: [u64; 5] = [10, 25, 30, 25, 10];
    const LOSS: [u64; 5] = [25, 35, 30, 8, 2];

    /// The answer and the step to pull, for a reference at step 1 and checkpoints at 2 and 3.
    fn verdict(played: &[(Purpose, u64, [u64; 5])]) -> (String, Option<u64>) {
        let manifests = [(1, Phase::Reference), (2, Phase::Grpo), (3, Phase::Grpo)]
            .map(|(step, phase)| Manifest { step, phase, ..Manifest::default() });
        let evaluation = |&(purpose, step, pentanomial)| Evaluation {
            format: 1,
            purpose,
            step,
            sha256: String::new(),
            opponent: Some(1),
            promoted: purpose == Purpose::Promotion && pentanomial == WIN,
            finding: Finding::Match(Tally { pentanomial, ..Tally::default() }.summary(0).into()),
        };
        let evaluations: Vec<_> = played.iter().map(evaluation).collect();
        let evidence = Evidence {
            state: RunState::Finished,
            live_step: None,
            plays_matches: true,
            checkpoints: &outply_run::store::catalog(&manifests, &evaluations),
            matches: &Rated::all(&evaluations),
            validation: None,
        };
        let Verdict { answer, choice, .. } = evidence.verdict();
        (answer, choice.map(|choice| choice.step))
    }

    #[test]
    fn the_answer_is_about_the_checkpoint_to_pull_and_only_a_final_match_says_yes() {
        use Purpose::{Final, Promotion, Reference};
        // WIN scores 68.25%, which is 133 Elo.
        for (played, answer, step) in [
            (&[][..], "Not known", 3),
            (
                &[(Promotion, 2, WIN), (Reference, 2, WIN), (Reference, 3, LOSS)],
                "No longer: best +133 Elo, newest -133",
                2,
            ),
            (
                &[(Promotion, 2, WIN), (Reference, 2, WIN), (Reference, 3, WIN)],
                "Not proven: +133 Elo",
                2,
            ),
            (
                &[(Promotion, 2, WIN), (Reference, 3, WIN), (Final, 2, EVEN)],
                "Not proven: +0 Elo",
                2,
            ),
            (&[(Promotion, 3, WIN), (Final, 3, WIN), (Reference, 3, EVEN)], "Yes: +133 Elo", 3),
            (&[(Promotion, 2, WIN), (Reference, 3, WIN), (Final, 2, WIN)], "Yes: +133 Elo", 2),
            (&[(Promotion, 2, WIN), (Final, 2, WIN)], "At step 2: +133 Elo", 2),
            (&[(Promotion, 3, EVEN), (Reference, 3, WIN), (Final, 1, EVEN)], "Not proven", 1),
            (&[(Promotion, 3, LOSS), (Reference, 3, LOSS), (Final, 1, EVEN)], "No", 1),
        ] {
            assert_eq!(verdict(played), (answer.into(), Some(step)));
        }
    }
}
