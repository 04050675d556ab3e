//! The spans that every export is made from, beside the totals and the programs' known calls.

use std::collections::BTreeMap;
use std::fs;

use purlin_analysis::Analysis;
use purlin_analysis::timeline::{Ending, Span, Step, Timeline};
use purlin_format::chunk::ChunkHeader;
use purlin_format::event::Event;

use super::samples::*;
use crate::support::{Run, Scratch, compile};
use crate::words;

#[derive(Debug)]
struct Ended {
    region: String,
    span: Span,
    end: u64,
    ending: Ending,
    within: u64,
}

#[derive(Default)]
struct Thread {
    spans: Vec<Ended>,
    events: Vec<(u64, Event)>,
}

impl Thread {
    fn of(&self, region: &str) -> Vec<&Ended> {
        self.spans.iter().filter(|it| it.region == region).collect()
    }

    /// Each span's calls and ending.
    fn shapes(&self, region: &str) -> Vec<(u64, Ending)> {
        self.of(region).iter().map(|it| (it.span.calls, it.ending)).collect()
    }
}

/// By process and thread. Checks that spans nest, and that time never goes back.
fn read(run: &Run) -> BTreeMap<(u64, u64), Thread> {
    let opened = purlin_format::read::Run::open(&run.directory).unwrap();
    let analysis = Analysis::new(opened, Box::new(|_, _, _| {}));
    let (timeline, mut threads) = (Timeline::of(&analysis), BTreeMap::new());
    for (process, _) in analysis.processes() {
        for (steps, number) in timeline.threads(process).into_iter().zip(0..) {
            let (mut thread, mut open, mut latest) = (Thread::default(), Vec::new(), 0);
            for (time, step) in steps {
                assert!(time >= std::mem::replace(&mut latest, time));
                match step {
                    Step::Enter(span) => open.push((Span { start: time, ..span }, 0)),
                    Step::Leave(span, ending) => {
                        let (entered, within) = open.pop().unwrap();
                        assert_eq!(span, entered);
                        open.iter_mut().rev().take(1).for_each(|it| it.1 += time - span.start);
                        let region = timeline.regions[span.region as usize].name.to_string();
                        thread.spans.push(Ended { region, span, end: time, ending, within });
                    }
                    Step::Event(event) => thread.events.push((time, event)),
                }
            }
            assert_eq!(open, []);
            threads.insert((process as u64, number), thread);
        }
    }
    threads
}

/// Reads a run whose trace is whole: each region has the calls and the time of the table `regions`.
#[track_caller]
fn read_whole(run: &Run) -> BTreeMap<(u64, u64), Thread> {
    let (threads, regions) = (read(run), run.table("regions"));
    for row in regions.iter() {
        let spans = threads[&(row.int("process"), row.int("thread"))].of(row.text("region"));
        assert_eq!(spans.iter().map(|it| it.span.calls).sum::<u64>(), row.int("calls"), "{row:?}");
        let own_s =
            spans.iter().map(|it| it.end - it.span.start - it.within).sum::<u64>() as f64 / 1e9;
        // Totals go by the clock's mean rate, and events by its nearest readings.
        let slack_s = 5e-6 + 0.01 * own_s + 2e-9 * spans.len() as f64;
        assert!((own_s - row.real("exclusive_s")).abs() < slack_s, "{own_s} for {row:?}");
    }
    let calls = threads.values().flat_map(|thread| &thread.spans).map(|it| it.span.calls);
    assert_eq!(calls.sum::<u64>(), regions.sum("calls"));
    threads
}

#[test]
fn a_killed_process_has_its_open_spans_closed_at_its_death_and_marked() {
    let scratch = Scratch::new();
    let run = killed(&scratch, words![marked(&scratch, "export/stages.c"), "50", "kill"]);
    let thread = &read_whole(&run)[&(0, 0)];
    let unfinished = thread.spans.iter().filter(|it| it.ending != Ending::Returned);
    let unfinished = Vec::from_iter(unfinished.map(|it| (&*it.region, it.ending)));
    assert_eq!(unfinished, [("last", Ending::Unfinished), ("all", Ending::Unfinished)]);
    let last = thread.of("last")[0];
    assert!(last.end - last.span.start >= 20_000_000, "{last:?}");
}

/// Changes a byte of the header or of the events of some chunks, which count from 1.
fn damage(run: &Run, chunks: &[u32], at: usize) {
    let files = run.directory.join("processes").read_dir().unwrap().map(|it| it.unwrap().path());
    let file = files.into_iter().find(|path| path.extension().unwrap() == "events").unwrap();
    let (mut bytes, mut offset) = (fs::read(&file).unwrap(), 0);
    while let Some(header) = ChunkHeader::from_bytes(&bytes[offset..]) {
        bytes[offset + at] ^= u8::from(chunks.contains(&header.end.chunk));
        offset += ChunkHeader::BYTES + header.end.offset as usize;
    }
    fs::write(file, bytes).unwrap();
}

