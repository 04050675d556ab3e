//! Shares the time among teams, and keeps the best repetition of each roof.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use crate::host::{LoadWatch, memory_room};
use crate::plan::{self, Task};
use crate::team::Team;
use crate::topology::{Cpu, usable_cpus};
use crate::{Conditions, Machine, Roof, Unit, cpu_model};

/// How long a measurement takes unless the user says otherwise.
pub const DEFAULT_DURATION: Duration = Duration::from_secs(10);
/// Repetitions shrink from this length until each task has time for `ROUNDS` of them.
const LONGEST_WINDOW: Duration = Duration::from_millis(40);
const ROUNDS: u32 = 6;

impl Machine {
    /// Measures for about `duration`, on all CPUs that the calling thread may use. `progress` is
    /// told the share that is done, from 0 to 1.
    pub fn measure(duration: Duration, mut progress: impl FnMut(f64)) -> Result<Self> {
        let start = Instant::now();
        let mut tick = || progress(start.elapsed().div_duration_f64(duration).min(1.0));
        let cpus = usable_cpus()?;
        let sizes = plan::team_sizes(&cpus);
        let mut machine = Self { cpu_model: cpu_model(), ..Self::default() };
        for (done, &size) in sizes.iter().enumerate() {
            let time = duration.saturating_sub(start.elapsed()) / (sizes.len() - done) as u32;
            machine.measure_team(&cpus[..size], cpus.len(), time, &mut tick)?;
        }
        Ok(machine)
    }

    fn measure_team(
        &mut self,
        cpus: &[Cpu],
        usable: usize,
        time: Duration,
        tick: &mut dyn FnMut(),
    ) -> Result<()> {
        let deadline = Instant::now() + time;
        let mut levels = plan::cache_lengths(cpus);
        levels.extend(plan::dram_lengths(cpus, memory_room()).map(|all| ("dram".into(), all)));
        let longest = |index: usize| levels.iter().map(|(_, all)| all[index]).max().unwrap_or(1);
        let tasks = plan::tasks(&levels);
        let window = LONGEST_WINDOW.min(time / ROUNDS / tasks.len() as u32);
        let window = window.max(Duration::from_millis(1));
        let load = LoadWatch::start();
        let (mut repetitions, mut running) = (0, 0.0);
        thread::scope(|scope| -> Result<()> {
            let team = Team::start(scope, cpus, longest)?;
            // Tasks take turns, so that a passing disturbance cannot spoil all repetitions of one.
            for (name, task) in tasks.iter().cycle() {
                if repetitions >= tasks.len() && Instant::now() >= deadline {
                    break;
                }
                let sample = team.run(task, window)?;
                let unit = match task {
                    Task::Memory(..) => Unit::GbPerSecond,
                    Task::Arithmetic(kernel) => {
                        let widest = format!("fp{}", kernel.precision);
                        self.raise(&widest, cpus.len(), sample.rate, Unit::Gflops);
                        Unit::Gflops
                    }
                };
                self.raise(name, cpus.len(), sample.rate, unit);
                repetitions += 1;
                running += sample.running;
                tick();
            }
            Ok(())
        })?;
        // Others slow us down by taking our CPUs, and through shared cores, caches and memory.
        let busy = running / (repetitions as f64) < 0.9
            || load.cpus().is_some_and(|others| others > (0.02 * usable as f64).max(0.3));
        self.conditions.push(Conditions { threads: cpus.len(), cores: plan::cores(cpus), busy });
        Ok(())
    }

    fn raise(&mut self, name: &str, threads: usize, rate: f64, unit: Unit) {
        // More digits would be noise.
        let value = (rate / 1e6).ceil() / 1e3;
        match self.roofs.iter_mut().find(|roof| roof.name == name && roof.threads == threads) {
            Some(roof) => roof.value = roof.value.max(value),
            None => self.roofs.push(Roof { name: name.to_owned(), threads, value, unit }),
        }
    }
}
