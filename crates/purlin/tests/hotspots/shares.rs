//! Programs whose CPU time by function and line is known.

use super::*;
use crate::words;

#[test]
fn each_line_has_its_time_in_its_innermost_function_and_its_thread() {
    let rows = shares().table("hotspots");
    for line in [
        ("inner", "BURN(0.30)", 0.30),
        ("outer", "BURN(0.20)", 0.20),
        ("outer", "BURN(0.10)", 0.10),
        ("hidden", "BURN(0.08)", 0.08),
    ] {
        assert_line(&rows.with("thread", 0).with("activity", "compute"), SHARES, line);
    }
    assert_line(&rows.with("thread", 1), SHARES, ("worker", "BURN(0.12)", 0.12));
    assert_near(seconds(&rows.with("thread", 0)), 1.0, &rows);
    assert!(rows[0].text("module").ends_with("/shares"), "{rows:?}");
    assert_eq!(shares().table("warnings").len(), 0);
}

#[test]
fn a_function_has_its_callees_its_hottest_line_and_if_a_librarys_its_caller() {
    let functions = shares().table("hotspot-functions");
    let outer = functions.with("function", "outer").only();
    assert_near(outer.real("time_s"), 0.30, &outer);
    assert_near(outer.real("inclusive_s"), 0.60, &outer);
    assert_eq!(outer.int("line"), line_of(SHARES, "BURN(0.20)"));
    assert!((outer.real("share") - 0.30 / 1.12).abs() < 0.04, "{outer:?}");
    assert!(outer["caller"].is_null() && outer["max_rank"].is_null(), "{outer:?}");
    assert_near(functions.with("function", "main").only().real("inclusive_s"), 1.0, &functions);

    let copying = functions.with("caller_line", line_of(SHARES, "memcpy("));
    assert_near(seconds(&copying), 0.25, &functions);
    assert!(copying[0].text("module").contains("/libc."), "{copying:?}");
    let lines = shares().table("hotspot-lines");
    assert_line(&lines, SHARES, ("copy", "memcpy(", 0.25));
    assert_near(lines.with("function", "copy")[0].real("library_s"), 0.25, &lines);
}

#[test]
fn a_serial_programs_summary_shows_its_hot_lines() {
    let place = |text| format!("shares.c:{}", line_of(SHARES, text));
    let has = |text: &str, parts: &[&str]| {
        assert!(text.lines().any(|line| parts.iter().all(|part| line.contains(part))), "{text}");
    };
    let summary = &shares().output.stderr;
    has(summary, &["Hottest functions"]);
    has(summary, &["inner", &place("BURN(0.30)")]);
    has(summary, &[&format!("from {}", place("memcpy("))]);
    let report = Scratch::new().purlin(words!["report", shares().directory]).succeed();
    has(&report.stdout, &[&format!("of it from copy ({})", place("memcpy("))]);
    has(&report.stdout, &["outer", &place("BURN(0.10)")]);
}

#[test]
fn fortran_procedures_have_their_source_names() {
    let (program, scratch) = ("hotspots/shares.f90", Scratch::new());
    let run = scratch.measure(&[], [compile(program, &["-O2"])]);
    let rows = run.table("hotspots");
    assert_line(&rows, program, ("solver::relax", "! in relax", 0.25));
    assert_line(&rows, program, ("smooth", "! in smooth", 0.15));
}

#[test]
fn cpp_methods_are_demangled_and_templates_count_for_the_line_that_uses_them() {
    let (program, scratch) = ("hotspots/shares.cpp", Scratch::new());
    let run = scratch.measure(&[], [compile(program, &["-O2"])]);
    assert_line(&run.table("hotspots"), program, ("mesh::Grid<3>::relax()", "BURN(0.25)", 0.25));
    assert_line(&run.table("hotspot-lines"), program, ("main", "std::sort", 0.15));
}

#[test]
fn few_samples_are_called_rough_and_none_give_a_hint() {
    let (scratch, program) = (Scratch::new(), compile("hotspots/partly_marked.c", &[]));
    let slow = scratch.purlin(words!["run", "-o", "few", "--", program]);
    let output = slow.env("PURLIN_SAMPLE_RATE", "100").succeed();
    assert!(output.stderr.contains("samples, so the figures are rough"), "{output}");

    let run = scratch.measure(&["--no-sample"], ["true"]);
    let output = scratch.purlin(words!["table", run.directory, "hotspots"]).succeed();
    assert!(output.stderr.contains("--no-sample"), "{output}");
    let header = "process,rank,thread,module,function,file,line,time_s,samples,activity,job\n";
    assert_eq!(output.stdout, header);
    let export = words!["export", run.directory, "--format", "folded-cpu", "-o", "-"];
    assert!(scratch.purlin(export).run().expect_code(1).stderr.contains("no CPU samples"));
}
