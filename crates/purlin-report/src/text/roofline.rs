//! Counted work, and whether memory or arithmetic limits it.

use super::page::{Fit, Ink, Page};
use super::room::Room;
use super::units::{MISSING, counted, duration, large_bytes, percent, quantity, ratio};
use super::{Length, location, omitted, shorten};
use crate::Tables;
use purlin_analysis::tables::roofline::{self, Basis, RooflineRow, ThreadGroup};
use purlin_analysis::tables::roofs::RoofRow;
use purlin_analysis::text::{base_name, printable};

const TRAFFIC: &str = "Bytes are loads and stores at the core, without the stack. As cache reuse \
    is not seen, memory-bound code may run from a cache.";
/// The summary leaves out functions with less than this of the FLOPs and instructions together.
const NEGLIGIBLE: f64 = 0.005;

/// One line of the grid.
struct Line<'a> {
    name: String,
    row: &'a RooflineRow,
    intensity: String,
}

impl<'a> Line<'a> {
    fn of(name: impl Into<String>, row: &'a RooflineRow) -> Self {
        Line { name: name.into(), row, intensity: row.intensity.map_or(MISSING.into(), ratio) }
    }
}

fn of_scope<'a>(tables: &'a Tables, scope: &str) -> Vec<&'a RooflineRow> {
    tables.roofline.iter().filter(|row| row.scope == scope).collect()
}

/// Without those that only ran in MPI or in the OpenMP runtime.
fn threads(tables: &Tables) -> Vec<&RooflineRow> {
    let mut threads = of_scope(tables, roofline::THREAD);
    threads.retain(|row| row.instructions > 0);
    threads
}

/// For a run without MPI, which has no job to head its report.
pub fn title(page: &mut Page, tables: &Tables) {
    let Some(program) = tables.roofline.first() else { return };
    page.heading(Ink::Strong, &shorten::middle(&printable(&program.name), page.width()), "");
    let threads = counted(threads(tables).len() as u64, "thread");
    let mut facts =
        format!("{} wall time, {threads}", program.time_s.map_or(MISSING.into(), duration));
    if tables.processes.len() > 1 {
        facts += &format!(" in {}", counted(tables.processes.len() as u64, "process"));
    }
    facts += &format!(", {} instructions", quantity(program.instructions));
    if let Some(gflops) = program.gflops.filter(|&gflops| gflops >= 0.001) {
        facts += &format!(", {} GFLOP/s", ratio(gflops));
    }
    page.paragraph(Ink::Plain, "", &facts);
}

pub fn section(page: &mut Page, tables: &Tables, room: Room) {
    let (length, limit) = (room.length, room.rows.max(2));
    let (Some(program), Some(basis)) = (tables.roofline.first(), &tables.basis) else { return };
    let title = program.verdict.map_or("Roofline".into(), |verdict| format!("Roofline: {verdict}"));
    match program.partial {
        true => page.heading(Ink::Alarm, &format!("{title}, from partial counts (*)"), ""),
        false => page.heading(Ink::Strong, &title, &mix(basis)),
    }

    let threads = threads(tables);
    let is_crowded = threads.len() > length.pick(limit.min(5) - 1, 32);
    let groups = if is_crowded { roofline::grouped(&threads) } else { Vec::new() };
    let mut lines = vec![Line::of("program", program)];
    if is_crowded {
        lines.extend(groups.iter().map(group_line));
    } else if threads.len() > 1 {
        lines.extend(threads.iter().map(|row| Line::of(&*row.name, row)));
    }
    let functions = of_scope(tables, roofline::FUNCTION);
    let top = notable(&functions, program, length, limit).into_iter();
    let mut top: Vec<_> = top.map(|row| Line::of(function_name(row), row)).collect();
    if length == Length::Summary {
        lines.append(&mut top);
    }
    grid(page, &lines, length);

    if program.partial || mix(basis).len() + title.len() + 2 > page.width() {
        page.paragraph(Ink::Plain, "", &mix(basis));
    }
    if program.flops > 0 {
        page.paragraph(Ink::Plain, "", &roofs(basis, program, &functions, length));
    }
    let traffic = if room.is_terse { "Cache reuse is not seen." } else { TRAFFIC };
    page.paragraph(Ink::Faint, "", format!("{traffic} {}", runtimes(program)).trim_end());

    if !top.is_empty() {
        page.heading(Ink::Strong, "Work by function", "summed over threads, without callees");
        grid(page, &top, length);
        omitted(page, functions.len(), top.len(), "roofline");
    }
}

