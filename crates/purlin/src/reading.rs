//! The opening of a run that every reading command starts with, and what it says meanwhile.

use std::cell::RefCell;
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::ProgressBar;
use purlin_analysis::roofs::Peaks;
use purlin_analysis::tables::roofline;
use purlin_analysis::tables::warnings::{self, NO_DEBUG_INFO};
use purlin_analysis::{Analysis, Progress, Reading};
use purlin_format::imported::UNMODELLED;
use purlin_format::options::{self, values};
use purlin_format::read::{HostClocks, Run};
use purlin_report::text::{missing_roofs, warning_sentences};

use crate::{roofs, terminal};

/// Work that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(300);
const MOST_WARNINGS: usize = 5;

/// Reads a run, with a progress bar if that takes long.
pub fn read(directory: &Path) -> Result<Run> {
    read_with(directory, &progress())
}

/// The same with another way to show progress.
pub fn read_with(directory: &Path, progress: &Progress) -> Result<Run> {
    let switch = std::env::var(options::NO_ALIGN).ok();
    let clocks = match switch.and_then(|text| values::switch(&text.trim().to_lowercase())) {
        Some(true) => HostClocks::AsRecorded,
        _ => HostClocks::Aligned,
    };
    Ok(Run::open_with(directory, clocks, |done, all| progress("reading processes", done, all))?)
}

/// Reads a run and resolves its symbols.
pub fn open(directory: &Path) -> Result<Analysis> {
    let mut analysis = Analysis::new(read(directory)?, progress());
    roofs::attach(&mut analysis);
    Ok(analysis)
}

/// Like [`open`], with peaks that win over the run's own roofs.
pub fn open_with(directory: &Path, peaks: Peaks) -> Result<Analysis> {
    let mut analysis = open(directory)?;
    analysis.roofs.given = peaks.or(analysis.roofs.given);
    Ok(analysis)
}

/// For results that have no room for warnings: says on standard error what puts them in doubt.
pub fn print_doubts(analysis: &Analysis) {
    let mut rows = warnings::about_totals(analysis);
    rows.retain(|row| ![NO_DEBUG_INFO, UNMODELLED].contains(&&*row.kind));
    print_sentences(warning_sentences(&rows));
}

/// Like [`print_doubts`], for results that muted calls are missing from.
pub fn print_doubts_about_calls(analysis: &Analysis) {
    let mut rows = warnings::about_totals(analysis);
    rows.retain(|row| ![NO_DEBUG_INFO, UNMODELLED].contains(&&*row.kind));
    rows.extend(warnings::about_muting(analysis));
    print_sentences(warning_sentences(&rows));
}

/// Runs `work`, shows how far it has read the timeline, and then warns of the holes that it met.
pub fn watch_events<T>(analysis: &Analysis, shows_progress: bool, work: impl FnOnce() -> T) -> T {
    let (reading, all) = (&*analysis.reading, Reading::chunks_of(&analysis.run).max(1));
    let (working, worked) = mpsc::channel::<()>();
    let show = move || {
        let mut bar = None;
        while worked.recv_timeout(PATIENCE) == Err(mpsc::RecvTimeoutError::Timeout) {
            if !shows_progress || reading.chunks() == 0 {
                continue;
            }
            let bar = bar.get_or_insert_with(|| terminal::progress_bar("writing events", all));
            // A format may need several passes.
            let pass = reading.chunks().saturating_sub(1) / all;
            if pass > 0 {
                bar.set_message(format!("writing events, pass {}", pass + 1));
            }
            bar.set_position(reading.chunks().saturating_sub(pass * all));
        }
    };
    let outcome = thread::scope(|scope| {
        let _working = working;
        _ = thread::Builder::new().spawn_scoped(scope, show);
        work()
    });
    let lost = reading.lost().into_iter();
    let rows = lost.map(|(process, chunks)| warnings::lost_events(analysis, process, chunks));
    print_sentences(warning_sentences(&Vec::from_iter(rows)));
    outcome
}

/// For results that have no room for the hint: says why their verdicts are empty.
pub fn print_missing_roofs(analysis: &Analysis) {
    let basis = roofline::basis(analysis).filter(|basis| !basis.precisions.is_empty());
    if let Some(hint) = basis.as_ref().and_then(missing_roofs) {
        terminal::note(hint);
    }
}

pub fn print_sentences(sentences: Vec<String>) {
    sentences.iter().take(MOST_WARNINGS).for_each(terminal::warning);
    if let more @ 1.. = sentences.len().saturating_sub(MOST_WARNINGS) {
        terminal::note(format_args!("{more} more are in the table warnings"));
    }
}

/// Shows one task at a time, until its last step is done.
pub fn progress() -> Progress {
    let started = Instant::now();
    let shown: RefCell<Option<ProgressBar>> = RefCell::new(None);
    Box::new(move |task, done, all| {
        let mut shown = shown.borrow_mut();
        if done >= all {
            *shown = None;
        } else if started.elapsed() > PATIENCE {
            shown
                .get_or_insert_with(|| terminal::progress_bar(task, all as u64))
                .set_position(done as u64);
        }
    })
}
