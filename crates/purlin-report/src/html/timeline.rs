//! The data of the section "Timeline".

use super::packed::{MOST_ROWS, packed};
use super::{Page, Run, Sources, document};
use purlin_timeline::Index;
use serde_json::{Value, json};
use std::io;

/// With more spans and messages, a file would open slowly.
const IN_A_FILE: u64 = 400_000;
/// A server has the rest.
const IN_A_SERVED_PAGE: u64 = 60_000;
const FEWEST: u64 = 1000;

/// The finest sketch that takes no more than `room` bytes.
pub fn carrier(page: &Page, index: Option<&Index>, room: usize) -> io::Result<String> {
    let Some(index) = index else { return document::carrier("timeline", &Value::Null) };
    let mut items = if page.is_served { IN_A_SERVED_PAGE } else { IN_A_FILE };
    loop {
        let text = document::carrier("timeline", &index.sketch(items, &page.notable)?)?;
        if text.len() <= room || items <= FEWEST {
            return Ok(text);
        }
        items /= 2;
    }
}

/// The tables below the picture.
pub fn waits(Run { tables, .. }: &Run, sources: &mut Sources) -> Value {
    sources.want_first(&tables.waits, |row| (&row.file, row.line));
    sources.want_first(&tables.critical_path, |row| (&row.file, row.line));
    json!({
        "waits": packed(&tables.waits, MOST_ROWS),
        "path": packed(&tables.critical_path, MOST_ROWS),
    })
}
