//! The policy's answer to `go`.

use std::time::Instant;

use outply_chess::shakmaty::Move;
use outply_chess::{Game, uci};
use outply_model::python::ClassError;
use outply_model::{Distribution, Policy, greedy};
use rand::Rng;

use crate::server::options::Options;
use crate::server::score::score;

/// What is said at once, and the `bestmove` line, which may have to wait.
pub struct Answer {
    pub info: Vec<String>,
    pub best_move: String,
}

impl Answer {
    /// No move, and the reason.
    pub fn none(reason: &str) -> Self {
        Self { info: vec![format!("info string {reason}")], best_move: "bestmove (none)".into() }
    }
}

/// Chooses among `allowed`, a subset of the legal moves. A policy that `has_opinion` reports its own scores.
pub fn answer(
    (policy, has_opinion): (&Policy, bool),
    game: &Game,
    allowed: impl Fn(Move) -> bool,
    options: &Options,
    rng: &mut impl Rng,
) -> Result<Answer, ClassError> {
    let started = Instant::now();
    let legal = game.legal_moves();
    if let Some(ending) = game.ending().filter(|_| legal.is_empty()) {
        let mut answer = Answer::none(&format!("the game is over: {ending}"));
        let score = if ending.winner().is_some() { "mate 0" } else { "cp 0" };
        answer.info.push(format!("info depth 0 score {score}"));
        return Ok(answer);
    }
    let mut ranked: Vec<usize> = (0..legal.len()).filter(|&at| allowed(legal[at])).collect();
    if ranked.is_empty() {
        return Ok(Answer::none("none of the searchmoves is legal"));
    }

    let logits = policy.logits(&[game])?.remove(0);
    ranked.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
    let candidates: Vec<f32> = ranked.iter().map(|&at| logits[at]).collect();
    let (temperature, top_k) = options.sampling();
    let chosen = Distribution::new(&candidates, temperature, top_k).sample(rng);
    // The first line is the move played, also when a less likely one was drawn.
    ranked[..=chosen].rotate_right(1);
    ranked.truncate(options.lines);

    let played = legal[ranked[0]];
    let reply = if options.ponder { expected_reply(policy, &after(game, played))? } else { None };
    let (nodes, time) = (1 + usize::from(reply.is_some()), started.elapsed().as_millis());

    let belief = Distribution::new(&logits, 1.0, None);
    let chance = |&at: &usize| {
        format!("{} {:.1}%", uci(legal[at]), 100.0 * belief.log_probability(at).exp())
    };
    let chances = ranked.iter().map(chance).collect::<Vec<_>>().join(", ");
    let own = has_opinion.then(|| policy.centipawns(game)).flatten();
    let source = if has_opinion { "is the network's own" } else { "counts material only" };
    let mut info = vec![format!("info string policy {chances}; cp {source}")];
    for (line, &at) in (1..).zip(&ranked) {
        let score = score(&after(game, legal[at]), own.as_ref().map(|all| all[at]));
        let moves = [legal[at]].into_iter().chain(reply.filter(|_| line == 1));
        let pv = moves.map(uci).collect::<Vec<_>>().join(" ");
        info.push(format!(
            "info depth 1 multipv {line} score {score} nodes {nodes} time {time} pv {pv}"
        ));
    }
    let ponder = reply.map(|reply| format!(" ponder {}", uci(reply))).unwrap_or_default();
    Ok(Answer { info, best_move: format!("bestmove {}{ponder}", uci(played)) })
}

fn after(game: &Game, played: Move) -> Game {
    let mut game = game.clone();
    game.play(played);
    game
}

fn expected_reply(policy: &Policy, game: &Game) -> Result<Option<Move>, ClassError> {
    let reply = || Ok(game.legal_moves()[greedy(&policy.logits(&[game])?[0])]);
    game.ending().is_none().then(reply).transpose()
}
