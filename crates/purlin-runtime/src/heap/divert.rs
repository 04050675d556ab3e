//! Leading the program's calls of a library function to an entry point of ours.
//!
//! An exported `malloc` or `new` would be there without `--heap` too: it would displace a
//! plug-in's own `new`, make linkers drop an allocator that is named after us, and miss one that
//! is named before. So the definition's symbol is given our address, which serves all later
//! look-ups, and the references that the loader has already filled in are rewritten.

use crate::arch::heap::CALL_RELOCATION;
use crate::arch::{ADDRESS_RELOCATIONS, PAGE};
use crate::guest::loader::{self, Object};
use alloc::vec::Vec;
use core::ffi::CStr;
use core::ops::{ControlFlow, Range};
use purlin_format::live::words_of;
use rustix::mm::{MprotectFlags, mprotect};

const DT_PLTRELSZ: u64 = 2;
const DT_HASH: u64 = 4;
const DT_STRTAB: u64 = 5;
const DT_SYMTAB: u64 = 6;
const DT_RELA: u64 = 7;
const DT_RELASZ: u64 = 8;
const DT_JMPREL: u64 = 23;
const DT_GNU_HASH: u64 = 0x6fff_fef5;
const DT_RELACOUNT: u64 = 0x6fff_fff9;
const STT_FUNC: u64 = 2;
/// The size of a relocation, and of a symbol.
const ENTRY: usize = 24;

/// The definition that the loader gives the program for a name.
pub struct Definition {
    pub code: Range<usize>,
    /// False in the executable, whose own calls use no symbol, and for an indirect function.
    pub can_be_diverted: bool,
}

/// A function, and the address that is to take its place.
pub struct Diversion {
    pub name: &'static CStr,
    pub from: usize,
    pub to: usize,
}

struct Symbol {
    /// The address of the word that holds its value.
    value_at: usize,
    code: Range<usize>,
    is_function: bool,
}

/// An object's dynamic section.
struct Dynamic<'a> {
    object: &'a Object<'a>,
    entries: &'a [u8],
}

impl<'a> Dynamic<'a> {
    fn of(object: &'a Object) -> Option<Self> {
        let range = object.segments(libc::PT_DYNAMIC).next()?;
        Some(Self { object, entries: object.memory_from(range.start)?.get(..range.len())? })
    }

    fn value(&self, tag: u64) -> Option<usize> {
        let mut entries = self.entries.chunks(16).filter_map(words_of);
        entries.find_map(|[key, value]| (key == tag).then_some(value as usize))
    }

