//! The variables that load the runtime into a program.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::Command;

use purlin_format::options::vampirtrace;
use purlin_format::system::base_name;

const SANITIZERS: [&str; 4] = ["libasan.", "liblsan.", "libtsan.", "libclang_rt."];

/// One of our own variables, as `purlin_format` wants it.
pub fn variable(name: &str) -> Option<Vec<u8>> {
    env::var_os(name).map(OsString::into_vec)
}

/// A sentence for each `VT_*` variable that asks for what Purlin does not do.
pub fn unsupported_variables() -> Vec<String> {
    let all: Vec<_> = env::vars_os().collect();
    vampirtrace::unsupported(all.iter().map(|(name, value)| (name.as_bytes(), value.as_bytes())))
}

/// Adds `library`, and `others` after it, to the preloads of `command`.
pub fn preload(command: &mut Command, library: &Path, others: &[OsString]) {
    let existing = [others, env::var_os("LD_PRELOAD").as_slice()].concat();
    let existing = existing.join(OsStr::new(":")).into_vec();
    command.env("LD_PRELOAD", preload_list(library.as_os_str().as_bytes(), &existing));

    // AddressSanitizer aborts unless it is the first library. The user's own settings come later,
    // and so win.
    let mut sanitizer = OsString::from("verify_asan_link_order=0");
    if let Some(existing) = env::var_os("ASAN_OPTIONS") {
        sanitizer.extend([OsStr::new(":"), &existing]);
    }
    command.env("ASAN_OPTIONS", sanitizer);
}

/// Lets `import purlin` succeed. The folder holds nothing else, and comes after the user's own.
pub fn offer_python_module(command: &mut Command, folder: &Path) {
    let mut path = env::var_os("PYTHONPATH").unwrap_or_default();
    if !path.is_empty() {
        path.push(":");
    }
    path.push(folder);
    command.env("PYTHONPATH", path);
}

/// The kernel restarts a restartable sequence by its address, which translation changes.
pub fn forgo_rseq(command: &mut Command) {
    let mut tunables = env::var_os("GLIBC_TUNABLES").unwrap_or_default();
    if !tunables.is_empty() {
        tunables.push(":");
    }
    tunables.push("glibc.pthread.rseq=0");
    command.env("GLIBC_TUNABLES", tunables);
}

/// Ours comes first, to see each MPI call from its caller; it forwards to the user's. Only a
/// sanitizer must stay ahead. Another copy of ours would record each call twice.
fn preload_list(library: &[u8], existing: &[u8]) -> OsString {
    let mut list: Vec<&[u8]> = existing
        .split(|byte| b": ".contains(byte))
        .filter(|entry| !entry.is_empty() && base_name(entry) != b"libpurlin.so")
        .collect();
    let is_sanitizer = |entry: &&&[u8]| {
        let name = base_name(entry);
        SANITIZERS.iter().any(|start| name.starts_with(start.as_bytes()))
    };
    list.insert(list.iter().take_while(is_sanitizer).count(), library);
    OsString::from_vec(list.join(&b':'))
}

#[cfg(test)]
mod tests {
    use super::preload_list;

    #[test]
    fn the_library_goes_before_all_preloads_but_a_sanitizer() {
        for (existing, expected) in [
            ("", "OURS"),
            ("a.so b.so::/c.so", "OURS:a.so:b.so:/c.so"),
            ("/old/libpurlin.so:a.so", "OURS:a.so"),
            ("/lib/libasan.so.8:a.so", "/lib/libasan.so.8:OURS:a.so"),
        ] {
            assert_eq!(preload_list(b"OURS", existing.as_bytes()), expected);
        }
    }
}
