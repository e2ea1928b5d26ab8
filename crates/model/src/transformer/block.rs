//! The forward pass: in each block the squares exchange information, and then each passes through an MLP.

use tch::{Kind, Tensor};

use super::{Planes, mixer};
use crate::Architecture;
use crate::tensors::Parameters;

/// Keeps a sum over the few squares that a piece attacks near the size of one square's vector.
pub const SUM_SCALE: f64 = 0.3;

/// Each square's vector after the last block, `[examples, 64, width]`. A block passes messages if `attacks`
/// gives it the lines to pass them along, and otherwise it attends.
pub fn squares<'a>(
    parameters: &Parameters,
    Architecture { layers, heads, .. }: Architecture,
    planes: &Planes,
    attacks: impl Fn(u32) -> Option<&'a Tensor>,
) -> Tensor {
    let mut x = parameters.linear("embed", &planes.squares) + &parameters["square"];
    for layer in 0..layers {
        let name = |part: &str| format!("blocks.{layer}.{part}");
        let [norm, mix] = mixer(attacks(layer).is_none());
        let mut sent = parameters.linear(&name(mix), &parameters.norm(&name(norm), &x));
        let [weight, bias] = parameters.layer(&name("out"));
        let heard = if let Some(attacks) = attacks(layer) {
            pass_messages(&sent.relu_(), attacks).linear(&(weight * SUM_SCALE), Some(bias))
        } else {
            let qkv = sent.unflatten(-1, [3, heads.into(), -1]).permute([2, 0, 3, 1, 4]);
            attend(&qkv).transpose(1, 2).flatten(2, 3).linear(weight, Some(bias))
        };
        let mixed = x + heard;
        let hidden =
            parameters.linear(&name("up"), &parameters.norm(&name("mlp_norm"), &mixed)).relu_();
        x = mixed + parameters.linear(&name("down"), &hidden);
    }
    parameters.norm("norm", &x)
}

/// A reward model's score, `[examples, 1]`, from the vectors of the squares.
pub fn score(parameters: &Parameters, squares: &Tensor) -> Tensor {
    let pooled = parameters.linear("pool", squares).relu_().sum_dim_intlist(1, false, None) / 16.0;
    parameters.linear("score", &parameters.linear("hidden", &pooled).relu_().to_kind(Kind::Float))
}

/// Each square sums half the features of the squares that its piece attacks, and the other half of the
/// pieces that attack it.
fn pass_messages(sent: &Tensor, attacks: &Tensor) -> Tensor {
    let width = sent.size()[2];
    let halves = sent.split_with_sizes([width / 2, width - width / 2], -1);
    Tensor::cat(&[attacks.bmm(&halves[0]), attacks.transpose(1, 2).bmm(&halves[1])], -1)
}

/// Attention of `[3, examples, heads, 64, head width]`: the queries, the keys and the values.
///
/// libtorch's fused attention is made for long sequences, and is used on no device. On a CPU it sets up a
/// product for each head of each example, which for 64 squares costs more than the products do. On an
/// H100 it goes to cuDNN, which compiles a plan for each shape of batch and each thread.
fn attend(qkv: &Tensor) -> Tensor {
    let parts = qkv.contiguous().unbind(0);
    let queries = &parts[0] * (qkv.size()[4] as f64).powf(-0.5);
    queries.matmul(&parts[1].transpose(2, 3)).softmax(-1, None).matmul(&parts[2])
}
