//! x
#[derive(clap::Args)]
pub struct Args {}
pub fn run(_: Args, _: crate::output::Output) -> anyhow::Result<()> {
    Ok(())
}
