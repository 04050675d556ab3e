//! What reports call the functions and loops of the table `roofline`.

use purlin_analysis::tables::roofline::RooflineRow;
use purlin_analysis::text::{bare_function, base_name};

/// `libblas` for `/lib/libblas.so.3`, `_umath` for `_umath.cpython-311-x86_64-linux-gnu.so`.
pub fn short_module(row: &RooflineRow) -> Option<&str> {
    let name = base_name(row.module.as_deref()?);
    Some(if name.contains(".so") { name.split('.').next().unwrap_or(name) } else { name })
}

/// A function, or the one that holds a loop.
pub fn function_name(row: &RooflineRow) -> String {
    let name = row.function.as_deref().unwrap_or(&row.name);
    let rest = row.module.as_deref().and_then(|module| name.strip_prefix(base_name(module)));
    match (short_module(row), rest.filter(|rest| rest.starts_with("+0x"))) {
        (Some(module), Some(offset)) => format!("{module}{offset}"),
        (Some(module), None) if name.starts_with('[') => format!("{name} {module}"),
        _ => bare_function(name),
    }
}

/// `stream.c:12`.
pub fn place(row: &RooflineRow) -> Option<String> {
    Some(format!("{}:{}", base_name(row.file.as_deref()?), row.line?))
}
