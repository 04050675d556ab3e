//! What changed between two runs.

use super::page::{Fit, Ink, Page, Style};
use super::room::SCREEN;
use super::units::{self, MISSING, counted, duration, large_bytes, percent, quantity, ratio};
use purlin_analysis::diff::{Diff, DiffRow, Entry, Family, LABELS, Metric, Scaling, Status};
use purlin_analysis::table::Number;
use purlin_analysis::text::base_name;

/// Each list keeps this many rows, even if they overflow the screen.
const FEWEST_ROWS: usize = 3;
const MOST_ROWS: usize = 12;

/// Renders a comparison on about one screen.
pub fn render(diff: &Diff, style: Style) -> String {
    let mut pages = (FEWEST_ROWS..=MOST_ROWS).rev().map(|rows| compose(diff, rows, style));
    let fitting = pages.find(|text| text.lines().count() <= SCREEN);
    fitting.unwrap_or_else(|| compose(diff, FEWEST_ROWS, style))
}

/// Says by how much a total is over its limit, if it is.
pub fn excess_sentence(row: &DiffRow) -> Option<String> {
    let limit = row.limit_percent.filter(|_| row.over_limit == Some(true))?;
    let exact = |value: Option<Number>| match value {
        Some(Number::Integer(count)) => count.try_into().map_or(count.to_string(), units::count),
        _ => figure(row.metric, value),
    };
    let growth = row.relative_change.map(|_| format!(" ({})", relative(row))).unwrap_or_default();
    let (metric, a, b) = (row.metric.name(), exact(row.a), exact(row.b));
    Some(format!("{metric} grew from {a} to {b}{growth}, over the limit of {limit}%"))
}

fn compose(diff: &Diff, rows: usize, style: Style) -> String {
    let mut page = Page::new(style);
    for (label, run) in LABELS.iter().zip(&diff.runs) {
        let ranks = run.ranks.map(|ranks| counted(ranks.into(), "rank"));
        let has_threads = run.workers > run.ranks.unwrap_or(1) as usize;
        let threads = has_threads.then(|| counted(run.workers as u64, "thread"));
        let size = String::from_iter(ranks.iter().chain(&threads).map(|it| format!("{it}, ")));
        page.clipped_line(
            Ink::Strong,
            &format!("{label}: {}: {size}{}", run.directory, run.command),
        );
    }
    for doubt in &diff.doubts {
        match doubt.is_grave {
            true => page.paragraph(Ink::Alarm, "Not comparable: ", &doubt.text),
            false => page.paragraph(Ink::Plain, "Note: ", &doubt.text),
        }
    }
    totals(&mut page, diff);
    if let Some(scaling) = &diff.scaling {
        efficiencies(&mut page, scaling);
    }
    let mut unchanged = Vec::new();
    for (family, entries) in diff.lists.iter().filter(|(_, entries)| !entries.is_empty()) {
        // With other workers nearly every count differs, and only what costs more matters.
        let is_scaled = diff.scaling.is_some() && family.metrics()[0].is_time();
        let is_shown =
            |entry: &&Entry| if is_scaled { entry.has_grown() } else { entry.has_changed() };
        match &Vec::from_iter(entries.iter().filter(is_shown))[..] {
            [] if entries[0].rows[0].status == Status::Incomparable => {}
            [] => unchanged.push(words(*family).0),
            changed => list(&mut page, *family, changed, rows, is_scaled),
        }
    }
    if !unchanged.is_empty() {
        let what = if diff.scaling.is_some() { "No growth" } else { "No change" };
        page.line(&[]);
        page.paragraph(
            Ink::Faint,
            "",
            &format!("{what} beyond noise in: {}", unchanged.join(", ")),
        );
    }
    page.finish()
}

