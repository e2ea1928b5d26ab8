//! Groups and games in the form that the dashboard draws.

use outply_chess::shakmaty::Color;
use outply_chess::{Game, uci};
use outply_proto::wire;
use outply_run::store::{FORMAT, GameSample, GameSamples, GroupSample, GroupSamples, MoveSample};

use crate::objective::on_policy::GroupObjective;
use crate::shared::rewards::RewardedGroup;

const GROUPS: usize = 12;
const GAMES: usize = 8;

pub fn groups(step: u64, groups: &[RewardedGroup], objective: &GroupObjective) -> GroupSamples {
    let groups = groups.iter().take(GROUPS).map(|each| group(each, objective)).collect();
    GroupSamples { format: FORMAT, step, groups }
}

fn group(group: &RewardedGroup, objective: &GroupObjective) -> GroupSample {
    let (game, advantages) = (&group.scored.game, objective.advantages(&group.example));
    let mut moves: Vec<MoveSample> = Vec::new();
    for (at, (sample, terms)) in group.scored.samples.iter().zip(&group.terms).enumerate() {
        let weight = f64::from(group.example.samples[at].weight);
        let played = sample.played;
        let uci = played.map_or_else(|| sample.index.to_uci(game.turn()), uci);
        if let Some(again) =
            moves.iter_mut().find(|each| each.uci == uci && each.reward == terms.total)
        {
            again.count += 1;
            again.weight = again.weight.map(|sum| sum + weight);
            continue;
        }
        moves.push(MoveSample {
            uci,
            san: played.map(|played| game.san(played)),
            count: 1,
            probability: f64::from(sample.log_probability).exp(),
            weight: Some(weight),
            cp: sample.cp.map(|cp| cp.get()),
            shaped_cp: terms.cp.map(|cp| cp.get()),
            reward: terms.total,
            quality: terms.quality,
            mate: terms.mate,
            repetition: terms.repetition,
            advantage: advantages[at].into(),
        });
    }
    moves.sort_by(|a, b| b.reward.total_cmp(&a.reward));
    GroupSample { fen: game.fen(), moves }
}

/// `played` holds two games for each of the first `openings`.
pub fn games(step: u64, openings: &[wire::Position], played: &[wire::Position]) -> GameSamples {
    let show = |(at, sent): (usize, &wire::Position)| {
        Some(game(&sent.replay().ok()?, at % 2 == 0, openings.get(at / 2)?.moves.len()))
    };
    GameSamples {
        format: FORMAT,
        step,
        games: played.iter().take(GAMES).enumerate().filter_map(show).collect(),
    }
}

fn game(whole: &Game, as_white: bool, opening_plies: usize) -> GameSample {
    let result = match whole.ending().and_then(|ending| ending.winner()) {
        Some(Color::White) => "1-0",
        Some(Color::Black) => "0-1",
        None => "1/2-1/2",
    };
    let mut replay = whole.prefix(0);
    let mut shown = GameSample {
        as_white,
        result: result.into(),
        reason: whole.ending().map_or("ply cap".into(), |ending| ending.to_string()),
        opening_plies,
        san: Vec::new(),
        uci: whole.moves().iter().copied().map(uci).collect(),
        fens: vec![replay.fen()],
    };
    for &played in whole.moves() {
        shown.san.push(replay.san(played));
        replay.play(played);
        shown.fens.push(replay.fen());
    }
    shown
}
