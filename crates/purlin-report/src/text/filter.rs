//! A proposed filter as a file, with its reasons as comments.

use super::units::{bytes, count, counted, duration, percent};
use purlin_analysis::mpi::share;
use purlin_analysis::proposal::{Limits, Proposal};
use purlin_analysis::text::printable;

/// `directory` is the run's path as it should be typed in a shell.
pub fn filter_file(proposal: &Proposal, limits: Limits, directory: &str) -> String {
    let (mean, calls) = (duration(limits.mean_s), counted(limits.calls, "call"));
    let mut comments = vec![format!(
        "Proposed for {directory}: regions with at least {calls}, of under {mean} each."
    )];
    if proposal.rules.is_empty() {
        comments.push("There is nothing to leave out.".into());
    } else {
        comments.push("Use it with `purlin run --filter FILE`, or VT_FILTER_SPEC=FILE.".into());
        comments.push("Their time then goes to their callers, and their callees stay.".into());
        comments.push(String::new());
        comments.extend(savings(proposal));
    }
    let unnamed = proposal.unnamed.iter();
    comments.extend(unnamed.map(|name| format!("Kept, as no rule can name it alone: {name}")));

    let comment = |text: &String| format!("# {}", printable(text)).trim_end().to_owned() + "\n";
    let mut file: String = comments.iter().map(comment).collect();
    for rule in &proposal.rules {
        let saving = &rule.saving;
        let muted = if saving.timed < saving.calls { ", muted" } else { "" };
        file += &format!(
            "\n# {} of {}{muted}: {}, {}\n{}\n",
            counted(saving.calls, "call"),
            duration(saving.mean_s()),
            counted(saving.events, "event"),
            bytes(saving.bytes),
            rule.line
        );
    }
    file
}

fn savings(proposal: &Proposal) -> [String; 4] {
    let saving = &proposal.saving;
    let (of_events, of_bytes) = match proposal.trace {
        Some((events, size)) => {
            let part = |some: u64, all: u64| percent(share(some as f64, all as f64));
            (
                format!(" of {} ({})", count(events), part(saving.events, events)),
                format!(" of {} ({})", bytes(size), part(saving.bytes, size)),
            )
        }
        None => (" with --trace".into(), " with --trace".into()),
    };
    [
        "Expected saving, for the same run with the same options:".into(),
        format!("  events  {}{of_events}", count(saving.events)),
        format!("  bytes   about {}{of_bytes}", bytes(saving.bytes)),
        format!("  time    about {}, summed over threads", duration(saving.recording_s())),
    ]
}
