//! Looking symbols up in the loaded objects' own tables.
//!
//! `dlsym` and `dlopen` wait for any library that is being loaded, whose constructor may be waiting
//! for this thread. They also discard the message that the program's `dlerror` has yet to give.

use super::loader::{self, Object};
use crate::arch::ADDRESS_RELOCATIONS;
use crate::arch::heap::CALL_RELOCATION;
use alloc::vec::Vec;
use core::ffi::CStr;
use core::ops::{ControlFlow, Range};
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;
use purlin_format::live::words_of;

const DT_NEEDED: u64 = 1;
pub(super) const DT_PLTRELSZ: u64 = 2;
const DT_HASH: u64 = 4;
pub(super) const DT_STRTAB: u64 = 5;
pub(super) const DT_SYMTAB: u64 = 6;
pub(super) const DT_RELA: u64 = 7;
pub(super) const DT_RELASZ: u64 = 8;
const DT_SONAME: u64 = 14;
pub(super) const DT_JMPREL: u64 = 23;
const DT_GNU_HASH: u64 = 0x6fff_fef5;
pub(super) const DT_VERSYM: u64 = 0x6fff_fff0;
pub(super) const DT_RELACOUNT: u64 = 0x6fff_fff9;
const STT_FUNC: u64 = 2;
/// The size of a relocation, and of a symbol.
pub(super) const ENTRY: usize = 24;

/// How many objects were loaded with the program.
static FIRST_OBJECTS: AtomicUsize = AtomicUsize::new(0);

pub struct Symbol {
    /// The address of the word that holds its value.
    pub value_at: usize,
    pub code: Range<usize>,
    pub is_function: bool,
    /// False for a version that only old programs get.
    is_current: bool,
}

/// An object's dynamic section.
pub struct Dynamic<'a> {
    object: &'a Object<'a>,
    entries: &'a [u8],
}

impl<'a> Dynamic<'a> {
    pub fn of(object: &'a Object) -> Option<Self> {
        let range = object.segments(libc::PT_DYNAMIC).next()?;
        Some(Self { object, entries: object.memory_from(range.start)?.get(..range.len())? })
    }

    fn values(&self, tag: u64) -> impl Iterator<Item = usize> {
        let entries = self.entries.chunks(16).filter_map(words_of);
        entries.filter_map(move |[key, value]| (key == tag).then_some(value as usize))
    }

    pub(super) fn value(&self, tag: u64) -> Option<usize> {
        self.values(tag).next()
    }

    /// The loader has added the bias unless the segment is read-only.
    pub(super) fn table(&self, tag: u64) -> Option<&'a [u8]> {
        let (object, address) = (self.object, self.value(tag)?);
        object
            .memory_from(address)
            .or_else(|| object.memory_from(address.wrapping_add(object.bias)))
    }

    pub fn name_of(&self, symbol: usize) -> Option<&'a CStr> {
        let [first] = words_of(self.table(DT_SYMTAB)?.get(symbol * ENTRY..)?)?;
        self.text(first as u32 as usize)
    }

    fn text(&self, offset: usize) -> Option<&'a CStr> {
        CStr::from_bytes_until_nul(self.table(DT_STRTAB)?.get(offset..)?).ok()
    }

    fn version_of(&self, symbol: usize) -> Option<u16> {
        Some(u16::from_ne_bytes(*self.table(DT_VERSYM)?.as_chunks().0.get(symbol)?))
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
    pub fn definitions(&self, name: &CStr) -> impl Iterator<Item = Symbol> {
        self.candidates(name).into_iter().flatten().filter_map(move |index| {
            let entry = self.table(DT_SYMTAB)?.get(index * ENTRY..)?;
            let [first, value, size] = words_of(entry)?;
            let start = self.object.bias.wrapping_add(value as usize);
            (first >> 48 != 0 && self.name_of(index)? == name).then(|| Symbol {
                value_at: entry.as_ptr() as usize + 8,
                code: start..start.wrapping_add(size as usize),
                is_function: first >> 32 & 0xf == STT_FUNC,
                is_current: self.version_of(index).is_none_or(|version| version & 0x8000 == 0),
            })
        })
    }

    /// The words that hold a symbol's address, each with the symbol's index.
    pub fn references(&self) -> impl Iterator<Item = (usize, usize)> {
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

impl Object<'_> {
    /// The current version of a function that it exports.
    pub fn function(&self, name: &CStr) -> Option<usize> {
        let dynamic = Dynamic::of(self)?;
        let found = dynamic.definitions(name).find(|it| it.is_function && it.is_current);
        found.map(|symbol| symbol.code.start)
    }

    /// Where the loader has led its references to `name`.
    pub fn binding_of(&self, name: &CStr) -> Option<usize> {
        let dynamic = Dynamic::of(self)?;
        let (place, _) = dynamic.references().find(|it| dynamic.name_of(it.1) == Some(name))?;
        words_of(self.memory_from(place)?).map(|[target]| target as usize)
    }

    /// Whether it was linked with `library`.
    pub fn needs(&self, library: &Object) -> bool {
        let (Some(own), Some(other)) = (Dynamic::of(self), Dynamic::of(library)) else {
            return false;
        };
        let name = other.value(DT_SONAME).and_then(|offset| other.text(offset));
        name.is_some() && own.values(DT_NEEDED).any(|offset| own.text(offset) == name)
    }
}

pub fn prepare() {
    loader::each_object(|_| {
        FIRST_OBJECTS.fetch_add(1, Relaxed);
        ControlFlow::Continue(())
    });
}

/// The first answer of the objects that were loaded with the program.
fn among_first<T>(mut look: impl FnMut(&Object) -> Option<T>) -> Option<T> {
    let (mut left, mut found) = (FIRST_OBJECTS.load(Relaxed), None);
    loader::each_object(|object| {
        (found, left) = (look(object), left.saturating_sub(1));
        let is_done = found.is_some() || left == 0;
        if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    found
}

pub fn was_loaded_with_program(address: usize) -> bool {
    among_first(|object| object.contains(address).then_some(())).is_some()
}

/// The function that an export of ours stands in front of, if that was loaded with the program.
/// The loader then gives it to every caller.
pub fn for_every_caller(name: &CStr) -> Option<usize> {
    let mut is_past_us = false;
    among_first(|object| {
        let found = is_past_us.then(|| object.function(name)).flatten();
        is_past_us |= object.contains(loader::own_address());
        found
    })
}

/// Each definition of a function, but for our own.
pub fn all_functions(name: &CStr) -> Vec<usize> {
    let mut found = Vec::new();
    loader::each_object(|object| {
        found.extend(object.function(name).filter(|&address| !loader::is_own_code(address)));
        ControlFlow::Continue(())
    });
    found
}
