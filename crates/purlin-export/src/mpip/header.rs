//! The `@` lines that open the report.

use super::{Form, Report};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use purlin_analysis::text::{from_bytes, printable};
use purlin_format::records::ClockSource;
use std::io::{Result, Write};

/// For what an imported trace does not say.
const UNKNOWN: &str = "unknown";

impl Report<'_> {
    pub(super) fn header(&self, form: Form, out: &mut dyn Write) -> Result<()> {
        let run = &self.analysis.run;
        let timed = self.profile.ranks.iter().find(|rank| rank.app_s.is_some());
        let Some(collector) = timed else {
            return Ok(());
        };
        let (process, interval) = (&run.processes[collector.process], &collector.interval);
        let time = |ticks| match process.is_dated() {
            true => local_time(process.clock.wall_s(ticks)),
            false => UNKNOWN.into(),
        };
        let timer = match process.image.clock {
            _ if process.imported.is_some() => UNKNOWN,
            ClockSource::Tsc => "rdtsc",
            ClockSource::Monotonic => "clock_gettime",
        };
        let generation =
            if self.flags.collective_report { "Collective" } else { "Single collector task" };

        let command: String = process.arguments().map(|word| from_bytes(word) + " ").collect();
        writeln!(out, "@ mpiP\n@ Command : {}", printable(&command))?;
        let mut line =
            |name: &str, value: &str| writeln!(out, "@ {name:<25}: {}", printable(value));
        // The version of the layout, which is what scripts ask about.
        line("Version", "3.5.0")?;
        line("MPIP Build date", concat!("Purlin ", env!("CARGO_PKG_VERSION")))?;
        line("Start time", &time(interval.start.unwrap_or(interval.end)))?;
        line("Stop time", &time(interval.end))?;
        line("Timer Used", timer)?;
        line(
            "MPIP env var",
            &from_bytes(self.job.mpip(run).unwrap_or(b"[null]")).replace('\t', " "),
        )?;
        line("Collector Rank", &collector.rank.to_string())?;
        line("Collector PID", &process.pid().map_or(UNKNOWN.into(), |pid| pid.to_string()))?;
        line("Final Output Dir", &from_bytes(self.flags.output_dir.as_deref().unwrap_or(b".")))?;
        line("Report generation", generation)?;
        for rank in self.profile.ranks.iter().filter(|_| form == Form::Verbose) {
            let host = from_bytes(&run.processes[rank.process].image.host);
            line("MPI Task Assignment", &format!("{} {host}", rank.rank))?;
        }
        writeln!(out)
    }
}

fn local_time(seconds_since_1970: f64) -> String {
    Timestamp::from_second(seconds_since_1970 as i64).map_or_else(
        |_| "[unknown]".into(),
        |moment| moment.to_zoned(TimeZone::system()).strftime("%Y %m %d %H:%M:%S").to_string(),
    )
}
