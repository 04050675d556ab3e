//! Jobs that hang in known ways, and jobs that only look as if they did.

use std::thread::{scope, sleep};
use std::time::Duration;

use crate::support::{Mpi, Running, Scratch, line_of, send_signal, wait_until};
use crate::words;

const PROGRAM: &str = "status/hangs.c";

fn at(text: &str) -> String {
    format!("(hangs.c:{})", line_of(PROGRAM, text))
}

fn start(scratch: &Scratch, mpi: &Mpi, way: &str, ranks: usize) -> Running {
    let launch = mpi.launch(ranks, mpi.compile(PROGRAM, &["-pthread"]));
    let mut job = scratch.purlin(["run", "-q", "-o", "run", "--"]).args(launch).args([way]).start();
    job.await_output("ready", ranks);
    job
}

fn pids(job: &Running) -> Vec<i32> {
    let output = job.stdout();
    output.lines().filter_map(|line| line.strip_prefix("ready ")?.parse().ok()).collect()
}

/// What a command prints, with each run of white space as one space.
fn said(scratch: &Scratch, command: &[&str]) -> String {
    let output = scratch.purlin(command).succeed();
    assert!(output.stdout.lines().count() <= 23, "{output}");
    Vec::from_iter(output.stdout.split_whitespace()).join(" ")
}

#[track_caller]
fn assert_has(text: &str, phrases: &[impl AsRef<str>]) {
    for phrase in phrases {
        assert!(text.contains(phrase.as_ref()), "no {:?} in: {text}", phrase.as_ref());
    }
}

/// The status once it has `title`: on a loaded machine, ranks take a while to get to their calls.
fn status_with(scratch: &Scratch, title: &str) -> String {
    let mut text = String::new();
    for _ in 0..20 {
        text = said(scratch, &["status"]);
        if text.contains(title) {
            break;
        }
    }
    text
}

/// The way, the ranks, and what must be said, the title first.
fn deadlocks() -> Vec<(&'static str, usize, Vec<String>)> {
    let case = |way, ranks, phrases: &[&str]| {
        (way, ranks, Vec::from_iter(phrases.iter().map(|phrase| phrase.to_string())))
    };
    let cycle = "Deadlock: ranks wait for each other in a cycle";
    let ring = format!("Ranks 0-2 wait in MPI_Recv {}, each for the next", at("the receive"));
    let odd = format!("Rank 0 waits in MPI_Barrier {} for rank 1", at("the odd one out"));
    let part = format!("Rank 1 waits in MPI_Barrier {} for rank 2", at("within the part"));
    vec![
        case("ring", 3, &[cycle, "0 → 1 → 2 → 0", &ring]),
        case("mixed", 3, &[cycle, "0 → 1 → 2 → 0", "MPI_Waitall", "MPI_Probe", "MPI_Sendrecv"]),
        case("part", 3, &[cycle, "1 → 2 → 1", &part]),
        case("wildcards", 2, &["Deadlock: no rank is left", "from any rank"]),
        case("collectives", 2, &["Deadlock: mismatched collectives", &odd, "MPI_Allreduce"]),
        case("tags", 2, &["Deadlock: mismatched tags", "tag 8, but rank 1 receives with tag 9"]),
        case(
            "eager-tags",
            2,
            &["for a message with tag 9 from rank 0", "MPI_Finalize", "compare the tag"],
        ),
    ]
}

fn names_each_deadlock(mpi: &Mpi) {
    scope(|scope| {
        for (way, ranks, phrases) in deadlocks() {
            scope.spawn(move || {
                let scratch = Scratch::new();
                let mut job = start(&scratch, mpi, way, ranks);
                let live = status_with(&scratch, &phrases[0]);
                assert_has(&live, &phrases);
                assert_has(&live, &["Running for", "The data is current"]);
                // A killed job's waits end at its last sign of life, and must be long enough by then.
                sleep(Duration::from_secs(1));
                job.kill_all();
                let dead = said(&scratch, &["status"]);
                assert_has(&dead, &phrases);
                assert_has(&dead, &["did not end well", "killed or crashed"]);
                let summary = said(&scratch, &["report", "--format", "summary"]);
                assert_has(&summary, &phrases[..1]);
                assert!(!summary.contains("No findings"), "{summary}");
            });
        }
    });
}

#[test]
fn deadlocks_are_named_live_and_after_a_kill_with_open_mpi() {
    names_each_deadlock(&Mpi::open_mpi());
}

