//! A table as a JSON array of objects, one on each line.

use super::{Table, Value, push_integer};
use std::io::{self, Write};

/// Writes the rows, with real numbers and nulls. JSON has no infinity or NaN: those are null.
pub fn write_json(table: &dyn Table, out: &mut dyn Write) -> io::Result<()> {
    if table.is_empty() {
        return out.write_all(b"[]\n");
    }
    let keys = table.columns().iter().enumerate();
    let keys =
        keys.map(|(index, it)| format!("{}\"{}\":", if index == 0 { '{' } else { ',' }, it.name));
    let (keys, mut line) = (Vec::from_iter(keys), Vec::from("[\n"));
    table.for_each_row(&mut |row| {
        for (key, value) in keys.iter().zip(row) {
            line.extend_from_slice(key.as_bytes());
            match value {
                Value::Null => line.extend_from_slice(b"null"),
                Value::Integer(number) => push_integer(&mut line, *number),
                Value::Real(number) => serde_json::to_writer(&mut line, number)?,
                Value::Boolean(truth) => write!(line, "{truth}")?,
                Value::Text(text) => serde_json::to_writer(&mut line, text)?,
            }
        }
        line.push(b'}');
        out.write_all(&line)?;
        line.clear();
        line.extend_from_slice(b",\n");
        Ok(())
    })?;
    out.write_all(b"\n]\n")
}
