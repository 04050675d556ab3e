//! An hour of a made-up job, on hosts whose clocks are hours apart and drift by 100 ppm.

use purlin_generate::{Plan, Solver};

use super::{messages_and_reversed, seconds};
use crate::support::{Scratch, Table};

const SOLVER: Solver = Solver { ranks: 8, steps: 1800, step: 2_000_000_000 };

fn generate(scratch: &Scratch, name: &str, hosts: u32, wanders: bool) -> Plan {
    let plan = Plan { solver: SOLVER, hosts, wanders, trace: true };
    plan.write(&scratch.join(name)).unwrap();
    plan
}

/// The greatest error in a rank's waiting, over that in the run from one host.
fn error_of(scratch: &Scratch, waits: &Table) -> f64 {
    let truth = scratch.table("one", "waits");
    let ranks = (0..SOLVER.ranks).filter(|&rank| rank != SOLVER.slowest());
    let error =
        |rank| seconds(&waits.with("rank", rank)) / seconds(&truth.with("rank", rank)) - 1.0;
    ranks.map(error).map(f64::abs).fold(0.0, f64::max)
}

#[test]
fn offsets_and_drifts_are_found_and_waits_are_those_of_one_host() {
    let scratch = Scratch::new();
    generate(&scratch, "one", 1, false);
    let plan = generate(&scratch, "four", 4, false);
    let clocks = scratch.table("four", "clocks");
    for host in [0, 2, 4, 6].map(|rank| plan.host_of(rank)) {
        let row = clocks.with("host", host.name()).only();
        assert!((row.real("offset_s") - host.offset() / 1e9).abs() < 1e-3, "{row:?}");
        assert!((row.real("drift_ppm") - host.drift() * 1e6).abs() < 0.01, "{row:?}");
        assert!(row.real("uncertainty_s") < 20e-6, "{row:?}");
    }
    assert!(error_of(&scratch, &scratch.table("four", "waits")) < 1e-4);
    assert!(scratch.table("four", "warnings").is_empty());
    assert!(scratch.purlin(["report", "four"]).succeed().stdout.contains("clocks aligned within"));

    let table = scratch.purlin(["table", "four", "waits", "--format", "json"]);
    let unaligned = Table::parse(&table.env("PURLIN_NO_ALIGN", "1").succeed());
    assert!(error_of(&scratch, &unaligned) > 0.1);
}

#[test]
fn clocks_that_wander_are_repaired_until_no_message_goes_back() {
    let scratch = Scratch::new();
    generate(&scratch, "one", 1, false);
    generate(&scratch, "four", 4, true);
    assert_eq!(messages_and_reversed(&scratch.join("four")), [8 * SOLVER.steps, 0]);
    assert!(scratch.table("four", "warnings").with("kind", "clock-skew").is_empty());
    let clocks = scratch.table("four", "clocks");
    assert!(clocks.sum("repairs") > 0, "{clocks:?}");
    assert!(clocks[1..].iter().all(|row| row.real("uncertainty_s") > 100e-6), "{clocks:?}");
    assert!(error_of(&scratch, &scratch.table("four", "waits")) < 0.01);
}

#[test]
fn a_profile_has_its_true_length_without_any_event() {
    let scratch = Scratch::new();
    Plan { hosts: 4, trace: false, ..Plan::new(8, 128_000) }.write(&scratch.join("run")).unwrap();
    let wall_s = scratch.table("run", "jobs").only().real("wall_s");
    assert!((wall_s - 1.001).abs() < 1e-3, "{wall_s}");
    assert!(scratch.table("run", "clocks").iter().all(|row| row["uncertainty_s"].is_null()));
}
