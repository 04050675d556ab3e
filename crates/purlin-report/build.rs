//! Lists the scripts and style sheets of `web/`, for the HTML report to embed.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn collect(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        match entry?.path() {
            path if path.is_dir() => collect(&path, files)?,
            path => files.push(path),
        }
    }
    Ok(())
}

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=web");
    let mut files = Vec::new();
    collect(Path::new("web"), &mut files)?;
    // The sections' styles override the common ones.
    files.sort_by_key(|path| (!path.starts_with("web/core"), path.clone()));
    let mut list = String::from("&[\n");
    for path in files.iter().filter_map(|path| path.to_str()) {
        if let (Some(name), Some((_, "js" | "css"))) =
            (path.strip_prefix("web/"), path.rsplit_once('.'))
        {
            let text = format!("include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/{path}\"))");
            list += &format!("({name:?}, {text}),\n");
        }
    }
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join("web.rs"), list + "]")
}
