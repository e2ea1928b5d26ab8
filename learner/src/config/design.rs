//! Which design a run has, and the defaults that go with it.

use outply_model::{Architecture, Design, Head, Layout, Size};
use toml::Table;

use super::{Config, Method};

const SPARSE_WIDTH: u32 = 64;
/// The keys of `[model]` that give a transformer's dimensions.
const DIMENSIONS: [&str; 5] = ["size", "layers", "width", "heads", "mlp_ratio"];

impl Config {
    /// The design that some settings ask for: the one that they name, or else a transformer if they give
    /// its dimensions or turn the legal mask off, or else the sparse design.
    pub fn design_of(settings: &Table) -> Design {
        let get = |table: &str, key: &str| settings.get(table)?.get(key);
        if let Some(named) = get("model", "design").and_then(|name| name.clone().try_into().ok()) {
            named
        } else if get("play", "legal_mask").and_then(toml::Value::as_bool) == Some(false) {
            Design::Attention
        } else if DIMENSIONS.iter().any(|key| get("model", key).is_some()) {
            Design::Graph
        } else {
            Design::Sparse
        }
    }

    /// The defaults of a design that differ from [`Config::default`], which suits the transformers.
    ///
    /// The sparse design takes a step in a few milliseconds and has 1.7 million parameters, so it
    /// publishes and saves after more steps.
    pub fn defaults_for(design: Design) -> Table {
        if design != Design::Sparse {
            return Table::new();
        }
        toml::toml! {
            [play]
            order_size = 128
            game_temperature = 0.4
            endings = 0.1
            resign_cp = 700

            [scoring]
            depth = 0

            [warm_start]
            fraction = 0.03
            learning_rate = 0.008
            reuse = 1.0
            memory = 50000

            [grpo]
            distinct = true
            shaping = true
            ranking = 0.2
            ranking_cp = 60.0
            groups_per_step = 512
            learning_rate = 0.006
            beta = 0.005
            max_lag = 64
            publish_every_steps = 16

            [imitation]
            learning_rate = 0.008

            [optimizer]
            beta1 = 0.8
            weight_decay = 0.03
            epsilon = 0.00001

            [checkpoint]
            every_steps = 1000
        }
    }

    /// The settings whose default differs from what a run did before they existed.
    pub fn first_release_defaults() -> Table {
        toml::toml! {
            [model]
            design = "attention"
            [warm_start]
            reuse = 1.0
            [optimizer]
            muon = 0.0
        }
    }

    /// `model.size`, with any dimensions that are set one by one.
    pub fn architecture(&self) -> Architecture {
        let (model, named) = (&self.model, Architecture::from(self.model.size));
        if model.design == Some(Design::Sparse) {
            return Architecture::sparse(model.width.unwrap_or(SPARSE_WIDTH));
        }
        Architecture {
            layers: model.layers.unwrap_or(named.layers),
            width: model.width.unwrap_or(named.width),
            heads: model.heads.unwrap_or(named.heads),
            mlp_ratio: model.mlp_ratio.unwrap_or(named.mlp_ratio),
        }
    }

    /// The network that the run trains. Without `model.design`, it is a transformer.
    pub fn layout(&self) -> Layout {
        let head = if self.method == Method::RewardModel { Head::Value } else { Head::Moves };
        // The graph design spends time on each move, and without the mask there are 4,184 of them.
        let fitting = if self.play.legal_mask { Design::Graph } else { Design::Attention };
        Layout::new(self.architecture(), self.model.design.unwrap_or(fitting), head)
    }

    /// Makes the `[model]` settings describe a network.
    pub fn set_layout(&mut self, wanted: Layout) {
        self.model.design = Some(wanted.design);
        if wanted.design != Design::Sparse {
            return self.set_architecture(wanted.architecture);
        }
        self.set_architecture(Size::default().into());
        self.model.width = Some(wanted.architecture.width);
    }

    /// Sets the dimensions that differ from those of `model.size`.
    pub fn set_architecture(&mut self, wanted: Architecture) {
        let sizes = [Size::Tiny, Size::Small, Size::Medium, Size::Large];
        let model = &mut self.model;
        model.size = sizes.into_iter().find(|&size| wanted == size.into()).unwrap_or(model.size);
        let named = Architecture::from(model.size);
        let own = |value: u32, named: u32| (value != named).then_some(value);
        model.layers = own(wanted.layers, named.layers);
        model.width = own(wanted.width, named.width);
        model.heads = own(wanted.heads, named.heads);
        model.mlp_ratio = own(wanted.mlp_ratio, named.mlp_ratio);
    }

    /// Refuses a transformer's dimensions for the sparse design, which would ignore them.
    pub(super) fn check_model(&self) -> Result<(), String> {
        let model = &self.model;
        let has_blocks = model.size != Size::default()
            || model.layers.or(model.heads).or(model.mlp_ratio).is_some();
        if model.design == Some(Design::Sparse) && has_blocks {
            return Err("model.design is sparse, whose only dimension is model.width; leave out \
                        model.size, layers, heads and mlp_ratio, or set model.design=graph"
                .into());
        }
        self.layout().check().map_err(|cause| format!("model.{cause}"))
    }
}
