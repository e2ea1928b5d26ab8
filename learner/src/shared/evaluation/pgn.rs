//! An evaluation's games as PGN, for `evaluation.keep_games`.

use outply_chess::formats::PgnWriter;
use outply_chess::shakmaty::{KnownOutcome, Outcome};
use outply_proto::wire;
use outply_run::store::Purpose;

use super::queue::Job;

/// The PGN of a part that begins with the match's pair `first`, counted from 0. `None` if a game is illegal.
pub fn of_part(job: Job, first: usize, games: &[wire::Position]) -> Option<Vec<u8>> {
    let [player, opponent] = [job.step, job.opponent?].map(|step| format!("step {step}"));
    let event = format!("outply {} match", kind(job));
    let mut writer = PgnWriter::new(Vec::new());
    for (at, sent) in games.iter().enumerate() {
        let game = sent.replay().ok()?;
        let (white, black) = if at % 2 == 0 { (&player, &opponent) } else { (&opponent, &player) };
        let round = (first + at / 2 + 1).to_string();
        let tags = [("Event", &*event), ("Round", &round), ("White", white), ("Black", black)];
        let winner = game.ending().and_then(|ending| ending.winner());
        let reason = game.ending().map_or("ply cap".into(), |ending| ending.to_string());
        writer
            .write(&game, &tags, Outcome::Known(KnownOutcome::from_winner(winner)), Some(&reason))
            .ok()?;
    }
    writer.finish().ok()
}

/// `line` is the match's in `evaluations.jsonl`, which tells a match that was played again from the first.
pub fn file_name(job: Job, line: usize) -> String {
    format!("{line:04}-{}-{}-vs-{}.pgn", kind(job), job.step, job.opponent.unwrap_or_default())
}

fn kind(job: Job) -> &'static str {
    match job.purpose {
        Purpose::Promotion => "promotion",
        Purpose::Final => "final",
        _ => "reference",
    }
}
