//! `--io`: programs whose calls and bytes are known beforehand, and strace's view of them.

mod exports;
mod strace;
mod trace;

pub use exports::EXPORTS;

use std::fs;

use crate::support::{Mpi, Row, Run, Scratch, Table, compile};
use crate::words;

const INPUT: &str = "1 22\n333\n";
const OUTPUT: &str = "1 0.5\n22 11.0\n333 166.5\nok\n\n";

fn path_of(scratch: &Scratch, name: &str) -> String {
    scratch.path().canonicalize().unwrap().join(name).to_str().unwrap().into()
}

fn file(scratch: &Scratch, table: &Table, name: &str) -> Table {
    table.with("path", path_of(scratch, name))
}

fn figures(row: &Row) -> [u64; 4] {
    ["reads", "bytes_read", "writes", "bytes_written"].map(|column| row.int(column))
}

fn bytes(row: &Row) -> [u64; 2] {
    ["bytes_read", "bytes_written"].map(|column| row.int(column))
}

/// Runs `purlin WORDS` with [`INPUT`].
fn with_input(scratch: &Scratch, mode: &str, program: &std::path::Path) -> Run {
    let job = scratch.purlin(mode.split(' ')).args(words!["-q", "-o", "run", "--", program]);
    Run { output: job.input(INPUT).succeed(), directory: scratch.join("run") }
}

fn check_families(mode: &str, flags: &[&str]) {
    let scratch = Scratch::new();
    let run = with_input(&scratch, mode, &compile("io/families.c", flags));
    assert_eq!(run.output.stdout, OUTPUT);
    let table = run.table("io");
    let text = fs::metadata(scratch.join("formats")).unwrap().len();
    for (name, expected) in [
        ("plain", [2, 1207, 3, 1207]),
        ("vectored", [3, 70, 3, 70]),
        ("source", [2, 900, 1, 900]),
        ("target", [0, 0, 2, 900]),
        ("asynchronous", [0, 0, 1, 333]),
        ("blocks", [2, 8005, 2, 8005]),
        ("lines", [6, 19, 3, 19]),
        ("formats", [1001, text, 1001, text]),
    ] {
        let row = file(&scratch, &table, name).only();
        assert_eq!((figures(&row), row.int("failures")), (expected, 0), "{name}");
        assert!(row.real("time_s") > 0.0 && row.real("time_s") < 60.0, "{row:?}");
    }
    assert_eq!(bytes(&file(&scratch, &table, "characters").only()), [10001, 10001]);
    assert_eq!(bytes(&file(&scratch, &table, "unclosed").only()), [0, 77]);
    assert_eq!(figures(&table.with("path", "<stdin>").only()), [5, INPUT.len() as u64, 0, 0]);
    assert_eq!(figures(&table.with("path", "<stdout>").only()), [0, 0, 5, OUTPUT.len() as u64]);
    assert_eq!(table.len(), 12, "Purlin's own files must not show: {table:?}");

    let regions = run.table("regions").with("group", "LIBC-I/O");
    for (region, calls) in [("fprintf", 1000), ("fscanf", 1001), ("fread", 2), ("pread", 1)] {
        assert_eq!(regions.with("region", region).sum("calls"), calls, "{region}");
    }
    assert!(run.table("warnings").with("kind", "partial-io").is_empty());
}

#[test]
fn every_family_has_its_calls_and_bytes() {
    check_families("run --io", &["-O0"]);
}

#[test]
fn so_have_the_fortified_64_bit_and_inlined_forms() {
    check_families("run --io --trace", &["-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"]);
}

#[test]
fn the_translator_changes_nothing() {
    check_families("roofline --io --peak-gflops 1 --peak-bw 1", &["-O0"]);
}

#[test]
fn without_the_option_nothing_is_recorded() {
    let scratch = Scratch::new();
    let run = with_input(&scratch, "run", &compile("io/families.c", &["-O0"]));
    assert_eq!(run.output.stdout, OUTPUT);
    assert!(run.table("regions").with("group", "LIBC-I/O").is_empty());
    let table = scratch.purlin(["table", "run", "io"]).succeed();
    assert!(table.stdout.lines().count() == 1 && table.stderr.contains("--io"), "{table}");
}

#[test]
fn without_the_option_the_exports_add_nothing_to_the_counts() {
    let (scratch, program) = (Scratch::new(), compile("io/detour.c", &["-ldl"]));
    let [through_ours, direct] = ["0", "1"].map(|which| {
        scratch.purlin(words!["roofline", "-q", "-o", which, "--", program, which]).succeed();
        scratch.table(which, "work").sum("instructions")
    });
    // The loader's work differs a little from run to run.
    assert!(direct > 10_000_000 && through_ours.abs_diff(direct) < 10_000, "{through_ours}");
}

#[test]
fn a_filter_hides_the_regions_and_leaves_the_totals() {
    let scratch = Scratch::new();
    fs::write(scratch.join("filter"), "fprintf -- 0\n").unwrap();
    let run = with_input(&scratch, "run --io --filter filter", &compile("io/families.c", &["-O0"]));
    assert!(run.table("regions").with("region", "fprintf").is_empty());
    assert_eq!(file(&scratch, &run.table("io"), "formats").only().int("writes"), 1001);
}

