//! An export appears whole or not at all, and costs no other file.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};

use super::samples::*;
use crate::support::{Job, Output, PURLIN, Run, Scratch, wait_until};
use crate::words;

const TRACES: [&str; 3] = ["otf2", "otf", "perfetto"];

fn export(scratch: &Scratch, run: &Run, format: &str, path: &str) -> Job {
    scratch.purlin(words!["export", run.directory, "--format", format, "-o", path])
}

/// Every file below `path`, hidden ones too.
fn contents(path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| contents(&entry.unwrap().path())).collect(),
        Err(_) => fs::read(path).into_iter().map(|bytes| (path.to_owned(), bytes)).collect(),
    }
}

#[track_caller]
fn assert_refused(output: Output, words: &str) {
    let output = output.expect_code(1);
    assert!(output.stderr.contains(words) && output.stderr.lines().count() == 1, "{output}");
}

#[test]
fn a_run_without_a_trace_is_told_the_option() {
    let scratch = Scratch::new();
    let run = scratch.measure(&[], words![marked(&scratch, "export/stages.c"), "1"]);
    for format in TRACES {
        assert_refused(export(&scratch, &run, format, "out").run(), "purlin run --trace");
    }
    assert_refused(
        export(&scratch, &scratch.measure(&[], ["true"]), "folded", "out").run(),
        "--functions",
    );
    assert!(!scratch.join("out").exists());
}

#[test]
fn a_full_disk_leaves_nothing_new_and_the_earlier_export_as_it_was() {
    let scratch = Scratch::new();
    let (small, large) = (stages(&scratch, 1), stages(&scratch, 5000));
    fs::create_dir(scratch.join("out")).unwrap();
    for format in TRACES {
        let (earlier, fresh) = (format!("out/{format}"), format!("out/fresh-{format}"));
        export(&scratch, &small, format, &earlier).succeed();
        let before = contents(&scratch.join("out"));
        for path in [&earlier, &fresh] {
            let limited = words!["sh", "-c", "ulimit -f 64; exec \"$@\"", "sh", PURLIN, "export"];
            let job =
                scratch.job(limited).args(words![large.directory, "--format", format, "-o", path]);
            assert_refused(job.run(), "File too large");
            assert!(contents(&scratch.join("out")) == before && !scratch.join(&fresh).exists());
        }
        export(&scratch, &large, format, &earlier).succeed();
        assert!(contents(&scratch.join("out")) != before);
    }
    assert_eq!(scratch.join("out").read_dir().unwrap().count(), TRACES.len());
}

#[test]
fn a_signal_leaves_the_earlier_export_and_the_next_one_tidies_up() {
    let scratch = Scratch::new();
    let (small, large) = (stages(&scratch, 1), stages(&scratch, 1_000_000));
    let out = scratch.join("out");
    export(&scratch, &small, "otf2", "out").succeed();
    let before = contents(&out);
    let interrupt = |job: Job, signal| {
        let running = job.start();
        wait_until("it writes", || contents(&out).len() > before.len());
        running.signal(signal);
        let output = running.wait();
        assert_eq!((output.status.signal(), &*output.stderr), (Some(signal), ""), "{output}");
    };
    let table = scratch.purlin(words!["table", large.directory, "events", "-o", "out/all.csv"]);
    interrupt(table, libc::SIGHUP);
    interrupt(export(&scratch, &large, "otf2", "out"), libc::SIGTERM);
    interrupt(export(&scratch, &large, "perfetto", "out/trace"), libc::SIGINT);
    assert!(contents(&out) == before);

    interrupt(export(&scratch, &large, "otf2", "out"), libc::SIGKILL);
    let (kept, left): (BTreeMap<_, _>, _) =
        contents(&out).into_iter().partition(|(path, _)| before.contains_key(path));
    assert!(kept == before && left.keys().all(|path| path.extension().unwrap() != "otf2"));
    export(&scratch, &small, "otf2", "out").succeed();
    assert!(contents(&out).keys().eq(before.keys()));
}

#[test]
fn an_export_replaces_all_of_an_earlier_one_and_nothing_else() {
    let scratch = Scratch::new();
    let (one, two) =
        (stages(&scratch, 1), scratch.measure(&["--trace"], [marked(&scratch, "user/api.c")]));
    let names = |folder: &str| {
        let paths = contents(&scratch.join(folder)).into_keys();
        Vec::from_iter(
            paths.map(|path| path.strip_prefix(scratch.join(folder)).unwrap().to_owned()),
        )
    };
    for format in ["otf2", "otf"] {
        export(&scratch, &two, format, "used").succeed();
        export(&scratch, &one, format, "new/folder").succeed();
    }
    for folder in ["used", "new/folder"] {
        fs::write(scratch.join(folder).join("traces.txt"), "notes").unwrap();
    }
    assert_ne!(names("used"), names("new/folder"));
    for format in ["otf2", "otf"] {
        export(&scratch, &one, format, "used/").succeed();
    }
    assert_eq!(names("used"), names("new/folder"));
}

#[test]
fn other_files_are_never_overwritten() {
    let scratch = Scratch::new();
    let run = stages(&scratch, 1);
    export(&scratch, &run, "otf2", "annotated").succeed();
    let foreign = [
        ("otf2", "scorep/traces.otf2"),
        ("otf2", "plots/traces/a.png"),
        ("otf2", "annotated/traces/notes"),
        ("otf", "vt/traces.otf"),
    ];
    for (_, path) in foreign {
        fs::create_dir_all(scratch.join(path).parent().unwrap()).unwrap();
        fs::write(scratch.join(path), "precious").unwrap();
    }
    let before = contents(scratch.path());
    for (format, path) in foreign {
        let folder = path.split('/').next().unwrap();
        assert_refused(export(&scratch, &run, format, folder).run(), "would be lost");
    }
    assert_refused(export(&scratch, &run, "otf2", "stages").run(), "needs a folder");
    assert_refused(export(&scratch, &run, "otf2", "-").run(), "name a folder");
    assert_refused(export(&scratch, &run, "folded", "plots").run(), "is a folder");
    assert_refused(export(&scratch, &run, "folded", "no/out").run(), "there is no folder no");
    for recorded in contents(&run.directory.join("processes")).keys() {
        assert_refused(
            export(&scratch, &run, "folded", recorded.to_str().unwrap()).run(),
            "recorded data",
        );
    }
    assert!(contents(scratch.path()) == before);
}

#[test]
fn doubts_go_to_standard_error_and_the_export_to_standard_output() {
    let scratch = Scratch::new();
    let run = killed(&scratch, words![marked(&scratch, "export/stages.c"), "1", "kill"]);
    let output = export(&scratch, &run, "folded", "-").succeed();
    assert!(output.stderr.contains("killed by signal 9"), "{output}");
    assert!(output.stdout.lines().all(|line| line.starts_with("all")), "{output}");
    assert!(output.stdout.contains("all;last "), "{output}");
}
