//! Where roofs come from, and the verdicts that they give.

use std::fs;

use purlin_roofs::cpu_model;

use super::*;

/// The verdicts on `streams`, `computes`, `singles` and `copies`, by their first words.
fn verdicts(table: Job) -> String {
    let output = table.args(["run", "roofline", "--format", "json"]).succeed();
    let rows: Vec<serde_json::Value> = serde_json::from_str(&output.stdout).unwrap();
    let word = |name: &str| {
        let row = rows.iter().find(|row| row["name"] == name).unwrap();
        row["verdict"].as_str().unwrap_or("null").split('-').next().unwrap()
    };
    ["streams", "computes", "singles", "copies"].map(word).join(" ")
}

#[test]
fn the_roof_follows_the_precision_and_the_number_of_threads() {
    let cache = cache_with_roofs(&cpu_model());
    for (threads, expected) in [("0", "memory compute memory no"), ("1", "memory memory memory no")]
    {
        let scratch = Scratch::new();
        let job = roofline(&scratch, &[], [loops(), threads.into()]);
        let summary = job.env("PURLIN_CACHE", cache.path()).succeed().stderr;
        assert!(!summary.contains("Measuring") && summary.contains("measured on"), "{summary}");
        // Another cache: the run has its own copy.
        assert_eq!(verdicts(scratch.purlin(["table"])), expected);
        let roof = scratch.table("run", "roofs").with("name", "dram").with("threads", 2).only();
        assert_eq!((roof.real("value"), roof.text("source")), (12.5, "measured"));
    }
}

#[test]
fn flags_win_over_variables_which_win_over_the_runs_own() {
    let scratch = Scratch::new();
    roofline(&scratch, &[&PEAKS[..], &["-q", "--cache-sim", "off"]].concat(), [loops()]).succeed();
    assert_eq!(verdicts(scratch.purlin(["table"])), "memory compute compute no");
    let table = || scratch.purlin(["table"]).env("PURLIN_PEAK_BW", "1");
    assert_eq!(verdicts(table()), "memory memory memory no");
    assert_eq!(verdicts(table().args(["--peak-bw", "160"])), "compute compute compute no");

    let row = scratch.table("run", "roofline").with("name", "streams").only();
    assert_eq!((row.real("intensity"), row.real("ridge")), (0.125, 2.0));
    for column in ["dram_bytes", "dram_intensity", "roof_share"] {
        assert!(row[column].is_null(), "{row:?}");
    }
}

#[test]
fn another_models_roofs_give_no_verdict_but_a_hint() {
    let (scratch, cache) = (Scratch::new(), cache_with_roofs("Another CPU"));
    let purlin = |word| scratch.purlin([word]).env("PURLIN_CACHE", cache.path());
    let output = roofline(&scratch, &["-q"], [loops()]).env("PURLIN_CACHE", cache.path()).succeed();
    assert_eq!(output.stderr, "");
    assert_eq!(verdicts(purlin("table")), "null null null no");
    assert!(purlin("table").args(["run", "roofline"]).succeed().stderr.contains("purlin machine"));

    fs::write(scratch.join("run/roofs"), roofs_text("Another CPU")).unwrap();
    assert_eq!(verdicts(purlin("table")), "null null null no");
    let report = purlin("report").succeed().stdout;
    assert!(
        report.contains("No verdict without roofs") && report.contains("Another CPU"),
        "{report}"
    );

    let own = cache_with_roofs(&cpu_model());
    scratch.purlin(["analyze", "run"]).env("PURLIN_CACHE", own.path()).succeed();
    assert_eq!(verdicts(purlin("table")), "memory compute memory no");
}

#[test]
fn missing_roofs_are_measured_once_and_not_under_a_launcher() {
    let (scratch, cache) = (Scratch::new(), cache_with_roofs("Another CPU"));
    let job = |name| {
        let job = scratch.purlin(["roofline", "--cache-sim=off", "-o", name, "--"]).args([loops()]);
        job.env("PURLIN_CACHE", cache.path())
    };
    let rank = job("rank").env("PMI_RANK", "0").env("PMI_SIZE", "1").succeed();
    assert!(!rank.stderr.contains("Measuring"), "{rank}");
    let first = job("first").succeed();
    assert!(first.stderr.contains("Measuring") && first.stderr.contains("-bound"), "{first}");
    assert!(!job("second").succeed().stderr.contains("Measuring"));
    let roofs = scratch.table("first", "roofs");
    assert!(!roofs.is_empty() && roofs == scratch.table("second", "roofs"));
}

#[test]
fn bad_values_are_usage_errors_and_start_nothing() {
    let scratch = Scratch::new();
    let refused = |job: Job, cause: &str| {
        let output = job.run().expect_code(2);
        assert!(output.stderr.contains(cause), "{output}");
    };
    let start = |options: &[&str]| roofline(&scratch, options, ["touch", "started"]);
    for value in ["0", "-5", "inf", "nan", "fast"] {
        for flag in ["--peak-gflops", "--peak-bw", "-peak_gflops", "-peak_bw"] {
            refused(start(&[flag, value]), "above zero");
        }
        refused(start(&[]).env("PURLIN_PEAK_GFLOPS", value), "PURLIN_PEAK_GFLOPS must be");
        refused(scratch.purlin(["report", "--peak-bw", value]), "above zero");
        refused(scratch.purlin(["table", "work"]).env("PURLIN_PEAK_BW", value), "above zero");
    }
    assert_eq!(scratch.names(), [""; 0]);
}
