//! A batch of examples as arrays, which `outply.Batch` wraps. The learner and the Python package share it.

use std::borrow::Cow;

use outply_chess::MoveIndex;
use outply_chess::shakmaty::Color;
use safetensors::Dtype;
use safetensors::tensor::TensorView;

use crate::Example;
use crate::example::{Choice, columns};
use crate::facts::{Features, MoveRows};
use crate::transformer::planes::{self, PLANES};

type Array = (&'static str, Dtype, Vec<usize>, Vec<u8>);

/// The arrays, as safetensors. `facts` is the version of the sparse facts, if the class reads them.
pub fn encode_batch(examples: &[Example], facts: Option<u32>) -> Vec<u8> {
    let (rows, columns) = (examples.len(), columns(examples));
    let plies = examples.iter().map(|example| example.history.len()).fold(1, usize::max);
    let (mut pieces, mut bitboards) = (vec![0; rows * 64], Vec::new());
    let (mut tokens, mut flags, mut history) = (Vec::new(), Vec::new(), Vec::new());
    let token = |index: MoveIndex| (index.get() as i16).to_le_bytes();
    for (row, example) in examples.iter().enumerate() {
        // A mirrored position would not be the one that its history leads to.
        let mut example = Cow::Borrowed(example);
        if example.is_mirrored {
            example.to_mut().is_mirrored = false;
        }
        for (square, piece) in planes::board(&example) {
            let side = if piece.color == Color::White { 0 } else { 6 };
            pieces[64 * row + square as usize] = side + piece.role as u8;
        }
        bitboards.extend(planes::planes(&example).into_iter().flat_map(u64::to_le_bytes));
        for Choice { index, facts, played } in example.choices() {
            tokens.extend(token(index));
            let [is_legal, checks, repeats] =
                [played.is_some(), facts.checks, facts.repeats].map(u8::from);
            flags.push(1 | is_legal << 1 | checks << 2 | repeats << 3);
        }
        tokens.resize(2 * (row + 1) * columns, 0);
        flags.resize((row + 1) * columns, 0);
        history.resize(2 * ((row + 1) * plies - example.history.len()), 0);
        history.extend(example.history.iter().copied().flat_map(token));
    }
    let are_whole = examples.iter().map(|example| example.is_whole_game.into()).collect();
    let mut arrays = vec![
        ("pieces", Dtype::U8, vec![rows, 64], pieces),
        ("bitboards", Dtype::U8, vec![rows, PLANES, 8], bitboards),
        ("tokens", Dtype::I16, vec![rows, columns], tokens),
        ("flags", Dtype::U8, vec![rows, columns], flags),
        ("history", Dtype::I16, vec![rows, plies], history),
        ("whole_game", Dtype::BOOL, vec![rows], are_whole),
    ];
    arrays.extend(
        facts.into_iter().flat_map(|version| bags(&Features::new(version, examples), columns)),
    );
    let views = arrays.iter().map(|(name, dtype, shape, data)| {
        (name, TensorView::new(*dtype, shape.clone(), data).expect("the shape fits the data"))
    });
    safetensors::serialize(views, None).expect("the arrays are consistent")
}

/// Sets of rows, as PyTorch's `embedding_bag` takes them. Each position has its own facts, and then for each
/// column those that the move adds and those that it removes.
fn bags(features: &Features, columns: usize) -> [Array; 2] {
    let (mut rows, mut starts) = (Vec::new(), Vec::new());
    for (own, moves) in features.positions() {
        let changes = moves.flat_map(|MoveRows { added, removed }| [added, removed]);
        let padded = changes.chain(std::iter::repeat(&[][..])).take(2 * columns);
        for bag in [own].into_iter().chain(padded) {
            starts.extend(((rows.len() / 4) as i32).to_le_bytes());
            rows.extend(bag.iter().flat_map(|&row| i32::from(row).to_le_bytes()));
        }
    }
    [("fact_rows", rows), ("fact_starts", starts)]
        .map(|(name, data)| (name, Dtype::I32, vec![data.len() / 4], data))
}
