//! A process's regions, call trees and call sites, with their totals.

use super::Converter;
use super::thread::{Call, id_of};
use crate::otf2::encoding::{UNDEFINED, collective};
use crate::{mpi_names, regions};
use purlin_format::calls::Calls;
use purlin_format::imported::NamedFrame;
use purlin_format::options::MAX_DEPTH;
use purlin_format::records::*;
use std::collections::{BTreeMap, HashMap};

/// Gives each source position of the trace one address.
pub type FrameNumbers = HashMap<NamedFrame<'static>, u64>;

/// Whatever in an Enter decides its node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Arrival {
    pub thread: u32,
    pub parent: NodeId,
    pub region: u32,
    pub context: u32,
    pub source: u32,
    pub caller: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum RegionKey {
    Defined(u32),
    Operation(u8),
}

pub struct Entry {
    pub node: Node<'static>,
    pub role: Role,
    pub paradigm: Paradigm,
    /// Whether it is an MPI call that no other one encloses. Its calls are then in buckets.
    pub is_site: bool,
    pub calls: Calls,
    /// Whether the trace said of any call what it moved.
    pub has_moved: bool,
}

#[derive(Default)]
pub struct Tree<'a> {
    pub regions: Vec<Region<'a>>,
    pub nodes: Vec<Entry>,
    pub frames: BTreeMap<u64, NamedFrame<'static>>,
    pub buckets: BTreeMap<(NodeId, Flow, u32, u32), Totals>,
    /// The most frames of a site.
    pub depth: u32,
    by_key: HashMap<RegionKey, RegionId>,
    by_arrival: HashMap<Arrival, NodeId>,
    by_node: HashMap<Node<'static>, NodeId>,
}

impl<'a> Tree<'a> {
    #[inline]
    pub fn entry(&mut self, node: NodeId) -> &mut Entry {
        &mut self.nodes[node.0 as usize - 1]
    }

    pub fn region_of(&self, node: NodeId) -> Option<&Region<'a>> {
        let entry = self.nodes.get((node.0 as usize).checked_sub(1)?)?;
        self.regions.get(entry.node.region.0 as usize - 1)
    }

    #[inline]
    pub fn find(&self, arrival: &Arrival) -> Option<NodeId> {
        self.by_arrival.get(arrival).copied()
    }

    fn region(&mut self, key: RegionKey, describe: impl FnOnce() -> Region<'a>) -> RegionId {
        *self.by_key.entry(key).or_insert_with(|| {
            let id = RegionId(self.regions.len() as u32 + 1);
            self.regions.push(Region { id, ..describe() });
            id
        })
    }

    /// The blocking function of a collective operation.
    pub fn operation(&mut self, operation: u8) -> Option<RegionId> {
        let name = collective::name(operation).filter(|_| operation < collective::CREATE_HANDLE)?;
        Some(self.region(RegionKey::Operation(operation), || {
            let name = format!("MPI_{}{}", &name[..1], name[1..].to_lowercase());
            let (role, paradigm) = (mpi_names::role(&name), Paradigm::Mpi);
            let (name, group) = (name.into_bytes().into(), b"MPI".into());
            Region { name, group, role, paradigm, ..Region::default() }
        }))
    }

    /// Adds a call of an MPI site. Of folded polls only the mean time is known.
    pub fn add_to_bucket(&mut self, call: &Call, ticks: u64) {
        let (moved, each) = (call.moved, ticks / call.calls.max(1));
        let bits = (64 - moved.bytes.leading_zeros(), 32 - moved.members.leading_zeros());
        let empty = Totals { min_ticks: u64::MAX, min_bytes: u64::MAX, ..Totals::default() };
        let totals = self.buckets.entry((call.node, moved.flow, bits.0, bits.1)).or_insert(empty);
        *totals = Totals {
            calls: totals.calls.saturating_add(call.calls),
            untimed: 0,
            ticks: totals.ticks + ticks,
            min_ticks: totals.min_ticks.min(each),
            max_ticks: totals.max_ticks.max(each),
            bytes: totals.bytes.saturating_add(moved.bytes),
            min_bytes: totals.min_bytes.min(moved.bytes),
            max_bytes: totals.max_bytes.max(moved.bytes),
        };
    }
}

impl Converter<'_> {
    #[cold]
    pub(super) fn add_node(&mut self, arrival: Arrival) -> NodeId {
        let mark = self.life.mark(MarkKind::MpiStarted, self.now);
        self.life.first_call.get_or_insert(mark);
        let region = self.tree.region(RegionKey::Defined(arrival.region), || {
            regions::describe(self.trace, arrival.region).unwrap_or_else(|| {
                self.doubts.undefined += 1;
                let name = format!("<region {}>", arrival.region).into_bytes().into();
                Region { name, group: b"Application".into(), ..Region::default() }
            })
        });
        let Region { role, paradigm, .. } = self.tree.regions[region.0 as usize - 1];
        let is_site = paradigm == Paradigm::Mpi && self.thread().site.is_none();
        let callers = if is_site { self.callers(&arrival) } else { Vec::new() };
        self.tree.depth = self.tree.depth.max(callers.len() as u32);
        let frames = callers.into_iter().map(|named| self.frame(named)).collect();
        let thread = id_of(self.current);
        let node = Node { id: NodeId::NONE, thread, parent: arrival.parent, region, frames };

        let Tree { nodes, by_node, by_arrival, .. } = &mut self.tree;
        let id = *by_node.entry(node).or_insert_with_key(|node| {
            let id = NodeId(nodes.len() as u32 + 1);
            let (node, calls) = (Node { id, ..node.clone() }, Calls::default());
            nodes.push(Entry { node, role, paradigm, is_site, calls, has_moved: false });
            id
        });
        by_arrival.insert(arrival, id);
        id
    }

    /// Innermost first: what the event says, or else the instrumented function around the call.
    fn callers(&self, arrival: &Arrival) -> Vec<NamedFrame<'static>> {
        let all = &self.trace.definitions;
        let named = |function: &[u8], source| {
            let (file, line) = all.sources.get(&source).copied().unwrap_or((UNDEFINED, 0));
            let (function, file) = (function.to_vec().into(), all.text(file).to_vec().into());
            NamedFrame {
                address: 0,
                function,
                file,
                line: if line == UNDEFINED { 0 } else { line },
            }
        };
        if let Some(context) = all.contexts.get(&arrival.context) {
            let first = all.contexts.get(&context.parent);
            let outwards = std::iter::successors(first, |it| all.contexts.get(&it.parent));
            let name = |region| all.regions.get(region).map_or(&[][..], |it| all.text(it.name));
            let frames = outwards.take(MAX_DEPTH as usize);
            return frames.map(|it| named(name(&it.region), it.source)).collect();
        }
        let around = self.tree.region_of(arrival.parent);
        let around = around.filter(|it| it.paradigm == Paradigm::Compiler && it.role != Role::Loop);
        let function = match arrival.caller {
            UNDEFINED => around.map_or(&[][..], |region| &region.name),
            caller => all.text(caller),
        };
        let frame = named(function, arrival.source);
        Vec::from_iter((frame != NamedFrame::default()).then_some(frame))
    }

    fn frame(&mut self, named: NamedFrame<'static>) -> Frame {
        let next = self.shared.frames.len() as u64 + 1;
        let address = *self.shared.frames.entry(named.clone()).or_insert(next);
        self.tree.frames.insert(address, NamedFrame { address, ..named });
        Frame { module: ModuleId::NONE, return_address: address }
    }
}
