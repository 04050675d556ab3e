//! Finds and compiles the programs of `tests/programs/`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use super::Job;
use super::turn::Turn;

/// The path of `tests/programs/<name>`.
pub fn source(name: &str) -> PathBuf {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    workspace.join("tests/programs").join(name)
}

/// The number of the only line of a program that contains `text`.
#[track_caller]
pub fn line_of(name: &str, text: &str) -> u64 {
    let program = fs::read_to_string(source(name)).unwrap();
    let found: Vec<_> = program.lines().zip(1..).filter(|(line, _)| line.contains(text)).collect();
    assert_eq!(found.len(), 1, "lines of {name} with {text:?}: {found:?}");
    found[0].1
}

/// Finds a program on PATH, or fails with the command that installs Debian's `package`.
#[track_caller]
pub fn require_program(name: &str, package: &str) -> PathBuf {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let found =
        std::env::split_paths(&path).map(|folder| folder.join(name)).find(|file| file.is_file());
    found.unwrap_or_else(|| panic!("{name} is missing: sudo apt-get install {package}"))
}

/// Fails with the command that installs Debian's `package` unless `path` exists.
#[track_caller]
pub fn require_file(path: &str, package: &str) -> PathBuf {
    assert!(Path::new(path).exists(), "{path} is missing: sudo apt-get install {package}");
    path.into()
}

/// The Python environment that `tests/install-pypi.sh` makes for a package.
#[track_caller]
pub fn pypi(package: &str) -> PathBuf {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap();
    let folder = workspace.join("target/pypi").join(package);
    let which = if package.contains("mpi") && package != "mpi4py" { " mpis" } else { "" };
    assert!(folder.is_dir(), "PyPI's {package} is missing: tests/install-pypi.sh{which}");
    folder
}

#[derive(Clone, Copy)]
pub(super) enum Language {
    C,
    Cxx,
    Fortran,
}

impl Language {
    pub(super) fn of(name: &str) -> Self {
        match name.rsplit('.').next() {
            Some("c") => Self::C,
            Some("cc" | "cpp") => Self::Cxx,
            Some("f" | "F" | "f90" | "F90") => Self::Fortran,
            _ => panic!("no compiler for {name}"),
        }
    }

    pub(super) fn compiler(self) -> PathBuf {
        let name = ["gcc", "g++", "gfortran"][self as usize];
        require_program(name, name)
    }
}

/// Compiles a program that needs no MPI, with `-g -O1` and then `flags`.
///
/// The result is named after the source, or `lib<name>.so` with `-shared`. Tests share it, so
/// copy it before changing it.
pub fn compile(name: &str, flags: &[&str]) -> PathBuf {
    build(Language::of(name).compiler(), name, flags.iter().map(OsString::from).collect())
}

/// Like [`compile`], with the compiler that Debian's package of the same name has.
pub fn compile_with(compiler: &str, name: &str, flags: &[&str]) -> PathBuf {
    let package = compiler.replace("clang++", "clang");
    build(require_program(compiler, &package), name, flags.iter().map(OsString::from).collect())
}

/// Runs each distinct compilation once per test run.
pub(super) fn build(compiler: PathBuf, name: &str, flags: Vec<OsString>) -> PathBuf {
    static BUILT: Mutex<BTreeMap<u64, Arc<OnceLock<PathBuf>>>> = Mutex::new(BTreeMap::new());
    let mut hasher = DefaultHasher::new();
    (&compiler, name, &flags).hash(&mut hasher);
    let key = hasher.finish();
    let slot = BUILT.lock().unwrap().entry(key).or_default().clone();
    // Whoever waits for this compilation may hold a turn, so it must not wait for one itself.
    let _turn = slot.get().is_none().then(|| Turn::take(false));
    let built = slot.get_or_init(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("programs/{key:016x}"));
        fs::create_dir_all(&folder).unwrap();
        let stem = Path::new(name).file_stem().unwrap().to_str().unwrap();
        let shared = flags.iter().any(|flag| flag == "-shared");
        let program = folder.join(if shared { format!("lib{stem}.so") } else { stem.into() });
        let command = crate::words![compiler, "-g", "-O1", source(name), "-o", program];
        Job::new(&folder, command).args(&flags).succeed();
        program
    });
    built.clone()
}
