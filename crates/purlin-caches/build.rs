//! Tells the `purlin` crate where these sources are, so that it can build the runtime from them.

fn main() {
    println!("cargo::metadata=source={}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rerun-if-changed=build.rs");
}
