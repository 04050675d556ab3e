//! Every function that the installed MPIs export is wrapped, or left out for a stated reason.

use std::collections::BTreeSet;
use std::path::Path;

use crate::support::{Scratch, require_file, require_program};
use crate::words;

/// Patterns without `MPI_`, where `*` is any text. None of these functions communicates, waits,
/// does I/O or makes a communicator.
const LOCAL: &[(&str, &str)] = &[
    ("the tool interface", "T_*"),
    (
        "handle converters, which bindings call themselves",
        "*_c2f *_f2c *_c2f08 *_f082c *_f082f *_f2f08",
    ),
    ("predefined callbacks", "*_FN *_FN_NULL"),
    (
        "datatypes and operations",
        "Type_* Op_* Address Aint_* Get_address Pack_size Pack_external_size Register_datarep",
    ),
    ("info objects and names", "Info_* Comm_get_info *_get_name *_set_name"),
    ("errors", "*rrhandler* Error_string Add_error_*"),
    ("statuses", "Status_set_* Get_count Get_elements* Test_cancelled"),
    ("requests that the program completes itself", "Grequest_*"),
    ("attributes of windows", "Win_*_attr Win_*_keyval"),
    ("Open MPI's helpers for Fortran", "*_F90"),
    ("memory", "Alloc_mem Free_mem"),
    ("clocks", "Wtime Wtick"),
    (
        "questions about the library and the process's place",
        "Get_*version Get_processor_name Initialized Finalized Query_thread Is_thread_main Comm_rank \
         Comm_size Group_rank Group_size",
    ),
];

fn matches(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        None => pattern == name,
        Some((head, tail)) => name
            .strip_prefix(head)
            .is_some_and(|rest| (0..=rest.len()).any(|skipped| matches(tail, &rest[skipped..]))),
    }
}

fn exported_functions(library: &Path) -> BTreeSet<String> {
    let command = words![require_program("nm", "binutils"), "-D", "--defined-only", library];
    let listing = Scratch::new().job(command).succeed().stdout;
    let function = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, "T" | "W" | "i", name] => name.split('@').next().map(str::to_owned),
        _ => None,
    };
    listing.lines().filter_map(function).collect()
}

fn installed(libraries: &[(&str, &str)]) -> BTreeSet<String> {
    let path = |(name, package): &(&str, &str)| {
        require_file(&format!("/usr/lib/x86_64-linux-gnu/{name}"), package)
    };
    libraries.iter().flat_map(|library| exported_functions(&path(library))).collect()
}

#[test]
fn every_c_function_is_wrapped_or_local() {
    let ours = exported_functions(&Scratch::new().runtime_library());
    let theirs = installed(&[("libmpi.so.40", "libopenmpi3"), ("libmpich.so.12", "libmpich12")]);
    let is_local = |name: &str| {
        let mut patterns = LOCAL.iter().flat_map(|(_reason, patterns)| patterns.split_whitespace());
        patterns.any(|pattern| matches(pattern, name.trim_end_matches("_c")))
    };
    let functions: Vec<&str> = theirs.iter().filter_map(|name| name.strip_prefix("MPI_")).collect();
    assert!(functions.len() > 600, "MPI 4 has more than {} functions", functions.len());
    let is_wrapped = |name: &str| {
        ["MPI_", "PMPI_"].iter().all(|prefix| ours.contains(&format!("{prefix}{name}")))
    };
    let missing: Vec<_> =
        functions.into_iter().filter(|name| !is_wrapped(name) && !is_local(name)).collect();
    assert!(missing.is_empty(), "neither wrapped nor known to be local: {missing:?}");
    assert!(!ours.contains("MPI_Get_version"), "mpi4py would take us for an MPI");
}

#[test]
fn every_fortran_entry_of_a_wrapped_function_is_wrapped() {
    let ours = exported_functions(&Scratch::new().runtime_library());
    let wrapped: BTreeSet<String> =
        ours.iter().filter_map(|name| Some(name.strip_prefix('P')?.to_lowercase())).collect();
    let theirs = installed(&[
        ("libmpi_mpifh.so.40", "libopenmpi3"),
        ("libmpi_usempif08.so.40", "libopenmpi3"),
        ("libmpichfort.so.12", "libmpich12"),
    ]);
    let suffixes = ["_", "_cptr_", "_f08_", "_f08ts_", "_f08_large_", "_f08ts_large_"];
    let spellings =
        wrapped.iter().flat_map(|name| suffixes.map(|suffix| format!("{name}{suffix}")));
    let entries: Vec<String> = spellings.filter(|name| theirs.contains(name)).collect();
    assert!(entries.len() > 600, "only {} entries", entries.len());
    let missing: Vec<_> = entries.iter().filter(|name| !ours.contains(*name)).collect();
    assert!(missing.is_empty(), "these would lose their caller's line: {missing:?}");
}

/// Any other name could take the place of one of the program's own.
#[test]
fn nothing_else_is_exported() {
    let ours = exported_functions(&Scratch::new().runtime_library());
    let is_ours = |name: &&String| {
        ["mpi", "pmpi", "purlin"].iter().any(|prefix| name.to_lowercase().starts_with(prefix))
            || crate::heap::EXPORTS.split(' ').any(|export| export == *name)
            || crate::sampling::EXPORTS.split(' ').any(|export| export == *name)
            || crate::threads::is_export(name)
            || crate::user::is_export(name)
            || crate::compiler::EXPORTS.split(' ').any(|export| export == *name)
            || crate::io::EXPORTS.split(' ').any(|export| export == *name)
    };
    let others: Vec<_> = ours.iter().filter(|name| !is_ours(name)).collect();
    // These tell how processes start and end, and when addresses lose their meaning.
    let expected = "_Exit __libc_start_main _exit dlclose wait wait3 wait4 waitid waitpid";
    assert_eq!(others, expected.split(' ').collect::<Vec<_>>());
}
