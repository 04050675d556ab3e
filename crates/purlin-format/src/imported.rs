//! What only `purlin import` writes: another tool's trace has names where a run has addresses.

use crate::codec::{Text, fields};
use crate::records::Note;
use alloc::borrow::Cow;

/// The kind of the [`Note`]s on records that were left out. No figure needs them.
pub const UNMODELLED: &str = "unmodelled";

fields! {
    /// The process comes from another tool's trace. A pid of 0, an empty host and an empty command
    /// mean that the trace does not say.
    pub struct Imported<'a> {
        /// The tool that wrote the trace; may be empty.
        pub creator: Text<'a>,
        /// Whether its wall times are dates. Otherwise they only set the processes side by side.
        pub dated: bool,
        /// Doubts about the whole trace. One of its processes has them.
        pub notes: Cow<'a, [Note<'a>]>,
    }
}

fields! {
    /// The source position of a [`crate::records::Frame`] without a module.
    pub struct NamedFrame<'a> {
        /// That frame's return address: a number that means the same in all processes.
        pub address: u64,
        /// The function; may be empty.
        pub function: Text<'a>,
        /// The source file; may be empty.
        pub file: Text<'a>,
        /// The line there, or 0.
        pub line: u32,
    }
}
