//! Loops in random programs, against what walks through them did.

use super::pieces::Blocks;
use super::{Loop, recovery, tally, totals};
use crate::work::{Function, Kind};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use purlin_format::work::{BlockEnd, Counter, Flops, Precision};
use std::collections::{BTreeMap, BTreeSet};

/// Each instruction takes one byte. The one at address `n` moves `n` bytes.
#[derive(Clone, Copy, Debug)]
struct Instruction {
    end: BlockEnd,
    targets: [usize; 3],
}

/// What one thread did.
#[derive(Default)]
struct Walks {
    /// By first and last instruction, as the translator counts.
    blocks: BTreeMap<(usize, usize), u64>,
    /// By the instruction before, which a call of the function has not.
    steps: BTreeMap<(Option<usize>, usize), u128>,
}

fn successors(program: &[Instruction], at: usize) -> Vec<usize> {
    let Instruction { end, targets } = program[at];
    match end {
        BlockEnd::Return => Vec::new(),
        BlockEnd::Jump => vec![targets[0]],
        BlockEnd::Branch => vec![targets[0], at + 1],
        BlockEnd::IndirectJump => targets.into(),
        _ => vec![at + 1],
    }
}

impl Walks {
    /// Calls that do not soon return are forgotten. A block has at most `longest` instructions.
    fn through(program: &[Instruction], calls: usize, longest: usize, seed: &mut u64) -> Walks {
        let mut walks = Walks::default();
        for _ in 0..calls {
            let next = |&at: &usize| {
                *seed = seed.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                let ways = successors(program, at);
                ways.get((*seed >> 33) as usize % ways.len().max(1)).copied()
            };
            let path: Vec<usize> = std::iter::successors(Some(0), next).take(200).collect();
            if path.len() == 200 {
                continue;
            }
            for (index, &at) in path.iter().enumerate() {
                let before = index.checked_sub(1).map(|index| path[index]);
                *walks.steps.entry((before, at)).or_default() += 1;
            }
            let straight = path.split_inclusive(|&at| program[at].end != BlockEnd::Next);
            for block in straight.flat_map(|straight| straight.chunks(longest)) {
                *walks.blocks.entry((block[0], block[block.len() - 1])).or_default() += 1;
            }
        }
        walks
    }

    /// A block has a counter for three rounds, and one for the rest.
    fn counts(&self, program: &[Instruction]) -> Vec<(Counter<'static>, u64)> {
        let counter = |(first, last): (usize, usize), rounds: u32| {
            let length = (last + 1 - first) as u32;
            let odd = (first..=last).filter(|at| at % 2 == 1).count() as u32;
            let flops = Flops { precision: Precision::Fp64, width: 0, count: rounds * odd };
            Counter {
                address: first as u64,
                instructions: rounds * length,
                bytes: rounds * (first..=last).sum::<usize>() as u32,
                flops: vec![flops].into(),
                length,
                rounds,
                end: program[last].end,
                target: program[last].targets[0] as i64 - (last as i64 + 1),
                ..Counter::default()
            }
        };
        let both = self.blocks.iter().flat_map(|(&block, &runs)| {
            [(counter(block, 3), runs / 3), (counter(block, 1), runs % 3)]
        });
        both.filter(|&(_, count)| count > 0).collect()
    }

    fn sum(&self, weight: impl Fn(Option<usize>, usize) -> usize) -> u128 {
        self.steps.iter().map(|(&(from, to), &times)| times * weight(from, to) as u128).sum()
    }
}

/// The bodies by header, from the definition: a header is on every path to its latches.
fn natural_loops(edges: &BTreeSet<(usize, usize)>) -> BTreeMap<usize, BTreeSet<usize>> {
    let reach = |start: usize, avoided: usize, forwards: bool| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(at) = pending.pop() {
            if at != avoided && seen.insert(at) {
                let turned = edges.iter().map(|&(a, b)| if forwards { (a, b) } else { (b, a) });
                pending.extend(turned.filter(|edge| edge.0 == at).map(|edge| edge.1));
            }
        }
        seen
    };
    let mut loops = BTreeMap::<usize, BTreeSet<usize>>::new();
    for &(latch, header) in edges {
        if !reach(0, header, true).contains(&latch) {
            let body = reach(latch, header, false);
            loops.entry(header).or_default().extend(body.into_iter().chain([header]));
        }
    }
    loops
}

