//! The network that the `[model]` settings describe.

use outply_model::{Architecture, Head, Layout, Shape, Size};

use crate::config::{Config, Method};

/// The keys of `[model]` that may size a network.
pub(crate) const DIMENSIONS: [&str; 5] = ["size", "layers", "width", "heads", "mlp_ratio"];

impl Config {
    /// The network that the run trains.
    pub fn layout(&self) -> Layout {
        let model = &self.model;
        let design = model.design.unwrap_or_default();
        let named = design.architecture(model.size);
        let architecture = Architecture {
            layers: model.layers.unwrap_or(named.layers),
            width: model.width.unwrap_or(named.width),
            heads: model.heads.unwrap_or(named.heads),
            mlp_ratio: model.mlp_ratio.unwrap_or(named.mlp_ratio),
        };
        let head = if self.method == Method::RewardModel { Head::Value } else { Head::Moves };
        let version = model.version.unwrap_or(design.version());
        Layout { design, shape: Shape { architecture, head, version } }
    }

    /// Makes the `[model]` settings describe a network, by the dimensions that differ from a named size's.
    pub fn set_layout(&mut self, network: Layout) {
        let (design, wanted) = (network.design, network.shape.architecture);
        (self.model.design, self.model.version) = (Some(design), Some(network.shape.version));
        if self.layout().shape.architecture == wanted && self.check_model().is_ok() {
            return;
        }
        let sizes = [Size::Tiny, Size::Small, Size::Medium, Size::Large];
        let model = &mut self.model;
        model.size =
            sizes.into_iter().find(|&it| design.architecture(it) == wanted).unwrap_or_default();
        let named = design.architecture(model.size);
        let own = |value: u32, named: u32| (value != named).then_some(value);
        model.layers = own(wanted.layers, named.layers);
        model.width = own(wanted.width, named.width);
        model.heads = own(wanted.heads, named.heads);
        model.mlp_ratio = own(wanted.mlp_ratio, named.mlp_ratio);
    }

    /// Refuses a dimension that the design would ignore.
    pub(crate) fn check_dimension(&self, key: &str) -> Result<(), String> {
        let design = self.layout().design;
        if design.dimensions().contains(&key) {
            return Ok(());
        }
        let own = design.dimensions().join(" and model.");
        Err(format!(
            "model.design is {design}, which is sized only by model.{own}; leave out model.{key}, or \
             choose another design, such as --set model.design=graph"
        ))
    }

    pub(crate) fn check_model(&self) -> Result<(), String> {
        let (model, layout) = (&self.model, self.layout());
        let size = (model.size != Size::default()).then_some(0);
        let values = [size, model.layers, model.width, model.heads, model.mlp_ratio];
        let mut given =
            DIMENSIONS.iter().zip(values).filter_map(|(key, value)| value.and(Some(key)));
        given.try_for_each(|key| self.check_dimension(key))?;
        layout.check().map_err(|cause| format!("model.{cause}"))
    }
}
