//! One file as a row of records. It holds a window of the file, and no descriptor.

use super::encoding::{CHUNK_HEADER, Decoder, event, frame, has_length};
use std::fs::{self, File};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::{fmt, io};

/// A record's number and its longest length.
const HEAD: u64 = 10;

/// Why a file cannot be read on. It completes a sentence that starts with the file's name.
#[derive(Debug)]
pub enum Damage {
    Unreadable(io::Error),
    CutShort,
    At(u64),
    /// So many events, where the definitions count so many.
    Lacking(u64, u64),
}

impl fmt::Display for Damage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Unreadable(error) if error.kind() == io::ErrorKind::NotFound => {
                out.write_str("is missing")
            }
            Self::Unreadable(error) => write!(out, "cannot be read: {error}"),
            Self::CutShort => out.write_str("is cut short"),
            Self::At(offset) => write!(out, "is damaged near byte {offset}"),
            Self::Lacking(found, all) => write!(out, "holds only {found} of its {all} events"),
        }
    }
}

impl From<io::Error> for Damage {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error)
    }
}

pub struct Records {
    path: PathBuf,
    length: u64,
    chunk_bytes: u64,
    holds_events: bool,
    window: Vec<u8>,
    window_start: u64,
    window_bytes: usize,
    /// The offset of the next record.
    offset: u64,
    chunk_end: u64,
    big_endian: bool,
    /// The events so far, and how many the chunk's header promises by its end.
    events: u64,
    promised: u64,
}

impl Records {
    pub fn of_definitions(path: PathBuf, chunk_bytes: u64, window: usize) -> io::Result<Self> {
        let metadata = fs::metadata(&path)?;
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        Ok(Self {
            path,
            length: metadata.len(),
            chunk_bytes,
            holds_events: false,
            window: Vec::new(),
            window_start: 0,
            window_bytes: window,
            offset: 0,
            chunk_end: 0,
            big_endian: false,
            events: 0,
            promised: 0,
        })
    }

    pub fn of_events(path: PathBuf, chunk_bytes: u64, window: usize) -> io::Result<Self> {
        Ok(Self { holds_events: true, ..Self::of_definitions(path, chunk_bytes, window)? })
    }

    /// How many events have been read.
    pub fn events(&self) -> u64 {
        self.events
    }

    /// For a record whose fields make no sense.
    pub fn damage(&self) -> Damage {
        Damage::At(self.offset)
    }

    /// The next record's number and fields; `None` at the mark that ends the file.
    #[inline]
    pub fn next(&mut self) -> Result<Option<(u8, Decoder<'_>)>, Damage> {
        loop {
            if self.offset == self.chunk_end {
                self.begin_chunk()?;
            }
            let number = self.get(self.offset..self.offset + 1)?.bytes[0];
            match number {
                // Zeros in place of events look like the end of a chunk.
                frame::END_OF_CHUNK | frame::END_OF_FILE if self.events < self.promised => {
                    return Err(self.damage());
                }
                frame::END_OF_CHUNK => self.offset = self.chunk_end,
                frame::END_OF_FILE if self.chunk_end < self.length => return Err(self.damage()),
                frame::END_OF_FILE => return Ok(None),
                frame::END_OF_BUFFER | frame::CHUNK => return Err(self.damage()),
                _ => break,
            }
        }
        let (start, holds_events) = (self.offset, self.holds_events);
        let head = self.get(start..self.length.min(start + HEAD))?;
        let (number, skipped, length) = measure(head, holds_events).ok_or(Damage::CutShort)?;
        let fields = start + skipped..(start + skipped).saturating_add(length);
        if fields.end > self.chunk_end {
            return Err(self.damage());
        }
        self.offset = fields.end;
        self.events += u64::from(holds_events && number >= event::BUFFER_FLUSH);
        Ok(Some((number, self.get(fields)?)))
    }

    #[cold]
    fn begin_chunk(&mut self) -> Result<(), Damage> {
        let start = self.offset;
        let header = self.get(start..start + CHUNK_HEADER as u64)?;
        let mut header = Decoder::of_chunk(header.bytes).ok_or(Damage::At(start))?;
        let (_first, last) = (header.full(), header.full().unwrap_or(0));
        self.big_endian = header.big_endian;
        self.promised = if self.holds_events { last } else { 0 };
        (self.offset, self.chunk_end) = (start + CHUNK_HEADER as u64, start + self.chunk_bytes);
        Ok(())
    }

    #[inline]
    fn get(&mut self, range: Range<u64>) -> Result<Decoder<'_>, Damage> {
        if range.start < self.window_start
            || range.end > self.window_start + self.window.len() as u64
        {
            self.load(&range)?;
        }
        let [start, end] = [range.start, range.end].map(|at| (at - self.window_start) as usize);
        Ok(Decoder { bytes: &self.window[start..end], big_endian: self.big_endian })
    }

    #[cold]
    fn load(&mut self, range: &Range<u64>) -> Result<(), Damage> {
        if range.end > self.length {
            return Err(Damage::CutShort);
        }
        let end = range.end.max(range.start + self.window_bytes as u64).min(self.length);
        self.window.resize((end - range.start) as usize, 0);
        self.window_start = range.start;
        Ok(File::open(&self.path)?.read_exact_at(&mut self.window, range.start)?)
    }
}

/// A record's number, the bytes before its fields, and their length.
#[inline]
fn measure(mut head: Decoder, among_events: bool) -> Option<(u8, u64, u64)> {
    let number = head.u8()?;
    Some(match (among_events, head.u8()?) {
        (true, _) if number == frame::TIMESTAMP => (number, 1, 8),
        (true, u8::MAX) if !has_length(number) => (number, 1, 1),
        (true, size) if !has_length(number) => (number, 1, 1 + u64::from(size)),
        (_, u8::MAX) => (number, HEAD, head.full()?),
        (_, length) => (number, 2, length.into()),
    })
}
