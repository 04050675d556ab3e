//! The table `counters`, and its sums.

use crate::job::rank_of;
use crate::table::{Number, Streamed, Visit, row};
use crate::{Analysis, events, text};
use purlin_format::annotations::{Counter, CounterId, Value, ValueKind};
use purlin_format::event::Event;
use purlin_format::read::Process;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;

row! {
    /// One value of a counter.
    pub struct CounterRow {
        /// The process.
        pub process: usize,
        /// Its world rank.
        pub rank: Option<u32>,
        /// The thread.
        pub thread: usize,
        /// When, from the run's start.
        pub time_s: f64,
        /// The counter's name.
        pub counter: Arc<str>,
        /// Its unit.
        pub unit: Arc<str>,
        /// The value, exactly.
        pub value: Number,
        /// The counter's group.
        pub group: Arc<str>,
        /// The process's job.
        pub job: u32,
    }
}

/// In order of process, thread and time.
pub fn rows(analysis: &Analysis) -> Streamed<'_, CounterRow> {
    Streamed::new(|visit| {
        let mut processes = analysis.processes().filter(|(_, one)| !one.counters.is_empty());
        processes.try_for_each(|(number, process)| values(analysis, number, process, visit))
    })
}

fn values(
    analysis: &Analysis,
    number: usize,
    process: &Process,
    visit: Visit<CounterRow>,
) -> io::Result<()> {
    let counters: BTreeMap<_, _> =
        process.counters.iter().map(|(id, counter)| (id, (counter.kind, texts(counter)))).collect();
    events::try_for_each(process, |thread, ticks, event| {
        let Event::Value(value) = event else { return Ok(()) };
        let Some((kind, [name, unit, group])) = counters.get(&value.counter).cloned() else {
            return Ok(());
        };
        visit(&CounterRow {
            process: number,
            rank: rank_of(process),
            thread,
            time_s: analysis.clocks().time_s(number, process, ticks),
            counter: name,
            unit,
            value: number_of(kind, value.bits),
            group,
            job: process.job,
        })
    })
}

fn texts(counter: &Counter) -> [Arc<str>; 3] {
    [&counter.name, &counter.unit, &counter.group].map(|bytes| text::from_bytes(bytes).into())
}

/// The value that a counter's bits stand for.
pub fn number_of(kind: ValueKind, bits: u64) -> Number {
    match kind {
        ValueKind::Unsigned => Number::Integer(bits.into()),
        ValueKind::Signed => Number::Integer((bits as i64).into()),
        ValueKind::Float | ValueKind::Double => Number::Real(f64::from_bits(bits)),
    }
}

/// What several values of one counter come to.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Values {
    /// How many there are.
    pub count: u64,
    /// The least; not a number only if none is.
    pub least: Number,
    /// The greatest, likewise.
    pub most: Number,
    /// The latest.
    pub last: Number,
    /// The sum of each thread's latest.
    pub total: Number,
    /// When the latest was recorded.
    last_s: f64,
}

impl Values {
    fn join(self, other: Values) -> Values {
        let latest = if other.last_s >= self.last_s { other } else { self };
        Values {
            count: self.count + other.count,
            least: self.least.min(other.least),
            most: self.most.max(other.most),
            total: self.total.plus(other.total),
            ..latest
        }
    }
}

/// One counter over the whole run.
#[derive(Clone, Debug)]
pub struct CounterTotal {
    /// Its name.
    pub counter: Arc<str>,
    /// Its unit.
    pub unit: Arc<str>,
    /// Whether its values add up from a thread's start, so that [`Values::total`] has a meaning.
    pub accumulating: bool,
    /// Its values.
    pub values: Values,
}

/// One process's values, as they are read thread by thread.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct CounterSums {
    /// By the counter's id.
    ended: BTreeMap<u32, Values>,
    current: BTreeMap<u32, Values>,
}

impl CounterSums {
    pub fn add(&mut self, process: &Process, last_s: f64, value: Value) {
        let Some(counter) = process.counters.get(&value.counter) else { return };
        let last = number_of(counter.kind, value.bits);
        let one = Values { count: 1, least: last, most: last, last, total: last, last_s };
        let join = |sum: &mut Values| *sum = Values { total: last, ..sum.join(one) };
        self.current.entry(value.counter.0).and_modify(join).or_insert(one);
    }

    pub fn end_thread(&mut self) {
        for (id, values) in std::mem::take(&mut self.current) {
            self.ended.entry(id).and_modify(|sum| *sum = sum.join(values)).or_insert(values);
        }
    }
}

/// Each counter that has values, in the order of their definitions. This reads every event.
pub fn totals(analysis: &Analysis) -> Vec<CounterTotal> {
    let (mut totals, mut positions) = (Vec::<CounterTotal>::new(), BTreeMap::new());
    for (process, scan) in analysis.run.processes.iter().zip(analysis.scans()) {
        for (&id, &values) in &scan.counters.ended {
            let Some(definition) = process.counters.get(&CounterId(id)) else { continue };
            let ([counter, unit, _], accumulating) = (texts(definition), definition.accumulating);
            let position = *positions.entry(texts(definition)).or_insert(totals.len());
            match totals.get_mut(position) {
                Some(total) => total.values = total.values.join(values),
                None => totals.push(CounterTotal { counter, unit, accumulating, values }),
            }
        }
    }
    totals
}
