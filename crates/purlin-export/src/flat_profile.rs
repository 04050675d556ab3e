//! VampirTrace's flat profile, `<prefix>.prof.txt`: the table `regions`, summed over a job.

use purlin_analysis::job::Job;
use purlin_analysis::tables::regions;
use purlin_analysis::{Analysis, text};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

#[derive(Default)]
struct Sum {
    calls: u64,
    /// The calls that the times cover.
    timed_calls: u64,
    /// Exclusive and inclusive seconds.
    times: Option<[f64; 2]>,
}

/// A job's regions, by falling exclusive time.
pub struct FlatProfile(Vec<(Arc<str>, Sum)>);

impl FlatProfile {
    /// Sums over the job's processes and threads.
    pub fn new(analysis: &Analysis, job: &Job) -> Self {
        let mut sums = BTreeMap::<_, Sum>::new();
        regions::rows(analysis).for_each(|row| {
            if row.job != job.number {
                return;
            }
            let sum = sums.entry(row.region.clone()).or_default();
            sum.calls = sum.calls.saturating_add(row.calls);
            if let Some((exclusive, inclusive)) = row.exclusive_s.zip(row.inclusive_s) {
                let timed = row.calls.saturating_sub(row.untimed_calls);
                sum.timed_calls = sum.timed_calls.saturating_add(timed);
                let times = sum.times.get_or_insert_default();
                *times = [times[0] + exclusive, times[1] + inclusive];
            }
        });
        let mut lines = Vec::from_iter(sums);
        let exclusive = |sum: &Sum| sum.times.map_or(-1.0, |times| times[0]);
        lines.sort_by(|a, b| exclusive(&b.1).total_cmp(&exclusive(&a.1)));
        Self(lines)
    }

    /// Writes the first `limit` regions.
    pub fn write(&self, limit: usize, out: &mut dyn Write) -> io::Result<()> {
        let mut line = |cells: [&str; 5], name: &str| {
            let cells = cells.map(|cell| format!("{cell:>11}")).join(" ");
            writeln!(out, "{}", format!("{cells}  {name}").trim_end())
        };
        line(["", "", "", "excl. time", "incl. time"], "")?;
        line(["*excl. time", "incl. time", "calls", "/ call", "/ call"], "name")?;
        let shown = &self.0[..limit.min(self.0.len())];
        for (name, sum) in shown {
            // A time that leaves calls out would pass for the time of all.
            let [exclusive, inclusive] =
                durations(sum.times.filter(|_| sum.timed_calls == sum.calls));
            let means = sum.times.filter(|_| sum.timed_calls > 0);
            let [mean_exclusive, mean_inclusive] =
                durations(means.map(|times| times.map(|time| time / sum.timed_calls as f64)));
            let calls = sum.calls.to_string();
            line(
                [&exclusive, &inclusive, &calls, &mean_exclusive, &mean_inclusive],
                &text::printable(name),
            )?;
        }
        let (count, all) = (shown.len(), self.0.len());
        writeln!(
            out,
            "\nDisplayed {count} from {all} functions, summed over processes and threads."
        )?;
        if shown.iter().any(|(_, sum)| sum.timed_calls != sum.calls) {
            writeln!(out, "-: calls were counted and not timed; their time is their callers'.")?;
        }
        Ok(())
    }
}

fn durations(seconds: Option<[f64; 2]>) -> [String; 2] {
    let duration = |seconds: f64| {
        let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "us")];
        let (size, unit) = units.into_iter().find(|unit| seconds >= unit.0).unwrap_or((1e-9, "ns"));
        format!("{:.3}{unit}", seconds / size)
    };
    seconds.map_or(["-".into(), "-".into()], |seconds| seconds.map(duration))
}
