//! A row of things in order of time, with sums of neighbours above them.

use crate::store::{Block, Store};
use purlin_format::codec::Decoder;
use std::marker::PhantomData;
use std::ops::{Range, RangeInclusive};

/// The children of a node. With more, a picture reads more nodes than it has pixels for.
const FAN: usize = 4;
/// The nodes that are read at a time.
const BLOCK: usize = 16 * FAN;

/// A thing, or the sum of several.
pub trait Node: Clone {
    /// Its first time and its last.
    fn extent(&self) -> [u64; 2];

    /// The first of the times by which it is in order.
    fn since(&self) -> u64 {
        self.extent()[0]
    }

    /// Of one or more that follow each other.
    fn sum(nodes: &[Self]) -> Self;

    /// Appends all but its extent.
    fn put(&self, out: &mut Vec<u8>);

    fn get(extent: [u64; 2], input: &mut Decoder) -> Option<Self>;
}

/// Appends numbers as [`Decoder::number`] reads them.
#[inline]
pub fn put<const N: usize>(out: &mut Vec<u8>, numbers: [u64; N]) {
    for mut number in numbers {
        while number >= 0x80 {
            out.push(number as u8 | 0x80);
            number >>= 7;
        }
        out.push(number as u8);
    }
}

#[derive(Default)]
struct Tier {
    nodes: usize,
    blocks: Vec<Block>,
}

pub struct Tree<N> {
    /// The leaves first.
    tiers: Vec<Tier>,
    node: PhantomData<N>,
}

impl<N> Default for Tree<N> {
    fn default() -> Self {
        Tree { tiers: Vec::new(), node: PhantomData }
    }
}

struct OpenTier<N> {
    tier: Tier,
    bytes: Vec<u8>,
    /// The end of the block's latest node.
    time: u64,
    /// Those that have no parent yet.
    orphans: Vec<N>,
}

impl<N> OpenTier<N> {
    fn seal(&mut self, store: &Store) {
        if !self.bytes.is_empty() {
            self.tier.blocks.push(store.append(&self.bytes));
            self.bytes.clear();
            self.time = 0;
        }
    }
}

/// A tree in the making. It holds a block of each tier.
pub struct Builder<N>(Vec<OpenTier<N>>);

impl<N> Default for Builder<N> {
    fn default() -> Self {
        Builder(Vec::new())
    }
}

impl<N: Node> Builder<N> {
    #[inline]
    pub fn push(&mut self, store: &Store, node: N) {
        self.push_at(store, 0, node);
    }

    fn push_at(&mut self, store: &Store, mut height: usize, mut node: N) {
        loop {
            if height == self.0.len() {
                let (tier, bytes, time, orphans) = Default::default();
                self.0.push(OpenTier { tier, bytes, time, orphans });
            }
            let (open, [start, end]) = (&mut self.0[height], node.extent());
            let gap = start.wrapping_sub(std::mem::replace(&mut open.time, end)) as i64;
            put(&mut open.bytes, [(gap << 1 ^ gap >> 63) as u64, end - start]);
            node.put(&mut open.bytes);
            open.tier.nodes += 1;
            if open.tier.nodes.is_multiple_of(BLOCK) {
                open.seal(store);
            }
            open.orphans.push(node);
            if open.orphans.len() < FAN {
                return;
            }
            (node, height) = (N::sum(&open.orphans), height + 1);
            open.orphans.clear();
        }
    }

    pub fn finish(mut self, store: &Store) -> Tree<N> {
        let mut height = 0;
        while height + 1 < self.0.len() {
            let orphans = std::mem::take(&mut self.0[height].orphans);
            height += 1;
            if !orphans.is_empty() {
                self.push_at(store, height, N::sum(&orphans));
            }
        }
        self.0.iter_mut().for_each(|open| open.seal(store));
        Tree { tiers: self.0.into_iter().map(|open| open.tier).collect(), node: PhantomData }
    }
}

fn decode<N: Node>(store: &Store, block: Block, bytes: &mut Vec<u8>, nodes: &mut Vec<N>) {
    store.read(block, bytes);
    let (mut input, mut time) = (Decoder::new(bytes), 0u64);
    nodes.clear();
    nodes.extend(std::iter::from_fn(|| {
        let gap = input.number()?;
        let start = time.wrapping_add(gap >> 1 ^ (gap & 1).wrapping_neg());
        time = start.wrapping_add(input.number()?);
        N::get([start, time], &mut input)
    }));
}

/// A walk from the top, which keeps the latest block of each tier.
struct Descent<'a, N> {
    store: &'a Store,
    tiers: &'a [Tier],
    times: RangeInclusive<u64>,
    resolution: u64,
    bytes: Vec<u8>,
    node: PhantomData<N>,
}

