//! The data of the section "Roofline".

use super::packed::{MOST_ROWS, packed};
use super::{Run, Sources};
use crate::plot;
use crate::text::missing_roofs;
use purlin_analysis::roofs::roof_name;
use purlin_analysis::tables::roofline::{self, RooflineRow};
use serde_json::{Value, json};

pub fn part(Run { tables, .. }: &Run, sources: &mut Sources) -> Value {
    let (Some(basis), Some(program)) = (&tables.basis, tables.roofline.first()) else {
        return Value::Null;
    };
    let weight = |row: &RooflineRow| roofline::weight(row, program);
    let mut rows = Vec::from_iter(tables.roofline.iter().filter(|row| row.scope != "thread"));
    rows[1..].sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    sources.want_first(&rows, |row| (&row.file, row.line));
    let roofs = basis.ceilings.iter().map(|roof| {
        json!({ "name": roof.name, "title": roof_name(&roof.name), "value": roof.value, "threads": roof.threads })
    });
    json!({
        "weights": Vec::from_iter(rows.iter().take(MOST_ROWS).map(|row| weight(row))),
        "rows": packed(rows, MOST_ROWS),
        "roofs": Vec::from_iter(roofs),
        "subtitle": plot::subtitle(basis),
        "missingRoofs": missing_roofs(basis),
        "hasModel": basis.simulation.is_on,
    })
}
