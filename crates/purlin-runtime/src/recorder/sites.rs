//! A thread's MPI call sites: from a return address to a node of its call tree, and its totals.

use super::process::Process;
use super::unwind::Unwinder;
use super::{Moved, RegionName};
use crate::arch::CallFrame;
use crate::guest::BlockSignals;
use crate::guest::hash::{Map, hash_of, mix};
use alloc::vec::Vec;
use hashbrown::hash_map::Entry;

use purlin_format::options::MAX_DEPTH;
use purlin_format::records::{Bucket, Flow, Frame, Node, NodeId, Peer, RegionId, ThreadId};
use purlin_format::write::{Cell, Extremes, TotalsCells};

/// Past this many nodes in a process, new call stacks keep one frame. Recursion could else
/// make them without end.
const MAX_DEEP_NODES: u32 = 14_000;

const RECENT_SITES: usize = 256;
const RECENT_PEERS: usize = 64;

/// A call site of this thread, until the next one is looked up.
#[derive(Clone, Copy)]
pub struct Site {
    pub node: NodeId,
    /// Its place among the recent ones.
    slot: u8,
}

/// A region's address, a return address or the hash of several, and the enclosing node.
type Key = (usize, usize, NodeId);

/// All that a call needs if it is like its site's last one, so that it follows no pointers.
#[derive(Clone, Copy)]
struct Recent {
    key: Key,
    node: NodeId,
    region: RegionId,
    /// The last call's flow and communicator size, and the totals that it went to.
    kind: (Flow, u32),
    totals: Option<TotalsCells>,
    /// Bytes within these are of the same size class.
    extremes: Extremes,
}

impl Recent {
    const NONE: Self = Self {
        key: (0, 0, NodeId::NONE),
        node: NodeId::NONE,
        region: RegionId::NONE,
        kind: (Flow::None, 0),
        totals: None,
        extremes: Extremes::NONE,
    };
}

pub(super) struct Sites {
    process: &'static Process,
    thread: ThreadId,
    depth: usize,
    /// `None` during a pause, when calls do not count.
    epoch: Option<u32>,
    unwinder: Option<Unwinder>,
    /// Empty until the thread calls MPI.
    recent: Vec<Recent>,
    /// In front of `peers`, and empty during a pause.
    recent_peers: Vec<Option<(u32, Cell<2>)>>,
    peers: Map<u32, Cell<2>>,
    by_address: Map<Key, (NodeId, RegionId)>,
    /// By a hash of region, modules and offsets, which outlasts the unloading of a library.
    by_source: Map<u64, NodeId>,
    /// By node, and the rest of the bucket packed into a word.
    totals: Map<(NodeId, u32), TotalsCells>,
}

impl Sites {
    pub fn new(process: &'static Process, thread: ThreadId) -> Self {
        Self {
            process,
            thread,
            depth: process.options.depth.min(MAX_DEPTH) as usize,
            epoch: None,
            unwinder: None,
            recent: Vec::new(),
            recent_peers: Vec::new(),
            peers: Map::default(),
            by_address: Map::default(),
            by_source: Map::default(),
            totals: Map::default(),
        }
    }

    pub fn forget_addresses(&mut self) {
        self.recent.fill(Recent::NONE);
        self.by_address.clear();
        self.unwinder.iter_mut().for_each(Unwinder::forget_rules);
    }

    pub fn forget_totals(&mut self) {
        self.totals.clear();
        self.peers.clear();
    }

    pub fn set_epoch(&mut self, epoch: Option<u32>) {
        if core::mem::replace(&mut self.epoch, epoch) != epoch {
            self.recent.iter_mut().for_each(|recent| recent.totals = None);
            self.recent_peers.fill(None);
        }
    }

    /// The site of a call; `None` if recording has failed.
    #[inline(always)]
    pub fn find(
        &mut self,
        region: &'static RegionName,
        frame: CallFrame,
        parent: NodeId,
    ) -> Option<Site> {
        // At other depths the keys are hashes, so this lookup fails.
        let key = (&raw const *region as usize, frame.return_address(), parent);
        let slot = slot_of(key);
        match self.recent.get(usize::from(slot)) {
            Some(recent) if recent.key == key => Some(Site { node: recent.node, slot }),
            _ => self.find_slowly(region, frame, parent),
        }
    }

    #[inline(never)]
    fn find_slowly(
        &mut self,
        region: &'static RegionName,
        frame: CallFrame,
        parent: NodeId,
    ) -> Option<Site> {
        if self.recent.is_empty() {
            self.recent.resize(RECENT_SITES, Recent::NONE);
            self.recent_peers.resize(RECENT_PEERS, None);
            self.unwinder = (self.depth > 1).then(Unwinder::new);
        }
        let mut place = frame.return_address();
        if self.depth != 1 {
            place = 0;
            self.walk(frame, |address| place = mix(place as u64, address as u64) as usize);
        }
        let key = (&raw const *region as usize, place, parent);
        let slot = slot_of(key);
        if self.recent[usize::from(slot)].key != key {
            let (node, region) = self.by_address.get(&key).copied().or_else(|| {
                let (_signals, mut addresses) = (BlockSignals::new(), Vec::new());
                self.walk(frame, |address| addresses.push(address));
                self.learn(region, key, &addresses)
            })?;
            self.recent[usize::from(slot)] = Recent { key, node, region, ..Recent::NONE };
        }
        Some(Site { node: self.recent[usize::from(slot)].node, slot })
    }

