//! A linked program that is started on its own, and VampirTrace's variables.

use std::fs;

use super::{assert_paths, build_by_hand, config, processes, wrapper};
use crate::cli_run::assert_one_message;
use crate::support::{Job, Mpi, Scratch, source};
use crate::words;

fn with_plain_program() -> Scratch {
    let scratch = Scratch::new();
    wrapper(&scratch, "vtcc", "user/plain.c", &[]).succeed();
    scratch
}

/// The `calls` of a region in a flat profile.
fn calls_in(profile: &str, region: &str) -> Vec<u64> {
    let lines = profile.lines().filter(|line| line.ends_with(&format!("  {region}")));
    lines.map(|line| line.split_whitespace().nth(2).unwrap().parse().unwrap()).collect()
}

#[test]
fn how_it_was_built_and_started_decides_whose_defaults_hold() {
    let scratch = with_plain_program();
    let compile = words!["gcc", "-Wl,--as-needed", "-o", "linked", source("user/plain.c")];
    scratch.job(&compile).args(config(&scratch, &["--libs"])).succeed();
    scratch.job(&compile).args(["-o", "bare"]).succeed();
    let check = |job: Job, directory: &str, expected: bool| {
        job.succeed();
        let image = processes(&scratch.join(directory)).remove(0).image;
        assert_eq!((image.vampirtrace, image.trace), (expected, expected), "{directory}");
    };
    check(scratch.job(["./a.out"]), "a.out.purlin", true);
    check(scratch.job(["./a.out"]).env("PURLIN_OUTPUT", "placed"), "placed", true);
    check(scratch.job(["./a.out"]).env("PURLIN_VAMPIRTRACE", "0"), "a.out.2.purlin", false);
    check(scratch.purlin(["run", "-q", "-o", "run", "./a.out"]), "run", false);
    check(scratch.job(["./linked"]), "linked.purlin", true);
    check(scratch.job(["./linked"]).env("PURLIN_OUTPUT", "steered"), "steered", false);
    check(scratch.job(["./linked"]).env("MPIP", "-k 2"), "linked.2.purlin", false);
    let preloaded = scratch.job(["./bare"]).env("LD_PRELOAD", scratch.runtime_library());
    check(preloaded, "bare.purlin", false);
    check(scratch.purlin(["vtrun", "./bare"]), "bare.2.purlin", true);

    assert_paths(&scratch.table("a.out.purlin", "calltree"), &[("main", 1), ("main;rest", 5)]);
    let prefix = processes(&scratch.join("a.out.purlin")).remove(0).image.prefix;
    assert_eq!(*prefix, *scratch.join("a").as_os_str().as_encoded_bytes());
}

#[test]
fn variables_place_and_number_the_run_and_its_profile() {
    let scratch = with_plain_program();
    let run = |unique: &str| {
        let job = scratch.job(["./a.out"]).env("VT_MODE", "stat").env("VT_FILE_UNIQUE", unique);
        let job =
            job.env("VT_UNIFY", "no").env("TOP", scratch.path()).env("VT_PFORM_GDIR", "${TOP}/out");
        assert_eq!(job.env("VT_FILE_PREFIX", "job").succeed().stderr, "");
    };
    ["yes", "yes", "7"].into_iter().for_each(run);
    // Its profile keeps the number taken.
    fs::remove_dir_all(scratch.join("out/job.purlin")).unwrap();
    run("yes");
    let listed = scratch.job(["ls", "out"]).env("LC_ALL", "C").succeed().stdout;
    let expected = "job.prof.txt job_1.prof.txt job_1.purlin job_2.prof.txt job_2.purlin \
        job_7.prof.txt job_7.purlin";
    assert_eq!(Vec::from_iter(listed.lines()), Vec::from_iter(expected.split(' ')));
}

