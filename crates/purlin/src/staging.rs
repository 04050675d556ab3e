//! Exports that appear whole or not at all: each is made in a hidden folder, then moved into place.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use purlin_format::system;
use tempfile::TempDir;

use crate::interrupt::{self, Unfinished};
use crate::output;

/// Within a stage: the export, and the earlier one while the two change places.
const NEW: &str = "new";
const EARLIER: &str = "earlier";
const MANY_FILES: usize = 256;

/// The files of a format that has several, all named `STEM` and an ending.
pub struct Archive {
    /// The ending of the file that viewers open. Without that file, nothing looks like a trace.
    pub anchor: &'static str,
    /// The ending of the file whose start names the program that wrote it.
    pub signed: &'static str,
    /// Whether the format gives this ending to a file. Within the folder `STEM`, it starts with `/`.
    pub has_part: fn(&str) -> bool,
}

pub const OTF2: Archive = Archive {
    anchor: ".otf2",
    signed: ".otf2",
    has_part: |ending| match ending.strip_prefix('/').and_then(|name| name.split_once('.')) {
        Some((location, kind)) => location.parse::<u64>().is_ok() && ["evt", "def"].contains(&kind),
        None => ["", ".otf2", ".def", ".marker"].contains(&ending),
    },
};

pub const OTF: Archive = Archive {
    anchor: ".otf",
    signed: ".0.def",
    has_part: |ending| match ending.strip_prefix('.').and_then(|name| name.split_once('.')) {
        Some((stream, kind)) => {
            u32::from_str_radix(stream, 16).is_ok()
                && ["def", "events", "marker", "stats"].contains(&kind.trim_end_matches(".z"))
        }
        None => ending == ".otf",
    },
};

/// Has `fill` make a file, which then becomes `path`. A pipe, a device or `-` gets a copy.
pub fn write_file(path: &Path, fill: impl FnOnce(&Path) -> io::Result<()>) -> Result<()> {
    ensure!(!path.is_dir(), "it is a folder, and this format is one file");
    if path == Path::new("-") || output::is_written_through(path) {
        let stage = Stage::new(&std::env::temp_dir())?;
        fill(&stage.join(NEW))?;
        let mut whole = File::open(stage.join(NEW))?;
        return output::write(Some(path), |out| Ok(io::copy(&mut whole, out).map(drop)?));
    }
    let path = output::replaceable(path)?;
    let stage = Stage::new(output::parent(&path))?;
    let new = stage.join(NEW);
    fill(&new)?;
    sync(&new)?;
    if let Ok(earlier) = fs::metadata(&path) {
        fs::set_permissions(&new, earlier.permissions())?;
    }
    let _held = interrupt::hold();
    Ok(fs::rename(new, path)?)
}

/// Has `fill` fill an empty folder, which then becomes `path`. Nothing is ever replaced.
pub fn write_folder<T>(path: &Path, fill: impl FnOnce(&Path) -> io::Result<T>) -> Result<T> {
    let is_free = || {
        ensure!(path.symlink_metadata().is_err(), "that exists already; name a new directory");
        Ok(())
    };
    is_free()?;
    fs::create_dir_all(output::parent(path))?;
    let stage = Stage::new(output::parent(path))?;
    let new = stage.join(NEW);
    fs::create_dir(&new)?;
    let result = fill(&new)?;
    sync(&new)?;
    let _held = interrupt::hold();
    is_free()?;
    fs::rename(new, path)?;
    Ok(result)
}

impl Archive {
    /// Has `fill` put the files of `stem` into an empty folder; they then move to `folder`, which is
    /// made if need be. They replace an earlier export of Purlin's, and nothing else.
    pub fn write(
        &self,
        folder: &Path,
        stem: &str,
        fill: impl FnOnce(&Path) -> io::Result<()>,
    ) -> Result<()> {
        let is_new = !folder.exists();
        if is_new {
            fs::create_dir_all(output::parent(folder))?;
        } else {
            ensure!(folder.is_dir(), "it is a file, and this format needs a folder");
            self.earlier_parts(folder, stem)?;
        }
        let stage = Stage::new(if is_new { output::parent(folder) } else { folder })?;
        let new = stage.join(NEW);
        fs::create_dir(&new)?;
        fill(&new)?;
        sync(&new)?;
        let _held = interrupt::hold();
        if is_new && !folder.exists() {
            return Ok(fs::rename(new, folder)?);
        }
        self.exchange(&stage, folder, stem)
    }

