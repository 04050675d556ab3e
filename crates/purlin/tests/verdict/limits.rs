//! Verdicts, findings and the plot with the cache model, on kernels whose limits are known.

use std::fs;

use purlin_roofs::cpu_model;

use super::*;
use crate::support::{Mpi, Row, Table, line_of, require_file, require_program, source};
use crate::words;

const LIMITS: &str = "verdict/limits.c";
const STREAMS: &str = "traffic/kernels.c";
const FLAGS: [&str; 3] = ["-O2", "-fno-tree-vectorize", "-lm"];
const SAMPLED: [&str; 2] = ["--cache-sim", "sampled"];

/// Made-up roofs in a real machine's proportions, and so low that a loaded one reaches a fifth.
pub fn cache_with_all_roofs() -> TempDir {
    let mut text = format!("purlin-roofs 1\ncpu {}\n", cpu_model());
    let widths = [("-scalar", 4), ("-128", 8), ("-256", 16), ("-512", 32), ("", 32)];
    for threads in [1, 2] {
        for (ending, gflops) in widths {
            text += &format!("roof fp64{ending} {threads} {} GFLOP/s\n", threads * gflops);
        }
        for (level, rate) in [("l1", 100), ("l2", 60), ("l3", 50), ("dram", 12)] {
            text += &format!("roof {level} {threads} {} GB/s\n", threads * rate);
        }
        text += &format!("roof fp32 {threads} {} GFLOP/s\n", threads * 64);
    }
    let cache = TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    Machine::from_text(&(text + "end\n")).unwrap().store(cache.path()).unwrap();
    cache
}

/// The sizes of this machine's caches, from L1 on.
pub fn cache_bytes() -> Vec<u64> {
    let read = |index, name| {
        fs::read_to_string(format!("/sys/devices/system/cpu/cpu0/cache/index{index}/{name}"))
    };
    let caches = (0..).map_while(|index| read(index, "type").ok().zip(read(index, "size").ok()));
    let data = caches.filter(|(kind, _)| kind.trim() != "Instruction");
    data.map(|(_, size)| 1024 * size.trim().trim_end_matches('K').parse::<u64>().unwrap()).collect()
}

struct Judged {
    scratch: Scratch,
    summary: String,
    rows: Table,
}

impl Judged {
    fn of(options: &[&str], command: impl IntoIterator<Item: AsRef<OsStr>>) -> Judged {
        Judged::run(options, command, |job| job)
    }

    fn run(
        options: &[&str],
        command: impl IntoIterator<Item: AsRef<OsStr>>,
        how: fn(Job) -> Job,
    ) -> Judged {
        let (scratch, cache) = (Scratch::new(), cache_with_all_roofs());
        let job = roofline(&scratch, options, command).env("PURLIN_CACHE", cache.path());
        let job = job.env("OPENBLAS_NUM_THREADS", "1").env("OMP_NUM_THREADS", "2");
        let summary = how(job).succeed().stderr;
        assert!(summary.lines().count() <= 24, "{summary}");
        Judged { rows: scratch.table("run", "roofline"), scratch, summary }
    }

    fn function(&self, name: &str) -> Row {
        self.rows.with("scope", "function").with("name", name).only()
    }

    fn finding(&self, kind: &str) -> Row {
        self.scratch.table("run", "findings").with("kind", kind).only()
    }

    fn shows(&self, words: &[&str]) {
        assert!(has_line(&self.summary, words), "no {words:?} in {}", self.summary);
    }
}

fn triad(options: &[&str], bytes: u64, rounds: &str) -> Judged {
    Judged::of(options, words![compile(STREAMS, &["-O2"]), "triad", bytes.to_string(), rounds])
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found / expected - 1.0).abs() <= tolerance, "{found} is not {expected}");
}

