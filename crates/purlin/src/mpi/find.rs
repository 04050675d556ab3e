//! Finds the MPI library that goes with the launcher of this process.

use std::ffi::CString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{env, fs, iter};

use anyhow::{Result, anyhow};
use purlin_format::job::is_launcher;
use purlin_format::system::Task;

use super::Library;

/// Names the library, if the user has to.
pub const VARIABLE: &str = "PURLIN_MPI_LIBRARY";

const OPEN_MPI: &[&str] = &["libmpi.so.40", "libmpi.so.80", "libmpi.so.20", "libmpi_ibm.so.3"];
const MPICH_ABI: &[&str] = &["libmpich.so.12", "libmpi.so.12", "libmpi_cray.so.12"];
const STANDARD_ABI: &[&str] = &["libmpi_abi.so.1", "libmpi_abi.so.0"];
/// Below an installation's prefix.
const FOLDERS: [&str; 3] = ["lib", "lib64", "lib/release"];

/// The library, and its name for messages.
pub(super) fn library() -> Result<(Library, String)> {
    let open = |path: &Path| {
        let name = CString::new(path.to_owned().into_os_string().into_vec()).unwrap_or_default();
        Library::open(&name).map(|library| (library, path.display().to_string()))
    };
    if let Some(chosen) = env::var_os(VARIABLE).filter(|chosen| !chosen.is_empty()) {
        return open(chosen.as_ref()).map_err(|why| anyhow!("cannot load {VARIABLE}: {why}"));
    }
    let is_set = |name| env::var_os(name).is_some();
    let families = match () {
        () if is_set("OMPI_COMM_WORLD_RANK") => &[OPEN_MPI, STANDARD_ABI][..],
        () if is_set("MPI_LOCALRANKID") => &[MPICH_ABI, STANDARD_ABI],
        () if is_set("PMIX_RANK") => &[OPEN_MPI, MPICH_ABI, STANDARD_ABI],
        () => &[MPICH_ABI, OPEN_MPI, STANDARD_ABI],
    };
    let names = families.concat();
    let prefix = launchers_prefix();
    let folders = prefix.iter().flat_map(|prefix| FOLDERS.map(|folder| prefix.join(folder)));
    // The loader searches for a bare name.
    let folders = folders.chain([PathBuf::new()]);
    let mut paths = folders.flat_map(|folder| names.iter().map(move |name| folder.join(name)));
    let found = paths.find_map(|path| open(&path).ok());
    found.ok_or_else(|| anyhow!("found none of {}", names.join(", ")))
}

/// Where the nearest launcher above this process is installed.
fn launchers_prefix() -> Option<PathBuf> {
    let parent = |pid: &u32| Task::of(pid).map(|task| task.parent);
    let ancestors = iter::successors(parent(&std::process::id()), parent);
    let mut programs = ancestors.filter_map(|pid| fs::read_link(format!("/proc/{pid}/exe")).ok());
    let launcher = programs.find(|program| is_launcher(program.as_os_str().as_bytes()))?;
    Some(launcher.parent()?.parent()?.into())
}
