//! `outply._core`: the networks' inputs, made by the same code as in the binary. It links no libtorch.

use outply_chess::shakmaty::{Bitboard, Move, Square};
use outply_chess::{Game, MoveError};
use outply_model::planes::{FACTS, PLANES, fact_bits, movers_board, planes_of, reach};
use outply_model::sparse::{Candidate, Features};
use outply_model::squares::{self, Squares};
use outply_model::{Architecture, Design, Size};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// A first FEN, the moves played since, and the moves that need a logit. Moves are in UCI notation.
type Request = (String, Vec<String>, Vec<String>);
type Position = (Game, Vec<Move>);
/// Little-endian unsigned 16-bit integers, and their shape.
type Array = (Vec<u8>, Vec<usize>);

/// Lays `lists` end to end, each filled up with zeros to the size of the `inner` shape.
fn array(lists: impl Iterator<Item = Vec<u16>>, inner: &[usize]) -> Array {
    let (mut bytes, mut count) = (Vec::new(), 0);
    for list in lists {
        bytes.extend(list.into_iter().flat_map(u16::to_le_bytes));
        count += 1;
        bytes.resize(2 * count * inner.iter().product::<usize>(), 0);
    }
    (bytes, [&[count], inner].concat())
}

fn position((fen, history, moves): Request) -> PyResult<Position> {
    let refuse = |why: String| PyValueError::new_err(format!("{fen}: {why}"));
    let mut game = Game::from_fen(&fen).map_err(|why| refuse(why.to_string()))?;
    let moves = (history.iter().try_for_each(|text| game.play_uci(text))).and_then(|()| {
        moves.iter().map(|text| game.parse_uci(text)).collect::<Result<_, MoveError>>()
    });
    Ok((game, moves.map_err(|why| refuse(why.to_string()))?))
}

fn padded(rows: &[u16], size: usize) -> Vec<u16> {
    let mut list = rows.to_vec();
    list.resize(size, 0);
    list
}

fn features(positions: &[Position], version: u32) -> Features {
    let mut features = Features::new(version);
    for (game, moves) in positions {
        let candidate =
            |&played| Candidate { played: Some(played), repeats: game.facts(played).repeats };
        features.push(game.position(), moves.iter().map(candidate));
    }
    features
}

fn sparse(features: &Features, width: usize) -> Vec<Array> {
    let most = features.positions().map(|(rows, _)| rows.len()).max().unwrap_or(0);
    let changes = |are_added: bool| {
        let sets = || {
            features.positions().map(|(_, moves)| {
                moves.map(move |each| if are_added { each.added } else { each.removed })
            })
        };
        let most = sets().flatten().map(<[u16]>::len).fold(1, usize::max);
        array(sets().map(|sets| sets.flat_map(|rows| padded(rows, most)).collect()), &[width, most])
    };
    vec![
        array(features.positions().map(|(rows, _)| padded(rows, most)), &[most]),
        changes(true),
        changes(false),
    ]
}

fn deep(positions: &[Position], width: usize) -> Vec<Array> {
    let features = features(positions, squares::FACTS);
    let describe = |((game, moves), (rows, _)): (&Position, _)| {
        let squares = Squares::new(game.position(), rows);
        (squares.whole().to_vec(), moves.iter().flat_map(|&played| squares.ends(played)).collect())
    };
    let (wholes, ends): (Vec<_>, Vec<Vec<_>>) =
        positions.iter().zip(features.positions()).map(describe).unzip();
    let of_whole = wholes.iter().map(Vec::len).fold(1, usize::max);
    let of_end = ends.iter().flatten().map(Vec::len).fold(1, usize::max);
    let ends = ends.iter().map(|sets| sets.iter().flat_map(|rows| padded(rows, of_end)).collect());
    let own = [array(wholes.into_iter(), &[of_whole]), array(ends, &[width, 2, of_end])];
    sparse(&features, width).into_iter().chain(own).collect()
}

fn transformer(positions: &[Position], width: usize, is_graph: bool) -> Vec<Array> {
    let each = |of: &dyn Fn(&Game, &[Move]) -> Vec<u16>, inner: &[usize]| {
        array(positions.iter().map(|(game, moves)| of(game, moves)), inner)
    };
    let bits = |set: u64, count: usize| (0..count).map(move |bit| (set >> bit & 1) as u16);
    let squares = |game: &Game, _: &[Move]| {
        let planes = planes_of(game.position());
        (0..64).flat_map(|square| planes.map(|plane| (plane >> square & 1) as u16)).collect()
    };
    let from_to = |game: &Game, moves: &[Move]| {
        moves
            .iter()
            .map(|&played| game.index(played).squares())
            .map(|(from, to)| 64 * from as u16 + to as u16)
            .collect()
    };
    let facts = |game: &Game, moves: &[Move]| {
        moves
            .iter()
            .flat_map(|&played| {
                bits(fact_bits(game.index(played), game.facts(played)).into(), FACTS)
            })
            .collect()
    };
    let mut arrays = vec![
        each(&squares, &[64, PLANES]),
        each(&from_to, &[width]),
        each(&facts, &[width, FACTS]),
    ];
    if is_graph {
        let spread = |sets: &mut dyn Iterator<Item = Bitboard>| {
            sets.flat_map(|set| bits(set.0, 64)).collect()
        };
        let attacks = |game: &Game, _: &[Move]| {
            let board = movers_board(game.position());
            spread(&mut Square::ALL.into_iter().map(|square| board.attacks_from(square)))
        };
        let reaches = |game: &Game, moves: &[Move]| {
            let board = movers_board(game.position());
            spread(&mut moves.iter().map(|&played| reach(&board, game.index(played))))
        };
        arrays.extend([each(&attacks, &[64, 64]), each(&reaches, &[width, 64])]);
    }
    arrays
}

/// The arguments of a design's `forward`, with a row for each position. Moves are padded with zeros.
#[pyfunction]
fn encode(design: &str, version: u32, requests: Vec<Request>) -> PyResult<Vec<Array>> {
    let positions = requests.into_iter().map(position).collect::<PyResult<Vec<_>>>()?;
    let width = positions.iter().map(|(_, moves)| moves.len()).fold(1, usize::max);
    Ok(match design {
        "sparse" => sparse(&features(&positions, version), width),
        "deep" => deep(&positions, width),
        _ => transformer(&positions, width, design == "graph"),
    })
}

/// What a model file's header says of a sparse network, as JSON.
#[pyfunction]
fn sparse_architecture(width: u32) -> String {
    serde_json::json!(Architecture { width, ..Design::named("sparse").architecture(Size::Tiny) })
        .to_string()
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(encode, module)?)?;
    module.add_function(wrap_pyfunction!(sparse_architecture, module)?)?;
    module.add("PLANES", PLANES)?;
    module.add("FACTS", FACTS)?;
    module.add(
        "SPARSE_ROWS",
        Vec::from_iter((1..=outply_model::sparse::VERSION).map(outply_model::sparse::rows)),
    )?;
    module.add("FORMAT", outply_model::FORMAT)
}
