//! Where the functions of a file begin and end when no symbol says so.

use addr2line::gimli::{self, CieOrFde, UnwindSection};
use object::{Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};
use std::collections::HashMap;
use std::ops::Range;

/// The seams in a file's code.
#[derive(Default)]
pub struct Extents {
    /// The ranges that `.eh_frame` describes, ascending.
    unwindable: Vec<Range<u64>>,
    /// The ends of those ranges, of symbols and of sections, and the sections' starts; ascending.
    seams: Vec<u64>,
    /// The sections of linker stubs.
    stubs: Vec<Range<u64>>,
    /// Symbols without a size, as assembly often leaves them.
    labels: HashMap<u64, Vec<u8>>,
}

/// A stretch of code that no symbol covers.
#[derive(Debug, PartialEq, Eq)]
pub enum Stretch<'a> {
    /// The stubs through which the file calls other files.
    Stubs,
    /// One function, with the symbol at its very start if there is one.
    Function(u64, Option<&'a [u8]>),
    /// Code between two known functions, from this address on.
    Gap(u64),
}

impl Extents {
    pub fn of<'data>(file: &impl Object<'data>) -> Extents {
        let mut extents = Extents { unwindable: unwindable(file), ..Extents::default() };
        extents.unwindable.sort_by_key(|range| range.start);
        extents.seams.extend(extents.unwindable.iter().map(|range| range.end));
        for section in file.sections().filter(|section| section.kind() == SectionKind::Text) {
            let range = section.address()..section.address().saturating_add(section.size());
            extents.seams.extend([range.start, range.end]);
            if section.name().is_ok_and(|name| name.starts_with(".plt") || name == ".iplt") {
                extents.stubs.push(range);
            }
        }
        let symbols = file.symbols().chain(file.dynamic_symbols());
        for symbol in symbols.filter(|symbol| symbol.kind() == SymbolKind::Text) {
            extents.seams.push(symbol.address().saturating_add(symbol.size()));
            if let (0, Ok(name @ [_, ..])) = (symbol.size(), symbol.name_bytes()) {
                extents.labels.entry(symbol.address()).or_insert_with(|| name.into());
            }
        }
        extents.seams.sort_unstable();
        extents
    }

    pub fn at(&self, address: u64) -> Stretch<'_> {
        if self.stubs.iter().any(|range| range.contains(&address)) {
            return Stretch::Stubs;
        }
        let before = self.unwindable.partition_point(|range| range.start <= address);
        match self.unwindable[..before].last().filter(|range| range.contains(&address)) {
            Some(range) => {
                Stretch::Function(range.start, self.labels.get(&range.start).map(Vec::as_slice))
            }
            None => {
                let before = self.seams.partition_point(|&seam| seam <= address);
                Stretch::Gap(self.seams[..before].last().copied().unwrap_or(0))
            }
        }
    }
}

fn unwindable<'data>(file: &impl Object<'data>) -> Vec<Range<u64>> {
    let Some(section) = file.section_by_name(".eh_frame") else {
        return Vec::new();
    };
    let frames = gimli::EhFrame::new(section.data().unwrap_or_default(), gimli::LittleEndian);
    let bases = gimli::BaseAddresses::default().set_eh_frame(section.address());
    let mut entries = frames.entries(&bases);
    let mut ranges = Vec::new();
    while let Ok(Some(entry)) = entries.next() {
        if let CieOrFde::Fde(partial) = entry
            && let Ok(entry) = partial.parse(gimli::EhFrame::cie_from_offset)
        {
            ranges.push(entry.initial_address()..entry.end_address());
        }
    }
    ranges
}
