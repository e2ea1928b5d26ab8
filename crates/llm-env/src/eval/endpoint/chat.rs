//! The bodies of a chat request and of its response.

use serde_json::{Value, json};

use super::{EndpointSettings, Fault};
use crate::agent::{Answer, Bill, Message, Sampling, Usage};

/// The successor of `max_tokens`. OpenAI refuses a request that has both.
pub const NEW_LIMIT: &str = "max_completion_tokens";

/// The values of `finish_reason` by which gateways, vLLM, SGLang and DeepSeek say that the server gave up.
const FAILURES: [&str; 4] = ["error", "abort", "aborted", "insufficient_system_resource"];

pub fn request(settings: &EndpointSettings, messages: &[Message], new_limit: bool) -> Value {
    let Sampling { max_tokens, temperature, extra } = &settings.sampling;
    let mut body = json!({ "model": settings.model, "messages": messages });
    let limit = if new_limit { NEW_LIMIT } else { "max_tokens" };
    let own = [(limit, json!(max_tokens)), ("temperature", json!(temperature))];
    let given = extra.iter().map(|(name, value)| (name.as_str(), value.clone()));
    for (name, value) in own.into_iter().chain(given).filter(|(_, value)| !value.is_null()) {
        body[name] = value;
    }
    body
}

/// Records the cost of a response that gives no usable reply.
pub fn waste(bill: &Bill, usage: Usage) -> Result<(), Fault> {
    (bill.add)(usage).map_err(|error| Fault::Setup(error.to_string()))
}

/// The answer, and whether it is empty although the model has written reasoning and stopped by itself.
/// What a response without an answer has cost goes on the `bill`.
pub fn answer(
    settings: &EndpointSettings,
    body: &[u8],
    bill: &Bill,
) -> Result<(Answer, bool), Fault> {
    let response: Value = serde_json::from_slice(body).unwrap_or_default();
    let (choice, usage) = (&response["choices"][0], usage(settings, &response["usage"]));
    // Gateways report a provider's failure inside a 200.
    let has_failed = |field| FAILURES.contains(&choice[field].as_str().unwrap_or_default());
    if !choice["message"].is_object()
        || ["finish_reason", "native_finish_reason"].into_iter().any(has_failed)
    {
        waste(bill, usage.unwrap_or_default())?;
        let why = format!("the response holds no reply: {}", settings.quote(body));
        return Err(Fault::Transient(why, None));
    }
    if choice["finish_reason"] == "content_filter" {
        waste(bill, usage.unwrap_or_default())?;
        return Err(Fault::Refused("its content filter withheld the reply".into()));
    }
    let (message, is_text) = (&choice["message"], |part: &&Value| {
        part["type"].as_str().is_none_or(|kind| kind.ends_with("text"))
    });
    let text: String = match &message["content"] {
        Value::Array(parts) => {
            parts.iter().filter(is_text).filter_map(|part| part["text"].as_str()).collect()
        }
        other => other.as_str().unwrap_or_default().into(),
    };
    let (usage, cut_off) = (usage?, choice["finish_reason"] == "length");
    let has = |field| message[field].as_str().is_some_and(|text| !text.trim().is_empty());
    let is_all_reasoning =
        text.trim().is_empty() && !cut_off && (has("reasoning") || has("reasoning_content"));
    Ok((Answer { text, cut_off, usage, is_paid_for: true, ..Answer::default() }, is_all_reasoning))
}

fn usage(settings: &EndpointSettings, usage: &Value) -> Result<Usage, Fault> {
    let count = |name: &str| usage[name].as_u64();
    let prompt = count("prompt_tokens");
    // Some providers count the tokens of reasoning only in the total, and bill them as output.
    let generated =
        count("total_tokens").zip(prompt).and_then(|(all, prompt)| all.checked_sub(prompt));
    let completion = count("completion_tokens").max(generated);
    let cached_tokens =
        usage["prompt_tokens_details"]["cached_tokens"].as_u64().min(prompt).unwrap_or(0);
    let priced = || {
        let input_price = settings.input_price?;
        let input = (prompt? - cached_tokens) as f64 * input_price
            + cached_tokens as f64 * settings.cached_input_price.unwrap_or(input_price);
        Some((input + completion? as f64 * settings.output_price?) / 1e6)
    };
    let amount = |value: &Value| value.as_f64().filter(|&cost| cost >= 0.0);
    let (charged, upstream) =
        (amount(&usage["cost"]), amount(&usage["cost_details"]["upstream_inference_cost"]));
    // With one's own key, OpenRouter's `cost` is only its fee. Without one, it includes what the provider charged.
    let is_own_key = usage["is_byok"].as_bool().unwrap_or(upstream > charged);
    let reported =
        if is_own_key { upstream.map(|cost| cost + charged.unwrap_or(0.0)) } else { charged };
    let cost = priced().or(reported);
    if cost.is_none() && settings.max_cost.is_some() {
        let why = "a reply's cost is unknown, so --max-cost cannot be kept; it needs the endpoint's \
                   token counts, with --input-price and --output-price";
        return Err(Fault::Setup(why.into()));
    }
    let (prompt_tokens, completion_tokens) = (prompt.unwrap_or(0), completion.unwrap_or(0));
    Ok(Usage { prompt_tokens, cached_tokens, completion_tokens, cost: cost.unwrap_or(0.0) })
}
