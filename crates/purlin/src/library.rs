//! The embedded `libpurlin.so` and headers, and where they are put for programs to load.
//!
//! Both an installation and an unpacked copy are a prefix with `lib/` and `include/`.

use std::env;
use std::fs::{self, DirBuilder};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rustix::fs::{StatVfsMountFlags, statvfs};
use rustix::process::geteuid;

use crate::output;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libpurlin.so"));
const LIBRARY_PATH: &str = "lib/libpurlin.so";

/// Paths below the prefix, and their contents.
const FILES: [(&str, &[u8]); 2] = [
    (
        "include/mpiP-API.h",
        include_bytes!("../include/mpiP-API.h"),
    ),
    (LIBRARY_PATH, LIBRARY),
];

/// A prefix that holds this binary's own library and headers.
pub struct Library {
    prefix: PathBuf,
}

impl Library {
    /// The installed library if there is one, or else a copy in the first place that can hold it.
    pub fn provide() -> Result<Self> {
        let executable = own_executable()?;
        if let Some(installed) = Self::installed_beside(&executable) {
            return Ok(installed);
        }
        let mut refusals = String::new();
        for cache in Cache::candidates() {
            match cache.unpack(&executable) {
                Ok(prefix) => return Ok(Self { prefix }),
                Err(why) => refusals += &format!("\n  {}: {why:#}", cache.path.display()),
            }
        }
        bail!(
            "found no place for Purlin's library. Set PURLIN_CACHE to a directory that you may \
             write to and execute from.{refusals}"
        )
    }

    pub fn path(&self) -> PathBuf {
        self.prefix.join(LIBRARY_PATH)
    }

    pub fn directory(&self) -> PathBuf {
        self.prefix.join("lib")
    }

    pub fn include_directory(&self) -> PathBuf {
        self.prefix.join("include")
    }

    fn installed_beside(executable: &Path) -> Option<Self> {
        let prefix = executable.parent()?.parent()?.to_owned();
        let intact = |(name, contents): &(&str, &[u8])| holds(&prefix.join(name), contents);
        (check_spelling(&prefix).is_ok() && FILES.iter().all(intact)).then_some(Self { prefix })
    }
}

/// The path of the running `purlin`.
pub fn own_executable() -> Result<PathBuf> {
    env::current_exe().context("cannot find the purlin binary itself (is /proc mounted?)")
}

/// Writes the library and headers below `prefix`, unless they are there. Any number of processes
/// may do so at once.
pub fn write_files(prefix: &Path) -> Result<()> {
    for (name, contents) in FILES {
        let path = prefix.join(name);
        if holds(&path, contents) {
            continue;
        }
        fs::create_dir_all(path.parent().unwrap_or(prefix))?;
        let mode = if name == LIBRARY_PATH { 0o755 } else { 0o644 };
        output::replace_file(&path, mode, contents)?;
    }
    Ok(())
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

fn holds(path: &Path, contents: &[u8]) -> bool {
    fs::read(path).is_ok_and(|found| found == contents)
}

/// A directory that may hold unpacked libraries.
struct Cache {
    path: PathBuf,
    /// Others may be able to write to its parent, so it counts only if it is ours alone.
    is_exposed: bool,
}

impl Cache {
    /// Places that all nodes of a cluster tend to share come first.
    fn candidates() -> Vec<Self> {
        let variable = |name| {
            env::var_os(name)
                .filter(|v| !v.is_empty())
                .map(PathBuf::from)
        };
        let own = |path| Self {
            path,
            is_exposed: false,
        };
        if let Some(chosen) = variable("PURLIN_CACHE") {
            return vec![own(chosen)];
        }
        let homes = [
            variable("XDG_CACHE_HOME").filter(|path| path.is_absolute()),
            variable("HOME")
                .filter(|home| home.is_dir())
                .map(|home| home.join(".cache")),
        ];
        let others = [
            env::current_dir().ok(),
            variable("TMPDIR"),
            Some("/tmp".into()),
            Some("/var/tmp".into()),
            Some("/dev/shm".into()),
        ];
        let name = format!(".purlin-cache-{}", geteuid().as_raw());
        let exposed = |parent: PathBuf| Self {
            path: parent.join(&name),
            is_exposed: true,
        };
        let homes = homes
            .into_iter()
            .flatten()
            .map(|home| own(home.join("purlin")));
        homes
            .chain(others.into_iter().flatten().map(exposed))
            .collect()
    }

    fn unpack(&self, executable: &Path) -> Result<PathBuf> {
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

        let prefix = root.join(unpacked_name(executable));
        write_files(&prefix)?;
        // The library runs the `purlin` beside it when a report is due.
        let link = prefix.join("lib/purlin");
        if fs::read_link(&link).ok().as_deref() != Some(executable) {
            output::replace_link(&link, executable)?;
        }
        Ok(prefix)
    }
}

/// Differs for another library, so that an upgrade leaves running jobs alone, and for another
/// binary, so that each library has the link to its own.
fn unpacked_name(executable: &Path) -> String {
    let mut hasher = DefaultHasher::new();
    (env!("PURLIN_LIBRARY_HASH"), executable).hash(&mut hasher);
    format!("{}-{:016x}", env!("CARGO_PKG_VERSION"), hasher.finish())
}
