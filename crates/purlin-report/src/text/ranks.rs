//! The share of MPI in each rank's time.

use super::page::{Fit, Ink, Page, bar};
use super::rank_list;
use super::room::Room;
use super::units::{MISSING, bytes, count, duration, percent};
use crate::Tables;
use purlin_analysis::tables::jobs::JobRow;
use purlin_analysis::tables::mpi_ranks::{RankRow, grouped};

const BAR: usize = 20;

pub fn section(page: &mut Page, tables: &Tables, job: &JobRow, room: Room) {
    let ranks: Vec<_> = tables.ranks.iter().filter(|rank| rank.job == job.job).collect();
    if ranks.iter().all(|rank| rank.app_s.is_none()) {
        return page.paragraph(Ink::Plain, "", "No rank is known to have finished starting MPI.");
    }
    let paused = ranks.iter().any(|rank| rank.paused_s > Some(0.0));
    let span = if paused {
        "between MPI_Init and MPI_Finalize, less pauses"
    } else {
        "between MPI_Init and MPI_Finalize"
    };
    page.heading(Ink::Strong, "Time in MPI", span);
    let few = if room.is_terse { room.rows.max(2) } else { 4 };
    if ranks.len() <= room.length.pick(few, 32) {
        each_rank(page, &ranks);
    } else {
        in_groups(page, &ranks, room.length.pick(few, 12));
    }
    if ranks.iter().any(|rank| rank.threads > 1) {
        page.paragraph(
            Ink::Faint,
            "",
            "Several threads call MPI. Their times add up, and can pass 100%.",
        );
    }
}

fn each_rank(page: &mut Page, ranks: &[&RankRow]) {
    let time = |seconds: Option<f64>| seconds.map_or(MISSING.into(), duration);
    page.grid(
        [
            ("rank", Fit::Number, Ink::Plain),
            ("share", Fit::Number, Ink::Strong),
            ("", Fit::Word, Ink::Accent),
            ("MPI", Fit::Number, Ink::Plain),
            ("of", Fit::Number, Ink::Plain),
            ("calls", Fit::Number, Ink::Plain),
            ("sent", Fit::Number, Ink::Plain),
        ],
        ranks.iter().map(|rank| {
            [
                rank.rank.to_string(),
                percent(rank.mpi_share),
                bar(rank.mpi_share, BAR),
                time(rank.mpi_s),
                time(rank.app_s),
                count(rank.calls),
                bytes(rank.bytes_sent),
            ]
        }),
    );
}

fn in_groups(page: &mut Page, ranks: &[&RankRow], bands: usize) {
    page.grid(
        [
            ("ranks", Fit::Word, Ink::Plain),
            ("mean", Fit::Number, Ink::Strong),
            ("", Fit::Word, Ink::Accent),
            ("least", Fit::Number, Ink::Plain),
            ("most", Fit::Number, Ink::Plain),
        ],
        grouped(ranks, bands).into_iter().map(|group| {
            let [least, mean, most] = group.shares.map_or([None; 3], |shares| shares.map(Some));
            [rank_list(&group.ranks), percent(mean), bar(mean, BAR), percent(least), percent(most)]
        }),
    );
}
