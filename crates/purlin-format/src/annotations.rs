//! Counter values, markers and comments. They are events, and are kept also without a trace.

use crate::codec::{Text, choices, fields, ids};

ids! {
    /// Names a [`Counter`].
    CounterId,
}

choices! {
    /// How to read a [`Value`]'s bits.
    pub enum ValueKind {
        /// As they are.
        Unsigned = 0,
        /// In two's complement.
        Signed = 1,
        /// As a double that holds a single-precision number.
        Float = 2,
        /// As a double.
        Double = 3,
    }
}

fields! {
    /// A quantity that changes over time.
    pub struct Counter<'a> {
        /// Its name in this process.
        pub id: CounterId,
        /// For example `ru_utime`.
        pub name: Text<'a>,
        /// Its unit; may be empty.
        pub unit: Text<'a>,
        /// Its group.
        pub group: Text<'a>,
        /// The type of its values.
        pub kind: ValueKind,
        /// Whether a value is a sum since the thread's start, and not a level that holds until the next.
        pub accumulating: bool,
    }
}

fields! {
    /// A counter's value.
    #[derive(Copy)]
    pub struct Value {
        /// The counter.
        pub counter: CounterId,
        /// See [`ValueKind`].
        pub bits: u64,
    }
}

choices! {
    /// What a [`Marker`] is.
    pub enum MarkerKind {
        /// A comment on a moment.
        Comment = 0,
        /// A marker for an error.
        Error = 1,
        /// A marker for a warning.
        Warning = 2,
        /// A marker for a hint.
        Hint = 3,
        /// A comment on the whole trace.
        DefinitionComment = 4,
    }
}

fields! {
    /// A marker or a comment.
    pub struct Marker<'a> {
        /// Which.
        pub kind: MarkerKind,
        /// The marker's name; empty for a comment.
        pub name: Text<'a>,
        /// Its text.
        pub text: Text<'a>,
    }
}
