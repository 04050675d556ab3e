//! Programs test for MPI or OpenMP, or for a newer function, through a weak reference. Our exports would
//! make every such test succeed, so the references that only we satisfy are set back to null.

use crate::arch::{ADDRESS_RELOCATIONS, PAGE};
use crate::guest::imports::Import;
use crate::guest::loader::{self, Object, definition};
use alloc::ffi::CString;
use alloc::vec::Vec;
use core::ops::{ControlFlow, Range};
use rustix::mm::{MprotectFlags, mprotect};

/// How the names begin of our exports that a process may otherwise lack.
const OPTIONAL: &[&str] = &[
    "MPI_",
    "PMPI_",
    "mpi_",
    "GOMP_",
    "omp",
    "pthread_",
    "execveat",
    "_Fork",
    "__isoc23_",
    "aio_return",
    "copy_file_range",
    "preadv",
    "pwritev",
];

struct Reference {
    name: CString,
    /// The word that holds our address.
    place: usize,
    read_only: bool,
}

fn find_references(object: &Object, own: &Range<usize>, found: &mut Vec<Reference>) {
    let protected = object.segments(libc::PT_GNU_RELRO).next().unwrap_or(0..0);
    for import @ Import { place, .. } in object.imports() {
        if import.is_weak
            && ADDRESS_RELOCATIONS.contains(&import.relocation)
            && OPTIONAL.iter().any(|prefix| import.starts_with(prefix))
            && object.target_of(&import).is_some_and(|target| own.contains(&target))
            && object.is_writable_at_load(place)
        {
            let read_only =
                (protected.start & !(PAGE - 1)..protected.end & !(PAGE - 1)).contains(&place);
            found.push(Reference { name: import.name().into(), place, read_only });
        }
    }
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
