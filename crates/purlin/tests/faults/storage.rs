//! A disk that is full or fills, and a run directory that is read-only or deleted.

use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::modes::{MODES, Mode, assert_unchanged};
use super::operations::{FIRST_HALF, Recorded, STATUS, two_halves};
use crate::support::{Output, Run, Running, Scratch, require_program};
use crate::words;

/// A small tmpfs that only its holder has mounted. Others reach it through `/proc`.
struct Disk {
    path: PathBuf,
    _holder: Running,
}

impl Disk {
    fn mount(scratch: &Scratch) -> Option<Self> {
        let mount = "mount -t tmpfs -o size=4m small \"$PWD\"";
        let private = |script: &str| scratch.job(["unshare", "-m", "sh", "-c", script]);
        if !private(mount).run().status.success() {
            eprintln!("skipped: needs root, to mount a small disk");
            return None;
        }
        let mut holder =
            private(&format!("{mount} && echo /proc/$$/root && exec sleep 600")).start();
        holder.await_output("\n", 1);
        let path = format!("{}{}", holder.stdout().trim_end(), scratch.path().display());
        Some(Self { path: path.into(), _holder: holder })
    }

    fn fill(&self) {
        let mut file = File::create(self.path.join("filling")).unwrap();
        let error = io::copy(&mut io::repeat(1).take(8 << 20), &mut file).unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::StorageFull);
    }
}

/// What makes permissions hold for root too.
fn without_privilege() -> Vec<OsString> {
    match rustix::process::geteuid().is_root() {
        true => words![require_program("setpriv", "util-linux"), "--bounding-set=-dac_override"],
        false => Vec::new(),
    }
}

fn set_permissions(path: &Path, bits: u32) {
    fs::set_permissions(path, Permissions::from_mode(bits)).unwrap();
}

fn alone() -> Output {
    Scratch::new().job(two_halves("")).run().expect_code(STATUS)
}

/// Measures into `directory`, with `fault` half way. The program must not notice.
fn measure(mode: Mode, directory: PathBuf, alone: &Output, fault: impl FnOnce(&Path)) -> Run {
    let scratch = Scratch::new();
    let command = mode.command(&scratch, &directory, &two_halves("await-go"));
    let mut running = scratch.job([without_privilege(), command].concat()).start();
    running.await_output("half way", 1);
    fault(&directory);
    fs::write(scratch.join("go"), "").unwrap();
    let output = running.wait();
    assert_unchanged(&output, alone);
    Run { directory, output }
}

#[track_caller]
fn assert_unmeasured_in_every_mode(folder: &Path, cause: &str) {
    let alone = alone();
    for mode in MODES {
        let output = measure(mode, folder.join("run"), &alone, |_| {}).output;
        let is_clear = |line: &str| line.contains("runs unmeasured") && line.contains(cause);
        assert!(is_clear(&output.stderr) && output.stderr.lines().all(is_clear), "{output}");
        // Without `purlin`, each process finds out for itself.
        assert!(mode.is_preloaded() || output.stderr.lines().count() == 1, "{output}");
    }
}

#[track_caller]
fn assert_loss_is_admitted(mode: Mode, run: &Run, cause: &str) -> Recorded {
    let recorded = Recorded::read(mode, run);
    assert!(recorded.assert_whole_or_admitted(FIRST_HALF, run), "nothing is lost: {}", run.output);
    let report = Scratch::new().purlin(words!["report", run.directory]).succeed();
    let text = Vec::from_iter(report.stdout.split_whitespace()).join(" ");
    assert!(text.contains(cause) && run.output.stderr.contains(cause), "{report}\n{}", run.output);
    recorded
}

#[test]
fn the_disk_may_be_full_at_the_start() {
    let scratch = Scratch::new();
    let Some(disk) = Disk::mount(&scratch) else { return };
    disk.fill();
    assert_unmeasured_in_every_mode(&disk.path, "No space left");
}

#[test]
fn the_disk_may_fill_half_way() {
    let alone = alone();
    for mode in MODES {
        let scratch = Scratch::new();
        let Some(disk) = Disk::mount(&scratch) else { return };
        let run = measure(mode, disk.path.join("run"), &alone, |_| disk.fill());
        let warnings = assert_loss_is_admitted(mode, &run, "No space left").warnings;
        let names_the_child = warnings.iter().any(|row| row.text.contains("no room to record"));
        // A process that has stopped recording does not have its child try.
        let has_tried = run.output.stderr.contains("cannot record");
        assert_eq!(names_the_child, has_tried, "{warnings:?}\n{}", run.output);
    }
}

#[test]
fn the_directory_may_be_read_only_at_the_start() {
    let scratch = Scratch::new();
    set_permissions(scratch.path(), 0o555);
    assert_unmeasured_in_every_mode(scratch.path(), "Permission denied");
}

#[test]
fn the_directory_may_become_read_only() {
    let alone = alone();
    for mode in MODES {
        let scratch = Scratch::new();
        let chmod = |change| drop(scratch.job(["chmod", "-R", change, "run"]).succeed());
        let run = measure(mode, scratch.join("run"), &alone, |_| chmod("a-w"));
        assert_loss_is_admitted(mode, &run, "Permission denied");
        chmod("u+w");
    }
}

#[test]
fn the_directory_may_be_deleted() {
    let alone = alone();
    for mode in MODES {
        let scratch = Scratch::new();
        // The heartbeat may put its file back into a directory that is being emptied.
        let delete = |run: &Path| (0..3).find_map(|_| fs::remove_dir_all(run).ok()).unwrap();
        let output = measure(mode, scratch.join("run"), &alone, delete).output;
        assert!(output.stderr.contains("has stopped: No such file"), "{output}");
        assert!(mode.is_preloaded() || output.stderr.contains("was deleted"), "{output}");
        assert_eq!(scratch.names(), [""; 0]);
    }
}
