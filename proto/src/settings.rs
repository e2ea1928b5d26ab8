//! What an actor needs to know of the run's configuration.

use crate::{MAX_GROUP, wire};

/// How to play, sample and score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// Moves drawn in each position.
    pub group_size: usize,
    /// Divides the logits.
    pub temperature: f64,
    /// Draw only from this many of the likeliest moves.
    pub top_k: Option<usize>,
    /// Draw only legal moves.
    pub legal_mask: bool,
    /// A game is replaced after this many plies.
    pub max_plies: usize,
    /// The depth of a group's search, from the position before the move.
    pub group_depth: u32,
    /// The depth of the warm start's one search of all legal moves.
    pub survey_depth: u32,
    /// Never compute in bf16.
    pub fp32: bool,
    /// A request must get the same scores again.
    pub deterministic: bool,
}

impl From<&Settings> for wire::Settings {
    fn from(settings: &Settings) -> Self {
        Self {
            group_size: settings.group_size as u32,
            temperature: settings.temperature,
            top_k: settings.top_k.unwrap_or(0) as u32,
            legal_mask: settings.legal_mask,
            max_plies: settings.max_plies as u32,
            group_depth: settings.group_depth,
            survey_depth: settings.survey_depth,
            fp32: settings.fp32,
            deterministic: settings.deterministic,
        }
    }
}

impl TryFrom<wire::Settings> for Settings {
    type Error = String;

    fn try_from(sent: wire::Settings) -> Result<Self, String> {
        let counts = [sent.max_plies, sent.group_depth, sent.survey_depth];
        let playable = (1..=MAX_GROUP as u32).contains(&sent.group_size) && sent.temperature > 0.0;
        if !playable || counts.contains(&0) {
            return Err(format!(
                "the learner sent a size or a temperature that is out of range: {sent:?}"
            ));
        }
        Ok(Self {
            group_size: sent.group_size as usize,
            temperature: sent.temperature,
            top_k: (sent.top_k > 0).then_some(sent.top_k as usize),
            legal_mask: sent.legal_mask,
            max_plies: sent.max_plies as usize,
            group_depth: sent.group_depth,
            survey_depth: sent.survey_depth,
            fp32: sent.fp32,
            deterministic: sent.deterministic,
        })
    }
}
