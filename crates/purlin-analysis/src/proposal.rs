//! The filter that a run suggests: the regions whose recording costs most beside their own time.

use crate::regions::Region;
use crate::{Analysis, events, text};
use purlin_format::demangle::{demangle, without_clone_suffix};
use purlin_format::event::Event;
use purlin_format::filter::{Filter, pattern_for};
use purlin_format::read::Process;
use purlin_format::records::{NodeId, Paradigm};
use std::collections::{BTreeMap, HashMap, HashSet};

/// Roughly what a timed call costs beyond a filtered one: two readings of the clock, and its stores.
const TIMING_COST_S: f64 = 30e-9;
/// The mean size of a short call's events, for a run without a trace to measure it in.
const BYTES_PER_CALL: u64 = 6;

/// Which regions are worth leaving out.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Their mean time, callees included, is below this.
    pub mean_s: f64,
    /// They have at least this many calls in the run.
    pub calls: u64,
}

/// Calls, and what recording them takes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    /// All calls.
    pub calls: u64,
    /// Those that were timed.
    pub timed: u64,
    /// Their events; without a trace, those that one would hold.
    pub events: u64,
    /// The size of these, roughly.
    pub bytes: u64,
    /// The calls' own duration, callees included. That of muted calls is estimated.
    pub duration_s: f64,
}

impl Cost {
    /// The time that recording takes, roughly, summed over threads.
    pub fn recording_s(&self) -> f64 {
        self.timed as f64 * TIMING_COST_S
    }

    /// The mean duration of a call.
    pub fn mean_s(&self) -> f64 {
        self.duration_s / self.calls as f64
    }

    fn add(&mut self, other: &Cost) {
        self.calls = self.calls.saturating_add(other.calls);
        self.timed = self.timed.saturating_add(other.timed);
        self.events = self.events.saturating_add(other.events);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.duration_s += other.duration_s;
    }
}

/// One line of the filter.
#[derive(Clone, Debug)]
pub struct Rule {
    /// The line, such as `norm -- 0`.
    pub line: String,
    /// What it saves.
    pub saving: Cost,
}

/// A filter, and what to expect of it.
#[derive(Clone, Debug, Default)]
pub struct Proposal {
    /// Most events first.
    pub rules: Vec<Rule>,
    /// What they save together.
    pub saving: Cost,
    /// The events and bytes of the run's trace, if it has one.
    pub trace: Option<(u64, u64)>,
    /// The regions that no rule can name without also naming one that should stay.
    pub unnamed: Vec<String>,
}

impl Proposal {
    /// This reads every event.
    pub fn of(analysis: &Analysis, limits: Limits) -> Proposal {
        let (regions, costs) = (analysis.regions(), costs(analysis));
        let is_small = |index: usize| {
            matches!(regions[index].paradigm, Paradigm::User | Paradigm::Compiler)
                && costs[&index].timed > 0
                && costs[&index].mean_s() < limits.mean_s
        };
        let mut wanted = Vec::from_iter(costs.keys().copied());
        wanted.retain(|&index| is_small(index) && costs[&index].calls >= limits.calls);
        wanted.retain(|&index| !regions[index].is_found_loop());

        let (mut proposal, mut taken) = (Proposal::default(), HashSet::new());
        for index in wanted {
            if taken.contains(&index) {
                continue;
            }
            let mut lines = patterns(&regions[index]).map(|pattern| format!("{pattern} -- 0"));
            let found = lines.find_map(|line| {
                let filter = Filter::parse(line.as_bytes()).0;
                let is_hit =
                    |&other: &usize| filter.rule(&regions[other].names(), b"", None).is_some();
                let hit = Vec::from_iter(costs.keys().copied().filter(is_hit));
                (hit.contains(&index) && hit.iter().copied().all(is_small)).then_some((line, hit))
            });
            let Some((line, hit)) = found else {
                proposal.unnamed.push(regions[index].name.to_string());
                continue;
            };
            let mut saving = Cost::default();
            hit.iter().filter(|&&one| taken.insert(one)).for_each(|one| saving.add(&costs[one]));
            proposal.saving.add(&saving);
            proposal.rules.push(Rule { line, saving });
        }
        let weight = |rule: &Rule| (rule.saving.events, rule.saving.calls);
        proposal.rules.sort_by_key(|rule| std::cmp::Reverse(weight(rule)));
        let traces = crate::tables::traces::rows(analysis);
        let total = crate::tables::traces::total(&Vec::from_iter(&traces));
        proposal.trace = total.map(|total| (total.events, total.bytes));
        proposal
    }
}

