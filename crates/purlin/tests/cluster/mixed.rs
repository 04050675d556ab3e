//! Jobs of different programs, and jobs of which only some ranks are measured.

use crate::support::{Mpi, PURLIN, Scratch};
use crate::words;

#[test]
fn different_programs_share_a_run_and_unmeasured_ranks_are_named() {
    for mpi in Mpi::debian() {
        let scratch = Scratch::new();
        let [one, other] = ["-O0", "-O2"].map(|level| mpi.compile("ring.c", &[level]));
        let renamed = scratch.join("ocean");
        std::fs::copy(other, &renamed).unwrap();
        let measured = |program| words![PURLIN, "run", "--trace", "-o", "run", "--", program, "9"];
        let job = [
            mpi.launcher.clone(),
            [words!["-n", "1"], measured(one.clone())].concat(),
            words![":", "-n", "1", one, "9"],
            [words![":", "-n", "1"], measured(renamed)].concat(),
        ];
        scratch.job(job.concat()).env("MPIP", "").succeed();

        let sends = scratch.table("run", "mpi-sites").with("call", "MPI_Send");
        assert_eq!([0, 1, 2].map(|rank| sends.with("rank", rank).sum("calls")), [9, 0, 9]);
        let report = scratch.purlin(["report", "run"]).succeed().stdout;
        assert!(report.contains("no data from 1 of 3 ranks (1)"), "{report}");
        assert!(report.contains("ocean"), "{report}");
        assert!(scratch.table("run", "warnings").with("kind", "unmatched").is_empty());
    }
}

#[test]
fn different_programs_without_a_named_directory_still_share_one() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    for name in ["air", "ocean"] {
        std::fs::copy(mpi.compile("ring.c", &[]), scratch.join(name)).unwrap();
    }
    let part = |name| words!["-n", "1", name, "9"];
    let job = [mpi.launcher.clone(), part("./air"), words![":"], part("./ocean")].concat();
    scratch.purlin(["run", "--"]).args(job).succeed();
    assert_eq!(scratch.table("air.purlin", "mpi-ranks").len(), 2);
}
