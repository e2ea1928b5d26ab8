//! One block: the squares exchange information, and then each passes through an MLP.

use tch::Tensor;

use super::{Affine, Views};
use crate::{Inputs, Layout};

/// Keeps a sum over the few squares that a piece attacks near the size of one square's vector.
pub const SUM_SCALE: f64 = 0.3;

pub struct Block {
    /// `None` for a block that passes messages instead of attending.
    heads: Option<i64>,
    mix_norm: Affine,
    mix: Affine,
    out: Affine,
    mlp_norm: Affine,
    up: Affine,
    down: Affine,
}

impl Block {
    pub fn new(layout: Layout, layer: u32, views: &mut Views) -> Self {
        let heads = layout.attends(layer).then_some(layout.architecture.heads.into());
        let [mix_norm, mix, mut out, mlp_norm, up, down] = [(); 6].map(|()| views.affine());
        if heads.is_none() {
            out.weight = &out.weight * SUM_SCALE;
        }
        Self { heads, mix_norm, mix, out, mlp_norm, up, down }
    }

    /// `x` is `[examples, 64, width]`.
    pub fn forward(&self, x: &Tensor, inputs: &Inputs) -> Tensor {
        let mut sent = self.mix.linear(&self.mix_norm.norm(x));
        let mixed = match self.heads {
            Some(heads) => {
                let qkv = sent.unflatten(-1, [3, heads, -1]).permute([2, 0, 3, 1, 4]);
                attend(&qkv).transpose(1, 2).flatten(2, 3)
            }
            None => pass_messages(&sent.relu_(), &inputs.graph().attacks),
        };
        let x = x + self.out.linear(&mixed);
        let hidden = self.up.linear(&self.mlp_norm.norm(&x)).relu_();
        x + self.down.linear(&hidden)
    }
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
