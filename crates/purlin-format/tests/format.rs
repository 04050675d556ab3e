//! The writer against the reader: whole, killed at any point, live, and damaged.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use purlin_format::calls::{self, Calls};
use purlin_format::chunk::Position;
use purlin_format::codec::{Decoder, Encoder, Field};
use purlin_format::event::{self, Enter, Event, Leave, Message, Payload, PollSite, Polls};
use purlin_format::job::{Launched, is_launcher};
use purlin_format::live::{Ending, thread};
use purlin_format::options::Options;
use purlin_format::read::{OpenError, Run};
use purlin_format::records::*;
use purlin_format::write::{CallWords, EventBuffer, EventFile, LiveFile, ThreadState, TotalsCells};
use purlin_format::{directory, system};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

const THREAD: ThreadId = ThreadId(1);
const NODE: NodeId = NodeId(1);

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// A process with one thread, one call site and a small event buffer.
struct Writer {
    folder: tempfile::TempDir,
    live: LiveFile,
    file: EventFile,
    state: ThreadState,
    buffer: EventBuffer,
    totals: TotalsCells,
}

impl Writer {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let claimed = directory::claim(folder.path().as_os_str().as_bytes(), None).unwrap();
        let image = Image { pid: 1, command: b"app\0-x\0".into(), trace: true, ..Image::default() };
        let (mut live, file) = LiveFile::create(&claimed, &image).unwrap();
        live.append(&ClockReading { ticks: 1, monotonic: 1, wall: 1 }, 0).unwrap();
        let words = live
            .append(&Thread { id: THREAD, tid: 1, ..Thread::default() }, thread::WORDS)
            .unwrap();
        let region = Region { id: RegionId(1), name: b"MPI_Send".into(), ..Region::default() };
        live.append(&region, 0).unwrap();
        let node = Node { id: NODE, thread: THREAD, region: region.id, ..Node::default() };
        live.append(&node, 0).unwrap();
        let bucket = Bucket { node: NODE, ..Bucket::default() };
        let totals = live.append_bucket(&bucket).unwrap();
        let mut buffer = live.append_buffer(2048).unwrap();
        buffer.begin(THREAD, 1, 0, None);
        Self { folder, live, file, state: ThreadState::new(words).unwrap(), buffer, totals }
    }

    fn seal(&mut self) {
        self.buffer.seal(&self.file, ClockReading::default()).unwrap();
        self.state.set_chunks(self.buffer.position().chunk);
    }

    fn next_chunk(&mut self, rewind_to: Option<Position>) {
        self.seal();
        self.buffer.begin(THREAD, self.buffer.position().chunk + 1, self.buffer.time(), rewind_to);
    }

    fn push(&mut self, time: u64, event: &impl Payload) {
        if self.buffer.is_full() {
            self.next_chunk(None);
        }
        assert!(self.buffer.push(time, event));
    }

    /// Calls of 3 ticks and 8 bytes.
    fn calls(&mut self, count: u64) {
        for _ in 0..count {
            let time = self.buffer.time();
            self.push(time + 1, &Enter(NODE));
            self.push(time + 4, &Leave);
            self.totals.add(3, 8);
        }
    }

    fn path(&self, extension: &str) -> PathBuf {
        let stem = directory::image_stem(self.folder.path().as_os_str().as_bytes(), 1, 0);
        format!("{}{extension}", String::from_utf8(stem).unwrap()).into()
    }
}

/// The one thread's events, and the number of chunks lost.
fn events(folder: &Path) -> (Vec<(u64, Event)>, u32) {
    let mut events = Vec::new();
    let trace = Run::open(folder).unwrap().processes[0].trace();
    let lost = trace.threads[0].for_each(|time, event| events.push((time, event)));
    (events, lost)
}

fn encode(value: &impl Field) -> Vec<u8> {
    let mut measure = Encoder::new(&mut []);
    value.put(&mut measure);
    let mut bytes = vec![0; measure.length()];
    value.put(&mut Encoder::new(&mut bytes));
    bytes
}

fn message() -> impl Strategy<Value = Message> {
    any::<(u32, Option<u32>, u32, u64, u64, u64, u32)>().prop_map(
        |(comm, peer, tag, bytes, sequence, request, lane)| Message {
            comm: CommId(comm),
            peer,
            tag,
            bytes,
            sequence,
            request,
            lane,
        },
    )
}

