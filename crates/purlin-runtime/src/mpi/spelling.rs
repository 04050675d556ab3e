//! The symbols by which a program can call one MPI function. The build script shares this file.

use alloc::format;
use alloc::string::String;

/// The number of spellings. The first [`C_SPELLINGS`] are C's, the rest Fortran's.
pub const SPELLINGS: usize = 11;
/// `MPI_X` and `PMPI_X`. Open MPI's Fortran bindings call only the second.
pub const C_SPELLINGS: usize = 2;

/// One spelling of a function such as `MPI_Send` or `MPI_Send_c`, if any library uses it.
pub fn symbol(name: &str, spelling: usize) -> Option<String> {
    let large = name.strip_suffix("_c");
    let lower = large.unwrap_or(name).to_ascii_lowercase();
    let takes_c_pointer =
        matches!(name, "MPI_Win_allocate" | "MPI_Win_allocate_shared" | "MPI_Win_shared_query");
    Some(match (spelling, large) {
        (0, _) => name.into(),
        (1, _) => format!("P{name}"),
        (2, None) => format!("{lower}_"),
        (3, None) => lower,
        (4, None) => format!("{lower}__"),
        (5, None) => name.to_ascii_uppercase(),
        (6, None) => format!("{lower}_f08_"),
        (7, None) => format!("{lower}_f08ts_"),
        (8, None) => format!("{name}_f"),
        (9, None) => format!("{name}_f08"),
        (10, None) if takes_c_pointer => format!("{lower}_cptr_"),
        (2, Some(_)) => format!("{lower}_f08_large_"),
        (3, Some(_)) => format!("{lower}_f08ts_large_"),
        (4, Some(_)) => format!("{lower}_c_f08_"),
        (5, Some(_)) => format!("{lower}_c_f08ts_"),
        _ => return None,
    })
}
