//! What each thread did in each of a process's OpenMP parallel regions.

use super::subject::Subject;
use crate::findings::Source;
use crate::regions::{Region, Tree};
use crate::text;
use purlin_format::demangle::{demangle, without_clone_suffix};
use purlin_format::records::{NodeId, Paradigm, Role};
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// One thread's time in one parallel construct, over all its runs.
#[derive(Clone, Copy, Default)]
pub struct Part {
    pub thread: usize,
    pub runs: u64,
    pub whole_s: f64,
    pub barriers: u64,
    pub barrier_s: f64,
    pub lock_s: f64,
    pub critical_sections: u64,
    pub mpi_s: f64,
    /// Other waits: for tasks, for its turn, or on a condition.
    pub other_s: f64,
    /// The sampled CPU time of its work.
    pub cpu_s: f64,
}

impl Part {
    pub fn work_s(&self) -> f64 {
        (self.whole_s - self.barrier_s - self.lock_s - self.mpi_s - self.other_s).max(0.0)
    }
}

/// A process's outermost parallel constructs that had more than one thread.
#[derive(Default)]
pub struct Teams {
    /// By the construct's number among the regions.
    pub parts: BTreeMap<usize, Vec<Part>>,
    /// The construct that each node lies in, also a nested one's.
    enclosing: HashMap<NodeId, usize>,
}

impl Teams {
    pub fn of(subject: &Subject) -> Teams {
        let mut teams = Teams::default();
        if subject.threads.iter().filter(|thread| thread.activity.parallel_s > 0.0).count() < 2 {
            return teams;
        }
        let regions = subject.analysis.regions();
        let mut nested = BTreeSet::new();
        for tree in Tree::all_of(subject.number, subject.process, regions) {
            teams.add(subject, &tree, &mut nested);
        }
        teams.parts.retain(|_, parts| parts.len() > 1);
        for node in subject.process.nodes.values() {
            let own = regions.index_of(subject.number, node.region);
            let own = own.filter(|it| teams.parts.contains_key(it) || nested.contains(it));
            if let Some(construct) = teams.construct_of(node.parent).or(own) {
                teams.enclosing.insert(node.id, construct);
            }
        }
        // An inner construct's totals mix those of several teams.
        teams.parts.retain(|construct, _| !nested.contains(construct));
        for thread in &subject.threads {
            for (node, sampled) in &thread.work {
                let parts = teams.construct_of(*node).and_then(|it| teams.parts.get_mut(&it));
                let Some(parts) = parts else { continue };
                if let Ok(at) = parts.binary_search_by_key(&thread.number(), |part| part.thread) {
                    parts[at].cpu_s += sampled.amount.seconds();
                }
            }
        }
        teams
    }

    fn add(&mut self, subject: &Subject, tree: &Tree, nested: &mut BTreeSet<usize>) {
        let mut enclosing: Vec<Option<usize>> = Vec::with_capacity(tree.paths.len());
        for path in &tree.paths {
            let region = &subject.analysis.regions()[path.region];
            let outer = path.parent.and_then(|parent| enclosing[parent]);
            let construct = outer.or((region.role == Role::Parallel).then_some(path.region));
            enclosing.push(construct);
            let (Some(construct), Some(times)) = (construct, path.figures.times) else { continue };
            let parts = self.parts.entry(construct).or_default();
            if parts.last().is_none_or(|part| part.thread != tree.thread) {
                parts.push(Part { thread: tree.thread, ..Part::default() });
            }
            let Some(part) = parts.last_mut() else { continue };
            let (calls, own_s) = (path.figures.calls, subject.seconds(times.exclusive));
            match (region.role, region.paradigm) {
                (Role::Parallel, _) if outer.is_some() => _ = nested.insert(path.region),
                (Role::Parallel, _) => {
                    part.runs = part.runs.saturating_add(calls);
                    part.whole_s += subject.seconds(times.inclusive);
                }
                (Role::ThreadBarrier | Role::ImplicitBarrier, _) => {
                    part.barriers = part.barriers.saturating_add(calls);
                    part.barrier_s += own_s;
                }
                (Role::Lock | Role::Critical, _) => part.lock_s += own_s,
                (Role::CriticalBody, _) => {
                    part.critical_sections = part.critical_sections.saturating_add(calls);
                }
                (Role::TaskWait | Role::Ordered | Role::Condition, _) => part.other_s += own_s,
                (_, Paradigm::Mpi) => part.mpi_s += own_s,
                _ => {}
            }
        }
    }

    /// None for a node in which its thread runs alone.
    pub fn construct_of(&self, node: NodeId) -> Option<usize> {
        self.enclosing.get(&node).copied()
    }
}

/// Where an OpenMP construct is written.
pub fn source_of(construct: &Region) -> Source {
    let spelling = construct.spelling.as_deref().map(text::from_bytes).unwrap_or_default();
    // The symbol follows the construct's kind. Compilers name its body after the function, if at all.
    let symbol = spelling.rsplit(' ').next().and_then(|symbol| symbol.split("._omp_fn").next());
    let symbol = symbol.and_then(|symbol| symbol.split(".omp_outlined").next());
    let function = symbol.filter(|symbol| !symbol.is_empty());
    let function = function.map(|symbol| demangle(without_clone_suffix(symbol)).into());
    Source { function, file: construct.file.clone(), line: construct.line }
}
