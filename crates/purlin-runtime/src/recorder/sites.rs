//! A thread's call sites: from a return address to a node of its call tree, and its totals.

use super::RegionName;
use super::process::Process;
use super::unwind::Unwinder;
use crate::arch::CallFrame;
use crate::guest::hash::{Map, hash_of, mix};
use alloc::vec::Vec;
use purlin_format::live::NODE_WORDS;
use purlin_format::options::MAX_DEPTH;
use purlin_format::records::{Bucket, Flow, Frame, Node, NodeId, RegionId, ThreadId, Totals};
use purlin_format::write::Cell;

/// Past this many nodes in a process, new call stacks keep one frame. Recursion could else
/// make them without end.
const MAX_DEEP_NODES: u32 = 14_000;
const RECENT: usize = 256;

/// A call site of this thread.
#[derive(Clone, Copy, Default)]
pub struct Site {
    pub node: NodeId,
    index: u32,
}

/// A region's address, and a return address or the hash of several.
type Key = (usize, usize);

/// Which of a site's totals a call adds to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Class(u32);

impl Class {
    #[inline(always)]
    pub fn new(flow: Flow, bytes: u64, members: u32) -> Self {
        Self(
            (flow as u32) << 16
                | (64 - bytes.leading_zeros()) << 8
                | (32 - members.leading_zeros()),
        )
    }
}

type TotalsCell = Cell<{ Totals::WORDS }>;

pub(super) struct Sites {
    process: &'static Process,
    thread: ThreadId,
    depth: usize,
    unwinder: Unwinder,
    /// In front of `by_address`, because one load is faster than any probe.
    recent: [(Key, Site); RECENT],
    by_address: Map<Key, Site>,
    /// By a hash of region, modules and offsets, which outlasts the unloading of a library.
    by_source: Map<u64, Site>,
    /// By site: the totals that its last call used.
    last_totals: Vec<Option<(Class, TotalsCell)>>,
    /// By site.
    regions: Vec<RegionId>,
    totals: Map<(u32, Class), TotalsCell>,
}

impl Sites {
    pub fn new(process: &'static Process, thread: ThreadId) -> Self {
        Self {
            process,
            thread,
            depth: process.options.depth.min(MAX_DEPTH) as usize,
            unwinder: Unwinder::default(),
            recent: [Default::default(); RECENT],
            by_address: Map::default(),
            by_source: Map::default(),
            last_totals: Vec::new(),
            regions: Vec::new(),
            totals: Map::default(),
        }
    }

    pub fn forget_addresses(&mut self) {
        self.recent.fill(Default::default());
        self.by_address.clear();
        self.unwinder.forget_rules();
    }

    pub fn forget_totals(&mut self) {
        self.last_totals.fill(None);
        self.totals.clear();
    }

    /// The site of a call; `None` if recording has failed.
    #[inline(always)]
    pub fn find(&mut self, region: &'static RegionName, frame: CallFrame) -> Option<Site> {
        if self.depth != 1 {
            return self.find_deep(region, frame);
        }
        let address = frame.return_address();
        self.lookup(region, address, &[address])
    }

    #[inline(never)]
    fn find_deep(&mut self, region: &'static RegionName, frame: CallFrame) -> Option<Site> {
        let mut addresses = [0; MAX_DEPTH as usize];
        let count = self.unwinder.walk(frame.caller(), addresses.get_mut(..self.depth)?);
        let addresses = addresses.get(..count)?;
        let hash = addresses.iter().fold(0, |hash, &address| mix(hash, address as u64));
        self.lookup(region, hash as usize, addresses)
    }

    #[inline(always)]
    fn lookup(
        &mut self,
        region: &'static RegionName,
        place: usize,
        addresses: &[usize],
    ) -> Option<Site> {
        let key = (&raw const *region as usize, place);
        let slot = (place ^ place >> 8) % RECENT;
        if self.recent[slot].0 != key {
            self.recent[slot] = (key, self.lookup_slowly(region, key, addresses)?);
        }
        Some(self.recent[slot].1)
    }

    #[inline(never)]
    fn lookup_slowly(
        &mut self,
        region: &'static RegionName,
        key: Key,
        addresses: &[usize],
    ) -> Option<Site> {
        if let Some(&site) = self.by_address.get(&key) {
            return Some(site);
        }
        if let [innermost, _, ..] = *addresses
            && self.process.lock().nodes >= MAX_DEEP_NODES
        {
            let text = "there were too many different call stacks; later ones have one frame. Lower --depth";
            self.process.note("too-many-stacks", text);
            return self.lookup_slowly(region, (key.0, innermost), &[innermost]);
        }
        let frames: Vec<Frame> =
            addresses.iter().map(|&address| self.process.frame(address)).collect::<Option<_>>()?;
        let source = hash_of((key.0, &frames));
        let site = match self.by_source.get(&source) {
            Some(&site) => site,
            None => self.add(region, &frames)?,
        };
        self.by_source.insert(source, site);
        self.by_address.insert(key, site);
        Some(site)
    }

    fn add(&mut self, region: &RegionName, frames: &[Frame]) -> Option<Site> {
        let region = self.process.region(region)?;
        let node = self.process.write(|shared| {
            shared.nodes += 1;
            let id = NodeId(shared.nodes);
            let node = Node {
                id,
                thread: self.thread,
                parent: NodeId::NONE,
                region,
                frames: frames.into(),
            };
            shared.live.append(&node, NODE_WORDS).map(|_| id)
        })?;
        self.last_totals.push(None);
        self.regions.push(region);
        Some(Site { node, index: self.last_totals.len() as u32 - 1 })
    }

    pub fn region(&self, site: Site) -> RegionId {
        self.regions.get(site.index as usize).copied().unwrap_or_default()
    }

    #[inline(always)]
    pub fn totals(
        &mut self,
        site: Site,
        epoch: u32,
        flow: Flow,
        class: Class,
    ) -> Option<TotalsCell> {
        match self.last_totals.get(site.index as usize) {
            Some(&Some((last, cell))) if last == class => Some(cell),
            _ => self.other_totals(site, epoch, flow, class),
        }
    }

    #[inline(never)]
    fn other_totals(
        &mut self,
        site: Site,
        epoch: u32,
        flow: Flow,
        class: Class,
    ) -> Option<TotalsCell> {
        let cell =
            match self.totals.entry((site.index, class)) {
                hashbrown::hash_map::Entry::Occupied(entry) => *entry.get(),
                hashbrown::hash_map::Entry::Vacant(entry) => {
                    let (byte_bits, size_bits) = (class.0 >> 8 & 0xff, class.0 & 0xff);
                    let bucket = Bucket { node: site.node, epoch, flow, byte_bits, size_bits };
                    *entry.insert(self.process.write(|shared| {
                        shared.live.append_cell(&bucket, Totals::EMPTY.to_words())
                    })?)
                }
            };
        *self.last_totals.get_mut(site.index as usize)? = Some((class, cell));
        Some(cell)
    }
}
