//! Faults, and signals that arrive at any moment.

use super::{build, check, flops};

cannot_tell! {
    faults_show_the_original_state: "fault_context.c",
    faults_show_the_original_state_without_pie: "fault_context.c" "-fno-pie" "-no-pie",
    calls_and_returns_fault_on_the_stack: "fault_on_stack.c",
    code_runs_off_its_page: "code_at_page_end.c",
    floating_point_traps: "floating_point_traps.c" "-lm",
    stack_overflow_on_an_alternate_stack: "stack_overflow.c",
    a_handler_changes_the_context: "handler_changes_context.c",
    a_handler_leaves_by_siglongjmp: "handler_jumps_out.c",
    a_handler_has_its_own_floating_point_state: "handler_state.c",
    fatal_signals_kill_and_counts_stay: "fatal_signals.c",
    a_storm_during_calls: "storm_of_calls.c",
    a_storm_shows_the_original_state: "storm_context.c",
    a_storm_during_carries: "storm_of_carries.c",
    a_storm_during_system_calls: "storm_of_system_calls.c",
    a_storm_on_a_tiny_stack: "storm_on_a_tiny_stack.c",
    a_storm_keeps_off_an_unused_alternate_stack: "unused_alternate_stack.c",
    handlers_switch_stacks: "preempted_coroutines.c",
    nested_handlers: "nested_handlers.c",
    masks: "signal_masks.c",
    restart_and_eintr: "interrupted_read.c",
    a_handler_is_reset: "reset_handler.c",
    sigsuspend_and_its_kin: "suspend.c",
    realtime_signals_keep_order_and_values: "realtime_values.c",
    sigaction_reads_back: "sigaction_reads_back.c",
}

#[test]
fn a_mended_fault_goes_on_and_is_counted_once() {
    let work = check(&build("handler_mends_fault.c", &[]));
    assert_eq!(flops(&work, "interrupted"), 8 * 2);
}
