//! The names and source positions of regions that are known by an address, kept in the run
//! directory.

use super::declarations::declarations;
use super::loops::sources_of;
use super::module::{files_of, line_loader};
use super::store::{Store, key};
use super::{ModuleId, Trouble, dwarf};
use crate::text;
use purlin_format::demangle::{demangle, demangle_fortran, without_clone_suffix};
use purlin_format::loops::LoopCode;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;
use std::path::Path;

/// The function at an address. Code that was inlined there does not count.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definition {
    /// Its symbol, as the linker knows it.
    pub symbol: Option<String>,
    /// Its demangled name.
    pub name: Option<String>,
    /// Its source file.
    pub file: Option<String>,
    /// The line that defines it, or the address's own line if that is not the function's start.
    pub line: Option<u32>,
}

impl Definition {
    fn detail(&self) -> (bool, bool) {
        (self.name.is_some(), self.line.is_some())
    }
}

/// The stored definitions of one run directory.
pub struct DefinitionCache(Store<BTreeMap<String, BTreeMap<u64, Definition>>>);

impl DefinitionCache {
    /// Reads what the directory holds. A damaged file counts as empty.
    pub fn load(directory: &Path) -> DefinitionCache {
        DefinitionCache(Store::load(directory, "definitions"))
    }

    /// Whether a file was there that could not be used.
    pub fn was_damaged(&self) -> bool {
        self.0.damaged
    }

    /// What is known of the ascending `addresses`; with trouble, some are missing. Those without
    /// a line are looked up again, and keep the better answer.
    pub fn resolve(
        &mut self,
        module: &ModuleId,
        addresses: &[u64],
    ) -> (&BTreeMap<u64, Definition>, Option<Trouble>) {
        let stored = self.0.entries.entry(key(module)).or_default();
        let is_open = |address: &u64| stored.get(address).is_none_or(|known| known.line.is_none());
        let open: Vec<u64> = addresses.iter().copied().filter(is_open).collect();
        let mut trouble = None;
        match (!open.is_empty()).then(|| look_up(module, &open)) {
            Some(Ok(found)) => {
                for (address, fresh) in open.into_iter().zip(found) {
                    if stored.get(&address).is_none_or(|known| fresh.detail() > known.detail()) {
                        stored.insert(address, fresh);
                        self.0.changed = true;
                    }
                }
            }
            Some(Err(why)) if open.iter().any(|at| !stored.contains_key(at)) => trouble = Some(why),
            _ => {}
        }
        (stored, trouble)
    }

    /// The file and line of each loop, by its header. The headers must ascend.
    pub fn loop_lines(
        &mut self,
        module: &ModuleId,
        mut loops: Vec<&LoopCode>,
    ) -> BTreeMap<u64, Definition> {
        if loops.is_empty() {
            return BTreeMap::new();
        }
        // A function may start with a loop, so they are kept apart.
        let stored = self.0.entries.entry(key(module) + " loops").or_default();
        loops.retain(|code| !stored.contains_key(&code.header));
        for (code, source) in loops.iter().zip(sources_of(module, &loops).unwrap_or_default()) {
            let (file, line) = source.map(|source| (source.file, source.line)).unzip();
            stored.insert(code.header, Definition { file, line, ..Definition::default() });
            self.0.changed = true;
        }
        stored.clone()
    }

    /// Replaces the file atomically, if anything new was learnt.
    pub fn store(&mut self) -> io::Result<()> {
        self.0.store()
    }
}

fn look_up(module: &ModuleId, addresses: &[u64]) -> Result<Vec<Definition>, Trouble> {
    let files = files_of(module, &[])?;
    let lines = line_loader(&files);
    let symbols: Vec<_> = files.iter().map(|file| file.covering_symbols(addresses)).collect();
    let imports = files.first().map(|file| file.imports_with_addresses()).unwrap_or_default();
    let declared = declarations(&files, addresses);
    let found = addresses.iter().zip(declared).enumerate().map(|(index, (&address, declared))| {
        let covering = symbols.iter().find_map(|of_file| of_file[index].as_ref());
        let symbol = covering.map(|symbol| &symbol.name).or(imports.get(&address));
        let is_start = covering.is_none_or(|symbol| symbol.start == address);
        let lines = lines.as_ref().filter(|lines| dwarf::describes(lines, address, covering));
        let frames = dwarf::frames_at(address, lines, None);
        let frame = if is_start { frames.last() } else { frames.first() };
        let frame = frame.cloned().unwrap_or_default();
        let is_fortran = lines.is_some_and(|lines| dwarf::is_fortran_at(address, lines));
        let spell = if is_fortran { demangle_fortran } else { demangle };
        let file = frame.file.as_deref().map(text::base_name);
        let declared = declared.filter(|(name, _)| is_start && file == Some(name));
        Definition {
            symbol: symbol.cloned(),
            name: symbol.map(|symbol| spell(without_clone_suffix(symbol))).or(frame.function),
            line: declared.map(|(_, line)| line).or(frame.line),
            file: frame.file,
        }
    });
    Ok(found.collect())
}
