//! What only a trace has. [`super::expected::check_program`] checks every other program's too.

use super::expected::{Expected, assert_same};
use super::timeline::{Timeline, calls_in};
use crate::support::{Mpi, Scratch};

on_both_mpis!(
    messages_match_across_a_pause,
    polls_fold,
    long_traces_agree_with_the_profile,
    roots_are_world_ranks,
    a_truncated_receive_uses_up_its_message
);

fn traced(mpi: &Mpi, program: &str, options: &[&str]) -> Timeline {
    let scratch = Scratch::new();
    let run = scratch.measure(options, mpi.launch(2, mpi.compile(program, &[])));
    Expected::take(&scratch, 2).assert_profile(&run);
    let timeline = Timeline::read(&run.directory);
    timeline.assert_whole(&run);
    timeline
}

#[test]
fn there_are_no_events_without_the_option() {
    let (mpi, scratch) = (Mpi::mpich(), Scratch::new());
    let run = scratch.measure(&[], mpi.launch(2, mpi.compile("ring.c", &[])));
    assert_eq!(Timeline::read(&run.directory).events, 0);
}

fn messages_match_across_a_pause(mpi: &Mpi) {
    for paused in [0, 1] {
        let scratch = Scratch::new();
        let mut command = mpi.launch(2, mpi.compile("paused.c", &[]));
        command.push(paused.to_string().into());
        let run = scratch.measure(&["--trace"], command);
        let timeline = Timeline::read(&run.directory);
        assert!(timeline.open.is_empty() && timeline.gaps.iter().eq(&[paused]));
        assert_same("calls", &calls_in(&run.table("mpi-sites")), &timeline.calls());

        let (some, mut all) = match paused {
            0 => (timeline.sends, timeline.receives),
            _ => (timeline.receives, timeline.sends),
        };
        assert_eq!((some.len(), all.len()), (8, 11));
        all.retain(|_, bytes| ![16, 20, 24].contains(bytes));
        assert_same("bytes outside the pause", &all, &some);

        let reductions =
            timeline.collectives.values().filter(|parts| parts[0].operation == "MPI_Allreduce");
        let sizes: Vec<Vec<u64>> =
            reductions.map(|parts| parts.iter().map(|part| part.sent).collect()).collect();
        let witnesses = |round| if (4..=6).contains(&round) { 1 } else { 2 };
        let expected: Vec<_> = (1..=10).map(|round| vec![4 * round; witnesses(round)]).collect();
        assert_eq!(sizes, expected);
    }
}

fn polls_fold(mpi: &Mpi) {
    let folded = traced(mpi, "polling.c", &["--trace"]);
    for poll in ["MPI_Test", "MPI_Iprobe", "MPI_Testany"] {
        assert_eq!(folded.folded[&(0, poll.into())], [20_000], "{poll}");
    }
    assert_eq!(folded.left[&(0, "MPI_Testall".into())], [1], "the successful poll stands alone");
    assert!(folded.events < 100, "{} events", folded.events);

    let unfolded = traced(mpi, "polling.c", &["--trace", "--no-throttle"]);
    assert!(unfolded.folded.is_empty(), "{:?}", unfolded.folded);
    assert_eq!(unfolded.left[&(0, "MPI_Test".into())], [20_000]);
}

fn long_traces_agree_with_the_profile(mpi: &Mpi) {
    let timeline = traced(mpi, "long_trace.c", &["--trace"]);
    assert_eq!(timeline.sends.len(), 100_000);
    assert!(timeline.most_chunks >= 5, "only {} chunks", timeline.most_chunks);
}

fn roots_are_world_ranks(mpi: &Mpi) {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--trace"], mpi.launch(3, mpi.compile("communicators.c", &[])));
    let timeline = Timeline::read(&run.directory);
    let broadcasts: Vec<_> =
        timeline.collectives.values().filter(|parts| parts[0].operation == "MPI_Bcast").collect();
    assert_eq!(broadcasts.len(), 8);
    for parts in broadcasts {
        let sender = parts.iter().find(|part| part.sent == 8).expect("the root sends 8 bytes");
        assert!(parts.iter().all(|part| part.root == Some(sender.rank as u32)), "{parts:?}");
    }
}

fn a_truncated_receive_uses_up_its_message(mpi: &Mpi) {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--trace"], mpi.launch(2, mpi.compile("truncated.c", &[])));
    Expected::take(&scratch, 2).assert_profile(&run);
    let timeline = Timeline::read(&run.directory);
    for (message, bytes) in timeline.sends.iter().filter(|(_, bytes)| ![8, 16].contains(*bytes)) {
        assert_eq!(timeline.receives.get(message), Some(bytes), "{:?}", timeline.receives);
    }
    assert_eq!(timeline.sends.len(), 5);
}
