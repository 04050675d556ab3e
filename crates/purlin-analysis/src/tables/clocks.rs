//! The table `clocks`.

use crate::clocks::HostClock;
use crate::table::row;
use crate::units::duration;
use crate::{Analysis, text};
use purlin_format::read::host_numbers;
use purlin_format::records::MarkKind;
use std::collections::HashMap;

/// Waits that matter are longer than this.
const HARMLESS_S: f64 = 1e-3;
/// A drift is told if it is known as well as this.
const DRIFT_RESOLUTION: f64 = 10e-6;

row! {
    /// One host's clock, beside that of its job's first host.
    #[derive(Default)]
    pub struct ClockRow {
        /// The host.
        pub host: String,
        /// Its processes.
        pub processes: usize,
        /// How far its wall clock was ahead.
        pub offset_s: Option<f64>,
        /// How much faster its clock ran, in millionths.
        pub drift_ppm: Option<f64>,
        /// How far off its events may still be.
        pub uncertainty_s: Option<f64>,
        /// The comparisons with another host that its offset and drift rest on.
        pub comparisons: Option<u64>,
        /// How often it was moved on, so that nothing arrives before it was sent.
        pub repairs: Option<u64>,
        /// By how much in all.
        pub repaired_s: Option<f64>,
    }
}

/// In order of their first processes; none for a run on one host. This may read every event.
pub fn rows(analysis: &Analysis) -> Vec<ClockRow> {
    let (clocks, hosts) = (analysis.clocks(), host_numbers(analysis.run.processes.iter()));
    let mut rows = Vec::<ClockRow>::new();
    let mut leaders = HashMap::new();
    for ((number, process), host) in analysis.processes().zip(hosts) {
        if host == rows.len() {
            rows.push(ClockRow {
                host: text::from_bytes(&process.image.host),
                ..ClockRow::default()
            });
        }
        let row = &mut rows[host];
        row.processes += 1;
        if process.first_mark(MarkKind::MpiStarted).is_none() {
            continue;
        }
        let start = (process.clock.first().wall, clocks.time_s(number, process, process.start()));
        let first = *leaders.entry(process.job).or_insert(start);
        let ahead_s = start.0.wrapping_sub(first.0) as i64 as f64 / 1e9 - (start.1 - first.1);
        if row.offset_s.is_none() {
            row.offset_s = Some(ahead_s);
            let length_s = process.clock.seconds(process.end.saturating_sub(process.start()));
            clocks.hosts.get(host).into_iter().for_each(|clock| row.add(clock, length_s));
        }
    }
    if rows.len() > 1 { rows } else { Vec::new() }
}

impl ClockRow {
    fn add(&mut self, clock: &HostClock, length_s: f64) {
        self.uncertainty_s = clock.uncertainty.map(|it| it / 1e9);
        let shows_drift = self.uncertainty_s.is_some_and(|it| it < DRIFT_RESOLUTION * length_s);
        self.drift_ppm = shows_drift.then(|| (1.0 / (1.0 + clock.line.drift) - 1.0) * 1e6);
        self.comparisons = Some(clock.comparisons);
        self.repairs = Some(clock.repairs.len() as u64);
        self.repaired_s = Some(clock.repairs.last().map_or(0.0, |it| it.1 as f64 / 1e9));
    }
}

/// The greatest uncertainty among the hosts that have ranks, if all were aligned.
pub fn uncertainty_s(rows: &[ClockRow]) -> Option<f64> {
    let mut own = rows.iter().filter(|row| row.offset_s.is_some());
    own.clone().nth(1).and(own.try_fold(0.0, |most: f64, row| Some(most.max(row.uncertainty_s?))))
}

/// A warning, if the alignment of a trace leaves much open.
pub(crate) fn doubt(analysis: &Analysis) -> Option<(&'static str, String)> {
    let rows = Some(rows(analysis)).filter(|_| !analysis.clocks().hosts.is_empty())?;
    rows.iter().filter(|row| row.offset_s.is_some()).nth(1)?;
    let what = match uncertainty_s(&rows) {
        Some(most_s) if most_s <= HARMLESS_S => return None,
        Some(most_s) => {
            format!("the hosts' clocks are aligned only to within {}", duration(most_s))
        }
        None => "too little was traced between some hosts to align their clocks".into(),
    };
    let advice = "waits between hosts may be off; see the table clocks";
    Some(("clock-uncertainty", format!("{what}, so {advice}")))
}
