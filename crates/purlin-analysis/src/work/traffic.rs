//! Bytes at each level of memory: what the cache model measured, scaled by the exact counts.

use super::Estimate;
use super::blocks::{Block, Blocks, Site};
use purlin_format::caches::{CacheSim, Exchange, GROUPS, Lines};
use purlin_format::read::Process;
use std::array::from_fn;
use std::collections::HashMap;
use std::ops::AddAssign;

/// A thread with fewer measured runs of a block takes the traffic of all threads in it.
const ENOUGH_RUNS: f64 = 2000.0;
/// A block with fewer in all threads counts as not reached.
const FEWEST_RUNS: f64 = 100.0;
/// A run with long strings counts once for so many bytes,
const BYTES_PER_RUN: f64 = 512.0;
/// up to this: their lengths may vary.
const MOST_PER_RUN: f64 = 25.0;
/// Any block has enough if this part of it was measured.
const ENOUGH_SHARE: f64 = 0.5;
/// Code gets no figure unless this part of its bytes lies in blocks that were reached.
const LEAST_REACHED: f64 = 0.75;
/// The uncertainty of what only one group of bursts has seen, as a part of it.
const LONE_DOUBT: f64 = 0.5;
/// Student's t for 95%, with two groups and more.
const STUDENT: [f64; GROUPS - 1] = [12.71, 4.30, 3.18];

/// L2, L3 and DRAM.
type Levels = [f64; 3];
const DRAM: usize = 2;

/// What passes between a level and the one above it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LevelTraffic {
    /// Fills and write-backs and, at DRAM, non-temporal stores.
    pub bytes: Estimate,
    /// The bytes of the fills alone: the misses of the level above, times the line.
    pub fill_bytes: f64,
}

/// The traffic of some code.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Traffic {
    /// Between L2 and L1.
    pub l2: LevelTraffic,
    /// Between L3 and L2; none without an L3.
    pub l3: Option<LevelTraffic>,
    /// Between DRAM and the last level.
    pub dram: LevelTraffic,
}

/// What the model saw of a block, in bytes.
#[derive(Clone, Debug, Default)]
pub struct Measured {
    runs: f64,
    /// For each group of bursts, the bytes at the core and at each level.
    groups: [(f64, Levels); GROUPS],
    fills: Levels,
    /// What DRAM's bytes may have too much, and too little.
    doubtful: [f64; 2],
}

impl Measured {
    /// Adds runs of which `each` has so many bytes at the core.
    pub fn add(&mut self, groups: &[Lines; GROUPS], each: f64, line: u32) {
        let bytes = |lines: u64| lines as f64 * f64::from(line);
        for ((core, levels), lines) in self.groups.iter_mut().zip(groups) {
            self.runs += lines.runs as f64 * (each / BYTES_PER_RUN).clamp(1.0, MOST_PER_RUN);
            *core += lines.runs as f64 * each;
            for (level, exchange) in [lines.l2, lines.l3, lines.dram].into_iter().enumerate() {
                levels[level] += bytes(exchange.fills) + bytes(exchange.write_backs);
                self.fills[level] += bytes(exchange.fills);
            }
            levels[DRAM] += lines.non_temporal_bytes as f64;
            // A line's write-back is as doubtful as its fill.
            let Exchange { fills, write_backs } = lines.dram;
            let both = 1.0 + (write_backs as f64 / fills.max(1) as f64).min(1.0);
            self.doubtful[0] += both * bytes(lines.doubtful_misses);
            self.doubtful[1] += both * bytes(lines.doubtful_hits);
        }
    }

    fn core_bytes(&self) -> f64 {
        self.groups.iter().map(|(core, _)| core).sum()
    }

    /// The traffic of runs that have `bytes` at the core, of which a share was not measured.
    fn scaled(&self, bytes: f64, unmeasured: f64) -> Sum {
        let core = self.core_bytes();
        let scale = bytes / core;
        let total: Levels = from_fn(|level| self.groups.iter().map(|(_, it)| it[level]).sum());
        let mut sum = Sum {
            reached: bytes,
            bytes: total.map(|it| scale * it),
            fills: self.fills.map(|it| scale * it),
            doubtful: self.doubtful.map(|it| scale * it),
            ..Sum::default()
        };
        match self.groups.iter().filter(|(core, _)| *core > 0.0).count() {
            0 | 1 => sum.lone = sum.bytes.map(|it| it * unmeasured),
            groups => {
                let variance = unmeasured * groups as f64 / (groups - 1) as f64;
                let weight = scale * STUDENT[groups - 2] * variance.sqrt();
                sum.deviations = self.groups.map(|(own_core, levels)| {
                    from_fn(|level| weight * (levels[level] - total[level] * own_core / core))
                });
            }
        }
        sum
    }
}

