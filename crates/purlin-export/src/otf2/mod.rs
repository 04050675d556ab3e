//! OTF2, the trace format of Vampir, Scalasca and Score-P. Its ticks are nanoseconds.

pub mod encoding;

mod calls;
mod chunks;
mod code;
mod comms;
mod definitions;
mod events;
mod files;
mod markers;
mod plan;
mod requests;
mod sink;
mod survey;
mod system;

use crate::user_messages::Pairs;
use chunks::ChunkFile;
use definitions::Definitions;
use encoding::{Anchor, MAX_CHUNK, MIN_CHUNK, definition};
use events::{Shared, Writer, Written};
use markers::Markers;
use plan::Plan;
use purlin_analysis::{Analysis, text};
use purlin_format::live::Ending;
use purlin_format::read::{Process, try_spread};
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::{fs, io};
use survey::{Scratch, Survey};
use system::location_of;

/// Readers hold one for every location.
const EVENT_CHUNK: usize = MIN_CHUNK;
/// The kinds of events that Score-P's traces declare complete or not, for those who replay them.
const COMPLETE: [&str; 4] = [
    "MPI_COMMUNICATION",
    "THREAD_FORK_JOIN_EVENT",
    "THREAD_CREATE_WAIT_EVENT",
    "THREAD_LOCK_EVENT",
];
const DESCRIPTION: &str = "Calls that were only counted have no events: a process's property \
    purlin::muted names them, and purlin::warnings says what else is missing.";

/// Writes `traces.otf2` and its parts into a folder.
pub fn write(analysis: &Analysis, folder: &Path) -> io::Result<()> {
    crate::absent::check(analysis)?;
    let (run, parts) = (&analysis.run, folder.join("traces"));
    fs::create_dir_all(&parts)?;
    let definition_chunk = definition_chunk(analysis);
    let mut definitions = Definitions::create(&parts.with_extension("def"), definition_chunk)?;
    let markers = Mutex::new(Markers::create(&parts.with_extension("marker"), definition_chunk)?);
    let scratch = Scratch::create(folder)?;

    let surveys = try_spread(run.processes.iter(), |process| Survey::of(process, &scratch))?;
    let plan = Plan::define(analysis, surveys, &mut definitions);
    let pairs = Pairs::find(plan.timeline, &Vec::from_iter(0..run.processes.len()), folder)?;
    let shared = Shared { plan: &plan, scratch: &scratch, pairs: &pairs, markers: &markers };
    let mut written = write_events(&shared, &parts)?;
    markers.into_inner().unwrap_or_else(PoisonError::into_inner).finish()?;

    let (mut length, mut is_whole) = (0, is_whole(analysis));
    for &location in &plan.system.locations {
        let path = parts.join(location.to_string());
        // Events have the global numbers, so there is nothing to map.
        ChunkFile::write_empty(&path.with_extension("def"))?;
        let written = match written.remove(&location) {
            Some(written) => written,
            None => {
                ChunkFile::write_empty(&path.with_extension("evt")).map(|()| Written::default())?
            }
        };
        length = length.max(written.end);
        is_whole &= !written.has_gap && written.lost_chunks == 0 && written.peerless == 0;
        system::define_location(&mut definitions, location, &written);
    }
    let began = analysis.processes().map(|(number, process)| {
        let (start, _) = plan.timeline.lifetime(number);
        (start, process.clock.first().wall.saturating_sub(start))
    });
    let began = began.min().map_or(u64::MAX, |(_, wall)| wall);
    definitions.add(definition::CLOCK_PROPERTIES, |out| {
        let (ticks_per_second, first_tick) = (1_000_000_000, 0);
        out.u64(ticks_per_second).u64(first_tick).u64(length).u64(began);
    });

    let (host, mut id) = (run.processes.first().map(|it| &*it.image.host), DefaultHasher::new());
    (host, began).hash(&mut id);
    let anchor = Anchor {
        version: [3, 0, 0],
        event_chunk: EVENT_CHUNK as u64,
        definition_chunk: definition_chunk as u64,
        substrate: Anchor::PLAIN,
        compression: Anchor::PLAIN,
        locations: plan.system.locations.len() as u64,
        definitions: definitions.finish()?,
        machine: text::from_bytes(host.unwrap_or_default()),
        creator: concat!("Purlin ", env!("CARGO_PKG_VERSION")).into(),
        description: DESCRIPTION.into(),
        properties: COMPLETE
            .map(|name| (format!("OTF2::{name}_COMPLETE"), is_whole.to_string()))
            .into(),
        id: id.finish(),
    };
    fs::write(parts.with_extension("otf2"), anchor.encode())
}

/// Whether every rank was traced from its start to an orderly end.
fn is_whole(analysis: &Analysis) -> bool {
    let is_whole = |process: &Process| {
        matches!(process.ending, Ending::Exit(_) | Ending::Exec)
            && process.trace_failure.or(process.profile_failure).is_none()
            && process.damage.is_empty()
            && process.notes.iter().all(|note| !matches!(&*note.kind, b"window" | b"ranks"))
    };
    analysis.jobs.iter().all(|job| {
        let members = job.members(&analysis.run);
        let ranks = members.iter().filter(|process| process.rank.is_some()).count();
        ranks >= job.size.unwrap_or(0) as usize && members.iter().all(is_whole)
    })
}

/// A size that the largest group fits.
fn definition_chunk(analysis: &Analysis) -> usize {
    let threads: usize = analysis.run.processes.iter().map(|it| it.threads.len().max(1)).sum();
    let ranks: usize = analysis.jobs.iter().map(|job| job.size.unwrap_or(0) as usize).sum();
    let members = (threads + ranks).max(analysis.regions().list.len());
    (9 * members + 64).next_multiple_of(MIN_CHUNK).min(MAX_CHUNK)
}

fn write_events(shared: &Shared, parts: &Path) -> io::Result<BTreeMap<u64, Written>> {
    let timeline = shared.plan.timeline;
    let threads = (0..timeline.run.processes.len()).flat_map(|process| {
        let mut threads = Vec::from_iter(timeline.threads(process).into_iter().map(Some));
        // A process that recorded nothing has no thread, but a start and an end.
        threads.resize_with(threads.len().max(1), || None);
        threads.into_iter().enumerate().map(move |thread| (process, thread))
    });
    let written: io::Result<_> = try_spread(threads, |(process, (thread, steps))| {
        let location = location_of(process, thread);
        let file = ChunkFile::create(&parts.join(format!("{location}.evt")), EVENT_CHUNK)?;
        Ok((location, Writer::new(shared, process, thread, file).write(steps)?))
    });
    Ok(written?.into_iter().collect())
}
