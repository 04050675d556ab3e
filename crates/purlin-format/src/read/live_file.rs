//! Decoding a live file.

use super::clock::Clock;
use super::limits;
use super::process::{Awaited, Failure, Pending, Process, ThreadInfo, Traffic};
use super::window::Window;
use crate::VERSION;
use crate::annotations::Counter;
use crate::calls::{self, Calls};
use crate::codec::{Decoder, Field};
use crate::functions::Glob;
use crate::imported::{Imported, NamedFrame};
use crate::io::{File, FileTotals, SystemIo};
use crate::live::{Ending, Endpoint, Framing, cell_words, check, checked_value, extend_check};
use crate::live::{header, thread, words_of};
use crate::loops::LoopOutline;
use crate::records::*;
use crate::threads::{LockSite, Worker};
use crate::user::{TimeSync, UserComm};
use std::path::Path;

const EMPTY: &str = "it is empty; its process had no room to record, or was killed as it began";

/// A process as its own file has it, and what the run as a whole must still settle.
pub(super) struct Loaded {
    pub process: Process,
    /// The monotonic time at which `purlin run` last saw it, if it then vanished without a word.
    pub last_seen: Option<u64>,
    /// Cells with one spoiled copy. A kill leaves one per thread at most; an exit none.
    pub half_written: usize,
}

pub(super) struct Located {
    pub framing: Framing,
    fields: Vec<u8>,
    /// The offset of the changing words.
    pub changing: u64,
}

impl Located {
    pub fn decode<R: Record>(&self) -> Option<R> {
        (self.framing.tag == R::TAG).then(|| Field::get(&mut Decoder::new(&self.fields)))?
    }

    /// The place of the first `words` changing words, if the record has as many.
    pub fn changing(&self, words: usize) -> Option<(u64, usize)> {
        (words <= self.framing.changing_words).then_some((self.changing, 8 * words))
    }
}

/// Reads a live file. `Ok(None)`: its process was killed, or is still busy, making it.
/// The error is a sentence.
pub(super) fn load(path: &Path) -> Result<Option<Loaded>, String> {
    let mut window =
        Window::open(path, 64 << 10).map_err(|error| format!("it cannot be read: {error}"))?;
    let length = window.length();
    let head = window.get(0, 8 * header::WORDS).map(<[u8]>::to_vec);
    let head = head.ok_or(if length == 0 { EMPTY } else { "it is cut short" })?;
    let word = |index: usize| head.get(8 * index..).unwrap_or_default();
    let [magic, version] = words_of(&head).unwrap_or_default();
    if magic == header::MAGIC && version > VERSION.into() {
        return Err(format!(
            "it has format version {version} and this purlin reads up to {VERSION}"
        ));
    }
    let promised = window.settled((8 * header::RECORDS as u64, 16), checked_value::<1>);
    window.refresh();
    let (records, expected) = scan(&mut window);
    let image = records.first().and_then(Located::decode::<Image>).map(limits::without_absurd_rank);
    let mut readings: Vec<ClockReading> = records.iter().filter_map(Located::decode).collect();

    let mut cells = Cells { window, half_written: 0 };
    let pulse = cells.read::<5>((8 * header::PULSE as u64, 8 * cell_words(5)));
    let pause = cells.read::<3>((8 * header::PAUSE as u64, 8 * cell_words(3)));
    if let Some([1..=u64::MAX, ticks, monotonic, wall, _]) = pulse {
        readings.push(ClockReading { ticks, monotonic, wall });
    }
    let missing =
        expected.max(promised.map_or(0, |[count]| count)).saturating_sub(records.len() as u64);
    let clock = image.as_ref().and_then(|image| Clock::new(image.clock, readings));
    let (Some(image), Some(clock)) = (image, clock) else {
        let unfinished = missing == 0 && records.len() <= 2 && [0, header::MAGIC].contains(&magic);
        let blank = records.is_empty() && length > 64 << 10;
        return if unfinished && !blank {
            Ok(None)
        } else {
            Err("its first records are damaged".into())
        };
    };

    let failure = |index| {
        checked_value(word(index)).map(|[error, ticks]| Failure { error: error as i32, ticks })
    };
    let ending =
        [header::OBSERVED_ENDING, header::OWN_ENDING].map(|index| checked_value::<3>(word(index)));
    let [observed, own] =
        ending.map(|value| value.map(|[code, time, _]| (Ending::from_word(code), time)));
    // The parent knows best how it ended, but may have asked long after.
    let ending = observed.or(own).map_or(Ending::Unknown, |(ending, _)| ending);
    let end = own.filter(|own| own.0 == ending).or(observed).map_or(0, |(_, time)| time);
    let mut process = Process {
        path: path.into(),
        image,
        job: 0,
        rank: None,
        parent: None,
        ending,
        end: clock.ticks_at(end),
        clock,
        paused_ticks: pause.map_or(0, |[_, ended, _]| ended),
        paused_since: pause.map(|[.., since]| since).filter(|&since| since != 0),
        peak_rss_bytes: pulse.map(|[.., peak]| peak).filter(|&peak| peak > 0),
        cpus: Vec::new(),
        modules: Default::default(),
        regions: Default::default(),
        threads: Vec::new(),
        nodes: Default::default(),
        calls: Default::default(),
        counters: Default::default(),
        group_file: None,
        totals: Vec::new(),
        traffic: Vec::new(),
        files: Default::default(),
        system_io: None,
        lock_sites: Vec::new(),
        marks: Vec::new(),
        groups: Default::default(),
        communicators: Default::default(),
        work: Default::default(),
        caches: None,
        phases: Default::default(),
        globs: Default::default(),
        loops: Default::default(),
        heap: None,
        samples: Default::default(),
        user_comms: Default::default(),
        time_syncs: Vec::new(),
        imported: None,
        named_frames: Default::default(),
        notes: Vec::new(),
        profile_failure: failure(header::PROFILE_FAILURE),
        trace_failure: failure(header::TRACE_FAILURE),
        damage: Vec::new(),
        buffers: Vec::new(),
    };
    let unusable =
        records.iter().filter(|record| add(&mut process, record, &mut cells).is_none()).count();
    let unusable = unusable + super::work::read(&mut process, &records, &mut cells.window);
    let unusable = unusable + super::phases::read(&mut process, &records, &mut cells);
    let unusable = unusable + super::caches::read(&mut process, &records, &mut cells.window);
    let unusable = unusable + super::heap::read(&mut process, &records, &mut cells);
    let unusable = unusable + super::samples::read(&mut process, &records, &mut cells);
    finish(&mut process);

    if magic != header::MAGIC
        || version == 0
        || promised.is_none()
        || pulse.is_none()
        || pause.is_none()
    {
        process.damage.push("its header is damaged".into());
    }
    if let lost @ 1.. = missing.saturating_add(unusable as u64) {
        process.damage.push(format!(
            "{lost} of its records are damaged or cut off, so its totals may be too low"
        ));
    }
    let last_seen = checked_value(word(header::LAST_SEEN)).map(|[monotonic]| monotonic);
    Ok(Some(Loaded { process, last_seen, half_written: cells.half_written }))
}

