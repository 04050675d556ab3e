//! A table as CSV (RFC 4180, with `\n` line ends).

use super::{Table, Value};
use std::io::{self, Write};

/// Writes a header and the rows. A null is an empty field; empty text is `""`.
pub fn write_csv(table: &dyn Table, out: &mut dyn Write) -> io::Result<()> {
    let names: Vec<_> = table.columns().iter().map(|column| column.name).collect();
    writeln!(out, "{}", names.join(","))?;
    table.for_each_row(&mut |row| {
        for (index, value) in row.iter().enumerate() {
            if index > 0 {
                out.write_all(b",")?;
            }
            match value {
                Value::Null => {}
                Value::Integer(number) => write!(out, "{number}")?,
                Value::Real(number) if *number != 0.0 && !(1e-15..1e21).contains(&number.abs()) => {
                    write!(out, "{number:e}")?
                }
                Value::Real(number) => write!(out, "{number}")?,
                Value::Boolean(truth) => write!(out, "{truth}")?,
                Value::Text(text) => write_text(text, out)?,
            }
        }
        out.write_all(b"\n")
    })
}

fn write_text(text: &str, out: &mut dyn Write) -> io::Result<()> {
    // Spreadsheets run such a field as a formula even when it is quoted.
    let guard = if text.starts_with(['=', '+', '-', '@', '\t', '\r']) { "'" } else { "" };
    if text.is_empty() || text.contains(['"', ',', ';', '\t', '\n', '\r']) {
        write!(out, "\"{guard}{}\"", text.replace('"', "\"\""))
    } else {
        write!(out, "{guard}{text}")
    }
}
