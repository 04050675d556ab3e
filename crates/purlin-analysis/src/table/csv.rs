//! A table as CSV (RFC 4180, with `\n` line ends).

use super::{Table, Value, push_integer};
use std::io::{self, Write};

/// Writes a header and the rows. A null is an empty field; empty text is `""`.
pub fn write_csv(table: &dyn Table, out: &mut dyn Write) -> io::Result<()> {
    let names: Vec<_> = table.columns().iter().map(|column| column.name).collect();
    writeln!(out, "{}", names.join(","))?;
    let mut line = Vec::new();
    table.for_each_row(&mut |row| {
        line.clear();
        for value in row {
            match *value {
                Value::Null => {}
                Value::Integer(number) => push_integer(&mut line, number),
                Value::Real(number) if number != 0.0 && !(1e-15..1e21).contains(&number.abs()) => {
                    write!(line, "{number:e}")?
                }
                Value::Real(number) => write!(line, "{number}")?,
                Value::Boolean(truth) => write!(line, "{truth}")?,
                Value::Text(text) => push_text(&mut line, text),
            }
            line.push(b',');
        }
        line.pop();
        line.push(b'\n');
        out.write_all(&line)
    })
}

fn push_text(line: &mut Vec<u8>, text: &str) {
    // Spreadsheets run such a field as a formula even when it is quoted.
    let guard = text.starts_with(['=', '+', '-', '@', '\t', '\r']).then_some(b'\'');
    let is_syntax = |byte| matches!(byte, b'"' | b',' | b';' | b'\t' | b'\n' | b'\r');
    if text.is_empty() || text.bytes().any(is_syntax) {
        line.push(b'"');
        line.extend(guard);
        line.extend_from_slice(text.replace('"', "\"\"").as_bytes());
        line.push(b'"');
    } else {
        line.extend(guard);
        line.extend_from_slice(text.as_bytes());
    }
}
