//! What an import must warn of.

use super::Converter;
use crate::mpi_names;
use crate::otf2::encoding::{definition, event};
use purlin_format::imported::UNMODELLED;
use purlin_format::records::{Communicator, GroupId};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

const INCOMPLETE: &str = "incomplete-trace";

/// A kind of warning, and its text.
pub type Doubt = (&'static str, String);

#[derive(Default)]
pub struct Doubts {
    unmodelled: BTreeMap<u8, u64>,
    pub attributes: u64,
    pub undefined: u64,
    pub never_entered: u64,
    pub never_left: u64,
    pub never_completed: u64,
    pub without_receiver: u64,
    pub untimed: u64,
}

impl Doubts {
    pub fn leave_out(&mut self, event: u8) {
        *self.unmodelled.entry(event).or_default() += 1;
    }
}

/// Nobody leaves a barrier before all have entered it, unless their clocks disagree.
#[derive(Default)]
pub struct ClockCheck {
    /// The last entry and the first exit, by communicator and operation.
    meetings: HashMap<(u64, u64), (u64, u64)>,
}

impl ClockCheck {
    const MOST: usize = 10_000;

    pub fn meet(&mut self, comm: &Communicator, sequence: u64, within: Range<u64>) {
        let key = (comm.key, sequence);
        if let Some((entered, left)) = self.meetings.get_mut(&key) {
            (*entered, *left) = (within.start.max(*entered), within.end.min(*left));
        } else if self.meetings.len() < Self::MOST && comm.remote == GroupId::NONE {
            self.meetings.insert(key, (within.start, within.end));
        }
    }

    fn doubt(&self) -> Option<Doubt> {
        let most =
            self.meetings.values().map(|(entered, left)| entered.saturating_sub(*left)).max();
        let microseconds = most.filter(|&ticks| ticks > 0)? as f64 / 1e3;
        let text = format!(
            "the trace's clocks disagree by at least {microseconds:.3} µs between ranks; durations are not affected"
        );
        Some(("clock-skew", text))
    }
}

fn listed<'a>(counts: impl IntoIterator<Item = (&'a str, u64)>) -> Option<String> {
    let items = Vec::from_iter(counts.into_iter().map(|(name, count)| format!("{count} {name}")));
    (!items.is_empty()).then(|| items.join(", "))
}

fn records(counts: &BTreeMap<u8, u64>, name: fn(u8) -> Option<&'static str>) -> Option<String> {
    let name = |number| name(number).map_or_else(|| format!("of type {number}"), String::from);
    let named = Vec::from_iter(counts.iter().map(|(&number, &count)| (name(number), count)));
    listed(named.iter().map(|(name, count)| (name.as_str(), *count)))
}

impl Converter<'_> {
    pub(super) fn own_doubts(&self, damaged: &[(usize, String)]) -> Vec<Doubt> {
        const MOST_FILES: usize = 100;
        let (trace, own, is_foreign) = (self.trace, &self.doubts, !self.is_own_export());
        let mut all = Vec::from_iter(damaged.iter().take(MOST_FILES).map(|(thread, why)| {
            ("damage", format!("{why}, so the figures lack thread {thread}'s later events"))
        }));
        let mut count = |kind, count: u64, what: &str| {
            all.extend((count > 0).then(|| (kind, format!("{what}: {count}"))));
        };
        count("damage", damaged.len().saturating_sub(MOST_FILES) as u64, "further damaged threads");
        count("damage", own.undefined, "references to what the trace does not define");
        count("bad-nesting", own.never_entered, "regions left but never entered, and ignored");
        count("bad-nesting", own.never_left, "regions never left, and ended with their callers");
        count("tree-limit", own.untimed, "calls beyond the call tree's limits, and only counted");
        if is_foreign {
            count(INCOMPLETE, own.never_completed, "requests whose completion the trace lacks");
            count(
                INCOMPLETE,
                own.without_receiver,
                "messages to no known rank, in no row of messages",
            );
            all.extend(self.without_bytes());
        }
        let is_rank = trace.layout.processes[self.number].place.is_some();
        if self.tree.nodes.is_empty() && damaged.is_empty() && is_rank {
            all.push((INCOMPLETE, "the trace has none of its calls".into()));
        }
        if self.life.has_gap {
            all.push((INCOMPLETE, "calls went unrecorded while measurement was off".into()));
        }
        if let Some(names) = self.text("purlin::muted") {
            all.push((INCOMPLETE, format!("the trace lacks the muted calls of {names}")));
        }
        if let Some(texts) = self.text("purlin::warnings") {
            all.push(("exported", format!("the exported run had warnings: {texts}")));
        }
        let attributes = (own.attributes > 0).then(|| format!("{} attributes", own.attributes));
        let left_out =
            Vec::from_iter(records(&own.unmodelled, event::name).into_iter().chain(attributes));
        if !left_out.is_empty() {
            all.push((UNMODELLED, format!("records left out: {}", left_out.join(", "))));
        }
        all
    }

    /// Those about the trace as a whole, which its last process carries.
    pub(super) fn general_doubts(&self) -> Vec<Doubt> {
        let (trace, mut all) = (self.trace, Vec::new());
        if self.number != trace.layout.last_recorded {
            return all;
        }
        let markers = trace.markers.damage.iter();
        all.extend(markers.map(|why| ("damage", format!("{why}, so markers are missing"))));
        all.extend(self.shared.clocks.doubt());
        if self.shared.has_collective_bytes && !self.is_own_export() {
            let text = "the bytes of collectives follow the rule of the tool that wrote the trace";
            all.push(("collective-bytes", text.into()));
        }
        let left_out = records(&trace.definitions.unmodelled, definition::name);
        all.extend(left_out.map(|list| (UNMODELLED, format!("definitions left out: {list}"))));
        all
    }

    /// The functions that move bytes, and for which the writer never recorded any.
    fn without_bytes(&self) -> Option<Doubt> {
        let mut by_name: BTreeMap<&str, (u64, bool)> = BTreeMap::new();
        for entry in self.tree.nodes.iter().filter(|entry| entry.is_site) {
            let name =
                str::from_utf8(&self.tree.region_of(entry.node.id)?.name).unwrap_or_default();
            let (calls, has_moved) = by_name.entry(name).or_default();
            (*calls, *has_moved) =
                (calls.saturating_add(entry.calls.timed), *has_moved || entry.has_moved);
        }
        by_name.retain(|name, (_, has_moved)| !*has_moved && mpi_names::moves_bytes(name));
        let list = listed(by_name.into_iter().map(|(name, (calls, _))| (name, calls)))?;
        Some((INCOMPLETE, format!("calls whose messages and bytes the trace lacks: {list}")))
    }
}
