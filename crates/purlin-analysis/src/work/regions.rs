//! The work of the user's regions, with that of their callees and of the threads that follow them.

use super::{Amount, Functions, Kind, ThreadWork};
use crate::text;
use purlin_format::phases::{Claim, Excess, Member, PhaseId};
use purlin_format::read::{Process, Run};
use purlin_format::records::{self, RegionId};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The kind of the warning that a region has no row in the roofline.
const UNCOUNTED_REGION: &str = "uncounted-region";
/// A warning names no more regions.
const MOST_NAMED: usize = 3;

/// The work of one region, over all threads.
#[derive(Clone, Debug)]
pub struct RegionWork {
    /// Its name.
    pub name: Arc<str>,
    /// The source file that first opened it.
    pub file: Option<Arc<str>>,
    /// The line there.
    pub line: Option<u32>,
    /// The program's own work in it.
    pub total: Amount,
    /// Each thread's part of that, in order.
    pub parts: Vec<RegionPart>,
}

/// One thread's work in a region.
#[derive(Clone, Debug, Default)]
pub struct RegionPart {
    /// Its index in [`super::Work::threads`].
    pub thread: usize,
    /// The work.
    pub amount: Amount,
    /// The thread's phases that count for the region, in order.
    pub(super) phases: Vec<PhaseId>,
}

/// A group and a name, which are the same in every process.
type Key<'a> = (&'a [u8], &'a [u8]);

fn key<'a>(region: &'a records::Region) -> Key<'a> {
    (&region.group, &region.name)
}

/// The regions whose work is known whole, with most FLOPs first.
pub(super) fn of(run: &Run, functions: &Functions, threads: &[ThreadWork]) -> Vec<RegionWork> {
    let (mut regions, lacking) = (BTreeMap::new(), lacking(run));
    for (index, thread) in threads.iter().enumerate() {
        let process = &run.processes[thread.process];
        for (id, part) in parts(functions, process, thread) {
            let record = &process.regions[&id];
            if lacking.contains_key(&key(record)) {
                continue;
            }
            let region = regions.entry(key(record)).or_insert_with(|| RegionWork {
                name: text::from_bytes(&record.name).into(),
                file: (!record.file.is_empty()).then(|| text::from_bytes(&record.file).into()),
                line: Some(record.line).filter(|&line| line > 0),
                total: Amount::default(),
                parts: Vec::new(),
            });
            region.total += &part.amount;
            region.parts.push(RegionPart { thread: index, ..part });
        }
    }
    let mut regions = Vec::from_iter(regions.into_values());
    regions.sort_by_key(|region| Reverse((region.total.flops, region.total.instructions)));
    regions
}

fn parts(
    functions: &Functions,
    process: &Process,
    thread: &ThreadWork,
) -> BTreeMap<RegionId, RegionPart> {
    let id = process.threads[thread.thread].record.id;
    let phases = process.phases.work.range((id, PhaseId::NONE)..=(id, PhaseId(u32::MAX)));
    let members = phases.clone().flat_map(|(_, work)| &work.members);
    let own = BTreeSet::from_iter(members.filter(|it| it.claim == Claim::Own).map(|it| it.region));
    // A thread that marks a region itself has said which of its work belongs there.
    let holds = |it: &&Member| it.claim != Claim::Followed || !own.contains(&it.region);
    let mut parts = BTreeMap::<_, RegionPart>::new();
    for (&(_, phase), work) in phases {
        let mut amount = Amount::default();
        for (number, count) in &work.counts {
            let Some(counter) = process.work.counters.get(number) else { continue };
            if functions.list[functions.index_of(thread.process, counter)].kind == Kind::Program {
                amount.count(counter, *count);
            }
        }
        for region in BTreeSet::from_iter(work.members.iter().filter(holds).map(|it| it.region)) {
            let part = parts.entry(region).or_default();
            part.amount += &amount;
            part.phases.push(phase);
        }
    }
    parts
}

/// The regions whose work is not known whole, each with the reason.
fn lacking(run: &Run) -> BTreeMap<Key<'_>, &'static str> {
    let mut lacking = BTreeMap::new();
    for process in &run.processes {
        let mut add = |id, why| lacking.extend(process.regions.get(id).map(|it| (key(it), why)));
        for (id, excess) in &process.phases.uncounted {
            let why = match excess {
                Excess::TooBrief => {
                    "counting so many short calls would have slowed the program; mark the loop \
                     around them"
                }
                Excess::CutShort => {
                    "the recorded function that started it returned before its end; leave that \
                     function out with a filter"
                }
                Excess::TooMany => "the program has too many different regions",
            };
            add(id, why);
        }
        // What a lost or unwritten record holds would go to the wrong region.
        if process.profile_failure.is_some() || !process.damage.is_empty() {
            let members = process.phases.work.values().flat_map(|work| &work.members);
            members.for_each(|it| add(&it.region, "a process's records are incomplete"));
        }
    }
    lacking
}

/// One warning for each reason why regions have no row.
pub(crate) fn doubts(run: &Run) -> Vec<(&'static str, String)> {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    lacking(run)
        .into_iter()
        .for_each(|((_, name), why)| by_reason.entry(why).or_default().push(name));
    let doubt = |(why, names): (&str, Vec<&[u8]>)| {
        let quoted =
            names.iter().take(MOST_NAMED).map(|it| format!("\"{}\"", text::from_bytes(it)));
        let mut list = Vec::from_iter(quoted).join(", ");
        if names.len() > MOST_NAMED {
            list += &format!(" and {} more", names.len() - MOST_NAMED);
        }
        let noun = if names.len() == 1 { "region" } else { "regions" };
        (UNCOUNTED_REGION, format!("the roofline leaves out the {noun} {list}: {why}"))
    };
    by_reason.into_iter().map(doubt).collect()
}
