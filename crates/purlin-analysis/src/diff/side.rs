//! All that a comparison needs of one run.

use super::Metric;
use super::items::{self, Family, Item, Module};
use super::scaling::Usage;
use super::totals::{self, Total};
use crate::job::command_of;
use crate::table::Number;
use crate::tables::warnings::{self, WarningRow};
use crate::{Analysis, text};
use purlin_format::live::Ending;
use purlin_format::read::Process;
use purlin_format::records::Paradigm;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The items of each family that a run recorded.
pub(super) type Items = BTreeMap<Family, Vec<Item>>;

/// What a run was.
pub struct About {
    /// Its directory, as it is typed in a shell.
    pub directory: String,
    /// The command of its first rank, or else of its first process.
    pub command: String,
    /// The ranks of its largest job.
    pub ranks: Option<u32>,
    /// The threads that compute, over all ranks.
    pub workers: usize,
}

/// One run, reduced.
pub struct Side {
    pub(super) about: About,
    pub(super) totals: BTreeMap<Metric, Total>,
    pub(super) items: Items,
    pub(super) modules: Vec<Arc<Module>>,
    pub(super) usage: Option<Usage>,
    /// Why all its figures are only a part, in words that follow its name.
    pub(super) unfinished: Option<String>,
    pub(super) exit_status: u8,
    pub(super) options: BTreeSet<&'static str>,
    pub(super) cpu_models: BTreeSet<Vec<u8>>,
    /// Whether its executable has debug information, if samples tell.
    pub(super) has_lines: Option<bool>,
    pub(super) depth: u32,
}

impl Side {
    /// Reduces a run. `directory` is its path as it is typed in a shell.
    pub fn of(analysis: &Analysis, directory: &str) -> Side {
        let processes = &analysis.run.processes;
        let (items, modules) = items::of(analysis);
        let warnings = warnings::about_totals(analysis);
        let unfinished = unfinished(processes, &warnings);
        let usage = Usage::of(analysis);
        let ranks = analysis.jobs.iter().filter_map(|job| job.size).max();
        let statuses = principals(processes).map(|process| match process.ending {
            Ending::Exit(status) => status,
            _ => 0,
        });
        let sampled = items.get(&Family::Samples).into_iter().flatten();
        let own = sampled.filter(|item| {
            item.name.is_some() && item.module.as_ref().is_some_and(|it| it.is_executable)
        });
        Side {
            about: About {
                directory: directory.into(),
                command: processes.first().map(command_of).unwrap_or_default(),
                ranks,
                workers: usage.map_or(ranks.unwrap_or(1) as usize, |usage| usage.workers),
            },
            totals: totals::of(analysis, &items, &warnings, unfinished.as_deref()),
            has_lines: own.map(|item| item.file.is_some()).max(),
            exit_status: statuses.max().unwrap_or(0),
            options: options(analysis, &items),
            cpu_models: processes.iter().map(|it| it.image.cpu_model.to_vec()).collect(),
            depth: processes.first().map_or(1, |process| process.image.depth),
            items,
            modules,
            usage,
            unfinished,
        }
    }

    pub(super) fn total(&self, metric: Metric) -> Option<Number> {
        self.totals.get(&metric)?.value
    }
}

/// The ranks, what the user started, and the images that replaced that.
fn principals(processes: &[Process]) -> impl Iterator<Item = &Process> {
    processes.iter().filter(|process| {
        let parent = |process: &&Process| processes.get(process.parent?);
        let mut line = std::iter::successors(Some(*process), parent);
        process.rank.is_some() || line.all(|one| one.image.pid == process.image.pid)
    })
}

fn unfinished(processes: &[Process], warnings: &[WarningRow]) -> Option<String> {
    const GRAVE: [&str; 6] =
        ["damage", "recording-stopped", "aborted", "killed", "missing-ranks", "no-finalize"];
    let own = || principals(processes).filter(|process| process.imported.is_none());
    if own().any(|process| process.ending == Ending::Running) {
        return Some("is still running".into());
    }
    // Stored names that were damaged have been looked up again.
    let is_grave =
        |row: &&WarningRow| GRAVE.contains(&&*row.kind) && !row.text.ends_with("looked up again");
    let why = match warnings.iter().find(is_grave) {
        Some(WarningRow { rank: Some(rank), text, .. }) => format!("rank {rank}: {text}"),
        Some(warning) => warning.text.clone(),
        None => own().find_map(|process| {
            let name = text::from_bytes(&process.image.executable);
            match process.ending {
                Ending::Signal(signal) => Some(format!("killed by signal {signal}")),
                Ending::Unknown if process.rank.is_none() => {
                    Some(format!("{} was not seen to end", text::base_name(&name)))
                }
                _ => None,
            }
        })?,
    };
    Some(format!("is incomplete ({why})"))
}

/// How it was recorded, as far as that changes what is compared.
fn options(analysis: &Analysis, items: &Items) -> BTreeSet<&'static str> {
    let any = |has: fn(&Process) -> bool| analysis.run.processes.iter().any(has);
    let has_regions = |paradigm| analysis.regions().list.iter().any(|it| it.paradigm == paradigm);
    let is_chosen = any(|process| !process.globs.is_empty());
    let options = [
        ("`purlin roofline`", any(|process| process.image.counting)),
        ("--functions", is_chosen),
        ("--loops", any(|process| !process.loops.is_empty())),
        ("--heap", any(|process| process.heap.is_some())),
        ("--io", has_regions(Paradigm::Io)),
        ("--trace", any(|process| process.image.trace)),
        ("--no-throttle", any(|process| !process.image.throttle)),
        ("samples", items.contains_key(&Family::Samples)),
        ("instrumented functions", has_regions(Paradigm::Compiler) && !is_chosen),
    ];
    options.into_iter().filter_map(|(name, is_on)| is_on.then_some(name)).collect()
}
