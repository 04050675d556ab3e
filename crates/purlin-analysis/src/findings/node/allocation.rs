//! Allocation churn: time within `malloc`, `free`, `new` and `delete`.

use super::library_calls::{Family, Spent};
use super::subject::Subject;
use super::{Fault, greatest};
use crate::findings::wording::{capital, percent, place, seconds};
use crate::findings::{Finding, Source};
use crate::tables::heap::HeapRow;
use crate::units::{bytes, count, counted};

/// Most programs that allocate at all spend a few percent on it.
const LEAST_SHARE: f64 = 0.1;
/// The time for fewer blocks is the kernel's, for their pages.
const FEWEST_BLOCKS: u64 = 100;

pub struct Churn(Spent);

impl Fault for Churn {
    fn measure(subject: &Subject) -> Option<Self> {
        let spent = Spent::of(subject, Family::Allocator);
        let work_s: f64 = subject.threads.iter().map(|thread| thread.work_s).sum();
        let is_seldom =
            subject.process.heap.is_some() && blocks(subject, |_| true).0 < FEWEST_BLOCKS;
        (spent.total().seconds() > LEAST_SHARE * work_s && !is_seldom).then_some(Churn(spent))
    }

    fn gain_s(&self) -> f64 {
        self.0.gain_s
    }

    fn tell(self, subject: &Subject) -> Option<Finding> {
        let Churn(spent) = self;
        let [allocating, freeing] =
            [false, true].map(|it| spent.costliest(|call| call.frees() == it));
        let source = subject.source(allocating.or(freeing)?.0.line);
        let line = place(&source)?;
        let worst = greatest(&subject.threads, |thread| spent.threads_s[thread.number()])?;
        let time_s = spent.threads_s[worst.number()];
        let mut evidence = vec![format!(
            "That is {} of its thread's work; {} fell in the allocator.",
            percent(time_s / worst.work_s),
            counted(spent.total().samples, "sample"),
        )];
        evidence.extend([allocating, freeing].into_iter().flatten().filter_map(
            |(call, time_s)| {
                let caller = place(&subject.source(call.line))?;
                Some(format!("{} are in `{}`, called by {caller}.", seconds(time_s), call.name))
            },
        ));
        let counts = counts_at(subject, &source);
        let reuse =
            "Allocate once, outside the loop, and reuse the memory; reserve containers' room.";
        Some(Finding {
            kind: "allocation-churn",
            text: format!(
                "{} spends {} allocating and freeing memory, most for {line}{}.",
                capital(&subject.name()),
                seconds(time_s),
                counts.unwrap_or_default(),
            ),
            remedy: "Reusing the memory",
            evidence,
            next_step: match subject.process.heap {
                Some(_) => reuse.into(),
                None => format!("{reuse} With --heap, this gives the blocks' number and size."),
            },
            source,
            ..Finding::default()
        })
    }
}

/// The number and the bytes of the blocks that `--heap` saw at some of a process's stacks.
fn blocks(subject: &Subject, is_wanted: impl Fn(&HeapRow) -> bool) -> (u64, u64) {
    let rows = &subject.analysis.heap().rows;
    let first = rows.partition_point(|row| row.process < subject.number);
    let own = rows[first..].iter().take_while(|row| row.process == subject.number);
    own.filter(|row| row.kind == "program" && is_wanted(row)).fold(
        (0, 0),
        |sum: (u64, u64), row| {
            (sum.0.saturating_add(row.allocations), sum.1.saturating_add(row.bytes))
        },
    )
}

fn counts_at(subject: &Subject, source: &Source) -> Option<String> {
    source.line?;
    let (blocks, size) =
        blocks(subject, |row| (&row.file, row.line) == (&source.file, source.line));
    Some(format!(": {} blocks of {} on average", count(blocks), bytes(size.checked_div(blocks)?)))
}