#[test]
fn a_triad_beyond_the_last_level_is_memory_bound_and_the_plot_has_it() {
    let run = triad(&SAMPLED, 2 * cache_bytes().last().unwrap(), "1.5s");
    let row = run.rows.with("function", "triad").with("kernel", true).only();
    let line = line_of(STREAMS, "the triad's loop");
    assert!(row["scope"] == "loop" && row["line"] == line && row["roof"] == "dram", "{row:?}");
    assert!(row["verdict"] == "memory-bound" && row["judged_by"] == "time", "{row:?}");
    assert_eq!(run.function("triad")["verdict"], "memory-bound");
    assert_near(row.real("dram_intensity"), 2.0 / 32.0, 0.1);
    assert_near(row.real("dram_bw") * 1e9 * row.real("time_s"), row.int("dram_bytes") as f64, 1e-6);
    assert_near(row.real("roof_share"), row.real("dram_bw") / 12.0, 1e-6);
    run.shows(&["memory-bound", "% DRAM", "triad", &format!("kernels.c:{line}")]);
    let finding = run.finding("memory-bound");
    assert!(finding["line"] == line && finding.text("text").contains("DRAM bandwidth"));
    assert!(finding.real("gain_s") < row.real("time_s"), "{finding:?}");

    let report = run.scratch.purlin(["report", "run"]).succeed().stdout;
    assert!(has_line(&report, &["A triad", "GFLOP/s", "at DRAM"]), "{report}");
    let plot = plot_of(&run.scratch);
    let dot = &plot["dots"][row.text("name")];
    assert_near(dot[0].as_f64().unwrap(), row.real("dram_intensity"), 0.01);
    assert_near(dot[1].as_f64().unwrap(), row.real("gflops"), 0.01);
    for roof in ["l1", "l2", "l3", "dram", "fp64-scalar", "fp64-256"] {
        assert!(plot["roofs"].as_array().unwrap().contains(&roof.into()), "{plot}");
    }
}

fn plot_of(scratch: &Scratch) -> serde_json::Value {
    scratch.purlin(["report", "run", "--format", "svg", "-o", "plot.svg"]).succeed();
    let text = fs::read_to_string(scratch.join("plot.svg")).unwrap();
    assert!(["href", "url(", "<script"].iter().all(|word| !text.contains(word)), "{text}");
    let reader = words![require_program("python3", "python3"), source("verdict/read_svg.py")];
    serde_json::from_str(&scratch.job(reader).args(["plot.svg"]).succeed().stdout).unwrap()
}

#[test]
fn a_triad_inside_l2_is_cache_bound_and_peaks_alone_do_not_say_otherwise() {
    let run = triad(&SAMPLED, cache_bytes()[1] / 6, "1s");
    let row = run.function("triad");
    assert!(row["verdict"] == "cache-bound" && row["roof"] == "l2", "{row:?}");
    let findings = run.scratch.table("run", "findings");
    assert!(findings.iter().all(|row| row["kind"] == "descheduled"), "{}", run.summary);

    let table = run.scratch.purlin(["table", "run", "roofline", "--format", "json"]).args(PEAKS);
    let row = Table::parse(&table.succeed()).with("name", "triad").only();
    assert!(row["verdict"].is_null() && row["roof_share"].is_null(), "{row:?}");
}

#[test]
fn other_caches_and_the_full_model_judge_by_traffic_alone() {
    let run =
        triad(&["--cache-sim", "full", "--caches", "L1=8K:8,L2=16K:8,L3=32K:8"], 1 << 16, "99");
    let row = run.function("triad");
    assert!(row["verdict"] == "memory-bound" && row["judged_by"] == "traffic", "{row:?}");
    for column in ["time_s", "gflops", "dram_bw", "roof_share", "speedup"] {
        assert!(row[column].is_null(), "{row:?}");
    }
    assert_near(row.real("roof_gflops"), 12.0 * 2.0 / 32.0, 0.02);
    run.shows(&["chosen caches"]);
}

/// The flags that link the OpenBLAS which has threads of its own.
pub fn openblas() -> [String; 2] {
    let folder = require_file("/usr/lib/x86_64-linux-gnu/openblas-pthread", "libopenblas0-pthread");
    ["{}/libopenblas.so.0", "-Wl,-rpath,{}"]
        .map(|flag| flag.replace("{}", folder.to_str().unwrap()))
}

#[test]
fn dgemm_is_compute_bound() {
    let [library, path] = openblas();
    let run = Judged::of(&SAMPLED, words![compile("verdict/dgemm.c", &[&library, &path]), "2000"]);
    let (program, kernel) = (&run.rows[0], &run.rows.with("scope", "function")[0]);
    assert_near(program.int("flops") as f64, 2.0 * 2000_f64.powi(3), 0.01);
    assert!(kernel.real("flops_share") > 0.9, "{kernel:?}");
    assert!([program, kernel].iter().all(|row| row["verdict"] == "compute-bound"), "{kernel:?}");
}

