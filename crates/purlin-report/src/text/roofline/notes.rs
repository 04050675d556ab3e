//! The sentences on what the verdicts rest on.

use super::NEGLIGIBLE;
use crate::text::Length;
use purlin_analysis::tables::roofline::{Basis, RooflineRow};
use purlin_analysis::tables::roofs::RoofRow;
use purlin_analysis::units::{counted, percent, quantity, ratio};

/// Where the bytes come from, and what that means for the verdicts.
pub fn traffic(basis: &Basis, is_terse: bool) -> &'static str {
    let simulation = basis.simulation;
    let (terse, whole) = if !simulation.is_on {
        (
            "Bytes at the core, without the stack; cache reuse unseen.",
            "Bytes are loads and stores at the core, without the stack. As cache reuse is not \
             seen, memory-bound code may run from a cache.",
        )
    } else if simulation.is_chosen {
        (
            "Verdicts by the traffic of chosen caches.",
            "Traffic is simulated for the chosen caches, and alone gives the verdicts: any times \
             are this machine's.",
        )
    } else if simulation.is_full {
        (
            "No times: verdicts by traffic alone.",
            "Every access was simulated, so there are no times, and verdicts rest on traffic alone.",
        )
    } else {
        ("Traffic is estimated.", "Traffic is estimated from simulated bursts, time from samples.")
    };
    if is_terse { terse } else { whole }
}

/// `100.0% fp64; 90.0% 256-bit, 10.0% scalar`.
pub fn mix(basis: &Basis) -> String {
    let list = |shares: &[(&str, f64)]| {
        let large = shares.iter().filter(|(_, share)| *share >= 0.0005);
        let words = large.map(|(name, share)| format!("{} {name}", percent(Some(*share))));
        words.collect::<Vec<_>>().join(", ")
    };
    match basis.precisions.is_empty() {
        true => "no floating-point arithmetic".into(),
        false => format!("{}; {}", list(&basis.precisions), list(&basis.widths)),
    }
}

/// What to do about a roof that is not known.
pub fn missing_roofs(basis: &Basis) -> Option<String> {
    let flags = match (&basis.compute, &basis.bandwidth) {
        (None, None) => "--peak-gflops and --peak-bw",
        (None, Some(_)) => "--peak-gflops",
        (Some(_), None) => "--peak-bw",
        (Some(_), Some(_)) => return None,
    };
    let model = &basis.cpu_model;
    Some(format!("No verdict without roofs: run `purlin machine` on {model}, or give {flags}."))
}

pub fn roofs(
    basis: &Basis,
    program: &RooflineRow,
    functions: &[&RooflineRow],
    length: Length,
) -> String {
    let (Some(compute), Some(bandwidth), Some(ridge)) =
        (&basis.compute, &basis.bandwidth, program.ridge)
    else {
        return missing_roofs(basis).unwrap_or_default();
    };
    let height = |roof: &RoofRow| format!("{} {} {}", roof.name, ratio(roof.value), roof.unit);
    let source = |roof: &RoofRow| match roof.threads {
        Some(threads) => format!("measured on {}", counted(threads as u64, "thread")),
        None => "given".into(),
    };
    let mut text = match source(compute) == source(bandwidth) {
        true => format!("{} and {} ({})", height(compute), height(bandwidth), source(compute)),
        false => [compute, bandwidth]
            .map(|roof| format!("{} ({})", height(roof), source(roof)))
            .join(" and "),
    };
    let is_notable = |row: &&&RooflineRow| {
        row.flops_share >= Some(NEGLIGIBLE) && row.precision != program.precision
    };
    let other = functions.iter().filter(is_notable).find(|row| row.ridge != Some(ridge));
    let other =
        other.and_then(|row| Some(format!("; {} at {}", row.precision?, ratio(row.ridge?))));
    text = format!("Roofs: {text} meet at {} FLOP/B{}.", ratio(ridge), other.unwrap_or_default());
    if basis.simulation.is_on && basis.caches.is_empty() {
        text += " The caches have none.";
    } else if basis.simulation.is_on && length == Length::Full {
        let each = |(name, value): &(&str, f64)| format!("{name} {}", ratio(*value));
        text +=
            &format!(" Caches: {} GB/s.", Vec::from_iter(basis.caches.iter().map(each)).join(", "));
    }
    let measured_on = compute.threads.or(bandwidth.threads);
    if measured_on.is_some_and(|threads| threads != basis.workers) {
        text +=
            &format!(" The run had {} at work on a host.", counted(basis.workers as u64, "thread"));
    }
    if measured_on.is_some() && length == Length::Full {
        text += &format!(" They are those of {}.", basis.cpu_model);
    }
    text
}

pub fn runtimes(program: &RooflineRow) -> String {
    // Without the space, no line ends within a figure.
    let figure = |count: Option<u128>| Some(quantity(count.filter(|&n| n > 0)?).replace(' ', ""));
    match (figure(program.mpi_instructions), figure(program.openmp_instructions)) {
        (Some(mpi), Some(openmp)) => {
            format!("Left out: {mpi} instructions in MPI, {openmp} in OpenMP.")
        }
        (Some(mpi), None) => format!("Left out: {mpi} instructions in MPI."),
        (None, Some(openmp)) => format!("Left out: {openmp} instructions in OpenMP."),
        (None, None) => String::new(),
    }
}
