//! This machine's roofs, from the cache or freshly measured, with what the user must know of them.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use purlin_roofs::Machine;

use crate::{cache, terminal};

const PROGRESS_STEPS: f64 = 1000.0;

/// A measurement, and what became of it.
pub struct Measured {
    /// The roofs that were measured just now.
    pub fresh: Machine,
    /// Those, with the earlier ones that they do not supersede.
    pub merged: Machine,
    /// Where `merged` is cached, unless that failed.
    pub file: Option<PathBuf>,
}

/// The cached roofs of a model of CPU. A damaged file earns a warning, and counts as none.
pub fn cached(cpu_model: &str) -> Option<Machine> {
    cache::existing().find_map(|directory| {
        Machine::cached(&directory, cpu_model).unwrap_or_else(|error| {
            terminal::warning(format_args!("ignoring the cached roofs: {error:#}"));
            None
        })
    })
}

/// Measures with a progress bar, for `purlin_roofs::DEFAULT_DURATION` as a rule, and caches.
pub fn measure(duration: Duration) -> Result<Measured> {
    let bar = terminal::progress_bar("Measuring this machine's roofs", PROGRESS_STEPS as u64);
    let fresh = Machine::measure(duration, |done| bar.set_position((done * PROGRESS_STEPS) as u64));
    drop(bar);
    let fresh = fresh.context("cannot measure the roofs")?;
    warn_of_doubts(&fresh);
    let merged = match cached(&fresh.cpu_model) {
        Some(older) => fresh.clone().merged_with(&older),
        None => fresh.clone(),
    };
    let file = cache::in_first_usable_for("the roofs", |directory| merged.store(directory));
    let file = file.inspect_err(|error| terminal::warning(format_args!("{error:#}"))).ok();
    Ok(Measured { fresh, merged, file })
}

fn warn_of_doubts(machine: &Machine) {
    if machine.was_busy() {
        terminal::warning(
            "other work was running, so the roofs may be too low. Run `purlin machine` again when \
             this machine is idle",
        );
    }
    if machine.roof("l1", 1).is_none() {
        terminal::warning("/sys does not describe this CPU's caches, so they have no roofs");
    }
    if machine.conditions.iter().any(|team| machine.roof("dram", team.threads).is_none()) {
        terminal::warning("too little memory is free to measure every DRAM roof");
    }
}
