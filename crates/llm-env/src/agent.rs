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
    fn answer(&mut self, game: &Game, messages: &[Message], seed: u64) -> Result<Answer, EnvError>;
}

/// One message of a chat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    role: String,
    content: String,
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
    /// Whether a language model gave it.
    #[serde(skip)]
    pub(crate) is_models: bool,
}

impl From<Move> for Answer {
    fn from(played: Move) -> Self {
        Self { text: format!("<move>{}</move>", uci(played)), ..Self::default() }
    }
}

/// What a model is asked for, besides the conversation.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Sampling {
    /// The longest reply, reasoning included.
    pub max_tokens: Option<u32>,
    /// `None` leaves it to the endpoint.
    pub temperature: Option<f64>,
    /// More fields of the request, such as `reasoning_effort`.
    pub extra: Map<String, Value>,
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
