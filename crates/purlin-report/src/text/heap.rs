//! The heap: its peak, who allocates, and what leaks.

use super::page::{Fit, Ink, Page};
use super::room::Room;
use super::units::{bytes, count, counted};
use super::{Length, location, omitted, shorten};
use crate::Tables;
use purlin_analysis::heap::{Overview, SiteTotal};
use purlin_analysis::tables::heap_totals::HeapTotalRow;
use purlin_analysis::text::{base_name, printable};
use std::cmp::Reverse;

type Measure = fn(&SiteTotal) -> u64;

const AT_PEAK: Measure = |site| site.peak_bytes;
const LEAKED: Measure = |site| site.leaked_bytes;
const ALLOCATIONS: Measure = |site| site.allocations;

pub fn section(page: &mut Page, tables: &Tables, room: Room) {
    let Some(heap) = &tables.heap else { return };
    let is_finished = heap.processes.iter().all(|process| process.finished);
    let leaked = if is_finished { "leaked" } else { "still live" };
    let over = match &heap.processes[..] {
        [_] | [] => String::new(),
        all if all[0].rank.is_some() => format!("summed over {} ranks", count(all.len() as u64)),
        all => format!("summed over {} processes", count(all.len() as u64)),
    };
    let only = heap.only.as_ref().map(|path| format!("of {} only", printable(base_name(path))));
    let remarks = Vec::from_iter(only.into_iter().chain((!over.is_empty()).then_some(over)));
    page.heading(Ink::Strong, "Heap", &remarks.join(", "));
    page.paragraph(Ink::Plain, "", &totals(heap, leaked));
    if room.length == Length::Summary {
        // The leaders by each measure, in turn.
        let lists = [AT_PEAK, LEAKED, ALLOCATIONS].map(|measure| leaders(heap, measure));
        let mut shown: Vec<&SiteTotal> = Vec::new();
        for site in (0..room.rows).flat_map(|at| lists.iter().filter_map(move |list| list.get(at)))
        {
            if shown.len() < room.rows && !shown.iter().any(|other| std::ptr::eq(*other, *site)) {
                shown.push(site);
            }
        }
        shown.sort_by_key(|site| Reverse((site.peak_bytes, site.leaked_bytes)));
        return grid(page, &shown, leaked);
    }
    if heap.total.kept_bytes > 0 {
        let text = "more stay with the C, C++, MPI and OpenMP libraries until the end";
        page.paragraph(Ink::Faint, "", &format!("{} {text}", bytes(heap.total.kept_bytes)));
    }
    let lost = if is_finished { "Leaks" } else { "Live blocks" };
    for (title, measure) in
        [("Heap at its peak", AT_PEAK), (lost, LEAKED), ("Most allocations", ALLOCATIONS)]
    {
        let all = leaders(heap, measure);
        let shown = &all[..all.len().min(room.rows / 2)];
        if !shown.is_empty() {
            page.heading(Ink::Strong, title, "by line");
            grid(page, shown, leaked);
            omitted(page, all.len(), shown.len(), "heap");
        }
    }
    if heap.processes.len() > 1 {
        processes(page, &heap.processes, room.rows / 2, leaked);
    }
}

fn name(process: &HeapTotalRow) -> String {
    process.rank.map_or(format!("process {}", process.process), |rank| format!("rank {rank}"))
}

fn totals(heap: &Overview, leaked: &str) -> String {
    let total = &heap.total;
    if total.allocations == 0 {
        return "nothing was allocated".into();
    }
    let whose = match &heap.processes[..] {
        [highest, _, ..] => format!(" in {}", name(highest)),
        _ => String::new(),
    };
    let lost = match total.leaked_blocks {
        0 => format!("nothing {leaked}"),
        blocks => format!("{} {leaked} in {}", bytes(total.leaked_bytes), counted(blocks, "block")),
    };
    let (peak, made) = (bytes(total.peak_bytes), counted(total.allocations, "allocation"));
    format!("peak {peak}{whose}; {} in {made}; {lost}", bytes(total.bytes))
}

fn leaders(heap: &Overview, measure: Measure) -> Vec<&SiteTotal> {
    let mut sites: Vec<_> = heap.sites.iter().filter(|site| measure(site) > 0).collect();
    sites.sort_by_key(|site| Reverse(measure(site)));
    sites
}

fn some_bytes(number: u64) -> String {
    if number > 0 { bytes(number) } else { String::new() }
}

fn grid(page: &mut Page, sites: &[&SiteTotal], leaked: &'static str) {
    if sites.is_empty() {
        return;
    }
    let is_wide = page.width() >= 100;
    let bare =
        |name: &Option<_>| Option::as_deref(name).map(shorten::bare_function).unwrap_or_default();
    page.grid(
        [
            ("at peak", Fit::Number, Ink::Strong),
            (leaked, Fit::Number, Ink::Alarm),
            ("calls", Fit::Number, Ink::Plain),
            ("in all", Fit::Number, Ink::Plain),
            ("function", Fit::Function, Ink::Accent),
            ("where", Fit::Text, Ink::Plain),
            ("via", Fit::Function, Ink::Faint),
        ],
        sites.iter().map(|site| {
            let module = site.module.as_deref().filter(|_| is_wide);
            [
                some_bytes(site.peak_bytes),
                some_bytes(site.leaked_bytes),
                count(site.allocations),
                if is_wide { bytes(site.bytes) } else { String::new() },
                bare(&site.function),
                location(site.function.as_deref(), site.file.as_deref(), site.line, module),
                bare(&site.via),
            ]
        }),
    );
}

fn processes(page: &mut Page, all: &[HeapTotalRow], limit: usize, leaked: &'static str) {
    page.heading(Ink::Strong, "Heap by process", "highest peak first");
    page.grid(
        [
            ("peak", Fit::Number, Ink::Strong),
            (leaked, Fit::Number, Ink::Alarm),
            ("calls", Fit::Number, Ink::Plain),
            ("in all", Fit::Number, Ink::Plain),
            ("", Fit::Word, Ink::Plain),
        ],
        all.iter().take(limit).map(|process| {
            [
                bytes(process.peak_bytes),
                some_bytes(process.leaked_bytes),
                count(process.allocations),
                bytes(process.bytes),
                name(process),
            ]
        }),
    );
    omitted(page, all.len(), limit, "heap-totals");
}
