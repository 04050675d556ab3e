//! Makes the MPI and user entry points from their tables, tells the `purlin` crate where these sources
//! are, and turns the exports on in its nested build.

extern crate alloc;

mod mpi_table;
#[path = "../src/mpi/spelling.rs"]
#[expect(dead_code, reason = "only the runtime tells C from Fortran")]
mod spelling;
mod user_exports;

use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::metadata=source={}", env::var("CARGO_MANIFEST_DIR")?);
    println!("cargo::rerun-if-changed=build");
    println!("cargo::rerun-if-env-changed=PURLIN_GUEST");
    println!("cargo::rustc-check-cfg=cfg(guest)");
    if env::var_os("PURLIN_GUEST").is_some_and(|value| value == "1") {
        println!("cargo::rustc-cfg=guest");
    }

    let functions = mpi_table::expand(include_str!("../src/mpi/functions.txt"))?;
    let out = env::var("OUT_DIR")?;
    fs::write(Path::new(&out).join("mpi_functions.rs"), mpi_table::descriptions(&functions))?;
    fs::write(Path::new(&out).join("mpi_exports.rs"), mpi_table::exports(&functions))?;
    fs::write(Path::new(&out).join("user_exports.rs"), user_exports::source())?;
    Ok(())
}