proptest! {
    #![proptest_config(seeded(200))]

    /// A kill may come between any two stores.
    #[test]
    fn calls_are_right_after_every_store(lengths in prop::collection::vec(0..1000u64, 1..20)) {
        let words = CallWords(Box::leak(Box::default()));
        let read = || words.0.each_ref().map(|word| word.load(Ordering::Relaxed));
        let (mut now, mut ticks) = (1 << 40, 0);
        for (count, length) in (1..).zip(lengths) {
            let before = read();
            words.enter(now);
            let mut torn = read();
            torn[calls::TICKS + 1] = before[calls::TICKS + 1];
            for words in [torn, read()] {
                let mut open = Calls::from_words(words).unwrap();
                open.close(now + 5);
                prop_assert_eq!((open.timed, open.ticks, open.open), (count, ticks + 5, true));
            }
            (now, ticks) = (now + length, ticks + length);
            words.stop(now);
            let closed = Calls { timed: count, untimed: 0, ticks, open: false };
            prop_assert_eq!(Calls::from_words(read()), Some(closed));
        }
        for index in 0..calls::WORDS {
            let mut damaged = read();
            damaged[index] ^= 0x400;
            prop_assert_eq!(Calls::from_words(damaged), None);
        }
    }

    #[test]
    fn going_back_within_a_chunk_keeps_exactly_the_earlier_events(kept in 0..50u64, gone in 0..50u64) {
        let mut writer = Writer::new();
        writer.calls(kept);
        let (position, time) = (writer.buffer.position(), writer.buffer.time());
        writer.calls(gone);
        prop_assert!(writer.buffer.go_back(position, time));
        writer.calls(1);
        let (events, lost) = events(writer.folder.path());
        prop_assert_eq!((events.len() as u64, lost), (2 * kept + 2, 0));
        prop_assert_eq!(events.last(), Some(&(4 * kept + 4, Event::Leave)));
    }

    #[test]
    fn records_round_trip(path: Vec<u8>, bias: u64, frames: Vec<(u32, u64)>) {
        let module = Module { path: path.into(), bias, ..Module::default() };
        prop_assert_eq!(Module::get(&mut Decoder::new(&encode(&module))), Some(module));
        let frames = frames.iter().map(|&(id, return_address)| Frame { module: ModuleId(id), return_address });
        let node = Node { frames: frames.collect(), ..Node::default() };
        prop_assert_eq!(Node::get(&mut Decoder::new(&encode(&node))), Some(node));
    }

    #[test]
    fn any_bytes_decode_or_are_refused(bytes: Vec<u8>) {
        if let Some(image) = Image::get(&mut Decoder::new(&bytes)) {
            prop_assert!(image.command.len() + image.host.len() <= bytes.len());
        }
        let mut decoder = Decoder::new(&bytes);
        let count = std::iter::from_fn(|| Event::decode(&mut decoder)).count();
        prop_assert!(2 * count <= bytes.len());
    }

    #[test]
    fn strides_keep_every_rank(ranks in prop::collection::vec(prop::option::weighted(0.9, 0..9u32), 0..40)) {
        let group = Group { id: GroupId(1), members: Stride::pack(ranks.clone()).into() };
        let read = Group::get(&mut Decoder::new(&encode(&group))).unwrap();
        prop_assert_eq!(read.ranks().collect::<Vec<_>>(), ranks);
    }

    #[test]
    fn events_round_trip_across_chunks(sends in prop::collection::vec((0..1u64 << 40, message()), 0..150)) {
        let (mut writer, mut expected, mut time) = (Writer::new(), Vec::new(), 0);
        for (delta, message) in sends {
            time += delta;
            writer.push(time, &event::Send { message });
            expected.push((time, Event::Send(event::Send { message })));
        }
        prop_assert_eq!(events(writer.folder.path()), (expected, 0));
    }

    /// Damage may lose data, but then it says so, and it never makes data up.
    #[test]
    fn damage_is_never_silent(in_events: bool, place in 0.0..1.0f64, length in 1..40usize, how in 0..3, noise in 1..=255u8) {
        let mut writer = Writer::new();
        writer.calls(1000);
        writer.next_chunk(None);
        writer.live.header().set_ending(Ending::Exit(0));
        let path = writer.path(if in_events { ".events" } else { ".live" });
        let mut bytes = fs::read(&path).unwrap();
        let start = (place * bytes.len().min(if in_events { usize::MAX } else { 1400 }) as f64) as usize;
        match how {
            0 => bytes.iter_mut().skip(start).take(length).for_each(|byte| *byte ^= noise),
            1 => bytes.iter_mut().skip(start).take(length).for_each(|byte| *byte = 0),
            _ => bytes.truncate(start),
        }
        fs::remove_file(&path).unwrap();
        fs::write(&path, bytes).unwrap();

        let run = Run::open(writer.folder.path()).unwrap();
        let Some(process) = run.processes.first() else {
            prop_assert!(!run.damage.is_empty());
            return Ok(());
        };
        let totals = process.totals.first().map(|(_, totals)| (totals.calls, totals.ticks, totals.bytes));
        prop_assert!(totals.is_none_or(|(calls, ticks, bytes)| calls <= 1000 && (ticks, bytes) == (3 * calls, 8 * calls)));
        prop_assert!(totals.is_some_and(|(calls, ..)| calls == 1000) || !process.damage.is_empty());
        if in_events {
            let (mut events, lost) = events(writer.folder.path());
            prop_assert_eq!(events.len() == 2000, lost == 0);
            events.retain(|(_, event)| lost == 0 || !matches!(event, Event::Switch(_)));
            prop_assert!(events.iter().all(|(time, event)| (*event == Event::Leave) == (time % 4 == 0)));
        }
    }
}

