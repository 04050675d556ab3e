//! Tells the `purlin` crate where these sources are, and turns the exports on in its nested build.

fn main() {
    println!("cargo::metadata=source={}", env!("CARGO_MANIFEST_DIR"));
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=PURLIN_GUEST");
    println!("cargo::rustc-check-cfg=cfg(guest)");
    if std::env::var_os("PURLIN_GUEST").is_some_and(|value| value == "1") {
        println!("cargo::rustc-cfg=guest");
    }
}
