//! Builds what the binary embeds: `libpurlin.so`, and the demo's workload.
//!
//! Stable Cargo cannot depend on a cdylib, and the library needs a profile of its own. So this
//! writes a one-line cdylib package around `purlin-runtime` and builds it with a nested Cargo.

use std::env;
use std::error::Error;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SHIM_SOURCE: &str = "#![no_std]\nextern crate purlin_runtime;\n";

const LINK_ARGUMENTS: [&str; 9] = [
    "-Wl,-soname,libpurlin.so",
    "-Wl,-z,defs",
    "-Wl,-z,initfirst",
    "-Wl,-z,start-stop-visibility=hidden",
    "-Wl,-z,now",
    "-Wl,-z,nodelete",
    "-lc",
    "-ldl",
    "-lpthread",
];

/// Variables of the outer build that would change the nested one, or make it rebuild.
const OUTER_PREFIXES: [&str; 12] = [
    "CARGO_CFG_",
    "CARGO_FEATURE_",
    "CARGO_INCREMENTAL",
    "CARGO_MANIFEST_",
    "CARGO_PKG_",
    "CARGO_PROFILE_",
    "CARGO_UNSTABLE_",
    "CLIPPY_",
    "DEP_",
    "OUT_DIR",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUSTFLAGS",
];

