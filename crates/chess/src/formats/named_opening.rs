//! Tables of named openings, as Lichess publishes them.

use crate::formats::columns::{Column, Layout, Row};
use crate::formats::game_record::name_key;
use crate::formats::{Record, pgn};

const ECO: Column = Column { names: &["eco"], place: 0, required: false };
const NAME: Column = Column { names: &["name"], place: 1, required: false };
const MOVES: Column = Column { names: &["pgn", "moves", "uci"], place: 2, required: true };

pub(crate) const LAYOUT: Layout =
    Layout { columns: &[ECO, NAME, MOVES], least_cells: 3, order: "eco,name,pgn" };

pub(crate) fn parse(row: &Row) -> Result<Record, String> {
    let mut game = pgn::parse_movetext(row.cell(&MOVES)).map_err(|it| it + &row.order_hint())?;
    for (tag, column) in [("ECO", ECO), ("Opening", NAME)] {
        game.tags.insert(name_key(tag), row.cell(&column).into());
    }
    Ok(Record::Opening(game))
}
