//! Programs test for MPI or OpenMP, or for a newer function, through a weak reference. Our exports would
//! make every such test succeed, so the references that only we satisfy are set back to null.

use crate::arch::ADDRESS_RELOCATIONS;
use crate::guest::imports::Import;
use crate::guest::loader::{self, Object, definition};
use alloc::ffi::CString;
use alloc::vec::Vec;
use core::ops::{ControlFlow, Range};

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
}

fn find_references(object: &Object, own: &Range<usize>, found: &mut Vec<Reference>) {
    for import @ Import { place, .. } in object.imports() {
        if import.is_weak
            && ADDRESS_RELOCATIONS.contains(&import.relocation)
            && OPTIONAL.iter().any(|prefix| import.starts_with(prefix))
            && object.target_of(&import).is_some_and(|target| own.contains(&target))
            && object.is_writable_at_load(place)
        {
            found.push(Reference { name: import.name().into(), place });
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
    for Reference { name, place } in references {
        if definition(&name, place).is_none() {
            // SAFETY: the loader wrote this word, and would have written 0 but for us.
            loader::with_object_at(place, |object| unsafe { object.overwrite(place, 0) });
        }
    }
}
