//! The record of `--functions`.

use crate::codec::fields;
use alloc::borrow::Cow;

/// The kind of the [`crate::records::Note`] which says that some calls could not be seen.
pub const MISSED: &str = "missed-functions";

fields! {
    /// A glob that the process looks for. It comes again once it has matched.
    pub struct Glob<'a> {
        /// As it was given.
        pub text: Cow<'a, [u8]>,
        /// A loaded function has such a name.
        pub matched: bool,
    }
}
