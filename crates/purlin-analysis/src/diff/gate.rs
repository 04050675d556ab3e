//! Limits on the growth of totals.

use super::{DiffRow, LABELS, Metric, Side, totals};
use crate::table::Number;
use std::collections::BTreeMap;
use std::str::FromStr;

const LIMITED: [Metric; 7] = [
    Metric::Time,
    Metric::Messages,
    Metric::BytesSent,
    Metric::Flops,
    Metric::Instructions,
    Metric::Allocations,
    Metric::SystemInstructions,
];

/// How much a total may grow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limit {
    /// The total.
    pub metric: Metric,
    /// The growth that still passes.
    pub percent: f64,
}

impl FromStr for Limit {
    type Err = String;

    fn from_str(text: &str) -> Result<Limit, String> {
        let (name, number) =
            text.split_once('=').ok_or("it must be METRIC=PERCENT, such as time=10")?;
        let metric = LIMITED.into_iter().find(|metric| metric.name() == name).ok_or_else(|| {
            format!("the metric must be one of {}", LIMITED.map(Metric::name).join(", "))
        })?;
        let percent = number.strip_suffix('%').unwrap_or(number).parse().ok();
        let percent = percent
            .filter(|percent: &f64| percent.is_finite() && percent.is_sign_positive())
            .ok_or("the percentage must be a number from 0 up, such as 10 or 2.5%")?;
        Ok(Limit { metric, percent })
    }
}

impl Limit {
    /// Growth from 0 is infinite. One division keeps growth of just the limit within it.
    fn is_exceeded(&self, a: Number, change: Number) -> bool {
        change.real() * 100.0 / a.real() > self.percent
    }
}

/// How a limit fared.
pub struct Verdict {
    /// The limit.
    pub limit: Limit,
    /// The total's row, or why it cannot be judged.
    pub outcome: Result<DiffRow, String>,
}

/// Marks the rows of `totals`. Of several limits on one metric, the tightest holds.
pub(super) fn judge(sides: &[Side; 2], totals: &mut [DiffRow], limits: &[Limit]) -> Vec<Verdict> {
    let mut tightest = BTreeMap::new();
    for limit in limits {
        let percent = tightest.entry(limit.metric).or_insert(limit.percent);
        *percent = limit.percent.min(*percent);
    }
    let verdict = |(metric, percent)| {
        let limit = Limit { metric, percent };
        let row = totals.iter_mut().find(|row| row.metric == metric);
        let outcome = match (totals::obstacle(sides, metric), row) {
            (None, Some(row)) => {
                row.limit_percent = Some(percent);
                row.over_limit = row.a.zip(row.change).map(|(a, by)| limit.is_exceeded(a, by));
                Ok(row.clone())
            }
            (why, _) => Err(why.unwrap_or_else(|| format!("{} lack it", LABELS.join(" and ")))),
        };
        Verdict { limit, outcome }
    };
    tightest.into_iter().map(verdict).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_limit_is_a_known_metric_and_a_percentage() {
        let limit = Ok(Limit { metric: Metric::BytesSent, percent: 2.5 });
        assert_eq!(["bytes_sent=2.5", "bytes_sent=2.5%"].map(str::parse), [limit.clone(), limit]);
        for text in "time time= time=% time=-1 time=nan time=inf time=1%% calls=1 =1".split(' ') {
            assert!(text.parse::<Limit>().is_err(), "{text}");
        }
    }

    #[test]
    fn growth_of_just_the_limit_passes_and_growth_from_zero_never_does() {
        let is_over = |percent, a, change| {
            let limit = Limit { metric: Metric::Flops, percent };
            limit.is_exceeded(Number::Integer(a), Number::Integer(change))
        };
        for hundredths in 0..2000 {
            let percent = format!("{}.{:02}", hundredths / 100, hundredths % 100).parse().unwrap();
            assert!(!is_over(percent, 10_000, hundredths), "{percent}");
            assert!(is_over(percent, 10_000, hundredths + 1), "{percent}");
        }
        assert!(is_over(0.0, 1 << 70, 1) && is_over(1e300, 0, 1));
        assert!(!is_over(0.0, 0, 0) && !is_over(0.0, 5, -5));
    }
}