impl AddAssign<&Measured> for Measured {
    fn add_assign(&mut self, other: &Measured) {
        self.runs += other.runs;
        for (group, (core, levels)) in self.groups.iter_mut().zip(&other.groups) {
            group.0 += core;
            add(&mut group.1, levels, 1.0);
        }
        add(&mut self.fills, &other.fills, 1.0);
        add(&mut self.doubtful, &other.doubtful, 1.0);
    }
}

fn add(sums: &mut [f64], more: &[f64], share: f64) {
    sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += share * more);
}

/// The scaled traffic of some blocks.
#[derive(Clone, Debug, Default)]
pub struct Sum {
    /// The bytes at the core of the blocks that bursts reached, and of the others.
    reached: f64,
    unreached: f64,
    bytes: Levels,
    fills: Levels,
    /// How far each group lies from the mean. Blocks share their bursts, so these add up before
    /// they are squared.
    deviations: [Levels; GROUPS],
    /// The bytes that were inferred from one group alone.
    lone: Levels,
    doubtful: [f64; 2],
}

impl Sum {
    /// Adds a share of another.
    pub fn add(&mut self, other: &Sum, share: f64) {
        self.unreached += share * other.unreached;
        if other.reached == 0.0 {
            return;
        }
        self.reached += share * other.reached;
        add(&mut self.bytes, &other.bytes, share);
        add(&mut self.fills, &other.fills, share);
        add(self.deviations.as_flattened_mut(), other.deviations.as_flattened(), share);
        add(&mut self.lone, &other.lone, share);
        add(&mut self.doubtful, &other.doubtful, share);
    }

    fn level(&self, level: usize) -> LevelTraffic {
        // Code that was not reached is taken to be like the rest, though all of it may have missed.
        let per_byte = |bytes: f64| if self.reached > 0.0 { bytes / self.reached } else { 0.0 };
        let whole = |bytes: f64| bytes + self.unreached * per_byte(bytes);
        let doubts = [
            self.unreached * per_byte(self.bytes[level]).max(1.0),
            LONE_DOUBT * self.lone[level],
            if level == DRAM { self.doubtful[0].max(self.doubtful[1]) } else { 0.0 },
        ];
        let spread = self.deviations.iter().map(|group| group[level]);
        let error = spread.chain(doubts).fold(0.0, f64::hypot);
        let bytes = Estimate { value: whole(self.bytes[level]), error };
        LevelTraffic { bytes, fill_bytes: whole(self.fills[level]) }
    }
}

/// What the model saw of each block in all threads and ranks.
#[derive(Default)]
pub struct Pool {
    sites: HashMap<Site, Measured>,
    has_model: bool,
    has_l3: bool,
    is_full: bool,
}

impl Pool {
    /// `blocks` gives those of one of the threads, which come with their processes.
    pub fn of<'a, T>(
        threads: impl Iterator<Item = (&'a Process, T)>,
        blocks: impl Fn(T) -> Blocks,
    ) -> Pool {
        let mut pool = Pool::default();
        for (process, thread) in threads {
            let Some(caches) = &process.caches else { continue };
            pool.has_model = true;
            pool.has_l3 |= caches.geometry.has_l3();
            pool.is_full |= caches.mode == CacheSim::Full;
            for block in blocks(thread).iter() {
                if let Some(measured) = &block.measured {
                    *pool.sites.entry(block.site).or_default() += &**measured;
                }
            }
        }
        pool
    }

    /// The traffic of all of one thread's runs of a block.
    pub fn scale(&self, block: &Block) -> Sum {
        let has_bytes = |measured: &&Measured| measured.core_bytes() > 0.0;
        if let Some(own) = block.measured.as_deref().filter(has_bytes) {
            // A running process goes on measuring after its counts are read.
            let share = (own.core_bytes() / block.all_bytes()).min(1.0);
            if own.runs >= ENOUGH_RUNS || share >= ENOUGH_SHARE {
                return own.scaled(block.all_bytes(), 1.0 - share);
            }
        }
        match self.sites.get(&block.site).filter(has_bytes) {
            Some(pooled) if pooled.runs >= FEWEST_RUNS => pooled.scaled(block.all_bytes(), 1.0),
            _ => Sum { unreached: block.all_bytes(), ..Sum::default() },
        }
    }

