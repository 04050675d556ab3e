//! Tables as the page carries them: the names of the columns once, and a bounded number of rows.

use purlin_analysis::table::{Row, Value as Cell};
use serde_json::{Value, json};

/// The first `limit` rows, and how many more there are.
pub fn packed<R: Row>(rows: &[R], limit: usize) -> Value {
    let cells = |row: &R| Vec::from_iter(row.values().into_iter().map(value));
    json!({
        "columns": Vec::from_iter(R::COLUMNS.iter().map(|column| column.name)),
        "rows": Vec::from_iter(rows.iter().take(limit).map(cells)),
        "omitted": rows.len().saturating_sub(limit),
    })
}

fn value(cell: Cell) -> Value {
    match cell {
        Cell::Null => Value::Null,
        // A script's numbers are doubles anyway.
        Cell::Integer(whole) => i64::try_from(whole).map_or((whole as f64).into(), Value::from),
        Cell::Real(real) => real.into(),
        Cell::Boolean(truth) => truth.into(),
        Cell::Text(text) => text.into(),
    }
}
