//! How many bytes a call has moved, by its arguments and its result.

use crate::arch::{CallFrame, Position};
use core::ffi::CStr;

/// How a function tells. Numbers are the places of arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Amount {
    /// The result, out of so many.
    Counted(u8),
    /// The result, out of what the `iovec`s hold.
    Vectored,
    /// The result, a `ssize_t`.
    Delimited,
    /// The result, an `int`.
    Printed,
    /// The result, times the size at this place. The number asked for follows that.
    Items(u8),
    /// The string that is returned.
    Line,
    /// The string that is passed.
    Text {
        newline: bool,
    },
    Character,
    /// The character that did not fit an inlined `putc`'s buffer; EOF only flushes.
    Overflowing,
    /// It does not tell: the stream's position does.
    Scanned,
}

#[derive(Clone, Copy, Default)]
pub struct Moved {
    pub bytes: u64,
    pub requested: u64,
    /// The call reported an error or, on a stream, the end of the file.
    pub stopped: bool,
}

#[inline(always)]
pub fn argument(frame: CallFrame, place: u8) -> usize {
    frame.get(Position::new(place))
}

impl Amount {
    /// For a call that has returned `result`.
    #[inline(always)]
    pub fn moved(self, frame: CallFrame, result: usize) -> Moved {
        let word = |place| argument(frame, place) as u64;
        let long = u64::try_from(result as isize).ok();
        let int = u64::try_from(result as i32).ok();
        // SAFETY: the call has succeeded, so it has just read or written this string.
        let length = |text: usize| unsafe { CStr::from_ptr(text as _) }.count_bytes() as u64;
        let (bytes, requested) = match self {
            Self::Counted(count) => (long, Some(word(count))),
            Self::Vectored => (long, long.map(|_| capacity(frame))),
            Self::Delimited => (long, None),
            Self::Printed => (int, None),
            Self::Items(size) => {
                let [bytes, requested] =
                    [result as u64, word(size + 1)].map(|items| items.wrapping_mul(word(size)));
                return Moved { bytes, requested, stopped: bytes < requested };
            }
            Self::Line => ((result != 0).then(|| length(result)), None),
            Self::Text { newline } => {
                (int.map(|_| length(argument(frame, 0)) + u64::from(newline)), None)
            }
            Self::Character => (int.map(|_| 1), Some(1)),
            Self::Overflowing => (int.map(|_| u64::from(word(1) as i32 != libc::EOF)), None),
            Self::Scanned => (int.map(|_| 0), None),
        };
        let (stopped, bytes) = (bytes.is_none(), bytes.unwrap_or(0));
        Moved { bytes, requested: requested.unwrap_or(bytes), stopped }
    }
}

/// The bytes of the `iovec`s of a call that has succeeded.
fn capacity(frame: CallFrame) -> u64 {
    let vectors = argument(frame, 1) as *const libc::iovec;
    // SAFETY: the kernel has just read them.
    let length = |index: i32| unsafe { vectors.offset(index as isize).read_unaligned() }.iov_len;
    (0..argument(frame, 2) as i32).map(length).fold(0, usize::wrapping_add) as u64
}
