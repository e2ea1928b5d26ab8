//! Lichess puzzles.

use shakmaty::Move;

use crate::Game;
use crate::formats::columns::{Column, Layout, Row};
use crate::formats::game_record::rating;
use crate::formats::notation::{play_uci_line, read_fen};

const ID: Column = Column { names: &["PuzzleId", "Id"], place: 0, required: false };
const FEN: Column = Column { names: &["FEN"], place: 1, required: true };
const MOVES: Column = Column { names: &["Moves"], place: 2, required: true };
const RATING: Column = Column { names: &["Rating"], place: 3, required: false };
const THEMES: Column = Column { names: &["Themes"], place: 7, required: false };

pub(crate) const LAYOUT: Layout = Layout {
    columns: &[ID, FEN, MOVES, RATING, THEMES],
    least_cells: 4,
    order: "PuzzleId,FEN,Moves,Rating",
};

/// A puzzle whose moves are all legal.
#[derive(Clone, Debug)]
pub struct Puzzle {
    /// Its name in the file, or its line number if the file has no such column.
    pub id: String,
    /// The position that the solver faces: the file's FEN, and then the opponent's move.
    pub game: Game,
    /// The solver's moves and the replies between them. It begins and ends with the solver's.
    pub solution: Vec<Move>,
    /// Its rating, if the file gives one that can be read.
    pub rating: Option<u32>,
    /// Its themes, such as `mateIn2`, if the file gives any.
    pub themes: Vec<String>,
}

pub(crate) fn parse(row: &Row) -> Result<Puzzle, String> {
    let hinted = |reason: String| reason + &row.order_hint();
    let mut game = read_fen(row.cell(&FEN)).map_err(hinted)?;
    let moves = play_uci_line(game.position(), row.cell(&MOVES)).map_err(hinted)?;
    if moves.is_empty() || moves.len() % 2 == 1 {
        return Err(format!(
            "Moves lists {}; a puzzle has the opponent's move first and the solver's last, so an \
             even number",
            moves.len()
        ));
    }
    game.play(moves[0]);
    let id = row.cell(&ID);
    let themes = row.cell(&THEMES).split(|letter: char| !letter.is_alphanumeric());
    Ok(Puzzle {
        id: if id.is_empty() { row.line.to_string() } else { id.into() },
        game,
        solution: moves[1..].to_vec(),
        rating: rating(row.cell(&RATING)),
        themes: themes.filter(|theme| !theme.is_empty()).map(String::from).collect(),
    })
}

impl Puzzle {
    /// The [`Game::key`] of its positions, from the one before the move that sets it to the end of its solution.
    pub fn keys(&self) -> Vec<u64> {
        let mut line = self.game.clone();
        let mut keys = vec![line.prefix(line.moves().len().saturating_sub(1)).key(), line.key()];
        for &played in &self.solution {
            line.play(played);
            keys.push(line.key());
        }
        keys
    }
}
