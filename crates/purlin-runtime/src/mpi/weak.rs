//! Programs test for MPI, or for a newer function, through a weak reference. Our exports would
//! make every such test succeed, so the references that only we satisfy are set back to null.

use super::entry::definition;
use crate::arch::{ADDRESS_RELOCATIONS, PAGE};
use crate::guest::loader::{self, Object};
use alloc::ffi::CString;
use alloc::vec::Vec;
use core::ffi::CStr;
use core::ops::{ControlFlow, Range};
use purlin_format::live::words_of;
use rustix::mm::{MprotectFlags, mprotect};

const DT_STRTAB: u64 = 5;
const DT_SYMTAB: u64 = 6;
const DT_RELA: u64 = 7;
const DT_RELASZ: u64 = 8;
const DT_RELACOUNT: u64 = 0x6fff_fff9;
const STB_WEAK: u8 = 2;
/// The size of a relocation, and of a symbol.
const ENTRY: usize = 24;

struct Reference {
    name: CString,
    /// The word that holds our address.
    place: usize,
    read_only: bool,
}

fn find_references(object: &Object, own: &Range<usize>, found: &mut Vec<Reference>) -> Option<()> {
    let dynamic = object.segments(libc::PT_DYNAMIC).next()?;
    let dynamic = object.memory_from(dynamic.start)?.get(..dynamic.len())?;
    let value = |tag| {
        dynamic
            .chunks(16)
            .filter_map(words_of)
            .find_map(|[key, value]| (key == tag).then_some(value as usize))
    };
    // The loader has added the bias unless the segment is read-only.
    let table = |tag| {
        object
            .memory_from(value(tag)?)
            .or_else(|| object.memory_from(value(tag)?.wrapping_add(object.bias)))
    };
    let (strings, symbols) = (table(DT_STRTAB)?, table(DT_SYMTAB)?);
    let relocations = table(DT_RELA)?.get(..value(DT_RELASZ)?)?;
    let protected = object.segments(libc::PT_GNU_RELRO).next().unwrap_or(0..0);

    for relocation in relocations.chunks(ENTRY).skip(value(DT_RELACOUNT).unwrap_or(0)) {
        let [offset, info] = words_of(relocation)?;
        let &[a, b, c, d, kind, _, 0, 0] =
            symbols.get((info >> 32) as usize * ENTRY..)?.first_chunk()?
        else {
            continue;
        };
        if kind >> 4 != STB_WEAK || !ADDRESS_RELOCATIONS.contains(&(info as u32)) {
            continue;
        }
        let place = object.bias.wrapping_add(offset as usize);
        let [target] = words_of(object.memory_from(place)?)?;
        let name =
            CStr::from_bytes_until_nul(strings.get(u32::from_le_bytes([a, b, c, d]) as usize..)?)
                .ok()?;
        let is_mpi = [&b"MPI_"[..], b"PMPI_", b"mpi_"]
            .iter()
            .any(|prefix| name.to_bytes().starts_with(prefix));
        if is_mpi && own.contains(&(target as usize)) && object.is_writable_at_load(place) {
            let read_only =
                (protected.start & !(PAGE - 1)..protected.end & !(PAGE - 1)).contains(&place);
            found.push(Reference { name: name.into(), place, read_only });
        }
    }
    Some(())
}

/// Runs at load time, and again when an MPI library is first used.
pub fn hide_missing_functions() {
    let Some(own) = loader::with_object_at(loader::own_address(), |object| object.span()) else {
        return;
    };
    let mut references = Vec::new();
    loader::each_object(|object| {
        find_references(object, &own, &mut references);
        ControlFlow::Continue(())
    });
    for Reference { name, place, read_only } in references {
        if definition(&name, place).is_some() {
            continue;
        }
        let page = (place & !(PAGE - 1)) as *mut _;
        // SAFETY: the loader wrote this word, and would have written 0 but for us. The page gets
        // back the protection that the loader gave it.
        unsafe {
            if !read_only
                || mprotect(page, PAGE, MprotectFlags::READ | MprotectFlags::WRITE).is_ok()
            {
                (place as *mut usize).write_unaligned(0);
            }
            if read_only {
                _ = mprotect(page, PAGE, MprotectFlags::READ);
            }
        }
    }
}
