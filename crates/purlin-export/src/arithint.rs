//! ArithInt's report: its fields, in its order and by its rule, with Purlin's counts.

use purlin_analysis::tables::roofline::{self, Basis, RooflineRow};
use purlin_analysis::text::printable;
use std::ffi::{OsStr, OsString};
use std::io::{self, Write};

const UNKNOWN: &str = "unknown";

/// `ArithInt_<program>.out`.
pub fn file_name(program: &OsStr) -> OsString {
    ["ArithInt_".as_ref(), program, ".out".as_ref()].into_iter().collect()
}

/// Writes the report for the rows of the table `roofline`.
pub fn write(
    program: &str,
    rows: &[RooflineRow],
    basis: &Basis,
    out: &mut dyn Write,
) -> io::Result<()> {
    let of_scope = |scope| rows.iter().filter(move |row| row.scope == scope);
    // ArithInt has one ridge, whatever a thread's precision.
    let ridge = of_scope(roofline::PROGRAM).next().and_then(|row| row.ridge);
    writeln!(out, "Program: {}", printable(program))?;
    writeln!(out, "Threads: {}", of_scope(roofline::THREAD).count())?;
    writeln!(out)?;
    for (label, roof) in
        [("Peak performance", &basis.compute), ("Peak bandwidth", &basis.bandwidth)]
    {
        match roof {
            Some(roof) => writeln!(out, "{label}: {} {}", figure(roof.value), roof.unit)?,
            None => writeln!(out, "{label}: {UNKNOWN}")?,
        }
    }
    writeln!(out, "Ridge point: {}", per_byte(ridge))?;
    for (number, row) in of_scope(roofline::THREAD).enumerate() {
        match format!("thread {number}") == *row.name {
            true => writeln!(out, "\nThread {number}")?,
            false => writeln!(out, "\nThread {number} ({})", row.name)?,
        }
        section(row, ridge, out)?;
    }
    for row in of_scope(roofline::PROGRAM) {
        writeln!(out, "\nTotal")?;
        section(row, ridge, out)?;
    }
    Ok(())
}

fn section(row: &RooflineRow, ridge: Option<f64>, out: &mut dyn Write) -> io::Result<()> {
    let diagnosis = match (row.intensity, ridge) {
        _ if row.flops == 0 => "MEMORY-BOUND",
        (Some(intensity), Some(ridge)) if intensity >= ridge => "COMPUTE-BOUND",
        (Some(_), Some(_)) => "MEMORY-BOUND",
        _ => UNKNOWN,
    };
    writeln!(out, "  Instructions: {}", row.instructions)?;
    writeln!(out, "  FLOPs: {}", row.flops)?;
    writeln!(out, "  Bytes: {}", row.data_bytes())?;
    writeln!(out, "  Arithmetic intensity: {}", per_byte(row.intensity))?;
    writeln!(out, "  Diagnosis: {diagnosis}")?;
    if row.partial {
        writeln!(out, "  The counts are partial.")?;
    }
    Ok(())
}

fn per_byte(ratio: Option<f64>) -> String {
    ratio.map_or(UNKNOWN.into(), |ratio| format!("{} FLOP/byte", figure(ratio)))
}

/// Four decimals, but a small figure does not become 0.
fn figure(value: f64) -> String {
    if value > 0.0 && value < 0.001 { format!("{value:.3e}") } else { format!("{value:.4}") }
}

#[cfg(test)]
mod tests {
    use super::*;
    use purlin_analysis::work::Amount;

    #[test]
    fn the_diagnosis_follows_arithints_rule_without_the_stack() {
        let report = |ridge| {
            let row = |(scope, name, flops): (_, &str, _)| {
                let amount = Amount { flops, bytes: 150, stack_bytes: 50, ..Amount::default() };
                RooflineRow::new(scope, name.into(), &amount, ridge)
            };
            let rows =
                [("program", "", 199), ("thread", "thread 0", 200), ("thread", "thread 1", 0)];
            let mut text = Vec::new();
            write("app", &rows.map(row), &Basis::default(), &mut text).unwrap();
            String::from_utf8(text).unwrap()
        };
        let values = |text: &str, label: &str| -> Vec<String> {
            text.lines().filter_map(|line| Some(line.strip_prefix(label)?.into())).collect()
        };
        let text = report(Some(2.0));
        assert_eq!(values(&text, "  Bytes: "), ["100"; 3]);
        assert_eq!(
            values(&text, "  Diagnosis: "),
            ["COMPUTE-BOUND", "MEMORY-BOUND", "MEMORY-BOUND"]
        );
        assert_eq!(values(&report(None), "  Diagnosis: "), [UNKNOWN, "MEMORY-BOUND", UNKNOWN]);
    }
}
