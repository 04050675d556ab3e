//! Finds a directory for code that `purlin` unpacks: one that we may write to and execute from.

use std::env;
use std::fs::{self, DirBuilder};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::{StatVfsMountFlags, statvfs};
use rustix::process::geteuid;

/// Calls `fill` with one suitable directory after another, until it succeeds.
pub fn in_first_usable<T>(fill: impl Fn(&Path) -> Result<T>) -> Result<T> {
    in_first_usable_for("Purlin's library", fill)
}

/// The same, for something other than the library.
pub fn in_first_usable_for<T>(what: &str, fill: impl Fn(&Path) -> Result<T>) -> Result<T> {
    let mut refusals = String::new();
    for cache in Cache::candidates() {
        match cache.open().and_then(|path| fill(&path)) {
            Ok(result) => return Ok(result),
            Err(why) => refusals += &format!("\n  {}: {why:#}", cache.path.display()),
        }
    }
    bail!(
        "found no place for {what}. Set PURLIN_CACHE to a directory that you may write \
         to and execute from.{refusals}"
    )
}

/// The suitable directories that exist already, in the same order.
pub fn existing() -> impl Iterator<Item = PathBuf> {
    let present = Cache::candidates().into_iter().filter(|cache| cache.path.is_dir());
    present.filter_map(|cache| cache.open().ok())
}

/// Refuses a path that cannot go into `LD_PRELOAD`, `-Wl,` or an unquoted `$(purlin config)`.
pub fn check_spelling(path: &Path) -> Result<()> {
    let text = path.to_str().context("its name is not UTF-8")?;
    let is_special = |c: &char| c.is_whitespace() || c.is_control() || ":,;$*?[\\'\"#".contains(*c);
    match text.chars().find(is_special) {
        Some(special) => bail!("loaders and linkers cannot take the {special:?} in its name"),
        None => Ok(()),
    }
}

struct Cache {
    path: PathBuf,
    /// Others may be able to write to its parent, so it counts only if it is ours alone.
    is_exposed: bool,
}

impl Cache {
    /// Places that all nodes of a cluster tend to share come first.
    fn candidates() -> Vec<Self> {
        let variable = |name| env::var_os(name).filter(|v| !v.is_empty()).map(PathBuf::from);
        let own = |path| Self { path, is_exposed: false };
        if let Some(chosen) = variable("PURLIN_CACHE") {
            return vec![own(chosen)];
        }
        let homes = [
            variable("XDG_CACHE_HOME").filter(|path| path.is_absolute()),
            variable("HOME").filter(|home| home.is_dir()).map(|home| home.join(".cache")),
        ];
        let others = [
            env::current_dir().ok(),
            variable("TMPDIR"),
            Some("/tmp".into()),
            Some("/var/tmp".into()),
            Some("/dev/shm".into()),
        ];
        let name = format!(".purlin-cache-{}", geteuid().as_raw());
        let exposed = |parent: PathBuf| Self { path: parent.join(&name), is_exposed: true };
        let homes = homes.into_iter().flatten().map(|home| own(home.join("purlin")));
        homes.chain(others.into_iter().flatten().map(exposed)).collect()
    }

    /// Creates it, and returns its absolute path.
    fn open(&self) -> Result<PathBuf> {
        let root = path::absolute(&self.path)?;
        check_spelling(&root)?;
        let nearest = root.ancestors().find_map(|path| statvfs(path).ok());
        ensure!(
            !nearest.is_some_and(|mount| mount.f_flag.contains(StatVfsMountFlags::NOEXEC)),
            "its file system is mounted noexec"
        );
        let mode = if self.is_exposed { 0o700 } else { 0o755 };
        DirBuilder::new().recursive(true).mode(mode).create(&root)?;
        if self.is_exposed {
            let found = fs::symlink_metadata(&root)?;
            let is_private = found.uid() == geteuid().as_raw() && found.mode() & 0o022 == 0;
            ensure!(found.is_dir() && is_private, "others can write to it");
        }
        Ok(root)
    }
}