/// The intact records, and how many there should be by their serial numbers.
fn scan(window: &mut Window) -> (Vec<Located>, u64) {
    let (mut records, mut expected) = (Vec::new(), 0);
    // Bounds the checksumming of false starts, which would else be quadratic.
    let mut allowance = window.length().saturating_mul(16).max(1 << 26);
    let mut offset = 8 * header::WORDS as u64;
    while let Some([first, seal]) = window.get(offset, 16).and_then(words_of) {
        let record = Framing::from_word(first).and_then(|framing| {
            let room = window.length().saturating_sub(offset) / 8;
            if framing.changing_start() as u64 > room || u64::from(seal as u32) < expected {
                return None;
            }
            allowance = allowance.checked_sub(framing.field_bytes as u64)?;
            let fields = window.get(offset + 16, framing.field_bytes)?;
            let changing = offset + 8 * framing.changing_start() as u64;
            (framing.seal(seal as u32, fields) == seal).then(|| Located {
                framing,
                fields: fields.into(),
                changing,
            })
        });
        offset = match &record {
            Some(record) => offset + 8 * record.framing.words() as u64,
            None => window.past_hole(offset + 8),
        };
        if let Some(record) = record {
            expected = u64::from(seal as u32) + 1;
            records.push(record);
        }
    }
    (records, expected)
}

pub(super) struct Cells {
    pub window: Window,
    half_written: usize,
}

impl Cells {
    /// The newer whole copy. A cell that was never written gives zeros.
    pub fn read<const N: usize>(&mut self, place: (u64, usize)) -> Option<[u64; N]> {
        let (value, whole) = self.window.settled(place, |bytes| {
            let (even, odd) = bytes.split_at(bytes.len() / 2);
            let copies = [even, odd].map(checked_value::<N>);
            let blank = |copy: &[u8]| copy.iter().all(|&byte| byte == 0);
            match copies {
                [Some(even), Some(odd)] => Some((even.max(odd), true)),
                [Some(value), None] | [None, Some(value)] => Some((value, false)),
                [None, None] => blank(bytes).then_some(([0; N], false)),
            }
        })?;
        self.half_written += usize::from(!whole);
        Some(value)
    }
}

