//! Where results go: standard output, or a file that appears whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use purlin_format::directory::{MANIFEST, PROCESSES};

use crate::interrupt::Unfinished;

/// Runs `produce` on the file of an `-o` option, or on standard output without one (or with `-`).
pub fn write(
    file: Option<&Path>,
    produce: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    match file.filter(|path| *path != Path::new("-")) {
        None => buffered(io::stdout().lock(), produce),
        Some(path) => {
            write_file(path, produce).with_context(|| format!("cannot write {}", path.display()))
        }
    }
}

/// Fails if what [`write`] would be given as `file` is a terminal, which `format` would garble.
pub fn refuse_terminal(file: Option<&Path>, format: &str) -> Result<()> {
    let is_terminal = match file.filter(|path| *path != Path::new("-")) {
        None => io::stdout().is_terminal(),
        Some(path) => {
            fs::metadata(path).is_ok_and(|file| file.file_type().is_char_device())
                && File::options().append(true).open(path).is_ok_and(|file| file.is_terminal())
        }
    };
    ensure!(!is_terminal, "{format} is not for a terminal: name a file with -o");
    Ok(())
}

/// Whether what [`write`] would be given as `file` is a regular file. Anything else may end up on
/// the screen, as through `less`.
pub fn is_stored(file: Option<&Path>) -> bool {
    match file.filter(|path| *path != Path::new("-")) {
        None => fs::metadata("/proc/self/fd/1").is_ok_and(|file| file.is_file()),
        Some(path) => !is_written_through(path),
    }
}

/// Devices, pipes and /dev/stdout are written through, never replaced.
pub fn is_written_through(path: &Path) -> bool {
    let is_descriptor = path.starts_with("/dev/fd") || path.parent() == Some(Path::new("/dev"));
    is_descriptor || fs::metadata(path).is_ok_and(|file| !file.is_file())
}

/// The file to replace: a symbolic link keeps pointing at the new contents. Never recorded data.
pub fn replaceable(path: &Path) -> Result<PathBuf> {
    let Ok(path) = fs::canonicalize(path) else { return Ok(path.to_owned()) };
    let folder = parent(&path);
    let is_recorded = path.ends_with(MANIFEST)
        || folder.ends_with(PROCESSES) && parent(folder).join(MANIFEST).exists();
    ensure!(!is_recorded, "it holds a run's recorded data");
    Ok(path)
}

fn write_file(path: &Path, produce: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    if is_written_through(path) {
        return buffered(File::options().append(true).open(path)?, produce);
    }
    let mode = fs::metadata(path).map_or(0o666, |file| file.permissions().mode());
    replace(&replaceable(path)?, mode, |file| buffered(file, produce))
}

/// Atomically makes `path` a file that holds `contents`, and its folders. A process that has the
/// old one mapped keeps running. The umask applies to `mode`.
pub fn replace_file(path: &Path, mode: u32, contents: &[u8]) -> Result<()> {
    fs::create_dir_all(parent(path))?;
    replace(path, mode, |file| Ok(file.write_all(contents)?))
}

/// Atomically makes `path` a symbolic link to `target`.
pub fn replace_link(path: &Path, target: &Path) -> Result<()> {
    let link = temporary().make_in(parent(path), |name| symlink(target, name))?;
    Ok(link.persist(path).map_err(|failure| failure.error)?)
}

fn replace(path: &Path, mode: u32, fill: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
    let mut file = temporary()
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(parent(path))
        // The temporary name in the error would only confuse.
        .map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => anyhow!("there is no folder {}", parent(path).display()),
            kind => io::Error::from(kind).into(),
        })?;
    let _unfinished = Unfinished::new(file.path());
    fill(file.as_file_mut())?;
    // Network file systems report a full disk only now.
    file.as_file().sync_all()?;
    file.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

fn buffered(sink: impl Write, produce: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut sink = BufWriter::with_capacity(1 << 16, sink);
    produce(&mut sink)?;
    Ok(sink.flush()?)
}

/// Makes hidden names that say that they are unfinished.
pub fn temporary() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".purlin-").suffix(".part");
    builder
}

/// The folder that holds `path`.
pub fn parent(path: &Path) -> &Path {
    let parent = path.parent().filter(|name| !name.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}