fn body(found: &Loop) -> BTreeSet<usize> {
    found.ranges.iter().cloned().flatten().map(|at| at as usize).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4 * ProptestConfig::default().cases, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_control_flow_gives_true_figures(
        drawn in prop::collection::vec((0usize..16, [0usize..999, 0..999, 0..999]), 1..24),
        calls in 1usize..12,
        longest in 1usize..8,
        mut seed in any::<u64>(),
    ) {
        use BlockEnd::*;
        let size = drawn.len() + 1;
        let instruction = |&(kind, targets): &(usize, [usize; 3])| Instruction {
            end: *[Jump, IndirectJump, IndirectCall, Branch, Branch, Branch, Branch].get(kind).unwrap_or(&Next),
            targets: targets.map(|target| target % size),
        };
        let last = Instruction { end: Return, targets: [0; 3] };
        let program: Vec<_> = drawn.iter().map(instruction).chain([last]).collect();
        let threads = [1, calls].map(|calls| Walks::through(&program, calls, longest, &mut seed));
        let counts = threads.each_ref().map(|walks| walks.counts(&program));

        let (mut blocks, mut loops) = (Blocks::default(), Vec::new());
        counts.iter().flatten().for_each(|(counter, count)| blocks.add(counter, 0, *count));
        let mut pieces = blocks.cut();
        let (name, start, kind) = ("f".into(), Some(0), Kind::Program);
        let function = Function { module: None, name, start, file: None, line: None, kind };
        recovery::find(&mut loops, &mut pieces, &[function], |jumps| {
            let table = |end: u64| program[end as usize - 1].targets.map(|at| at as u64).into();
            jumps.iter().map(|jump| (jump.end, table(jump.end))).collect()
        });

        for (walks, counts) in threads.iter().zip(&counts) {
            let counts: Vec<_> = counts.iter().map(|(counter, count)| (counter, *count)).collect();
            let tallied = tally(&loops, &pieces, &counts);
            for (index, found) in loops.iter().enumerate() {
                let (all, header) = (body(found), found.header as usize);
                let inner = loops.iter().filter(|one| one.parent == Some(index)).flat_map(body);
                let inner: BTreeSet<_> = inner.collect();
                prop_assert!(inner.is_subset(&all));
                let work = tallied.get(&index).cloned().unwrap_or_default();
                for (amount, code) in [(&work.inclusive, all.clone()), (&work.exclusive, &all - &inner)] {
                    let sum = |each: fn(usize) -> usize| {
                        walks.sum(|_, to| if code.contains(&to) { each(to) } else { 0 })
                    };
                    let truth = [sum(|_| 1), sum(|at| at), sum(|at| at % 2)];
                    prop_assert_eq!([amount.instructions, amount.bytes, amount.flops], truth);
                }
                let enters = |from: Option<usize>, to| {
                    all.contains(&to) && from.is_none_or(|from| !all.contains(&from))
                };
                prop_assert_eq!(walks.sum(|from, to| (enters(from, to) && to != header).into()), 0);
                let entries = walks.sum(|from, to| enters(from, to).into());
                prop_assert!(work.entries.is_none_or(|found| found == entries), "{work:?}");
                let tops = walks.sum(|_, to| (to == header).into());
                prop_assert!((tops - entries..=tops).contains(&work.iterations), "{work:?}");
            }
        }

        let both = Vec::from_iter(counts.iter().flatten().map(|(counter, count)| (counter, *count)));
        prop_assert_eq!(totals(&loops, &pieces), tally(&loops, &pieces, &both));

        // Counts cannot always tell whether an edge between two pieces that ran was taken.
        let steps = || threads.iter().flat_map(|walks| walks.steps.keys());
        let taken: BTreeSet<_> = steps().filter_map(|&(from, to)| Some((from?, to))).collect();
        let ran: BTreeSet<_> = steps().map(|&(_, to)| to).collect();
        let is_taken = |from, to| !ran.contains(&to) || taken.contains(&(from, to));
        if ran.iter().all(|&from| successors(&program, from).into_iter().all(|to| is_taken(from, to))) {
            let found = loops.iter().map(|one| (one.header as usize, body(one)));
            let (found, mut expected) = (BTreeMap::from_iter(found), natural_loops(&taken));
            // A loop that only indirect jumps close is left out if its entries are unknown.
            expected.retain(|header, body| {
                let closes = |&at: &usize| program[at].end != IndirectJump && taken.contains(&(at, *header));
                found.contains_key(header) || body.iter().any(closes)
            });
            prop_assert_eq!(found, expected);
        }
    }
}
