//! Real jobs on three hosts that are made of namespaces.

use std::fs;

use super::skew::{self, SKEWS};
use super::{is_root_or_skips, messages_and_reversed, seconds};
use crate::support::{Mpi, Output, PURLIN, Scratch, Table, require_program, source};
use crate::words;

/// Each with a rank on each node.
const OPEN_MPI: &str = "mpirun.openmpi --allow-run-as-root --host node1,node2,node3 --bind-to none \
    --mca plm_rsh_agent $PWD/remote --mca plm_rsh_no_tree_spawn 1 --mca mpi_yield_when_idle 1 \
    --mca pml ob1 --mca btl self,tcp --mca osc ^ucx";
const MPICH: &str = "mpirun.mpich -hosts node1,node2,node3 -launcher rsh -launcher-exec $PWD/remote \
    -genv UCX_TLS self,tcp";
const ROUNDS: u64 = 12;

/// Runs a shell script on the head, with `$PURLIN` and `$LATE`.
fn on_cluster(scratch: &Scratch, mpi: &Mpi, flags: &[&str], script: &str) -> Output {
    require_program("ip", "iproute2");
    let job = scratch.job(words!["sh", source("cluster/hosts.sh"), "sh", "-ec", script]);
    let job = job.env("PURLIN", PURLIN).env("LATE", mpi.compile("cluster/late.c", flags));
    let job = job.limit(std::time::Duration::from_secs(60));
    job.env("HOME", scratch.path()).env_remove("PURLIN_CACHE").alone().succeed()
}

/// The greatest relative error of the planted waits.
fn error_of(waits: &Table, output: &Output) -> f64 {
    let lines = output.stdout.lines().filter_map(|line| line.strip_prefix("waited "));
    let errors = lines.take(3).flat_map(|line| {
        let words = Vec::from_iter(line.split(' ').map(|word| word.parse::<f64>().unwrap()));
        let own = waits.with("rank", words[0] as u64);
        let kinds = [("collective", words[1]), ("late-sender", words[2])];
        let planted = kinds.into_iter().filter(|&(_, planted)| planted > 0.1);
        Vec::from_iter(
            planted.map(|(kind, it)| (seconds(&own.with("kind", kind)) / it - 1.0).abs()),
        )
    });
    let errors = Vec::from_iter(errors);
    assert_eq!(errors.len(), 3, "{output}");
    errors.into_iter().fold(0.0, f64::max)
}

fn assert_aligns(scratch: &Scratch, output: &Output) {
    let ranks = scratch.table("run", "processes").filter(|row| !row["rank"].is_null());
    assert_eq!(Vec::from_iter(ranks.iter().map(|it| it.text("host"))), SKEWS.map(|it| it.0));
    skew::inject(&scratch.join("run"));

    let waits = scratch.table("run", "waits");
    assert!(error_of(&waits, output) < 0.1, "{waits:?}\n{output}");
    assert_eq!(messages_and_reversed(&scratch.join("run")), [ROUNDS, 0]);
    let (clocks, warnings) = (scratch.table("run", "clocks"), scratch.table("run", "warnings"));
    for (node, hours, _) in SKEWS {
        let row = clocks.with("host", node).only();
        assert!((row.real("offset_s") - hours * 3600.0).abs() < 0.01, "{clocks:?}");
        assert!(row.real("uncertainty_s") < 0.05, "{clocks:?}");
    }
    let harmless = ["clock-uncertainty", "no-debug-info"];
    assert!(warnings.iter().all(|row| harmless.contains(&row.text("kind"))), "{warnings:?}");
    assert!(scratch.table("run", "jobs").with("ranks", 3).only().real("wall_s") < 60.0);

    let table = scratch.purlin(["table", "run", "waits", "--format", "json"]);
    let unaligned = Table::parse(&table.env("PURLIN_NO_ALIGN", "1").succeed());
    assert!(error_of(&unaligned, output) > 0.5, "{unaligned:?}");
}

