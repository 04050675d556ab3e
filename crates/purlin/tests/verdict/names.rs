//! The table `work`: whose function an instruction is put to.

use std::fs;

use super::*;
use crate::support::{Mpi, line_of, require_program};
use crate::words;

#[test]
fn each_function_has_its_own_flops_by_precision_and_width() {
    let scratch = Scratch::new();
    roofline(&scratch, &["-q"], [loops()]).succeed();
    let work = scratch.table("run", "work");
    for (function, flops, columns, data_bytes) in [
        ("streams", 2, ["flops_fp64", "flops_128"], 16),
        ("computes", 24, ["flops_fp64", "flops_scalar"], 8),
        ("singles", 24, ["flops_fp32", "flops_128"], 8),
    ] {
        let row = work.with("function", function).only();
        assert_eq!(row.int("flops"), flops * TRIPS, "{row:?}");
        assert_eq!(columns.map(|name| row.int(name)), [flops * TRIPS; 2], "{row:?}");
        assert_eq!(row.int("bytes") - row.int("stack_bytes"), data_bytes * TRIPS, "{row:?}");
        assert!(row["kind"] == "program" && row["partial"] == false, "{row:?}");
    }
    let generated = work.with("function", "[generated]").only();
    assert!(generated["module"].is_null() && generated["flops"] == 1, "{generated:?}");
    assert!(!work.with("function", "[plt]").is_empty());
    assert!(work.with("function", "[vdso]").sum("instructions") > 0);
    assert!(work.with("flops", 7).only().text("function").starts_with("loops+0x"));
    assert_eq!(scratch.table("run", "warnings").len(), 0);

    let row = scratch.table("run", "roofline").with("name", "streams").only();
    assert_eq!(row.int("line"), line_of(LOOPS, "void streams"));
}

#[test]
fn stripped_functions_stay_apart_under_the_addresses_that_nm_gives() {
    let scratch = Scratch::new();
    scratch.job(words![require_program("strip", "binutils"), "-o", "app", loops()]).succeed();
    roofline(&scratch, &["-q"], ["./app"]).succeed();
    let work = scratch.table("run", "work");
    let symbols = scratch.job(words!["nm", loops()]).succeed().stdout;
    for (function, flops) in [(" streams", 2), (" computes", 24), (" singles", 24)] {
        let line = symbols.lines().find(|line| line.ends_with(function)).unwrap();
        let name = format!("app+{:#x}", u64::from_str_radix(&line[..16], 16).unwrap());
        assert_eq!(work.with("function", name).only().int("flops"), flops * TRIPS);
    }
}

#[test]
fn names_outlive_the_binary_once_stored_and_never_come_from_another() {
    let scratch = Scratch::new();
    fs::copy(loops(), scratch.join("app")).unwrap();
    roofline(&scratch, &["-q"], ["./app"]).succeed();
    scratch.purlin(["analyze", "run"]).succeed();
    let before = scratch.table("run", "work");
    fs::copy(compile("hello.c", &[]), scratch.join("app")).unwrap();
    assert_eq!(scratch.table("run", "work"), before);

    fs::write(scratch.join("run/functions"), "damaged").unwrap();
    let own = scratch.table("run", "work").filter(|row| row["module"].to_string().contains("/app"));
    assert_eq!((own.only().text("function"), own.sum("flops")), ("[unknown]", FLOPS + 7));
    assert_eq!(scratch.table("run", "warnings").with("kind", "stale-binary").len(), 1);
}

#[test]
fn work_in_mpi_stays_out_of_the_programs() {
    for mpi in Mpi::debian() {
        let scratch = Scratch::new();
        let job = mpi.launch(2, mpi.compile(LOOPS, &["-DWITH_MPI"]));
        let summary = roofline(&scratch, &PEAKS, job).alone().succeed().stderr;
        let work = scratch.table("run", "work");
        let (own, in_mpi) = (work.with("kind", "program"), work.with("kind", "mpi"));
        assert!(in_mpi.sum("flops") >= 100_000, "the reduction is missing");
        assert!(own.iter().all(|row| !row["module"].to_string().contains("/libmpi")));
        let program = scratch.table("run", "roofline").with("scope", "program").only();
        assert_eq!(program.int("flops"), own.sum("flops"));
        assert!(own.sum("flops").abs_diff(2 * FLOPS) < 10_000, "{program:?}");
        assert_eq!(program.int("mpi_instructions"), in_mpi.sum("instructions"));
        for text in ["Roofline", "computes", "instructions in MPI", "Time in MPI", "MPI_Allreduce"]
        {
            assert!(summary.contains(text), "no {text:?} in {summary}");
        }
        assert!(summary.lines().count() <= 24, "{summary}");
    }
}

#[test]
fn work_in_the_openmp_runtime_stays_out_of_the_programs() {
    let scratch = Scratch::new();
    let job = roofline(&scratch, &["-q"], [compile(LOOPS, &["-fopenmp"])]);
    job.env("OMP_NUM_THREADS", "2").succeed();
    let work = scratch.table("run", "work");
    let runtime = work.with("kind", "openmp");
    assert_eq!(runtime, work.filter(|row| row["module"].to_string().contains("libgomp")));
    let rows = scratch.table("run", "roofline");
    let program = rows.with("scope", "program").only();
    assert!(!runtime.is_empty() && program["openmp_instructions"] == runtime.sum("instructions"));
    assert_eq!(program.int("instructions"), work.sum("instructions") - runtime.sum("instructions"));
    for scope in ["thread", "function"] {
        assert_eq!(rows.with("scope", scope).sum("bytes"), program.int("bytes"));
    }
    assert_eq!(rows.with("thread", 1).only().int("flops"), FLOPS);
}
