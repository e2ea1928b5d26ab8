//! A transformer over the 64 squares, with a from-square by to-square move head.

use tch::{Kind, Tensor};

use crate::architecture::Parameter;
use crate::encoding::FACTS;
use crate::{Architecture, Compute, Inputs, PADDING_LOGIT};

/// A weight and a bias: a linear layer or a layer norm.
struct Affine {
    weight: Tensor,
    bias: Tensor,
}

impl Affine {
    fn linear(&self, x: &Tensor) -> Tensor {
        x.linear(&self.weight, Some(&self.bias))
    }

    fn norm(&self, x: &Tensor) -> Tensor {
        x.layer_norm(self.weight.size(), Some(&self.weight), Some(&self.bias), 1e-5, false)
    }
}

struct Block {
    attention_norm: Affine,
    qkv: Affine,
    out: Affine,
    mlp_norm: Affine,
    up: Affine,
    down: Affine,
}

impl Block {
    /// `x` is `[examples, 64, width]`.
    fn forward(&self, x: &Tensor, heads: i64) -> Tensor {
        let qkv = self.qkv.linear(&self.attention_norm.norm(x)).unflatten(-1, [3, heads, -1]);
        let x = x + self
            .out
            .linear(&attend(&qkv.permute([2, 0, 3, 1, 4])).transpose(1, 2).flatten(2, 3));
        let hidden = self.up.linear(&self.mlp_norm.norm(&x)).relu_();
        x + self.down.linear(&hidden)
    }
}

/// Attention of `[3, examples, heads, 64, head width]`: the queries, the keys and the values.
fn attend(qkv: &Tensor) -> Tensor {
    if qkv.device().is_cuda() {
        let parts = qkv.unbind(0);
        return Tensor::scaled_dot_product_attention(
            &parts[0],
            &parts[1],
            &parts[2],
            None::<Tensor>,
            0.,
            false,
            None,
            false,
        );
    }
    // On a CPU the fused kernel sets up a product for each head of each example. With 64 squares that
    // costs more than the products do, and its backward pass in bf16 takes seven times as long as this.
    let parts = qkv.contiguous().unbind(0);
    let queries = &parts[0] * (qkv.size()[4] as f64).powf(-0.5);
    queries.matmul(&parts[1].transpose(2, 3)).softmax(-1, None).matmul(&parts[2])
}

/// The layers, as views of one flat vector of parameters. Gradients flow back to that vector.
pub struct Network {
    heads: i64,
    embed: Affine,
    square: Tensor,
    blocks: Vec<Block>,
    norm: Affine,
    origin: Affine,
    target: Affine,
    facts: Affine,
}

/// Hands out the tensors in the order of [`Architecture::parameters`].
struct Views(std::vec::IntoIter<Tensor>);

impl Views {
    fn new(flat: &Tensor, parameters: &[Parameter]) -> Self {
        let parts =
            flat.split_with_sizes(parameters.iter().map(Parameter::len).collect::<Vec<_>>(), 0);
        let views = parts.iter().zip(parameters).map(|(part, each)| part.view(&each.shape[..]));
        Self(views.collect::<Vec<_>>().into_iter())
    }

    fn tensor(&mut self) -> Tensor {
        self.0.next().expect("the architecture lists every parameter")
    }

    fn affine(&mut self) -> Affine {
        Affine { weight: self.tensor(), bias: self.tensor() }
    }
}

impl Network {
    /// Lays the layers over `flat`, an fp32 vector on the device of `compute`.
    pub fn new(architecture: Architecture, flat: &Tensor, compute: Compute) -> Self {
        let (trunk, head) = (architecture.trunk(), architecture.head());
        let sizes = [&trunk, &head].map(|part| part.iter().map(Parameter::len).sum::<i64>());
        let halves = flat.split_with_sizes(sizes, 0);
        let mut trunk = Views::new(&halves[0].to_kind(compute.kind()), &trunk);
        Self {
            heads: architecture.heads.into(),
            embed: trunk.affine(),
            square: trunk.tensor(),
            blocks: (0..architecture.layers)
                .map(|_| Block {
                    attention_norm: trunk.affine(),
                    qkv: trunk.affine(),
                    out: trunk.affine(),
                    mlp_norm: trunk.affine(),
                    up: trunk.affine(),
                    down: trunk.affine(),
                })
                .collect(),
            norm: trunk.affine(),
            origin: trunk.affine(),
            target: trunk.affine(),
            facts: Views::new(&halves[1], &head).affine(),
        }
    }

    /// The fp32 logit of each move, `[examples, moves]`, with [`PADDING_LOGIT`] past a row's end.
    pub fn forward(&self, inputs: &Inputs) -> Tensor {
        let mut x = self.embed.linear(&inputs.squares) + &self.square;
        for block in &self.blocks {
            x = block.forward(&x, self.heads);
        }
        let x = self.norm.norm(&x);
        // The last product is in fp32: bf16 would round a logit of 10 to the nearest 0.06.
        let [origin, target] =
            [&self.origin, &self.target].map(|side| side.linear(&x).to_kind(Kind::Float));
        let pairs = origin.matmul(&target.transpose(1, 2)).flatten(1, 2); // [examples, 64 * 64]
        let logits = pairs.gather(1, &inputs.from_to, false) * (x.size()[2] as f64).powf(-0.5);
        // What a promotion, a repetition or a check is worth depends on the square the move lands on.
        let to = inputs.from_to.bitwise_and(63).unsqueeze(-1).expand([-1, -1, FACTS as i64], false);
        let worth = self.facts.linear(&target).gather(1, &to, false); // [examples, moves, FACTS]
        let logits = logits + (worth * &inputs.facts).sum_dim_intlist(-1, false, Kind::Float);
        logits.masked_fill(&inputs.padding, PADDING_LOGIT)
    }
}
