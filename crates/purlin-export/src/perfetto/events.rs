//! One process's slices, arrows, counters and markers.

use super::receives::{self, Received};
use super::sequence::{Argument, Kind, List, Sequence, Value, event, track};
use super::{samples, uuid};
use crate::remarks;
use crate::user_messages::Pairs;
use purlin_analysis::job::rank_of;
use purlin_analysis::timeline::{Ending, Span, Step, Steps, Timeline};
use purlin_analysis::{Analysis, text};
use purlin_format::annotations::{self, CounterId, Marker, MarkerKind, ValueKind};
use purlin_format::event::{Event, Message};
use purlin_format::read::Process;
use purlin_format::records::{Flow, NodeId, Paradigm};
use purlin_format::samples::Sample;
use purlin_format::user::UserMessage;
use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;

/// A track and a time.
type Place = (u64, u64);

/// The interned category, name and source of a node.
type Label = (u64, u64, Option<u64>);

struct Writer<'a, 'out> {
    analysis: &'a Analysis,
    number: usize,
    process: &'a Process,
    pairs: &'a Pairs,
    out: &'a mut Sequence<'out>,
    labels: BTreeMap<NodeId, Label>,
    /// The tracks that the present thread's counters have.
    counters: BTreeMap<CounterId, u64>,
    /// The track that its samples have.
    samples: Option<samples::Track<'a>>,
    /// The last track that the process has taken.
    tracks: usize,
}

pub fn write(
    analysis: &Analysis,
    number: usize,
    pairs: &Pairs,
    out: &mut Sequence,
) -> io::Result<()> {
    let process = &analysis.run.processes[number];
    let (labels, counters, tracks) = (BTreeMap::new(), BTreeMap::new(), process.threads.len());
    let mut writer =
        Writer { analysis, number, process, pairs, out, labels, counters, samples: None, tracks };
    // A viewer sorts by time, and then by position: these must precede the ends of their calls.
    writer.receives()?;
    let mut threads = Timeline::of(analysis).threads(number).into_iter().enumerate();
    threads.try_for_each(|(thread, steps)| writer.thread(thread, steps))
}

fn flow_id(key: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    hasher.finish()
}

