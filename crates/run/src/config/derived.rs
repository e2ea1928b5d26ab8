//! What follows from the settings.

use outply_model::Precision;
use outply_proto::wire;
use outply_rating::{Sprt, SprtModel};
use outply_reward::{Reward, RewardWeights, Variant};

use crate::Error;
use crate::config::{Config, Inference, Method, Opponent, Source, tables};

/// The fewest rollout requests that keep an actor busy: one in the forward pass, one with the engines, and
/// one on the network.
pub const REQUESTS_PER_ACTOR: usize = 3;

impl Config {
    /// Whether the warm start trains on stored scores alone.
    pub fn warms_up_without_actors(&self) -> bool {
        !self.data.scores.is_empty() && self.data.scores_share == 1.0
    }

    /// Whether any stage gets data from actors.
    pub fn has_actors(&self) -> bool {
        self.method.has_actors()
            && !(self.method == Method::WarmStart && self.warms_up_without_actors())
    }

    /// Whether GRPO's moves are played out, and earn their games' results.
    pub fn plays_out(&self) -> bool {
        self.method == Method::Grpo && self.reward.source == Source::Outcome
    }

    /// `play.opponent`, which must have been checked.
    pub fn opponent(&self) -> Opponent<'_> {
        Opponent::parse(self.play.opponent.as_deref()).unwrap_or(Opponent::Itself)
    }

    /// Whether actors need Stockfish, to score moves or to play them.
    pub fn actors_need_engine(&self) -> bool {
        let warms_up = self.has_warm_start() && !self.warms_up_without_actors();
        let meets_engine = matches!(self.opponent(), Opponent::Stockfish(_));
        self.has_actors() && (!self.plays_out() || warms_up || meets_engine)
    }

    /// The checkpoint that actors run beside the policy, a reward model or an opponent, after its setting's key.
    pub fn second_network(&self) -> Option<(&'static str, &str)> {
        match (self.opponent(), &self.scoring.reward_model) {
            _ if self.method != Method::Grpo => None,
            (Opponent::Checkpoint(name), _) => Some(("play.opponent", name)),
            (_, judge) => Some(("scoring.reward_model", judge.as_deref()?)),
        }
    }

    /// Whether a move earns [`Self::reward`] of Stockfish's score, and nothing else.
    pub fn has_usual_reward(&self) -> bool {
        let is_changed = self.reward.command.is_some() || self.grpo.reward != Variant::Sound;
        !is_changed && !self.plays_out() && self.scoring.reward_model.is_none()
    }

    /// The reward function, without shaping.
    pub fn reward(&self) -> Result<Reward, Error> {
        let tables::Reward { quality, mate, repetition, scale_cp, .. } = self.reward;
        Reward::new(RewardWeights { quality, mate, repetition, scale_cp }).map_err(Error::Input)
    }

    /// How actors play their games and draw their groups.
    pub fn sampling(&self) -> wire::Sampling {
        wire::Sampling {
            group_size: self.grpo.group_size as u32,
            temperature: self.play.temperature as f32,
            top_k: (self.play.top_k > 0).then_some(self.play.top_k as u32),
            legal_mask: self.play.legal_mask,
            distinct: self.grpo.distinct,
            game_temperature: self.play.game_temperature.map(|each| each as f32),
            resign_cp: self.play.resign_cp,
            max_plies: self.play.max_plies as u32,
            whole_games: self.reads_whole_games(),
            playouts: self.plays_out().then(|| self.playouts()),
        }
    }

    fn playouts(&self) -> wire::Playouts {
        let (opponent, depth) = match self.opponent() {
            Opponent::Itself => (wire::Opponent::Itself, 0),
            Opponent::Random => (wire::Opponent::Random, 0),
            Opponent::Stockfish(depth) => (wire::Opponent::Engine, depth),
            Opponent::Checkpoint(_) => (wire::Opponent::Network, 0),
        };
        wire::Playouts { opponent: opponent.into(), depth, max_plies: self.play.playout_plies }
    }

    /// Whether the network is shown all of a game's moves, and not only those that decide repetitions.
    pub fn reads_whole_games(&self) -> bool {
        self.layout().runs_in_python()
    }

    /// The depth of a group's search, when `done` of GRPO has passed.
    ///
    /// `[scoring]` counts plies from the position after the move. Every depth outside this module counts as
    /// Stockfish does, from the position before it.
    pub fn search_depth(&self, done: f64) -> u32 {
        let tables::Scoring { depth, late_depth, late_fraction, .. } = self.scoring;
        let is_late = late_fraction > 0.0 && done >= 1.0 - late_fraction;
        1 + if is_late { depth.max(late_depth) } else { depth }
    }

    /// The share of training games that start from a won ending.
    pub fn ending_share(&self) -> f64 {
        self.play.endings.unwrap_or(if self.play.positions.is_some() { 0.0 } else { 0.1 })
    }

    /// Whether workers must compute in fp32, and get their weights in it.
    pub fn is_fp32(&self) -> bool {
        self.model.precision == Precision::Fp32
    }

    /// `play.inference`. A deterministic run is never served, since the weights that answer a request,
    /// and the batch that it joins, would depend on when it arrives. Only the learner has a user's class.
    pub fn inference(&self) -> Inference {
        match self.play.inference {
            _ if self.layout().runs_in_python() => Inference::Learner,
            _ if self.deterministic => Inference::Local,
            choice => choice,
        }
    }

    /// Whether even an actor that has libtorch is served, so that none needs weights.
    pub fn serves_every_actor(&self) -> bool {
        self.inference().serves(&[self.layout()], true)
    }

    /// The sequential test that a checkpoint must pass to become `best`.
    pub fn promotion_test(&self) -> Result<Sprt, Error> {
        let [worse, better] = self.evaluation.promotion_sprt;
        Sprt::new(worse, better, SprtModel::Logistic)
            .map_err(|cause| Error::Input(format!("evaluation.promotion_sprt: {cause}")))
    }

    /// The most groups or scored positions in one rollout request. Each open group needs a game of its own.
    pub fn request_size(&self) -> usize {
        let games = self.play.games / (REQUESTS_PER_ACTOR + 1);
        self.play.order_size.min(self.grpo.groups_per_step).min(games)
    }

    /// The fewest train steps between snapshots of the weights.
    pub fn publish_interval(&self) -> u64 {
        self.grpo.publish_every_steps.unwrap_or((self.grpo.max_lag / 4).clamp(1, 16))
    }

    /// For how many train steps an actor may go on with the same weights. It is a third of the lag that a
    /// group may have, unless weights are published less often.
    pub fn weights_lifetime(&self) -> u64 {
        self.publish_interval().max((self.grpo.max_lag + 1) / 3)
    }

    /// Whether all groups of the old weights are stale once new ones are published. Sampling and training then
    /// take turns, as they do in the papers, and only as many groups are requested as the weights have use for.
    pub fn is_synchronous(&self) -> bool {
        self.publish_interval() > self.grpo.max_lag && !self.deterministic
    }

    /// The most groups that may be requested or queued at once, among all actors. They fill half the steps
    /// that are left before a group is stale, and the other half is for those that come late.
    pub fn window(&self) -> usize {
        let steps = (self.grpo.max_lag + 1).saturating_sub(self.weights_lifetime());
        let steps =
            if self.is_synchronous() { self.publish_interval() as f64 } else { steps as f64 / 2.0 };
        let groups = steps * self.grpo.groups_per_step as f64 / self.grpo.reuse;
        (groups as usize).max(self.request_size())
    }

    /// How many milestones lie behind, when `done` of the training after the reference has passed. They are
    /// closer together early on, where a policy changes fastest: four lie at 4, 16, 36 and 64%.
    pub fn milestones_passed(&self, done: f64) -> u32 {
        let count = self.checkpoint.milestones;
        ((done.sqrt() * f64::from(count + 1) + 1e-9) as u32).min(count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config(settings: &str) -> Config {
        Config::complete(settings.parse().unwrap()).unwrap()
    }

    #[test]
    fn a_limit_that_is_set_low_holds_down_what_depends_on_it() {
        let lags = ["", "grpo.max_lag = 0", "grpo.max_lag = 20", "grpo.max_lag = 1000"];
        assert_eq!(lags.map(|each| config(each).publish_interval()), [16, 1, 5, 16]);
        let sizes = ["", "play.games = 128", "grpo.groups_per_step = 10"];
        assert_eq!(sizes.map(|each| config(each).request_size()), [128, 32, 10]);
        let starts = ["", "play.positions = 'a'", "play = { positions = 'a', endings = 0.5 }"];
        assert_eq!(starts.map(|each| config(each).ending_share()), [0.1, 0.0, 0.5]);
    }

    #[test]
    fn searches_count_from_before_the_move_and_never_get_shallower() {
        let depths =
            |settings| [0.0, 0.27, 0.29, 1.0].map(|done| config(settings).search_depth(done));
        assert_eq!(depths(""), [1, 1, 4, 4]);
        assert_eq!(depths("scoring.depth = 5"), [6; 4]);
        assert_eq!(depths("scoring.late_fraction = 0"), [1; 4]);
    }
}
