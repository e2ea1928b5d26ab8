//! The build script of every crate that links libtorch.
//!
//! It records the library's folder in the executable, so that `outply` and the tests run from any
//! directory with no environment variables.

fn main() {
    println!("cargo::rerun-if-env-changed=LIBTORCH");
    let Ok(root) = std::env::var("LIBTORCH") else {
        println!(
            "cargo::error=LIBTORCH is not set. Run `make build`, or `pip install --target DIR torch==2.11.0` and set LIBTORCH=DIR/torch."
        );
        return;
    };
    println!("cargo::rustc-link-arg=-Wl,-rpath,{root}/lib");
    println!("cargo::rustc-env=OUTPLY_LIBTORCH_LIB={root}/lib");
}
