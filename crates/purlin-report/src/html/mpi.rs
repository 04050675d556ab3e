//! The data of the section "MPI".

use super::packed::{MOST_ROWS, packed};
use super::{Run, Sources};
use purlin_analysis::mpi::Profile;
use purlin_analysis::tables::message_sizes;
use purlin_analysis::tables::messages::MessageRow;
use serde_json::{Value, json};
use std::cmp::Reverse;

/// The longest jobs are shown.
const MOST_JOBS: usize = 8;
/// More ranks are folded into so many rows and columns of the matrix,
const MATRIX_SIDE: u32 = 128;
/// and so many bars of a site's spread.
const SPREAD_BARS: usize = 64;
const MOST_SPREADS: usize = 200;

pub fn part(Run { analysis, tables }: &Run, sources: &mut Sources) -> Value {
    sources.want_first(&tables.sites, |row| (&row.file, row.line));
    let sizes = message_sizes::rows(analysis);
    let jobs = tables.jobs.iter().zip(analysis.profiles());
    let mut jobs = Vec::from_iter(jobs.filter(|(_, profile)| !profile.sites.is_empty()));
    jobs.sort_by_key(|(job, _)| Reverse(job.wall_s.to_bits()));
    let rows = MOST_ROWS / jobs.len().clamp(1, MOST_JOBS);
    let shown = jobs.iter().take(MOST_JOBS).map(|&(job, profile)| {
        let sites = Vec::from_iter(tables.sites.iter().filter(|row| row.job == job.job));
        let spreads = sites.iter().take(MOST_SPREADS).map(|row| spread(profile, row.site));
        let messages = tables.messages.iter().filter(|row| row.job == job.job);
        json!({
            "job": job.job,
            "command": super::packed::shortened(&job.command),
            "spreads": Vec::from_iter(spreads),
            "sites": packed(sites, rows),
            "matrix": matrix(job.ranks.unwrap_or(1), &Vec::from_iter(messages)),
            "sizes": packed(sizes.iter().filter(|row| row.job == job.job), rows),
        })
    });
    json!({ "jobs": Vec::from_iter(shown), "omittedJobs": jobs.len().saturating_sub(MOST_JOBS) })
}

/// For each few ranks, the least and the most time that one of them has at a site.
fn spread(profile: &Profile, site: u32) -> Vec<[f32; 2]> {
    let (ranks, bars) = (profile.ranks.len(), profile.ranks.len().min(SPREAD_BARS));
    let mut times_s = vec![0f32; ranks];
    for (index, statistics) in profile.sites.get(&site).iter().flat_map(|site| &site.by_rank) {
        times_s[*index] = statistics.time_s as f32;
    }
    let mut spread = vec![[f32::MAX, 0.0]; bars];
    for (index, time_s) in times_s.into_iter().enumerate() {
        let [least_s, most_s] = &mut spread[index * bars / ranks];
        (*least_s, *most_s) = (least_s.min(time_s), most_s.max(time_s));
    }
    spread
}

/// The messages and the bytes of each cell, the receiver changing fastest.
fn matrix(ranks: u32, rows: &[&MessageRow]) -> Value {
    let Some(highest) = rows.iter().map(|row| row.sender.max(row.receiver)).max() else {
        return Value::Null;
    };
    let ranks = ranks.max(highest.saturating_add(1));
    let step = ranks.div_ceil(MATRIX_SIDE);
    let side = ranks.div_ceil(step);
    let [mut messages, mut bytes] = [(); 2].map(|()| vec![0u64; (side * side) as usize]);
    for row in rows {
        let [from, to] = [row.sender, row.receiver].map(|rank| (rank / step).min(side - 1));
        let cell = (from * side + to) as usize;
        messages[cell] = messages[cell].saturating_add(row.messages);
        bytes[cell] = bytes[cell].saturating_add(row.bytes);
    }
    json!({ "ranks": ranks, "step": step, "side": side, "messages": messages, "bytes": bytes })
}
