//! Branches, unwinding, libraries, generated code and far data.

use super::{build, check, flops};

cannot_tell! {
    branches_keep_all_state: "state_across_branches.c",
    branches_keep_all_state_without_pie: "state_across_branches.c" "-fno-pie" "-no-pie",
    system_calls_keep_registers: "system_call_registers.c",
    data_among_code_is_never_run: "data_among_code.c",
    uncountable_code_that_never_runs: "uncountable_never_runs.c",
    exceptions_and_longjmp: "exceptions.cc" "-fnon-call-exceptions",
    backtrace: "backtrace.c" "-rdynamic",
    retpolines: "retpoline.c" "-fno-plt" "-mindirect-branch=thunk" "-fcf-protection=none",
    coroutines: "coroutines.c",
    code_in_writable_pages: "code_in_writable_pages.c",
    code_changes_its_next_instruction: "code_changes_next_instruction.c",
    code_behind_mprotect: "code_behind_mprotect.c",
    code_in_a_second_mapping: "code_in_second_mapping.c",
    code_on_the_stack: "code_on_the_stack.c" "-Wl,-z,execstack",
    code_remapped: "code_remapped.c",
    code_changed_by_another_thread: "code_changed_by_thread.c",
    operands_out_of_reach: "far_operands.c",
    arrays_of_nearly_2_gib: "huge_arrays.c",
    arrays_of_nearly_2_gib_without_pie: "huge_arrays.c" "-fno-pie" "-no-pie",
    arrays_of_3_gib: "huge_arrays.c" "-DMEBIBYTES=3072" "-mcmodel=medium",
    arrays_of_3_gib_without_pie: "huge_arrays.c" "-DMEBIBYTES=3072" "-mcmodel=medium" "-no-pie",
}

#[test]
fn code_behind_a_protection_key() {
    if !std::fs::read_to_string("/proc/cpuinfo").unwrap().contains(" ospke") {
        return eprintln!("skipped: needs a CPU with protection keys");
    }
    check(&build("protection_keys.c", &[]));
}

/// Builds `lib<name>.so`, and returns its path and the linker's flag that puts its folder on the RUNPATH.
fn plugin(name: &str, flops: u32) -> (String, String) {
    let defines = [format!("-DPLUGIN={name}"), format!("-DFLOPS={flops}")];
    let built = build("plugin.c", &["-shared", "-fPIC", &defines[0], &defines[1]]);
    let named = built.with_file_name(format!("lib{name}.so"));
    // Another test may have made the link already.
    let _ = std::os::unix::fs::symlink(&built, &named);
    (named.display().to_string(), format!("-Wl,-rpath,{}", built.parent().unwrap().display()))
}

#[test]
fn libraries_at_one_address_keep_their_own_code_and_names() {
    let [(_, alpha), (_, beta)] = [plugin("alpha", 1), plugin("beta", 2)];
    let work = check(&build("reused_addresses.c", &[&alpha, &beta]));
    let counted = ["alpha", "beta", "on_load", "on_unload"].map(|name| flops(&work, name));
    assert_eq!(counted, [20, 40, 20, 20]);
}

/// As lld lays out every small file.
#[test]
fn code_that_shares_a_page_of_its_file_with_the_header_keeps_its_names() {
    let layout = "-Wl,-z,noseparate-code,--section-start=.init=0x2800";
    let library = build("plugin.c", &["-shared", "-fPIC", layout]);
    let work = check(&build("start_to_exit.c", &[library.to_str().unwrap()]));
    assert_eq!(["on_load", "alpha", "on_unload"].map(|name| flops(&work, name)), [1, 1, 1]);
}

#[test]
fn constructors_and_exit_handlers_are_counted() {
    let work = check(&build("start_to_exit.c", &[&plugin("alpha", 1).0]));
    assert_eq!(["on_load", "alpha", "on_unload"].map(|name| flops(&work, name)), [1, 1, 1]);
}
