//! A sample gets the right name, or none.

use std::fs;

use super::*;
use crate::words;

const SHORT: &str = "hotspots/partly_marked.c";

#[test]
fn stripped_code_is_grouped_by_its_unwind_entry_and_takes_no_neighbours_name() {
    let scratch = Scratch::new();
    let flags = [&OPTIMISED[..], &["-rdynamic", "-fno-toplevel-reorder"]].concat();
    let program = compile(SHARES, &flags);
    scratch.job(words!["strip", program, "-o", "app"]).succeed();
    let symbols = scratch.job(words!["nm", program]).succeed().stdout;
    let start = symbols.lines().find_map(|line| line.strip_suffix(" t hidden")).unwrap();
    let name = format!("app+0x{}", start.trim_start_matches('0'));

    let run = scratch.measure(&[], ["./app"]);
    let rows = run.table("hotspots");
    for (function, wanted_s) in [("outer", 0.60), (&name, 0.15)] {
        let row = rows.with("function", function).only();
        assert_near(row.real("time_s"), wanted_s, &rows);
        assert!(row["file"].is_null() && row["line"].is_null(), "{row:?}");
    }
    let warning = run.table("warnings").with("kind", "no-debug-info").only();
    assert!(warning.text("text").contains(" app:"), "{warning:?}");
}

#[test]
fn a_first_instruction_is_its_own_functions_and_generated_code_is_one_row() {
    let scratch = Scratch::new();
    let rows = scratch.measure(&[], [compile("hotspots/machine_code.c", &[])]).table("hotspots");
    assert_near(seconds(&rows.with("function", "at_entry")), 0.20, &rows);
    let generated = rows.with("function", "[generated]").only();
    assert_near(generated.real("time_s"), 0.15, &rows);
    assert!(generated["module"].is_null(), "{generated:?}");
}

#[test]
fn a_rebuild_gives_no_wrong_name_and_analyze_keeps_the_right_ones() {
    let scratch = Scratch::new();
    let install = |flags| {
        _ = fs::remove_file(scratch.join("app"));
        fs::copy(compile(SHORT, flags), scratch.join("app")).unwrap();
    };
    install(&[]);
    scratch.purlin(["run", "-q", "-o", "run", "--", "./app"]).succeed();

    install(&["-Dmarked=impostor"]);
    let rows = scratch.table("run", "hotspots").with("module", scratch.join("app").to_str());
    assert_near(rows.with("function", "[unknown]").only().real("time_s"), 0.35, &rows);
    let warning = scratch.table("run", "warnings").with("kind", "stale-binary").only();
    assert!(warning.text("text").contains("has changed since the run"), "{warning:?}");

    install(&[]);
    let output = scratch.purlin(["analyze", "run"]).succeed();
    assert!(output.stderr.contains("now stands without"), "{output}");
    install(&["-Dmarked=impostor"]);
    assert_line(&scratch.table("run", "hotspots"), SHORT, ("marked", "BURN(0.20)", 0.20));
    assert_eq!(scratch.table("run", "warnings").len(), 0);

    install(&[]);
    fs::write(scratch.join("run/sampled"), "damaged").unwrap();
    assert_eq!(scratch.table("run", "warnings").only().text("kind"), "damage");
    assert_line(&scratch.table("run", "hotspots"), SHORT, ("marked", "BURN(0.20)", 0.20));
}
