//! What `--io` records: each file's totals, and in a trace each operation.

use crate::codec::{Text, choices, fields, ids};

/// The kind of the [`crate::records::Note`]s which say that the files' totals are coarse or too low.
pub const PARTIAL: &str = "partial-io";

ids! {
    /// Names a [`File`].
    FileId,
}

fields! {
    /// A file that the process used. Its cell holds a serial number, then [`FileTotals`].
    pub struct File<'a> {
        /// Its name in this process.
        pub id: FileId,
        /// Its absolute path, `DIRECTORY/*` for many files at once, or a name such as `<pipe>`.
        pub path: Text<'a>,
    }
}

fields! {
    /// The kernel's counts of the process's `read` and `write` calls of every form, the recorder's
    /// own included. They need no `--io`. The last such record holds.
    #[derive(Copy)]
    pub struct SystemIo {
        /// Calls that read.
        pub reads: u64,
        /// Their bytes.
        pub bytes_read: u64,
        /// Calls that wrote.
        pub writes: u64,
        /// Their bytes.
        pub bytes_written: u64,
    }
}

/// What a process did with one [`File`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FileTotals {
    /// Calls that opened it.
    pub opens: u64,
    /// Calls that read, failed ones included.
    pub reads: u64,
    /// The bytes that the program got.
    pub bytes_read: u64,
    /// Calls that wrote, failed ones included.
    pub writes: u64,
    /// The bytes that the program handed over.
    pub bytes_written: u64,
    /// Calls of any kind that failed.
    pub failures: u64,
    /// The time in calls of any kind.
    pub ticks: u64,
}

impl FileTotals {
    /// The words that they take.
    pub const WORDS: usize = 7;

    /// In the order of the cell.
    #[inline(always)]
    pub fn to_words(self) -> [u64; Self::WORDS] {
        let Self { opens, reads, bytes_read, writes, bytes_written, failures, ticks } = self;
        [opens, reads, bytes_read, writes, bytes_written, failures, ticks]
    }

    /// The reverse of [`Self::to_words`].
    pub fn from_words(words: [u64; Self::WORDS]) -> Self {
        let [opens, reads, bytes_read, writes, bytes_written, failures, ticks] = words;
        Self { opens, reads, bytes_read, writes, bytes_written, failures, ticks }
    }
}

choices! {
    /// What a [`FileOperation`] did.
    pub enum Operation {
        /// Something else, such as `ftruncate`.
        Other = 0,
        /// Made the handle.
        Open = 1,
        /// Ended the handle.
        Close = 2,
        /// Read.
        Read = 3,
        /// Wrote.
        Write = 4,
        /// Moved the position.
        Seek = 5,
        /// Handed a stream's buffer to the kernel.
        Flush = 6,
        /// Had the kernel write its data out.
        Sync = 7,
        /// Made the handle as a copy of another.
        Duplicate = 8,
    }
}

fields! {
    /// An operation on a file ends. It began when the innermost open region was entered.
    #[derive(Copy)]
    pub struct FileOperation {
        /// What it did.
        pub operation: Operation,
        /// None if an open failed, or the descriptor was not open.
        pub file: FileId,
        /// One descriptor from its opening to its closing, numbered from 1 in the process.
        /// One that was inherited, or made by a call that is not recorded, has no `Open`.
        pub handle: u64,
        /// Whether it failed. Reaching the end of a file is no failure.
        pub failed: bool,
        /// The bytes that it moved.
        pub bytes: u64,
        /// For a read or write, the bytes asked for, or `bytes` if the call names no number.
        /// For an open, the descriptor's flags, as `F_GETFL` gives them. For a seek, the new
        /// position. For a duplicate, the original's handle.
        pub detail: u64,
    }
}
