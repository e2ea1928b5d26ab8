//! Scores as a teacher should give them, so that a policy learns to finish won games.
//!
//! This is part of the reward. A policy never sees it, and has to learn what it pays for.

use outply_chess::shakmaty::{Bitboard, Chess, Move, Position, attacks};
use outply_chess::{Centipawns, Game, king_room};

use crate::worth;

/// Scores count in full near 0, and by their logarithm far beyond this.
const KNEE_CP: f32 = 400.0;
/// Past this, more material is no nearer to a win. It is about 1,000 once compressed.
const MAX_MATERIAL_CP: f32 = 2400.0;
const FORCED_MATE_CP: f32 = 2700.0;
const CHECKMATE_CP: f32 = 3000.0;
/// Against a bare king, a move that the engine scores this high keeps the win.
const STILL_WON_CP: f32 = 150.0;
/// What such a move is worth if it leaves the bare king no room, before the losses below. It is so high that
/// every such move beats any score for material, or taking the last pawn and promoting would be punished.
const NO_ROOM_CP: f32 = 2500.0;
/// What it loses for each doubling of the bare king's room, and for each step between the kings.
const ROOM_CP: f32 = 130.0;
const KING_STEP_CP: f32 = 45.0;

/// A move's score, changed in four ways:
///
/// - A move that repeats a position is a draw.
/// - Large scores are compressed, so that a pawn matters less the more one side leads.
/// - Checkmate is worth more than a forced mate, and that more than any material.
/// - With a queen or a rook against a bare king, a shallow search sees no mate and scores all safe moves
///   alike. They are ranked by the room that they leave the king, and by the distance between the kings.
pub fn shaped(game: &Game, played: Move, score: Centipawns) -> Centipawns {
    let score = worth(game, played, score);
    let after = game.after(played);
    let cp = score.get() as f32;
    let is_hunt = !after.us().more_than_one() && after.board().rooks_and_queens().any();
    let value = match score {
        Centipawns::MATE if after.is_checkmate() => CHECKMATE_CP,
        Centipawns::MATE | Centipawns::MATED => FORCED_MATE_CP.copysign(cp),
        _ if is_hunt && cp >= STILL_WON_CP => hunt(&after),
        _ => KNEE_CP * (cp.clamp(-MAX_MATERIAL_CP, MAX_MATERIAL_CP) / KNEE_CP).asinh(),
    };
    Centipawns::saturating(value.round() as i64)
}

/// How near the side to move, a bare king, is to being mated.
fn hunt(position: &Chess) -> f32 {
    let board = position.board();
    let [hunted, hunter] = [position.turn(), !position.turn()]
        .map(|colour| board.king_of(colour).expect("each side has a king"));
    let blockers = position.them();
    let mut guarded = Bitboard::EMPTY;
    for (square, piece) in board.iter().filter(|&(square, _)| square != hunted) {
        guarded |= attacks::attacks(square, piece, blockers);
    }
    let room = king_room(hunted, !guarded & !blockers).count() as f32;
    let steps = hunted.file().distance(hunter.file()) + hunted.rank().distance(hunter.rank());
    NO_ROOM_CP - ROOM_CP * room.log2() - KING_STEP_CP * steps as f32
}
