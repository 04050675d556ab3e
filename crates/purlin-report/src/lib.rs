//! Purlin's reports (internal: no stable API).
//!
//! They choose, order and format rows of the tables, and compute no figure of their own.
#![forbid(unsafe_code)]

pub mod html;
mod names;
pub mod plot;
mod tables;
pub mod text;

pub use tables::Tables;
