//! Real runs whose contents are changed behind their checksums: no panic, no hang, and no giant
//! allocation or output.

use std::panic::{self, AssertUnwindSafe};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use purlin_format::read::MAX_RANKS;
use purlin_format::records::{Group, Image, Rank, Stride};

use super::mutation::Files;
use super::readers;
use crate::support::{Mpi, PURLIN, Random, Scratch, compile, rounds};
use crate::words;

const PROGRAM: &str = "fuzz/every_record.c";
/// Tells the test that it is the process which reads: the first seed, and the one after the last.
const SEEDS: &str = "PURLIN_TEST_SEEDS";
const SEEDS_PER_PROCESS: u64 = 50;
/// 2 GB of addresses and files of 50 MB, for runs of well under a megabyte.
const LIMITS: &str = "ulimit -v 2000000 && ulimit -f 100000 && exec \"$@\"";

/// Records `PROGRAM` as `original`, and stores its names.
fn record(scratch: &Scratch, mode: &str, has_mpi: bool, arguments: &[&str]) {
    let printed = ["--cflags", "--libs"].map(|what| scratch.purlin(["config", what]).succeed());
    let mut flags = Vec::from_iter(printed.iter().flat_map(|it| it.stdout.split_whitespace()));
    flags.push(if has_mpi { "-DWITH_MPI" } else { "-fopenmp" });
    let command = match has_mpi.then(Mpi::mpich) {
        Some(mpi) => mpi.launch(2, mpi.compile(PROGRAM, &flags)),
        None => words![compile(PROGRAM, &flags)],
    };
    let job = scratch.purlin(mode.split(' ')).args(["-q", "-o", "original", "--"]).args(command);
    let output = job.args(arguments).env("OMP_WAIT_POLICY", "passive").run();
    assert_eq!(output.status.success(), arguments.is_empty(), "{output}");
    scratch.purlin(["analyze", "original"]).succeed();
}

fn live_files(run: &Path) -> Vec<PathBuf> {
    let paths = run.join("processes").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut files = Vec::from_iter(paths.filter(|path| path.extension().unwrap() == "live"));
    files.sort();
    files
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        match entry.path() {
            folder if folder.is_dir() => copy(&folder, &to.join(entry.file_name())),
            file => _ = fs::copy(file, to.join(entry.file_name())).unwrap(),
        }
    }
}

/// Reads a changed copy of `original`, which is kept if that fails.
fn survives(seed: u64) -> bool {
    let (directory, mut random) = (PathBuf::from(format!("seed{seed}")), Random::new(seed));
    copy(Path::new("original"), &directory);
    let live = live_files(&directory);
    for _ in 0..=random.below(2) {
        let path = &live[random.below(live.len())];
        let mut files = Files::read(path);
        // It takes two giants to overflow a sum.
        let most = random.pick(&[2, 8, 40]);
        for _ in 0..=random.below(most) {
            eprintln!("seed {seed}: {}", files.mutate(&mut random));
        }
        files.write(path);
    }
    let output = tempfile::tempdir_in(".").unwrap();
    let Ok(analysis) = panic::catch_unwind(|| readers::open(&directory)) else { return false };
    let failures = readers::ALL.iter().filter(|(name, read)| {
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| read(&analysis, output.path())));
        outcome.inspect_err(|_| eprintln!("seed {seed} failed in {name}")).is_err()
    });
    failures.count() == 0 && fs::remove_dir_all(directory).is_ok()
}

/// The reading is done by this same test, in processes with limits on time, memory and files.
fn fuzz(mode: &str, has_mpi: bool, arguments: &[&str]) {
    if let Ok(seeds) = env::var(SEEDS) {
        let (first, end) = seeds.split_once("..").unwrap();
        let failed = (first.parse().unwrap()..end.parse().unwrap()).filter(|&it| !survives(it));
        assert_eq!(Vec::from_iter(failed), [0u64; 0]);
        return println!("all survived");
    }
    let (scratch, all) = (Scratch::new(), rounds(12));
    record(&scratch, mode, has_mpi, arguments);
    let test = std::thread::current().name().unwrap().to_owned();
    let this = words![env::current_exe().unwrap(), "--exact", test, "--nocapture"];
    // Each kind of run gets other changes.
    let base = 1_000_000 * (mode.len() + arguments.len()) as u64;
    let outputs = (base..base + all).step_by(SEEDS_PER_PROCESS as usize).map(|first| {
        let seeds = format!("{first}..{}", (first + SEEDS_PER_PROCESS).min(base + all));
        let job = scratch.job(["sh", "-c", LIMITS, "sh"]).args(&this).env(SEEDS, seeds);
        job.env("MALLOC_ARENA_MAX", "1").limit(Duration::from_secs(90)).run()
    });
    let failures = outputs.filter(|output| !output.stdout.contains("all survived"));
    let failures = Vec::from_iter(failures.map(|output| output.to_string()));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_trace_of_mpi() {
    fuzz("run --trace --depth 2", true, &[]);
}

#[test]
fn a_trace_of_mpi_that_hung() {
    fuzz("run --trace", true, &["hang"]);
}

#[test]
fn a_killed_trace_of_threads_heap_and_files() {
    fuzz("run --trace --heap --io --functions * --loops", false, &["die"]);
}

#[test]
fn a_roofline() {
    fuzz("roofline --cache-sim full", false, &[]);
}

#[test]
fn giant_sizes_get_a_quick_answer() {
    let scratch = Scratch::new();
    record(&scratch, "run --trace", true, &["hang"]);
    for size in [MAX_RANKS, MAX_RANKS + 1, u32::MAX] {
        let directory = scratch.join(size.to_string());
        copy(&scratch.join("original"), &directory);
        for path in live_files(&directory) {
            let mut files = Files::read(&path);
            files.edit(|image: &mut Image| image.launcher_size = Some(size));
            files.edit(|rank: &mut Rank| rank.size = size);
            let members = [Stride { first: Some(0), count: size, step: 1 }];
            files.edit(|group: &mut Group| group.members = members.to_vec().into());
            files.write(&path);
        }
        fs::File::create(directory.join("symbols")).unwrap().set_len(1 << 40).unwrap();
        let answer = |command: &str| {
            let job = scratch.job(["sh", "-c", LIMITS, "sh", PURLIN]);
            job.args(command.split(' ')).args([&directory]).run()
        };
        let is_possible = size == MAX_RANKS;
        let warnings = answer("export --format perfetto -o out").expect_code(0).stderr;
        let expected = if is_possible { "16777214 of 16777216" } else { "records are damaged" };
        assert!(warnings.contains(expected), "{warnings}");
        answer("status").expect_code(0);
        if !is_possible {
            answer("report").expect_code(0);
        }
        for format in ["otf", "otf2"] {
            let export = answer(&format!("export --format {format} -o {format}"));
            let export = export.expect_code(is_possible.into());
            assert_eq!(export.stderr.contains("files for every rank"), is_possible, "{export}");
        }
    }
}

#[test]
fn files_that_claim_a_terabyte_are_not_read_through() {
    let scratch = Scratch::new();
    record(&scratch, "run --trace", false, &[]);
    let read = || scratch.table("original", "traces");
    let before = read().sum("events");
    for entry in scratch.join("original/processes").read_dir().unwrap() {
        let file = fs::File::options().write(true).open(entry.unwrap().path()).unwrap();
        file.set_len(1 << 40).unwrap();
    }
    assert_eq!(read().sum("events"), before);
}
