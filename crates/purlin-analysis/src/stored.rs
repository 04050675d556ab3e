//! The results that take a pass over all events, kept in the run directory by `purlin analyze`.
//!
//! Each file starts with a digest of what it was made from. One that does not fit is passed over,
//! and the result is worked out again.

use crate::Analysis;
use crate::symbols::replace_file;
use purlin_format::live::Ending;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::{fs, io};

/// Counts up when the layout or the meaning of a result changes.
const REVISION: u32 = 1;

/// A kind of result.
#[derive(Clone, Copy)]
pub enum Stored {
    Clocks,
    Scans,
    Waits,
}

impl Stored {
    fn file_name(self) -> &'static str {
        match self {
            Stored::Clocks => "results.clocks",
            Stored::Scans => "results.scans",
            Stored::Waits => "results.waits",
        }
    }

    /// The same for two analyses only if they give the same result.
    pub fn digest(self, analysis: &Analysis) -> u64 {
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), REVISION, analysis.run.host_clocks).hash(&mut hasher);
        for process in &analysis.run.processes {
            let length = process.events_path().metadata().map_or(0, |file| file.len());
            let end = (process.end, process.ending == Ending::Running);
            (process.path.file_name(), length, end, &process.damage).hash(&mut hasher);
        }
        if let Stored::Waits = self {
            // Numbers follow the names, which improve when debug information turns up.
            crate::waits::hash_names(analysis, &mut hasher);
        }
        hasher.finish()
    }

    fn header(self, analysis: &Analysis, body: &[u8]) -> String {
        format!("purlin-results {:016x} {:08x}\n", self.digest(analysis), crc32fast::hash(body))
    }

    pub fn load<T: DeserializeOwned>(self, analysis: &Analysis) -> Option<T> {
        let path = Some(analysis.run.path.join(self.file_name())).filter(|path| path.is_file())?;
        let bytes = fs::read(path).ok()?;
        let (header, body) = bytes.split_at(bytes.iter().position(|&byte| byte == b'\n')? + 1);
        (header == self.header(analysis, body).as_bytes())
            .then(|| postcard::from_bytes(body).ok())?
    }

    pub fn store(self, analysis: &Analysis, value: &impl Serialize) -> io::Result<()> {
        let body = postcard::to_stdvec(value).map_err(io::Error::other)?;
        let header = self.header(analysis, &body);
        replace_file(&analysis.run.path, self.file_name(), &[header.as_bytes(), &body])
    }
}
