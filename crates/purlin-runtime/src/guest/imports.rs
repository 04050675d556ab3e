//! The symbols that a loaded object takes from others.

use super::dynamic::{
    DT_JMPREL, DT_PLTRELSZ, DT_RELA, DT_RELACOUNT, DT_RELASZ, DT_STRTAB, DT_SYMTAB, DT_VERSYM,
    Dynamic, ENTRY,
};
use super::loader::Object;
use crate::arch::PAGE;
use core::ffi::CStr;
use purlin_format::live::words_of;
use rustix::mm::{MprotectFlags, mprotect};

const DT_VERNEED: u64 = 0x6fff_fffe;
const STB_WEAK: u8 = 2;

/// A reference to a symbol that the object does not define.
pub struct Import<'a> {
    /// The word that the loader fills in.
    pub place: usize,
    /// The type of the relocation.
    pub relocation: u32,
    pub is_weak: bool,
    symbol: usize,
    name: usize,
    tables: Tables<'a>,
}

#[derive(Clone, Copy)]
struct Tables<'a> {
    strings: &'a [u8],
    versions: &'a [u8],
    needed_versions: &'a [u8],
}

fn number<const BYTES: usize>(bytes: &[u8], at: usize) -> Option<usize> {
    let mut word = [0; 8];
    word[..BYTES].copy_from_slice(bytes.get(at..at.checked_add(BYTES)?)?);
    Some(usize::from_le_bytes(word))
}

impl<'a> Import<'a> {
    fn text(&self, offset: usize) -> Option<&'a CStr> {
        CStr::from_bytes_until_nul(self.tables.strings.get(offset..)?).ok()
    }

    pub fn name(&self) -> &'a CStr {
        self.text(self.name).unwrap_or_default()
    }

    pub fn starts_with(&self, prefix: &str) -> bool {
        let name = self.tables.strings.get(self.name..).unwrap_or_default();
        name.starts_with(prefix.as_bytes())
    }

    /// The symbol version that it asks for.
    pub fn version(&self) -> Option<&'a CStr> {
        let wanted = number::<2>(self.tables.versions, 2 * self.symbol)? & 0x7fff;
        // Two linked lists: libraries, and each one's versions.
        let next = |entry: &&'a [u8]| entry.get(number::<4>(entry, 12).filter(|&by| by != 0)?..);
        let libraries = core::iter::successors(Some(self.tables.needed_versions), next);
        let first_version = |library: &'a [u8]| library.get(number::<4>(library, 8)?..);
        let found = libraries
            .flat_map(|library| core::iter::successors(first_version(library), next))
            .find(|version| number::<2>(version, 6).is_some_and(|own| own & 0x7fff == wanted))?;
        self.text(number::<4>(found, 8)?)
    }
}

impl Object<'_> {
    /// One for each relocation, so a symbol may come more than once.
    pub fn imports(&self) -> impl Iterator<Item = Import<'_>> {
        let dynamic = Dynamic::of(self);
        let value = |tag| dynamic.as_ref()?.value(tag);
        let table = |tag| dynamic.as_ref().and_then(|it| it.table(tag)).unwrap_or_default();
        let relocations = |start, size| {
            table(start).get(..value(size).unwrap_or(0)).unwrap_or_default().chunks(ENTRY)
        };
        let symbols = table(DT_SYMTAB);
        let tables = Tables {
            strings: table(DT_STRTAB),
            versions: table(DT_VERSYM),
            needed_versions: table(DT_VERNEED),
        };
        let data = relocations(DT_RELA, DT_RELASZ).skip(value(DT_RELACOUNT).unwrap_or(0));
        data.chain(relocations(DT_JMPREL, DT_PLTRELSZ)).filter_map(move |relocation| {
            let [offset, info] = words_of(relocation)?;
            let symbol = (info >> 32) as usize;
            let &[a, b, c, d, kind, _, 0, 0] = symbols.get(symbol * ENTRY..)?.first_chunk()? else {
                return None;
            };
            (symbol != 0).then_some(Import {
                place: self.bias.wrapping_add(offset as usize),
                relocation: info as u32,
                is_weak: kind >> 4 == STB_WEAK,
                symbol,
                name: u32::from_le_bytes([a, b, c, d]) as usize,
                tables,
            })
        })
    }

    /// What the loader has stored for one of its imports.
    pub fn target_of(&self, import: &Import) -> Option<usize> {
        number::<8>(self.memory_from(import.place)?, 0)
    }

    /// Replaces a word that the loader filled in, also in a page that it then made read-only.
    ///
    /// # Safety
    /// `place` must lie in the object, and the program must work with either word there.
    pub unsafe fn overwrite(&self, place: usize, word: usize) -> Option<()> {
        let pages = place & !(PAGE - 1)..(place + 8).next_multiple_of(PAGE);
        let frozen = self.segments(libc::PT_GNU_RELRO).next().unwrap_or(0..0);
        let is_frozen = (frozen.start & !(PAGE - 1)..frozen.end & !(PAGE - 1)).contains(&place);
        let read_only = is_frozen || !self.is_writable_at_load(place);
        let mut protection = MprotectFlags::READ;
        protection.set(MprotectFlags::EXEC, self.has_code_in(&pages));
        // SAFETY: the caller vouches for the word. The pages get back what the loader gave them.
        unsafe {
            if read_only {
                mprotect(pages.start as _, pages.len(), protection | MprotectFlags::WRITE).ok()?;
            }
            (place as *mut usize).write_unaligned(word);
            if read_only {
                _ = mprotect(pages.start as _, pages.len(), protection);
            }
        }
        Some(())
    }
}
