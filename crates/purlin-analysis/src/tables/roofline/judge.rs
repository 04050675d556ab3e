//! A row's rates and verdict, from its work, traffic and time.

use super::basis::Simulation;
use super::{BY_CORE, BY_TIME, BY_TRAFFIC, RooflineRow};
use crate::roofs::{COMPUTE_BOUND, Crew, Demand, LEVELS, Peaks, Range, Roofs};
use crate::work::{Amount, Estimate, Measure};
use std::sync::Arc;

/// What is known of some code.
pub(super) struct Figures<'a> {
    pub amount: &'a Amount,
    /// Bytes at L2, L3 and DRAM.
    pub traffic: [Option<Range>; 3],
    /// Its CPU time over all threads.
    pub cpu_s: Option<Range>,
    pub crew: Crew,
    /// Its time, if that is not the mean of its crew's.
    pub time_s: Option<f64>,
    pub is_partial: bool,
}

impl<'a> Figures<'a> {
    pub fn of(amount: &'a Amount, measure: &Measure, crew: Crew, is_partial: bool) -> Self {
        let range = |figure: Estimate| Range::around(figure.value, figure.error);
        let levels = measure.traffic.map_or([None; 3], |it| [Some(it.l2), it.l3, Some(it.dram)]);
        let traffic = levels.map(|level| Some(range(level?.bytes)));
        let cpu_s = measure.time.as_ref().map(|time| range(time.cpu_s));
        Figures { amount, traffic, cpu_s, crew, time_s: None, is_partial }
    }

    /// For code that may have serial phases, with which the threads' mean would be far below the
    /// time that it takes.
    pub fn inclusive(amount: &'a Amount, measure: &Measure, crew: Crew, is_partial: bool) -> Self {
        let time_s = measure.time.as_ref().map(|time| {
            let mean_s = time.cpu_s.value / crew.lanes as f64;
            time.threads.iter().map(|thread| thread.seconds).fold(mean_s, f64::max)
        });
        Figures { time_s, ..Figures::of(amount, measure, crew, is_partial) }
    }
}

/// What is the same for all rows.
pub(super) struct Judge<'a> {
    pub roofs: &'a Roofs,
    pub simulation: Simulation,
    /// The threads that the program had at work on a host.
    pub workers: usize,
}

impl Judge<'_> {
    pub fn row(&self, scope: &'static str, name: Arc<str>, figures: &Figures) -> RooflineRow {
        let Figures { amount, crew, traffic, .. } = *figures;
        let ridge = self.roofs.ridge(amount.precision(), crew.threads);
        let mean_s = figures.cpu_s.map(|cpu_s| cpu_s.over(crew.lanes as f64));
        let time_s = figures.time_s.or(mean_s.map(|mean_s| mean_s.value));
        let time_error = mean_s.map(|mean_s| mean_s.error() / mean_s.value);
        // Code that ran on natively has all of its time and only some of its counts.
        let has_rates = !figures.is_partial;
        let rate = |count: f64| time_s.filter(|_| has_rates).map(|time_s| count / time_s / 1e9);
        let bandwidth = |bytes: Option<Range>| {
            let rates = bytes.and_then(|bytes| {
                Some((rate(bytes.value)?, rate(bytes.error().hypot(bytes.value * time_error?))?))
            });
            rates.unzip()
        };
        let own_traffic = if self.simulation.is_chosen { [None; 3] } else { traffic };
        let (l1_bw, l1_bw_error) = bandwidth(Some(Range::around(amount.bytes as f64, 0.0)));
        let [(l2_bw, l2_bw_error), (l3_bw, l3_bw_error), (dram_bw, dram_bw_error)] =
            own_traffic.map(bandwidth);
        let [l2_bytes, l3_bytes, dram_bytes] = traffic.map(|it| Some(it?.value.round() as u128));
        let [l2_bytes_error, l3_bytes_error, dram_bytes_error] =
            traffic.map(|it| Some(it?.error().round() as u128));
        let mut row = RooflineRow {
            time_s,
            time_error_s: time_s.zip(time_error).map(|(time_s, error)| time_s * error),
            cpu_s: figures.cpu_s.map(|cpu_s| cpu_s.value),
            gflops: rate(amount.flops as f64),
            dram_intensity: intensity(amount, dram_bytes),
            l2_bytes,
            l3_bytes,
            dram_bytes,
            l2_bytes_error,
            l3_bytes_error,
            dram_bytes_error,
            l1_bw,
            l2_bw,
            l3_bw,
            dram_bw,
            l1_bw_error,
            l2_bw_error,
            l3_bw_error,
            dram_bw_error,
            threads: crew.threads,
            total_threads: crew.lanes,
            partial: figures.is_partial,
            ..RooflineRow::new(scope, name, amount, ridge)
        };

        // How much of a given peak fewer threads could reach is not known.
        let has_own_roofs = self.roofs.given == Peaks::default() || crew.threads >= self.workers;
        let time_s = mean_s.filter(|_| has_rates && has_own_roofs && !self.simulation.is_chosen);
        let demand = Demand { amount, traffic, threads: crew.threads, lanes: crew.lanes, time_s };
        self.add_verdict(&mut row, &demand);
        row
    }

    fn add_verdict(&self, row: &mut RooflineRow, demand: &Demand) {
        let limit = if self.simulation.is_on {
            let limit = self.roofs.limit(demand);
            let bytes = [Some(row.bytes), row.l2_bytes, row.l3_bytes, row.dram_bytes];
            let level = limit.level.filter(|_| row.dram_bytes.is_some());
            row.level = level.map(|level| LEVELS[level]);
            row.level_intensity = level.and_then(|level| intensity(demand.amount, bytes[level]));
            row.verdict = limit.verdict;
            row.judged_by = Some(if demand.time_s.is_some() { BY_TIME } else { BY_TRAFFIC });
            limit
        } else {
            row.judged_by = Some(BY_CORE);
            // Which level serves the bytes is not known, so only a roof of arithmetic is named.
            let arithmetic = Amount { bytes: 0, stack_bytes: 0, ..demand.amount.clone() };
            match row.verdict {
                Some(COMPUTE_BOUND) => self.roofs.limit(&Demand { amount: &arithmetic, ..*demand }),
                _ => return,
            }
        };
        let Some((roof, least_s)) = limit.roof else { return };
        let share = demand.time_s.map(|time_s| least_s / time_s.value);
        row.roof = Some(roof);
        row.roof_gflops = (row.flops > 0).then(|| row.flops as f64 / least_s / 1e9);
        row.roof_share = share;
        row.speedup = share.map(|share| share.recip().max(1.0));
        row.vector_speedup = limit.vector_speedup.filter(|_| self.simulation.is_on);
    }
}

