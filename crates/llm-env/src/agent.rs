//! Whoever replies to an episode's prompts.

use outply_chess::shakmaty::Move;
use outply_chess::{Game, uci};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::EnvError;

/// A player.
pub trait Agent {
    /// Replies to the last message. A language model reads only `messages`; the others read `game`, and
    /// leave to `seed` whatever they leave to chance.
    fn answer(
        &mut self,
        game: &Game,
        messages: &[Message],
        seed: u64,
        bill: &Bill,
    ) -> Result<Answer, EnvError>;
}

/// An evaluation's spending, for a player that may pay for several responses to get one reply.
pub struct Bill<'a> {
    /// Records what a response without a usable reply has cost.
    pub(crate) add: &'a dyn Fn(Usage) -> Result<(), EnvError>,
    pub(crate) is_capped: &'a dyn Fn() -> bool,
}

/// One message of a chat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub(crate) role: String,
    pub(crate) content: String,
}

impl Message {
    pub(crate) fn new(role: &str, content: &str) -> Self {
        Self { role: role.into(), content: content.into() }
    }

    /// The same conversation, with the system prompt at the start of the user's first message.
    pub(crate) fn without_system(messages: &[Self]) -> Vec<Self> {
        match messages {
            [system, first, rest @ ..] if system.role == "system" => {
                let first =
                    Self::new(&first.role, &format!("{}\n\n{}", system.content, first.content));
                [&[first], rest].concat()
            }
            _ => messages.into(),
        }
    }
}

/// A reply.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    pub(crate) text: String,
    /// The token limit ended it.
    pub(crate) cut_off: bool,
    pub(crate) usage: Usage,
    /// It answers [`Message::without_system`], since the model takes no system message.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) has_no_system_message: bool,
    /// The response held no usable reply, and is kept only for its cost.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_unusable: bool,
    /// A language model gave it, so asking again would cost something.
    #[serde(skip)]
    pub(crate) is_paid_for: bool,
}

impl From<Move> for Answer {
    fn from(played: Move) -> Self {
        Self { text: format!("<move>{}</move>", uci(played)), ..Self::default() }
    }
}

/// What a model is asked for, besides the conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
pub struct Sampling {
    /// The longest reply, reasoning included. One that is cut off counts as illegal
    #[arg(long, value_name = "N", default_value = "4096", value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) max_tokens: Option<u32>,
    /// [default: the endpoint's]
    #[arg(long, value_name = "T", value_parser = amount)]
    pub(crate) temperature: Option<f64>,
    /// More fields for each request, such as {"reasoning_effort": "low"}
    #[arg(
        long = "extra-body",
        value_name = "JSON",
        default_value = "{}",
        hide_default_value = true
    )]
    pub(crate) extra: Map<String, Value>,
}

impl Sampling {
    /// For a checkpoint, whose name may come to mean other weights.
    pub fn of_weights(sha256: String) -> Self {
        Self { extra: Map::from_iter([("sha256".into(), sha256.into())]), ..Self::default() }
    }
}

/// Parses a flag's temperature, price or cost.
pub(crate) fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1e9).contains(value)).ok_or("write a number, 0 or more")
}

/// Tokens, and what they cost.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub(crate) prompt_tokens: u64,
    /// Those of the prompt tokens that came from the provider's cache.
    pub(crate) cached_tokens: u64,
    pub(crate) completion_tokens: u64,
    pub(crate) cost: f64,
}

impl std::iter::Sum for Usage {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            prompt_tokens: a.prompt_tokens.saturating_add(b.prompt_tokens),
            cached_tokens: a.cached_tokens.saturating_add(b.cached_tokens),
            completion_tokens: a.completion_tokens.saturating_add(b.completion_tokens),
            cost: a.cost + b.cost,
        })
    }
}
