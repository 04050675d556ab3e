//! Each host's offset and drift, from the evidence about pairs of hosts. Times are nanoseconds.
//!
//! Order alone leaves a wide band where one host always waits for the other. Within that band, the
//! line goes as near as it can to the moments that were nearly the same on both.

use super::evidence::{Evidence, Pairs, Point};
use super::{HostClock, Line};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// NTP slews each clock by up to 500 ppm.
const MOST_DRIFT: f64 = 1e-3;
/// A band that is no wider is taken for the time of a round trip.
const ROUND_TRIP: f64 = 100e3;
/// Else a message is taken to need this long.
const LATENCY: f64 = 1e3;
/// The scatter of fewer moments says nothing.
const LEAST_MOMENTS: usize = 8;
/// What a nanosecond outside the band costs, and one of drift, where one off the moments costs 1.
const OUTSIDE: f64 = 1e4;
const DRIFTING: f64 = 0.01;

struct Fit {
    line: Line,
    comparisons: u64,
    uncertainty: Option<f64>,
}

/// The drift at which a convex function is least, by golden sections, and its value there.
fn least(mut cost: impl FnMut(f64) -> f64) -> (f64, f64) {
    const RATIO: f64 = 0.618_033_988_749_895;
    let (mut near, mut far) = (-MOST_DRIFT, MOST_DRIFT);
    let mut best = (near + RATIO * (far - near), cost(near + RATIO * (far - near)));
    for _ in 0..48 {
        let drift = far + RATIO * (near - far);
        let tried = (drift, cost(drift));
        if tried.1 < best.1 {
            (far, best) = (best.0, tried);
        } else {
            (near, far) = (far, drift);
        }
    }
    best
}

/// The offsets that the points ask for, given a drift.
fn offsets(points: &[Point], drift: f64) -> impl Iterator<Item = f64> {
    points.iter().map(move |(time, difference)| difference - drift * time)
}

fn quantile(values: &mut [f64], share: f64) -> Option<f64> {
    let index = (values.len().checked_sub(1)? as f64 * share).round() as usize;
    Some(*values.select_nth_unstable_by(index, f64::total_cmp).1)
}

impl Evidence {
    /// The least and the greatest offset that keep all in order.
    fn band(&self, drift: f64) -> [f64; 2] {
        let [lower, upper] = self.bounds.each_ref().map(|points| offsets(points, drift));
        [lower.fold(f64::NEG_INFINITY, f64::max), upper.fold(f64::INFINITY, f64::min)]
    }

    fn width(&self, drift: f64) -> f64 {
        let [lower, upper] = self.band(drift);
        upper - lower
    }

    /// How far any line within the band gets from this one, between these times.
    fn reach(&self, line: Line, times: [f64; 2]) -> f64 {
        let reach = |time: f64, (side, sign): (usize, f64)| {
            let (_, cost) = least(|drift| {
                let band = self.band(drift);
                let beyond = sign * (band[side] + drift * time - line.at(time));
                OUTSIDE * (band[0] - band[1]).max(0.0) - beyond
            });
            -cost
        };
        let all = times.map(|time| [(0, -1.0), (1, 1.0)].map(|side| reach(time, side)));
        all.into_iter().flatten().fold(0.0, f64::max)
    }

    /// `span` is the time for which the line must hold.
    fn fit(&self, span: [f64; 2]) -> Fit {
        // What is known of a short while says nothing of the drift.
        let drifting = |drift: f64| DRIFTING * drift.abs() * (span[1] - span[0]).max(1.0);
        let is_bounded = self.bounds.iter().all(|points| !points.is_empty());
        let widest = || self.width(least(|drift| drifting(drift) - self.width(drift)).0);
        let width = if is_bounded { widest() } else { f64::INFINITY };
        let latency = if width <= ROUND_TRIP { width / 2.0 } else { LATENCY };
        let mut moments = self.together.clone();
        for (points, sign) in self.prompt.iter().zip([1.0, -1.0]) {
            moments.extend(points.iter().map(|&(time, it)| (time, it + sign * latency.max(0.0))));
        }
        let is_telling = moments.len() >= LEAST_MOMENTS;
        // It is negative if no line keeps all in order.
        let margin = if is_telling { latency.min(LATENCY) } else { latency };
        let line = self.nearest(
            &[&moments[..], &self.anchors].concat(),
            margin - 0.1 * margin.abs(),
            drifting,
        );

        let miss = |&(time, difference): &Point| (difference - line.at(time)).abs();
        let scatter = quantile(&mut Vec::from_iter(moments.iter().map(miss)), 0.75);
        let mut times = Vec::from_iter(moments.iter().map(|&(time, _)| time));
        let covered = quantile(&mut times, 0.75).zip(quantile(&mut times, 0.25));
        let estimate =
            scatter.zip(covered).filter(|_| is_telling).map(|(scatter, (late, early))| {
                let stretch = ((span[1] - span[0]) / (2.0 * (late - early))).max(1.0);
                // A receive may be long for another reason than a late send.
                let anchors = self.anchors.iter().filter(|_| self.together.len() < LEAST_MOMENTS);
                anchors.map(miss).fold(scatter * stretch + latency.abs(), f64::max)
            });
        let bound = is_bounded.then(|| self.reach(line, span));
        let known = estimate.into_iter().chain(bound).filter(|it| it.is_finite()).reduce(f64::min);
        let comparisons = self.bounds.iter().chain([&self.together, &self.anchors]).map(Vec::len);
        let comparisons = comparisons.sum::<usize>() as u64;
        Fit { line, comparisons, uncertainty: known.map(|it| it.max(-width / 2.0)) }
    }

