//! A path that is put together without the heap.

use core::ffi::CStr;
use core::fmt::{self, Write};

/// Empty if the text is too long for it.
pub struct ShortPath {
    bytes: [u8; 64],
    length: usize,
}

impl ShortPath {
    pub fn new(text: fmt::Arguments) -> Self {
        let mut path = Self { bytes: [0; 64], length: 0 };
        if path.write_fmt(text).is_err() {
            path.bytes[0] = 0;
        }
        path
    }

    pub fn get(&self) -> &CStr {
        CStr::from_bytes_until_nul(&self.bytes).unwrap_or_default()
    }
}

impl Write for ShortPath {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        let end = self.length + text.len();
        self.bytes.get_mut(self.length..end).ok_or(fmt::Error)?.copy_from_slice(text.as_bytes());
        self.length = end;
        Ok(())
    }
}