#[test]
fn open_mpi_on_three_hosts_with_wrong_clocks() {
    if is_root_or_skips() {
        let scratch = Scratch::new();
        let flags =
            ["--cflags", "--libs"].map(|it| scratch.purlin(["config", it]).succeed().stdout);
        let flags = flags.iter().flat_map(|text| text.split_whitespace()).chain(["-DVTRACE"]);
        let script = format!("{OPEN_MPI} $PURLIN run --trace -o run -- $LATE");
        let output = on_cluster(&scratch, &Mpi::open_mpi(), &Vec::from_iter(flags), &script);
        assert_aligns(&scratch, &output);
    }
}

#[test]
fn mpich_on_three_hosts_loads_the_library_that_the_head_unpacked() {
    if is_root_or_skips() {
        let scratch = Scratch::new();
        let script = format!("$PURLIN run -q --trace -o run -- {MPICH} $LATE");
        assert_aligns(&scratch, &on_cluster(&scratch, &Mpi::mpich(), &[], &script));
    }
}

#[test]
fn a_killed_jobs_scratch_is_collected_on_each_host_and_analysed_across_them() {
    if !is_root_or_skips() {
        return;
    }
    let scratch = Scratch::new();
    let script = format!(
        "{OPEN_MPI} $PURLIN run --trace --scratch local -o run -- $LATE die || true
        $PURLIN table run warnings > before
        {OPEN_MPI} $PURLIN collect run
        {OPEN_MPI} sh -c 'ls local | grep purlin-scratch || true' > left
        {OPEN_MPI} $PURLIN analyze run"
    );
    let output = on_cluster(&scratch, &Mpi::open_mpi(), &[], &script);
    let read = |name| fs::read_to_string(scratch.join(name)).unwrap();
    assert!(read("before").contains("run `purlin collect` there"), "{}", read("before"));
    assert_eq!(read("left"), "");
    assert!(!output.stderr.contains("one process does all"), "{output}");
    let sites = scratch.table("run", "mpi-sites").with("call", "MPI_Allreduce");
    assert_eq!(sites.sum("calls"), 3 * ROUNDS);
    assert!(error_of(&scratch.table("run", "waits"), &output) < 0.1, "{output}");
}

#[test]
fn a_late_receiver_is_no_wrong_clock_and_an_abort_ends_all_hosts_then() {
    if !is_root_or_skips() {
        return;
    }
    let scratch = Scratch::new();
    let script = format!("$PURLIN run -q --trace -o run -- sh -c \"{MPICH} $LATE abort; true\"");
    on_cluster(&scratch, &Mpi::mpich(), &[], &script);
    assert!(scratch.table("run", "jobs").with("ranks", 3).only().real("wall_s") < 60.0);
    let waited = seconds(&scratch.table("run", "waits").with("kind", "late-receiver"));
    assert!(waited > 0.7 * ROUNDS as f64 * 0.04, "{waited}");
    assert!(scratch.table("run", "clocks").with("host", "head").only()["offset_s"].is_null());
}

#[test]
#[ignore = "starts Slurm: cargo test -p purlin --test main slurm -- --ignored"]
fn slurm_starts_both_libraries_inside_and_outside_purlin() {
    for program in ["slurmctld", "slurmd", "srun", "munged"] {
        require_program(program, "munge slurm-client slurmctld slurmd");
    }
    let open_mpi = "export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_osc=^ucx \
        OMPI_MCA_mpi_yield_when_idle=1; export SLURM_MPI_TYPE=pmix";
    let mpich = "export UCX_TLS=self,tcp SLURM_MPI_TYPE=pmi2";
    let starts =
        ["srun -N 3 $PURLIN run --trace -o run --", "$PURLIN run --trace -o run -- srun -N 3"];
    for (mpi, settings) in [(Mpi::open_mpi(), open_mpi), (Mpi::mpich(), mpich)] {
        for start in starts.into_iter().filter(|_| is_root_or_skips()) {
            let (scratch, slurm) = (Scratch::new(), source("cluster/slurm.sh"));
            let job = format!("{settings}; {start} $LATE; srun -N 3 $PURLIN analyze run");
            let script = format!("sh {} sh -ec '{job}'", slurm.display());
            let output = on_cluster(&scratch, &mpi, &[], &script);
            assert!(!output.stderr.contains("one process does all"), "{output}");
            assert_aligns(&scratch, &output);
        }
    }
}
