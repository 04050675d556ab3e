//! The files in which a run directory keeps what was read from binaries.
//!
//! Each is a line with a version and the CRC-32 of the rest, then JSON.

use super::{ModuleId, hex};
use crate::text;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// A longer file counts as damaged, and is not read.
const MAX_BYTES: u64 = 1 << 30;

/// One such file.
pub(super) struct Store<T> {
    directory: PathBuf,
    name: &'static str,
    pub entries: T,
    pub changed: bool,
    pub damaged: bool,
}

impl<T: Default + Serialize + DeserializeOwned> Store<T> {
    pub fn load(directory: &Path, name: &'static str) -> Self {
        let path = directory.join(name);
        let stored = match path.metadata().ok().filter(fs::Metadata::is_file) {
            Some(file) if file.len() > MAX_BYTES => Some(None),
            file => file.and_then(|_| fs::read(path).ok()).map(|bytes| decode(&bytes)),
        };
        let damaged = matches!(stored, Some(None));
        let entries = stored.flatten().unwrap_or_default();
        Store { directory: directory.to_owned(), name, entries, changed: false, damaged }
    }

    pub fn store(&mut self) -> io::Result<()> {
        if !self.changed {
            return Ok(());
        }
        let body = serde_json::to_vec(&self.entries)?;
        replace_file(&self.directory, self.name, &[header(&body).as_bytes(), b"\n", &body])?;
        self.changed = false;
        Ok(())
    }
}

/// Replaces a file of a run directory atomically.
pub(crate) fn replace_file(directory: &Path, name: &str, parts: &[&[u8]]) -> io::Result<()> {
    let mut file = tempfile::Builder::new()
        .prefix(".stored-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(directory)
        .map_err(|error| io::Error::from(error.kind()))?;
    parts.iter().try_for_each(|part| file.write_all(part))?;
    file.persist(directory.join(name))?;
    Ok(())
}

pub(super) fn key(module: &ModuleId) -> String {
    if module.build_id.is_empty() {
        let (size, modified) = module.stamp.unwrap_or_default();
        format!("{size} {modified} {}", text::from_path(&module.path))
    } else {
        hex(&module.build_id)
    }
}

fn header(body: &[u8]) -> String {
    format!("purlin-symbols 1 {:08x}", crc32fast::hash(body))
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (first_line, body) = str::from_utf8(bytes).ok()?.split_once('\n')?;
    (first_line == header(body.as_bytes())).then(|| serde_json::from_str(body).ok())?
}