#[test]
fn each_lost_chunk_cuts_the_open_spans_where_it_begins() {
    for at in [0, ChunkHeader::BYTES + 30] {
        let scratch = Scratch::new();
        let run = stages(&scratch, 50);
        let flushes =
            Vec::from_iter(read_whole(&run)[&(0, 0)].of("flush").iter().map(|it| it.span.start));
        damage(&run, &[2, 4], at);
        let thread = &read(&run)[&(0, 0)];
        let wanted = [(1, Ending::Unfinished), (0, Ending::Unfinished), (0, Ending::Returned)];
        assert_eq!(thread.shapes("all"), wanted);
        assert_eq!([0, 1].map(|part| thread.of("all")[part].end), [flushes[0], flushes[2]]);
        assert_eq!(thread.of("call").len(), 4 * 50);

        let table = scratch.purlin(words!["table", run.directory, "events"]).succeed();
        assert!(table.stderr.contains("damaged or missing blocks of events: 2;"), "{table}");
    }
}

#[test]
fn folded_polls_keep_their_calls_and_their_time() {
    let scratch = Scratch::new();
    let threads = read_whole(&on_two_ranks(&scratch, &["--trace"], "polling.c", &[]));
    let spans = threads[&(0, 0)].of("MPI_Iprobe");
    assert_eq!(spans.iter().map(|it| it.span.calls).sum::<u64>(), 20_000);
    assert!(spans.len() < 1000, "{}", spans.len());
}

#[test]
fn a_suspended_call_goes_on_as_a_span_of_no_calls() {
    let program = compile("compiler/coroutines.c", &["-finstrument-functions"]);
    let scratch = Scratch::new();
    let threads = read_whole(&scratch.measure(EVERY_CALL, words![program, "3", "heap"]));
    let yields = threads[&(0, 0)].shapes("yield");
    let count = |shape| yields.iter().filter(|&&it| it == shape).count();
    assert_eq!([count((1, Ending::Suspended)), count((0, Ending::Returned))], [30, 30]);
    assert_eq!(yields.len(), 60);
}

#[test]
fn a_window_or_a_budget_cuts_the_spans_that_outlast_it() {
    let scratch = Scratch::new();
    let program = compile("compiler/phases.c", &["-finstrument-functions"]);
    let thread = &read(&scratch.measure(&["--window", "0.7:1.9"], [program]))[&(0, 0)];
    assert_eq!(Vec::from_iter(thread.spans.iter().map(|it| &*it.region)), ["middle", "main"]);
    assert_eq!(thread.shapes("main"), [(0, Ending::Unfinished)]);
    let main = thread.of("main")[0];
    assert!(main.span.start.abs_diff(700_000_000) < 50_000_000, "{main:?}");
    assert!(main.end.abs_diff(1_900_000_000) < 50_000_000, "{main:?}");

    let command = words![marked(&scratch, "export/stages.c"), "100000"];
    let run = scratch.measure(&[EVERY_CALL, &["--max-size", "100K"]].concat(), command);
    let thread = &read(&run)[&(0, 0)];
    assert_eq!(thread.shapes("stage"), [(1, Ending::Unfinished)]);
    assert_eq!(thread.of("all")[0].end, thread.of("call").last().unwrap().end);
}

#[test]
fn a_rewind_withdraws_events_and_a_forked_child_has_spans_of_its_own() {
    let scratch = Scratch::new();
    let threads = read(&scratch.measure(EVERY_CALL, [marked(&scratch, "user/api.c")]));
    let texts = threads[&(0, 0)].events.iter().filter_map(|(_, event)| match event {
        Event::Marker(marker) => Some(String::from_utf8_lossy(&marker.text)),
        _ => None,
    });
    assert_eq!(Vec::from_iter(texts), ["100%s %n", "about the run", "the end"]);
    for (thread, region) in [((0, 0), "rewind"), ((0, 0), "tracing off"), ((1, 0), "solve")] {
        assert_eq!(threads[&thread].shapes(region), [(1, Ending::Returned)], "{region}");
    }
}

#[test]
fn an_idle_worker_leaves_its_team_when_the_team_ends() {
    let scratch = Scratch::new();
    let run = killed(&scratch, words![compile("threads/openmp.c", &["-fopenmp", "-O2"]), "kill"]);
    let threads = read_whole(&run);
    let ends = |thread: &Thread| {
        let ends = thread.events.iter().filter(|(_, event)| matches!(event, Event::TeamEnd(_)));
        Vec::from_iter(ends.cloned())
    };
    let (leader, worker) = (&threads[&(0, 0)], &threads[&(0, 1)]);
    assert_eq!((ends(worker).len(), ends(worker)), (4, ends(leader)));
    assert!(worker.spans.iter().all(|it| it.ending == Ending::Returned), "{:?}", worker.spans);
    assert_eq!(worker.spans.last().unwrap().end, ends(leader)[3].0);
}
