//! Many threads in a few lines.

use super::{RooflineRow, THREAD};
use crate::work::Amount;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// Threads with one verdict.
pub struct ThreadGroup<'a> {
    /// They, in order.
    pub members: Vec<&'a RooflineRow>,
    /// Their work together, with the longest of their times.
    pub sum: RooflineRow,
    /// The least and the most intensity among them.
    pub intensities: Option<(f64, f64)>,
}

/// Groups threads by verdict, most FLOPs first.
pub fn grouped<'a>(threads: &[&'a RooflineRow]) -> Vec<ThreadGroup<'a>> {
    let mut by_verdict = BTreeMap::<_, Vec<_>>::new();
    threads.iter().for_each(|&row| by_verdict.entry(row.verdict).or_default().push(row));
    let group = |members: Vec<&'a RooflineRow>| {
        let add = |figure: fn(&RooflineRow) -> u128| members.iter().map(|row| figure(row)).sum();
        let amount = Amount {
            instructions: add(|row| row.instructions),
            flops: add(|row| row.flops),
            bytes: add(|row| row.bytes),
            stack_bytes: add(|row| row.stack_bytes),
            ..Amount::default()
        };
        let shared = |name: fn(&RooflineRow) -> Option<&'static str>| {
            name(members[0]).filter(|&first| members.iter().all(|row| name(row) == Some(first)))
        };
        let dram_bytes = members.iter().map(|row| row.dram_bytes).sum();
        let sum = RooflineRow {
            dram_bytes,
            time_s: members.iter().filter_map(|row| row.time_s).reduce(f64::max),
            verdict: members[0].verdict,
            flops_share: members.iter().map(|row| row.flops_share).sum(),
            precision: shared(|row| row.precision),
            width: shared(|row| row.width),
            partial: members.iter().any(|row| row.partial),
            ..RooflineRow::new(THREAD, "".into(), &amount, members[0].ridge)
        };
        let each = || members.iter().filter_map(|row| row.intensity);
        let intensities = each().reduce(f64::min).zip(each().reduce(f64::max));
        ThreadGroup { members, sum, intensities }
    };
    let mut groups: Vec<_> = by_verdict.into_values().map(group).collect();
    groups.sort_by_key(|group| Reverse(group.sum.flops));
    groups
}
