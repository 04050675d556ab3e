//! Findings: what is wrong with a run, and how much time mending it could save.
//!
//! Each detector has a file, and looks at the run by itself. [`all`] then merges the findings that
//! have one cause, drops the small ones, and ranks the rest.

mod comparison;
mod culprit;
mod lateness;
mod merge;
mod node;
mod polling;
mod ranks;
mod roofline;
mod simulated;
mod tiny_messages;
mod traced;
pub mod wording;

use crate::Analysis;
use crate::job::Job;
use crate::mpi::Site;
use crate::stacks::Place;
use crate::status;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

type Detector = fn(&Analysis) -> Vec<Finding>;

const DETECTORS: &[Detector] = &[
    // Between ranks.
    lateness::detect,
    tiny_messages::detect,
    polling::detect,
    // Within a node.
    node::detect,
    // Within a function or loop.
    roofline::detect,
];

/// A smaller share of a job's length is within what varies from run to run.
const LEAST_SHARE: f64 = 0.05;
/// A smaller gain is a few time slices of the scheduler.
const LEAST_GAIN_S: f64 = 0.05;
/// Lateness of which one endless wait could be this share is that wait, and no imbalance.
const HANG_SHARE: f64 = 0.5;

/// A place in the program, as far as it is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Source {
    /// The function or region.
    pub function: Option<Arc<str>>,
    /// Its source file.
    pub file: Option<Arc<str>>,
    /// The line there.
    pub line: Option<u32>,
}

impl From<&Place> for Source {
    fn from(place: &Place) -> Source {
        let function = Some(place.function.clone()).filter(|name| !name.is_empty());
        Source { function, file: place.file.clone(), line: place.line }
    }
}

impl From<&Site> for Source {
    fn from(site: &Site) -> Source {
        site.stack.first().map(Source::from).unwrap_or_default()
    }
}

/// How a finding bears on others about the same ranks.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Nature {
    /// The ranks spend needless time outside MPI. That may be why they are late.
    #[default]
    Work,
    /// The ranks are ready to run, and have no CPU. That may be why they are late.
    LostCpu,
    /// The ranks keep others waiting.
    Lateness {
        /// A sentence on what they do meanwhile, for the finding that takes this one in.
        cause: String,
        /// A sentence on who waits where.
        waiting: String,
        /// Whether the others wait by polling.
        is_polled: bool,
    },
    /// The ranks are late only for want of a CPU: evidence for another finding, and none itself.
    Symptom,
    /// The ranks poll, which may be how they wait for late ones.
    Polling,
    /// The time goes into MPI calls themselves.
    Communication,
    /// The code could be faster. That is no fault, and its gain is the most that can be had.
    Headroom,
}

/// One fault, on all the ranks that have it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finding {
    /// Its name in the table, such as `imbalance`.
    pub kind: &'static str,
    /// The job's number.
    pub job: u32,
    /// The rank on which it is worst; none outside MPI.
    pub rank: Option<u32>,
    /// All the ranks that have it, ascending.
    pub ranks: Vec<u32>,
    /// Where its cause is.
    pub source: Source,
    /// By how much the job would be shorter without it: an estimate, and no sum over ranks.
    pub gain_s: f64,
    /// What is wrong, in a sentence or two. The sentence on the gain is added to it.
    pub text: String,
    /// The subject of that sentence, such as `Balancing it`.
    pub remedy: &'static str,
    /// The measurements behind it, a sentence each.
    pub evidence: Vec<String>,
    /// What to do, in a sentence or two.
    pub next_step: String,
    /// What it may be merged with.
    pub nature: Nature,
}

/// The run's faults, then its code with headroom; of each, the greatest gain first.
pub fn all(analysis: &Analysis) -> Vec<Finding> {
    let mut findings: Vec<_> = DETECTORS.iter().flat_map(|detect| detect(analysis)).collect();
    simulated::discount(analysis, &mut findings);
    // No balancing ends a hang, and its diagnosis says more.
    let hangs_s = hangs_s(analysis);
    findings.retain(|finding| {
        let is_lateness = matches!(finding.nature, Nature::Lateness { .. } | Nature::Symptom);
        let hang_s = hangs_s.get(&finding.job).filter(|_| is_lateness);
        hang_s.is_none_or(|&hang_s| hang_s < HANG_SHARE * finding.gain_s)
    });
    findings = merge::by_cause(findings);
    findings.retain_mut(|finding| {
        let job = analysis.jobs.iter().find(|job| job.number == finding.job);
        let length_s = job.map_or(0.0, |job| length_s(analysis, job));
        let is_kept = is_worth_telling(finding.gain_s, length_s);
        finding.gain_s = finding.gain_s.min(length_s);
        finding.text += &wording::saving(finding, length_s);
        is_kept
    });
    findings.sort_by(|a, b| b.gain_s.total_cmp(&a.gain_s));
    findings.sort_by_key(|finding| finding.nature == Nature::Headroom);
    findings
}

/// For each job that died hanging, its longest wait that never ended.
fn hangs_s(analysis: &Analysis) -> HashMap<u32, f64> {
    let hung = HashSet::<u32>::from_iter(status::of_dead_jobs(analysis).iter().map(|it| it.0));
    let longest_s = |job: &Job| {
        let waits_s = job.members(&analysis.run).iter().flat_map(|one| {
            let pending = one.threads.iter().filter_map(|thread| thread.pending.as_ref());
            pending.map(|call| one.clock.seconds(one.end.saturating_sub(call.entered)))
        });
        (job.number, waits_s.fold(0.0, f64::max))
    };
    analysis.jobs.iter().filter(|job| hung.contains(&job.number)).map(longest_s).collect()
}

/// The time that a job's gains are measured against: its longest process's.
pub fn length_s(analysis: &Analysis, job: &Job) -> f64 {
    let members = job.members(&analysis.run).iter();
    members.map(|one| one.clock.seconds(one.end.saturating_sub(one.start()))).fold(0.0, f64::max)
}

/// Whether a gain stands out from the noise of a job of that length.
pub fn is_worth_telling(gain_s: f64, length_s: f64) -> bool {
    gain_s >= LEAST_GAIN_S.max(LEAST_SHARE * length_s)
}
