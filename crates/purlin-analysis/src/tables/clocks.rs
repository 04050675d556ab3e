//! The table `clocks`.

use crate::table::row;
use crate::units::duration;
use crate::{Analysis, text};
use purlin_format::read::host_numbers;

/// Waits that matter are longer than this.
const HARMLESS_S: f64 = 1e-3;

row! {
    /// One host's clock, beside the first host's.
    pub struct ClockRow {
        /// The host.
        pub host: String,
        /// Its processes.
        pub processes: usize,
        /// How far its wall clock was ahead.
        pub offset_s: f64,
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
    let (mut rows, mut first) = (Vec::<ClockRow>::new(), None);
    for ((number, process), host) in analysis.processes().zip(hosts) {
        if let Some(row) = rows.get_mut(host) {
            row.processes += 1;
            continue;
        }
        let (wall, start_s) =
            (process.clock.first().wall, clocks.time_s(number, process, process.start()));
        let (first_wall, first_start_s) = *first.get_or_insert((wall, start_s));
        let clock = clocks.hosts.get(host);
        let measured = clock.filter(|clock| clock.uncertainty.is_some());
        rows.push(ClockRow {
            host: text::from_bytes(&process.image.host),
            processes: 1,
            offset_s: wall.wrapping_sub(first_wall) as i64 as f64 / 1e9 - (start_s - first_start_s),
            drift_ppm: measured.map(|clock| (1.0 / (1.0 + clock.line.drift) - 1.0) * 1e6),
            uncertainty_s: measured.and_then(|clock| clock.uncertainty).map(|it| it / 1e9),
            comparisons: clock.map(|clock| clock.comparisons),
            repairs: clock.map(|clock| clock.repairs.len() as u64),
            repaired_s: clock.map(|clock| clock.repairs.last().map_or(0.0, |it| it.1 as f64 / 1e9)),
        });
    }
    if rows.len() > 1 { rows } else { Vec::new() }
}

/// The greatest uncertainty, if all hosts were aligned.
pub fn uncertainty_s(rows: &[ClockRow]) -> Option<f64> {
    rows.first().and(rows.iter().try_fold(0.0, |most: f64, row| Some(most.max(row.uncertainty_s?))))
}

/// A warning, if the alignment of a trace leaves much open.
pub(crate) fn doubt(analysis: &Analysis) -> Option<(&'static str, String)> {
    let rows = Some(rows(analysis)).filter(|_| !analysis.clocks().hosts.is_empty())?;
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
