//! SIGKILL at random moments. `PURLIN_TEST_SOAK=200` makes it a soak run.

use std::os::unix::process::ExitStatusExt;
use std::thread::sleep;
use std::time::Duration;

use super::modes::{MODES, Mode};
use super::operations::{Recorded, calls, create_ledger, enters, read_ledger};
use crate::support::{Mpi, Random, Run, Scratch, compile, rounds, send_signal, wait_until};
use crate::words;

const PROGRAM: &str = "faults/until_killed.c";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Victim {
    /// Two threads at work.
    Program,
    /// The program and `purlin` at once, as a batch system does it.
    Job,
    /// The same, at any moment from the start of `purlin` on.
    StartingJob,
    /// A rank that is started without a launcher.
    Rank,
}

fn kill(scratch: &Scratch, mode: Mode, victim: Victim, random: &mut Random) -> Run {
    let program = match victim {
        Victim::Rank => Mpi::mpich().compile(PROGRAM, &["-DWITH_MPI"]),
        _ => compile(PROGRAM, &[]),
    };
    create_ledger(scratch);
    let directory = scratch.join("run");
    let job = scratch.job(mode.command(scratch, &directory, &words![program]));
    let mut running = job.env("UCX_TLS", "self").start();
    if victim != Victim::StartingJob {
        wait_until("the program operates", || read_ledger(scratch)[1] > 0);
    }
    let longest = random.pick(&[3_000, 30_000, 60_000]);
    sleep(Duration::from_micros(random.below(longest) as u64));
    let output = match victim {
        Victim::Job | Victim::StartingJob => running.kill_all(),
        Victim::Program | Victim::Rank => {
            send_signal(read_ledger(scratch)[0] as i32, libc::SIGKILL);
            running.wait()
        }
    };
    assert_eq!((output.status.signal(), &*output.stdout), (Some(libc::SIGKILL), ""), "{output}");
    Run { directory, output }
}

#[test]
fn a_killed_run_opens_and_holds_every_completed_operation() {
    let victims = [Victim::Program, Victim::Job, Victim::StartingJob, Victim::Rank];
    for round in 0..rounds(12) as usize {
        // Every pair comes once in 24 rounds, and every victim in the first few.
        let (mode, victim) = (MODES[round % 6], victims[(round % 6 + round / 6) % 4]);
        let scratch = Scratch::new();
        let run = kill(&scratch, mode, victim, &mut Random::new(round as u64));
        let [_, first, second] = read_ledger(&scratch);
        let completed = first + second;
        if completed == 0 && !purlin_format::read::Run::is_at(&run.directory) {
            continue;
        }

        let Recorded { analysis, mut counts, warnings } = Recorded::read(mode, &run);
        if victim == Victim::Rank {
            counts.push(("MPI totals", calls(&analysis, "MPI_Barrier")));
            let traced = mode.has("--trace").then(|| enters(&analysis, "MPI_Barrier"));
            counts.extend(traced.map(|count| ("MPI events", count)));
        }
        let under_way = if victim == Victim::Rank { 1 } else { 2 };
        let context = format!("round {round}, {victim:?}, {mode:?}: {counts:?}, {warnings:?}");
        let is_right = |(_, count): &(_, u64)| (completed..=completed + under_way).contains(count);
        assert!(counts.iter().all(is_right), "{completed} were completed in {context}");
        let is_false_alarm = |kind: &str| ["damage", "lost-events"].contains(&kind);
        let is_calm = !warnings.iter().any(|row| is_false_alarm(&row.kind));
        assert!(completed == 0 || is_calm, "{context}");
        scratch.purlin(words!["report", "--format", "summary", run.directory]).succeed();
    }
}
