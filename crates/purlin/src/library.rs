//! The embedded `libpurlin.so` and headers, and where they are put for programs to load.
//!
//! Both an installation and an unpacked copy are a prefix with `lib/` and `include/`.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};

use crate::{cache, output};

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/libpurlin.so"));
const LIBRARY_PATH: &str = "lib/libpurlin.so";

const PYTHON_DIRECTORY: &str = "share/purlin/python";

/// VampirTrace split its headers. Ours are whole, and the parts' names lead to them.
const C_PART: &[u8] = b"#include \"vt_user.h\"\n";
const FORTRAN_PART: &[u8] = b"#include \"vt_user.inc\"\n";

/// Paths below the prefix, and their contents.
const FILES: &[(&str, &[u8])] = &[
    ("include/mpiP-API.h", include_bytes!("../include/mpiP-API.h")),
    ("include/vt_user.h", include_bytes!("../include/vt_user.h")),
    ("include/vt_user.inc", include_bytes!("../include/vt_user.inc")),
    ("include/vt_inttypes.h", b"#include <inttypes.h>\n"),
    ("include/vt_memhook.h", C_PART),
    ("include/vt_user_comment.inc", FORTRAN_PART),
    ("include/vt_user_control.inc", FORTRAN_PART),
    ("include/vt_user_count.inc", FORTRAN_PART),
    ("include/vt_user_marker.inc", FORTRAN_PART),
    ("include/vt_user_message.inc", include_bytes!("../include/vt_user_message.inc")),
    ("include/vt_user_region.inc", FORTRAN_PART),
    ("share/purlin/python/purlin.py", include_bytes!("../python/purlin.py")),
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
        let prefix = cache::in_first_usable(|cache| unpack(cache, &executable))?;
        Ok(Self { prefix })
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

    pub fn python_directory(&self) -> PathBuf {
        self.prefix.join(PYTHON_DIRECTORY)
    }

    fn installed_beside(executable: &Path) -> Option<Self> {
        let prefix = executable.parent()?.parent()?.to_owned();
        let intact = |(name, contents): &(&str, &[u8])| holds(&prefix.join(name), contents);
        (cache::check_spelling(&prefix).is_ok() && FILES.iter().all(intact))
            .then_some(Self { prefix })
    }
}

/// The path of the running `purlin`.
pub fn own_executable() -> Result<PathBuf> {
    env::current_exe().context("cannot find the purlin binary itself (is /proc mounted?)")
}

/// Writes the library and headers below `prefix`, unless they are there. Any number of processes
/// may do so at once.
pub fn write_files(prefix: &Path) -> Result<()> {
    for &(name, contents) in FILES {
        let path = prefix.join(name);
        if holds(&path, contents) {
            continue;
        }
        let mode = if name == LIBRARY_PATH { 0o755 } else { 0o644 };
        output::replace_file(&path, mode, contents)?;
    }
    Ok(())
}

fn holds(path: &Path, contents: &[u8]) -> bool {
    fs::read(path).is_ok_and(|found| found == contents)
}

fn unpack(cache: &Path, executable: &Path) -> Result<PathBuf> {
    let prefix = cache.join(unpacked_name(executable));
    write_files(&prefix)?;
    // The library runs the `purlin` beside it when a report is due.
    let link = prefix.join("lib/purlin");
    if fs::read_link(&link).ok().as_deref() != Some(executable) {
        output::replace_link(&link, executable)?;
    }
    Ok(prefix)
}

/// Differs for another library, so that an upgrade leaves running jobs alone, and for another
/// binary, so that each library has the link to its own.
fn unpacked_name(executable: &Path) -> String {
    let mut hasher = DefaultHasher::new();
    (env!("PURLIN_LIBRARY_HASH"), executable).hash(&mut hasher);
    format!("{}-{:016x}", env!("CARGO_PKG_VERSION"), hasher.finish())
}
