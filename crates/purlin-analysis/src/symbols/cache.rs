//! Resolved addresses, kept in the run directory so that it stands without the binaries.

use super::store::{Store, key};
use super::{Frame, ModuleId, Resolved, resolve};
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

const FILE_NAME: &str = "symbols";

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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::symbols::Trouble;
    use crate::symbols::store::decode;
    use std::fs;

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
