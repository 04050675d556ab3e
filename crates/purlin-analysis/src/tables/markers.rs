//! The table `markers`, and its sums.

use crate::job::rank_of;
use crate::table::{Streamed, Visit, row};
use crate::{Analysis, events, text};
use purlin_format::annotations::{Marker, MarkerKind};
use purlin_format::event::Event;
use purlin_format::read::Process;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;

/// Gravest first.
pub const KINDS: [(MarkerKind, &str); 5] = [
    (MarkerKind::Error, "error"),
    (MarkerKind::Warning, "warning"),
    (MarkerKind::Hint, "hint"),
    (MarkerKind::Comment, "comment"),
    (MarkerKind::DefinitionComment, "definition-comment"),
];

row! {
    /// A marker or a comment.
    pub struct MarkerRow {
        /// The process.
        pub process: usize,
        /// Its world rank.
        pub rank: Option<u32>,
        /// The thread.
        pub thread: usize,
        /// When, from the run's start.
        pub time_s: f64,
        /// `error`, `warning`, `hint`, `comment` or `definition-comment`.
        pub kind: &'static str,
        /// The marker's name. A comment has none.
        pub name: Option<String>,
        /// Its text.
        pub text: String,
        /// The process's job.
        pub job: u32,
    }
}

/// In order of process, thread and time.
pub fn rows(analysis: &Analysis) -> Streamed<'_, MarkerRow> {
    Streamed::new(|visit| {
        let scans = analysis.processes().zip(analysis.scans());
        let mut marked = scans.filter(|(_, scan)| !scan.markers.0.is_empty());
        marked.try_for_each(|((number, process), _)| markers(analysis, number, process, visit))
    })
}

fn markers(
    analysis: &Analysis,
    number: usize,
    process: &Process,
    visit: Visit<MarkerRow>,
) -> io::Result<()> {
    events::try_for_each(process, |thread, ticks, event| match event {
        Event::Marker(marker) => visit(&MarkerRow {
            process: number,
            rank: rank_of(process),
            thread,
            time_s: analysis.clocks().time_s(number, process, ticks),
            kind: kind_of(&marker),
            name: name_of(&marker),
            text: text::from_bytes(&marker.text),
            job: process.job,
        }),
        _ => Ok(()),
    })
}

pub(super) fn kind_of(marker: &Marker) -> &'static str {
    KINDS[gravity(marker)].1
}

/// The index of its kind in [`KINDS`].
pub fn gravity(marker: &Marker) -> usize {
    KINDS.iter().position(|(kind, _)| *kind == marker.kind).unwrap_or(0)
}

fn name_of(marker: &Marker) -> Option<String> {
    (!marker.name.is_empty()).then(|| text::from_bytes(&marker.name))
}

/// The markers of one kind and name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct MarkerTotal {
    /// As in [`MarkerRow`].
    #[serde(skip)]
    pub kind: &'static str,
    /// As in [`MarkerRow`].
    pub name: Option<String>,
    /// How many there are.
    pub count: u64,
    /// When the first was set.
    pub first_s: f64,
    /// Its text.
    pub first_text: String,
}

/// Markers by gravity and name.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct MarkerSums(BTreeMap<(usize, Option<String>), MarkerTotal>);

impl MarkerSums {
    pub fn add(&mut self, first_s: f64, marker: &Marker) {
        let one = MarkerTotal {
            kind: kind_of(marker),
            name: name_of(marker),
            count: 1,
            first_s,
            first_text: text::from_bytes(&marker.text),
        };
        self.join((gravity(marker), one.name.clone()), &one);
    }

    fn join(&mut self, key: (usize, Option<String>), other: &MarkerTotal) {
        let sum = self.0.entry(key).or_insert_with(|| MarkerTotal { count: 0, ..other.clone() });
        if other.first_s < sum.first_s {
            *sum = MarkerTotal { count: sum.count, ..other.clone() };
        }
        sum.count += other.count;
    }
}

/// Each kind and name over the whole run, gravest first. This reads every event.
pub fn totals(analysis: &Analysis) -> Vec<MarkerTotal> {
    let mut sums = MarkerSums::default();
    for (key, total) in analysis.scans().iter().flat_map(|scan| &scan.markers.0) {
        sums.join(key.clone(), total);
    }
    sums.0.into_iter().map(|(key, total)| MarkerTotal { kind: KINDS[key.0].1, ..total }).collect()
}
