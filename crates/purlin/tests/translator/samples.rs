//! Samples of a translated program name its own lines and stacks, and change no count.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use purlin_analysis::Analysis;
use purlin_format::samples::Activity;
use purlin_format::work::PARTIAL;

use super::{LIMIT, build, flops, whole_work};
use crate::support::{Run, Scratch, Table, line_of};
use crate::words;

/// A burst's time is Purlin's, so only without any do the program's samples add up to its own clock.
const ROOFLINE: &[&str] = &["roofline", "--cache-sim", "off"];
const FUNCTIONS: &[&str] = &["run", "--functions", "*"];
const BOTH: &[&str] = &["roofline", "--cache-sim", "sampled", "--functions", "*"];

#[track_caller]
fn measure(scratch: &Scratch, mode: &[&str], program: &Path) -> Run {
    let directory = scratch.join("run.purlin");
    let job = scratch.purlin(mode).args(words!["-q", "-o", directory, "--", program]);
    let output = job.limit(LIMIT).succeed();
    assert!(output.stdout.ends_with("ok\n"), "{output}");
    Run { directory, output }
}

fn seconds(rows: &Table) -> f64 {
    rows.iter().map(|row| row.real("time_s")).sum()
}

/// The CPU seconds of each stack of the program's own work, outermost function first.
fn stacks(run: &Run) -> BTreeMap<String, f64> {
    stacks_in(run, &[Activity::Compute])
}

/// The same, with the time of the code that the translator adds to the functions.
fn translated_stacks(run: &Run) -> BTreeMap<String, f64> {
    stacks_in(run, &[Activity::Compute, Activity::Purlin])
}

fn stacks_in(run: &Run, activities: &[Activity]) -> BTreeMap<String, f64> {
    let run = purlin_format::read::Run::open(&run.directory).unwrap();
    let analysis = Analysis::new(run, Box::new(|_, _, _| {}));
    let (samples, mut stacks) = (analysis.samples(), BTreeMap::new());
    let all = samples.threads.iter().flat_map(|thread| &thread.stacks);
    for sampled in all.filter(|sampled| activities.contains(&sampled.activity)) {
        let stack = samples.code.joined(sampled.stack).replace(";[purlin]", "");
        *stacks.entry(stack).or_default() += sampled.amount.seconds();
    }
    stacks
}

/// The seconds of the stacks that have these calls in a row.
fn below(stacks: &BTreeMap<String, f64>, calls: &str) -> f64 {
    let calls = format!(";{calls};");
    stacks.iter().filter(|(stack, _)| format!(";{stack};").contains(&calls)).map(|(_, s)| s).sum()
}

fn hot_lines_have_their_time_and_callers(mode: &[&str]) {
    let scratch = Scratch::new();
    let (program, directory) = (build("sampled_shares.c", &[]), scratch.join("run.purlin"));
    let job = scratch.purlin(mode).args(words!["-q", "-o", directory, "--", program]);
    // A thread that shares its CPU can miss many ticks in a row, and with them its last samples.
    let run = Run { output: job.limit(LIMIT).alone().succeed(), directory };
    let (hotspots, stacks) = (run.table("hotspots"), stacks(&run));
    let work = mode.contains(&"roofline").then(|| whole_work(&run));
    for (name, first) in [("multiply", "main"), ("add", "main"), ("divide", "worker")] {
        let line = run.output.stdout.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        let (time, count) = line.trim().split_once(' ').unwrap();
        let is_right = |found: f64| (found / time.parse::<f64>().unwrap() - 1.0).abs() < 0.1;
        let number = line_of("translator/sampled_shares.c", &format!("hot in {name}"));
        let rows = hotspots.with("function", name).with("line", number);
        assert!(is_right(seconds(&rows)), "{name} took {time} s: {hotspots:?}");
        assert!(is_right(below(&stacks, &format!("{first};phase;{name}"))), "{time}: {stacks:#?}");
        if let Some(work) = &work {
            assert_eq!(flops(work, name).to_string(), count, "FLOPs of {name}");
        }
    }
}

