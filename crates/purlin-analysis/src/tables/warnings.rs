//! The table `warnings`.
//!
//! A text never names its own rank, so that a report can group the ranks that share one.

use crate::job::{Job, rank_of};
use crate::mpi::Interval;
use crate::regions::covers_reset;
use crate::samples::unsampled;
use crate::symbols::Trouble;
use crate::table::row;
use crate::work::{STRETCHED, simulation};
use crate::{Analysis, text};
use purlin_format::functions::MISSED;
use purlin_format::imported::UNMODELLED;
use purlin_format::live::Ending;
use purlin_format::read::{Failure, Process};
use purlin_format::records::Paradigm;
use purlin_format::system;
use purlin_format::work::PARTIAL;
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// The kind of the warning that costs names of lines, and no figure.
pub const NO_DEBUG_INFO: &str = "no-debug-info";
/// The kind of the warning about calls that were only counted.
pub const MUTED: &str = "muted";

row! {
    /// A reason to doubt the data.
    pub struct WarningRow {
        /// The process concerned, if it is one.
        pub process: Option<usize>,
        /// Its world rank.
        pub rank: Option<u32>,
        /// A short name for scripts.
        pub kind: String,
        /// What happened, and what follows from it.
        pub text: String,
        /// The job concerned, if it is one.
        pub job: Option<u32>,
    }
}

