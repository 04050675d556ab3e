//! Each thread's CPU time, and its wait for a CPU.

use super::signal::checked;
use crate::guest::hash::{Map, map};
use crate::guest::lock::Lock;
use crate::guest::{BlockSignals, KeepErrno, ShortPath};
use crate::recorder::Process;
use purlin_format::records::ThreadId;
use purlin_format::samples::SampledThread;
use purlin_format::system;
use purlin_format::write::Cell;
use rustix::fs::OFlags;

/// The living threads, by the kernel's id. The lock's holder writes their cells.
static ACCOUNTS: Lock<Map<u32, Account>> = Lock::new(map());

/// What any thread can read of another. The kernel's figures also cover earlier images.
struct Account {
    cell: Cell<4>,
    cpu_before: u64,
    wait_before: u64,
}

/// What the thread itself keeps.
pub struct Usage {
    cell: Cell<3>,
    tid: u32,
    cpu_before: u64,
    /// The CPU time that earlier samples have not accounted for, and later ones still may.
    owed: u64,
}

fn cpu_time(tid: u32) -> Option<u64> {
    // The kernel's name for that thread's precise clock; 0 is the calling thread.
    let clock = !tid.cast_signed() << 3 | 6;
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local of the kernel's type.
    checked(unsafe { libc::syscall(libc::SYS_clock_gettime, clock, &raw mut time) }).ok()?;
    Some(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
}

fn run_queue_wait(tid: u32) -> Option<u64> {
    let path = ShortPath::new(format_args!("/proc/self/task/{tid}/schedstat"));
    let file = system::open(path.get().to_bytes_with_nul(), OFlags::RDONLY).ok()?;
    let mut text = [0; 64];
    let length = rustix::io::read(file, &mut text).ok()?;
    let mut numbers = text.get(..length)?.split(|&byte| byte == b' ').map(system::number::<u64>);
    // A kernel that keeps no such figures gives zeros, also for the turns on a CPU.
    let [_, wait, turns] = [numbers.next()??, numbers.next()??, numbers.next()??];
    (turns > 0).then_some(wait)
}

impl Account {
    fn update(&self, process: &Process, tid: u32, wait: Option<u64>) {
        let Some(cpu) = cpu_time(tid) else { return };
        let wait = wait.map_or(0, |wait| wait.saturating_sub(self.wait_before) + 1);
        let (now, cpu) = (process.clock.now(), cpu.saturating_sub(self.cpu_before));
        self.cell.update(|[serial, ..]| [serial + 1, now, cpu, wait]);
    }
}

impl Usage {
    pub fn begin(process: &Process, thread: ThreadId) -> Option<Self> {
        let record = SampledThread { thread, since: process.clock.now() };
        let words = process.append_words(&record, Cell::<3>::WORDS + Cell::<4>::WORDS)?;
        let (tid, cpu_before) = (system::tid(), cpu_time(0)?);
        // A new thread has hardly waited, and reading that would slow its start.
        let is_new = cpu_before < 1_000_000 && !system::is_first_thread();
        let wait_before = if is_new { 0 } else { run_queue_wait(tid).unwrap_or(0) };
        let cell = Cell::new(words.get(Cell::<3>::WORDS..)?)?;
        let usage = Self { cell: Cell::new(words)?, tid, cpu_before, owed: 0 };
        ACCOUNTS.lock().insert(tid, Account { cell, cpu_before, wait_before });
        Some(usage)
    }

    /// Brings the CPU time up to date, and gives as much of it as this sample stands for.
    pub fn advance(&mut self, counts: bool, most: u64) -> u64 {
        let Some(now) = cpu_time(0) else { return 0 };
        let (cpu, [serial, before, paused]) =
            (now.saturating_sub(self.cpu_before), self.cell.get());
        let passed = cpu.saturating_sub(before);
        self.cell.update(|_| [serial + 1, cpu, if counts { paused } else { paused + passed }]);
        let due = if counts { self.owed + passed } else { 0 };
        self.owed = due.saturating_sub(most).min(most);
        due.min(most)
    }

    pub fn end(&self) {
        let Some(process) = Process::running() else { return };
        let [samples, ..] = self.cell.get();
        let account = ACCOUNTS.lock().remove(&self.tid);
        if let Some(account) = account {
            let wait = (samples > 0).then(|| run_queue_wait(self.tid)).flatten();
            account.update(process, self.tid, wait);
        }
    }
}

/// Whether the calling thread is known to be sampled. It reads no thread-local storage, which a
/// thread that the C library did not start may lack, or share with another.
pub fn is_sampled() -> bool {
    ACCOUNTS.try_lock().is_some_and(|accounts| accounts.contains_key(&system::tid()))
}

/// Notes every living thread's figures. Those of an OpenMP team never end by themselves.
pub fn take_stock() {
    let Some(process) = Process::running().filter(|_| super::signal::is_installed()) else {
        return;
    };
    let (_errno, _signals) = (KeepErrno::new(), BlockSignals::new());
    // A signal handler may be ending the process, so this does not wait for ever.
    let wait = |_| ACCOUNTS.try_lock().ok_or_else(rustix::thread::sched_yield).ok();
    for (&tid, account) in (0..1000).find_map(wait).iter().flat_map(|accounts| accounts.iter()) {
        account.update(process, tid, run_queue_wait(tid));
    }
}

/// # Safety
/// Only for the one thread of a forked child.
pub unsafe fn after_fork() {
    // SAFETY: the caller vouches for it. Another thread may have been changing the map.
    core::mem::forget(core::mem::take(&mut *unsafe { ACCOUNTS.seize() }));
}
