//! Pinned threads that run one task at the same time, each on data that it touched first.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::{Builder, Scope};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use memmap2::MmapMut;
use rustix::thread::{CpuSet, sched_setaffinity};
use rustix::time::ClockId;

use crate::host::cpu_time;
use crate::plan::Task;
use crate::topology::Cpu;

// The work between two looks at the clock: about 0.1 ms, so that looking costs nothing.
const STEP_ROUNDS: usize = 50_000;
const STEP_BYTES: usize = 16 << 20;
/// Longer data is walked in pieces of this length, so that all threads stop at nearly one time.
const PIECE_BYTES: usize = 4 << 20;

/// The threads end when this is dropped.
pub struct Team {
    members: Vec<Member>,
}

struct Member {
    orders: Sender<Arc<Order>>,
    shifts: Receiver<Result<Shift>>,
}

/// One repetition by a whole team.
pub struct Sample {
    /// FLOPs or bytes per second.
    pub rate: f64,
    /// The share of the time in which the threads had their CPUs.
    pub running: f64,
}

struct Order {
    task: Task,
    window: Duration,
    /// How many threads have not warmed up yet.
    cold: AtomicUsize,
}

/// One thread's part in a repetition.
struct Shift {
    start: Instant,
    end: Instant,
    cpu_time: Duration,
    work: usize,
}

impl Team {
    /// Starts a thread on each CPU, with that many bytes of data.
    pub fn start<'scope>(
        scope: &'scope Scope<'scope, '_>,
        cpus: &[Cpu],
        lengths: impl Fn(usize) -> usize,
    ) -> Result<Self> {
        let mut members = Vec::new();
        for (index, cpu) in cpus.iter().enumerate() {
            let ((orders, inbox), (outbox, shifts)) = (channel::<Arc<Order>>(), channel());
            let (number, length) = (cpu.number, lengths(index));
            let serve = move || match settle(number, length) {
                Err(error) => drop(outbox.send(Err(error))),
                Ok(mut data) => {
                    let now = Instant::now();
                    let ready = Shift { start: now, end: now, cpu_time: Duration::ZERO, work: 0 };
                    let _ = outbox.send(Ok(ready));
                    for order in inbox {
                        let _ = outbox.send(Ok(order.carry_out(index, &mut data)));
                    }
                }
            };
            Builder::new().spawn_scoped(scope, serve).context("cannot start a thread")?;
            members.push(Member { orders, shifts });
        }
        let team = Self { members };
        team.collect()?;
        Ok(team)
    }

    /// Warms the caches, then runs `task` for `window` on all threads at once.
    pub fn run(&self, task: &Task, window: Duration) -> Result<Sample> {
        let cold = AtomicUsize::new(self.members.len());
        let order = Arc::new(Order { task: task.clone(), window, cold });
        for member in &self.members {
            let _ = member.orders.send(Arc::clone(&order));
        }
        let shifts = self.collect()?;
        // One interval for all, so that threads which took turns cannot pass for parallel.
        let start = shifts.iter().map(|shift| shift.start).min().context("no CPU may be used")?;
        let elapsed = shifts.iter().map(|shift| shift.end - start).max().unwrap_or(window);
        let work: usize = shifts.iter().map(|shift| shift.work).sum();
        let cpu_time: Duration = shifts.iter().map(|shift| shift.cpu_time).sum();
        Ok(Sample {
            rate: work as f64 / elapsed.as_secs_f64(),
            running: cpu_time.div_duration_f64(elapsed) / shifts.len() as f64,
        })
    }

    fn collect(&self) -> Result<Vec<Shift>> {
        self.members
            .iter()
            .map(|member| member.shifts.recv().context("a thread stopped")?)
            .collect()
    }
}

/// Pins the calling thread, then touches its data, so that the pages come from its own node.
fn settle(cpu: usize, length: usize) -> Result<MmapMut> {
    let mut only = CpuSet::new();
    only.set(cpu);
    sched_setaffinity(None, &only).with_context(|| format!("cannot run on CPU {cpu}"))?;
    let mut data = MmapMut::map_anon(length)
        .with_context(|| format!("cannot get {} MiB of memory", length >> 20))?;
    // Not zeros, whose stores some CPUs skip.
    data.fill(0x3f);
    Ok(data)
}

impl Order {
    fn carry_out(&self, index: usize, data: &mut [u8]) -> Shift {
        let data = match &self.task {
            Task::Arithmetic(_) => &mut [],
            Task::Memory(_, lengths) => &mut data[..lengths[index]],
        };
        let warming_steps = data.len().div_ceil(PIECE_BYTES) + 4;
        let mut offset = 0;
        let mut step = || match &self.task {
            Task::Arithmetic(kernel) => {
                kernel.run(STEP_ROUNDS, 1.0);
                STEP_ROUNDS * kernel.flops_per_round()
            }
            Task::Memory(kernel, _) => {
                let passes = if data.len() > PIECE_BYTES { 1 } else { STEP_BYTES / data.len() };
                let length = PIECE_BYTES.min(data.len() - offset);
                kernel.run(passes, &mut data[offset..][..length]);
                offset = (offset + length) % data.len();
                passes * kernel.traffic(length)
            }
        };
        // After a whole pass, as many lines leave the caches dirty as become so.
        for _ in 0..warming_steps {
            step();
        }
        self.cold.fetch_sub(1, Ordering::Relaxed);
        while self.cold.load(Ordering::Relaxed) > 0 {
            step();
        }
        let (before, start) = (cpu_time(ClockId::ThreadCPUTime), Instant::now());
        let mut work = step();
        while start.elapsed() < self.window {
            work += step();
        }
        let end = Instant::now();
        Shift { start, end, cpu_time: cpu_time(ClockId::ThreadCPUTime) - before, work }
    }
}
