//! Figures over calls, and over ranks.

use purlin_format::read::Clock;
use purlin_format::records::{Flow, Totals};

/// `part / whole`, if there is a whole.
pub fn share(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| part / whole)
}

/// The bytes of one kind that a set of calls moved.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Volume {
    /// In all.
    pub total: u64,
    /// The fewest in one call.
    pub min: u64,
    /// The most in one call.
    pub max: u64,
}

/// Figures over a set of calls that returned.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Statistics {
    /// How many.
    pub calls: u64,
    /// Their time.
    pub time_s: f64,
    /// The shortest; none if no call was timed.
    pub min_s: Option<f64>,
    /// The longest.
    pub max_s: Option<f64>,
    /// Sent point to point, or contributed to collectives.
    pub sent: Volume,
    /// Read from files and written to them.
    pub io: Volume,
    /// Put into windows and fetched from them.
    pub rma: Volume,
    /// The part of `rma` that left the origin.
    pub put_bytes: u64,
}

impl Statistics {
    pub(crate) fn of(flow: Flow, totals: &Totals, clock: &Clock) -> Statistics {
        let moved = Volume { total: totals.bytes, min: totals.min_bytes, max: totals.max_bytes };
        let volume = |flows: [Flow; 2]| {
            if flows.contains(&flow) { moved } else { Volume::default() }
        };
        let timed = totals.calls > totals.untimed;
        Statistics {
            calls: totals.calls,
            time_s: clock.seconds(totals.ticks),
            min_s: timed.then(|| clock.seconds(totals.min_ticks)),
            max_s: timed.then(|| clock.seconds(totals.max_ticks)),
            sent: volume([Flow::Sent, Flow::Contributed]),
            io: volume([Flow::Read, Flow::Written]),
            rma: volume([Flow::Put, Flow::Fetched]),
            put_bytes: if flow == Flow::Put { totals.bytes } else { 0 },
        }
    }

    /// Takes in further calls.
    pub fn add(&mut self, other: &Statistics) {
        if self.calls == 0 {
            *self = *other;
        } else if other.calls > 0 {
            self.calls = self.calls.saturating_add(other.calls);
            self.time_s += other.time_s;
            self.put_bytes = self.put_bytes.saturating_add(other.put_bytes);
            self.min_s = self.min_s.into_iter().chain(other.min_s).reduce(f64::min);
            self.max_s = self.max_s.into_iter().chain(other.max_s).reduce(f64::max);
            for (ours, theirs) in
                [(&mut self.sent, other.sent), (&mut self.io, other.io), (&mut self.rma, other.rma)]
            {
                ours.total = ours.total.saturating_add(theirs.total);
                ours.min = ours.min.min(theirs.min);
                ours.max = ours.max.max(theirs.max);
            }
        }
    }

    /// All that left the rank for others. mpiP's report keeps the one-sided part apart.
    pub fn bytes_sent(&self) -> u64 {
        self.sent.total.saturating_add(self.put_bytes)
    }

    /// Their time, unless none was timed.
    pub fn measured_s(&self) -> Option<f64> {
        self.min_s.map(|_| self.time_s)
    }
}

/// How one figure varies over ranks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    /// How many ranks have it.
    pub ranks: usize,
    /// The sum.
    pub total: f64,
    /// The mean.
    pub mean: f64,
    /// The sample standard deviation; 0 for one rank.
    pub deviation: f64,
    /// The smallest value.
    pub min: f64,
    /// The first rank that has it.
    pub min_rank: u32,
    /// The largest value.
    pub max: f64,
    /// The first rank that has it.
    pub max_rank: u32,
}

impl Spread {
    /// From each rank and its value; `None` without any.
    pub fn of(values: impl IntoIterator<Item = (u32, f64)>) -> Option<Spread> {
        let values: Vec<_> = values.into_iter().collect();
        let &(min_rank, min) = values.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
        let &(max_rank, max) = values.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let total: f64 = values.iter().map(|(_, value)| value).sum();
        let mean = total / values.len() as f64;
        let squares: f64 = values.iter().map(|(_, value)| (value - mean).powi(2)).sum();
        let deviation = (squares / (values.len() - 1).max(1) as f64).sqrt();
        Some(Spread { ranks: values.len(), total, mean, deviation, min, min_rank, max, max_rank })
    }

    /// The coefficient of variation.
    pub fn variation(&self) -> Option<f64> {
        share(self.deviation, self.mean)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_deviation_is_the_samples() {
        let spread = Spread::of([(0, 6.0), (3, 2.0), (5, 4.0)]).unwrap();
        assert_eq!((spread.mean, spread.deviation, spread.variation()), (4.0, 2.0, Some(0.5)));
        assert_eq!((spread.min_rank, spread.max_rank), (3, 0));
        assert_eq!(Spread::of([(1, 5.0)]).unwrap().deviation, 0.0);
        assert_eq!(Spread::of([]), None);
    }

    #[test]
    fn a_call_without_bytes_lowers_the_minimum_and_an_untimed_one_does_not() {
        let sent = Volume { total: 30, min: 10, max: 20 };
        let sends = Statistics {
            calls: 2,
            time_s: 3.0,
            min_s: Some(1.0),
            max_s: Some(2.0),
            sent,
            ..Statistics::default()
        };
        let mut sum = Statistics::default();
        sum.add(&sends);
        assert_eq!(sum, sends);
        sum.add(&Statistics { calls: 1, ..Statistics::default() });
        assert_eq!(sum, Statistics { calls: 3, sent: Volume { min: 0, ..sent }, ..sends });
    }
}