#[test]
fn a_pointer_chase_is_latency_bound() {
    let bytes = (4 * cache_bytes().last().unwrap()).to_string();
    let run = Judged::of(&SAMPLED, words![compile(LIMITS, &FLAGS), "chase", "1.5", bytes]);
    let row = run.function("chase");
    assert!(row["verdict"] == "latency-bound" && row.real("speedup") > 5.0, "{row:?}");
    assert_eq!(run.finding("latency-bound")["line"], line_of(LIMITS, "/* chases */"));
}

#[test]
fn scalar_code_is_told_and_a_serial_phase_has_one_threads_roofs() {
    let program = compile(LIMITS, &[&FLAGS[..], &["-fopenmp"]].concat());
    let run = Judged::run(&SAMPLED, words![program, "phases", "0.8"], Job::alone);
    let (serial, parallel) = (run.function("gaussians"), run.function("scalar"));
    assert_eq!([serial.int("threads"), parallel.int("threads")], [1, 2]);
    assert!(parallel["verdict"] == "compute-bound" && parallel["roof"] == "fp64-scalar");
    assert_near(parallel.real("roof_share"), parallel.real("gflops") / 8.0, 1e-6);
    let findings = run.scratch.table("run", "findings").with("kind", "scalar-code");
    let finding = findings.with("function", "scalar").only();
    assert!(finding.text("text").contains("but scalar: vectors could give up to 8 ×"));
    assert_eq!(finding["line"], line_of(LIMITS, "/* computes */"));
}

#[test]
fn random_numbers_in_a_small_buffer_are_memory_bound_only_at_the_core() {
    let command = || words![compile(LIMITS, &FLAGS), "gaussians", "0.6"];
    let off = Judged::of(&["--cache-sim", "off"], command()).function("gaussians");
    assert!(off["verdict"] == "memory-bound" && off["judged_by"] == "core", "{off:?}");
    assert!(off.real("time_s") > 0.05 && off["dram_bytes"].is_null(), "{off:?}");
    let run = Judged::of(&SAMPLED, command());
    assert!(run.rows[0].int("dram_bytes") < run.rows[0].int("bytes") / 20, "{}", run.summary);
    assert!(run.rows[0]["verdict"] != "memory-bound", "{}", run.summary);
    assert!(run.function("gaussians")["verdict"] != "memory-bound", "{}", run.summary);
}

#[test]
fn an_imbalance_comes_before_a_greater_gain_from_vectors() {
    let mpi = Mpi::open_mpi();
    let program = mpi.compile(LIMITS, &[&FLAGS[..], &["-DWITH_MPI"]].concat());
    let command = mpi.launch(2, program).into_iter().chain(words!["-", "1.5"]);
    let run = Judged::run(&SAMPLED, command, Job::alone);
    let findings = run.scratch.table("run", "findings");
    assert_eq!(findings[findings.len() - 1]["kind"], "scalar-code");
    if ["descheduled", "shared-core"].iter().any(|&kind| !findings.with("kind", kind).is_empty()) {
        return eprintln!("skipped the rest: other work took the ranks' CPUs");
    }
    assert!(run.finding("scalar-code").real("gain_s") > run.finding("imbalance").real("gain_s"));
    run.shows(&["Rank 1 arrives late"]);
}

#[test]
fn the_plot_keeps_names_as_text_and_needs_counted_work() {
    let (scratch, name) = (Scratch::new(), "</text><a>&\"");
    let options = [&PEAKS[..], &["-q", "--cache-sim", "off"]].concat();
    roofline(&scratch, &options, words![compile(LIMITS, &FLAGS), "scalar", "0.01", name]).succeed();
    let texts = plot_of(&scratch)["texts"].take();
    assert!(texts[0].as_str().unwrap().contains(name), "{texts}");

    let uncounted = scratch.measure(&[], [loops()]).directory;
    let refusal = scratch.purlin(words!["report", uncounted, "--format", "svg"]).run();
    assert!(refusal.expect_code(1).stderr.contains("purlin roofline"));
}
