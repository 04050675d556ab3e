//! Resolved addresses, kept in the run directory so that it stands without the binaries.
//!
//! The file is a line with a version and the CRC-32 of the rest, then JSON.

use super::{Frame, ModuleId, Resolved, hex, resolve};
use crate::text;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

const FILE_NAME: &str = "symbols";
/// A longer file counts as damaged, and is not read.
const MAX_BYTES: u64 = 1 << 30;

type Entries = BTreeMap<String, BTreeMap<u64, Vec<Frame>>>;

/// The stored symbols of one run directory.
pub struct Cache(Store<Entries>);

impl Cache {
    /// Reads what the directory holds. A damaged file counts as empty.
    pub fn load(directory: &Path) -> Cache {
        Cache(Store::load(directory, FILE_NAME))
    }

    /// Whether a file was there that could not be used.
    pub fn was_damaged(&self) -> bool {
        self.0.damaged
    }

    /// Like [`resolve`], but an address that has a stored line is not looked up again. The others
    /// are, since debug information may have been installed since, and keep the better answer.
    pub fn resolve(
        &mut self,
        module: &ModuleId,
        addresses: &[u64],
        copies: &[PathBuf],
    ) -> Resolved {
        let stored = self.0.entries.entry(key(module)).or_default();
        let open: Vec<u64> = addresses
            .iter()
            .copied()
            .filter(|address| detail(stored.get(address)) < Detail::Line)
            .collect();
        let mut trouble = None;
        if !open.is_empty() {
            let fresh = resolve(module, &open, copies);
            if fresh.trouble.is_none() {
                for (address, frames) in fresh.frames {
                    if detail(Some(&frames)) > detail(stored.get(&address)) {
                        stored.insert(address, frames);
                        self.0.changed = true;
                    }
                }
            }
            trouble =
                fresh.trouble.filter(|_| open.iter().any(|address| !stored.contains_key(address)));
        }
        let frames = addresses
            .iter()
            .map(|address| (*address, stored.get(address).cloned().unwrap_or_default()));
        Resolved { frames: frames.collect(), trouble }
    }

    /// Replaces the file atomically, if anything new was learnt.
    pub fn store(&mut self) -> io::Result<()> {
        self.0.store()
    }
}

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

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Detail {
    NeverLookedUp,
    Nameless,
    Function,
    Line,
}

fn detail(frames: Option<&Vec<Frame>>) -> Detail {
    match frames.map(|frames| frames.first()) {
        None => Detail::NeverLookedUp,
        Some(None) => Detail::Nameless,
        Some(Some(frame)) if frame.line.is_none() => Detail::Function,
        Some(Some(_)) => Detail::Line,
    }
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

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (first_line, body) = str::from_utf8(bytes).ok()?.split_once('\n')?;
    (first_line == header(body.as_bytes())).then(|| serde_json::from_str(body).ok())?
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::symbols::Trouble;

    #[test]
    fn stored_names_outlive_the_module_and_no_damage_alters_them() {
        let folder = tempfile::tempdir().unwrap();
        let module =
            ModuleId { path: folder.path().join("gone"), build_id: vec![1, 2, 3], stamp: None };
        let frames =
            vec![Frame { function: Some("step".into()), offset: Some(4), ..Frame::default() }];
        let mut cache = Cache::load(folder.path());
        cache.0.entries.insert(key(&module), [(16, frames.clone())].into());
        cache.0.changed = true;
        cache.store().unwrap();

        let read = |address| Cache::load(folder.path()).resolve(&module, &[address], &[]);
        assert_eq!(read(16), Resolved { frames: [(16, frames)].into(), trouble: None });
        assert_eq!(read(17).trouble, Some(Trouble::Missing));

        let whole = fs::read(folder.path().join(FILE_NAME)).unwrap();
        for index in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[index] ^= 1;
            assert_eq!(decode::<Entries>(&flipped), None);
            assert_eq!(decode::<Entries>(&whole[..index]), None);
        }
    }
}