fn totals(page: &mut Page, diff: &Diff) {
    // A count that is 0 in both runs says nothing, nor does what only one run recorded.
    let is_telling = |row: &&DiffRow| {
        let is_nothing = row.status == Status::Same && row.relative_change.is_none();
        let is_minor = matches!(row.metric, Metric::SystemInstructions | Metric::BytesAllocated);
        row.over_limit.is_some()
            || row.change.is_some() && !is_nothing && (!is_minor || row.status.is_change())
    };
    let number = |title| (title, Fit::Number, Ink::Plain);
    page.line(&[]);
    page.grid(
        [
            ("total", Fit::Word, Ink::Plain),
            number("A"),
            number("B"),
            ("change", Fit::Number, Ink::Accent),
            ("", Fit::Number, Ink::Accent),
            ("", Fit::Word, Ink::Faint),
            ("", Fit::Word, Ink::Alarm),
        ],
        diff.totals.iter().filter(is_telling).map(|row| {
            let limit = |over, word| {
                let limit = row.limit_percent.filter(|_| row.over_limit == Some(over))?;
                Some(format!("{word} the limit of {limit}%"))
            };
            let remark = match row.status {
                Status::Same => Some("same".into()),
                Status::Noise => Some("within noise".into()),
                Status::Incomparable => Some("not comparable".into()),
                _ => None,
            };
            let is_shown = row.status.is_change() || row.over_limit == Some(true);
            [
                row.metric.name().into(),
                figure(row.metric, row.a),
                figure(row.metric, row.b),
                if is_shown { change(row) } else { String::new() },
                if is_shown { relative(row) } else { String::new() },
                Vec::from_iter(remark.into_iter().chain(limit(false, "within"))).join("; "),
                limit(true, "over").unwrap_or_default(),
            ]
        }),
    );
}

fn efficiencies(page: &mut Page, scaling: &Scaling) {
    let ([from, to], [before, after]) = (scaling.workers, scaling.span_s.map(duration));
    let span = if scaling.is_mpi { " between MPI_Init and MPI_Finalize" } else { "" };
    let remark = format!("from {from} to {to} workers: {before} → {after}{span}");
    page.heading(Ink::Strong, "Scaling", &remark);
    let sentence = format!(
        "speed-up {}×: efficiency {} for the same problem (strong), {} if it grew alike (weak)",
        ratio(scaling.speed_up),
        percent(Some(scaling.strong)),
        percent(Some(scaling.weak)),
    );
    page.paragraph(Ink::Plain, "", &sentence);
    if let Some(pop) = &scaling.pop {
        let [global, computation, a, b] =
            [pop.global, pop.computation, pop.parallel[0], pop.parallel[1]].map(Some).map(percent);
        let sentence = format!(
            "global efficiency {global} = parallel efficiency {b} (A: {a}) × computation scaling {computation}"
        );
        page.paragraph(Ink::Plain, "", &sentence);
    }
}

/// What a family is called in a sentence and as a title, and what its figures are.
fn words(family: Family) -> (&'static str, &'static str, &'static str) {
    match family {
        Family::Samples => ("functions", "Functions", "sampled CPU time"),
        Family::Sites => ("MPI call sites", "MPI call sites", "time"),
        Family::Regions => ("regions", "Regions", "exclusive time"),
        Family::Work => ("counted work", "Counted work", "instructions"),
        Family::Heap => ("allocations", "Allocations", "blocks"),
    }
}

