//! `outply._core`: the networks' inputs and the model file's checks, by the same code as in the binary. It links no libtorch.

use outply_chess::shakmaty::{Bitboard, Square};
use outply_chess::{Game, MoveError, MoveIndex};
use outply_model::facts::{self, Features};
use outply_model::planes::{self, FACTS, PLANES};
use outply_model::python::encode_batch;
use outply_model::{Example, ModelInfo, squares};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// A first FEN, the moves played since, and the moves that need a logit. Moves are in UCI notation.
type Request = (String, Vec<String>, Vec<String>);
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

fn example((fen, history, moves): Request, legal_mask: bool) -> PyResult<Example> {
    let refuse = |why: String| PyValueError::new_err(format!("{fen}: {why}"));
    let mut game = Game::from_fen(&fen).map_err(|why| refuse(why.to_string()))?;
    let moves = (history.iter().try_for_each(|text| game.play_uci(text))).and_then(|()| {
        moves.iter().map(|text| game.parse_uci(text)).collect::<Result<Vec<_>, MoveError>>()
    });
    let moves = moves.map_err(|why| refuse(why.to_string()))?;
    Ok(if legal_mask {
        Example::with_legal_moves(&game, &moves)
    } else {
        Example::of_policy(&game, false)
    })
}

fn padded(rows: &[u16], size: usize) -> Vec<u16> {
    let mut list = rows.to_vec();
    list.resize(size, 0);
    list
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

fn deep(examples: &[Example], width: usize) -> Vec<Array> {
    let (features, squares) = squares::encode(examples);
    let of_whole = squares.iter().map(|each| each.whole.len()).fold(1, usize::max);
    let of_end = squares.iter().flat_map(|each| &each.ends).map(Vec::len).fold(1, usize::max);
    let wholes = squares.iter().map(|each| each.whole.clone());
    let ends =
        squares.iter().map(|each| each.ends.iter().flat_map(|rows| padded(rows, of_end)).collect());
    let own = [array(wholes, &[of_whole]), array(ends, &[width, 2, of_end])];
    sparse(&features, width).into_iter().chain(own).collect()
}

fn transformer(examples: &[Example], width: usize, is_graph: bool) -> Vec<Array> {
    let each =
        |of: &dyn Fn(&Example) -> Vec<u16>, inner: &[usize]| array(examples.iter().map(of), inner);
    let bits = |set: u64, count: usize| (0..count).map(move |bit| (set >> bit & 1) as u16);
    let squares = |example: &Example| {
        let planes = planes::planes(example);
        (0..64).flat_map(|square| planes.map(|plane| (plane >> square & 1) as u16)).collect()
    };
    let from_to = |example: &Example| planes::moves(example).map(|(from_to, _)| from_to).collect();
    let facts = |example: &Example| {
        planes::moves(example).flat_map(|(_, facts)| bits(facts.into(), FACTS)).collect()
    };
    let mut arrays = vec![
        each(&squares, &[64, PLANES]),
        each(&from_to, &[width]),
        each(&facts, &[width, FACTS]),
    ];
    if is_graph {
        let spread = |set: Bitboard| bits(set.0, 64);
        let attacks = |example: &Example| {
            let board = planes::board(example);
            Square::ALL.into_iter().flat_map(|square| spread(board.attacks_from(square))).collect()
        };
        let reaches = |example: &Example| {
            let board = planes::board(example);
            example.moves().flat_map(|index| spread(planes::reach(&board, index))).collect()
        };
        arrays.extend([each(&attacks, &[64, 64]), each(&reaches, &[width, 64])]);
    }
    arrays
}

/// The arguments of a design's `forward`, with a row for each position. Moves are padded with zeros.
#[pyfunction]
fn encode(design: &str, version: u32, requests: Vec<Request>) -> PyResult<Vec<Array>> {
    let examples =
        requests.into_iter().map(|each| example(each, true)).collect::<PyResult<Vec<_>>>()?;
    let width = examples.iter().map(|each| each.moves().len()).fold(1, usize::max);
    Ok(match design {
        "sparse" => sparse(&Features::new(version, &examples), width),
        "deep" => deep(&examples, width),
        _ => transformer(&examples, width, design == "graph"),
    })
}

/// The arrays of an `outply.Batch`, as safetensors. Without the `legal_mask`, it has every move.
#[pyfunction]
fn batch(requests: Vec<Request>, legal_mask: bool, facts: Option<u32>) -> PyResult<Vec<u8>> {
    let examples = requests.into_iter().map(|request| example(request, legal_mask));
    Ok(encode_batch(&examples.collect::<PyResult<Vec<_>>>()?, facts))
}

/// Checks a whole model file, and returns its header as JSON.
#[pyfunction]
fn read_header(file: &[u8]) -> PyResult<String> {
    ModelInfo::read(file)
        .map(|info| info.to_header())
        .map_err(|why| PyValueError::new_err(why.to_string()))
}

#[pymodule]
fn _core(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_function(wrap_pyfunction!(encode, module)?)?;
    module.add_function(wrap_pyfunction!(batch, module)?)?;
    module.add_function(wrap_pyfunction!(read_header, module)?)?;
    let squares = |index: MoveIndex| {
        let (from, to) = index.squares();
        (u8::from(from), u8::from(to), index.promotion().map_or(0, u8::from))
    };
    module.add("MOVES", Vec::from_iter(MoveIndex::all().map(squares)))?;
    module.add("PLANES", PLANES)?;
    module.add("FACTS", FACTS)?;
    module.add("FACT_ROWS", Vec::from_iter((1..=facts::VERSION).map(facts::rows)))?;
    module.add("FORMAT", outply_model::FORMAT)
}
