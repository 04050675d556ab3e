//! What to do next.

use super::page::{Ink, Page};
use super::room::{Part, Room};
use super::{Length, hotspots, regions};
use crate::Tables;

type Step = (String, &'static str);

/// `left_out` has the parts for which the summary had no room.
pub fn section(page: &mut Page, tables: &Tables, directory: &str, room: Room, left_out: &[Part]) {
    let names = Vec::from_iter(left_out.iter().map(|part| part.name())).join(", ");
    if room.is_terse {
        let also = if names.is_empty() { names } else { format!("  also {names}") };
        let command = format!("purlin report {directory}");
        return page.command_line("Next  ", &command, &also);
    }
    let mut steps: Vec<(String, &str)> = steps(tables, directory, room.length);
    let also = format!("also {names}");
    if !left_out.is_empty() {
        steps.retain(|(command, _)| !command.starts_with("purlin report"));
        steps.insert(0, (format!("purlin report {directory}"), &also));
    }
    if !steps.is_empty() {
        page.heading(Ink::Strong, "Next", "");
        page.commands(&steps[..steps.len().min(room.length.pick(3, 8))]);
    }
}

fn steps(tables: &Tables, directory: &str, length: Length) -> Vec<Step> {
    let table = |name: &str, purpose| (format!("purlin table {directory} {name}"), purpose);
    let report = |purpose| (format!("purlin report {directory}"), purpose);
    let mut steps = Vec::new();
    if !tables.roofline.is_empty() {
        steps.push(length.pick(
            report("more functions, threads and details"),
            table("roofline", "every verdict, as CSV"),
        ));
        if tables.roofline[0].flops > 0 {
            let command = format!("purlin report {directory} --format svg -o roofline.svg");
            steps.push((command, "the plot"));
        }
        steps.push(table("work", "each thread in each function, as CSV"));
    } else if regions::are_present(tables) {
        steps.push(length.pick(
            report("more regions and paths"),
            table("regions", "each thread in each region, as CSV"),
        ));
        steps.push(table("calltree", "each thread's call paths, as CSV"));
        if !tables.traces.is_empty() || !regions::muted(tables).is_empty() {
            steps.push((format!("purlin filter {directory}"), "a filter for the smallest regions"));
        }
    } else if !tables.sites.is_empty() {
        steps.push(length.pick(
            report("more sites, functions and messages"),
            (format!("purlin report {directory} --format mpip"), "mpiP's report"),
        ));
        steps.push(table("mpi-sites", "each rank at each site, as CSV"));
        if tables.jobs.iter().all(|job| job.depth <= 1) {
            let command = "purlin run --depth 3 -- COMMAND";
            steps.push((command.into(), "split the sites by their callers"));
        }
    } else {
        let tables = [
            (usize::from(hotspots::are_present(tables)), table("hotspots", "each line, as CSV")),
            (usize::from(tables.heap.is_some()), table("heap", "each allocating stack, as CSV")),
            (tables.io.len(), table("io", "each process and file, as CSV")),
            (tables.counters.len(), table("counters", "every value, as CSV")),
            (tables.markers.len(), table("markers", "every marker, as CSV")),
            (tables.regions.len(), table("regions", "each thread in each region, as CSV")),
            (tables.processes.len(), table("processes", "every process, as CSV")),
        ];
        steps.extend(tables.into_iter().filter(|(rows, _)| *rows > 0).map(|(_, step)| step));
    }
    if !tables.traces.is_empty() {
        steps.insert(
            steps.len().min(1),
            (format!("purlin view {directory}"), "the timeline, in a browser"),
        );
    }
    steps
}
