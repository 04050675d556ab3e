//! What only a module's file can tell about its loops, kept in the run directory.

use super::module::{files_of, line_loader};
use super::store::{Store, key};
use super::{IndirectJump, ModuleId, dwarf, jump_tables};
use addr2line::Loader;
use addr2line::gimli::ReaderOffset;
use purlin_format::loops::LoopCode;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::rc::Rc;

/// Where the source has a loop.
#[derive(Clone, Serialize, Deserialize)]
pub struct LoopSource {
    /// The path from the debug information.
    pub file: String,
    /// Its first line.
    pub line: u32,
    /// Its last line that has code.
    pub last_line: u32,
    /// The function that it is written in, if that was inlined.
    pub inlined_from: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct Entry {
    /// The targets of indirect jumps, by the jump's end.
    tables: BTreeMap<u64, Vec<u64>>,
    /// By header, with the bytes of its code: more of a running job's loop may run later.
    sources: BTreeMap<u64, (u64, Option<LoopSource>)>,
}

/// The stored jump tables and lines of one run directory.
pub struct LoopCache(Store<BTreeMap<String, Entry>>);

impl LoopCache {
    /// Reads what the directory holds. A damaged file counts as empty.
    pub fn load(directory: &Path) -> LoopCache {
        LoopCache(Store::load(directory, "loops"))
    }

    /// Whether a file was there that could not be used.
    pub fn was_damaged(&self) -> bool {
        self.0.damaged
    }

    /// The possible targets of those jumps that go through a table, by the jump's end.
    pub fn tables(&mut self, module: &ModuleId, jumps: &[IndirectJump]) -> BTreeMap<u64, Vec<u64>> {
        let stored = &mut self.0.entries.entry(key(module)).or_default().tables;
        if jumps.iter().any(|jump| !stored.contains_key(&jump.end))
            && let Ok(files) = files_of(module, &[])
            && let Some(found) = files.iter().find_map(|file| jump_tables::read(file, jumps))
        {
            stored.extend(found);
            self.0.changed = true;
        }
        stored.clone()
    }

    /// The place of each loop in the source.
    pub fn sources(&mut self, module: &ModuleId, loops: Vec<LoopCode>) -> Vec<Option<LoopSource>> {
        let stored = &mut self.0.entries.entry(key(module)).or_default().sources;
        let size =
            |code: &LoopCode| code.ranges.iter().map(|range| range.end - range.start).sum::<u64>();
        let is_open =
            |code: &&LoopCode| stored.get(&code.header).is_none_or(|old| old.0 != size(code));
        let mut open: Vec<&LoopCode> = loops.iter().filter(is_open).collect();
        open.sort_unstable_by_key(|code| code.header);
        if let Some(sources) = sources_of(module, &open) {
            for (code, source) in open.into_iter().zip(sources) {
                stored.insert(code.header, (size(code), source));
            }
            self.0.changed = true;
        }
        loops.iter().map(|code| stored.get(&code.header)?.1.clone()).collect()
    }

    /// Replaces the file atomically, if anything new was learnt.
    pub fn store(&mut self) -> io::Result<()> {
        self.0.store()
    }
}

/// The places of loops with ascending headers. None if there are none, or the module has no lines.
pub(super) fn sources_of(
    module: &ModuleId,
    loops: &[&LoopCode],
) -> Option<Vec<Option<LoopSource>>> {
    loops.first()?;
    let files = files_of(module, &[]).ok()?;
    let loader = line_loader(&files)?;
    let headers: Vec<u64> = loops.iter().map(|code| code.header).collect();
    let symbols: Vec<_> = files.iter().map(|file| file.covering_symbols(&headers)).collect();
    let mut lines = Lines { loader: &loader, known: FxHashMap::default() };
    let sources = loops.iter().enumerate().map(|(index, code)| {
        let symbol = symbols.iter().find_map(|of_file| of_file[index].as_ref());
        dwarf::describes(&loader, code.header, symbol).then(|| lines.source(code))?
    });
    Some(sources.collect())
}

/// An instruction's place in one of the functions that are inlined into each other there.
#[derive(Clone, Copy)]
struct Level<'a> {
    /// Tells this inlined copy from all others.
    copy: Option<u64>,
    place: Option<(&'a str, u32)>,
}

struct Lines<'a> {
    loader: &'a Loader,
    known: FxHashMap<u64, Rc<[Level<'a>]>>,
}

impl<'a> Lines<'a> {
    /// Innermost first.
    fn levels(&mut self, address: u64) -> Rc<[Level<'a>]> {
        let loader = self.loader;
        let look_up = || {
            let mut frames = loader.find_frames(address).ok();
            let levels = std::iter::from_fn(|| frames.as_mut()?.next().ok()?).map(|frame| Level {
                copy: frame.dw_die_offset.map(|offset| offset.0.into_u64()),
                place: frame.location.and_then(|at| at.file.zip(at.line.filter(|&line| line > 0))),
            });
            levels.collect()
        };
        self.known.entry(address).or_insert_with(look_up).clone()
    }

    fn source(&mut self, code: &LoopCode) -> Option<LoopSource> {
        let (loader, mut rows) = (self.loader, Vec::new());
        for range in &code.ranges {
            for (start, length, _) in loader.find_location_range(range.start, range.end).ok()? {
                let part = start.max(range.start)..start.saturating_add(length).min(range.end);
                rows.push((self.levels(part.start), part.end.saturating_sub(part.start)));
            }
        }
        rows.retain(|(levels, _)| levels.iter().any(|level| level.place.is_some()));

        // The loop is written in the function that has its branches, and most of its code.
        let branches =
            code.tests.iter().chain(&code.exits).chain(&code.latches).chain([&code.header]);
        let branches = branches.map(|&address| (address, self.levels(address)));
        let mut branches: Vec<_> =
            branches.filter(|(_, all)| all.first().is_some_and(|at| at.place.is_some())).collect();
        branches.truncate((code.tests.len() + code.exits.len()).max(1));
        let (address, levels) = branches.into_iter().min_by_key(|(_, levels)| levels.len())?;
        let all: u64 = rows.iter().map(|(_, bytes)| bytes).sum();
        let has_most = |level: &Level| {
            let own = rows.iter().filter(|(row, _)| row.iter().any(|one| one.copy == level.copy));
            2 * own.map(|(_, bytes)| bytes).sum::<u64>() >= all
        };
        let depth = levels.iter().position(has_most).unwrap_or(levels.len() - 1);
        let (copy, (file, _)) = (levels[depth].copy, levels[depth].place?);
        let line_of = |levels: &[Level]| {
            let (path, line) = levels.iter().find(|level| level.copy == copy)?.place?;
            (path == file).then_some(line)
        };

        let lines = || rows.iter().filter_map(|(levels, _)| line_of(levels));
        let (least, last_line) = (lines().min()?, lines().max()?);
        // An optimiser moves code from earlier lines into a loop. The test tells where the loop
        // begins, unless it is at the end, as in `do ... while`.
        let test = code.tests.iter().filter_map(|&test| line_of(&self.levels(test))).min();
        let line = test.filter(|&test| test < last_line).unwrap_or(least);
        let mut frames = dwarf::frames_at(address, Some(loader), None);
        frames.pop();
        let inlined_from = frames.into_iter().nth(depth).and_then(|frame| frame.function);
        Some(LoopSource { file: file.into(), line, last_line, inlined_from })
    }
}
