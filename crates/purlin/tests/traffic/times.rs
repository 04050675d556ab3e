//! Times leave the simulation out, and nothing takes its cost for the program's.

use super::{RUN, SMALL, function, printed, roofline};
use crate::support::{Mpi, Scratch, compile};
use crate::words;

const PHASES: &str = "traffic/phases.c";

#[test]
fn a_functions_time_is_within_15_percent_of_its_native_time() {
    let program = compile(PHASES, &["-O2"]);
    let native = Scratch::new().job([&program]).alone().succeed().stdout;
    let scratch = Scratch::new();
    roofline(&scratch, &["--cache-sim", "sampled"], words![program]).alone().succeed();
    let (rows, hot) = (scratch.table(RUN, "roofline"), scratch.table(RUN, "hotspot-functions"));
    for name in ["in_registers", "in_memory"] {
        let hot_loop = rows.with("scope", "loop").with("function", name).only();
        let hotspot = hot.with("function", name).only();
        for row in [function(&rows, name), hot_loop, hotspot] {
            let ratio = row.real("time_s") / printed(&native, name);
            assert!((0.85..=1.15).contains(&ratio), "{native}{row:?}");
        }
    }
}

#[test]
fn the_translation_of_calls_is_left_out_of_a_time_and_adds_to_its_error() {
    let (program, scratch) = (compile("traffic/calls.c", &["-O2"]), Scratch::new());
    let job = roofline(&scratch, &["--cache-sim", "off"], words![program]);
    let translated_s = printed(&job.succeed().stdout, "cpu");
    let row = scratch.table(RUN, "roofline").with("scope", "program").only();
    let added = scratch.table(RUN, "hotspots").with("activity", "purlin");
    let added_s: f64 = added.iter().map(|row| row.real("time_s")).sum();
    assert!(added_s > 0.05 * translated_s, "{translated_s} {added:?}");
    assert!(row.real("time_s") + added_s < 1.03 * translated_s, "{translated_s} {row:?}");
    assert!(row.real("time_error_s") > 0.3 * added_s, "{added_s} {row:?}");
}

/// The functions blamed for imbalance, and whether there are efficiencies and a warning of stretched
/// times, for two ranks of which the first has this share of the second's work.
fn of_ranks(mode: &str, share: &str) -> (Vec<String>, bool, bool) {
    let (mpi, scratch) = (Mpi::open_mpi(), Scratch::new());
    let mut command = mpi.launch(2, mpi.compile("traffic/unlike_ranks.c", &["-O2"]));
    command.extend(words![share, if mode == "full" { "10" } else { "60" }]);
    roofline(&scratch, &["--cache-sim", mode, "--caches", SMALL], command).alone().succeed();
    let findings = scratch.table(RUN, "findings");
    let of_ranks = findings.iter().filter(|row| row.text("kind") == "imbalance");
    (
        of_ranks.map(|row| row.text("function").to_owned()).collect(),
        !scratch.table(RUN, "efficiency").is_empty(),
        !scratch.table(RUN, "warnings").with("kind", "stretched").is_empty(),
    )
}

#[test]
fn ranks_that_only_the_simulation_makes_unequal_have_no_imbalance() {
    assert_eq!(of_ranks("full", "1"), (Vec::new(), false, true));
    assert_eq!(of_ranks("sampled", "1").0, [""; 0]);
}

#[test]
fn a_true_imbalance_outlasts_the_simulation() {
    assert_eq!(of_ranks("sampled", "0.2").0, ["in_memory"]);
}