    /// The loader has added the bias unless the segment is read-only.
    fn table(&self, tag: u64) -> Option<&'a [u8]> {
        let (object, address) = (self.object, self.value(tag)?);
        object
            .memory_from(address)
            .or_else(|| object.memory_from(address.wrapping_add(object.bias)))
    }

    fn name_of(&self, symbol: usize) -> Option<&'a CStr> {
        let [first] = words_of(self.table(DT_SYMTAB)?.get(symbol * ENTRY..)?)?;
        CStr::from_bytes_until_nul(self.table(DT_STRTAB)?.get(first as u32 as usize..)?).ok()
    }

    /// The symbols among which `name` is, if the object has it.
    fn candidates(&self, name: &CStr) -> Option<Range<usize>> {
        let number = |table: &[u8], index: usize| {
            Some(u32::from_ne_bytes(*table.as_chunks().0.get(index)?) as usize)
        };
        let Some(table) = self.table(DT_GNU_HASH) else {
            return Some(0..number(self.table(DT_HASH)?, 1)?);
        };
        let step = |hash: u32, &byte: &u8| hash.wrapping_mul(33).wrapping_add(byte.into());
        let hash = name.to_bytes().iter().fold(5381, step) as usize;
        let (buckets, first_hashed) = (number(table, 0)?, number(table, 1)?);
        let buckets_at = 4 + 2 * number(table, 2)?;
        let first = number(table, buckets_at + hash.checked_rem(buckets)?)?;
        let chain = buckets_at + buckets + first.checked_sub(first_hashed)?;
        let others = (chain..).map_while(|at| number(table, at)).position(|link| link & 1 == 1)?;
        Some(first..first + others + 1)
    }

    /// Each version of `name` that the object defines.
    fn definitions(&self, name: &CStr) -> impl Iterator<Item = Symbol> {
        self.candidates(name).into_iter().flatten().filter_map(move |index| {
            let entry = self.table(DT_SYMTAB)?.get(index * ENTRY..)?;
            let [first, value, size] = words_of(entry)?;
            let start = self.object.bias.wrapping_add(value as usize);
            (first >> 48 != 0 && self.name_of(index)? == name).then(|| Symbol {
                value_at: entry.as_ptr() as usize + 8,
                code: start..start.wrapping_add(size as usize),
                is_function: first >> 32 & 0xf == STT_FUNC,
            })
        })
    }

    /// The words that hold a symbol's address, each with the symbol's index.
    fn references(&self) -> impl Iterator<Item = (usize, usize)> {
        let list = |tag, size| Some(self.table(tag)?.get(..self.value(size)?)?.chunks(ENTRY));
        let relative = self.value(DT_RELACOUNT).unwrap_or(0);
        let data = list(DT_RELA, DT_RELASZ).map(|all| all.skip(relative)).into_iter().flatten();
        let all = data.chain(list(DT_JMPREL, DT_PLTRELSZ).into_iter().flatten());
        all.filter_map(words_of).filter_map(|[offset, info]| {
            let kind = info as u32;
            (kind == CALL_RELOCATION || ADDRESS_RELOCATIONS.contains(&kind))
                .then(|| (self.object.bias.wrapping_add(offset as usize), (info >> 32) as usize))
        })
    }
}

/// Looks `name` up as the loader does. `dlsym` may give a stub in the executable instead.
pub fn find(name: &CStr) -> Option<Definition> {
    let mut found = None;
    loader::each_object(|object| {
        let symbol = Dynamic::of(object).and_then(|dynamic| dynamic.definitions(name).last());
        found = symbol.map(|symbol| Definition {
            code: symbol.code,
            can_be_diverted: symbol.is_function && !object.name.is_empty(),
        });
        if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    found
}

/// Says whether every word could be written.
pub fn divert(diversions: &[Diversion]) -> bool {
    let mut complete = true;
    loader::each_object(|object| {
        let Some(dynamic) = Dynamic::of(object) else { return ControlFlow::Continue(()) };
        let mut changes = Vec::new();
        for Diversion { name, from, to } in diversions {
            let symbols = dynamic.definitions(name).filter(|symbol| symbol.code.start == *from);
            changes.extend(symbols.map(|symbol| (symbol.value_at, to.wrapping_sub(object.bias))));
        }
        changes.extend(dynamic.references().filter_map(|(place, symbol)| {
            let [target] = words_of(object.memory_from(place)?)?;
            let is_meant = |diversion: &&Diversion| {
                diversion.from == target as usize && dynamic.name_of(symbol) == Some(diversion.name)
            };
            Some((place, diversions.iter().find(is_meant)?.to))
        }));
        for (place, word) in changes {
            // SAFETY: our entry points do what the functions do whose addresses these words hold.
            complete &= unsafe { overwrite(object, place, word) }.is_some();
        }
        ControlFlow::Continue(())
    });
    complete
}

/// # Safety
/// `place` must lie in `object`, and the program must work with either word there.
unsafe fn overwrite(object: &Object, place: usize, word: usize) -> Option<()> {
    let pages = place & !(PAGE - 1)..(place + 8).next_multiple_of(PAGE);
    let frozen = object.segments(libc::PT_GNU_RELRO).next().unwrap_or(0..0);
    let is_frozen = (frozen.start & !(PAGE - 1)..frozen.end & !(PAGE - 1)).contains(&place);
    let read_only = is_frozen || !object.is_writable_at_load(place);
    let mut protection = MprotectFlags::READ;
    protection.set(MprotectFlags::EXEC, object.has_code_in(&pages));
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
