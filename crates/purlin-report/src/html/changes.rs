//! The data of the section "Changes".

use super::packed::{MOST_ROWS, packed, shortened};
use purlin_analysis::diff::{Diff, Family};
use serde_json::{Value, json};

pub fn part(diff: &Diff) -> Value {
    let runs = diff.runs.iter().map(|run| {
        json!({ "directory": run.directory, "command": shortened(&run.command), "ranks": run.ranks, "workers": run.workers })
    });
    let lists = diff.lists.iter().filter(|(_, entries)| !entries.is_empty()).map(|(family, entries)| {
        let title = match family {
            Family::Samples => "Sampled functions",
            Family::Sites => "MPI call sites",
            Family::Regions => "Regions",
            Family::Work => "Counted work",
            Family::Heap => "Allocations",
        };
        json!({ "title": title, "rows": packed(entries.iter().flat_map(|entry| &entry.rows), MOST_ROWS / 2) })
    });
    let scaling = diff.scaling.iter().flat_map(|scaling| scaling.rows());
    json!({
        "runs": Vec::from_iter(runs),
        "doubts": Vec::from_iter(diff.doubts.iter().map(|doubt| shortened(&doubt.text))),
        "totals": packed(&Vec::from_iter(diff.totals.iter().cloned().chain(scaling)), MOST_ROWS),
        "lists": Vec::from_iter(lists),
    })
}
