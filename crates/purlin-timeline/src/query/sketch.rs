//! The whole run, as finely as a page has room for.

use super::{Detail, Heat, Window};
use crate::names::Name;
use crate::{Counter, Index, Lane};
use purlin_analysis::regions::Category;
use serde::Serialize;
use std::io;

/// Unless all events fit, only so many lanes have detail; the heat map has all.
const MOST_LANES: usize = 64;
const MOST_BINS: usize = 2048;
const FEWEST_BINS: usize = 64;

/// Jobs' ranks whose lanes get detail before others, the most wanted first.
#[derive(Default)]
pub struct Notable {
    /// Those that findings are about.
    pub blamed: Vec<(u32, u32)>,
    /// Those that come next.
    pub others: Vec<(u32, u32)>,
}

/// What a page carries of a timeline.
#[derive(Serialize)]
pub struct Sketch<'a> {
    start: u64,
    end: u64,
    lanes: &'a [Lane],
    names: &'a [Name],
    /// Of the ranks that are blamed.
    longest: Vec<[u64; 4]>,
    counters: &'a [Counter],
    categories: [Category; 6],
    detail: Detail,
    heat: Heat,
}

impl Index {
    /// With about `items` spans and messages at most, and as many cells of heat.
    pub fn sketch(&self, items: u64, notable: &Notable) -> io::Result<Sketch<'_>> {
        let Index { start, end, lanes, names, counters, .. } = self;
        let bins = (items as usize / lanes.len().min(512)).clamp(FEWEST_BINS, MOST_BINS);
        let (heat, detail) = (self.heat(*start..=*end, bins)?, self.finest(items, notable)?);
        let categories = Category::ALL;
        let is_blamed = |&[_, lane, ..]: &[u64; 4]| {
            let Lane { job, rank, .. } = lanes[lane as usize];
            rank.is_some_and(|rank| notable.blamed.contains(&(job, rank)))
        };
        let longest = self.longest.iter().copied().filter(is_blamed).collect();
        Ok(Sketch {
            start: *start,
            end: *end,
            lanes,
            names,
            longest,
            counters,
            categories,
            detail,
            heat,
        })
    }

    fn finest(&self, items: u64, notable: &Notable) -> io::Result<Detail> {
        let mut window =
            Window { times: self.start..=self.end, lanes: Vec::from_iter(0..self.lanes.len()) };
        if self.lanes.iter().map(|lane| lane.rows.items()).sum::<u64>() <= items {
            let exact = self.detail(&window, 0)?;
            if exact.items() <= items {
                return Ok(exact);
            }
        }
        window.lanes.sort_by_cached_key(|&lane| {
            let Lane { job, rank, .. } = self.lanes[lane];
            let mut wanted = notable.blamed.iter().chain(&notable.others);
            wanted.position(|it| (it.0, Some(it.1)) == (job, rank)).unwrap_or(usize::MAX)
        });
        window.lanes.truncate(MOST_LANES);
        window.lanes.sort_unstable();

        let mut resolution = self.end - self.start;
        let mut best = self.detail(&window, resolution)?;
        while best.resolution > 0 && resolution > 0 {
            resolution =
                if best.items() < items / 16 { resolution / 4 } else { resolution / 3 * 2 };
            let finer = self.detail(&window, resolution)?;
            if finer.items() > items {
                break;
            }
            best = finer;
        }
        Ok(best)
    }
}