#[test]
fn hot_lines_under_roofline() {
    hot_lines_have_their_time_and_callers(ROOFLINE);
}

#[test]
fn hot_lines_under_functions() {
    hot_lines_have_their_time_and_callers(FUNCTIONS);
}

#[test]
fn samples_in_added_code_have_the_programs_stack() {
    const CHAIN: [&str; 6] = ["main", "outer", "framed", "by_pointer", "switched", "leaf"];
    // Calls from low addresses have another thunk.
    for (mode, flags) in [(ROOFLINE, &[][..]), (ROOFLINE, &["-no-pie"]), (BOTH, &[])] {
        let scratch = Scratch::new();
        let stacks = translated_stacks(&measure(&scratch, mode, &build("sampled_calls.c", flags)));
        for stack in stacks.keys() {
            let innermost = stack.rsplit(';').next().unwrap();
            assert_ne!(innermost, "?", "{mode:?}: {stacks:#?}");
            if let Some(depth) = CHAIN.iter().position(|&name| name == innermost) {
                assert!(stack.ends_with(&CHAIN[..=depth].join(";")), "{mode:?}: {stacks:#?}");
            }
        }
        // The reports of calls take much of the time, and that is Purlin's.
        let least = if mode == BOTH { 0.02 } else { 0.72 };
        assert!(below(&stacks, "main;outer") > least, "{mode:?}: {stacks:#?}");
    }
}

#[test]
fn translating_is_purlins_time_and_system_calls_are_the_programs() {
    let scratch = Scratch::new();
    let run = measure(&scratch, ROOFLINE, &build("sampled_translation.c", &[]));
    let (hotspots, stacks) = (run.table("hotspots"), stacks(&run));
    assert!(seconds(&hotspots.with("activity", "purlin")) > 0.2, "{hotspots:?}");
    assert!(below(&stacks, "main;generate") < 0.1, "{stacks:#?}");
    assert!((0.25..0.35).contains(&below(&stacks, "main;populate")), "{stacks:#?}");
}

#[test]
fn samples_among_signals_threads_and_children_lose_no_count() {
    for mode in [ROOFLINE, BOTH] {
        let scratch = Scratch::new();
        let run = measure(&scratch, mode, &build("sampled_storm.c", &[]));
        let ticks = fs::read(scratch.join("ticks")).unwrap().try_into().unwrap();
        assert_eq!(flops(&whole_work(&run), "tick"), u64::from_le_bytes(ticks), "{mode:?}");
        // Six threads and three children work for 0.1 s each. What follows a last sample is in none.
        let hotspots = run.table("hotspots");
        let mut threads = BTreeMap::<_, f64>::new();
        for row in hotspots.iter().filter(|row| row.int("samples") > 0) {
            *threads.entry((row.int("process"), row.int("thread"))).or_default() +=
                row.real("time_s");
        }
        assert!(threads.values().filter(|&&time| time > 0.05).count() >= 9, "{threads:?}");
        if mode == ROOFLINE {
            let stacks = translated_stacks(&run);
            for calls in ["body;work", "main;in_forked_child;work", "main;after_exec;work"] {
                assert!(below(&stacks, calls) > 0.05, "{calls}: {stacks:#?}");
            }
        }
    }
}

#[test]
fn sampling_goes_on_when_the_translator_gives_up() {
    let scratch = Scratch::new();
    let run = measure(&scratch, ROOFLINE, &build("sampled_giving_up.c", &[]));
    assert!(run.table("warnings").with("kind", PARTIAL).only().text("text").contains("GS"));
    let stacks = translated_stacks(&run);
    for calls in ["main;translated;spin", "main;native;spin"] {
        assert!((0.17..0.23).contains(&below(&stacks, calls)), "{calls}: {stacks:#?}");
    }
}

#[test]
fn a_sample_may_come_while_the_translator_starts() {
    let scratch = Scratch::new();
    let script = "for run in $(seq 20); do /bin/true || exit; done";
    let options = ["roofline", "-q", "--sample-rate", "10000", "--", "sh", "-c", script];
    scratch.purlin(options).limit(LIMIT).succeed();
}
