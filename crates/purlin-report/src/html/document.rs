//! Puts the scripts, the styles and the data into one HTML document.
//!
//! The data is compressed and in base64, so no text of a user's is ever next to markup.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Map, Value, json};
use std::io::{self, BufWriter};

/// The files of `web/`, each with its path there.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/web.rs"));

/// The browser itself refuses to fetch anything, and to take a string for markup.
const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline' data:; \
    style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; \
    require-trusted-types-for 'script'";

fn files_ending(ending: &str) -> impl Iterator<Item = &(&str, &str)> {
    FILES.iter().filter(move |(path, _)| path.ends_with(ending))
}

/// Lets the modules import each other with no bundler and no server.
fn import_map() -> Value {
    let imports = files_ending(".js").map(|(path, text)| {
        let module = STANDARD.encode(format!("{text}//# sourceURL=purlin/{path}"));
        (format!("purlin/{path}"), format!("data:text/javascript;base64,{module}").into())
    });
    json!({ "imports": Map::from_iter(imports) })
}

/// All but the data. With `is_served`, the page may ask the server that it came from.
pub fn head(is_served: bool) -> String {
    let connections = if is_served { "; connect-src 'self'" } else { "" };
    let styles: String = files_ending(".css").map(|&(_, text)| text).collect();
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}{connections}">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Purlin</title>
<style>
{styles}</style>
<script type="importmap">{}</script>
<script type="module">import "purlin/main.js";</script>
<body>
<p class="nothing">Opening the report. It needs JavaScript, and a browser of 2024 or later.</p>
"#,
        import_map()
    )
}

/// The element that holds one part of the data.
pub fn carrier(name: &str, data: &impl serde::Serialize) -> io::Result<String> {
    let mut text = BufWriter::new(GzEncoder::new(Vec::new(), Compression::default()));
    serde_json::to_writer(&mut text, data)?;
    let packed = STANDARD.encode(text.into_inner()?.finish()?);
    Ok(format!("<script id=\"{name}-data\" type=\"application/gzip\">{packed}</script>\n"))
}