/// Adds a record to the process; `None` if it is malformed, or refers to one that is missing.
fn add(process: &mut Process, record: &Located, cells: &mut Cells) -> Option<()> {
    let known = |exists: bool| exists.then_some(());
    match record.framing.tag {
        Affinity::TAG => process.cpus = record.decode::<Affinity>()?.cpus.into_owned(),
        Module::TAG => {
            _ = record.decode().map(|module: Module| process.modules.insert(module.id, module))?
        }
        Region::TAG => {
            let region: Region = record.decode()?;
            known(region.module == ModuleId::NONE || process.modules.contains_key(&region.module))?;
            process.regions.insert(region.id, region);
        }
        Group::TAG => {
            let group = record.decode().filter(limits::allows_group)?;
            process.groups.insert(group.id, group);
        }
        Counter::TAG => {
            let counter: Counter = record.decode()?;
            process.counters.insert(counter.id, counter);
        }
        GroupFile::TAG => process.group_file = Some(record.decode::<GroupFile>()?.text.into()),
        Glob::TAG => {
            let glob: Glob = record.decode()?;
            process.globs.insert(glob.text.into(), glob.matched);
        }
        LoopOutline::TAG => {
            let outline: LoopOutline = record.decode()?;
            process.loops.insert(outline.region, outline);
        }
        Mark::TAG => process.marks.push(record.decode()?),
        Note::TAG => process.notes.push(record.decode()?),
        UserComm::TAG => {
            _ = record.decode().map(|comm: UserComm| process.user_comms.insert(comm.id, comm))?
        }
        TimeSync::TAG => process.time_syncs.push(record.decode()?),
        Imported::TAG => process.imported = Some(record.decode()?),
        NamedFrame::TAG => {
            let frame: NamedFrame = record.decode()?;
            process.named_frames.insert(frame.address, frame);
        }
        Rank::TAG => process.rank = Some(record.decode().filter(limits::allows_rank)?),
        Buffer::TAG => process.buffers.push((record.changing, record.decode::<Buffer>()?.capacity)),
        Thread::TAG => {
            let mut info = ThreadInfo {
                record: record.decode()?,
                pending: None,
                last_entered: None,
                last_site: None,
                chunks: 0,
                idle_since: None,
            };
            let place = record.changing(thread::WORDS);
            let whole = place
                .and_then(|place| cells.window.settled(place, |bytes| thread_state(&info, bytes)));
            match whole {
                Some(whole) => info = whole,
                None => cells.half_written += 1,
            }
            process.threads.push(info);
        }
        Worker::TAG => {
            let Worker { thread } = record.decode()?;
            let [time, copy] = cells.window.settled(record.changing(Worker::WORDS)?, words_of)?;
            let info = process.threads.iter_mut().rfind(|info| info.record.id == thread)?;
            info.idle_since = (time == copy && time != 0).then_some(time);
        }
        Node::TAG => {
            let node: Node = record.decode()?;
            // A thread's nodes follow its record closely, so look from the end.
            known(process.threads.iter().rev().any(|thread| thread.record.id == node.thread))?;
            known(
                node.parent == NodeId::NONE
                    || node.parent < node.id && process.nodes.contains_key(&node.parent),
            )?;
            known(node.region == RegionId::NONE || process.regions.contains_key(&node.region))?;
            let module_known = |frame: &Frame| {
                frame.module == ModuleId::NONE || process.modules.contains_key(&frame.module)
            };
            known(node.frames.iter().all(module_known))?;
            let id = node.id;
            process.nodes.insert(id, node);
            if let Some(place) = record.changing(calls::WORDS) {
                let calls = |bytes: &[u8]| Calls::from_words(words_of(bytes)?);
                process.calls.insert(id, cells.window.settled(place, calls)?);
            }
        }
        Bucket::TAG => {
            let bucket: Bucket = record.decode()?;
            known(process.nodes.contains_key(&bucket.node))?;
            let (start, _) = record.changing(cell_words(3) + cell_words(5))?;
            let extremes = (start + 8 * cell_words(3) as u64, 8 * cell_words(5));
            let [calls, ticks, bytes] = cells.read((start, 8 * cell_words(3)))?;
            let [serial, min_ticks, max_ticks, min_bytes, max_bytes] = cells.read(extremes)?;
            known(calls == 0 || serial > 0)?;
            let untimed = if bucket.untimed { calls } else { 0 };
            let min_ticks = if bucket.untimed { u64::MAX } else { min_ticks };
            let totals =
                Totals { calls, untimed, ticks, min_ticks, max_ticks, bytes, min_bytes, max_bytes };
            process.totals.extend((totals.calls > 0).then_some((bucket, totals)));
        }
        Peer::TAG => {
            let [messages, bytes] = cells.read(record.changing(cell_words(2))?)?;
            process
                .traffic
                .extend((messages > 0).then_some((record.decode()?, Traffic { messages, bytes })));
        }
        File::TAG => {
            const WORDS: usize = 1 + FileTotals::WORDS;
            let [_, totals @ ..] = cells.read::<WORDS>(record.changing(cell_words(WORDS))?)?;
            let file: File = record.decode()?;
            process.files.insert(file.id, (file, FileTotals::from_words(totals)));
        }
        SystemIo::TAG => process.system_io = Some(record.decode()?),
        LockSite::TAG => {
            let site: LockSite = record.decode()?;
            let mut modules = site.frames.iter().map(|frame| frame.module);
            known(modules.all(|id| id == ModuleId::NONE || process.modules.contains_key(&id)))?;
            process.lock_sites.push((site, cells.read(record.changing(cell_words(2))?)?));
        }
        Communicator::TAG => {
            let comm: Communicator = record.decode()?;
            known(process.groups.contains_key(&comm.group))?;
            known(comm.remote == GroupId::NONE || process.groups.contains_key(&comm.remote))?;
            process.communicators.insert(comm.id, comm);
        }
        _ => {}
    }
    Some(())
}

