//! The score that the protocol wants with each move. It plays no part in choosing the move.

use outply_chess::{Ending, Game, material_lead};
use outply_model::Policy;

/// In each of these White is a rook or more ahead, and nothing hangs.
const WON: [&str; 3] = [
    "rnb1kbnr/pppp1ppp/8/4p3/4P3/8/PPPP1PPP/RNBQKBNR",
    "5rk1/pp3ppp/2n1p3/8/8/2N1P3/PP3PPP/R4RK1",
    "6k1/5ppp/8/8/8/8/5PPP/2Q3K1",
];
const CLEAR_LEAD_CP: f32 = 150.0;

/// Whether the policy has a value head that can be believed. A head is only trained while `grpo.value` is above
/// 0, which a model file does not record. So it must tell some won positions from the same ones lost.
pub fn has_opinion(policy: &Policy) -> bool {
    let sees = |board: &str, turn: &str, sign: f32| {
        let game = Game::from_fen(&format!("{board} {turn} - - 0 20")).expect("the FEN is valid");
        let best = policy.centipawns(&game).and_then(|all| all.into_iter().reduce(f32::max));
        best.is_some_and(|cp| sign * cp > CLEAR_LEAD_CP)
    };
    WON.iter().all(|board| sees(board, "w", 1.0) && sees(board, "b", -1.0))
}

/// The network's `own` score of a move, or else the material `after` it. A constant would make match runners
/// adjudicate draws.
pub fn score(after: &Game, own: Option<f32>) -> String {
    match (after.ending(), own) {
        (Some(Ending::Checkmate { .. }), _) => "mate 1".into(),
        (Some(_), _) => "cp 0".into(),
        (None, Some(cp)) => format!("cp {}", cp.round() as i32),
        // It is now the opponent's turn.
        (None, None) => format!("cp {}", -100 * material_lead(after.position())),
    }
}
