//! The source text around the lines that the page names.

use super::packed::shortened;
use purlin_analysis::Analysis;
use serde_json::{Map, Value, json};
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

/// The lines before and after one that is wanted.
const CONTEXT: u32 = 8;
/// Of each table, the first rows get their text.
const MOST_ROWS: usize = 100;
const MOST_FILE_BYTES: u64 = 16 << 20;
const MOST_BYTES: usize = 1 << 20;

/// A run that somebody else has made can name any file, and its page may be passed on.
const EXTENSIONS: &str = "c c++ cc cl cpp cu cuf cuh cxx d f f03 f08 f77 f90 f95 for fpp ftn go h \
    h++ hh hip hpp hxx inc inl ipp jl py pyx rs s tcc tpp txx upc zig";

/// The lines that sections would like to link to, the most wanted first.
#[derive(Default)]
pub struct Sources {
    wanted: Vec<(Arc<str>, u32)>,
}

/// A row's file and line.
type Place<'a> = (&'a Option<Arc<str>>, Option<u32>);

struct File {
    lines: Vec<String>,
    is_newer: bool,
    shown: BTreeMap<usize, String>,
}

impl Sources {
    /// Asks for the lines of a table's first rows.
    pub fn want_first<R>(&mut self, rows: &[R], place: fn(&R) -> Place<'_>) {
        let places = rows.iter().take(MOST_ROWS).map(place);
        self.wanted.extend(places.filter_map(|(file, line)| file.clone().zip(line)));
    }

    /// By path, some lines by their numbers, and whether the file has changed since the run began.
    pub fn texts(&self, analysis: &Analysis) -> Value {
        // Not the earliest of all: one host's clock may be hours behind.
        let first = analysis.run.processes.first();
        let started = Duration::from_nanos(first.map_or(0, |process| process.clock.first().wall));
        let (mut files, mut bytes) = (BTreeMap::new(), 0);
        for (path, line) in &self.wanted {
            if bytes > MOST_BYTES {
                break;
            }
            let file =
                files.entry(&**path).or_insert_with(|| File::read(Path::new(&**path), started));
            bytes += file.as_mut().map_or(0, |file| file.show(*line));
        }
        let texts = files.into_iter().filter_map(|(path, file)| {
            let File { is_newer, shown, .. } = file?;
            Some((path.to_owned(), json!({ "isNewer": is_newer, "lines": shown })))
        });
        Map::from_iter(texts).into()
    }
}

fn is_source(path: &Path) -> bool {
    let extension = path.extension().and_then(|extension| extension.to_str());
    extension.is_some_and(|own| EXTENSIONS.split(' ').any(|known| known.eq_ignore_ascii_case(own)))
}

impl File {
    fn read(path: &Path, started: Duration) -> Option<File> {
        // A relative path would name whatever lies in the present folder.
        let path = fs::canonicalize(Some(path).filter(|path| path.is_absolute())?).ok()?;
        let about = fs::metadata(&path).ok()?;
        (is_source(&path) && about.is_file() && about.len() <= MOST_FILE_BYTES).then_some(())?;
        let bytes = fs::read(&path).ok().filter(|bytes| !bytes.contains(&0))?;
        Some(File {
            lines: String::from_utf8_lossy(&bytes).lines().map(shortened).collect(),
            is_newer: about.modified().is_ok_and(|time| time > UNIX_EPOCH + started),
            shown: BTreeMap::new(),
        })
    }

    /// Gives the bytes that a line and its context add.
    fn show(&mut self, line: u32) -> usize {
        let first = line.saturating_sub(CONTEXT).max(1) as usize;
        let numbers = first..=line.saturating_add(CONTEXT) as usize;
        let context = numbers.zip(self.lines.iter().skip(first - 1));
        let new =
            context.filter(|&(number, text)| self.shown.insert(number, text.clone()).is_none());
        new.map(|(_, text)| text.len()).sum()
    }
}