    /// The earlier anchor leaves first and the new one arrives last, so no mixture has one.
    fn exchange(&self, stage: &Stage, folder: &Path, stem: &str) -> Result<()> {
        let anchor = OsString::from(format!("{stem}{}", self.anchor));
        let (new, earlier) = (stage.join(NEW), stage.join(EARLIER));
        let (mut leaving, mut arriving) = (self.earlier_parts(folder, stem)?, names_in(&new)?);
        leaving.sort_by_key(|name| *name != anchor);
        arriving.sort_by_key(|name| *name == anchor);
        let is_taken = |name: &&OsString| {
            !leaving.contains(name) && folder.join(name).symlink_metadata().is_ok()
        };
        if let Some(name) = arriving.iter().find(is_taken) {
            return Err(in_the_way(&folder.join(name)));
        }
        let leaving = leaving.iter().map(|name| (folder.join(name), earlier.join(name)));
        let arriving = arriving.iter().map(|name| (new.join(name), folder.join(name)));
        let moves: Vec<_> = leaving.chain(arriving).collect();
        fs::create_dir(&earlier)?;
        for (done, (from, to)) in moves.iter().enumerate() {
            if let Err(error) = fs::rename(from, to) {
                moves[..done].iter().rev().for_each(|(from, to)| _ = fs::rename(to, from));
                return Err(error.into());
            }
        }
        Ok(())
    }

    /// The names of an earlier export's files. Fails if they are anybody else's.
    fn earlier_parts(&self, folder: &Path, stem: &str) -> Result<Vec<OsString>> {
        let is_part = |name: &Path| {
            name.to_str().and_then(|name| name.strip_prefix(stem)).is_some_and(self.has_part)
        };
        let mut parts = names_in(folder)?;
        parts.retain(|name| is_part(Path::new(name)));
        parts.sort();
        let signed = folder.join(format!("{stem}{}", self.signed));
        if let Some(name) = parts.last().filter(|_| !names_purlin(&signed)) {
            return Err(in_the_way(&folder.join(name)));
        }
        for part in parts.iter().map(Path::new).filter(|part| folder.join(part).is_dir()) {
            let mut inner = names_in(&folder.join(part))?.into_iter().map(|name| part.join(name));
            if let Some(name) = inner.find(|name| !is_part(name)) {
                return Err(in_the_way(&folder.join(name)));
            }
        }
        Ok(parts)
    }
}

fn in_the_way(path: &Path) -> anyhow::Error {
    anyhow::anyhow!(
        "{} is not from an export of Purlin's, and would be lost. Move it, or name another folder.",
        path.display()
    )
}

fn names_purlin(path: &Path) -> bool {
    let mut start = Vec::new();
    if path.is_file() {
        _ = File::open(path).and_then(|file| file.take(4096).read_to_end(&mut start));
    }
    start.windows(6).any(|word| word == b"Purlin")
}

fn names_in(folder: &Path) -> io::Result<Vec<OsString>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect()
}

/// Network file systems report a full disk only now.
fn sync(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        let names = names_in(path)?;
        if names.len() > MANY_FILES {
            // One wait for the disk leaves the files nothing to do but report their errors.
            _ = rustix::fs::syncfs(File::open(path)?);
        }
        return names.iter().try_for_each(|name| sync(&path.join(name)));
    }
    File::open(path)?.sync_all()
}

/// A hidden folder that goes away when this is dropped, or with a signal.
struct Stage {
    folder: TempDir,
    _unfinished: Unfinished,
    /// Tells a later export that this one is alive.
    _lock: Option<File>,
}

impl Stage {
    fn new(parent: &Path) -> Result<Stage> {
        // A lock may be known to its own host only.
        let prefix = format!(".purlin-{}-", String::from_utf8_lossy(&system::host()));
        let prefix = prefix.replace('/', "_");
        let folder = match output::temporary().prefix(&prefix).tempdir_in(parent) {
            Ok(folder) => folder,
            Err(_) if !parent.is_dir() => {
                bail!("there is no folder {}", parent.display())
            }
            // The temporary name in the error would only confuse.
            Err(error) => return Err(io::Error::from(error.kind()).into()),
        };
        let _unfinished = Unfinished::new(folder.path());
        let lock = File::open(folder.path()).context("cannot open a new folder")?;
        let _lock = lock.lock().is_ok().then_some(lock);
        if _lock.is_some() {
            remove_abandoned(parent, &prefix);
        }
        Ok(Stage { folder, _unfinished, _lock })
    }

    fn join(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}

/// Removes what killed exports left, unless it may hold an earlier export.
fn remove_abandoned(parent: &Path, prefix: &str) {
    for name in names_in(parent).unwrap_or_default() {
        let is_stage =
            name.to_str().is_some_and(|it| it.starts_with(prefix) && it.ends_with(".part"));
        let stage = parent.join(name);
        if is_stage
            && stage.join(NEW).exists()
            && !stage.join(EARLIER).exists()
            && File::open(&stage).is_ok_and(|folder| folder.try_lock().is_ok())
        {
            _ = fs::remove_dir_all(stage);
        }
    }
}
