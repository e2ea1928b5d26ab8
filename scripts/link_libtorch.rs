//! The build script of every crate that may link libtorch.
//!
//! It records the library's folder in the executable, so that `outply` and the tests run from any
//! directory with no environment variables.

use std::env;

pub(crate) fn main() {
    println!("cargo::rerun-if-env-changed=LIBTORCH");
    let has_feature = |name: &str| env::var_os(format!("CARGO_FEATURE_{name}")).is_some();
    match env::var("LIBTORCH") {
        _ if has_feature("STANDALONE") => {}
        Ok(root) => {
            println!("cargo::rustc-link-arg=-Wl,-rpath,{root}/lib");
            println!("cargo::rustc-env=OUTPLY_LIBTORCH_LIB={root}/lib");
        }
        Err(_) if has_feature("LIBTORCH") => println!(
            "cargo::error=LIBTORCH is not set. Run `make build`, or `pip install --target DIR torch==2.11.0` and set LIBTORCH=DIR/torch."
        ),
        Err(_) => {}
    }
}
