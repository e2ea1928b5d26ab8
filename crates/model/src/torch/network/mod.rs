//! The networks on libtorch: the transformers, which are blocks over the 64 squares and a head, and the
//! sparse design.

mod block;
mod head;
mod sparse;

use outply_layout::Parameter;
use tch::Tensor;

use self::block::Block;
use self::head::Output;
use self::sparse::Sparse;
use crate::{Architecture, Compute, Design, Inputs, Layout};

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

/// The parameters in the precisions that the layers use, in the order of [`Layout::parameters`].
pub(crate) struct Views(std::vec::IntoIter<Tensor>);

impl Views {
    /// All but the last layer are cast to the precision of `compute`.
    pub fn new(layout: Layout, flat: &Tensor, compute: Compute) -> Self {
        let (parameters, compute) = (layout.parameters(), compute.for_design(layout.design));
        let (most, last) = parameters.split_at(parameters.len() - layout.last_layer().len());
        let halves = flat
            .split_with_sizes([most, last].map(|part| part.iter().map(Parameter::size).sum()), 0);
        let mut views = Vec::new();
        for (half, part) in [(&halves[0].to_kind(compute.kind()), most), (&halves[1], last)] {
            let tensors =
                half.split_with_sizes(part.iter().map(Parameter::size).collect::<Vec<_>>(), 0);
            views.extend(
                tensors.iter().zip(part).map(|(tensor, each)| tensor.view(&each.shape[..])),
            );
        }
        Self(views.into_iter())
    }

    /// The same tensors, in the same memory.
    pub fn share(&self) -> Self {
        Self(self.0.as_slice().iter().map(Tensor::shallow_clone).collect::<Vec<_>>().into_iter())
    }

    fn tensor(&mut self) -> Tensor {
        self.0.next().expect("the layout lists every parameter")
    }

    fn affine(&mut self) -> Affine {
        Affine { weight: self.tensor(), bias: self.tensor() }
    }
}

/// The layers, as views of one flat vector of parameters. Gradients flow back to that vector.
pub struct Network(Layers);

enum Layers {
    Transformer(Box<Transformer>),
    Sparse(Sparse),
}

struct Transformer {
    embed: Affine,
    square: Tensor,
    blocks: Vec<Block>,
    norm: Affine,
    output: Output,
}

impl Network {
    /// [`Self::with_layout`] for a policy of [`crate::Design::Attention`].
    pub fn new(architecture: Architecture, flat: &Tensor, compute: Compute) -> Self {
        Self::with_layout(architecture.into(), flat, compute)
    }

    /// Lays the layers over `flat`, an fp32 vector on the device of `compute`.
    pub fn with_layout(layout: Layout, flat: &Tensor, compute: Compute) -> Self {
        Self::over(layout, &mut Views::new(layout, flat, compute))
    }

    pub(crate) fn over(layout: Layout, views: &mut Views) -> Self {
        Self(match layout.design {
            Design::Sparse => Layers::Sparse(Sparse::new(views)),
            _ => Layers::Transformer(Box::new(Transformer::new(layout, views))),
        })
    }

    /// A policy's fp32 logit of each move, `[examples, moves]`, with [`crate::PADDING_LOGIT`] past a
    /// row's end. A reward model gives its score, `[examples, 1]`.
    pub fn forward(&self, inputs: &Inputs) -> Tensor {
        match &self.0 {
            Layers::Transformer(transformer) => transformer.forward(inputs),
            Layers::Sparse(sparse) => sparse.forward(inputs),
        }
    }
}

impl Transformer {
    fn new(layout: Layout, views: &mut Views) -> Self {
        Self {
            embed: views.affine(),
            square: views.tensor(),
            blocks: (0..layout.architecture.layers)
                .map(|layer| Block::new(layout, layer, views))
                .collect(),
            norm: views.affine(),
            output: Output::new(layout, views),
        }
    }

    fn forward(&self, inputs: &Inputs) -> Tensor {
        let squares = &inputs.planes().squares;
        let mut x = self.embed.linear(squares) + &self.square; // [examples, 64, width]
        for block in &self.blocks {
            x = block.forward(&x, inputs);
        }
        self.output.forward(&self.norm.norm(&x), inputs)
    }
}
