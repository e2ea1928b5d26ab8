//! Noticing that a server has cut a prompt to fit its context, as Ollama does without a word.
//!
//! Its count of the prompt's tokens gives that away: it is too small for the text, or stops growing with the
//! conversation.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::Message;

/// No tokeniser packs more of the environment's text into a token. About two bytes is usual.
const MOST_BYTES_IN_A_TOKEN: u64 = 8;

/// The token counts that a server has given.
#[derive(Default)]
pub struct Counts {
    by_prompt: HashMap<u64, u64>,
    first: Option<u64>,
    /// Some proxies give one number whatever they are sent, which shows nothing.
    have_varied: bool,
}

fn key(messages: &[Message]) -> u64 {
    let mut hasher = DefaultHasher::new();
    messages.iter().for_each(|message| message.content.hash(&mut hasher));
    hasher.finish()
}

/// The model's own messages are left out, since a template may drop their reasoning.
fn fewest_tokens(messages: &[Message]) -> u64 {
    let ours = messages.iter().filter(|message| message.role != "assistant");
    ours.map(|message| message.content.len() as u64).sum::<u64>() / MOST_BYTES_IN_A_TOKEN
}

impl Counts {
    /// Notes that a prompt was counted as so many `tokens`, and says whether the model saw only part of it.
    pub fn show_a_cut(&mut self, messages: &[Message], tokens: u64) -> bool {
        if tokens == 0 {
            return false;
        }
        self.have_varied |= *self.first.get_or_insert(tokens) != tokens;
        self.by_prompt.insert(key(messages), tokens);
        let (earlier, added) = messages.split_at(messages.len().saturating_sub(2));
        let before = self.by_prompt.get(&key(earlier)).copied().unwrap_or(fewest_tokens(earlier));
        let is_a_context_size = tokens >= 255 && tokens.next_power_of_two() - tokens <= 1;
        tokens < before + fewest_tokens(added) && (self.have_varied || is_a_context_size)
    }
}