    /// The line that misses the moments least, and keeps `margin` from the band's edges.
    fn nearest(&self, moments: &[Point], margin: f64, drifting: impl Fn(f64) -> f64) -> Line {
        let mut room = Vec::new();
        let mut best_for = |drift: f64| {
            let [lower, upper] = self.band(drift);
            let (lower, upper) = (lower + margin, upper - margin);
            room.clear();
            room.extend(offsets(moments, drift));
            let middle = quantile(&mut room, 0.5).unwrap_or(0.0);
            let offset =
                if lower > upper { lower.midpoint(upper) } else { middle.max(lower).min(upper) };
            let misses = room.iter().map(|it| (it - offset).abs()).sum::<f64>();
            let cost = misses / room.len().max(1) as f64 + drifting(drift);
            (offset, cost + OUTSIDE * (lower - upper).max(0.0))
        };
        let (drift, _) = least(|drift| best_for(drift).1);
        Line { offset: best_for(drift).0, drift }
    }
}

/// Relates each host to the first that it is connected with, by the least uncertain path. `spans`
/// has the time for which each had ranks.
pub fn lines(spans: &[[f64; 2]], pairs: Pairs) -> Vec<HostClock> {
    const UNKNOWN: f64 = 1e12;
    let count = spans.len();
    let mut neighbours = Vec::from_iter((0..count).map(|_| Vec::new()));
    for ([first, second], evidence) in pairs.0 {
        let fit = evidence.fit(spans[second]);
        neighbours[second].push((first, Fit { line: fit.line.inverse(), ..fit }));
        neighbours[first].push((second, fit));
    }
    let mut hosts = vec![HostClock::default(); count];
    let mut distances = vec![u64::MAX; count];
    for root in 0..count {
        if distances[root] != u64::MAX {
            continue;
        }
        (distances[root], hosts[root].uncertainty) = (0, Some(0.0));
        let mut nearest = BinaryHeap::from([Reverse((0u64, root))]);
        while let Some(Reverse((distance, host))) = nearest.pop() {
            let is_current = distance == distances[host];
            for (other, fit) in neighbours[host].iter().filter(|_| is_current) {
                let distance = distance
                    .saturating_add(1 + fit.uncertainty.unwrap_or(UNKNOWN).min(UNKNOWN) as u64);
                if distance < distances[*other] {
                    let HostClock { line, uncertainty, .. } = hosts[host];
                    hosts[*other] = HostClock {
                        line: fit.line.then(line),
                        comparisons: fit.comparisons,
                        uncertainty: uncertainty.zip(fit.uncertainty).map(|(a, b)| a + b),
                        ..HostClock::default()
                    };
                    distances[*other] = distance;
                    nearest.push(Reverse((distance, *other)));
                }
            }
        }
    }
    hosts
}

#[cfg(test)]
mod tests {
    use super::*;

    const TRUTH: Line = Line { offset: -3e9, drift: 100e-6 };
    const HOUR: f64 = 3600e9;

    /// A point each minute, so far above the true line.
    fn points(above: f64) -> Vec<Point> {
        let times = (0..=60).map(|minute| f64::from(minute) * HOUR / 60.0);
        times.map(|time| (time, TRUTH.at(time) + above)).collect()
    }

    #[track_caller]
    fn assert_within(evidence: Evidence, most: f64) {
        let fit = evidence.fit([0.0, HOUR]);
        let error = [0.0, HOUR].map(|time| (fit.line.at(time) - TRUTH.at(time)).abs());
        let (error, uncertainty) = (error[0].max(error[1]), fit.uncertainty.unwrap());
        assert!(error <= uncertainty + 1.0 && uncertainty <= most, "{error} {uncertainty}");
    }

    #[test]
    fn messages_both_ways_give_the_middle_of_a_round_trip() {
        assert_within(Evidence { bounds: [points(-5e3), points(5e3)], ..Evidence::default() }, 6e3);
    }

    #[test]
    fn a_host_that_is_always_late_is_placed_by_leaving_together() {
        let mut together = points(500.0);
        together[7].1 += 4e6;
        let bounds = [points(-2e3), points(50e6)];
        assert_within(Evidence { bounds, together, ..Evidence::default() }, 2e3);
    }

    #[test]
    fn messages_one_way_suffice_if_the_receiver_waits() {
        let lower = || [points(-1500.0), Vec::new()];
        assert_within(Evidence { bounds: lower(), prompt: lower(), ..Evidence::default() }, 2e3);
        let unwaited = Evidence { bounds: lower(), ..Evidence::default() };
        assert_eq!(unwaited.fit([0.0, HOUR]).uncertainty, None);
    }

    #[test]
    fn a_short_while_gives_no_drift_and_admits_what_one_could_do() {
        let bounds = [vec![(1e6, -20e3)], vec![(1.2e6, 30e3)]];
        let anchors = vec![(0.0, 400e3)];
        let fit = Evidence { bounds, anchors, ..Evidence::default() }.fit([0.0, HOUR]);
        assert!(fit.line.at(HOUR).abs() < 1e5 && fit.uncertainty > Some(1e9), "{:?}", fit.line);
    }

    #[test]
    fn long_receives_that_contradict_the_start_are_doubted() {
        let lower = || [points(-1500.0), Vec::new()];
        let anchors = vec![(0.0, TRUTH.at(0.0) + 30e6)];
        let evidence = Evidence { bounds: lower(), prompt: lower(), anchors, together: Vec::new() };
        assert!(evidence.fit([0.0, HOUR]).uncertainty > Some(29e6));
    }

    #[test]
    fn a_line_and_its_inverse_cancel_out() {
        let both = TRUTH.then(TRUTH.inverse());
        assert!(both.at(0.0).abs() < 1e-3 && both.at(HOUR).abs() < 1e-3, "{both:?}");
    }
}
