//! The frames at the addresses of CPU samples, kept in the run directory.

use super::elf::{Elf, Symbol};
use super::extents::{Extents, Stretch};
use super::functions::STUBS;
use super::module::{files_of, line_loader};
use super::store::{Store, key};
use super::{Frame, ModuleId, Trouble, dwarf};
use crate::{Progress, events, text};
use purlin_format::demangle::{demangle, without_clone_suffix};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;
use std::path::Path;

#[derive(Default, Serialize, Deserialize)]
struct Entry {
    /// Debug information was at hand, so another look would find nothing new.
    is_final: bool,
    frames: BTreeMap<u64, Vec<Frame>>,
}

/// The stored names of one run directory's samples.
pub struct SampleCache(Store<BTreeMap<String, Entry>>);

impl SampleCache {
    /// Reads what the directory holds. A damaged file counts as empty.
    pub fn load(directory: &Path) -> SampleCache {
        SampleCache(Store::load(directory, "sampled"))
    }

    /// Whether a file was there that could not be used.
    pub fn was_damaged(&self) -> bool {
        self.0.damaged
    }

    /// Looks up each module's ascending addresses, several modules at a time. For each it says why
    /// some of them are still unknown.
    pub fn resolve(
        &mut self,
        wanted: &[(ModuleId, Vec<u64>)],
        progress: &Progress,
    ) -> Vec<Option<Trouble>> {
        let entries = &self.0.entries;
        let found = events::spread("naming samples", wanted, progress, |_, (module, addresses)| {
            let done = entries.get(&key(module)).filter(|stored| stored.is_final);
            let is_open = |address: &u64| done.is_none_or(|it| !it.frames.contains_key(address));
            let open = Vec::from_iter(addresses.iter().copied().filter(is_open));
            if open.is_empty() { Ok(Entry::default()) } else { look_up(module, &open) }
        });
        let outcomes = wanted.iter().zip(found).map(|((module, addresses), fresh)| {
            let stored = self.0.entries.entry(key(module)).or_default();
            let trouble = fresh.map(|fresh| self.0.changed |= stored.learn(fresh)).err();
            trouble.filter(|_| addresses.iter().any(|address| !stored.frames.contains_key(address)))
        });
        outcomes.collect()
    }

    /// What is known of a module's addresses: their frames, innermost first. Code without a name
    /// has one frame, whose offset counts from the start of its unwind entry.
    pub fn of(&self, module: &ModuleId) -> Option<&BTreeMap<u64, Vec<Frame>>> {
        Some(&self.0.entries.get(&key(module))?.frames)
    }

    /// Replaces the file atomically, if anything new was learnt.
    pub fn store(&mut self) -> io::Result<()> {
        self.0.store()
    }
}

impl Entry {
    /// Keeps the better answers, since a binary may have been stripped meanwhile, and says whether
    /// there were any.
    fn learn(&mut self, fresh: Entry) -> bool {
        let detail = |frames: &Vec<Frame>| {
            frames.last().map(|frame| (frame.line.is_some(), frame.function.is_some()))
        };
        let mut changed = fresh.is_final && !self.is_final;
        for (address, frames) in fresh.frames {
            if detail(&frames) > self.frames.get(&address).and_then(detail) {
                self.frames.insert(address, frames);
                // What was found without debug information deserves another look.
                (changed, self.is_final) = (true, fresh.is_final);
            }
        }
        self.is_final |= fresh.is_final;
        changed
    }
}

fn look_up(module: &ModuleId, addresses: &[u64]) -> Result<Entry, Trouble> {
    let files = files_of(module, &[])?;
    let lines = line_loader(&files);
    let symbols: Vec<_> = files.iter().map(|file| file.covering_symbols(addresses)).collect();
    let mut extents: Option<Extents> = None;
    let frames = addresses.iter().enumerate().map(|(index, &address)| {
        let covering = symbols.iter().find_map(|of_file| of_file[index].as_ref());
        let lines = lines.as_ref().filter(|lines| dwarf::describes(lines, address, covering));
        let mut frames = dwarf::sampled_frames_at(address, lines, covering.map(original).as_ref());
        if frames.last().is_none_or(|outermost| outermost.function.is_none()) {
            let read = || files.first().map(Elf::extents).unwrap_or_default();
            let (function, start) = match extents.get_or_insert_with(read).at(address) {
                Stretch::Stubs => (Some(STUBS.into()), address),
                Stretch::Function(start, label) => {
                    (label.map(|label| demangle(&text::from_bytes(label))), start)
                }
                Stretch::Gap(start) => (None, start),
            };
            let outermost = frames.pop().unwrap_or_default();
            frames.push(Frame { function, offset: Some(address - start), ..outermost });
        }
        (address, frames)
    });
    Ok(Entry { frames: frames.collect(), is_final: lines.is_some() })
}

/// A function's specialised copies and its seldom-run part are the function.
fn original(symbol: &Symbol) -> Symbol {
    let name = symbol.name.split_once(".cold").map_or(&*symbol.name, |(name, _)| name);
    Symbol { name: without_clone_suffix(name).into(), start: symbol.start }
}
