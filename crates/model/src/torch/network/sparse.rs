//! The sparse design on libtorch. `outply_sparse` has the same network as vector kernels.

use outply_sparse::LOGIT_GAIN;
use tch::Tensor;

use super::{Affine, Views};
use crate::torch::inputs::Bags;
use crate::{Inputs, PADDING_LOGIT};

pub struct Sparse {
    table: Tensor,
    linear: Tensor,
    hidden: Affine,
    output: Tensor,
}

impl Sparse {
    pub fn new(views: &mut Views) -> Self {
        Self {
            table: views.tensor(),
            linear: views.tensor(),
            hidden: views.affine(),
            output: views.tensor(),
        }
    }

    pub fn forward(&self, inputs: &Inputs) -> Tensor {
        let sparse = inputs.sparse();
        let sum = |Bags { rows, starts }: &Bags| {
            let no_weights = None::<Tensor>;
            Tensor::embedding_bag(&self.table, rows, starts, false, 0, false, no_weights, false).0
        };
        let before = sum(&sparse.shared).index_select(0, &sparse.owners); // [moves, width]
        let x = before + sum(&sparse.added) - sum(&sparse.removed);
        let hidden = self.hidden.linear(&x.relu()).relu();
        let logits = (hidden.mv(&self.output) + x.mv(&self.linear)) * f64::from(LOGIT_GAIN);
        let padded = Tensor::full(inputs.shape(), PADDING_LOGIT, (logits.kind(), logits.device()));
        padded.put(&sparse.places, &logits, false)
    }
}
