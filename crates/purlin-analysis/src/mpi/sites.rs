//! Call sites: all processes' MPI calls, merged by function and source location, and numbered.

use crate::stacks::{Place, Stacks};
use crate::text;
use purlin_format::read::Run;
use purlin_format::records::{NodeId, Paradigm, Role};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// One MPI function, called from one stack.
#[derive(Debug)]
pub struct Site {
    /// Its number in the run, from 1.
    pub number: u32,
    /// The C name, such as `MPI_Send`.
    pub call: Arc<str>,
    /// What the function does.
    pub role: Role,
    /// Innermost first; empty at depth 0.
    pub stack: Vec<Place>,
}

impl Site {
    /// Whether its time is part of the MPI share. Starting and ending MPI are not.
    pub fn is_in_share(&self) -> bool {
        !matches!(self.role, Role::Startup | Role::Shutdown)
    }

    /// The caller's function.
    pub fn function(&self) -> Option<Arc<str>> {
        Some(self.stack.first()?.function.clone()).filter(|name| !name.is_empty())
    }

    /// The caller's source file.
    pub fn file(&self) -> Option<Arc<str>> {
        self.stack.first()?.file.clone()
    }

    /// The caller's line.
    pub fn line(&self) -> Option<u32> {
        self.stack.first()?.line
    }

    /// The caller's module, where it has no line.
    pub fn module(&self, stacks: &Stacks) -> Option<Arc<str>> {
        Some(stacks.module_of(self.stack.first()?)?.path.clone())
    }

    /// The functions from the root, joined by `;`.
    pub fn joined_stack(&self) -> Option<Arc<str>> {
        // Rust's array types hold the separator.
        let names: Vec<_> =
            self.stack.iter().rev().map(|place| place.function.replace(';', ",")).collect();
        names.iter().any(|name| !name.is_empty()).then(|| names.join(";").into())
    }
}

/// The sites of a run.
pub struct Sites {
    all: Vec<Arc<Site>>,
    /// For each process, its MPI nodes' indices in `all`.
    indices: Vec<FxHashMap<NodeId, usize>>,
}

impl Sites {
    pub(crate) fn merge(run: &Run, stacks: &Stacks) -> Sites {
        // Each site, and whether any call from it returned.
        let mut found: Vec<(Site, bool)> = Vec::new();
        let mut by_address = FxHashMap::default();
        let mut by_source = FxHashMap::default();
        let mut indices = Vec::new();
        for (number, process) in run.processes.iter().enumerate() {
            let returned: FxHashSet<_> =
                process.totals.iter().map(|(bucket, _)| bucket.node).collect();
            let mut own = FxHashMap::default();
            for node in process.nodes.values() {
                let Some(region) =
                    process.region_of(node.id).filter(|region| region.paradigm == Paradigm::Mpi)
                else {
                    continue;
                };
                let key = (&region.name, process.image.depth, stacks.addresses(number, node));
                let index = *by_address.entry(key).or_insert_with_key(|(name, _, addresses)| {
                    let key = (*name, stacks.places(process, addresses));
                    *by_source.entry(key).or_insert_with_key(|(name, stack)| {
                        let call = text::from_bytes(name).into();
                        found.push((
                            Site { number: 0, call, role: region.role, stack: stack.clone() },
                            false,
                        ));
                        found.len() - 1
                    })
                });
                found[index].1 |= returned.contains(&node.id);
                own.insert(node.id, index);
            }
            indices.push(own);
        }
        Sites { all: numbered(found), indices }
    }

    /// The site of a process's node, if that is an MPI call.
    pub fn of(&self, process: usize, node: NodeId) -> Option<&Arc<Site>> {
        Some(&self.all[*self.indices[process].get(&node)?])
    }

    /// All of them, to be kept.
    pub(crate) fn shared(&self) -> &[Arc<Site>] {
        &self.all
    }

    /// All of them, in no order.
    pub fn iter(&self) -> impl Iterator<Item = &Site> {
        self.all.iter().map(Arc::as_ref)
    }
}

/// Numbers sites in source order. Those that mpiP's report leaves out come last, so it has no gaps.
fn numbered(mut found: Vec<(Site, bool)>) -> Vec<Arc<Site>> {
    let mut order: Vec<_> = found.iter_mut().collect();
    order.sort_by_cached_key(|(site, returned)| {
        (!*returned, !site.is_in_share(), site.stack.clone(), site.call.clone())
    });
    for ((site, _), number) in order.into_iter().zip(1..) {
        site.number = number;
    }
    found.into_iter().map(|(site, _)| Arc::new(site)).collect()
}
