//! Which design a run has, and the defaults that go with it.

use outply_model::{Architecture, Design, Head, Layout, Shape, Size};
use outply_reward::Variant;
use toml::{Table, Value};

use crate::layers::{by_key, merge, nested};
use crate::{Config, Method, REQUESTS_PER_ACTOR};

/// The keys of `[model]` that may size a network.
pub(crate) const DIMENSIONS: [&str; 5] = ["size", "layers", "width", "heads", "mlp_ratio"];

impl Config {
    /// The design that some settings name, or else the one that they imply.
    pub fn design_of(settings: &Table) -> Design {
        let get = |table: &str, key: &str| settings.get(table)?.get(key);
        let named = get("model", "design").and_then(Value::as_str).and_then(|it| it.parse().ok());
        let given: Vec<_> =
            DIMENSIONS.into_iter().filter(|key| get("model", key).is_some()).collect();
        let has_legal_mask = get("play", "legal_mask").and_then(Value::as_bool).unwrap_or(true);
        named.unwrap_or_else(|| Design::implied(&given, has_legal_mask))
    }

    /// Settings that leave some keys out, completed with the recipe of `design`, and then with
    /// [`Config::default`].
    pub fn complete(settings: Table, design: Design) -> Result<Self, toml::de::Error> {
        Self::complete_with(settings, design, design.recipe())
    }

    pub(crate) fn complete_with(
        settings: Table,
        design: Design,
        recipe: &str,
    ) -> Result<Self, toml::de::Error> {
        let mut all = Self::defaults_beside(&settings, design, recipe)?;
        merge(&mut all, settings);
        all.try_into()
    }

    /// The default of every key, for a user who gives these `settings`.
    pub(crate) fn defaults_beside(
        settings: &Table,
        design: Design,
        recipe: &str,
    ) -> Result<Table, toml::de::Error> {
        let mut defaults: Self = toml::from_str(recipe)?;
        let given: Self = settings.clone().try_into()?;
        defaults.model.design = Some(design);
        defaults.model.version = Some(given.model.version.unwrap_or(design.version()));
        defaults.give_way_to(&given, settings);
        Ok(Table::try_from(defaults).expect("settings are plain data"))
    }

    /// Moves those of a run's `stored` settings that are defaults, as they would move in a new run if the user
    /// also gave `asked`.
    pub(crate) fn follow_defaults(
        stored: &mut Table,
        asked: &Table,
    ) -> Result<(), toml::de::Error> {
        let design = Self::design_of(stored);
        let defaults = |given: &Table| {
            Self::defaults_beside(given, design, design.recipe()).map(|all| by_key(&all))
        };
        let (usual, kept, mut own) = (defaults(&Table::new())?, by_key(stored), Table::new());
        for (key, value) in &kept {
            if usual.get(key) != Some(value) && !key.starts_with("inputs.") {
                merge(&mut own, nested(key, value.clone()));
            }
        }
        let before = defaults(&own)?;
        merge(&mut own, asked.clone());
        for (key, after) in defaults(&own)? {
            if kept.get(&key) == before.get(&key) {
                merge(stored, nested(&key, after));
            }
        }
        Ok(())
    }

    /// Takes back those of a recipe's values that would spoil or contradict what the user has `given`.
    fn give_way_to(&mut self, given: &Self, settings: &Table) {
        let has_values = self.layout().has_values();
        let (Self { play, scoring, grpo, .. }, plain) = (self, Self::default());
        let gives =
            |table: &str, key: &str| settings.get(table).and_then(|it| it.get(key)).is_some();
        if gives("play", "games") {
            play.order_size =
                (given.play.games / (REQUESTS_PER_ACTOR + 1)).clamp(1, play.order_size);
        }
        if given.play.positions.is_some() {
            play.endings = plain.play.endings;
        }
        let has_one_depth = gives("scoring", "depth") || given.scoring.reward_model.is_some();
        if has_one_depth && !gives("scoring", "late_depth") {
            scoring.late_fraction = plain.scoring.late_fraction;
        }
        if gives("grpo", "max_lag") {
            grpo.publish_every_steps = (given.grpo.max_lag / 4).clamp(1, grpo.publish_every_steps);
        }
        // Shaping and ranking would hide what another reward does, and without them the rate must be low.
        let has_own_reward =
            given.grpo.reward != Variant::Sound || given.reward_program.command.is_some();
        if has_own_reward {
            (grpo.ranking, grpo.learning_rate) = (plain.grpo.ranking, plain.grpo.learning_rate);
        }
        // Shaping and resigning need to know who is winning, and a reward model only ranks moves.
        if has_own_reward || given.scoring.reward_model.is_some() {
            (grpo.shaping, play.resign_cp) = (plain.grpo.shaping, plain.play.resign_cp);
        }
        // So does the value term, for which an earlier version of the design may also have no head.
        if has_own_reward || given.scoring.reward_model.is_some() || !has_values {
            grpo.value = plain.grpo.value;
        }
    }

    /// The settings whose default differs from what a run did before they existed.
    pub fn first_release_defaults() -> Table {
        let design = Design::first().to_string();
        toml::toml! {
            [model]
            design = design
            version = 1
            [warm_start]
            reuse = 1.0
            [grpo]
            value = 0.0
            [optimizer]
            muon = 0.0
        }
    }

    /// The network that the run trains.
    pub fn layout(&self) -> Layout {
        let model = &self.model;
        let design =
            model.design.unwrap_or_else(|| Design::implied(&DIMENSIONS, self.play.legal_mask));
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
    pub(crate) fn check_model(&self) -> Result<(), String> {
        let (model, layout) = (&self.model, self.layout());
        let (design, own) = (layout.design, layout.design.dimensions());
        let size = (model.size != Size::default()).then_some(0);
        let values = [size, model.layers, model.width, model.heads, model.mlp_ratio];
        let mut given =
            DIMENSIONS.iter().zip(values).filter_map(|(key, value)| value.and(Some(key)));
        if let Some(key) = given.find(|key| !own.contains(key)) {
            let own = own.join(" and model.");
            return Err(format!(
                "model.design is {design}, which is sized only by model.{own}; leave out model.{key}, \
                 or choose another design"
            ));
        }
        layout.check().map_err(|cause| format!("model.{cause}"))
    }
}
