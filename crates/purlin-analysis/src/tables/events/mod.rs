//! The table `events`: the whole trace, made as it is written.

mod details;

use crate::Analysis;
use crate::job::rank_of;
use crate::table::{Column, Kind, Table, Value};
use crate::timeline::{Ending, Span, Step, Steps, Timeline};
use details::Names;
use purlin_format::records::Paradigm;
use std::io;

macro_rules! columns {
    ($($name:ident: $kind:ident,)+) => {
        /// A column's place in a row.
        #[expect(non_camel_case_types, reason = "they are the columns' names")]
        #[derive(Clone, Copy)]
        enum At { $($name,)+ }

        const COLUMNS: &[Column] = &[$(Column { name: stringify!($name), kind: Kind::$kind },)+];
    };
}

// No name is a reserved word of SQL. docs/tables.md has the meanings.
columns! {
    process: Integer,
    rank: Integer,
    thread: Integer,
    time_s: Real,
    kind: Text,
    region: Text,
    region_group: Text,
    depth: Integer,
    calls: Integer,
    inclusive_s: Real,
    exclusive_s: Real,
    ending: Text,
    site: Integer,
    peer: Integer,
    tag: Integer,
    bytes: Integer,
    bytes_received: Integer,
    communicator: Text,
    sequence: Integer,
    repetition: Integer,
    posted: Integer,
    request: Integer,
    operation: Text,
    object: Integer,
    failed: Boolean,
    name: Text,
    value: Number,
    unit: Text,
    text: Text,
    event: Integer,
    job: Integer,
    file: Text,
    line: Integer,
}

/// Most of a row is null, so it is no struct of its own.
struct Row<'a>([Value<'a>; COLUMNS.len()]);

impl<'a> Row<'a> {
    #[inline(always)]
    fn set(&mut self, column: At, value: Value<'a>) -> &mut Self {
        self.0[column as usize] = value;
        self
    }

    #[inline(always)]
    fn text(&mut self, column: At, text: impl Into<Option<&'a str>>) -> &mut Self {
        self.set(column, text.into().map_or(Value::Null, Value::Text))
    }

    /// Only damage gives a count beyond 63 bits.
    #[inline(always)]
    fn count(&mut self, column: At, count: impl TryInto<i64>) -> &mut Self {
        self.set(column, count.try_into().map_or(Value::Null, |count| Value::Integer(count.into())))
    }

    #[inline(always)]
    fn optional(&mut self, column: At, number: Option<u32>) -> &mut Self {
        self.set(column, number.map_or(Value::Null, |number| Value::Integer(number.into())))
    }

    #[inline(always)]
    fn seconds(&mut self, column: At, nanoseconds: u64) -> &mut Self {
        self.set(column, Value::Real(nanoseconds as f64 / 1e9))
    }
}

/// The events of a run.
pub struct Events<'a>(&'a Analysis);

/// In order of process, thread and time.
pub fn rows(analysis: &Analysis) -> Events<'_> {
    Events(analysis)
}

type Visit<'a> = &'a mut dyn FnMut(&[Value]) -> io::Result<()>;

impl Table for Events<'_> {
    fn columns(&self) -> &'static [Column] {
        COLUMNS
    }

    fn is_empty(&self) -> bool {
        self.for_each_row(&mut |_| Err(io::ErrorKind::Interrupted.into())).is_ok()
    }

    fn integers_fit_i64(&self) -> bool {
        true
    }

    fn for_each_row(&self, visit: Visit) -> io::Result<()> {
        let timeline = Timeline::of(self.0);
        for (number, process) in self.0.processes().filter(|(_, process)| process.image.trace) {
            let names = Names::of(process, number, self.0);
            for (thread, steps) in timeline.threads(number).into_iter().enumerate() {
                let mut common = Row([Value::Null; _]);
                common.count(At::process, number).optional(At::rank, rank_of(process));
                common.count(At::thread, thread).count(At::job, process.job);
                self.visit_thread(number, &names, &common, steps, visit)?;
            }
        }
        Ok(())
    }
}

impl Events<'_> {
    fn visit_thread(
        &self,
        process: usize,
        names: &Names,
        common: &Row,
        steps: Steps,
        visit: Visit,
    ) -> io::Result<()> {
        // Each open span, with the time of those that have ended within it.
        let mut open: Vec<(Span, u64)> = Vec::new();
        for (number, (time, step)) in steps.enumerate() {
            let mut owned = Default::default();
            let mut row = Row(common.0);
            row.seconds(At::time_s, time).count(At::event, number);
            if let Step::Enter(span) = step {
                open.push((span, 0));
            }
            row.count(At::depth, open.len());
            if let Some((span, _)) = open.last() {
                let region = &self.0.regions()[span.region as usize];
                row.text(At::region, &*region.name).text(At::region_group, &*region.group);
                if region.paradigm == Paradigm::Mpi {
                    row.optional(At::site, self.0.sites.of(process, span.node).map(|it| it.number));
                }
            }
            match &step {
                Step::Enter(span) => _ = row.text(At::kind, "enter").count(At::calls, span.calls),
                Step::Leave(span, ending) => {
                    let (inclusive, within) = (time - span.start, open.pop().map_or(0, |it| it.1));
                    open.last_mut().into_iter().for_each(|(_, within)| *within += inclusive);
                    row.text(At::kind, "leave").count(At::calls, span.calls);
                    row.seconds(At::inclusive_s, inclusive).text(At::ending, word_for(*ending));
                    row.seconds(At::exclusive_s, inclusive - within);
                }
                Step::Event(event) => names.describe(event, &mut owned, &mut row),
            }
            visit(&row.0)?;
        }
        Ok(())
    }
}

fn word_for(ending: Ending) -> &'static str {
    match ending {
        Ending::Returned => "returned",
        Ending::Suspended => "suspended",
        Ending::Unfinished => "unfinished",
    }
}
