//! Where results go: standard output, or a file that appears whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use anyhow::{Context, Result, anyhow};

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

fn write_file(path: &Path, produce: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let existing = fs::metadata(path).ok();
    // Devices, pipes and /dev/stdout are written through, never replaced.
    let is_descriptor = path.starts_with("/dev/fd") || path.parent() == Some(Path::new("/dev"));
    if is_descriptor || existing.as_ref().is_some_and(|file| !file.is_file()) {
        return buffered(File::options().append(true).open(path)?, produce);
    }
    // A symbolic link keeps pointing at the new contents.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mode = existing.map_or(0o666, |file| file.permissions().mode());
    replace(&path, mode, |file| buffered(file, produce))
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

fn temporary() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".purlin-").suffix(".part");
    builder
}

fn parent(path: &Path) -> &Path {
    let parent = path.parent().filter(|name| !name.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}