impl<N: Node> Descent<'_, N> {
    /// `held` has this tier's block last, and those of the lower ones before it.
    fn visit(
        &mut self,
        held: &mut [(usize, Vec<N>)],
        indices: Range<usize>,
        take: &mut impl FnMut(&N) -> bool,
    ) -> bool {
        let Some(((number, nodes), lower)) = held.split_last_mut() else { return true };
        if *number != indices.start / BLOCK {
            *number = indices.start / BLOCK;
            decode(self.store, self.tiers[lower.len()].blocks[*number], &mut self.bytes, nodes);
        }
        let own = nodes.iter().skip(indices.start % BLOCK);
        indices.zip(own).all(|(index, node)| {
            let [start, end] = node.extent();
            if end < *self.times.start() || start > *self.times.end() {
                true
            } else if lower.is_empty() || end.saturating_sub(node.since()) < self.resolution {
                take(node)
            } else {
                self.visit(lower, index * FAN..(index + 1) * FAN, take)
            }
        })
    }
}

impl<N: Node> Tree<N> {
    pub fn len(&self) -> u64 {
        self.tiers.first().map_or(0, |leaves| leaves.nodes as u64)
    }

    /// Gives the nodes that touch these times, in order, for as long as `take` agrees. Each is a
    /// leaf, or shorter than `resolution`.
    pub fn visit(
        &self,
        store: &Store,
        times: RangeInclusive<u64>,
        resolution: u64,
        mut take: impl FnMut(&N) -> bool,
    ) {
        let mut held = Vec::from_iter(self.tiers.iter().map(|_| (usize::MAX, Vec::new())));
        let (tiers, bytes) = (&self.tiers, Vec::new());
        let mut descent = Descent { store, tiers, times, resolution, bytes, node: PhantomData };
        descent.visit(&mut held, 0..FAN, &mut take);
    }

    /// The same, with neighbours summed for as long as they stay shorter than `resolution`.
    pub fn merged(
        &self,
        store: &Store,
        times: RangeInclusive<u64>,
        resolution: u64,
        mut take: impl FnMut(N),
    ) {
        let mut run = Vec::<N>::new();
        let mut end_run = |run: &mut Vec<N>| match run.len() {
            0 | 1 => run.pop().into_iter().for_each(&mut take),
            _ => take(N::sum(run.drain(..).as_slice())),
        };
        self.visit(store, times, resolution, |node| {
            if run
                .first()
                .is_some_and(|it| node.extent()[1].saturating_sub(it.since()) >= resolution)
            {
                end_run(&mut run);
            }
            run.push(node.clone());
            true
        });
        end_run(&mut run);
    }

    /// All leaves, from either end.
    pub fn leaves<'a>(&'a self, store: &'a Store) -> impl DoubleEndedIterator<Item = N> + 'a {
        self.tiers.iter().take(1).flat_map(|leaves| &leaves.blocks).flat_map(|&block| {
            let mut nodes = Vec::with_capacity(BLOCK);
            decode(store, block, &mut Vec::new(), &mut nodes);
            nodes
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nodes::Span;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// Spans with these gaps and lengths, each a power of two less one.
    fn tree(store: &Store, sizes: &[(u32, u32, u32)]) -> (Vec<Span>, Tree<Span>) {
        let (mut time, mut builder) = (0, Builder::default());
        let spans = Vec::from_iter(sizes.iter().map(|&(gap, length, name)| {
            let start = time + (1 << gap) - 1;
            time = start + (1 << length) - 1;
            Span::single(start..time, name, name.into(), 7)
        }));
        spans.iter().for_each(|span| builder.push(store, span.clone()));
        let tree = builder.finish(store);
        store.flush();
        (spans, tree)
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 200, ..ProptestConfig::default() })]

        #[test]
        fn any_range_has_its_spans_and_merging_loses_nothing(
            sizes in prop::collection::vec((0..12u32, 0..12u32, 0..4u32), 0..1100),
            from in 0..200_000u64,
            length in 0..400_000u64,
            resolution in 1..50_000u64,
        ) {
            let store = Store::new(&std::env::temp_dir()).unwrap();
            let (spans, tree) = tree(&store, &sizes);
            prop_assert!(tree.leaves(&store).rev().eq(spans.iter().rev().cloned()));
            let merged = |times, resolution| {
                let mut found = Vec::new();
                tree.merged(&store, times, resolution, |span| found.push(span));
                found
            };
            let touching = spans.iter().filter(|it| it.end >= from && it.start <= from + length);
            prop_assert_eq!(merged(from..=from + length, 0), Vec::from_iter(touching.cloned()));

            let coarse = merged(0..=u64::MAX, resolution);
            let sums = |all: &[Span]| {
                all.iter().fold([0; 3], |[a, b, c], it| [a + it.spans, b + it.calls, c + it.busy()])
            };
            prop_assert_eq!(sums(&coarse), sums(&spans));
            prop_assert!(coarse.iter().all(|it| it.spans == 1 || it.end - it.start < resolution));
            prop_assert!(coarse.windows(2).all(|two| two[0].end <= two[1].start));
            prop_assert!(coarse.windows(2).all(|two| two[1].end - two[0].start >= resolution));
        }
    }
}