fn main() -> ExitCode {
    match build_library().and_then(|()| build_demo()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn build_library() -> Result<()> {
    let target = variable("TARGET")?;
    if target != "x86_64-unknown-linux-gnu" {
        return Err(format!("Purlin needs Linux with glibc on x86-64, not {target}").into());
    }
    let out = PathBuf::from(variable("OUT_DIR")?);
    let runtime = variable("DEP_PURLIN_RUNTIME_SOURCE")?;
    let format = variable("DEP_PURLIN_FORMAT_SOURCE")?;
    let translate = variable("DEP_PURLIN_TRANSLATE_SOURCE")?;
    let caches = variable("DEP_PURLIN_CACHES_SOURCE")?;
    let sources = [&runtime, &format, &translate, &caches].map(String::as_str);
    for source in sources {
        println!("cargo::rerun-if-changed={source}");
    }

    let shim = shim_directory(&out, &runtime);
    fs::create_dir_all(&shim)?;
    // Cargo's own lock is per profile, and a debug and a release build share this directory.
    let lock = File::create(shim.join("lock"))?;
    // Some cluster file systems have no locks; Cargo goes on without them too.
    let _ = lock.lock();

    write_if_changed(&shim.join("Cargo.toml"), &shim_manifest(sources))?;
    write_if_changed(&shim.join("lib.rs"), SHIM_SOURCE)?;
    if let Some(lockfile) = outer_lockfile()? {
        println!("cargo::rerun-if-changed={}", lockfile.display());
        fs::write(shim.join("Cargo.lock"), fs::read(lockfile)?)?;
    }
    run_cargo(&shim, &target)?;

    let library = fs::read(shim.join(format!("target/{target}/guest/libpurlin.so")))?;
    println!("cargo::rustc-env=PURLIN_LIBRARY_HASH={}", hash(&library));
    fs::write(out.join("libpurlin.so"), library)?;
    Ok(())
}

/// The library is the same for check, clippy, test and release builds, so they share one directory
/// at the top of the target directory. With a layout that we do not know, it stays in `OUT_DIR`.
fn shim_directory(out: &Path, runtime: &str) -> PathBuf {
    // OUT_DIR is TARGET_DIR/[TRIPLE/]PROFILE/build/PACKAGE/out.
    let top = out.ancestors().nth(4);
    let is_target_directory = |top: &&Path| top.join("CACHEDIR.TAG").is_file();
    let parent = top.filter(is_target_directory).unwrap_or(out);
    // Several checkouts may share a target directory.
    parent.join("purlin-guest").join(hash(runtime))
}

fn shim_manifest(sources: [&str; 4]) -> String {
    let [runtime, format, translate, caches] = sources.map(toml_string);
    format!(
        r#"[package]
name = "purlin-guest"
edition = "2024"

[workspace]

[lib]
name = "purlin"
path = "lib.rs"
crate-type = ["cdylib"]

[dependencies]
purlin-runtime = {{ path = {runtime} }}

# A packaged runtime names its siblings by version, not by path.
[patch.crates-io]
purlin-caches = {{ path = {caches} }}
purlin-format = {{ path = {format} }}
purlin-translate = {{ path = {translate} }}

[profile.guest]
inherits = "release"
opt-level = 3
lto = "fat"
codegen-units = 1
panic = "abort"
debug = false
debug-assertions = false
overflow-checks = false
incremental = false
strip = "debuginfo"
"#
    )
}

fn run_cargo(shim: &Path, target: &str) -> Result<()> {
    let mut cargo = Command::new(variable("CARGO")?);
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy();
        if OUTER_PREFIXES.iter().any(|start| text.starts_with(start)) {
            cargo.env_remove(&name);
        }
    }
    cargo
        .args(["rustc", "--lib", "--offline", "--profile", "guest"])
        .args(["--target", target, "--manifest-path"])
        .arg(shim.join("Cargo.toml"))
        .arg("--")
        .args(LINK_ARGUMENTS.map(|argument| format!("-Clink-arg={argument}")))
        .env("PURLIN_GUEST", "1")
        .env("CARGO_TARGET_DIR", shim.join("target"))
        .env("CARGO_BUILD_BUILD_DIR", shim.join("target"))
        // Replaces the user's flags: `target-cpu=native` would crash on an older compute node.
        .env("CARGO_ENCODED_RUSTFLAGS", "-Cforce-unwind-tables=yes")
        // Our standard output is for instructions to the outer Cargo.
        .stdout(std::io::stderr());
    succeed(&mut cargo, "libpurlin.so")
}

/// Small programs without dependencies, for which plain rustc does.
fn build_demo() -> Result<()> {
    println!("cargo::rerun-if-changed=demo");
    let out = variable("OUT_DIR")?;
    // This script also runs after each change to the runtime, which the demo does not depend on.
    let mut sources = vec![fs::read("build.rs")?];
    for entry in fs::read_dir("demo")? {
        sources.push(fs::read(entry?.path())?);
    }
    let (stamp, version) = (Path::new(&out).join("demo.hash"), hash(&sources));
    if fs::read_to_string(&stamp).is_ok_and(|built| built == version) {
        return Ok(());
    }
    for (source, options) in [
        ("demo/standin.rs", "--crate-type=cdylib -Cstrip=debuginfo"),
        ("demo/kernels.rs", "-Cdebuginfo=1"),
        ("demo/heat.rs", "-Cdebuginfo=1 -Clink-arg=-Wl,-rpath,$ORIGIN"),
    ] {
        let mut rustc = Command::new(variable("RUSTC")?);
        rustc
            .args(["--edition=2024", "-O", "-Clto", "-Cpanic=abort", "-Cforce-unwind-tables=yes"])
            .args(["--target", &variable("TARGET")?, "--out-dir", &out, "-L", &out, source])
            .args(options.split(' '));
        if let Ok(linker) = variable("RUSTC_LINKER") {
            rustc.arg(format!("-Clinker={linker}"));
        }
        succeed(&mut rustc, source)?;
    }
    Ok(fs::write(stamp, version)?)
}

fn succeed(command: &mut Command, product: &str) -> Result<()> {
    let status = command.status()?;
    if !status.success() {
        return Err(format!("cannot build {product} ({status})").into());
    }
    Ok(())
}

/// The package's own lockfile, or else the workspace's.
fn outer_lockfile() -> Result<Option<PathBuf>> {
    let package = PathBuf::from(variable("CARGO_MANIFEST_DIR")?);
    let mut candidates = package.ancestors().take(3).map(|d| d.join("Cargo.lock"));
    Ok(candidates.find(|path| path.is_file()))
}

/// Keeps the modification time of an unchanged file, which is what Cargo looks at.
fn write_if_changed(path: &Path, text: &str) -> Result<()> {
    if fs::read_to_string(path).ok().as_deref() != Some(text) {
        fs::write(path, text)?;
    }
    Ok(())
}

fn toml_string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

fn hash(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

fn variable(name: &str) -> Result<String> {
    env::var(name).map_err(|error| format!("{name}: {error}").into())
}