#[test]
fn deadlocks_are_named_live_and_after_a_kill_with_mpich() {
    names_each_deadlock(&Mpi::mpich());
}

#[test]
fn a_collective_leads_to_the_rank_that_is_still_at_work() {
    let scratch = Scratch::new();
    let _job = start(&scratch, &Mpi::open_mpi(), "chain", 3);
    let title = format!("Ranks 1-2 have not reached MPI_Barrier {}", at("the chain's end"));
    let text = status_with(&scratch, &title);
    assert_has(&text, &[&title, "Rank 1 waits in MPI_Recv", "Rank 2 is outside MPI, in crunch"]);
    assert!(!text.contains("eadlock"), "{text}");
}

#[test]
fn jobs_that_can_go_on_are_never_called_deadlocked() {
    let cases = [
        ("ping-pong", 2, "Running for"),
        ("completed", 3, "Rank 2 holds up ranks 0-1"),
        ("thread", 2, "Another thread"),
        ("polls", 2, "Nothing but polling"),
    ];
    scope(|scope| {
        for (way, ranks, phrase) in cases {
            scope.spawn(move || {
                let scratch = Scratch::new();
                let mut job = start(&scratch, &Mpi::open_mpi(), way, ranks);
                let mut texts = vec![status_with(&scratch, phrase)];
                assert_has(&texts[0], &[phrase]);
                job.kill_all();
                texts.push(said(&scratch, &["status"]));
                assert!(!texts.concat().contains("eadlock"), "{texts:#?}");
            });
        }
    });
}

#[test]
fn a_stopped_rank_is_the_cause_and_no_deadlock() {
    let scratch = Scratch::new();
    let job = start(&scratch, &Mpi::open_mpi(), "ping-pong", 2);
    send_signal(pids(&job)[0], libc::SIGSTOP);
    let text = status_with(&scratch, "holds up");
    assert_has(&text, &["holds up", "stopped by a signal or a debugger"]);
    assert!(!text.contains("eadlock"), "{text}");
}

#[test]
fn a_peer_that_crashed_is_named_with_its_signal() {
    for mpi in Mpi::debian() {
        let scratch = Scratch::new();
        start(&scratch, &mpi, "crash", 2).wait();
        let phrases = ["Rank 0 waits for rank 1, which has ended", "killed by signal 11 (SIGSEGV)"];
        assert_has(&said(&scratch, &["status", "run"]), &phrases);
    }
}

#[test]
fn the_example_deadlocks_and_ends_well_once_mended() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let launch = mpi.launch(3, mpi.compile("../../examples/deadlock.c", &[]));
    let mut job = scratch.purlin(["run", "-q", "--"]).args(&launch).start();
    job.await_output("exchanging", 2);
    let text = status_with(&scratch, "Deadlock");
    assert_has(&text, &["Deadlock", "0-2 MPI_Send", "to rank+1, tag 7 exchange (deadlock.c:12)"]);
    job.kill_all();

    scratch.measure(&[], [launch, words!["--mended"]].concat());
    let text = said(&scratch, &["status"]);
    assert!(text.contains("The job ended well") && !text.contains("Where"), "{text}");
    let output = scratch.purlin(["status", "--job", "9"]).run().expect_code(1);
    assert!(output.stderr.contains("has no job 9"), "{output}");
}

#[test]
fn a_wait_ends_when_its_rank_dies_though_the_script_goes_on() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    let launch = mpi.launch(2, mpi.compile(PROGRAM, &["-pthread"]));
    let script = r#""$@" ring & echo "ready $!"; wait; sleep 2"#;
    let run = ["run", "-q", "-o", "run", "--", "sh", "-c", script, "sh"];
    let mut job = scratch.purlin(run).args(launch).start();
    job.await_output("ready", 3);
    wait_until("both wait", || scratch.table("run", "pending").with("call", "MPI_Recv").len() == 2);
    sleep(Duration::from_millis(300));
    // The launcher must not get to note how its ranks ended.
    pids(&job).into_iter().for_each(|pid| send_signal(pid, libc::SIGSTOP));
    let before = std::time::Instant::now();
    let waited_s = scratch.table("run", "pending")[0].real("since_s");
    pids(&job).into_iter().for_each(|pid| send_signal(pid, libc::SIGKILL));
    let most_s = waited_s + before.elapsed().as_secs_f64() + 0.5;
    job.wait();
    let call = &scratch.table("run", "pending")[0];
    assert!(call["at_least"] == true && call.real("since_s") < most_s, "{most_s}: {call:?}");
}