    #[inline(always)]
    fn walk(&mut self, frame: CallFrame, mut visit: impl FnMut(usize)) {
        match &mut self.unwinder {
            Some(unwinder) => unwinder.walk(frame.caller(), self.depth, visit),
            None if self.depth == 1 => visit(frame.return_address()),
            None => {}
        }
    }

    #[cold]
    fn learn(
        &mut self,
        name: &RegionName,
        key: Key,
        addresses: &[usize],
    ) -> Option<(NodeId, RegionId)> {
        if let [innermost, _, ..] = *addresses
            && self.process.lock().sites >= MAX_DEEP_NODES
        {
            let text = "there were too many different call stacks; later ones have one frame. Lower --depth";
            self.process.note("too-many-stacks", text);
            let key = (key.0, innermost, key.2);
            return self
                .by_address
                .get(&key)
                .copied()
                .or_else(|| self.learn(name, key, &[innermost]));
        }
        let frames: Vec<Frame> =
            addresses.iter().map(|&address| self.process.frame(address)).collect::<Option<_>>()?;
        let region = self.process.region(&name.region())?;
        let node = match self.by_source.entry(hash_of((region, &frames, key.2))) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => *entry.insert(self.process.write(|shared| {
                shared.nodes += 1;
                shared.sites += 1;
                let id = NodeId(shared.nodes);
                let node =
                    Node { id, thread: self.thread, parent: key.2, region, frames: frames.into() };
                shared.live.append(&node, 0).map(|_| id)
            })?),
        };
        self.by_address.insert(key, (node, region));
        Some((node, region))
    }

    #[inline(always)]
    pub fn region(&self, site: Site) -> RegionId {
        self.recent[usize::from(site.slot)].region
    }

    #[inline(always)]
    pub fn count(&mut self, site: Site, ticks: u64, Moved { flow, bytes, members }: Moved) {
        let recent = &self.recent[usize::from(site.slot)];
        match recent.totals {
            Some(totals)
                if recent.kind == (flow, members) && recent.extremes.cover(ticks, bytes) =>
            {
                totals.add_covered(ticks, bytes);
            }
            _ => self.count_slowly(site.slot, ticks, flow, bytes, members),
        }
    }

    #[inline(never)]
    fn count_slowly(&mut self, slot: u8, ticks: u64, flow: Flow, bytes: u64, members: u32) {
        let (byte_bits, size_bits) = (64 - bytes.leading_zeros(), 32 - members.leading_zeros());
        let node = self.recent[usize::from(slot)].node;
        if let Some(totals) =
            self.totals(Bucket { node, flow, byte_bits, size_bits, ..Bucket::default() })
        {
            let recent = &mut self.recent[usize::from(slot)];
            (recent.kind, recent.totals, recent.extremes) =
                ((flow, members), Some(totals), totals.add(ticks, bytes));
        }
    }

    #[inline(always)]
    pub fn count_message(&mut self, rank: u32, bytes: u64) {
        let recent = self.recent_peers.get(rank as usize % RECENT_PEERS).copied().flatten();
        let known = recent.filter(|&(known, _)| known == rank).map(|(_, cell)| cell);
        if let Some(cell) = known.or_else(|| self.find_peer(rank)) {
            cell.update(|[messages, sum]| [messages + 1, sum.wrapping_add(bytes)]);
        }
    }

    #[inline(never)]
    fn find_peer(&mut self, rank: u32) -> Option<Cell<2>> {
        let peer = Peer { thread: self.thread, epoch: self.epoch?, rank };
        let cell = match self.peers.entry(rank) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                *entry.insert(self.process.write(|shared| shared.live.append_cell(&peer))?)
            }
        };
        *self.recent_peers.get_mut(rank as usize % RECENT_PEERS)? = Some((rank, cell));
        Some(cell)
    }

    pub fn count_untimed(&mut self, node: NodeId) {
        if let Some(totals) = self.totals(Bucket { node, untimed: true, ..Bucket::default() }) {
            totals.add(0, 0);
        }
    }

    #[inline(always)]
    fn totals(&mut self, bucket: Bucket) -> Option<TotalsCells> {
        let bucket = Bucket { epoch: self.epoch?, ..bucket };
        let class = [
            bucket.flow as u8,
            bucket.byte_bits as u8,
            bucket.size_bits as u8,
            bucket.untimed.into(),
        ];
        Some(match self.totals.entry((bucket.node, u32::from_le_bytes(class))) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => {
                *entry.insert(self.process.write(|shared| shared.live.append_bucket(&bucket))?)
            }
        })
    }
}

#[inline(always)]
fn slot_of((_, place, parent): Key) -> u8 {
    (place ^ place >> 8 ^ parent.0 as usize) as u8
}
