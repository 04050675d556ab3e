//! A call's arguments, read in order, whichever language passed them.

use super::mistakes::Mistake;
use crate::arch::{CallFrame, Position, Registers};
use core::ffi::CStr;
use core::slice;

/// A longer name is cut, so that its record stays small.
const LONGEST_NAME: usize = 4095;
/// Nothing is mapped below this.
const LOWEST_ADDRESS: usize = 1 << 16;

pub struct Call {
    frame: CallFrame,
    next: u8,
    /// In Fortran, the argument that is the next text's length.
    next_length: Option<u8>,
    real: f64,
    pub result: u32,
}

impl Call {
    pub fn new(frame: CallFrame, fortran_arity: Option<u8>, real: f64) -> Self {
        Self { frame, next: 0, next_length: fortran_arity, real, result: 0 }
    }

    pub fn caller(&self) -> Registers {
        self.frame.caller()
    }

    /// Whether a `def` is of VampirTrace 5.11, which had no group: where a later one has its last
    /// pointer, that has a line or a length. If so, the arguments are then read as its.
    pub fn lacks_group(&mut self) -> bool {
        let word = |index| self.frame.get(Position::new(index));
        match self.next_length {
            None => (1..LOWEST_ADDRESS).contains(&word(2)),
            Some(arity) => {
                let lacks = word(arity - 1) < LOWEST_ADDRESS;
                self.next_length = Some(arity - u8::from(lacks));
                lacks
            }
        }
    }

    #[inline]
    fn word(&mut self) -> usize {
        self.next += 1;
        self.frame.get(Position::new(self.next - 1))
    }

    /// `None` for a null pointer. Fortran's padding is not part of a text.
    #[inline]
    pub fn optional_text<'a>(&mut self) -> Option<&'a [u8]> {
        let start = self.word() as *const u8;
        let Some(index) = self.next_length else {
            // SAFETY: the program passes a C string, which outlives the call.
            return (!start.is_null()).then(|| unsafe { CStr::from_ptr(start.cast()) }.to_bytes());
        };
        self.next_length = Some(index + 1);
        // Some compilers pass an `int`, and some a `size_t`.
        let length = (self.frame.get(Position::new(index)) as i32).max(0) as usize;
        // SAFETY: the program passes that many bytes, which outlive the call.
        let text = (!start.is_null()).then(|| unsafe { slice::from_raw_parts(start, length) })?;
        let text = text.split(|&byte| byte == 0).next()?;
        Some(&text[..text.iter().rposition(|&byte| byte != b' ').map_or(0, |last| last + 1)])
    }

    #[inline]
    pub fn optional_name<'a>(&mut self) -> Option<&'a [u8]> {
        self.optional_text().map(|name| name.get(..LONGEST_NAME).unwrap_or(name))
    }

    pub fn text<'a>(&mut self) -> &'a [u8] {
        self.optional_text().unwrap_or_else(null)
    }

    #[inline]
    pub fn name<'a>(&mut self) -> &'a [u8] {
        self.optional_name().unwrap_or_else(null)
    }

    /// Fortran's argument, which is passed by reference.
    #[inline]
    fn referenced<T: Copy + Default>(&mut self) -> Option<T> {
        self.next_length?;
        let place = self.word() as *const T;
        // SAFETY: the program passes a number of the type that the function takes.
        Some(if place.is_null() { T::default() } else { unsafe { place.read_unaligned() } })
    }

    #[inline]
    pub fn int(&mut self) -> u32 {
        self.referenced().unwrap_or_else(|| self.word() as u32)
    }

    pub fn long(&mut self) -> u64 {
        self.referenced().unwrap_or_else(|| self.word() as u64)
    }

    pub fn float(&mut self) -> f32 {
        self.referenced().unwrap_or(f32::from_bits(self.real.to_bits() as u32))
    }

    pub fn double(&mut self) -> f64 {
        self.referenced().unwrap_or(self.real)
    }

    /// Returns a value, which Fortran takes through the next argument.
    pub fn give(&mut self, result: u32) {
        self.result = result;
        let place = self.next_length.map(|_| self.word() as *mut u32);
        if let Some(place) = place.filter(|place| !place.is_null()) {
            // SAFETY: the program passes an integer variable.
            unsafe { place.write_unaligned(result) };
        }
    }
}

#[cold]
fn null<'a>() -> &'a [u8] {
    Mistake::Null
        .warn(format_args!("a null pointer was passed for a text, and is shown as (null)"));
    b"(null)"
}
