//! The flags that name a language model, and what is asked of it.

use std::time::Duration;

use outply_llm_env::eval::{Endpoint, EndpointSettings, Prices, Sampling};
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use crate::failure::bad_usage;

const DEFAULT_KEY_VARIABLE: &str = "OPENAI_API_KEY";

#[derive(clap::Args)]
#[command(next_help_heading = "Model")]
pub struct ModelArgs {
    /// An OpenAI-compatible endpoint, such as http://127.0.0.1:8080/v1
    #[arg(long, value_name = "URL", required_unless_present = "player")]
    base_url: Option<String>,
    /// The model's name there
    #[arg(long, value_name = "NAME", required_unless_present = "player")]
    model: Option<String>,
    /// The environment variable that holds the key [default: OPENAI_API_KEY, if it is set]
    #[arg(long, value_name = "VARIABLE")]
    api_key_env: Option<String>,
    /// One more header, as "Name: value"; may be repeated
    #[arg(long, value_name = "HEADER")]
    header: Vec<String>,
    /// The longest reply, reasoning included. One that is cut off counts as illegal
    #[arg(long, value_name = "N", default_value_t = 4096, value_parser = clap::value_parser!(u32).range(1..))]
    max_tokens: u32,
    /// [default: the endpoint's]
    #[arg(long, value_name = "T", value_parser = amount)]
    temperature: Option<f64>,
    /// More fields for each request, such as {"reasoning_effort": "low"}
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Map<String, Value>>(text))]
    extra_body: Option<Map<String, Value>>,
    /// How long one attempt may take
    #[arg(long, value_name = "SECONDS", default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Further attempts after a 429, a 5xx, a time-out or a lost connection; the default spans 90 s or more
    #[arg(long, value_name = "N", default_value_t = 9)]
    retries: u16,
    /// The price of a million prompt tokens [default: the cost that the endpoint reports]
    #[arg(long, value_name = "PRICE", requires = "output_price", value_parser = amount)]
    input_price: Option<f64>,
    /// The same for tokens from the provider's cache [default: --input-price]
    #[arg(long, value_name = "PRICE", requires = "input_price", value_parser = amount)]
    cached_input_price: Option<f64>,
    /// The price of a million completion tokens
    #[arg(long, value_name = "PRICE", requires = "input_price", value_parser = amount)]
    output_price: Option<f64>,
    /// Send no more requests once this much is spent, earlier runs in --out included
    #[arg(long, value_name = "COST", value_parser = amount)]
    pub max_cost: Option<f64>,
}

fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1e9).contains(value)).ok_or("write a number, 0 or more")
}

impl ModelArgs {
    pub fn connect(
        &self,
        stop: &CancellationToken,
    ) -> anyhow::Result<(String, Sampling, Endpoint)> {
        let variable = self.api_key_env.as_deref().unwrap_or(DEFAULT_KEY_VARIABLE);
        let key = std::env::var(variable)
            .ok()
            .map(|key| key.trim().to_string())
            .filter(|key| !key.is_empty());
        if key.is_none() && self.api_key_env.is_some() {
            // The user may have given the key itself by mistake, so it is not repeated.
            return Err(bad_usage(
                "--api-key-env names no variable that is set; export the key, and give the variable's name",
            ));
        }
        let mut sampling = Sampling::default();
        (sampling.max_tokens, sampling.temperature) = (Some(self.max_tokens), self.temperature);
        sampling.extra = self.extra_body.clone().unwrap_or_default();
        if let Some(name) = ["model", "messages", "stream"]
            .into_iter()
            .find(|&name| sampling.extra.contains_key(name))
        {
            return Err(bad_usage(format!("--extra-body may not set `{name}`")));
        }
        let name = self.model.clone().unwrap_or_default();
        let mut settings = EndpointSettings::default();
        (settings.base_url, settings.model) =
            (self.base_url.clone().unwrap_or_default(), name.clone());
        (settings.key, settings.headers, settings.sampling) =
            (key, self.header.clone(), sampling.clone());
        (settings.timeout, settings.retries) =
            (Duration::from_secs(self.timeout.into()), self.retries.into());
        settings.needs_cost = self.max_cost.is_some();
        settings.prices = self.input_price.zip(self.output_price).map(|(input, output)| Prices {
            input,
            cached_input: self.cached_input_price.unwrap_or(input),
            output,
        });
        Ok((name, sampling, Endpoint::new(settings, stop.clone())?))
    }
}
