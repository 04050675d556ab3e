//! Linker symbols as their source code spells them.

use alloc::borrow::ToOwned;
use alloc::format;
use alloc::string::String;

/// Demangles a Rust, C++ or Fortran module symbol. Any other comes back as it is.
pub fn demangle(symbol: &str) -> String {
    rust(symbol)
        .or_else(|| cpp(symbol))
        .or_else(|| fortran_module(symbol))
        .unwrap_or_else(|| symbol.to_owned())
}

/// Demangles a symbol that is known to be Fortran's, where a last underscore is the compiler's.
pub fn demangle_fortran(symbol: &str) -> String {
    fortran_module(symbol).unwrap_or_else(|| match symbol.strip_suffix('_') {
        Some(name) if !name.is_empty() && symbol != "MAIN__" => name.to_owned(),
        _ => symbol.to_owned(),
    })
}

/// A demangled C++ name less its parameter list and what follows that. Any other stays whole.
pub fn without_parameters(name: &[u8]) -> &[u8] {
    let Some(close) = name.iter().rposition(|&byte| byte == b')') else { return name };
    let is_qualifier = |word: &[u8]| matches!(word, b"" | b"const" | b"volatile" | b"&" | b"&&");
    if !name[close + 1..].split(|&byte| byte == b' ').all(is_qualifier) {
        return name;
    }
    let mut depth = 0;
    let open = name[..=close].iter().rposition(|&byte| {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        depth == 0
    });
    match open.map(|open| &name[..open]) {
        None | Some([] | [.., b' ']) => name,
        Some(short) => short,
    }
}

/// The symbol of the function of which a compiler made this one: a specialised copy, or all of it
/// but its first tests.
pub fn without_clone_suffix(symbol: &str) -> &str {
    let Some((original, suffix)) = symbol.split_once('.') else { return symbol };
    let is_of_a_copy = |word: &str| {
        word.bytes().all(|byte| byte.is_ascii_digit())
            || ["constprop", "isra", "llvm", "localalias", "lto_priv", "part", "specialized"]
                .contains(&word)
    };
    if !original.is_empty() && suffix.split('.').all(is_of_a_copy) { original } else { symbol }
}

fn rust(symbol: &str) -> Option<String> {
    // The Rust demangler also accepts some spellings that are plain C names.
    if !symbol.starts_with("_R") && !symbol.starts_with("_ZN") {
        return None;
    }
    rustc_demangle::try_demangle(symbol).ok().map(|name| format!("{name:#}"))
}

fn cpp(symbol: &str) -> Option<String> {
    // Without this, a C function `f` would be read as the type `float`.
    if !symbol.starts_with("_Z") {
        return None;
    }
    let options = cpp_demangle::DemangleOptions::new().no_return_type();
    cpp_demangle::Symbol::new(symbol).ok()?.demangle_with_options(&options).ok()
}

/// `__m_MOD_f` (GNU), `m_mp_f_` (Intel) and `_QMmPf` (Flang) are all `m::f`.
fn fortran_module(symbol: &str) -> Option<String> {
    let gnu = || symbol.strip_prefix("__")?.split_once("_MOD_");
    let intel = || symbol.strip_suffix('_')?.split_once("_mp_");
    let flang = || symbol.strip_prefix("_QM")?.split_once('P');
    let (module, name) = gnu().or_else(flang).or_else(intel)?;
    let is_module = module.starts_with(|first: char| first.is_ascii_lowercase())
        && !module.contains(|character: char| character.is_ascii_uppercase());
    (is_module && !name.is_empty()).then(|| format!("{module}::{name}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    #[test]
    fn each_language_reads_as_its_source() {
        for (symbol, name) in [
            ("_ZN9LAMMPS_NS9CommBrick12forward_commEi", "LAMMPS_NS::CommBrick::forward_comm(int)"),
            ("_Z3maxIiET_S0_S0_", "max<int>(int, int)"),
            ("_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"),
            ("_RNvCs1234_7mycrate3foo", "mycrate::foo"),
            ("__solver_MOD_step", "solver::step"),
            ("solver_mp_step_", "solver::step"),
            ("_QMsolverPstep", "solver::step"),
        ] {
            assert_eq!(demangle(symbol), name);
        }
        assert_eq!(demangle_fortran("step_"), "step");
        assert_eq!(demangle_fortran("MAIN__"), "MAIN__");
    }

    #[test]
    fn only_the_last_parameter_list_is_left_out() {
        for (name, short) in [
            ("a::f(int, void (*)(char)) const &", "a::f"),
            ("f(int)::{lambda()#1}::operator()() const", "f(int)::{lambda()#1}::operator()"),
            ("(anonymous namespace)::g()", "(anonymous namespace)::g"),
            ("<fn() as a::B>::c", "<fn() as a::B>::c"),
            ("solve (phase 2)", "solve (phase 2)"),
            ("f)", "f)"),
        ] {
            assert_eq!(without_parameters(name.as_bytes()), short.as_bytes());
        }
    }

    #[test]
    fn a_copy_has_its_originals_name_and_outlined_code_keeps_its_own() {
        assert_eq!(without_clone_suffix("f.part.0.constprop.0.isra.1"), "f");
        assert_eq!(without_clone_suffix("nested.0"), "nested");
        for part in ["f.part.0.cold", "f.isra.0.cold", "main._omp_fn.0"] {
            assert_eq!(without_clone_suffix(part), part);
        }
    }

    #[test]
    fn c_names_are_left_alone() {
        for name in [
            "f",
            "i",
            "main",
            "step_",
            "ZN1aE",
            "_Z",
            "__libc_start_main",
            "my_mp_send",
            "main._omp_fn.0",
        ] {
            assert_eq!(demangle(name), name);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_symbol_loses_its_name(symbol in "(_Z|_RN|__|_QM|a)(_MOD_|_mp_|[a-cIPST0-3_é]){0,12}") {
            prop_assert!(!demangle(&symbol).is_empty());
            prop_assert!(!demangle_fortran(&symbol).is_empty());
        }
    }
}
