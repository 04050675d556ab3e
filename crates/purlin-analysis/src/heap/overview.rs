//! The heap as reports show it: summed over processes, and by line.

use crate::Analysis;
use crate::tables::heap_totals::{self, HeapTotalRow};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// The ranks' allocations or, without MPI, those of the executable with the highest peak.
pub struct Overview {
    /// The processes, highest peak first.
    pub processes: Vec<HeapTotalRow>,
    /// Their executable, if those of others were left out.
    pub only: Option<String>,
    /// Their sums. Its `peak_bytes` is the highest of the peaks.
    pub total: SiteTotal,
    /// In no order of interest.
    pub sites: Vec<SiteTotal>,
}

/// What one line allocated through one function.
#[derive(Clone, Default)]
pub struct SiteTotal {
    /// As in the table `heap`.
    pub function: Option<Arc<str>>,
    /// Its source file.
    pub file: Option<Arc<str>>,
    /// Its line.
    pub line: Option<u32>,
    /// Its module, where it has no line.
    pub module: Option<Arc<str>>,
    /// The library function that it called.
    pub via: Option<Arc<str>>,
    /// Blocks.
    pub allocations: u64,
    /// Their bytes.
    pub bytes: u64,
    /// The bytes never freed.
    pub leaked_bytes: u64,
    /// Their blocks.
    pub leaked_blocks: u64,
    /// The bytes that libraries keep.
    pub kept_bytes: u64,
    /// Its share of the highest peak.
    pub peak_bytes: u64,
}

/// `None` unless some process's heap was watched.
pub fn overview(analysis: &Analysis) -> Option<Overview> {
    let mut processes = heap_totals::rows(analysis);
    if processes.iter().any(|process| process.rank.is_some()) {
        processes.retain(|process| process.rank.is_some());
    }
    processes.sort_by_key(|process| std::cmp::Reverse(process.peak_bytes));
    let (highest, peak_bytes) = processes.first().map(|first| (first.process, first.peak_bytes))?;
    // This leaves out the shells and helpers around a program.
    let executable = |number: usize| &analysis.run.processes[number].image.executable;
    let all = processes.len();
    processes.retain(|row| row.rank.is_some() || executable(row.process) == executable(highest));
    let only = (processes.len() < all).then(|| String::from_utf8_lossy(executable(highest)).into());
    let chosen: BTreeSet<_> = processes.iter().map(|process| process.process).collect();
    let (mut total, mut sites) = (SiteTotal::default(), BTreeMap::new());
    for row in analysis.heap().rows.iter().filter(|row| chosen.contains(&row.process)) {
        let site =
            sites.entry((&row.function, &row.file, row.line, &row.via)).or_insert_with(|| {
                SiteTotal {
                    function: row.function.clone(),
                    file: row.file.clone(),
                    line: row.line,
                    module: row.module.clone(),
                    via: row.via.clone(),
                    ..SiteTotal::default()
                }
            });
        for sum in [site, &mut total] {
            for (sum, part) in [
                (&mut sum.allocations, row.allocations),
                (&mut sum.bytes, row.bytes),
                (&mut sum.leaked_bytes, row.leaked_bytes),
                (&mut sum.leaked_blocks, row.leaked_blocks),
                (&mut sum.kept_bytes, row.kept_bytes),
                (&mut sum.peak_bytes, if row.process == highest { row.peak_bytes } else { 0 }),
            ] {
                *sum = sum.saturating_add(part);
            }
        }
    }
    let (total, sites) = (SiteTotal { peak_bytes, ..total }, sites.into_values().collect());
    Some(Overview { processes, only, total, sites })
}
