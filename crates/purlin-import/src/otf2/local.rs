//! A location's own definitions: how its numbers and its clock relate to the trace's.

use super::encoding::{Decoder, UNDEFINED, local};
use super::records::{Damage, Records};

const SPARSE: u8 = 1;

enum Table {
    Dense(Vec<u32>),
    /// By the first of each pair.
    Sparse(Vec<(u32, u32)>),
}

#[derive(Default)]
pub struct Local {
    /// By what they map.
    tables: Vec<Option<Table>>,
    /// Timestamps, ascending, and what is to be added at each.
    offsets: Vec<(u64, i64)>,
}

impl Local {
    pub fn read(mut records: Records) -> Result<Self, Damage> {
        let mut all = Self::default();
        while let Some((number, mut fields)) = records.next()? {
            all.add(number, &mut fields).ok_or_else(|| records.damage())?;
        }
        all.offsets.sort_by_key(|&(time, _)| time);
        all.offsets.dedup_by_key(|&mut (time, _)| time);
        Ok(all)
    }

    fn add(&mut self, number: u8, from: &mut Decoder) -> Option<()> {
        match number {
            local::CLOCK_OFFSET => self.offsets.push((from.full()?, from.i64()?)),
            local::MAPPING_TABLE => {
                let (what, count, mode) = (usize::from(from.u8()?), from.u64()?, from.u8()?);
                // Only locations have wider numbers, and no event that we read names one.
                let mut next = || from.u64().map(|id| id.try_into().unwrap_or(UNDEFINED));
                let table = if mode == SPARSE {
                    let pairs = (0..count).map(|_| Some((next()?, next()?)));
                    let mut pairs: Vec<_> = pairs.collect::<Option<_>>()?;
                    pairs.sort_unstable();
                    Table::Sparse(pairs)
                } else {
                    Table::Dense((0..count).map(|_| next()).collect::<Option<_>>()?)
                };
                self.tables.resize_with(self.tables.len().max(what + 1), || None);
                self.tables[what] = Some(table);
            }
            _ => {}
        }
        Some(())
    }

    /// A reference of the kind `what` in the trace's numbers.
    #[inline]
    pub fn global(&self, what: u8, id: u32) -> u32 {
        match self.tables.get(usize::from(what)) {
            Some(Some(Table::Dense(ids))) => ids.get(id as usize).copied().unwrap_or(id),
            Some(Some(Table::Sparse(pairs))) => {
                pairs.binary_search_by_key(&id, |pair| pair.0).map_or(id, |at| pairs[at].1)
            }
            _ => id,
        }
    }

    /// The offset changes linearly between two readings, and goes on so beyond the first and last.
    /// A single reading changes nothing, as in OTF2's own reader.
    #[inline]
    pub fn corrected(&self, time: u64) -> u64 {
        let Some(last_piece) = self.offsets.len().checked_sub(2) else { return time };
        let piece = self.offsets.partition_point(|&(at, _)| at < time).saturating_sub(1);
        let piece = piece.min(last_piece);
        let ((start, before), (end, after)) = (self.offsets[piece], self.offsets[piece + 1]);
        let slope = (i128::from(after) - i128::from(before)) as f64 / (end - start) as f64;
        let drift = slope * time.wrapping_sub(start) as i64 as f64;
        time.saturating_add_signed(before.saturating_add(drift.round_ties_even() as i64))
    }
}
