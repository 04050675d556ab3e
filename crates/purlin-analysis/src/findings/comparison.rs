//! Why ranks are late: what else they have more of than the others.

use super::culprit::{busiest_thread, computing_s};
use super::ranks::{Rank, mean};
use super::wording::{agreeing, capital, seconds, who};
use crate::Analysis;
use crate::units::quantity;
use crate::work::Amount;

/// A count that is this many times the others' is a difference.
const MORE: f64 = 1.15;

/// What the measurements say of the late ranks.
#[derive(Default)]
pub struct Comparison {
    pub evidence: Vec<String>,
    /// The strongest explanation, as a sentence for the summary.
    pub reason: Option<String>,
    /// What to do, if that is not to move work.
    pub next_step: Option<&'static str>,
}

struct Sides<'a> {
    late: &'a [&'a Rank],
    others: &'a [&'a Rank],
    numbers: Vec<u32>,
}

impl Sides<'_> {
    fn means(&self, figure: impl Fn(&Rank) -> f64) -> (f64, f64) {
        (mean(self.late.iter().copied(), &figure), mean(self.others.iter().copied(), &figure))
    }

    /// Such as `Rank 2 executes 4 G FLOPs, the others 1 G.`
    fn sentence(&self, verb: &str, ours: String, what: &str, theirs: String) -> String {
        let each = agreeing(&self.numbers, "", "Each of ");
        let subject = capital(&format!("{each}{}", who(&self.numbers)));
        format!("{subject} {verb} {ours} {what}, against {theirs} on {}.", the_others(self.others))
    }

    fn counts(&self, verb: &str, what: &str, (ours, theirs): (f64, f64)) -> String {
        self.sentence(verb, quantity(ours as u128), what, quantity(theirs as u128))
    }

    fn times(&self, verb: &str, what: &str, (ours, theirs): (f64, f64)) -> String {
        self.sentence(verb, seconds(ours), what, seconds(theirs))
    }
}

/// `the others`, or the one other by name.
pub fn the_others(others: &[&Rank]) -> String {
    match others {
        [other] => who(&[other.rank]),
        _ => "the others".into(),
    }
}

impl Comparison {
    /// `excess_s` is by how much the late ranks are longer outside MPI.
    pub fn of(analysis: &Analysis, late: &[&Rank], others: &[&Rank], excess_s: f64) -> Comparison {
        let sides = Sides { late, others, numbers: late.iter().map(|rank| rank.rank).collect() };
        let mut comparison = Comparison::default();
        comparison.add_io(analysis, &sides, excess_s);
        comparison.add_cpu(analysis, &sides, excess_s);
        comparison.add_work(analysis, &sides);
        comparison.add_heap(analysis, &sides);
        comparison
    }

    fn explain(&mut self, sentence: String, next_step: Option<&'static str>) {
        match self.reason {
            None => (self.reason, self.next_step) = (Some(sentence), next_step),
            Some(_) => self.evidence.push(sentence),
        }
    }

    fn add_io(&mut self, analysis: &Analysis, sides: &Sides, excess_s: f64) {
        let io = sides.means(|rank| {
            let process = &analysis.run.processes[rank.process];
            process.files.values().map(|(_, totals)| process.clock.seconds(totals.ticks)).sum()
        });
        let sentence = sides.times("spends", "in file I/O", io);
        if io.0 - io.1 >= 0.5 * excess_s {
            let step = "Share the I/O out among the ranks, or do it while the others compute.";
            self.explain(sentence, Some(step));
        } else if io.0 - io.1 >= 0.1 * excess_s {
            self.evidence.push(sentence);
        }
    }

    fn add_cpu(&mut self, analysis: &Analysis, sides: &Sides, excess_s: f64) {
        let lost = sides.means(|rank| rank.lost_s);
        if lost.0 >= 0.1 * excess_s {
            self.evidence.push(sides.times("waits", "for a CPU outside MPI", lost));
        }
        if sides
            .late
            .iter()
            .chain(sides.others)
            .all(|rank| busiest_thread(analysis, rank).is_none())
        {
            return;
        }
        let asleep = sides.means(|rank| {
            (rank.work_s() - busiest_thread(analysis, rank).map_or(0.0, computing_s)).max(0.0)
        });
        if asleep.0 - asleep.1 >= 0.5 * excess_s {
            let is_known = sides.late.iter().all(|rank| rank.mpi_lost_share.is_some());
            let verb = if is_known { "is asleep or blocked for" } else { "is off its CPU for" };
            let step = "Find what it waits for: run with --io for files, or `purlin report` for \
                        locks and threads.";
            self.explain(sides.times(verb, "outside MPI", asleep), Some(step));
        }
    }

    fn add_work(&mut self, analysis: &Analysis, sides: &Sides) {
        let threads = &analysis.work().threads;
        let counted = |figure: fn(&Amount) -> u128| {
            sides.means(|rank| {
                let first = threads.partition_point(|thread| thread.process < rank.process);
                let own = threads[first..].iter().take_while(|one| one.process == rank.process);
                own.map(|thread| figure(&thread.program) as f64).sum()
            })
        };
        let (flops, instructions) = (counted(|work| work.flops), counted(|work| work.instructions));
        if instructions.0 == 0.0 || instructions.1 == 0.0 {
            return;
        }
        let mut sentences = [("FLOPs", flops), ("instructions", instructions)];
        let is_more = |(ours, theirs): (f64, f64)| ours > MORE * theirs;
        sentences.sort_by_key(|(_, counts)| !is_more(*counts));
        for (what, counts) in sentences {
            let sentence = sides.counts("executes", what, counts);
            if is_more(counts) {
                self.explain(sentence, None);
            } else if counts.0 > 0.0 {
                self.evidence.push(sentence);
            }
        }
        if !is_more(flops) && !is_more(instructions) {
            let step = "The work is even, and runs more slowly there. Compare the ranks' hosts \
                        and CPUs in the table processes, and look for cache misses or denormals.";
            self.explain("It is not more work: the counts are alike.".into(), Some(step));
        }
    }

    fn add_heap(&mut self, analysis: &Analysis, sides: &Sides) {
        let rows = &analysis.heap().rows;
        let allocations = sides.means(|rank| {
            let first = rows.partition_point(|row| row.process < rank.process);
            let own = rows[first..].iter().take_while(|row| row.process == rank.process);
            own.filter(|row| row.kind == "program").map(|row| row.allocations as f64).sum()
        });
        let sentence = sides.counts("makes", "allocations", allocations);
        if allocations.0 > MORE * allocations.1 + 1000.0 {
            self.explain(sentence, None);
        } else if !rows.is_empty() {
            self.evidence.push(sentence);
        }
    }
}
