//! Names as they stay from build to build.

use crate::text::base_name;

/// What compilers add, after a dot, to the name of a copy or an outlined part of a function.
const PARTS: &str = "constprop isra part cold llvm localalias lto_priv specialized _omp_fn \
    _omp_cpyfn omp_outlined omp_outlined_debug__ __uniq __part split resume destroy cleanup";
/// Libraries whose instructions depend on addresses, the environment and the machine's state.
const SYSTEM_LIBRARIES: &str = "libc libpthread libdl librt ld linux libnuma libhwloc libnl \
    libudev libibverbs libmlx5 librdmacm libefa libevent_core libevent_pthreads";

/// A function less all that a compiler numbers: its copies and parts, parallel bodies, and lambdas.
pub fn stable(name: &str) -> String {
    // Older versions of Clang do not name a parallel body after its function.
    if let Some(kind) =
        [".omp_outlined.", ".omp_task_entry."].iter().find(|&it| name.starts_with(it))
    {
        return (*kind).into();
    }
    let name = name.split_once(" [clone .").map_or(name, |(function, _)| function);
    let is_number = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit());
    let mut name = name;
    while let Some((function, word)) = name.rsplit_once('.')
        && !function.is_empty()
        && (is_number(word) || PARTS.split(' ').any(|part| part == word))
    {
        name = function;
    }
    let mut stable = String::with_capacity(name.len());
    for character in name.chars() {
        let is_numbered = stable.ends_with(")#") || stable.ends_with("$_");
        if !(is_numbered && character.is_ascii_digit()) {
            stable.push(character);
        }
    }
    stable.replace(")#}", ")}")
}

/// Splits `function+0x1f`.
pub fn split_offset(name: &str) -> Option<(&str, u64)> {
    let (start, offset) = crate::text::split_offset(name);
    Some((start, u64::from_str_radix(offset.strip_prefix("+0x")?, 16).ok()?))
}

/// A library's file name less its version.
pub fn library(path: &str) -> &str {
    let name = base_name(path);
    name.find(".so").map_or(name, |end| &name[..end + ".so".len()])
}

/// Whether the module is the C library, the loader, the vDSO, or one that MPI probes the host with.
pub fn is_system(path: &str) -> bool {
    let name = base_name(path);
    let stem = name.split(['.', '-']).next().unwrap_or(name);
    name == "[vdso]" || name.contains(".so") && SYSTEM_LIBRARIES.split(' ').any(|it| it == stem)
}

/// The last `count` components of a path.
pub fn path_end(path: &str, count: usize) -> &str {
    path.rmatch_indices('/').nth(count - 1).map_or(path, |(slash, _)| &path[slash + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use purlin_format::demangle::demangle;

    #[test]
    fn copies_and_parts_have_their_functions_name() {
        for (symbol, name) in [
            ("f.part.0.constprop.12.isra.1", "f"),
            ("f.isra.0.cold", "f"),
            ("main._omp_fn.3", "main"),
            ("main.omp_outlined_debug__.2", "main"),
            (".omp_outlined..7", ".omp_outlined."),
            ("__solver_MOD_step._omp_fn.0", "solver::step"),
            ("_ZN1a4stepEi.constprop.0.cold", "a::step(int)"),
            ("_Z4stepv._omp_fn.1", "step()"),
            ("_ZZ4mainENKUliE0_clEi", "main::{lambda(int)}::operator()(int) const"),
            ("step2", "step2"),
            ("_Z3logPKcz", "log(char const*, ...)"),
        ] {
            assert_eq!(stable(&demangle(symbol)), name, "{symbol}");
        }
    }

    #[test]
    fn only_the_systems_libraries_are_the_systems() {
        for name in ["/lib/libc.so.6", "libc-2.28.so", "ld-linux-x86-64.so.2", "linux-vdso.so.1"] {
            assert!(is_system(name), "{name}");
        }
        for name in ["libm.so.6", "libcblas.so", "libnlopt.so.0", "/usr/bin/ld"] {
            assert!(!is_system(name), "{name}");
        }
    }
}
