//! A network's parameters as its forward pass reads them.

use std::collections::HashMap;
use std::ops::Index;

use tch::{Kind, Tensor};

use crate::parameter::Parameter;

/// Views of one flat vector, by name, each in its own precision. Gradients flow back to that vector.
pub struct Parameters(HashMap<String, Tensor>);

impl Parameters {
    /// `flat` is in fp32, and `precision` is that of the parameters that may be cast.
    pub(crate) fn new(list: &[Parameter], flat: &Tensor, precision: Kind) -> Self {
        // Neighbours of one precision are cast together, which spares a GPU many small operations.
        let runs: Vec<_> = list.chunk_by(|a, b| a.is_fp32 == b.is_fp32).collect();
        let sizes = |run: &[Parameter]| run.iter().map(Parameter::size).collect::<Vec<_>>();
        let totals: Vec<i64> = runs.iter().map(|run| sizes(run).iter().sum()).collect();
        let mut views = HashMap::new();
        for (run, values) in runs.into_iter().zip(flat.split_with_sizes(totals, 0)) {
            let values = if run[0].is_fp32 { values } else { values.to_kind(precision) };
            let parts = run.iter().zip(values.split_with_sizes(sizes(run), 0));
            views.extend(parts.map(|(each, part)| (each.name.clone(), part.view(&each.shape[..]))));
        }
        Self(views)
    }

    /// The same tensors, in the same memory.
    pub(crate) fn share(&self) -> Self {
        Self(self.0.iter().map(|(name, view)| (name.clone(), view.shallow_clone())).collect())
    }

    /// The weight and the bias of [`Parameter::linear`] or [`Parameter::norm`].
    pub fn layer(&self, name: &str) -> [&Tensor; 2] {
        ["weight", "bias"].map(|part| &self[&format!("{name}.{part}")])
    }

    pub fn linear(&self, name: &str, x: &Tensor) -> Tensor {
        let [weight, bias] = self.layer(name);
        x.linear(weight, Some(bias))
    }

    pub fn norm(&self, name: &str, x: &Tensor) -> Tensor {
        let [weight, bias] = self.layer(name);
        x.layer_norm(weight.size(), Some(weight), Some(bias), 1e-5, false)
    }
}

impl Index<&str> for Parameters {
    type Output = Tensor;

    fn index(&self, name: &str) -> &Tensor {
        self.0.get(name).unwrap_or_else(|| panic!("the design lists no parameter {name}"))
    }
}
