//! The function that holds each of a module's addresses, kept in the run directory.

use super::elf::{Elf, Symbol};
use super::extents::{Extents, Stretch};
use super::module::{files_of, line_loader};
use super::store::{Store, key};
use super::{ModuleId, Trouble, dwarf};
use crate::text;
use purlin_format::demangle::demangle;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::Path;

pub(crate) const STUBS: &str = "[plt]";

/// A function, or a stretch of code that stands in for one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    /// Its demangled symbol, or `[plt]`; none if it has no symbol.
    pub name: Option<String>,
    /// Its first address in the file; none for stubs.
    pub start: Option<u64>,
    /// The source file of its first instruction.
    pub file: Option<String>,
    /// The line of that instruction.
    pub line: Option<u32>,
    /// Those of the addresses asked for that it holds.
    pub addresses: Vec<u64>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Entry {
    /// Debug information was at hand, so another look would find nothing new.
    is_final: bool,
    functions: Vec<Function>,
}

/// The stored functions of one run directory.
pub struct FunctionCache(Store<BTreeMap<String, Entry>>);

impl FunctionCache {
    /// Reads what the directory holds. A damaged file counts as empty.
    pub fn load(directory: &Path) -> FunctionCache {
        FunctionCache(Store::load(directory, "functions"))
    }

    /// Whether a file was there that could not be used.
    pub fn was_damaged(&self) -> bool {
        self.0.damaged
    }

    /// The functions that hold the ascending `addresses`; with trouble, only some or none.
    pub fn resolve(
        &mut self,
        module: &ModuleId,
        addresses: &[u64],
    ) -> (&[Function], Option<Trouble>) {
        let stored = self.0.entries.entry(key(module)).or_default();
        let known: HashSet<_> = stored.functions.iter().flat_map(|one| &one.addresses).collect();
        let is_whole = addresses.iter().all(|address| known.contains(address));
        let mut trouble = None;
        if !(is_whole && stored.is_final) {
            match look_up(module, addresses) {
                Ok(fresh) if !is_whole || fresh.detail() > stored.detail() => {
                    *stored = fresh;
                    self.0.changed = true;
                }
                Ok(_) => {}
                Err(why) => trouble = Some(why).filter(|_| !is_whole),
            }
        }
        (&stored.functions, trouble)
    }

    /// Replaces the file atomically, if anything new was learnt.
    pub fn store(&mut self) -> io::Result<()> {
        self.0.store()
    }
}

impl Entry {
    /// A binary may have been stripped since, which keeps its build id.
    fn detail(&self) -> (bool, usize) {
        let named = self.functions.iter().filter(|function| function.name.is_some());
        (self.is_final, named.map(|function| function.addresses.len()).sum())
    }
}

fn look_up(module: &ModuleId, addresses: &[u64]) -> Result<Entry, Trouble> {
    let files = files_of(module, &[])?;
    let lines = line_loader(&files);
    let symbols: Vec<_> = files.iter().map(|file| file.covering_symbols(addresses)).collect();
    let mut extents: Option<Extents> = None;
    let mut functions: BTreeMap<(Option<u64>, bool), Function> = BTreeMap::new();
    for (index, &address) in addresses.iter().enumerate() {
        let covering = symbols.iter().find_map(|of_file| of_file[index].as_ref());
        let (start, symbol) = match covering {
            Some(Symbol { name, start }) => (Some(*start), Some(name.as_bytes())),
            None => {
                let read = || files.first().map(Elf::extents).unwrap_or_default();
                match extents.get_or_insert_with(read).at(address) {
                    Stretch::Stubs => (None, Some(STUBS.as_bytes())),
                    Stretch::Function(start, label) => (Some(start), label),
                    Stretch::Gap(start) => (Some(start), None),
                }
            }
        };
        let function = functions.entry((start, symbol.is_some())).or_insert_with(|| {
            // A gap may begin in the padding of the function before it.
            let source = start.filter(|_| symbol.is_some());
            let lines = lines.as_ref().filter(|lines| dwarf::describes(lines, address, covering));
            let frame = source.and_then(|at| dwarf::frames_at(at, lines, None).pop());
            let frame = frame.unwrap_or_default();
            Function {
                name: symbol.map(|name| demangle(&text::from_bytes(name))),
                start,
                file: frame.file,
                line: frame.line,
                addresses: Vec::new(),
            }
        });
        function.addresses.push(address);
    }
    Ok(Entry { is_final: lines.is_some(), functions: functions.into_values().collect() })
}
