//! The warnings about what could not be paired.

use super::{Orphan, Reason, Reversed, Unmatched};
use crate::Analysis;
use crate::job::rank_of;
use crate::tables::warnings::WarningRow;
use crate::units::{counted, duration};

pub fn warnings(analysis: &Analysis) -> Vec<WarningRow> {
    let mut rows = Vec::new();
    for waits in &analysis.waits().jobs {
        let row = |process: Option<usize>, kind: &str, text| WarningRow {
            process,
            rank: process.and_then(|process| rank_of(&analysis.run.processes[process])),
            kind: kind.into(),
            text,
            job: Some(waits.job),
        };
        let (unexplained, explained): (Vec<&Unmatched>, Vec<_>) =
            waits.unmatched.iter().partition(|it| it.reason == Reason::Unexplained);
        rows.extend(unexplained.iter().map(|it| row(Some(it.process), "unmatched", fault(it))));
        for reason in [Reason::Untraced, Reason::Gap, Reason::Unfinished, Reason::Overflow] {
            let some = Vec::from_iter(explained.iter().copied().filter(|it| it.reason == reason));
            rows.extend(excuse(&some).map(|text| row(None, "partial-waits", text)));
        }
        rows.extend(about_clocks(waits.reversed).map(|text| row(None, "clock-skew", text)));
    }
    rows
}

fn noun(orphan: Orphan) -> &'static str {
    match orphan {
        Orphan::Send => "send",
        Orphan::Receive => "receive",
        Orphan::Collective => "collective call",
    }
}

fn fault(unmatched: &Unmatched) -> String {
    let missing = match unmatched.orphan {
        Orphan::Send => "without a matching receive",
        Orphan::Receive => "without a matching send",
        Orphan::Collective => "that some member did not make",
    };
    let what = counted(unmatched.count, noun(unmatched.orphan));
    format!("unmatched: {what} {missing}; any waiting there is left out")
}

/// One sentence for all that have the same reason.
fn excuse(unmatched: &[&Unmatched]) -> Option<String> {
    let because = match unmatched.first()?.reason {
        Reason::Untraced => "a rank is not traced, or is in another job",
        Reason::Gap => "the trace has gaps",
        Reason::Unfinished => "a rank's trace ends before MPI_Finalize",
        Reason::Overflow | Reason::Unexplained => "too many were in flight at once",
    };
    let counts = [Orphan::Send, Orphan::Receive, Orphan::Collective].map(|orphan| {
        let count: u64 = unmatched.iter().filter(|it| it.orphan == orphan).map(|it| it.count).sum();
        (count > 0).then(|| counted(count, noun(orphan)))
    });
    let what = Vec::from_iter(counts.into_iter().flatten()).join(", ");
    Some(format!("{what} unmatched because {because}; waiting there is left out"))
}

fn about_clocks(Reversed { messages, most_s }: Reversed) -> Option<String> {
    (messages > 0).then(|| {
        format!(
            "clocks disagree by {} or more: {} ended before the other side began; waits may be \
            off by as much, and theirs are left out unless they are far longer",
            duration(most_s),
            counted(messages, "operation")
        )
    })
}