/// Patterns for a region, the more readable first. The runtime reads no debug information, so it
/// knows the tables' name for certain only if that follows from the symbol.
fn patterns(region: &Region) -> impl Iterator<Item = String> {
    let exact = |spelling: &[u8]| {
        let pieces = spelling.utf8_chunks();
        pieces
            .map(|piece| pattern_for(piece.valid()) + &"?".repeat(piece.invalid().len()))
            .collect()
    };
    let is_plain =
        |symbol: &&[u8]| *demangle(without_clone_suffix(&text::from_bytes(symbol))) == *region.name;
    let spelling = region.spelling.as_deref();
    let name = spelling.filter(|_| region.module.is_some()).filter(is_plain);
    name.map(|_| pattern_for(&region.name)).into_iter().chain(spelling.map(exact))
}

fn costs(analysis: &Analysis) -> BTreeMap<usize, Cost> {
    let is_traced = analysis.run.processes.iter().any(|process| process.image.trace);
    let mut costs: BTreeMap<usize, Cost> = BTreeMap::new();
    for tree in analysis.trees() {
        let mut measured: HashMap<usize, u64> = HashMap::new();
        for path in &tree.paths {
            let ticks = measured.entry(path.region).or_default();
            *ticks = ticks.saturating_add(path.measured);
        }
        let clock = &analysis.run.processes[tree.process].clock;
        for (region, figures) in tree.by_region() {
            let (calls, timed) = (figures.calls, figures.calls.saturating_sub(figures.untimed));
            let duration_s = match figures.times {
                Some(times) => clock.seconds(times.inclusive),
                None => clock.seconds(measured[&region]) * calls as f64 / timed.max(1) as f64,
            };
            let expected = if is_traced { 0 } else { timed };
            let [events, bytes] = [2, BYTES_PER_CALL].map(|each| expected.saturating_mul(each));
            costs.entry(region).or_default().add(&Cost { calls, timed, events, bytes, duration_s });
        }
    }
    let traces =
        events::spread("reading events", &analysis.run.processes, &analysis.progress, |_, one| {
            traced(one)
        });
    for ((number, process), nodes) in analysis.processes().zip(traces) {
        for (node, cost) in nodes {
            let region = process.nodes.get(&node).map(|node| node.region);
            let index = region.and_then(|region| analysis.regions().index_of(number, region));
            if let Some(sum) = index.and_then(|index| costs.get_mut(&index)) {
                sum.add(&cost);
            }
        }
    }
    costs
}

/// The enter and leave events of each node, and their size.
fn traced(process: &Process) -> HashMap<NodeId, Cost> {
    let size = |number: u64| u64::from(number.max(1).ilog2() / 7 + 1);
    let mut nodes: HashMap<NodeId, Cost> = HashMap::new();
    for thread in process.trace().threads {
        let (mut open, mut before) = (Vec::new(), None);
        thread.for_each(|ticks, event| {
            let delta = ticks.saturating_sub(before.replace(ticks).unwrap_or(ticks));
            let (node, fields) = match event {
                Event::Enter(node) => {
                    open.push(node);
                    (node, size(node.0.into()))
                }
                Event::Leave => (open.pop().unwrap_or(NodeId::NONE), 0),
                Event::Open(restated) => return open.push(restated.node),
                Event::Switch(_) => return open.clear(),
                _ => return,
            };
            let cost = nodes.entry(node).or_default();
            cost.events += 1;
            cost.bytes += 1 + size(delta) + fields;
        });
    }
    nodes
}
