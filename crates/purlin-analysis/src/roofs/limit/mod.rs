//! Which roof binds some work: the one at which it would take longest.

use super::{CACHE_BOUND, COMPUTE_BOUND, LATENCY_BOUND, MEMORY_BOUND, NO_FLOPS, Roofs};
use crate::work::{Amount, PRECISIONS};

/// The levels of memory, by the names of their roofs.
pub const LEVELS: [&str; 4] = ["l1", "l2", "l3", "dram"];
/// Code that reaches less than this of every roof is latency-bound.
pub const LATENCY_SHARE: f64 = 0.2;

/// A cache without a roof is taken to be at least so many times as fast as memory.
const OVER_DRAM: [f64; 4] = [4.0, 2.0, 1.5, 1.0];
/// The most traffic that a byte at the core is taken to cause: a line in and out for 4 bytes.
const WORST_SPREAD: f64 = 32.0;
/// The endings of the roofs' names, and the bits, in the order of [`crate::work::WIDTHS`].
const VECTORS: [(&str, Option<f64>); 5] = [
    ("scalar", None),
    ("scalar", None),
    ("128", Some(128.0)),
    ("256", Some(256.0)),
    ("512", Some(512.0)),
];
const WIDEST_BITS: f64 = 512.0;

/// A figure, and the range that it surely lies in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Range {
    /// Its lower end.
    pub least: f64,
    /// The figure.
    pub value: f64,
    /// Its upper end.
    pub most: f64,
}

impl Range {
    /// `value ± error`, and not below 0.
    pub fn around(value: f64, error: f64) -> Range {
        Range { least: (value - error).max(0.0), value, most: value + error }
    }

    fn up_to(most: f64) -> Range {
        Range { least: 0.0, value: 0.0, most }
    }

    /// How far the figure may be too low.
    pub fn error(self) -> f64 {
        self.most - self.value
    }

    /// All of it, divided.
    pub fn over(self, divisor: f64) -> Range {
        let [least, value, most] = [self.least, self.value, self.most].map(|it| it / divisor);
        Range { least, value, most }
    }
}

/// Some work, as far as it is known.
#[derive(Clone, Copy, Debug)]
pub struct Demand<'a> {
    /// What was counted.
    pub amount: &'a Amount,
    /// Bytes at L2, L3 and DRAM.
    pub traffic: [Option<Range>; 3],
    /// The threads that shared a host's roofs.
    pub threads: usize,
    /// The threads that did it at once, on all hosts.
    pub lanes: usize,
    /// Their mean time, if the roofs and the traffic are of the machine that it was taken on.
    pub time_s: Option<Range>,
}

/// The time that the work would take if one roof alone held it back.
#[derive(Clone, Debug)]
struct Need {
    roof: String,
    verdict: &'static str,
    time_s: Range,
    /// Whether the roof and the work are both known. If not, there is only an upper end.
    is_known: bool,
}

/// What limits some work.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limit {
    /// None if the uncertainty spans two.
    pub verdict: Option<&'static str>,
    /// The roof that binds or is nearest, and the time that the work would take at it.
    pub roof: Option<(String, f64)>,
    /// The index in [`LEVELS`] of the nearest roof of memory.
    pub level: Option<usize>,
    /// How many times as fast the widest vectors could make compute-bound work.
    pub vector_speedup: Option<f64>,
}

impl Roofs {
    /// Judges work by its traffic at each level, and by its time if it has one.
    pub fn limit(&self, demand: &Demand) -> Limit {
        let no_flops = (demand.amount.flops == 0).then_some(NO_FLOPS);
        let (Some(compute), Some(levels)) = (self.compute_need(demand), self.level_needs(demand))
        else {
            return Limit { verdict: no_flops, ..Limit::default() };
        };
        let known = (0..levels.len()).filter(|&level| levels[level].is_known);
        let level =
            known.max_by(|&a, &b| levels[a].time_s.value.total_cmp(&levels[b].time_s.value));
        let needs = Vec::from_iter(levels.iter().chain([&compute]));
        let verdict = no_flops.or_else(|| sure_verdict(&needs, demand.time_s));

        // A roof is named only if no unknown one could be the lower.
        let known = needs.iter().filter(|need| need.is_known && need.time_s.value > 0.0);
        let nearest = known.max_by(|a, b| a.time_s.value.total_cmp(&b.time_s.value));
        let roof = nearest.filter(|nearest| {
            needs.iter().all(|need| need.is_known || need.time_s.most <= nearest.time_s.value)
        });

        let widest_s = self.widest_s(demand).filter(|_| verdict == Some(COMPUTE_BOUND));
        let vector_speedup = widest_s.zip(demand.time_s).map(|(widest_s, time_s)| {
            let memory_s = levels.iter().map(|need| need.time_s.value).fold(0.0, f64::max);
            (compute.time_s.value / widest_s).min(time_s.value / memory_s).max(1.0)
        });
        let roof = roof.map(|need| (need.roof.clone(), need.time_s.value));
        Limit { verdict, roof, level, vector_speedup }
    }

