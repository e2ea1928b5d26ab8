//! What each of a player's moves cost, by Stockfish.

use std::io::{self, Write};
use std::path::Path;

use outply_chess::formats::PgnWriter;
use outply_chess::shakmaty::{Move, Outcome, Position};
use outply_chess::{Centipawns, Game};
use outply_uci::{EngineError, Pool, Search};
use serde::Serialize;

use crate::{PlayedGame, Player};

/// Scores are cut off here, so that one slow mate does not outweigh a hundred real mistakes.
const DECIDED_CP: i32 = 1000;
/// With this many pieces or fewer, kings and pawns aside, a game is in its endgame.
const ENDGAME_PIECES: usize = 6;
const LAST_OPENING_MOVE: u32 = 12;

pub const PHASES: [&str; 3] = ["opening", "middlegame", "endgame"];

/// A move, and the engine's choice in its place.
#[derive(Serialize)]
pub struct MoveLoss {
    fen: String,
    #[serde(rename = "move")]
    san: String,
    best: String,
    pub phase: &'static str,
    #[serde(rename = "centipawns_lost")]
    pub lost: i32,
    #[serde(skip)]
    played: Move,
}

impl MoveLoss {
    /// Writes a game of this one move, from its position.
    pub fn write(&self, pgn: &mut PgnWriter<impl Write>, players: [&Player; 2]) -> io::Result<()> {
        let mut game = Game::from_fen(&self.fen).map_err(io::Error::other)?;
        let [own, other] = players.map(Player::name);
        let (white, black) = game.turn().fold_wb((own, other), (other, own));
        game.play(self.played);
        let event = format!("{} loses {} centipawns", self.san, self.lost);
        let tags = [("Event", &*event), ("White", white), ("Black", black)];
        let comment =
            format!("This loses {} centipawns. The best move is {}.", self.lost, self.best);
        pgn.write(&game, &tags, Outcome::Unknown, Some(&comment))
    }
}

pub struct Judge {
    best_moves: Pool,
    pool: Pool,
    depth: u32,
}

impl Judge {
    pub fn start(stockfish: &Path, depth: u32, engines: usize) -> Result<Self, EngineError> {
        Ok(Self {
            best_moves: Pool::start_for_analysis(stockfish, engines)?,
            pool: Pool::start(stockfish, engines)?,
            depth,
        })
    }

    pub fn into_version(self) -> String {
        self.pool.version().into()
    }

    /// Player A's moves after the opening, but for those that were forced.
    pub fn moves(
        &self,
        played: &PlayedGame,
        opening_plies: usize,
    ) -> Result<Vec<MoveLoss>, EngineError> {
        let (mut game, mut choices) = (played.game.prefix(opening_plies), Vec::new());
        for &next in &played.game.moves()[opening_plies..] {
            if game.turn() == played.a_is && game.legal_moves().len() > 1 {
                choices.push((game.recent(), next));
            }
            game.play(next);
        }
        let best =
            self.best_moves.best_of_each(choices.iter().map(|(game, _)| game), self.depth)?;
        // Scores compare only within one search, so both moves are searched again together.
        let search = |((game, played), (best, _)): (&(Game, Move), &(Move, _))| {
            let moves = if played == best { Vec::new() } else { vec![*best, *played] };
            Search { game: game.clone(), moves, depth: self.depth }
        };
        let scores = self.pool.submit(choices.iter().zip(&best).map(search).collect()).wait()?;
        let judge =
            |(((game, played), (best, _)), scores): (((Game, Move), _), Vec<Centipawns>)| {
                let cp = |at: usize| {
                    scores.get(at).map_or(0, |cp| cp.get().clamp(-DECIDED_CP, DECIDED_CP))
                };
                let (fen, san, best) = (game.fen(), game.san(played), game.san(best));
                MoveLoss {
                    fen,
                    san,
                    best,
                    phase: phase(&game),
                    lost: (cp(0) - cp(1)).max(0),
                    played,
                }
            };
        Ok(choices.into_iter().zip(best).zip(scores).map(judge).collect())
    }
}

fn phase(game: &Game) -> &'static str {
    let (board, number) = (game.position().board(), game.position().fullmoves().get());
    match (board.occupied() & !board.kings() & !board.pawns()).count() {
        ..=ENDGAME_PIECES => PHASES[2],
        _ if number <= LAST_OPENING_MOVE => PHASES[0],
        _ => PHASES[1],
    }
}
