//! How all lanes spend each bin of time.

use super::in_parallel;
use crate::Index;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use purlin_analysis::regions::Category;
use serde::Serialize;
use std::io;
use std::ops::{Range, RangeInclusive};

const KINDS: usize = Category::ALL.len();
const MOST_ROWS: usize = 512;

/// The share of each category, by row and bin. A row is the mean of neighbouring lanes.
#[derive(Serialize)]
pub struct Heat {
    from: u64,
    to: u64,
    bins: usize,
    rows: usize,
    shares: String,
}

impl Index {
    /// Of all lanes, with `bins` from 1 up.
    pub fn heat(&self, times: RangeInclusive<u64>, bins: usize) -> io::Result<Heat> {
        let ((from, to), lanes) = (times.into_inner(), self.lanes.len());
        let rows = lanes.min(MOST_ROWS);
        let members =
            Vec::from_iter((0..rows).map(|row| row * lanes / rows..(row + 1) * lanes / rows));
        let by_row = in_parallel(&members, |lanes| self.heat_row(lanes.clone(), [from, to], bins));
        let mut shares = Vec::with_capacity(KINDS * rows * bins);
        for kind in 0..KINDS {
            shares.extend(by_row.iter().flatten().map(|cell| cell[kind]));
        }
        self.store.check(Heat { from, to, bins, rows, shares: STANDARD.encode(shares) })
    }

    fn heat_row(&self, lanes: Range<usize>, [from, to]: [u64; 2], bins: usize) -> Vec<[u8; KINDS]> {
        let width = to.saturating_sub(from).max(1) as f64 / bins as f64;
        let place =
            |time: u64| (time.wrapping_sub(from) as i64 as f64 / width).clamp(0.0, bins as f64);
        let mut sums = vec![[0f32; KINDS]; bins];
        for lane in &self.lanes[lanes.clone()] {
            // A sum of under two bins blurs little, and saves reading most of a tier.
            lane.rows.load.visit(&self.store, from..=to, (2.0 * width) as u64, |load| {
                let (start, end) = (place(load.start), place(load.end));
                let each = 1.0 / (load.end - load.start).max(1) as f32;
                let shares = load.times.map(|time| time as f32 * each);
                for (bin, sum) in
                    sums.iter_mut().enumerate().take(end as usize + 1).skip(start as usize)
                {
                    let part = (end.min(bin as f64 + 1.0) - start.max(bin as f64)) as f32;
                    sum.iter_mut().zip(shares).for_each(|(sum, share)| *sum += part * share);
                }
                true
            });
        }
        let scale = 255.0 / lanes.len() as f32;
        sums.into_iter().map(|sum| sum.map(|share| (share * scale + 0.5) as u8)).collect()
    }
}
