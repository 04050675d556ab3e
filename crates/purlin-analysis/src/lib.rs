//! Purlin's symbols and tables (internal: no stable API).
#![forbid(unsafe_code)]

pub mod symbols;
pub mod table;
pub mod text;
