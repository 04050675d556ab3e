//! What an ELF file says about itself, read without loading it whole.

use super::extents::Extents;
use addr2line::gimli::SectionId;
use object::{Object, ObjectSection, ObjectSymbol, ReadCache, SectionKind, SymbolKind};
use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs::{File, Metadata};
use std::io;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// An executable, a library or a separate debug file.
pub struct Elf {
    pub path: PathBuf,
    pub metadata: Metadata,
    /// Empty if it has none.
    pub build_id: Vec<u8>,
    pub has_dwarf: bool,
    /// The name and CRC-32 of its separate debug file.
    pub debug_link: Option<(PathBuf, u32)>,
    /// The path and build id of the DWARF that it shares with other files (dwz).
    pub shared_dwarf: Option<(PathBuf, Vec<u8>)>,
    contents: ReadCache<File>,
    /// For reads that need not be kept.
    file: File,
}

/// A part of the file that is loaded into memory.
pub struct Section {
    pub addresses: Range<u64>,
    pub is_code: bool,
    offset: u64,
}

/// The function symbol that covers an address.
#[derive(Clone)]
pub struct Symbol {
    pub name: String,
    pub start: u64,
}

impl Elf {
    pub fn open(path: &Path) -> io::Result<Elf> {
        let metadata = path.metadata()?;
        // Opening a FIFO would block.
        if !metadata.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        let opened = File::open(path)?;
        let contents = ReadCache::new(opened.try_clone()?);
        let file = object::File::parse(&contents).map_err(io::Error::other)?;
        let to_path = |bytes| PathBuf::from(OsStr::from_bytes(bytes));
        let build_id = file.build_id().ok().flatten().unwrap_or_default().to_vec();
        let has_dwarf = file
            .section_by_name(".debug_info")
            .is_some_and(|section| section.file_range().is_some());
        let debug_link =
            file.gnu_debuglink().ok().flatten().map(|(name, crc)| (to_path(name), crc));
        let shared_dwarf =
            file.gnu_debugaltlink().ok().flatten().map(|(name, id)| (to_path(name), id.to_vec()));
        Ok(Elf {
            path: path.to_owned(),
            metadata,
            build_id,
            has_dwarf,
            debug_link,
            shared_dwarf,
            contents,
            file: opened,
        })
    }

    pub fn extents(&self) -> Extents {
        object::File::parse(&self.contents).map(|file| Extents::of(&file)).unwrap_or_default()
    }

    pub fn loaded_sections(&self) -> Vec<Section> {
        let Ok(file) = object::File::parse(&self.contents) else { return Vec::new() };
        let loaded =
            file.sections().filter(|section| section.address() > 0).filter_map(|section| {
                let (offset, size) = section.file_range()?;
                let addresses = section.address()..section.address().checked_add(size)?;
                Some(Section { addresses, is_code: section.kind() == SectionKind::Text, offset })
            });
        loaded.collect()
    }

    /// What is loaded at `addresses`, up to the end of the section in which they begin.
    pub fn bytes(&self, sections: &[Section], addresses: Range<u64>) -> Option<Vec<u8>> {
        let section = sections.iter().find(|one| one.addresses.contains(&addresses.start))?;
        let length = addresses.end.min(section.addresses.end).checked_sub(addresses.start)?;
        let offset = section.offset.checked_add(addresses.start - section.addresses.start)?;
        let mut bytes = vec![0; length as usize];
        self.file.read_exact_at(&mut bytes, offset).ok().map(|()| bytes)
    }

    /// A section of DWARF, unless it only tells where variables are.
    pub fn debug_section(&self, id: SectionId) -> Option<Cow<'_, [u8]>> {
        use SectionId::{DebugLoc, DebugLocLists, DebugMacinfo, DebugMacro};
        if matches!(id, DebugLoc | DebugLocLists | DebugMacinfo | DebugMacro) {
            return None;
        }
        let file = object::File::parse(&self.contents).ok()?;
        file.section_by_name(id.name())?.uncompressed_data().ok()
    }

    /// Other modules' functions whose address is a stub in this one, as happens in an executable
    /// that is not position-independent.
    pub fn imports_with_addresses(&self) -> HashMap<u64, String> {
        let Ok(file) = object::File::parse(&self.contents) else {
            return HashMap::new();
        };
        let imports = file.dynamic_symbols().filter(|one| one.is_undefined() && one.address() > 0);
        imports.filter_map(|one| Some((one.address(), one.name().ok()?.to_owned()))).collect()
    }

    /// For each of the ascending addresses, the symbol whose extent holds it. The nearest symbol
    /// will not do: in a stripped file it belongs to some other function.
    pub fn covering_symbols(&self, addresses: &[u64]) -> Vec<Option<Symbol>> {
        let mut best = vec![None; addresses.len()];
        let Ok(file) = object::File::parse(&self.contents) else {
            return vec![None; addresses.len()];
        };
        for symbol in file.symbols().chain(file.dynamic_symbols()) {
            if symbol.kind() != SymbolKind::Text || symbol.is_undefined() {
                continue;
            }
            let start = symbol.address();
            let first = addresses.partition_point(|&address| address < start);
            let end =
                addresses.partition_point(|&address| address < start.saturating_add(symbol.size()));
            for slot in &mut best[first..end] {
                let Ok(name @ [_, ..]) = symbol.name_bytes() else {
                    break;
                };
                // Among aliases, the public spelling: `qsort` before `__GI_qsort`.
                let underscores = name.iter().take_while(|&&byte| byte == b'_').count();
                let candidate = (symbol.size(), symbol.is_local(), underscores, name, start);
                if slot.is_none_or(|held| candidate < held) {
                    *slot = Some(candidate);
                }
            }
        }
        let unversioned = |name: &[u8]| {
            crate::text::from_bytes(name.split(|&byte| byte == b'@').next().unwrap_or(name))
        };
        best.into_iter()
            .map(|slot| slot.map(|(.., name, start)| Symbol { name: unversioned(name), start }))
            .collect()
    }
}
