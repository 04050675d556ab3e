//! Finds the roofs of a run: those given, else its own copy, else the cache for its CPU model.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use purlin_analysis::Analysis;
use purlin_analysis::roofs::{Peaks, cpu_model};
use purlin_analysis::tables::roofs::{MEASURED, RoofRow};
use purlin_format::job::Launched;
use purlin_format::live::Ending;
use purlin_roofs::{DEFAULT_DURATION, Machine, Roof};

use crate::failure::Failure;
use crate::launch::environment::variable;
use crate::{machine, output, terminal};

/// The file in a run directory that keeps the peaks which `purlin roofline` was given.
pub const PEAKS_FILE: &str = "peaks";
/// The file in a run directory that keeps a copy of its CPU model's roofs.
const ROOFS_FILE: &str = "roofs";

/// The options that replace measured roofs.
#[derive(clap::Args, Default)]
pub struct PeakArgs {
    /// The roof of arithmetic in GFLOP/s, in place of the measured one [env: PURLIN_PEAK_GFLOPS]
    #[arg(long, value_name = "X", value_parser = peak, allow_hyphen_values = true)]
    pub peak_gflops: Option<f64>,
    /// The roof of memory in GB/s, in place of the measured one [env: PURLIN_PEAK_BW]
    #[arg(long, value_name = "Y", value_parser = peak, allow_hyphen_values = true)]
    pub peak_bw: Option<f64>,
}

impl PeakArgs {
    /// The flags over the variables.
    pub fn peaks(&self) -> Result<Peaks, Failure> {
        let read = |flag: Option<f64>, name: &str| {
            let text = variable(name).unwrap_or_default();
            let text = String::from_utf8_lossy(text.trim_ascii());
            if flag.is_some() || text.is_empty() {
                return Ok(flag);
            }
            let refusal = |why| Failure { code: 2, message: format!("{name} {why}, not {text:?}") };
            peak(&text).map(Some).map_err(refusal)
        };
        Ok(Peaks {
            gflops: read(self.peak_gflops, "PURLIN_PEAK_GFLOPS")?,
            bandwidth: read(self.peak_bw, "PURLIN_PEAK_BW")?,
        })
    }
}

/// Parses the height of a roof.
pub fn peak(text: &str) -> Result<f64, &'static str> {
    let value = text.parse::<f64>().ok().filter(|value| value.is_normal() && *value > 0.0);
    value.ok_or("must be a finite number above zero")
}

/// Keeps the peaks for later reports: under a launcher there is no other.
pub fn store_peaks(directory: &Path, peaks: Peaks) -> Result<()> {
    let lines = [("gflops", peaks.gflops), ("bw", peaks.bandwidth)];
    let text: String =
        lines.iter().filter_map(|(name, value)| Some(format!("{name} {}\n", (*value)?))).collect();
    if text.is_empty() {
        return Ok(());
    }
    output::replace_file(&directory.join(PEAKS_FILE), 0o666, text.as_bytes())
}

fn parse_peaks(text: &str) -> Option<Peaks> {
    let mut peaks = Peaks::default();
    for line in text.strip_suffix('\n')?.lines() {
        match line.split_once(' ')? {
            ("gflops", value) => peaks.gflops = Some(peak(value).ok()?),
            ("bw", value) => peaks.bandwidth = Some(peak(value).ok()?),
            _ => return None,
        }
    }
    Some(peaks)
}

/// Gives the analysis the roofs that are at hand. It measures nothing.
pub fn attach(analysis: &mut Analysis) {
    let roofs = &mut analysis.roofs;
    if let Some(text) = text_of(&analysis.run.path.join(PEAKS_FILE)) {
        match parse_peaks(&text) {
            Some(peaks) => roofs.given = peaks,
            None => roofs.doubts.push("the run's stored peaks are damaged, and left out".into()),
        }
    }
    let Some(model) = cpu_model(&analysis.run) else { return };
    let own = own_copy(&analysis.run.path, &model).unwrap_or_else(|why| {
        roofs.doubts.push(format!("the run's copy of the roofs is left out: {why}"));
        None
    });
    if let Some(machine) = own.or_else(|| machine::cached(&model)) {
        adopt(analysis, &machine);
    }
}

