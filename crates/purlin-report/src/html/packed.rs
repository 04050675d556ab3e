//! Tables as the page carries them: the names of the columns once, and a bounded number of rows.

use purlin_analysis::table::{Row, Value as Cell};
use purlin_analysis::text;
use serde_json::{Value, json};

pub const MOST_ROWS: usize = 2000;
/// The names of templates can fill pages.
const MOST_CHARACTERS: usize = 1000;
/// A table ends early once its texts take so much.
const MOST_TEXT_BYTES: usize = 1 << 20;

/// The first `limit` rows, and how many more there are.
pub fn packed<'a, R: Row + 'a>(rows: impl IntoIterator<Item = &'a R>, limit: usize) -> Value {
    let (mut rows, mut kept, mut bytes) = (rows.into_iter(), Vec::new(), 0);
    while kept.len() < limit
        && bytes < MOST_TEXT_BYTES
        && let Some(row) = rows.next()
    {
        let cells = Vec::from_iter(row.values().into_iter().map(value));
        bytes += cells.iter().filter_map(Value::as_str).map(str::len).sum::<usize>();
        kept.push(cells);
    }
    let columns = Vec::from_iter(R::COLUMNS.iter().map(|column| column.name));
    json!({ "columns": columns, "rows": kept, "omitted": rows.count() })
}

pub fn shortened(text: &str) -> String {
    text::abridged(text, MOST_CHARACTERS)
}

fn value(cell: Cell) -> Value {
    match cell {
        Cell::Null => Value::Null,
        // A script's numbers are doubles anyway.
        Cell::Integer(whole) => i64::try_from(whole).map_or((whole as f64).into(), Value::from),
        Cell::Real(real) => real.into(),
        Cell::Boolean(truth) => truth.into(),
        Cell::Text(text) => shortened(text).into(),
    }
}
