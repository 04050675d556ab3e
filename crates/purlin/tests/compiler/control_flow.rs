//! Frames that end other than by returning, and stacks other than the thread's own.

use super::tree::{assert_rows, recorded};
use super::*;

#[test]
fn exceptions_close_the_frames_that_they_pass() {
    let tree = "
        main 1
          pass_on() 20
            guarded() 20
              deeper() 20
                inlined() 20
                  raise_error() 20
              tidy() 20
            tidy() 20
          recover() 20
          inlined() 20
            raise_error() 20
          attempt() 20
            through() 20
              inlined() 20
                raise_error() 20
            recover() 20
          tidy() 20
          descend(int) 1
            descend(int) 1
              descend(int) 1
                descend(int) 1
                  raise_error() 1
              recover() 1";
    let mut builds = every_build("exceptions.cc");
    builds.reverse();
    check_builds(&builds, &[], tree);
}

#[test]
fn longjmp_closes_the_frames_that_it_skips() {
    let tree = "
        main 1
          middle 30
            escape 30
          small 20
          large 15
          attempt 5
            middle 5
              escape 5
          inlined 5
            middle 5
              escape 5";
    let fortified = build("gcc", "jumps.c", &["-O2", "-D_FORTIFY_SOURCE=2"]);
    check_builds(&[&every_build("jumps.c")[..], &[fortified]].concat(), &[], tree);
}

#[test]
fn each_coroutine_has_a_stack_of_its_own() {
    for (count, place) in [(1, "static"), (4, "static"), (4, "frame"), (500, "heap")] {
        let (turns, resumptions) = (count * 10, count * 11);
        let tree = format!(
            "
            main 1
              resume {resumptions}
                resumed {resumptions}
            body {count}
              turn {turns}
                yield {turns}
                count {turns}"
        );
        let builds = [optimised("coroutines.c"), build("clang", "coroutines.c", &["-O0"])];
        check_builds(&builds, &[&count.to_string(), place], &tree);
    }
}

#[test]
fn a_signal_handler_is_called_by_what_it_interrupts() {
    let tree = "
        main 1
          interrupted 20
            returning 10
              note 10
            jumping 10
            after 10
          after 10";
    check_builds(&[optimised("handlers.c")], &[], tree);
}

#[test]
fn a_handler_on_a_stack_of_its_own_starts_a_path() {
    let tree = "main 1\n interrupted 20\n  after 10\n after 10\nreturning 10\n note 10\njumping 10";
    check_builds(&[optimised("handlers.c")], &["on a stack of its own"], tree);
}

#[test]
fn a_small_stack_may_be_abandoned_and_used_again() {
    let tree = "main 1\nfirst 5\n yield 5\nsecond 5\n yield 5";
    check_builds(&[optimised("generators.c")], &[], tree);
}

#[test]
fn handlers_that_interrupt_the_hooks_cost_no_call_of_the_programs() {
    for options in [&[][..], &["--no-throttle"]] {
        let scratch = Scratch::new();
        let run = traced(&scratch, options, &words![optimised("storm.c")]);
        let tree = recorded(&run, |row| !row.text("path").contains("tick"));
        assert_eq!(tree, tree::parse(&format!("main 1\n work {}", run.output.stdout)));
        let calls = |name| run.table("regions").with("region", name).sum("calls");
        assert!(calls("tick") >= 500 && calls("tick") == calls("count"));
    }
}

#[test]
fn a_handler_may_jump_out_of_the_hooks() {
    let scratch = Scratch::new();
    for options in [&[][..], &["--trace", "--no-throttle"]] {
        let run = scratch.measure(options, [optimised("timeouts.c")]);
        assert_rows(
            &run,
            |row| row.int("depth") == 1 || row["region"] == "after",
            "main 1\n after 1000",
        );
        let paths = recorded(&run, |row| row["region"] == "leaf");
        assert!(paths.keys().eq(["main;endless;step;leaf"]), "{paths:?}");
    }
}

#[test]
fn deep_recursion_is_counted_to_the_last_call() {
    let scratch = Scratch::new();
    let run = traced(&scratch, &[], &words![optimised("recursion.c"), "100000"]);
    let regions = run.table("regions");
    let [main, descend, after] =
        ["main", "descend", "after"].map(|name| regions.with("region", name).only());
    assert_eq!([&main, &descend, &after].map(|row| row.int("calls")), [1, 100_000, 1]);
    assert!(descend.real("inclusive_s") <= main.real("inclusive_s"), "{regions:?}");
    assert_eq!(Events::read(&run).only().open, 0);
}

#[test]
fn threads_may_end_in_any_way() {
    check_builds(&[optimised("thread_ends.c")], &[], "main 1\nworker 90\n finish 90\nlast 1");
}

#[test]
fn the_program_may_close_and_reuse_every_descriptor() {
    check_builds(&[optimised("descriptors.c")], &[], "main 1\n work 200001");
}

#[test]
fn a_killed_program_keeps_its_calls_and_its_open_frames() {
    for signal in [libc::SIGKILL, libc::SIGSEGV, 0] {
        let scratch = Scratch::new();
        let (directory, program) = (scratch.join("run.purlin"), optimised("cut_short.c"));
        let command = words!["run", "-q", "--trace", "-o", directory, program, signal.to_string()];
        let run = Run { output: scratch.purlin(command).run(), directory };
        assert_eq!(run.output.status.success(), signal == 0, "{}", run.output);
        assert_tree(&run, "main 1\n work 50000\n fail 1\n  work 1");
        let time = |name| run.table("regions").with("region", name).only().real("inclusive_s");
        assert!(0.0199 < time("fail") && time("fail") < time("main"));
        let events = Events::read(&run);
        events.assert_whole();
        assert!(signal == 0 || events.only().open == 2);
    }
}
