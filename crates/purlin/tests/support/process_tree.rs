//! The processes that one job started. Launchers put ranks in groups and sessions of their own,
//! so a signal to the job's process group would miss them.

use std::collections::BTreeSet;
use std::fs;

/// A process id with its start time, so that a reused id is never mistaken for it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Process {
    pid: i32,
    started: u64,
}

/// A process that has not ended, and its parent's id.
fn living(pid: i32) -> Option<(Process, i32)> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    let fields: Vec<&str> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    // A zombie leader may still have running threads.
    if *fields.first()? == "Z" && *fields.get(17)? == "1" {
        return None;
    }
    let started = fields.get(19)?.parse().ok()?;
    Some((Process { pid, started }, fields.get(1)?.parse().ok()?))
}

/// A process and each descendant seen so far, orphans included.
pub struct ProcessTree(BTreeSet<Process>);

impl ProcessTree {
    pub fn of(pid: u32) -> Self {
        Self(living(pid as i32).map(|(root, _)| root).into_iter().collect())
    }

    /// Forgets members that ended and adds new descendants. True if it found any.
    pub fn refresh(&mut self) -> bool {
        let all: Vec<(Process, i32)> = fs::read_dir("/proc")
            .expect("/proc is mounted")
            .filter_map(|entry| living(entry.ok()?.file_name().to_str()?.parse().ok()?))
            .collect();
        self.0.retain(|member| all.iter().any(|(process, _)| process == member));
        let known = self.0.len();
        loop {
            let before = self.0.len();
            for (process, parent) in &all {
                if self.0.iter().any(|member| member.pid == *parent) {
                    self.0.insert(*process);
                }
            }
            if self.0.len() == before {
                return before > known;
            }
        }
    }

    /// Kills every member. All are stopped first, so none can fork or react to another's death.
    pub fn kill(&mut self) {
        self.refresh();
        self.signal(libc::SIGSTOP);
        while self.refresh() {
            self.signal(libc::SIGSTOP);
        }
        self.signal(libc::SIGKILL);
    }

    pub fn is_gone(&mut self) -> bool {
        self.refresh();
        self.0.is_empty()
    }

    fn signal(&self, signal: i32) {
        for member in &self.0 {
            send_signal(member.pid, signal);
        }
    }
}

pub fn send_signal(pid: i32, signal: i32) {
    // SAFETY: kill takes no pointers.
    unsafe { libc::kill(pid, signal) };
}
