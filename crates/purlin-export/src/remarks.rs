//! What a trace cannot show by its events, in sentences for its reader.

use purlin_analysis::Analysis;
use purlin_analysis::tables::warnings;
use purlin_format::event::GapReason;
use std::collections::BTreeMap;

/// The calls of these processes that have no events, and the reasons to doubt them.
/// `processes` ascends.
pub fn about(analysis: &Analysis, processes: &[usize]) -> Vec<String> {
    let is_wanted = |process: usize| processes.binary_search(&process).is_ok();
    let mut untimed = BTreeMap::<usize, u64>::new();
    for tree in analysis.trees().filter(|tree| is_wanted(tree.process)) {
        for path in tree.paths.iter().filter(|path| path.figures.untimed > 0) {
            let calls = untimed.entry(path.region).or_default();
            *calls = calls.saturating_add(path.figures.untimed);
        }
    }
    let muted = untimed.into_iter().map(|(region, calls)| {
        let name = &analysis.regions()[region].name;
        format!("{calls} calls of {name} were only counted, and have no events")
    });
    let untraced = processes.iter().filter(|&&number| !analysis.run.processes[number].image.trace);
    let untraced = match untraced.count() {
        0 => None,
        count => Some(format!("{count} of {} processes kept no trace", processes.len())),
    };
    let doubts = warnings::about_totals(analysis).into_iter();
    let doubts = doubts.filter(|row| row.process.is_none_or(is_wanted));
    let doubts = doubts.map(|row| match row.process {
        Some(process) => format!("process {process}: {}", row.text),
        None => row.text,
    });
    muted.chain(untraced).chain(doubts).collect()
}

/// What to say where a gap begins.
pub fn on_gap(reason: GapReason) -> &'static str {
    match reason {
        GapReason::Paused => "calls go unrecorded: MPI_Pcontrol(0)",
        GapReason::Off => "calls go unrecorded: VT_OFF()",
        GapReason::Budget => "the events end: they have reached their greatest size",
        GapReason::Window => "the events end: the window of time is over",
    }
}
