//! Generates the messages and services. protox parses the `.proto` file, so `protoc` is not needed.

use std::path::PathBuf;

use prost::Message;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=outply");
    let descriptors = protox::compile(["outply/v1/outply.proto"], ["."])?;
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(out.join("descriptors.bin"), descriptors.encode_to_vec())?;
    tonic_prost_build::configure().bytes(".outply.v1.Chunk.data").compile_fds(descriptors)?;
    Ok(())
}