#[test]
fn descriptors_are_followed_however_they_come_about() {
    let scratch = Scratch::new();
    let program = compile("io/descriptors.c", &[]);
    let run = scratch.measure(&["--io"], words!["sh", "-c", "exec \"$0\" 9>9", program]);
    let table = run.table("io");
    for size in [5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16] {
        let name = size.to_string();
        assert_eq!(fs::metadata(scratch.join(&name)).unwrap().len(), size);
        assert_eq!(file(&scratch, &table, &name).sum("bytes_written"), size, "{table:?}");
    }
    let halves = file(&scratch, &table, "16");
    assert_eq!(halves.iter().map(bytes).collect::<Vec<_>>(), [[0, 6], [0, 10]]);
    assert_eq!(figures(&table.with("path", "<pipe>").only()), [1, 30, 1, 30]);
    assert_eq!(figures(&table.with("path", "<socket>").only()), [0, 0, 1, 40]);
    assert_eq!(figures(&table.with("path", "<stderr>").only()), [0, 0, 1, 3]);
    let full = table.with("path", "/dev/full").only();
    assert_eq!((figures(&full), full.int("failures")), ([1, 0, 1, 0], 2));
    assert_eq!(table.sum("bytes_written"), 118 + 30 + 40 + 3, "{table:?}");
}

#[test]
fn threads_cancellation_and_signal_handlers_lose_nothing() {
    let scratch = Scratch::new();
    let run = scratch.measure(&["--io", "--trace"], [compile("io/manners.c", &["-pthread"])]);
    let table = run.table("io");
    let shared = file(&scratch, &table, "shared").only();
    assert_eq!(figures(&shared), [80_004, 400_000, 80_000, 400_000]);
    assert_eq!(bytes(&table.with("path", "<pipe>").only()), [12, 12]);
    let handled: u64 = run.output.stdout.parse().unwrap();
    assert!(handled > 0);
    assert_eq!(bytes(&file(&scratch, &table, "log").only()), [0, handled]);
    assert_eq!(figures(&file(&scratch, &table, "busy").only()), [0, 0, 200_000, 200_000]);
}

#[test]
fn a_killed_run_keeps_the_totals_of_very_many_files() {
    let scratch = Scratch::new();
    let program = compile("io/many_files.c", &[]);
    let output = scratch.purlin(words!["run", "-q", "--io", "-o", "run", program, "20500"]).run();
    let table = scratch.table("run", "io");
    assert_eq!(scratch.table("run", "processes").only()["ending"], "signal 9", "{output}");
    assert_eq!((table.len(), table.sum("bytes_written")), (20_001, 41_000));
    assert_eq!(figures(&file(&scratch, &table, "*").only()), [0, 0, 500, 1000]);
    assert_eq!(scratch.table("run", "warnings").with("kind", "partial-io").len(), 1);
}

#[test]
fn fortran_shows_up_in_the_table_and_the_reports() {
    let scratch = Scratch::new();
    let program = compile("io/records.f90", &[]);
    let summary = scratch.purlin(words!["run", "--io", "-o", "run", program]).succeed().stderr;
    let table = scratch.table("run", "io");
    assert_eq!(bytes(&file(&scratch, &table, "binary").only()), [8000, 8000]);
    assert_eq!(bytes(&file(&scratch, &table, "text").only()), [0, 1000]);
    for text in [summary, scratch.purlin(["report", "run"]).succeed().stdout] {
        assert!(text.contains("2 files") && text.contains("/binary"), "{text}");
    }
}

#[test]
fn cxx_streams_show_up() {
    let scratch = Scratch::new();
    let table = with_input(&scratch, "run --io", &compile("io/streams.cc", &[])).table("io");
    assert_eq!(bytes(&file(&scratch, &table, "numbers").only()), [9, 9]);
    // `cin` reads each byte that it peeks at twice.
    assert_eq!(bytes(&table.with("path", "<stdin>").only()), [9, 0]);
    assert_eq!(bytes(&table.with("path", "<stdout>").only()), [0, 9]);
}

#[test]
fn mpi_io_shows_its_files_and_none_of_the_librarys() {
    for mpi in Mpi::debian() {
        let scratch = Scratch::new();
        let run = scratch.measure(&["--io"], mpi.launch(2, mpi.compile("io/collective.c", &[])));
        let table = run.table("io");
        for rank in 0..2 {
            let row = file(&scratch, &table, "data").with("rank", rank).only();
            assert_eq!(bytes(&row), [400, 4000], "{}", mpi.name);
        }
        assert_eq!(table.sum("bytes_written"), 8000, "{}: {table:?}", mpi.name);
        assert!(table.with("path", "<socket>").is_empty(), "{}: {table:?}", mpi.name);
    }
}

#[test]
fn a_function_that_only_shares_a_name_is_left_alone() {
    let library = compile("io/namesake.c", &["-DLIBRARY", "-shared", "-fPIC"]);
    let program = compile("io/namesake.c", &[library.to_str().unwrap()]);
    assert!(Scratch::new().measure(&["--io"], [program]).table("regions").is_empty());
}
