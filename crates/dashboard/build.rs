//! Puts uPlot, the page's chart library, where `include_str!` finds it.

use std::process::Command;

#[path = "../../scripts/link_libtorch.rs"]
mod link_libtorch;

fn main() {
    link_libtorch::main();
    println!("cargo::rerun-if-changed=fetch_uplot.sh");
    let out = std::env::var_os("OUT_DIR").expect("Cargo sets it");
    let fetched = Command::new("bash").arg("fetch_uplot.sh").arg(out).status();
    assert!(fetched.expect("bash is installed").success(), "the lines above say what failed");
}