/// The functions that matter most, be it for their FLOPs or for their instructions.
fn notable<'a>(
    functions: &[&'a RooflineRow],
    program: &RooflineRow,
    length: Length,
    limit: usize,
) -> Vec<&'a RooflineRow> {
    // In a program that hardly computes, a share of the FLOPs says little.
    let whole = program.flops.saturating_add(program.instructions);
    let weight = |row: &RooflineRow| row.flops.saturating_add(row.instructions);
    let least = (whole as f64 * length.pick(NEGLIGIBLE, 0.0)) as u128;
    let mut rows: Vec<_> = functions.iter().copied().filter(|row| weight(row) >= least).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(weight(row)));
    rows.truncate(limit);
    rows.sort_by_key(|row| std::cmp::Reverse(row.flops));
    rows
}

/// `libblas` for `/lib/libblas.so.3`, `_umath` for `_umath.cpython-311-x86_64-linux-gnu.so`.
fn short_module(row: &RooflineRow) -> Option<&str> {
    let name = base_name(row.module.as_deref()?);
    Some(if name.contains(".so") { name.split('.').next().unwrap_or(name) } else { name })
}

/// The module's part of `module+0xSTART`, if that is the name, comes off.
fn offset_of(row: &RooflineRow) -> Option<&str> {
    let rest = row.name.strip_prefix(base_name(row.module.as_deref()?))?;
    rest.starts_with("+0x").then_some(rest)
}

fn function_name(row: &RooflineRow) -> String {
    match (short_module(row), offset_of(row)) {
        (Some(module), Some(offset)) => format!("{module}{offset}"),
        (Some(module), None) if row.name.starts_with('[') => format!("{} {module}", row.name),
        _ => shorten::bare_function(&row.name),
    }
}

fn group_line<'a>(group: &'a ThreadGroup) -> Line<'a> {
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

fn grid(page: &mut Page, lines: &[Line], length: Length) {
    let page_width = page.width();
    let is_wide = page_width >= 100;
    let has_places =
        length == Length::Full && is_wide && lines.iter().any(|line| line.row.module.is_some());
    let shows_instructions = page_width >= length.pick(100, 120);
    let rows = lines.iter().map(|Line { name, row, intensity }| {
        let mostly = row.precision.zip(row.width).map(|(bits, width)| format!("{bits} {width}"));
        let place = location(Some(name), row.file.as_deref(), row.line, short_module(row));
        [
            percent(row.flops_share),
            quantity(row.flops),
            if has_places && page_width < 120 {
                String::new()
            } else {
                large_bytes(row.data_bytes())
            },
            if shows_instructions { quantity(row.instructions) } else { String::new() },
            intensity.clone(),
            format!("{}{}", row.verdict.unwrap_or(MISSING), if row.partial { "*" } else { "" }),
            mostly.filter(|_| is_wide).unwrap_or_default(),
            name.clone(),
            if has_places { place } else { String::new() },
        ]
    });
    let columns = [
        ("share", Fit::Number, Ink::Plain),
        ("FLOPs", Fit::Number, Ink::Plain),
        ("bytes", Fit::Number, Ink::Plain),
        ("instr.", Fit::Number, Ink::Plain),
        ("FLOP/B", Fit::Number, Ink::Strong),
        ("verdict", Fit::Word, Ink::Accent),
        ("mostly", Fit::Word, Ink::Plain),
        ("of", Fit::Function, Ink::Plain),
        ("where", Fit::Text, Ink::Plain),
    ];
    page.grid(columns, rows);
}

/// `100.0% fp64; 90.0% 256-bit, 10.0% scalar`.
fn mix(basis: &Basis) -> String {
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

fn roofs(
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
    let is_notable = |row: &&&RooflineRow| row.flops_share >= Some(NEGLIGIBLE);
    let other = functions.iter().filter(is_notable).find(|row| row.ridge != Some(ridge));
    let other =
        other.and_then(|row| Some(format!("; {} at {}", row.precision?, ratio(row.ridge?))));
    text = format!("Roofs: {text} meet at {} FLOP/B{}.", ratio(ridge), other.unwrap_or_default());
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

fn runtimes(program: &RooflineRow) -> String {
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
