//! A table as a JSON array of objects, one on each line.

use super::{Table, Value};
use std::io::{self, Write};

/// Writes the rows, with real numbers and nulls. JSON has no infinity or NaN: those are null.
pub fn write_json(table: &dyn Table, out: &mut dyn Write) -> io::Result<()> {
    if table.is_empty() {
        return out.write_all(b"[]\n");
    }
    let mut before_row = "[\n";
    table.for_each_row(&mut |row| {
        out.write_all(std::mem::replace(&mut before_row, ",\n").as_bytes())?;
        for (index, (column, value)) in table.columns().iter().zip(row).enumerate() {
            write!(out, "{}\"{}\":", if index == 0 { '{' } else { ',' }, column.name)?;
            match value {
                Value::Null => out.write_all(b"null")?,
                Value::Integer(number) => write!(out, "{number}")?,
                Value::Real(number) => serde_json::to_writer(&mut *out, number)?,
                Value::Boolean(truth) => write!(out, "{truth}")?,
                Value::Text(text) => serde_json::to_writer(&mut *out, text)?,
            }
        }
        out.write_all(b"}")
    })?;
    out.write_all(b"\n]\n")
}