fn intensity(amount: &Amount, bytes: Option<u128>) -> Option<f64> {
    Some(amount.flops as f64 / bytes? as f64).filter(|ratio| !ratio.is_nan())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 2 GFLOP and 16 GB at each level, by two threads in 2 s each; the roof is 10 GB/s.
    fn triad(simulation: Simulation, workers: usize) -> RooflineRow {
        let given = Peaks { gflops: Some(100.0), bandwidth: Some(10.0) };
        let roofs = Roofs { given, ..Roofs::default() };
        let flops = 2_000_000_000;
        let mut amount = Amount { flops, bytes: 8 * flops, ..Amount::default() };
        (amount.by_precision[3], amount.by_width[3]) = (flops, flops);
        let figures = Figures {
            amount: &amount,
            traffic: [simulation.is_on.then(|| Range::around(16e9, 0.48e9)); 3],
            cpu_s: Some(Range::around(4.0, 0.16)),
            crew: Crew { threads: 2, lanes: 2 },
            time_s: None,
            is_partial: false,
        };
        Judge { roofs: &roofs, simulation, workers }.row("", "".into(), &figures)
    }

    const ON: Simulation = Simulation { is_on: true, is_full: false, is_chosen: false };

    #[test]
    fn rates_carry_the_uncertainty_of_bytes_and_time() {
        let row = triad(ON, 2);
        assert_eq!([row.time_s, row.gflops, row.dram_bw], [2.0, 1.0, 8.0].map(Some));
        assert!((row.dram_bw_error.unwrap() - 0.05 * 8.0).abs() < 1e-9);
        assert_eq!([row.roof_share, row.speedup, row.dram_intensity], [0.8, 1.25, 0.125].map(Some));
        assert_eq!((row.verdict, row.judged_by), (Some("memory-bound"), Some(BY_TIME)));
    }

    #[test]
    fn a_time_that_does_not_go_with_the_traffic_or_the_roofs_judges_nothing() {
        let chosen = triad(Simulation { is_chosen: true, ..ON }, 2);
        assert_eq!((chosen.gflops, chosen.dram_bw), (Some(1.0), None));
        for row in [chosen, triad(ON, 8)] {
            assert_eq!((row.verdict, row.judged_by), (Some("memory-bound"), Some(BY_TRAFFIC)));
            assert_eq!((row.time_s, row.roof_share), (Some(2.0), None));
        }
        let off = triad(Simulation::default(), 2);
        assert_eq!((off.judged_by, off.gflops, off.roof), (Some(BY_CORE), Some(1.0), None));
    }
}
