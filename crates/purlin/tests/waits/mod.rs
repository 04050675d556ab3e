//! Wait states, their causes, and the critical path.

mod partial;
mod planted;
mod random;
mod written;

use crate::support::{Run, Table};

fn seconds(rows: &Table) -> f64 {
    rows.iter().map(|row| row.real("time_s")).sum()
}

/// Every message and collective call has its partners, and the critical path is as long as the job.
#[track_caller]
pub fn assert_all_matched(run: &Run) {
    let kinds = ["unmatched", "partial-waits", "clock-skew"];
    let doubts = run.table("warnings").filter(|row| kinds.contains(&row.text("kind")));
    assert!(doubts.is_empty(), "{doubts:?}");
    let (waits, ranks) = (run.table("waits"), run.table("mpi-ranks"));
    for rank in ranks.iter() {
        let own = waits.with("rank", rank.int("rank")).filter(|row| !row["site"].is_null());
        assert!(seconds(&own) > 0.0 && seconds(&own) <= rank.real("mpi_s"), "{own:?} {rank:?}");
    }
    let longest = ranks.iter().map(|rank| rank.real("app_s")).fold(0.0, f64::max);
    let path = seconds(&run.table("critical-path"));
    assert!((path - longest).abs() < 0.2, "a path of {path} s in {longest} s");
}
