//! The roofline's rows as grids.

use crate::names::{function_name, short_module};
use crate::text::location;
use crate::text::page::{Fit, Ink, Page};
use purlin_analysis::roofs::roof_name;
use purlin_analysis::tables::roofline::{BY_CORE, Basis, LOOP, RooflineRow, ThreadGroup};
use purlin_analysis::text::printable;
use purlin_analysis::units::{MISSING, counted, duration, large_bytes, quantity, ratio};

/// One line of a grid.
#[derive(Clone)]
pub struct Line<'a> {
    pub row: &'a RooflineRow,
    name: String,
    place: String,
    intensity: String,
}

impl<'a> Line<'a> {
    pub fn of(name: impl Into<String>, row: &'a RooflineRow) -> Self {
        let intensity = row.intensity.map_or(MISSING.into(), ratio);
        Line { row, name: name.into(), place: String::new(), intensity }
    }

    /// A function or a loop.
    pub fn of_code(row: &'a RooflineRow) -> Self {
        let name = function_name(row);
        let place = location(Some(&name), row.file.as_deref(), row.line, short_module(row));
        let place = if row.scope == LOOP { format!("loop {place}") } else { place };
        Line { place, ..Line::of(name, row) }
    }

    pub fn of_region(row: &'a RooflineRow) -> Self {
        let place = location(None, row.file.as_deref(), row.line, None);
        Line { place, ..Line::of(format!("region {}", printable(&row.name)), row) }
    }

    pub fn of_group(group: &'a ThreadGroup) -> Self {
        if let [only] = group.members[..] {
            return Line::of(&*only.name, only);
        }
        let mut line = Line::of(counted(group.members.len() as u64, "thread"), &group.sum);
        if let Some([least, most]) = group.intensities.map(|(least, most)| [least, most].map(ratio))
            && least != most
        {
            line.intensity = format!("{least}-{most}");
        }
        line
    }
}

/// A cell of a column that is left out if no line has a value in it.
fn cell<T>(
    lines: &[Line],
    row: &RooflineRow,
    figure: impl Fn(&RooflineRow) -> Option<T>,
    words: impl Fn(T) -> String,
) -> String {
    let is_used = lines.iter().any(|line| figure(line.row).is_some());
    figure(row).map_or(if is_used { MISSING.into() } else { String::new() }, words)
}

/// ` 91% DRAM`.
fn roof(row: &RooflineRow) -> Option<String> {
    let name = roof_name(row.roof.as_deref()?);
    Some(match row.roof_share {
        Some(..0.01) => format!(" <1% {name}"),
        Some(share) => format!("{:3.0}% {name}", share * 100.0),
        None if row.judged_by == Some(BY_CORE) => return None,
        None => format!("{:>4} {name}", ""),
    })
}

pub fn verdicts(page: &mut Page, lines: &[Line], basis: &Basis) {
    let (width, has_model) = (page.width(), basis.simulation.is_on);
    let from = |least: usize, cell: String| if width >= least { cell } else { String::new() };
    let rows = lines.iter().map(|Line { name, row, place, intensity }| {
        let mostly = row.precision.zip(row.width).map(|(bits, width)| format!("{bits} {width}"));
        [
            cell(lines, row, |row| row.time_s, duration),
            from(if has_model { 100 } else { 0 }, quantity(row.flops)),
            from(130, quantity(row.instructions)),
            from(80, cell(lines, row, |row| row.gflops, ratio)),
            from(120, cell(lines, row, |row| row.dram_bw, ratio)),
            from(if has_model { usize::MAX } else { 0 }, intensity.clone()),
            format!("{}{}", row.verdict.unwrap_or(MISSING), if row.partial { "*" } else { "" }),
            from(if has_model { 60 } else { 100 }, cell(lines, row, roof, |roof| roof)),
            from(140, mostly.unwrap_or_default()),
            name.clone(),
            from(80, place.clone()),
        ]
    });
    let columns = [
        ("time", Fit::Number, Ink::Strong),
        ("FLOPs", Fit::Number, Ink::Plain),
        ("instr.", Fit::Number, Ink::Plain),
        ("GFLOP/s", Fit::Number, Ink::Plain),
        ("DRAM GB/s", Fit::Number, Ink::Plain),
        ("FLOP/B", Fit::Number, Ink::Plain),
        ("verdict", Fit::Word, Ink::Accent),
        ("of the roof", Fit::Word, Ink::Strong),
        ("mostly", Fit::Word, Ink::Plain),
        ("in", Fit::Function, Ink::Plain),
        ("where", Fit::Text, Ink::Plain),
    ];
    page.grid(columns, rows);
}

pub fn traffic(page: &mut Page, lines: &[Line]) {
    let width = page.width();
    let from = |least: usize, cell: String| if width >= least { cell } else { String::new() };
    let rows = lines.iter().map(|Line { name, row, place, .. }| {
        [
            from(80, large_bytes(row.bytes)),
            from(60, cell(lines, row, |row| row.l2_bytes, large_bytes)),
            from(60, cell(lines, row, |row| row.l3_bytes, large_bytes)),
            cell(lines, row, |row| row.dram_bytes, large_bytes),
            cell(lines, row, |row| row.dram_bytes_error, large_bytes),
            from(100, cell(lines, row, |row| row.dram_bw, ratio)),
            from(100, cell(lines, row, |row| row.speedup, |it| format!("{} ×", ratio(it)))),
            name.clone(),
            from(80, place.clone()),
        ]
    });
    let columns = [
        ("core", Fit::Number, Ink::Plain),
        ("L2", Fit::Number, Ink::Plain),
        ("L3", Fit::Number, Ink::Plain),
        ("DRAM", Fit::Number, Ink::Strong),
        ("±", Fit::Number, Ink::Faint),
        ("GB/s", Fit::Number, Ink::Plain),
        ("to roof", Fit::Number, Ink::Plain),
        ("in", Fit::Function, Ink::Plain),
        ("where", Fit::Text, Ink::Plain),
    ];
    page.grid(columns, rows);
}
