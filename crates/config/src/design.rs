//! Which design a run has, and the defaults that go with it.

use outply_layout::{Architecture, Design, Head, Layout, Size};
use outply_reward::Variant;
use toml::{Table, Value};

use crate::{Config, Method, REQUESTS_PER_ACTOR};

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
        } else if get("play", "legal_mask").and_then(Value::as_bool) == Some(false) {
            Design::Attention
        } else if DIMENSIONS.iter().any(|key| get("model", key).is_some()) {
            Design::Graph
        } else {
            Design::Sparse
        }
    }

    /// Settings that leave some keys out, completed with the defaults of `design`. Those of the
    /// transformers are [`Config::default`].
    pub fn complete(settings: Table, design: Design) -> Result<Self, toml::de::Error> {
        let given: Self = settings.clone().try_into()?;
        let mut defaults = Self::default();
        defaults.model.design = Some(design);
        if design == Design::Sparse {
            defaults.use_sparse_defaults(&given, &settings);
        }
        let mut all = Table::try_from(defaults).expect("settings are plain data");
        for (key, value) in settings {
            match (all.get_mut(&key), value) {
                (Some(Value::Table(section)), Value::Table(keys)) => section.extend(keys),
                (_, value) => drop(all.insert(key, value)),
            }
        }
        all.try_into()
    }

    /// The sparse design's defaults, less those that would spoil or contradict what the user has `given`.
    fn use_sparse_defaults(&mut self, given: &Self, settings: &Table) {
        let Self { play, scoring, warm_start, grpo, imitation, optimizer, .. } = self;
        play.order_size = (given.play.games / (REQUESTS_PER_ACTOR + 1)).clamp(1, 128);
        play.game_temperature = Some(0.4);
        play.endings = if given.play.positions.is_some() { 0.0 } else { 0.1 };
        let gives = |table: &str, key: &str| {
            settings.get(table).is_some_and(|keys| keys.get(key).is_some())
        };
        scoring.depth = 0;
        if !gives("scoring", "depth") && given.scoring.reward_model.is_none() {
            scoring.late_fraction = 0.3;
        }
        (warm_start.fraction, warm_start.learning_rate, warm_start.reuse) = (0.03, 0.008, 1.0);
        imitation.learning_rate = 0.008;
        (optimizer.beta1, optimizer.epsilon, optimizer.weight_decay) = (0.8, 1e-5, 0.03);

        (grpo.distinct, grpo.groups_per_step, grpo.beta) = (true, 384, 0.002);
        // A step takes milliseconds and the weights are 7 MB, so actors get them only now and then.
        grpo.max_lag = if gives("grpo", "max_lag") { given.grpo.max_lag } else { 64 };
        grpo.publish_every_steps = (grpo.max_lag / 4).clamp(1, 16);
        // Shaping and ranking would hide what another reward does, and without them the rate must be low.
        if given.grpo.reward != Variant::Sound || given.reward_program.command.is_some() {
            return;
        }
        (grpo.ranking, grpo.learning_rate) = (0.15, 0.006);
        // Shaping and resigning need to know who is winning, and a reward model only ranks moves.
        if given.scoring.reward_model.is_none() {
            (grpo.shaping, play.resign_cp) = (true, 700);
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
    pub(crate) fn check_model(&self) -> Result<(), String> {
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
