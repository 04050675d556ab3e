//! OTF's files: a record on each line, made of keywords with hexadecimal numbers or quoted texts.

use purlin_analysis::text;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

const BUFFER_BYTES: usize = 1 << 16;

/// What OTF's records have no field for.
#[derive(Clone, Copy)]
pub enum Key {
    Calls = 1,
    Unfinished,
    Suspended,
    Bytes,
    UntimedCalls,
}

/// Each key with its name and meaning.
pub const KEYS: [(Key, &str, &str); 5] = [
    (Key::Calls, "purlin::calls", "the calls that this stands for, if not 1"),
    (Key::Unfinished, "purlin::unfinished", "it had not ended; this is the last known time"),
    (Key::Suspended, "purlin::suspended", "the thread moved to another stack"),
    (Key::Bytes, "purlin::bytes", "the size of a message of 4 GiB or more"),
    (Key::UntimedCalls, "purlin::untimed_calls", "calls that were only counted"),
];

/// The type of every key's values.
pub const UINT64: u64 = 8;

pub struct Lines {
    file: File,
    buffer: Vec<u8>,
    /// The OTF process of the records, and their time once there is one.
    process: u32,
    time: Option<u64>,
}

impl Lines {
    pub fn create(path: &Path, process: u32) -> io::Result<Self> {
        Ok(Self { file: File::create(path)?, buffer: Vec::new(), process, time: None })
    }

    #[inline]
    pub fn number(&mut self, keyword: &str, value: impl Into<u64>) -> &mut Self {
        let value = value.into();
        self.buffer.extend_from_slice(keyword.as_bytes());
        let digits = (0..=(value | 1).ilog2() / 4).rev();
        let digit = |place: u32| b"0123456789abcdef"[(value >> (4 * place)) as usize & 15];
        self.buffer.extend(digits.map(digit));
        self
    }

    /// A field that is left out where it is 0.
    #[inline]
    pub fn optional(&mut self, keyword: &str, value: u32) -> &mut Self {
        if value == 0 { self } else { self.number(keyword, value) }
    }

    pub fn word(&mut self, keyword: &str) -> &mut Self {
        self.buffer.extend_from_slice(keyword.as_bytes());
        self
    }

    /// OTF has no escapes, so a quote or a line's end has to be spelled out.
    pub fn text(&mut self, keyword: &str, text: &str) -> &mut Self {
        let text = text::printable(text).replace('"', r"\x22");
        self.word(keyword).word("\"").word(&text).word("\"")
    }

    /// Gives the next record a key and a value.
    pub fn attach(&mut self, key: Key, value: u64) -> &mut Self {
        self.number("K", key as u64).number("Y", UINT64).number("V", value).word("\n")
    }

    /// Sets the time of the next records. It must not go back.
    #[inline]
    pub fn at(&mut self, time: u64) -> &mut Self {
        if self.time.replace(time) != Some(time) {
            // A reader that seeks needs the process after each time.
            let process = self.process;
            self.number("", time).number("\n*", process).word("\n");
        }
        self
    }

    /// The time of the last record.
    pub fn time(&self) -> Option<u64> {
        self.time
    }

    #[inline]
    pub fn end(&mut self) -> io::Result<()> {
        self.buffer.push(b'\n');
        if self.buffer.len() >= BUFFER_BYTES {
            self.file.write_all(&self.buffer)?;
            self.buffer.clear();
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        // Readers look for the last time at the file's end.
        if let Some(time) = self.time.take() {
            self.at(time);
        }
        self.file.write_all(&self.buffer)
    }
}
