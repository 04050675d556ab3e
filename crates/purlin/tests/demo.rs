//! `purlin demo` measures real workloads, whose counts follow from their sources.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Mpi, Scratch};
use crate::verdict::cache_with_all_roofs;

const STEPS: u64 = 1000;

#[test]
fn the_built_in_workload_needs_no_mpi_and_no_compiler() {
    let scratch = Scratch::new();
    let cache = cache_with_all_roofs();
    let demo = scratch.purlin(["demo"]).env("PURLIN_CACHE", cache.path());
    let output = demo.env("PATH", "/nowhere").alone().succeed();
    for text in ["stand-in", "MPI_Recv", "exchange_halo", "heat.rs:", "With mpicc in PATH"] {
        assert!(output.stdout.contains(text), "no {text:?} in {output}");
    }
    assert_eq!(output.stderr, "");
    assert_eq!(scratch.names(), ["demo-roofline.purlin", "demo.purlin"]);

    let loops = scratch.table("demo-roofline.purlin", "roofline");
    for (name, flops, verdict) in [
        ("rescale", 2 * 24 * (1 << 25), "memory-bound"),
        ("iterate", 3 * 1000 * (1 << 21), "compute-bound"),
    ] {
        let row = loops.with("name", name).only();
        assert_eq!((row.int("flops"), row.text("verdict")), (flops, verdict));
        let shows = |line: &str| line.contains(name) && line.contains(verdict);
        assert!(output.stdout.lines().any(shows), "{output}");
    }

    // The workload's files are gone by now.
    let sends = scratch.table("demo.purlin", "mpi-sites").with("call", "MPI_Send");
    let sends = sends.with("rank", 1).only();
    assert_eq!((sends.int("calls"), sends.int("bytes_sent")), (STEPS, 8 * STEPS));
    assert!(sends.text("function").ends_with("exchange_halo"), "{sends:?}");
    let hottest = &scratch.table("demo.purlin", "hotspot-functions")[0];
    assert_eq!((hottest.text("function"), hottest.int("max_rank")), ("heat::diffuse", 1));
    let line = format!("heat.rs:{}", hottest.int("line"));
    let shows = |row: &str| row.contains("heat::diffuse  ") && row.ends_with(&line);
    assert!(output.stdout.lines().any(shows), "{output}");
    assert_eq!(scratch.table("demo.purlin", "messages").sum("messages"), 2 * STEPS);
    assert_eq!(scratch.table("demo.purlin", "processes").with("ending", "exit 0").len(), 2);
    let finding = scratch.table("demo.purlin", "findings").with("kind", "imbalance").only();
    assert!(
        finding.int("rank") == 1 && finding.text("function").ends_with("diffuse"),
        "{finding:?}"
    );
    assert!(output.stdout.contains("Rank 1 arrives late"), "{output}");
    assert_eq!(scratch.table("demo.purlin", "warnings").len(), 0);
}

#[test]
fn with_mpicc_the_same_result_comes_from_a_real_mpi() {
    for mpi in Mpi::debian() {
        let scratch = Scratch::new();
        let bin = scratch.join("bin");
        fs::create_dir(&bin).unwrap();
        symlink(&mpi.compilers[0], bin.join("mpicc")).unwrap();
        symlink(&mpi.launcher[0], bin.join("mpirun")).unwrap();
        // MPICH's launcher looks for this beside itself.
        symlink("/usr/bin/hydra_pmi_proxy", bin.join("hydra_pmi_proxy")).unwrap();
        let path = format!("{}:/usr/bin:/bin", bin.display());
        let cache = cache_with_all_roofs();
        let demo = scratch.purlin(["demo", "-o", "out"]).env("PURLIN_CACHE", cache.path());
        let output = demo.env("PATH", path).succeed();

        assert!(output.stdout.contains(&format!("on {}.", mpi.name)), "{output}");
        let results: Vec<_> = output.stdout.lines().filter(|l| l.starts_with("heat: ")).collect();
        assert!(matches!(results[..], [built_in, real] if built_in == real), "{output}");
        let waits = scratch.table("out-mpi", "mpi-sites").with("call", "MPI_Waitall");
        assert_eq!(waits.with("function", "exchange_halo").sum("calls"), 2 * STEPS);
    }
}