/// A thread with what its changing words say, if they are whole.
fn thread_state(info: &ThreadInfo, bytes: &[u8]) -> Option<ThreadInfo> {
    use thread::*;
    let words: [u64; WORDS] = words_of(bytes)?;
    let [chunks] = checked_value(&bytes[8 * CHUNKS..])?;
    let mut info = ThreadInfo { chunks: chunks as u32, ..info.clone() };
    if words[..CHUNKS].iter().all(|&word| word == 0) {
        return Some(info);
    }
    let (node, entered, waiting) = (words[CURRENT] & !OPEN, words[ENTERED], words[WAITING]);
    let details = words[DETAILS..CHUNKS].get(..usize::try_from(waiting >> 8).ok()?)?;
    if extend_check(check(&[node, entered, waiting]), details) != words[CHECK] {
        // Between calls these words are free to change: the thread is entering the next one.
        return (words[CURRENT] & OPEN == 0).then_some(info);
    }
    let awaited = match (waiting & 0xff, details) {
        (kind @ (WAITING_FOR_PEERS | WAITING_FOR_SOME_PEERS), _) => Awaited::Peers {
            endpoints: details.iter().map(|&word| Endpoint::from_word(word)).collect(),
            complete: kind == WAITING_FOR_PEERS,
        },
        (WAITING_IN_COLLECTIVE, &[key, groups, sequence, root, ..]) => Awaited::Collective {
            key,
            groups: [GroupId(groups as u32), GroupId((groups >> 32) as u32)],
            sequence,
            root: Endpoint::from_word(root).rank,
        },
        _ => Awaited::Unknown,
    };
    info.last_entered = Some(entered);
    info.last_site = Some(NodeId(node as u32));
    info.pending = (words[CURRENT] & OPEN != 0).then_some(Pending {
        node: NodeId(node as u32),
        entered,
        awaited,
    });
    Some(info)
}

/// Works out what needs all the records.
fn finish(process: &mut Process) {
    let pid = process.image.pid;
    // Start times are coarse. Failing a number, thread ids count up from the pid, and may wrap.
    process.threads.sort_by_key(|ThreadInfo { record, .. }| {
        (record.tid != pid, record.started, record.created, record.tid.wrapping_sub(pid), record.id)
    });
    for thread in &mut process.threads {
        thread.pending.take_if(|pending| !process.nodes.contains_key(&pending.node));
        thread.last_site.take_if(|node| !process.nodes.contains_key(node));
        process.end = process.end.max(thread.last_entered.unwrap_or(0));
    }
    let opened = process.calls.values().filter_map(Calls::open_since).max();
    process.end = process.end.max(opened.unwrap_or(0));
    let entered_mpi = process.regions.values().any(|region| region.role == Role::Startup);
    if let (None, true, Some(rank)) = (&process.rank, entered_mpi, process.image.launcher_rank) {
        let size = process.image.launcher_size.unwrap_or(0);
        process.rank = Some(Rank { job: process.image.job.clone(), rank, size, ..Rank::default() });
    }
}
