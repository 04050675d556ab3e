//! The tables `counters` and `markers`, and warnings about what is missing on purpose.

use serde_json::json;

use super::{assert_has_line, linked, tree};
use crate::support::Scratch;
use crate::words;

const PROGRAM: &str = "regions/annotated.c";

#[test]
fn values_stay_exact_with_and_without_a_trace() {
    for options in [&[][..], &["--trace"]] {
        let scratch = Scratch::new();
        let run = scratch.measure(options, [linked(&scratch, PROGRAM, &[])]);
        let values = Vec::from_iter(run.table("counters").iter().map(|row| row["value"].clone()));
        assert_eq!(json!(values), json!([u64::MAX, i64::MIN + 1, 0.1, null, null, 1e300]));
        let csv = scratch.purlin(["table", "counters"]).succeed().stdout;
        assert!(csv.starts_with("process,rank,thread,time_s,counter,unit,value"), "{csv}");
        let values = Vec::from_iter(csv.lines().filter_map(|line| line.split(',').nth(6)));
        let exact = ["18446744073709551615", "-9223372036854775807", "0.1", "NaN", "-inf", "1e300"];
        assert_eq!(values[1..], exact);

        let markers = run.table("markers").filter(|row| row["kind"] != "hint");
        let found = markers
            .iter()
            .map(|row| json!([row["process"], row["kind"], row["name"], row["text"]]));
        let expected = json!([
            [0, "warning", "diverging", "100%s, \"twice\"\n\x1b[2J"],
            [0, "comment", null, "parent"],
            [1, "comment", null, "child"],
        ]);
        assert_eq!(json!(Vec::from_iter(found)), expected);
        let [warning, parent, child] = [0, 1, 2].map(|index| markers[index].real("time_s"));
        assert!(warning + 0.05 < child && child < parent, "{markers:?}");
        assert_eq!(run.table("traces").is_empty(), options.is_empty());
        assert_eq!(run.table("warnings").with("kind", "off").only()["process"], 0);
    }
}

#[test]
fn the_summary_shows_counters_and_markers() {
    let scratch = Scratch::new();
    let summary = scratch.purlin(words!["run", linked(&scratch, PROGRAM, &[])]).succeed().stderr;
    assert!(summary.lines().count() <= 24 && !summary.contains(['\x1b']), "{summary}");
    assert_has_line(&summary, &["-inf", "1e300", "m/s", "residual"]);
    assert_has_line(&summary, &["warning", "diverging", "100%s"]);
}

#[test]
fn an_empty_table_names_what_would_fill_it() {
    let scratch = Scratch::new();
    scratch.measure(&[], ["true"]);
    for (table, hint) in [
        ("regions", "--functions"),
        ("calltree", "-finstrument-functions"),
        ("counters", "VT_RUSAGE"),
        ("markers", "VT_MARKER"),
    ] {
        let output = scratch.purlin(["table", table, "--format", "json"]).succeed();
        assert!(output.stdout == "[]\n" && output.stderr.contains(hint), "{output}");
    }
}

#[test]
fn each_limit_on_the_events_is_a_warning_that_names_its_option() {
    let scratch = Scratch::new();
    std::fs::write(scratch.join("filter"), "nap -- 0\n").unwrap();
    let kinds = |options: &[&str]| {
        let options = [&["--trace", "--no-throttle"], options].concat();
        let warnings = scratch.measure(&options, [tree(&[])]).table("warnings");
        let option = options[2].trim_start_matches('-');
        assert!(warnings.iter().all(|row| row.text("text").contains(option)), "{warnings:?}");
        Vec::from_iter(warnings.iter().map(|row| row.text("kind").to_owned()))
    };
    assert_eq!(kinds(&["--max-size", "100K"]), ["max-size"]);
    assert_eq!(kinds(&["--max-size", "1G"]), [""; 0]);
    assert_eq!(kinds(&["--window", "0:0.02"]), ["window"]);
    assert_eq!(kinds(&["--ranks", "3"]), ["ranks"]);
    assert_eq!(kinds(&["--filter", "filter"]), ["filter"]);
}