#[test]
fn stat_prints_the_profile_after_the_programs_output_however_it_was_started() {
    let scratch = with_plain_program();
    let starts = [
        scratch.job(["./a.out"]),
        scratch.purlin(["run", "-q", "./a.out"]),
        scratch.purlin(["vtrun", "sh", "-c", "./a.out; true"]),
    ];
    for job in starts {
        let output = job.env("VT_MODE", "STAT").succeed();
        let stored = fs::read_to_string(scratch.join("a.prof.txt")).unwrap();
        assert_eq!(output.stdout, format!("ok\n{stored}"));
        assert_eq!((calls_in(&stored, "rest"), calls_in(&stored, "main")), (vec![5], vec![1]));
        fs::remove_file(scratch.join("a.prof.txt")).unwrap();
    }
    assert!(!processes(&scratch.join("a.out.purlin"))[0].image.trace);

    scratch.job(["./a.out", "own"]).env("VT_MODE", "TRACE:STAT").succeed();
    assert_eq!(fs::read_to_string(scratch.join("own")).unwrap(), "ok\n");
    assert!(scratch.join("a.prof.txt").exists());
}

#[test]
fn a_job_has_one_profile_and_one_warning_for_each_variable() {
    let (scratch, mpi) = (Scratch::new(), Mpi::open_mpi());
    build_by_hand(&scratch, "vtcc", "user/ranks.c", &["-vt:cc", "mpicc.openmpi"]);
    let inside = [mpi.launch(3, crate::support::PURLIN), words!["vtrun", "-mpi", "./app"]].concat();
    for command in [mpi.launch(3, "./app"), inside] {
        let job = scratch.job(command).env("VT_MODE", "STAT").env("VT_FILE_UNIQUE", "yes");
        let job = job.env("VT_GPUTRACE", "cuda").env("VT_MEMTRACE", "perhaps");
        // Needless, switched off, and Intel's.
        let job = job.env("VT_PFORM_LDIR", "/tmp").env("VT_SNAPSHOTS", "no").env("VT_ROOT", "/opt");
        let output = job.succeed();
        assert_eq!(calls_in(&output.stdout, "MPI_Barrier"), [6], "{output}");
        assert_eq!(calls_in(&output.stdout, "after MPI"), [3], "{output}");
        let said = ["\n", "VT_GPUTRACE", "VT_MEMTRACE"].map(|it| output.stderr.matches(it).count());
        assert_eq!(said, [2, 1, 1], "{output}");
    }
    let mut names = scratch.names();
    names.retain(|name| name.split('.').nth(1).is_none_or(|it| it.parse::<u32>().is_err()));
    let expected = "app app.otf app.prof.txt app.purlin app_1.otf app_1.prof.txt app_1.purlin";
    assert_eq!(names.join(" "), expected);
}

#[test]
fn purlin_is_linked_before_mpi_also_as_needed() {
    let (scratch, mpi) = (Scratch::new(), Mpi::mpich());
    let compile = words![mpi.compilers[0], "-Wl,--as-needed", "-o", "linked", source("ring.c")];
    scratch.job(compile).args(config(&scratch, &["--libs"])).succeed();
    let own_flags = scratch.job(words![mpi.compilers[0], "-show"]).succeed().stdout;
    let job = wrapper(&scratch, "vtcc", "ring.c", &["-Wl,--as-needed", "-o", "wrapped"]);
    job.args(own_flags.split_whitespace().skip(1)).succeed();
    for program in ["linked", "wrapped"] {
        scratch.job(mpi.launch(2, format!("./{program}"))).succeed();
        let sites = scratch.table(format!("{program}.purlin"), "mpi-sites");
        assert_eq!(sites.with("call", "MPI_Send").sum("calls"), 20);
    }
}

#[test]
fn run_refuses_a_bad_value_before_the_program_starts() {
    let scratch = Scratch::new();
    for (flag, value) in [("--max-size", "5X"), ("--ranks", "7-4"), ("--window", "2:1")] {
        let output = scratch.purlin(["run", flag, value, "touch", "ran"]).run().expect_code(2);
        assert!(output.stderr.contains(flag) && output.stderr.contains("such as"), "{output}");
    }
    let job = scratch.purlin(["run", "touch", "ran"]).env("VT_MODE", "PROFILE");
    assert_one_message(&job.run().expect_code(2), &["VT_MODE", "PROFILE"]);
    assert_eq!(scratch.names(), [""; 0]);
}