fn numbers<const N: usize>(all: [(&'static str, Option<u64>); N]) -> Vec<Argument> {
    all.into_iter().filter_map(|(name, value)| Some((name, Value::Number(value?)))).collect()
}

fn text_of(name: &'static str, bytes: &[u8]) -> Argument {
    (name, Value::Text(text::from_bytes(bytes)))
}

/// The name of a message's side, and the field for its end of the arrow.
fn side(received: bool) -> (&'static str, u32) {
    if received { ("receive", event::FLOW_END) } else { ("send", event::FLOW) }
}

impl Writer<'_, '_> {
    fn receives(&mut self) -> io::Result<()> {
        let process = self.process;
        let is_mpi = |node| process.region_of(node).is_some_and(|it| it.paradigm == Paradigm::Mpi);
        let nodes = process.nodes.values().filter(|node| is_mpi(node.id));
        let callers = HashSet::<_>::from_iter(nodes.map(|node| node.thread));
        if callers.is_empty() {
            return Ok(());
        }
        let threads = Timeline::of(self.analysis).threads(self.number).into_iter().enumerate();
        let threads = threads.filter(|(it, _)| callers.contains(&process.threads[*it].record.id));
        let relevant = |(time, step)| match step {
            Step::Event(event) if receives::concerns(&event) => Some((time, event)),
            _ => None,
        };
        let threads = threads.map(|(thread, steps)| (thread, steps.filter_map(relevant)));
        receives::number(threads.collect(), |(thread, time, receive): Received| {
            self.message((uuid(self.number, thread + 1), time), receive.message, true)
        })
    }

    fn thread(&mut self, thread: usize, steps: Steps) -> io::Result<()> {
        let (track, mut user_messages) = (uuid(self.number, thread + 1), 0);
        // Each open span's region, and the arguments for its end.
        let mut open = Vec::<(u32, Vec<Argument>)>::new();
        self.counters.clear();
        for (time, step) in steps {
            let place = (track, time);
            match step {
                Step::Enter(span) => {
                    open.push((span.region, Vec::new()));
                    self.enter(place, span)?;
                }
                Step::Leave(_, ending) => {
                    let (_, mut arguments) = open.pop().unwrap_or_default();
                    match ending {
                        Ending::Returned => {}
                        Ending::Suspended => arguments.push(("suspended", Value::True)),
                        Ending::Unfinished => arguments.push(("unfinished", Value::True)),
                    }
                    self.out.event(place, Kind::End, &arguments, |end| end)?;
                }
                Step::Event(Event::Send(send)) => self.message(place, send.message, false)?,
                Step::Event(Event::UserMessage(message)) => {
                    let partner = self.pairs.partner(self.number, thread, user_messages)?;
                    user_messages += 1;
                    self.user_message(place, message, partner.map(|it| flow_id(it.pair)))?;
                }
                Step::Event(Event::Value(value)) => self.value(place, value)?,
                Step::Event(Event::Sample(sample)) => self.sample(place, &sample)?,
                Step::Event(Event::Marker(marker)) => self.marker(place, &marker)?,
                Step::Event(Event::Gap(gap)) => {
                    self.out.instant(place, ["gap", remarks::on_gap(gap.reason)], &[], None)?;
                }
                Step::Event(event) => {
                    let Some((name, arguments)) = self.operation(&event) else { continue };
                    let regions = self.analysis.regions();
                    let is_call = |region: u32| {
                        matches!(regions[region as usize].paradigm, Paradigm::Mpi | Paradigm::Io)
                    };
                    match open.last_mut() {
                        Some((region, own)) if own.is_empty() && is_call(*region) => {
                            *own = arguments
                        }
                        _ => self.out.instant(place, ["operation", name], &arguments, None)?,
                    }
                }
            }
        }
        self.samples.take().map_or(Ok(()), |mut samples| samples.close(self.out))
    }

    fn sample(&mut self, (parent, time): Place, sample: &Sample) -> io::Result<()> {
        let named = self.analysis.samples();
        let samples = self.samples.get_or_insert_with(|| {
            self.tracks += 1;
            let own = uuid(self.number, self.tracks);
            let name = "CPU samples";
            self.out
                .track(own, |track| track.number(track::PARENT, parent).text(track::NAME, name));
            samples::Track::new(&named.code, own, time.saturating_sub(sample.cpu_ns))
        });
        let stack = named.of_event(self.number, sample).map(|sampled| sampled.stack);
        samples.add(self.out, (time, sample.cpu_ns), stack)
    }

    fn enter(&mut self, place: Place, span: Span) -> io::Result<()> {
        let (category, name, source) = *self.labels.entry(span.node).or_insert_with(|| {
            let region = &self.analysis.regions()[span.region as usize];
            let (function, file, line) = match self.analysis.sites.of(self.number, span.node) {
                Some(site) => (site.function(), site.file(), site.line()),
                None => (
                    region.file.as_ref().map(|_| region.name.clone()),
                    region.file.clone(),
                    region.line,
                ),
            };
            let source = function.map(|it| self.out.source(&it, file.as_deref(), line));
            let category = self.out.intern(List::Categories, &region.group);
            (category, self.out.intern(List::Names, &region.name), source)
        });
        let calls = (span.calls != 1).then_some(("calls", Value::Number(span.calls)));
        self.out.event(place, Kind::Begin, calls.as_slice(), |begin| {
            source.map(|source| begin.number(event::SOURCE, source));
            begin.number(event::CATEGORY, category).number(event::NAME, name)
        })
    }

    fn message(&mut self, place: Place, message: Message, received: bool) -> io::Result<()> {
        let Message { comm, peer, tag, bytes, sequence, lane, .. } = message;
        let ((name, field), own) = (side(received), rank_of(self.process));
        let ends = if received { peer.zip(own) } else { own.zip(peer) };
        let key = self.process.communicators.get(&comm).map(|comm| comm.key);
        let channel = key.zip(ends).filter(|_| sequence > 0);
        let id = channel.map(|channel| flow_id((self.process.job, channel, tag, lane, sequence)));
        let arguments = numbers([
            ("peer", peer.map(u64::from)),
            ("tag", Some(tag.into())),
            ("bytes", Some(bytes)),
        ]);
        self.out.instant(place, ["message", name], &arguments, id.map(|id| (field, id)))
    }

    fn user_message(
        &mut self,
        place: Place,
        message: UserMessage,
        id: Option<u64>,
    ) -> io::Result<()> {
        let (name, field) = side(message.received);
        let mut arguments =
            numbers([("tag", Some(message.tag.into())), ("bytes", Some(message.bytes.into()))]);
        let comm = self.process.user_comms.get(&message.comm);
        arguments.extend(comm.map(|comm| text_of("communicator", &comm.name)));
        self.out.instant(place, ["user message", name], &arguments, id.map(|id| (field, id)))
    }

    /// The name and arguments of what a call did.
    fn operation(&self, event: &Event) -> Option<(&'static str, Vec<Argument>)> {
        Some(match *event {
            Event::Collective(it) => {
                let region = self.analysis.regions().of(self.number, it.operation)?;
                region.role.is_collective().then_some(())?;
                let [sent, received] = [it.sent, it.received].map(Some);
                let root = ("root", it.root.map(u64::from));
                ("collective", numbers([root, ("bytes_sent", sent), ("bytes_received", received)]))
            }
            Event::Access(it) => {
                let bytes = (it.flow != Flow::None).then_some(it.bytes);
                ("access", numbers([("peer", it.target.map(u64::from)), ("bytes", bytes)]))
            }
            Event::FileOperation(it) => {
                let mut arguments = numbers([("bytes", Some(it.bytes))]);
                let file = self.process.files.get(&it.file);
                arguments.extend(file.map(|(file, _)| text_of("path", &file.path)));
                arguments.extend(it.failed.then_some(("failed", Value::True)));
                ("file operation", arguments)
            }
            _ => return None,
        })
    }

    fn value(&mut self, (parent, time): Place, value: annotations::Value) -> io::Result<()> {
        let Some(counter) = self.process.counters.get(&value.counter) else { return Ok(()) };
        let track = *self.counters.entry(value.counter).or_insert_with(|| {
            self.tracks += 1;
            let own = uuid(self.number, self.tracks);
            let [name, unit] = [&counter.name, &counter.unit].map(|bytes| text::from_bytes(bytes));
            self.out.track(own, |track| {
                track.number(track::PARENT, parent).text(track::NAME, &name);
                track.message(track::COUNTER, |counter| counter.text(track::UNIT_NAME, &unit))
            });
            own
        });
        self.out.event((track, time), Kind::Counter, &[], |event| match counter.kind {
            // Perfetto's integers are signed.
            ValueKind::Unsigned if value.bits > i64::MAX as u64 => {
                event.fixed(event::DOUBLE_VALUE, (value.bits as f64).to_bits())
            }
            ValueKind::Unsigned | ValueKind::Signed => {
                event.number(event::INTEGER_VALUE, value.bits)
            }
            ValueKind::Float | ValueKind::Double => event.fixed(event::DOUBLE_VALUE, value.bits),
        })
    }

    fn marker(&mut self, place: Place, marker: &Marker) -> io::Result<()> {
        let kind = match marker.kind {
            MarkerKind::Error => "error",
            MarkerKind::Warning => "warning",
            MarkerKind::Hint => "hint",
            MarkerKind::Comment => "comment",
            MarkerKind::DefinitionComment => "definition-comment",
        };
        let name = text::from_bytes(&marker.name);
        let name = if name.is_empty() { kind } else { &name };
        let arguments = [text_of("kind", kind.as_bytes()), text_of("text", &marker.text)];
        self.out.instant(place, ["marker", name], &arguments, None)
    }
}
