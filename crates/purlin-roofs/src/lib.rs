//! Purlin's measurement of peak FLOP rates and bandwidths (internal: no stable API).
//!
//! The command reaches the cache and the measurement through its own `machine` module, which knows
//! the cache's directory and speaks to the user.

mod arch;
mod cache;
mod host;
mod kernel;
mod measure;
mod plan;
mod team;
mod text;
mod topology;

use std::fmt;

pub use measure::DEFAULT_DURATION;

/// What a roof's value counts. Giga is 10⁹.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// GFLOP/s
    Gflops,
    /// GB/s
    GbPerSecond,
}

impl Unit {
    /// As users read it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gflops => "GFLOP/s",
            Self::GbPerSecond => "GB/s",
        }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// The highest rate that some threads reached together.
#[derive(Clone, Debug, PartialEq)]
pub struct Roof {
    /// `fp64` and `fp32` for the best vector width; `fp64-scalar`, `fp64-128` and so on for each
    /// width; `l1`, `l2`, `l3`, `dram`.
    pub name: String,
    /// How many threads ran.
    pub threads: usize,
    /// Their sum: finite and above zero.
    pub value: f64,
    /// What `value` counts.
    pub unit: Unit,
}

/// How the roofs for one number of threads were measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conditions {
    /// The number of threads.
    pub threads: usize,
    /// The physical cores that they ran on.
    pub cores: usize,
    /// Other work was running, so the roofs may be low.
    pub busy: bool,
}

/// The roofs of one model of CPU.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Machine {
    /// As [`cpu_model`] names it.
    pub cpu_model: String,
    /// By rising number of threads. A roof that could not be measured is absent.
    pub roofs: Vec<Roof>,
    /// One for each number of threads.
    pub conditions: Vec<Conditions>,
}

impl Machine {
    /// The roof that was measured with exactly this many threads.
    pub fn roof(&self, name: &str, threads: usize) -> Option<&Roof> {
        self.roofs.iter().find(|roof| roof.name == name && roof.threads == threads)
    }

    /// Whether other work ran while any of the roofs was measured.
    pub fn was_busy(&self) -> bool {
        self.conditions.iter().any(|conditions| conditions.busy)
    }
}

/// The model of the CPU that this process runs on, as a run directory records it.
pub fn cpu_model() -> String {
    String::from_utf8_lossy(&purlin_format::system::cpu_model()).into_owned()
}
