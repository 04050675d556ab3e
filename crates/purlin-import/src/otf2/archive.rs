//! The anchor file, and the names of the others.

use super::encoding::{Anchor, CHUNK_HEADER, Decoder, MAX_CHUNK};
use super::records::Records;
use purlin_format::directory::MANIFEST;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const NEWEST_VERSION: u8 = 3;
const MAX_ANCHOR_BYTES: u64 = 1 << 20;
const WINDOW: usize = 256 << 10;

/// The files of one trace.
pub struct Archive {
    pub anchor: Anchor,
    /// The anchor's path, less its extension.
    stem: PathBuf,
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self, String> {
        let path = if path.is_dir() { anchor_in(path)? } else { path.to_owned() };
        let bytes = head_of(&path).map_err(|error| error.to_string())?;
        let anchor = Anchor::decode(&bytes).ok_or_else(|| not_an_anchor(&path, &bytes))?;
        let is_chunk = |size| (CHUNK_HEADER as u64 + 1..=MAX_CHUNK as u64).contains(&size);
        let [major, minor, _] = anchor.version;
        if major > NEWEST_VERSION {
            Err(format!("it is OTF2 {major}.{minor}, and this purlin reads up to {NEWEST_VERSION}"))
        } else if !is_chunk(anchor.event_chunk) || !is_chunk(anchor.definition_chunk) {
            Err("it is damaged: the size of its chunks is impossible".into())
        } else if anchor.substrate != Anchor::PLAIN {
            Err("its events are not in ordinary files; SIONlib's containers are not read".into())
        } else if anchor.compression > Anchor::PLAIN {
            Err("it is compressed, and only plain traces are read".into())
        } else {
            Ok(Self { anchor, stem: path.with_extension("") })
        }
    }

    /// `NAME.def` or `NAME.marker`.
    pub fn global(&self, extension: &str) -> io::Result<Records> {
        let path = self.stem.with_added_extension(extension);
        Records::of_definitions(path, self.anchor.definition_chunk, WINDOW)
    }

    pub fn local_path(&self, location: u64, extension: &str) -> PathBuf {
        self.stem.join(format!("{location}.{extension}"))
    }

    pub fn local_definitions(&self, location: u64) -> io::Result<Records> {
        let path = self.local_path(location, "def");
        Records::of_definitions(path, self.anchor.definition_chunk, WINDOW)
    }

    /// A location's events, read `window` bytes at a time.
    pub fn events(&self, location: u64, window: usize) -> io::Result<Records> {
        Records::of_events(self.local_path(location, "evt"), self.anchor.event_chunk, window)
    }

    /// A file's name for messages.
    pub fn name(&self, rest: &str) -> String {
        format!("{}{rest}", self.stem.file_name().unwrap_or_default().display())
    }
}

fn head_of(path: &Path) -> io::Result<Vec<u8>> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_ANCHOR_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn anchor_in(folder: &Path) -> Result<PathBuf, String> {
    let entries = fs::read_dir(folder).map_err(|error| error.to_string())?;
    let mut anchors: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    anchors.retain(|path| path.extension().is_some_and(|it| it == "otf2") && path.is_file());
    match anchors.len() {
        1 => Ok(anchors.remove(0)),
        0 if folder.join(MANIFEST).exists() => Err("it is a run directory already".into()),
        0 => Err("it holds no anchor file, such as traces.otf2".into()),
        _ => Err("it holds several traces: name one .otf2 file".into()),
    }
}

fn not_an_anchor(path: &Path, bytes: &[u8]) -> &'static str {
    if Decoder::of_chunk(bytes).is_some_and(|rest| rest.bytes.starts_with(b"OTF2\0")) {
        "it is damaged or cut short"
    } else if path.extension().is_some_and(|extension| extension == "otf") {
        "it is OTF 1, and only OTF2 is read"
    } else {
        "it is not the anchor file of an OTF2 trace, such as traces.otf2"
    }
}
