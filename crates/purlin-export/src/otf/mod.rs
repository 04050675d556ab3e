//! OTF 1, VampirTrace's format, uncompressed. Each thread is a stream, and a tick is a nanosecond.

mod definitions;
mod events;
mod lines;
mod locations;
mod one_sided;
mod summaries;

use crate::remarks;
use crate::user_messages::Pairs;
use events::{Context, Stream};
use lines::Lines;
use locations::Locations;
use purlin_analysis::timeline::{Step, Timeline};
use purlin_analysis::{Analysis, text};
use purlin_format::annotations::MarkerKind;
use purlin_format::event::Event;
use purlin_format::read::try_spread;
use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

/// Which part of a run goes into a trace.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    /// The processes' numbers, ascending.
    pub processes: &'a [usize],
    /// Whether to write events, and not only summaries.
    pub events: bool,
}

/// Writes `traces.otf` and its parts into `folder`.
pub fn write(analysis: &Analysis, folder: &Path) -> io::Result<()> {
    let processes = &Vec::from_iter(0..analysis.run.processes.len());
    write_as(analysis, Selection { processes, events: true }, folder, "traces")
}

/// Writes `NAME.otf` and its parts into `folder`.
pub fn write_as(
    analysis: &Analysis,
    selection: Selection,
    folder: &Path,
    name: &str,
) -> io::Result<()> {
    crate::absent::check(analysis)?;
    let (processes, timeline) = (selection.processes, Timeline::of(analysis));
    let output =
        Output { prefix: folder.join(name), locations: Locations::new(analysis, processes) };
    let mut out = output.create(0, "def")?;
    let tokens = definitions::write(analysis, processes, &output.locations, &mut out)?;
    let lifetimes = processes.iter().map(|&number| timeline.lifetime(number));
    let (start, mut end) = lifetimes.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0, 0));

    let traced = if selection.events { processes } else { &[] };
    let pairs = Pairs::find(timeline, traced, folder)?;
    let streams = try_spread(0..processes.len(), |index| {
        let number = processes[index];
        let context = Context {
            number,
            process: &timeline.run.processes[number],
            regions: timeline.regions,
            locations: &output.locations,
            tokens: &tokens[index],
            pairs: &pairs,
        };
        output.events(context, timeline, selection.events)
    })?;
    let mut marked = Vec::new();
    for (&number, (last, has_markers)) in processes.iter().zip(streams) {
        end = end.max(last);
        marked.extend(has_markers.then_some(number));
    }
    for id in output.locations.absent() {
        for kind in ["events", "stats"] {
            let mut empty = output.create(id, kind)?;
            empty.at(start);
            empty.finish()?;
        }
    }
    output.markers(timeline, &marked, &mut out)?;
    summaries::write(analysis, processes, &output)?;

    let has_mpi = processes.iter().any(|&number| analysis.run.processes[number].rank.is_some());
    let on_summaries = has_mpi.then(|| summaries::REMARK.to_owned());
    for remark in remarks::about(analysis, processes).into_iter().chain(on_summaries) {
        out.text("DCMT", &format!("Purlin: {remark}")).end()?;
    }
    out.number("DTRG", start).number("T", end).end()?;
    out.finish()?;
    output.anchor()
}

/// Whether a trace `NAME.otf` has a file `NAME` with this ending, whichever tool wrote it.
pub fn has_part(ending: &str) -> bool {
    let ending = ending.strip_suffix(".z").unwrap_or(ending);
    match ending.strip_prefix('.').and_then(|rest| rest.split_once('.')) {
        Some((stream, kind)) => {
            u32::from_str_radix(stream, 16).is_ok()
                && ["def", "events", "marker", "snaps", "stats"].contains(&kind)
        }
        None => ending == ".otf",
    }
}

/// Whether Purlin wrote these definitions.
pub fn is_ours(definitions: impl Read) -> bool {
    let mut lines = BufReader::new(definitions.take(4096)).lines().map_while(Result::ok);
    lines.any(|line| line.starts_with("DCR\"Purlin "))
}

struct Output {
    prefix: PathBuf,
    locations: Locations,
}

impl Output {
    fn path(&self, suffix: &str) -> PathBuf {
        let mut path = self.prefix.clone();
        path.as_mut_os_string().push(suffix);
        path
    }

    fn create(&self, stream: u32, kind: &str) -> io::Result<Lines> {
        Lines::create(&self.path(&format!(".{stream:x}.{kind}")), stream)
    }

    /// Writes a process's streams. Gives their last time, and whether they have markers.
    fn events(
        &self,
        context: Context,
        timeline: Timeline,
        is_wanted: bool,
    ) -> io::Result<(u64, bool)> {
        let mut threads = is_wanted.then(|| timeline.threads(context.number)).into_iter().flatten();
        let (start, _) = timeline.lifetime(context.number);
        let (mut last, mut has_markers) = (start, false);
        for (thread, &id) in self.locations.threads(context.number).iter().enumerate() {
            let mut out = self.create(id, "events")?;
            if let Some(steps) = threads.next() {
                has_markers |= Stream::write(context, thread, steps, &mut out)?;
            }
            // Readers take a file without a time for a broken one.
            let time = out.time().unwrap_or(start);
            last = last.max(time);
            out.at(time);
            out.finish()?;
        }
        Ok((last, has_markers))
    }

    /// Markers have one file for all streams, and comments on the whole trace are definitions.
    fn markers(&self, timeline: Timeline, marked: &[usize], defined: &mut Lines) -> io::Result<()> {
        let (mut out, mut tokens) = (self.create(0, "marker")?, HashMap::new());
        let threads = marked.iter().flat_map(|&number| {
            timeline.threads(number).into_iter().zip(self.locations.threads(number))
        });
        for (time, step, id) in threads.flat_map(|(it, &id)| it.map(move |(t, step)| (t, step, id)))
        {
            let Step::Event(Event::Marker(marker)) = step else { continue };
            let [name, text] = [&marker.name, &marker.text].map(|bytes| text::from_bytes(bytes));
            let kind: u32 = match marker.kind {
                MarkerKind::Error => 1,
                MarkerKind::Warning => 2,
                MarkerKind::Hint => 3,
                MarkerKind::Comment => continue,
                MarkerKind::DefinitionComment => {
                    defined.text("DCMT", &text).end()?;
                    continue;
                }
            };
            let token = definitions::intern(&mut tokens, (name.clone(), kind), |token| {
                out.number("MD", token).text("NM", &name).number("Y", kind).end()
            })?;
            out.number("MS", token).number("T", time).number("P", id).text("V", &text).end()?;
        }
        out.finish()
    }

    /// Lists each stream with its processes.
    fn anchor(&self) -> io::Result<()> {
        let mut streams = Vec::from_iter(self.locations.all());
        streams.sort_unstable();
        let mut out = Lines::create(&self.path(".otf"), 0)?;
        streams.into_iter().try_for_each(|id| out.number("", id).number(":", id).end())?;
        out.finish()
    }
}
