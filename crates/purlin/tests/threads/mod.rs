//! Processes, POSIX threads and OpenMP.

mod events;
mod openmp;
mod posix;
mod processes;

use std::ffi::OsString;
use std::ops::Range;

use crate::support::{Row, Run, Scratch, Table};
use crate::words;

/// What the runtime exports for this topic, besides OpenMP's names.
const EXPORTS: &str = "_Fork execl execle execlp execv execve execveat execvp execvpe fexecve \
    fork pclose popen posix_spawn posix_spawnp system vfork pthread_barrier_wait \
    pthread_clockjoin_np pthread_cond_clockwait pthread_cond_timedwait pthread_cond_wait \
    pthread_create pthread_join pthread_mutex_clocklock pthread_mutex_lock pthread_mutex_timedlock \
    pthread_rwlock_clockrdlock pthread_rwlock_clockwrlock pthread_rwlock_rdlock \
    pthread_rwlock_timedrdlock pthread_rwlock_timedwrlock pthread_rwlock_wrlock pthread_spin_lock \
    pthread_timedjoin_np";

pub fn is_export(name: &str) -> bool {
    EXPORTS.split_whitespace().any(|export| export == name)
        || ["GOMP_", "omp_", "ompt_"].iter().any(|prefix| name.starts_with(prefix))
}

/// A wait of 50 to 80 ms on a busy machine. The programs idle for longer than its end.
const A_WAIT: Range<f64> = 0.03..0.48;

/// Runs a program that prints "ok" under `purlin run` or `purlin roofline`.
#[track_caller]
fn run_ok(scratch: &Scratch, mode: &[&str], command: Vec<OsString>) -> Run {
    let directory = scratch.join(format!("{}.purlin", scratch.names().len()));
    let job = scratch.purlin(mode).args(words!["-q", "-o", directory, "--"]).args(command);
    let output = job.env("OMP_WAIT_POLICY", "passive").succeed();
    assert!(output.stdout.ends_with("ok\n") && output.stderr.is_empty(), "{output}");
    Run { directory, output }
}

/// The regions of one thread of the first process.
fn of_thread(run: &Run, thread: u64) -> Table {
    run.table("regions").with("process", 0).with("thread", thread)
}

#[track_caller]
fn assert_waited(row: &Row) {
    assert!(A_WAIT.contains(&row.real("exclusive_s")), "{row:?}");
}