/// Measures the roofs if the run needs them, this machine can supply them, and the job is over.
pub fn measure_if_missing(analysis: &mut Analysis) {
    let is_needed = analysis.roofs.measured.is_empty()
        && !analysis.roofs.given.are_complete()
        && analysis.work().total().flops > 0;
    let is_free = Launched::detect(&variable).is_none()
        && analysis.run.processes.iter().all(|process| process.ending != Ending::Running);
    let model = purlin_roofs::cpu_model();
    if !(is_needed && is_free && cpu_model(&analysis.run).as_ref() == Some(&model)) {
        return;
    }
    terminal::note(format_args!(
        "the job has ended. Measuring the roofs of {model}, once: about {} s",
        DEFAULT_DURATION.as_secs()
    ));
    match machine::measure(DEFAULT_DURATION) {
        Ok(measured) => {
            adopt(analysis, &measured.merged);
            // The cache may have refused them.
            let _ = write_copy(&analysis.run.path, &measured.merged);
        }
        Err(error) => terminal::warning(format_args!("{error:#}")),
    }
}

/// Copies the cached roofs into the run directory, unless it has its own.
pub fn store_copy(analysis: &Analysis) -> Result<()> {
    let directory = &analysis.run.path;
    let lacks = |model: &String| !matches!(own_copy(directory, model), Ok(Some(_)));
    let wanted = cpu_model(&analysis.run).filter(|_| !analysis.roofs.measured.is_empty());
    match wanted.filter(lacks).and_then(|model| machine::cached(&model)) {
        Some(machine) => write_copy(directory, &machine),
        None => Ok(()),
    }
}

fn write_copy(directory: &Path, machine: &Machine) -> Result<()> {
    output::replace_file(&directory.join(ROOFS_FILE), 0o666, machine.to_text().as_bytes())
        .with_context(|| format!("cannot store the roofs in {}", directory.display()))
}

fn own_copy(directory: &Path, model: &str) -> Result<Option<Machine>> {
    let Some(text) = text_of(&directory.join(ROOFS_FILE)) else { return Ok(None) };
    let machine = Machine::from_text(&text).context("it is damaged")?;
    ensure!(machine.cpu_model == model, "it is that of another CPU, {}", machine.cpu_model);
    Ok(Some(machine))
}

fn adopt(analysis: &mut Analysis, machine: &Machine) {
    let row = |roof: &Roof| RoofRow {
        name: roof.name.clone(),
        threads: Some(roof.threads),
        value: roof.value,
        unit: roof.unit.name(),
        source: MEASURED,
        cpu_model: Some(machine.cpu_model.clone()),
    };
    analysis.roofs.measured = machine.roofs.iter().map(row).collect();
    analysis.roofs.were_disturbed = machine.was_busy();
}

/// None if there is no such file. Opening a FIFO would block.
fn text_of(path: &Path) -> Option<String> {
    path.is_file().then(|| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_finite_numbers_above_zero_are_peaks() {
        assert_eq!(["12.5", "1e3", "+4"].map(peak), [Ok(12.5), Ok(1000.0), Ok(4.0)]);
        for text in ["0", "-0", "-1", "inf", "1e999", "1e-999", "NaN", "", "fast", "10x", "1,5"] {
            assert!(peak(text).is_err(), "{text}");
        }
    }

    #[test]
    fn stored_peaks_come_back_and_a_cut_number_does_not() {
        let folder = tempfile::tempdir().unwrap();
        let peaks = Peaks { gflops: Some(0.1 + 0.2), bandwidth: Some(250.0) };
        store_peaks(folder.path(), peaks).unwrap();
        let text = text_of(&folder.path().join(PEAKS_FILE)).unwrap();
        assert_eq!(parse_peaks(&text), Some(peaks));
        assert_eq!(parse_peaks(&text[..text.len() - 2]), None);
    }
}