    /// FLOPs or bytes a second that the demand's threads have of this roof, on all hosts.
    fn rate(&self, name: &str, demand: &Demand) -> Option<f64> {
        let threads = demand.threads.max(1);
        Some(self.height(name, threads)? * 1e9 * demand.lanes.max(1) as f64 / threads as f64)
    }

    /// Each precision and width takes its own time. Widths are taken to be mixed alike in all
    /// precisions.
    fn compute_need(&self, demand: &Demand) -> Option<Need> {
        let (amount, mut time_s) = (demand.amount, Range::default());
        let mut longest = (String::new(), 0.0);
        for (precision, of_precision) in by_precision(amount) {
            let peak = self.rate(precision, demand)?;
            let widths = VECTORS.into_iter().zip(amount.by_width).filter(|&(_, flops)| flops > 0);
            for ((ending, bits), of_width) in widths {
                let flops = of_precision * of_width as f64 / amount.flops as f64;
                let name = format!("{precision}-{ending}");
                let (name, own_s, most_s) = match self.rate(&name, demand) {
                    Some(rate) => (name, flops / rate, flops / rate),
                    // The peak may be that of much wider vectors.
                    None => {
                        let bits = bits.unwrap_or(if precision == "fp32" { 32.0 } else { 64.0 });
                        (precision.into(), flops / peak, flops / peak * WIDEST_BITS / bits)
                    }
                };
                time_s.value += own_s;
                time_s.most += most_s;
                if own_s > longest.1 {
                    longest = (name, own_s);
                }
            }
        }
        time_s.least = time_s.value;
        Some(Need { roof: longest.0, verdict: COMPUTE_BOUND, time_s, is_known: true })
    }

    /// The time of the arithmetic in the widest vectors, if roofs by width are known.
    fn widest_s(&self, demand: &Demand) -> Option<f64> {
        self.height("fp64-scalar", 1)?;
        let each = by_precision(demand.amount);
        each.map(|(precision, flops)| Some(flops / self.rate(precision, demand)?)).sum()
    }

    /// In the order of [`LEVELS`].
    fn level_needs(&self, demand: &Demand) -> Option<[Need; 4]> {
        let dram = self.rate("dram", demand)?;
        let [l2, l3, memory] = demand.traffic;
        let bytes = [Some(Range::around(demand.amount.bytes as f64, 0.0)), l2, l3, memory];
        let is_simulated = demand.traffic.iter().any(Option::is_some);
        // Beside simulated levels, one without a figure is one that the machine lacks.
        let worst =
            if is_simulated { 0.0 } else { WORST_SPREAD * demand.amount.data_bytes() as f64 };
        Some(std::array::from_fn(|level| {
            let rate = self.rate(LEVELS[level], demand);
            let slowest = rate.unwrap_or(OVER_DRAM[level] * dram);
            let time_s = match (bytes[level], rate) {
                (Some(bytes), Some(rate)) => bytes.over(rate),
                (Some(bytes), None) => Range::up_to(bytes.most / slowest),
                (None, _) => Range::up_to(worst / slowest),
            };
            let verdict = if LEVELS[level] == "dram" { MEMORY_BOUND } else { CACHE_BOUND };
            let is_known = bytes[level].is_some() && rate.is_some();
            Need { roof: LEVELS[level].into(), verdict, time_s, is_known }
        }))
    }
}

/// The FLOPs by the name of their precision's roof. Those of no known precision count as FP64.
fn by_precision(amount: &Amount) -> impl Iterator<Item = (&'static str, f64)> {
    let each = PRECISIONS.into_iter().zip(amount.by_precision);
    let single: u128 =
        each.filter(|(name, _)| super::roof_of(Some(name)) == "fp32").map(|it| it.1).sum();
    let both = [("fp32", single), ("fp64", amount.flops.saturating_sub(single))];
    both.into_iter().filter(|&(_, flops)| flops > 0).map(|(name, flops)| (name, flops as f64))
}

/// The verdict that holds wherever in their ranges the figures lie.
fn sure_verdict(needs: &[&Need], time_s: Option<Range>) -> Option<&'static str> {
    let longest =
        |end: fn(&Range) -> f64| needs.iter().map(|need| end(&need.time_s)).fold(0.0, f64::max);
    let (least_s, most_s) = (longest(|it| it.least), longest(|it| it.most));
    if let Some(time_s) = time_s {
        if most_s < LATENCY_SHARE * time_s.least {
            return Some(LATENCY_BOUND);
        } else if least_s < LATENCY_SHARE * time_s.most {
            return None;
        }
    }
    let mut possible = needs.iter().filter(|need| need.time_s.most >= least_s);
    let first = possible.next()?.verdict;
    possible.all(|need| need.verdict == first).then_some(first)
}

#[cfg(test)]
mod tests;