    /// The same of its runs within a region. What `full` could not put to that lies at the ends
    /// of the region's calls, and so is no fair sample.
    pub fn scale_in_region(&self, block: &Block) -> Sum {
        if !self.is_full {
            return self.scale(block);
        }
        let own = block.measured.as_deref().filter(|own| own.core_bytes() > 0.0);
        let seen = own.map_or(0.0, |own| own.core_bytes().min(block.all_bytes()));
        let sum = own.map(|own| own.scaled(seen, 0.0)).unwrap_or_default();
        Sum { unreached: block.all_bytes() - seen, ..sum }
    }

    pub fn traffic(&self, sum: &Sum) -> Option<Traffic> {
        let is_known = sum.reached >= LEAST_REACHED * (sum.reached + sum.unreached);
        (self.has_model && is_known).then(|| Traffic {
            l2: sum.level(0),
            l3: self.has_l3.then(|| sum.level(1)),
            dram: sum.level(DRAM),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A block of 8 bytes that ran so often, with each group's measured runs and fills from DRAM.
    fn block(runs: f64, groups: &[(u64, u64)]) -> Block {
        let lines = from_fn(|group| {
            let (runs, fills) = groups.get(group).copied().unwrap_or_default();
            Lines { runs, dram: Exchange { fills, write_backs: 0 }, ..Lines::default() }
        });
        measured_as(runs, lines)
    }

    fn measured_as(runs: f64, lines: [Lines; GROUPS]) -> Block {
        let mut measured = Box::<Measured>::default();
        measured.add(&lines, 8.0, 64);
        Block { bytes: [8.0 * runs, 0.0], measured: Some(measured), ..Block::default() }
    }

    /// DRAM's bytes and their error, if other threads have measured `pooled`.
    fn dram(blocks: &[Block], pooled: Option<Block>) -> Option<(f64, f64)> {
        let sites = pooled.into_iter().map(|it| (it.site, *it.measured.unwrap())).collect();
        let (pool, mut sum) = (Pool { sites, has_model: true, ..Pool::default() }, Sum::default());
        blocks.iter().for_each(|block| sum.add(&pool.scale(block), 1.0));
        pool.traffic(&sum).map(|it| (it.dram.bytes.value.round(), it.dram.bytes.error.round()))
    }

    #[test]
    fn what_was_measured_whole_is_exact_and_so_is_code_without_operands() {
        assert_eq!(dram(&[block(3.0, &[(3, 2)]), block(1.0, &[(1, 1)])], None), Some((192.0, 0.0)));
        assert_eq!(dram(&[block(0.0, &[])], None), Some((0.0, 0.0)));
    }

    #[test]
    fn the_error_is_that_of_the_groups_mean_and_adds_up_over_blocks() {
        assert_eq!(dram(&[block(4e9, &[(1000, 125); 4])], None), Some((32e9, 0.0)));
        // The groups' 0.1, 0.1, 0.3 and 0.3 fills for each run have a standard error of 0.0577.
        let uneven = block(1e9, &[(1000, 100), (1000, 100), (1000, 300), (1000, 300)]);
        let (value, error) = dram(&[uneven.clone(), uneven], None).unwrap();
        assert_eq!(value, 2e9 * 0.2 * 64.0);
        assert!((error / (2e9 * 3.18 * 0.0577 * 64.0) - 1.0).abs() < 0.01, "{error}");
        let (value, error) = dram(&[block(1e9, &[(4000, 500)])], None).unwrap();
        assert!(value == 8e9 && error > 3e9, "one group alone is no certainty: {error}");
    }

    #[test]
    fn misses_of_a_cold_model_are_doubted_with_their_write_backs() {
        let dram_lines = Exchange { fills: 100, write_backs: 100 };
        let lines = Lines { runs: 1000, dram: dram_lines, doubtful_misses: 25, ..Lines::default() };
        assert_eq!(dram(&[measured_as(4e4, [lines; GROUPS])], None), Some((512e3, 128e3)));
    }

    #[test]
    fn a_thread_takes_the_others_traffic_only_if_it_has_too_little() {
        let others = || Some(block(0.0, &[(1000, 125); 4]));
        assert_eq!(dram(&[block(1e6, &[(10, 10)])], others()), Some((8e6, 0.0)));
        assert_eq!(dram(&[block(1e6, &[(1000, 0); 4])], others()), Some((0.0, 0.0)));
        assert_eq!(dram(&[block(1e6, &[(10, 10)])], Some(block(0.0, &[(10, 10)]))), None);
    }

    #[test]
    fn a_little_unreached_code_widens_the_error_and_much_leaves_no_figure() {
        let reached = || block(9e6, &[(1000, 250); 4]);
        assert_eq!(dram(&[reached(), block(1e6, &[])], None), Some((160e6, 16e6)));
        assert_eq!(dram(&[reached(), block(9e6, &[])], None), None);
    }
}