#[test]
fn a_world_of_any_size_is_one_stride() {
    assert_eq!(Stride::pack((0..100_000).map(Some)).len(), 1);
    assert_eq!(Stride::pack((0..50).rev().step_by(7).map(Some)).len(), 1);
}

#[test]
fn a_kill_between_the_write_and_the_reset_duplicates_nothing() {
    let mut writer = Writer::new();
    writer.calls(10);
    writer.buffer.push_poll(NODE, 50, 52);
    let before = events(writer.folder.path());
    assert_eq!(before.0.len(), 21);
    writer.seal();
    assert_eq!(events(writer.folder.path()), before);
}

#[test]
fn polls_fold_and_are_readable_while_their_run_is_open() {
    let mut writer = Writer::new();
    for round in 0..1000 {
        writer.buffer.push_poll(NodeId(1 + round as u32 % 2), 10 * round, 10 * round + 3);
    }
    let sites = [1, 2].map(|node| PollSite { node: NodeId(node), calls: 500, ticks: 1500 });
    let folded = (0, Event::Polls(Polls { span: 9993, sites: sites.to_vec().into() }));
    assert_eq!(events(writer.folder.path()).0, std::slice::from_ref(&folded));
    writer.push(10_000, &Enter(NODE));
    assert_eq!(events(writer.folder.path()).0, [folded, (10_000, Event::Enter(NODE))]);
}

#[test]
fn a_rewind_withdraws_events_across_chunks() {
    let mut writer = Writer::new();
    writer.calls(2);
    let mark = writer.buffer.position();
    writer.calls(1000);
    writer.next_chunk(Some(mark));
    writer.push(5000, &event::Rewind { since: 8 });
    let times: Vec<_> = events(writer.folder.path()).0.iter().map(|(time, _)| *time).collect();
    assert_eq!(times, [1, 4, 5, 8, 5000]);
}

#[test]
fn a_later_versions_records_events_and_fields_are_skipped() {
    struct Future;
    impl Field for Future {
        fn put(&self, encoder: &mut Encoder) {
            (0..300).for_each(|number| encoder.number(number));
        }
        fn get(_: &mut Decoder) -> Option<Self> {
            None
        }
    }
    impl Record for Future {
        const TAG: u8 = 200;
    }
    impl Payload for Future {
        const KIND: u8 = 200;
        fn put(&self, encoder: &mut Encoder) {
            encoder.sized(self);
        }
    }
    let mut writer = Writer::new();
    writer.live.append(&Future, 5).unwrap();
    writer.live.append(&Note { kind: b"after".into(), text: b"".into() }, 0).unwrap();
    writer.push(7, &Future);
    writer.calls(1);
    let process = &Run::open(writer.folder.path()).unwrap().processes[0];
    assert_eq!((process.notes.len(), &process.damage), (1, &Vec::new()));
    assert_eq!(
        events(writer.folder.path()).0,
        [(7, Event::Unknown(200)), (8, Event::Enter(NODE)), (11, Event::Leave)]
    );
    assert_eq!(
        Peer::get(&mut Decoder::new(&[1, 2, 3, 99, 99])),
        Some(Peer { thread: THREAD, epoch: 2, rank: 3 })
    );
    assert_eq!(
        Peer::get(&mut Decoder::new(&[1])),
        Some(Peer { thread: THREAD, epoch: 0, rank: 0 })
    );
}

#[test]
fn a_newer_version_is_refused() {
    let writer = Writer::new();
    fs::write(writer.folder.path().join(directory::MANIFEST), "purlin-run 2\n").unwrap();
    assert!(matches!(Run::open(writer.folder.path()), Err(OpenError::Newer(_, 2))));
}

