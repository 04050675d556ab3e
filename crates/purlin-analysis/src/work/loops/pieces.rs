//! Cutting the translator's blocks, which overlap, into pieces that do not.

use purlin_format::work::{BlockEnd, Counter, Flops};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;

/// The blocks of one module that ran, by address and length.
#[derive(Default)]
pub struct Blocks {
    known: FxHashMap<(u64, u32), Piece>,
    probes: FxHashMap<Counter<'static>, u128>,
    rewritten: FxHashSet<usize>,
}

/// Instructions that are entered only at the first, and left only at the last.
#[derive(Clone)]
pub struct Piece {
    /// One run of it, with its address, its length and how it ends.
    pub cost: Counter<'static>,
    pub function: usize,
    /// Over all threads.
    pub runs: u128,
    pub innermost: Option<usize>,
    /// A block that holds it may hold the next piece too.
    runs_on: bool,
}

/// The pieces of one module, ascending.
pub struct Pieces {
    pub list: Vec<Piece>,
    /// The counters of lanes and repetitions, with their counts over all threads.
    pub probes: FxHashMap<Counter<'static>, u128>,
    /// The functions in which an address has held different code.
    pub rewritten: FxHashSet<usize>,
}

impl Piece {
    pub fn start(&self) -> u64 {
        self.cost.address
    }

    pub fn end(&self) -> u64 {
        end_of(&self.cost)
    }

    /// Where its direct jump, branch or call leads.
    pub fn target(&self) -> u64 {
        self.end().wrapping_add_signed(self.cost.target)
    }
}

fn end_of(block: &Counter) -> u64 {
    block.address.saturating_add(block.length.into())
}

impl Blocks {
    /// Takes in one of the counters that a block may have.
    pub fn add(&mut self, counter: &Counter<'static>, function: usize, count: u64) {
        let rounds = counter.rounds;
        if rounds == 0 && counter.instructions == 0 {
            *self.probes.entry(counter.clone()).or_default() += u128::from(count);
        }
        if rounds == 0 || counter.length == 0 || count == 0 {
            return;
        }
        let block = self.known.entry((counter.address, counter.length)).or_insert_with(|| {
            let cost = Counter { rounds: 1, ..combine(counter, counter, |all, _| all / rounds) };
            Piece { cost, function, runs: 0, innermost: None, runs_on: false }
        });
        block.runs += u128::from(count) * u128::from(rounds);
        let shape = |one: &Counter| {
            let flops = one.flops.iter().map(|flops| u64::from(flops.count / one.rounds));
            let work = (one.instructions / one.rounds, one.bytes / one.rounds, flops.sum::<u64>());
            (work, one.end, one.target)
        };
        if shape(&block.cost) != shape(counter) {
            self.rewritten.insert(function);
        }
    }

    /// A piece begins wherever a block does.
    pub fn cut(self) -> Pieces {
        let Blocks { known, probes, mut rewritten } = self;
        let mut blocks: Vec<Piece> = known.into_values().collect();
        blocks.sort_unstable_by_key(|block| (block.start(), block.end()));
        let mut list = Vec::new();
        for same_start in blocks.chunk_by(|one, other| one.start() == other.start()) {
            let Some((longest, shorter)) = same_start.split_last() else { continue };
            if shorter.iter().any(|block| block.cost.end != BlockEnd::Next) {
                rewritten.insert(longest.function);
            }
            list.push(Piece { runs: 0, ..longest.clone() });
        }

        // Two blocks that overlap lead to the same branch, if perhaps by further blocks. What lies
        // between their starts costs the difference of their ways there.
        let mut ways = vec![(Counter::default(), 0); list.len()];
        for (index, block) in list.iter().enumerate().rev() {
            let next = list.binary_search_by_key(&block.end(), Piece::start).ok();
            ways[index] = match next.filter(|_| block.cost.end == BlockEnd::Next) {
                Some(next) => {
                    (combine(&block.cost, &ways[next].0, u32::saturating_add), ways[next].1)
                }
                None => (block.cost.clone(), block.end()),
            };
        }
        for index in 1..list.len() {
            let ((way, branch), (rest, same)) = (&ways[index - 1], &ways[index]);
            let (next, piece) = (list[index].start(), &mut list[index - 1]);
            if branch == same && next <= piece.end() {
                let length = (next - piece.start()) as u32;
                let cost = combine(way, rest, u32::saturating_sub);
                piece.cost = Counter { length, end: BlockEnd::Next, target: 0, ..cost };
                piece.runs_on = true;
            }
        }

        let mut pieces = Pieces { list, probes, rewritten };
        for block in &blocks {
            let covered = pieces.covered_by(&block.cost);
            pieces.list[covered].iter_mut().for_each(|piece| piece.runs += block.runs);
        }
        pieces
    }
}

impl Pieces {
    pub fn starting_at(&self, address: u64) -> Option<usize> {
        self.list.binary_search_by_key(&address, Piece::start).ok()
    }

    pub fn at(&self, address: u64) -> Option<&Piece> {
        let before = self.list.partition_point(|piece| piece.start() <= address);
        self.list[..before].last().filter(|piece| address < piece.end())
    }

    /// The pieces of a block; none for a lane or repetition.
    pub fn covered_by(&self, block: &Counter) -> Range<usize> {
        let Some(first) = self.starting_at(block.address).filter(|_| block.rounds > 0) else {
            return 0..0;
        };
        let goes_on = |piece: &&Piece| piece.runs_on && piece.end() < end_of(block);
        first..first + 1 + self.list[first..].iter().take_while(goes_on).count()
    }

    /// See [`super::Loops::parts`].
    pub fn parts<'a>(
        &'a self,
        counter: &'a Counter<'static>,
    ) -> impl Iterator<Item = (usize, &'a Counter<'static>)> {
        let probed = if counter.rounds == 0 { self.at(counter.address) } else { None };
        let covered = self.list[self.covered_by(counter)].iter().map(|piece| (piece, &piece.cost));
        let parts = covered.chain(probed.map(|piece| (piece, counter)));
        parts.filter_map(|(piece, cost)| Some((piece.innermost?, cost)))
    }
}

/// `one`, with each figure replaced by `operation` of it and the other's.
fn combine(
    one: &Counter<'static>,
    other: &Counter,
    operation: impl Fn(u32, u32) -> u32,
) -> Counter<'static> {
    let kind = |flops: &Flops| (flops.precision, flops.width);
    let count = |counter: &Counter, wanted| {
        counter.flops.iter().find(|flops| kind(flops) == wanted).map_or(0, |flops| flops.count)
    };
    let mut kinds: Vec<_> = one.flops.iter().chain(other.flops.iter()).map(kind).collect();
    kinds.sort_unstable();
    kinds.dedup();
    let flops = kinds.into_iter().map(|kind @ (precision, width)| Flops {
        precision,
        width,
        count: operation(count(one, kind), count(other, kind)),
    });
    let bytes = operation(one.bytes, other.bytes);
    Counter {
        instructions: operation(one.instructions, other.instructions),
        bytes,
        stack_bytes: operation(one.stack_bytes, other.stack_bytes).min(bytes),
        flops: flops.filter(|flops| flops.count > 0).collect(),
        ..*one
    }
}
