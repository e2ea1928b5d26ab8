//! What the player is told. Each message only adds to the conversation, so a provider's cache hits.

use std::fmt::Write;

use outply_chess::Game;
use outply_chess::shakmaty::{File, Position, Rank, Square};

use crate::Illegal;
use crate::rubric::MAX_ILLEGAL;
use crate::settings::Show;

/// The same for every task, so that all episodes share it as a prefix.
pub const SYSTEM: &str = "You are playing chess. End each reply with one move in standard or UCI notation, \
    between <move> and </move>. An illegal or unclear reply is penalised.";

pub fn position(game: &Game, show: &[Show]) -> String {
    let mut text = String::new();
    for part in show {
        let _ = match part {
            Show::Fen => writeln!(text, "FEN: {}", game.fen()),
            Show::Board => {
                writeln!(text, "{}  a b c d e f g h\nWhite's pieces are capitals.", board(game))
            }
            Show::LegalMoves => {
                // Marks of check and mate would give answers away.
                let plain = |&played| game.san(played).trim_end_matches(['+', '#']).to_string();
                let mut moves: Vec<String> = game.legal_moves().iter().map(plain).collect();
                moves.sort_unstable();
                writeln!(text, "Legal moves: {}", moves.join(" "))
            }
        };
    }
    text + game.turn().fold_wb("You are White. Your move.", "You are Black. Your move.")
}

fn board(game: &Game) -> String {
    let letter =
        |square| game.position().board().piece_at(square).map_or('.', |piece| piece.char());
    let row = |rank: Rank| {
        let squares = File::ALL.map(|file| format!(" {}", letter(Square::from_coords(file, rank))));
        format!("{}{}\n", rank.char(), squares.concat())
    };
    Rank::ALL.into_iter().rev().map(row).collect()
}

/// It quotes nothing of the reply, which is the player's own text.
pub fn try_again(why: Illegal, so_far: usize) -> String {
    let cause = match why {
        Illegal::NotLegal => "That move is not legal here.",
        Illegal::Ambiguous => "That could mean more than one move.",
        Illegal::NoMove => "I found no move in that.",
        Illegal::CutOff => "That reply was cut off. Be shorter.",
        Illegal::TooLong => "That reply is over the limit of 1 MiB. Be shorter.",
    };
    format!(
        "{cause} That is mistake {so_far} of {MAX_ILLEGAL}. Give one legal move between <move> and </move>."
    )
}
