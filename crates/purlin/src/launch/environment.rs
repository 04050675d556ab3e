//! The variables that load the runtime into a program.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::Command;

use purlin_format::system::base_name;

/// One of our own variables, as `purlin_format` wants it.
pub fn variable(name: &str) -> Option<Vec<u8>> {
    env::var_os(name).map(OsString::into_vec)
}

/// Adds `library` to the preloads of `command`.
pub fn preload(command: &mut Command, library: &Path) {
    let existing = variable("LD_PRELOAD").unwrap_or_default();
    command.env(
        "LD_PRELOAD",
        preload_list(library.as_os_str().as_bytes(), &existing),
    );

    // AddressSanitizer aborts unless it is the first library. The user's own settings come later,
    // and so win.
    let mut sanitizer = OsString::from("verify_asan_link_order=0");
    if let Some(existing) = env::var_os("ASAN_OPTIONS") {
        sanitizer.extend([OsStr::new(":"), &existing]);
    }
    command.env("ASAN_OPTIONS", sanitizer);
}

/// Ours comes after the user's, whose wrappers thus keep working, but before an MPI library,
/// which would hide it. Another copy of ours would record each call twice.
fn preload_list(library: &[u8], existing: &[u8]) -> OsString {
    let mut list: Vec<&[u8]> = existing
        .split(|byte| b": ".contains(byte))
        .filter(|entry| !entry.is_empty() && base_name(entry) != b"libpurlin.so")
        .collect();
    let first_mpi = list
        .iter()
        .position(|entry| base_name(entry).starts_with(b"libmpi"));
    list.insert(first_mpi.unwrap_or(list.len()), library);
    OsString::from_vec(list.join(&b':'))
}

#[cfg(test)]
mod tests {
    use super::preload_list;

    #[test]
    fn the_library_goes_after_other_preloads_and_before_mpi() {
        for (existing, expected) in [
            ("", "OURS"),
            ("a.so b.so::/c.so", "a.so:b.so:/c.so:OURS"),
            ("/old/libpurlin.so:a.so", "a.so:OURS"),
            ("a.so:/lib/libmpi.so.40", "a.so:OURS:/lib/libmpi.so.40"),
        ] {
            assert_eq!(preload_list(b"OURS", existing.as_bytes()), expected);
        }
    }
}
