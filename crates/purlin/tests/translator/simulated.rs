//! Nor can a program tell that it runs in simulating translations, or enters and leaves them.

use std::collections::BTreeMap;

use purlin_format::options::CACHE_SIM;
use purlin_format::read;

use super::untranslatable::assert_explained;
use super::{Pair, build, flops};
use crate::support::Scratch;
use crate::words;

fn run(mode: &str, file: &str, flags: &[&str]) -> Pair {
    Pair::run_with(words![build(file, flags)], |job| job.env(CACHE_SIM, mode))
}

/// By process and thread: the program's FLOPs in plain translations, and in simulating ones.
fn flops_by_variant(pair: &Pair) -> Vec<[u64; 2]> {
    let mut threads = BTreeMap::<_, [u64; 2]>::new();
    let run = read::Run::open(&pair.counted.directory).unwrap();
    for (index, process) in run.processes.iter().enumerate() {
        for (thread, counts) in &process.work.tallies {
            for (number, count) in counts {
                let counter = &process.work.counters[number];
                let each: u64 = counter.flops.iter().map(|flops| u64::from(flops.count)).sum();
                let sums = threads.entry((index, thread.0)).or_default();
                sums[usize::from(counter.simulated)] += each * count;
            }
        }
    }
    threads.into_values().collect()
}

macro_rules! cannot_tell_in_full {
    ($($name:ident: $file:literal $($flag:literal)*,)*) => {$(
        #[test]
        fn $name() {
            let pair = run("full", $file, &[$($flag),*]);
            pair.assert_checked();
            let threads = flops_by_variant(&pair);
            assert!(threads.iter().all(|[plain, _]| *plain == 0), "{threads:?}");
        }
    )*};
}

cannot_tell_in_full! {
    branches_keep_all_state: "state_across_branches.c",
    system_calls_keep_registers: "system_call_registers.c",
    faults_show_the_original_state: "fault_context.c",
    calls_and_returns_fault_on_the_stack: "fault_on_stack.c",
    a_handler_changes_the_context: "handler_changes_context.c",
    a_handler_leaves_by_siglongjmp: "handler_jumps_out.c",
    a_storm_shows_the_original_state: "storm_context.c",
    restart_and_eintr: "interrupted_read.c",
    code_changes_its_next_instruction: "code_changes_next_instruction.c",
    operands_out_of_reach: "far_operands.c",
    fork_in_a_handler: "fork_in_handler.c",
    the_main_thread_leaves_first: "main_thread_leaves.c",
}

#[test]
fn a_vfork_child_is_counted_but_not_simulated() {
    run("full", "vfork.c", &[]).assert_checked();
}

#[test]
fn the_program_runs_on_when_the_translator_gives_up() {
    let command = words![build("uses_gs.c", &[]), "handler"];
    assert_explained(&Pair::run_with(command, |job| job.env(CACHE_SIM, "full")), "GS");
}

#[test]
fn handlers_switch_stacks_between_bursts() {
    run("sampled", "preempted_coroutines.c", &[]).assert_checked();
}

#[test]
fn bursts_begin_and_end_in_every_thread_and_change_no_count() {
    let pair = run("sampled", "bursts.c", &[]);
    let work = pair.assert_unnoticed();
    assert_eq!(flops(&work, "with_loads") + flops(&work, "without_loads"), pair.ticks());
    let threads = flops_by_variant(&pair);
    assert_eq!(threads.len(), 2);
    assert!(
        threads.iter().all(|&[plain, simulated]| 0 < simulated && simulated < plain),
        "{threads:?}"
    );
}

#[test]
fn chosen_functions_are_reported_once_however_bursts_fall() {
    let (scratch, program) = (Scratch::new(), build("bursts.c", &[]));
    for mode in ["full", "sampled"] {
        let options = words!["roofline", "-q", "-o", mode, "--functions", "without_loads", "--"];
        scratch.purlin(options).args([&program]).env(CACHE_SIM, mode).succeed();
        let calls = scratch.table(mode, "regions").with("region", "without_loads").sum("calls");
        assert_eq!(flops(&scratch.table(mode, "work"), "without_loads"), calls * 5_000_003);
    }
}
