//! Purlin's writers for other tools' formats (internal: no stable API).
#![forbid(unsafe_code)]

mod absent;
pub mod arithint;
pub mod flat_profile;
pub mod folded;
pub mod mpip;
pub mod otf;
pub mod otf2;
pub mod parquet;
pub mod perfetto;
mod remarks;
mod user_messages;