fn list(page: &mut Page, family: Family, entries: &[&Entry], rows: usize, is_scaled: bool) {
    let (_, title, figures) = words(family);
    let title = if is_scaled { format!("{title} that do not scale") } else { title.into() };
    let cut = match entries.len() > rows {
        true => format!("; {rows} of {}, all with --format csv", entries.len()),
        false => String::new(),
    };
    page.heading(Ink::Strong, &title, &format!("{figures}, summed over ranks and threads{cut}"));
    let number = |title| (title, Fit::Number, Ink::Plain);
    let has_callers = |row: &DiffRow| row.stack.is_some() && row.stack != row.name;
    page.grid_with_remarks(
        [
            ("change", Fit::Number, Ink::Accent),
            ("", Fit::Number, Ink::Accent),
            number("A"),
            number("B"),
            number("strong"),
            number("weak"),
            ("call", Fit::Word, Ink::Plain),
            (
                if family == Family::Regions { "region" } else { "function" },
                Fit::Function,
                Ink::Plain,
            ),
            ("where", Fit::Text, Ink::Faint),
            ("also", Fit::Text, Ink::Plain),
        ],
        entries.iter().take(rows).map(|entry| {
            let (lead, others) = (&entry.rows[0], &entry.rows[1..]);
            let fate =
                entry.rows.iter().find(|row| matches!(row.status, Status::New | Status::Gone));
            let is_shown = lead.status.is_change();
            let efficiency = |share: Option<f64>| share.map(Some).map(percent).unwrap_or_default();
            let others = others.iter().filter(|row| row.status.is_change() && !is_scaled);
            let cells = [
                if is_shown { change(lead) } else { String::new() },
                if is_shown || fate.is_some() {
                    relative(fate.unwrap_or(lead))
                } else {
                    String::new()
                },
                figure(lead.metric, lead.a),
                figure(lead.metric, lead.b),
                efficiency(lead.strong_efficiency),
                efficiency(lead.weak_efficiency),
                lead.call.as_deref().unwrap_or_default().into(),
                lead.name.as_deref().unwrap_or_default().into(),
                place(lead),
                Vec::from_iter(others.map(side_change)).join(", "),
            ];
            let stack = lead.stack.as_deref().filter(|_| has_callers(lead)).unwrap_or_default();
            (cells, String::from_iter(stack.rsplit(';').skip(1).map(|name| format!("← {name} "))))
        }),
    );
}

/// `a.c:10→12`, `a.c (2 places)`, or a library's name.
fn place(row: &DiffRow) -> String {
    let name = row.name.as_deref().unwrap_or_default();
    let module = row.module.as_deref().map(base_name).filter(|module| !name.contains(module));
    let start = row.file.as_deref().map(base_name).or(module).unwrap_or_default();
    match (row.places, row.line_a, row.line_b) {
        (Some(places @ 2..), ..) => format!("{start} ({places} places)").trim_start().into(),
        (_, Some(a), Some(b)) if a != b => format!("{start}:{a}→{b}"),
        (_, Some(line), _) | (.., Some(line)) => format!("{start}:{line}"),
        _ => start.into(),
    }
}

/// `+100 calls`, `-1.20 kB`.
fn side_change(row: &DiffRow) -> String {
    let unit = match row.metric {
        Metric::Calls if row.change.is_some_and(|change| change.real().abs() == 1.0) => " call",
        Metric::Calls => " calls",
        Metric::Flops => " FLOPs",
        _ => "",
    };
    change(row) + unit
}

fn figure(metric: Metric, value: Option<Number>) -> String {
    match value {
        None => MISSING.into(),
        Some(Number::Real(seconds)) => duration(seconds.abs()),
        Some(Number::Integer(count)) => match (metric, count.unsigned_abs()) {
            (Metric::BytesSent | Metric::BytesAllocated, bytes) => large_bytes(bytes),
            (_, count @ ..1_000_000) => units::count(count as u64),
            (_, count) => quantity(count),
        },
    }
}

fn sign(row: &DiffRow) -> char {
    if row.change.is_some_and(|change| change.real() < 0.0) { '-' } else { '+' }
}

fn change(row: &DiffRow) -> String {
    format!("{}{}", sign(row), figure(row.metric, row.change))
}

fn relative(row: &DiffRow) -> String {
    match (row.status, row.relative_change) {
        (Status::New, _) => "new".into(),
        (Status::Gone, _) => "gone".into(),
        (_, None) => "from 0".into(),
        (_, Some(growth @ 9.0..)) => format!("{}×", ratio(growth + 1.0)),
        (_, Some(share)) => format!("{}{}", sign(row), percent(Some(share.abs()))),
    }
}
