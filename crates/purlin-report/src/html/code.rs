//! The data of the section "Code".

use super::packed::{MOST_ROWS, packed, shortened};
use super::{Run, Sources};
use purlin_analysis::Analysis;
use purlin_analysis::regions::Category;
use purlin_analysis::tables::calltree;
use serde_json::{Value, json};

const MOST_BRANCHES: usize = 4000;

pub fn part(Run { analysis, tables }: &Run, sources: &mut Sources) -> Value {
    sources.want_first(&tables.hot_lines, |row| (&row.file, row.line));
    sources.want_first(&tables.hot_functions, |row| (&row.file, row.line));
    sources.want_first(&tables.regions, |row| (&row.file, row.line));
    json!({
        "sampled": sampled(analysis),
        "recorded": recorded(analysis),
        "functions": packed(&tables.hot_functions, MOST_ROWS),
        "lines": packed(&tables.hot_lines, MOST_ROWS),
        "regions": packed(&tables.regions, MOST_ROWS),
    })
}

/// Branches come before their callees. `count` is of samples or of calls.
fn tree(rows: Vec<Value>, all: usize) -> Value {
    let columns = ["name", "depth", "category", "inclusive_s", "own_s", "count"];
    json!({ "columns": columns, "omitted": all - rows.len(), "rows": rows })
}

fn sampled(analysis: &Analysis) -> Value {
    let samples = analysis.samples();
    let (branches, all) = samples.tree(MOST_BRANCHES);
    let rows = branches.iter().map(|it| {
        let (name, category) =
            (&samples.code[it.function].name, Category::of_activity(it.activity));
        json!([
            shortened(name),
            it.depth,
            category,
            it.inclusive.seconds(),
            it.own.seconds(),
            it.inclusive.samples
        ])
    });
    tree(rows.collect(), all)
}

fn recorded(analysis: &Analysis) -> Value {
    let merged = calltree::merged(analysis, MOST_ROWS);
    let rows = merged.paths.iter().map(|it| {
        json!([
            shortened(&it.region),
            it.depth,
            it.category,
            it.sum.inclusive_s,
            it.sum.exclusive_s,
            it.sum.calls
        ])
    });
    tree(rows.collect(), merged.all)
}
