//! `outply reward-gallery`: the sound reward beside broken ones, on real groups.

use outply_actor::offline::Gallery;

use super::sampling::SamplingArgs;
use crate::failure::bad_usage;
use crate::output::Output;
use crate::settings::ConfigArgs;

#[derive(clap::Args)]
pub struct Args {
    /// How many groups to draw
    #[arg(long, value_name = "N", default_value_t = 4000, value_parser = clap::value_parser!(u32).range(1..=200_000))]
    groups: u32,
    /// The share of samples that are made illegal, as if the legal mask were off
    #[arg(long, value_name = "SHARE", default_value_t = 0.01)]
    illegal_share: f64,
    #[command(flatten)]
    sampling: SamplingArgs,
    #[command(flatten)]
    config: ConfigArgs,
}

pub fn run(
    Args { groups, illegal_share, sampling, config }: Args,
    output: Output,
) -> anyhow::Result<()> {
    if !(0.0..=1.0).contains(&illegal_share) {
        return Err(bad_usage(format!(
            "--illegal-share is {illegal_share}; it must be from 0 to 1"
        )));
    }
    let sampling = sampling.start(config.resolve()?)?;
    output.print(&Gallery::measure(&sampling, groups as usize, illegal_share)?)
}