type Doubt = (&'static str, String);

/// All warnings, the gravest kinds first. This reads every event.
pub fn rows(analysis: &Analysis) -> Vec<WarningRow> {
    let mut rows = about_totals(analysis);
    let traces = analysis.scans().iter().map(|scan| &scan.trace);
    let holed = traces.filter(|trace| trace.lost_chunks > 0);
    rows.extend(holed.map(|trace| lost_events(analysis, trace.process, trace.lost_chunks)));
    rows.extend(about_muting(analysis));
    rows.extend(super::clocks::doubt(analysis).map(|doubt| general(None, doubt)));
    rows.extend(crate::waits::doubts::warnings(analysis));
    rows.sort_by_key(gravity);
    rows
}

/// The warning for a process of which this many chunks cannot be read.
pub fn lost_events(analysis: &Analysis, process: usize, chunks: u32) -> WarningRow {
    let text =
        format!("damaged or missing blocks of events: {chunks}; the totals are not affected");
    of_process(analysis, process, ("lost-events", text))
}

/// One for each process with calls that were only counted.
pub fn about_muting(analysis: &Analysis) -> Vec<WarningRow> {
    let rows = analysis.region_totals().untimed.iter().filter_map(|(&number, regions)| {
        Some(of_process(analysis, number, muted(analysis, regions)?))
    });
    rows.collect()
}

/// The warnings that can be found without reading events.
pub fn about_totals(analysis: &Analysis) -> Vec<WarningRow> {
    let damage = analysis.run.damage.iter().map(|text| ("damage", text.clone()));
    let mut rows: Vec<_> = damage
        .chain(analysis.run.uncollected.clone().map(|text| ("uncollected", text)))
        .chain(about_symbols(analysis))
        .chain(about_regions(analysis))
        .chain(about_work(analysis))
        .chain(simulation::doubts(analysis))
        .chain(crate::work::regions::doubts(&analysis.run))
        .chain(unmatched_globs(analysis))
        .map(|doubt| general(None, doubt))
        .collect();
    rows.extend(about_samples(analysis, &rows).into_iter().map(|doubt| general(None, doubt)));
    let imports = analysis.run.processes.iter().filter_map(|process| process.imported.as_ref());
    rows.extend(imports.flat_map(|imported| imported.notes.iter()).map(|note| WarningRow {
        kind: text::from_bytes(&note.kind),
        ..general(None, ("", text::from_bytes(&note.text)))
    }));
    for job in &analysis.jobs {
        let flags = job.mpip_flags(&analysis.run).1.into_iter().map(|text| ("mpip-flag", text));
        rows.extend(
            missing_ranks(analysis, job)
                .into_iter()
                .chain(flags)
                .map(|doubt| general(Some(job.number), doubt)),
        );
    }
    for (number, process) in analysis.processes() {
        rows.extend(about_process(process).map(|doubt| of_process(analysis, number, doubt)));
        rows.extend(crate::heap::doubt(process).map(|doubt| of_process(analysis, number, doubt)));
        rows.extend(unsampled(process).map(|doubt| of_process(analysis, number, doubt)));
        rows.extend(process.notes.iter().map(|note| WarningRow {
            kind: text::from_bytes(&note.kind),
            ..of_process(analysis, number, ("", text::from_bytes(&note.text)))
        }));
    }
    rows.sort_by_key(gravity);
    rows
}

fn gravity(row: &WarningRow) -> u8 {
    match &*row.kind {
        "damage" | "recording-stopped" | "uncollected" => 0,
        "aborted" | PARTIAL | MISSED => 1,
        "killed" | "missing-ranks" => 2,
        MUTED | NO_DEBUG_INFO | STRETCHED | UNMODELLED => 4,
        _ => 3,
    }
}

fn general(job: Option<u32>, (kind, text): Doubt) -> WarningRow {
    WarningRow { process: None, rank: None, kind: kind.into(), text, job }
}

fn of_process(analysis: &Analysis, number: usize, (kind, text): Doubt) -> WarningRow {
    let process = &analysis.run.processes[number];
    WarningRow {
        process: Some(number),
        rank: rank_of(process),
        kind: kind.into(),
        text,
        job: Some(process.job),
    }
}

fn missing_ranks(analysis: &Analysis, job: &Job) -> Option<Doubt> {
    let size = job.size?;
    let gaps = job.missing_ranks(&analysis.run);
    let missing: u32 = gaps.iter().map(|(first, last)| last - first + 1).sum();
    let text = format!(
        "no data from {missing} of {size} ranks ({}); all figures leave them out",
        text::range_list(gaps)
    );
    (missing > 0).then_some(("missing-ranks", text))
}

fn about_process(process: &Process) -> impl Iterator<Item = Doubt> {
    let name = text::from_path(&process.path);
    let damage = process
        .damage
        .iter()
        .map(move |what| ("damage", format!("{}: {what}", text::base_name(&name))));
    let cause = |failure: Failure| std::io::Error::from_raw_os_error(failure.error);
    let profile = process.profile_failure.map(|failure| {
        (
            "recording-stopped",
            format!("recording stopped early: {}; later calls are missing", cause(failure)),
        )
    });
    let trace = process.trace_failure.map(|failure| {
        (
            "lost-events",
            format!("the trace stopped early: {}; the totals are not affected", cause(failure)),
        )
    });
    let interval = Interval::whole(process);
    let reset = interval.was_reset.then(|| {
        let but =
            if covers_reset(process) { ", except from the regions and the call tree" } else { "" };
        ("reset", format!("MPI_Pcontrol(2) discarded the calls before it{but}"))
    });
    damage.chain(profile).chain(trace).chain(about_ending(process, &interval)).chain(reset)
}

fn about_ending(process: &Process, interval: &Interval) -> Option<Doubt> {
    let mut pending = process
        .threads
        .iter()
        .filter_map(|thread| process.region_of(thread.pending.as_ref()?.node));
    let aborted = pending.any(|region| *region.name == *b"MPI_Abort");
    // Where recording stopped, a missing mark proves nothing.
    let unfinalized =
        process.rank.is_some() && !interval.is_closed && process.profile_failure.is_none();
    let (kind, what) = match process.ending {
        _ if aborted => ("aborted", "called MPI_Abort".into()),
        Ending::Running if interval.is_closed => return None,
        Ending::Running => return Some(("running", "still running; the figures will grow".into())),
        // Shells end their pipelines with signals every day.
        Ending::Signal(signal) if process.rank.is_some() || process.parent.is_none() => {
            ("killed", format!("killed by signal {signal}{}", text::signal_name(signal)))
        }
        Ending::Unknown if unfinalized && process.imported.is_some() => {
            ("no-finalize", "its trace ends before MPI_Finalize".into())
        }
        Ending::Unknown if unfinalized && *process.image.host == *system::host() => {
            ("killed", "killed or crashed before MPI_Finalize".into())
        }
        Ending::Unknown if unfinalized => {
            ("killed", "killed before MPI_Finalize, or still running on another host".into())
        }
        Ending::Exit(status) if unfinalized => {
            ("no-finalize", format!("exited with status {status} without MPI_Finalize"))
        }
        Ending::Exec if unfinalized => {
            ("no-finalize", "replaced by another program without MPI_Finalize".into())
        }
        _ => return None,
    };
    Some((kind, what))
}

fn about_symbols(analysis: &Analysis) -> Vec<Doubt> {
    let stacks = &analysis.stacks;
    let places = analysis.sites.iter().flat_map(|site| &site.stack);
    let mut without_lines: BTreeSet<_> =
        places.filter_map(|place| place.code.as_ref()?.module).collect();
    without_lines.extend(&analysis.heap().without_lines);
    let modules = without_lines.into_iter().map(|index| &stacks.modules[index]);

    let mut doubts = Vec::new();
    if stacks.store_was_damaged {
        let text = "the stored symbols were damaged, so they were looked up again";
        doubts.push(("damage", text.into()));
    }
    let mut bare = Vec::new();
    for module in modules.filter(|module| !module.is_libc()) {
        match &module.trouble {
            Some(trouble) => doubts.push(stale_binary(&module.path, trouble, "call sites")),
            None => bare.push(text::base_name(&module.path)),
        }
    }
    let samples = analysis.samples();
    for path in samples.hot_without_lines() {
        let is_stale = samples.troubles.iter().any(|(stale, _)| stale == path);
        if !is_stale && !bare.contains(&text::base_name(path)) {
            bare.push(text::base_name(path));
        }
    }
    if !bare.is_empty() {
        let advice = "for files and lines, build with -g or install the debug package";
        doubts.push((
            NO_DEBUG_INFO,
            format!("no debug information in {}: {advice}", bare.join(", ")),
        ));
    }
    doubts
}

/// A file that is among the `known` warnings needs no second one.
fn about_samples(analysis: &Analysis, known: &[WarningRow]) -> Vec<Doubt> {
    let samples = analysis.samples();
    let is_new = |path: &str| !known.iter().any(|row| row.text.starts_with(&format!("{path} ")));
    let troubles = samples.troubles.iter().filter(|(path, _)| is_new(path));
    let mut doubts = Vec::from_iter(troubles.map(|(path, why)| stale_binary(path, why, "samples")));
    if samples.store_was_damaged {
        let text = "the stored names of samples were damaged, so they were looked up again";
        doubts.push(("damage", text.into()));
    }
    doubts
}

fn muted(analysis: &Analysis, untimed: &BTreeSet<usize>) -> Option<Doubt> {
    const MOST_NAMES: usize = 3;
    let (regions, sums) = (analysis.regions(), &analysis.region_totals().regions);
    let mut muted = Vec::from_iter(untimed.iter().copied());
    muted.retain(|&index| regions[index].paradigm != Paradigm::Mpi);
    muted.sort_by_key(|index| Reverse(sums[index].untimed));
    let names = muted.iter().take(MOST_NAMES).map(|&index| &*regions[index].name);
    let mut names = Vec::from_iter(names).join(", ");
    if let more @ 1.. = muted.len().saturating_sub(MOST_NAMES) {
        names += &format!(" and {more} more");
    }
    let text = format!("tiny or very deep calls of {names} were counted, but not timed or traced");
    (!muted.is_empty()).then_some((MUTED, text))
}

fn about_regions(analysis: &Analysis) -> Vec<Doubt> {
    let regions = analysis.regions();
    let troubles = regions.troubles.iter();
    let mut doubts: Vec<_> =
        troubles.map(|(path, trouble)| stale_binary(path, trouble, "regions")).collect();
    if regions.store_was_damaged {
        let text = "the stored names of regions were damaged, so they were looked up again";
        doubts.push(("damage", text.into()));
    }
    let is_stale = |path: &str| regions.troubles.iter().any(|(stale, _)| **stale == *path);
    let nameless = regions.list.iter().filter(|region| region.spelling.is_none());
    let paths = nameless.filter_map(|region| region.module.as_deref());
    let stripped: BTreeSet<_> = paths.filter(|path| !is_stale(path)).map(text::base_name).collect();
    if !stripped.is_empty() {
        let names = Vec::from_iter(stripped).join(", ");
        let text = format!("regions in {names} have no symbols: keep the binary unstripped");
        doubts.push((NO_DEBUG_INFO, text));
    }
    doubts
}

/// A job's scripts and helpers match nothing, so only the whole run can tell.
fn unmatched_globs(analysis: &Analysis) -> Vec<Doubt> {
    let globs = || analysis.run.processes.iter().flat_map(|process| &process.globs);
    let with =
        |wanted| globs().filter(move |(_, matched)| **matched == wanted).map(|(glob, _)| glob);
    let [unmatched, matched]: [BTreeSet<_>; 2] = [false, true].map(|wanted| with(wanted).collect());
    let text = |glob| {
        format!(
            "--functions '{}' matched no function; an inlined or stripped one has no symbol, and `nm -C` lists those that have",
            text::from_bytes(glob)
        )
    };
    unmatched.difference(&matched).map(|glob| ("unmatched-glob", text(glob))).collect()
}

fn about_work(analysis: &Analysis) -> Vec<Doubt> {
    let (work, roofs) = (analysis.work(), &analysis.roofs);
    let mut doubts = Vec::from_iter(work.uncounted.clone().map(|text| (PARTIAL, text)));
    if work.functions.store_was_damaged || work.loops.store_was_damaged {
        let text = "the stored names of functions were damaged, so they were looked up again";
        doubts.push(("damage", text.into()));
    }
    let troubles = work.functions.troubles.iter();
    doubts.extend(troubles.map(|(path, trouble)| stale_binary(path, trouble, "functions")));
    doubts.extend(roofs.doubts.iter().map(|text| ("roofs", text.clone())));

    let used = roofs.measured.first().and_then(|roof| roof.cpu_model.as_ref());
    if let Some(used) = used.filter(|_| !roofs.given.are_complete() && work.total().flops > 0) {
        if roofs.were_disturbed {
            doubts.push((
                "roofs",
                "the roofs were measured on a busy machine, and may be too low; `purlin machine` measures them anew for later runs".into(),
            ));
        }
        let counted = analysis.run.processes.iter().filter(|process| process.image.counting);
        let models: BTreeSet<_> =
            counted.map(|one| text::from_bytes(&one.image.cpu_model)).collect();
        doubts.extend(models.iter().filter(|model| *model != used).map(|model| {
            (
                "roofs",
                format!("some processes ran on {model}, but all are judged by the roofs of {used}"),
            )
        }));
    }
    doubts
}

fn stale_binary(path: &str, trouble: &Trouble, places: &str) -> Doubt {
    let what = match trouble {
        Trouble::Missing => "is missing".into(),
        Trouble::Changed => "has changed since the run".into(),
        Trouble::Unreadable(why) => format!("cannot be read ({why})"),
    };
    let advice = "put the build that ran back there";
    ("stale-binary", format!("{path} {what}, so its {places} have no names; {advice}"))
}
