//! What the designs `graph` and `attention` share: a vector for each of the 64 squares, blocks that mix
//! them, and a reward model's head. Each design chooses its blocks, and adds a head that scores moves.

#[cfg(feature = "libtorch")]
mod block;
#[cfg(feature = "libtorch")]
mod inputs;
pub mod planes;

use self::planes::PLANES;
#[cfg(feature = "libtorch")]
pub use self::{
    block::{SUM_SCALE, score, squares},
    inputs::Planes,
};
use crate::architecture::{Head, Shape};
use crate::parameter::{Parameter, Start};

pub const DIMENSIONS: &[&str] = &["size", "layers", "width", "heads", "mlp_ratio"];

/// Whether the block of a layer attends. If not, it passes messages along the lines of attack.
pub type Attends = fn(u32) -> bool;

/// The names of a block's first norm, and of the layer after it.
fn mixer(attends: bool) -> [&'static str; 2] {
    if attends { ["attention_norm", "qkv"] } else { ["message_norm", "message"] }
}

/// The blocks, and then the head: a reward model's, or else the policy's `neck` and `last` layer. The neck
/// lists each of its layers with that layer's number of inputs.
pub fn parameters(
    Shape { architecture, head, .. }: Shape,
    attends: Attends,
    neck: &[(&str, i64)],
    last: [Parameter; 2],
) -> Vec<Parameter> {
    let width = i64::from(architecture.width);
    let hidden = width * i64::from(architecture.mlp_ratio);
    let mut all = Vec::from(Parameter::linear("embed", PLANES as i64, width));
    all.push(Parameter::new("square", [64, width], Start::Uniform(0.35)));
    for layer in 0..architecture.layers {
        let name = |part: &str| format!("blocks.{layer}.{part}");
        let [norm, mix] = mixer(attends(layer));
        let mixed = if attends(layer) { 3 * width } else { width };
        all.extend(Parameter::norm(&name(norm), width));
        all.extend(Parameter::linear(&name(mix), width, mixed));
        all.extend(Parameter::linear(&name("out"), width, width));
        all.extend(Parameter::norm(&name("mlp_norm"), width));
        all.extend(Parameter::linear(&name("up"), width, hidden));
        all.extend(Parameter::linear(&name("down"), hidden, width));
    }
    all.extend(Parameter::norm("norm", width));

    let pooling = [("pool", width), ("hidden", width)];
    let (neck, last) = match head {
        Head::Moves => (neck, last),
        Head::Value => (&pooling[..], Parameter::linear("score", width, 1)),
    };
    let neck = neck.iter().flat_map(|&(name, inputs)| Parameter::linear(name, inputs, width));
    all.extend(neck.chain(last.map(Parameter::in_fp32)).map(Parameter::of_head));
    all
}

/// A forward pass's operations, given the multiplications of the policy's head for each unit of width.
pub fn flops(Shape { architecture, head, .. }: Shape, attends: Attends, of_moves: f64) -> f64 {
    let (width, ratio) = (f64::from(architecture.width), f64::from(architecture.mlp_ratio));
    let block = |layer| {
        let (maps, mixes) = if attends(layer) { (4.0, 2.0) } else { (2.0, 1.0) };
        (maps + 2.0 * ratio) * width + mixes * 64.0
    };
    let each_square = PLANES as f64 + (0..architecture.layers).map(block).sum::<f64>();
    let head = if head == Head::Value { 64.0 * width } else { of_moves };
    2.0 * width * (64.0 * each_square + head)
}