#[test]
fn the_live_file_grows_without_moving_or_losing_records() {
    let mut writer = Writer::new();
    for rank in 0..30_000 {
        let cell = writer.live.append_cell(&Peer { thread: THREAD, epoch: 0, rank }).unwrap();
        cell.update(|_| [1, rank.into()]);
    }
    writer.calls(5);
    let process = &Run::open(writer.folder.path()).unwrap().processes[0];
    assert_eq!(
        process.traffic.iter().filter(|(peer, traffic)| traffic.bytes == peer.rank.into()).count(),
        30_000
    );
    assert_eq!(process.totals[0].1.calls, 5);
}

#[test]
fn a_reader_of_a_live_run_sees_consistent_totals() {
    let writer = Writer::new();
    let (cell, done) = (writer.totals, AtomicBool::new(false));
    let call = || cell.add(3, 8);
    call();
    let seen: Vec<_> = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Ordering::Relaxed) {
                call();
            }
        });
        let read = |_| Run::open(writer.folder.path()).ok()?.processes.pop()?.totals.pop();
        let seen = (0..300).map(read).collect();
        done.store(true, Ordering::Relaxed);
        seen
    });
    for (_, totals) in seen.into_iter().map(Option::unwrap) {
        assert_eq!((totals.ticks, totals.bytes), (3 * totals.calls, 8 * totals.calls));
    }
}

#[test]
fn ranks_of_jobs_that_start_at_once_sort_themselves_into_directories() {
    let folder = tempfile::tempdir().unwrap();
    let wanted = folder.path().join("deep/app.purlin");
    let claim = |key: u8, rank| {
        let launched = Launched { key: vec![key], rank, size: None };
        String::from_utf8(directory::claim(wanted.as_os_str().as_bytes(), Some(&launched)).unwrap())
            .unwrap()
    };
    let claims: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> =
            (0..24).map(|index| scope.spawn(move || claim(index as u8 % 3, index / 3))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    assert!(claims.chunks(3).all(|ranks| *ranks == claims[..3]));
    let mut names: Vec<_> =
        claims[..3].iter().map(|path| system::base_name(path.as_bytes())).collect();
    names.sort();
    assert_eq!(names, [&b"app.2.purlin"[..], b"app.3.purlin", b"app.purlin"]);
    assert!(claim(0, 0).ends_with("app.4.purlin"), "a job with an old key gets a new run");
}

fn environment(pairs: &[(&str, &str)]) -> impl Fn(&str) -> Option<Vec<u8>> {
    move |name| pairs.iter().find(|(key, _)| *key == name).map(|(_, value)| value.as_bytes().into())
}

#[test]
fn the_innermost_launcher_gives_the_rank() {
    let batch = [("SLURM_JOB_ID", "9"), ("SLURM_PROCID", "0")];
    assert_eq!(Launched::detect(&environment(&batch)), None);
    let step = [&batch[..], &[("SLURM_STEP_ID", "2"), ("SLURM_STEP_NUM_TASKS", "4")]].concat();
    assert_eq!(
        Launched::detect(&environment(&step)),
        Some(Launched { key: b"9/2".into(), rank: 0, size: Some(4) })
    );
    let inner = [&step[..], &[("OMPI_COMM_WORLD_RANK", "3"), ("PMIX_NAMESPACE", "n")]].concat();
    assert_eq!(
        Launched::detect(&environment(&inner)),
        Some(Launched { key: b"n".into(), rank: 3, size: None })
    );
    assert!(is_launcher(b"/usr/bin/mpiexec.hydra") && is_launcher(b"srun"));
    assert!(!is_launcher(b"./mpirunner") && !is_launcher(b"prune"));
}

#[test]
fn purlins_variables_win_over_mpips_and_bad_ones_are_named() {
    let (options, complaints) =
        Options::read(&environment(&[("MPIP", "-k 3 -o"), ("PURLIN_TRACE", "Yes")]));
    assert_eq!(
        (options.depth, options.paused, options.trace, complaints.len()),
        (3, true, true, 0)
    );
    assert_eq!(Options::read(&environment(&[("MPIP", "-k 3"), ("PURLIN_DEPTH", "5")])).0.depth, 5);
    let (options, complaints) = Options::read(&environment(&[("PURLIN_DEPTH", "33")]));
    assert_eq!(
        (options.depth, complaints),
        (1, vec!["PURLIN_DEPTH must be a number from 0 to 32, not \"33\"".into()])
    );
}
