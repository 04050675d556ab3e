//! Purlin's writers for other tools' formats (internal: no stable API).
#![forbid(unsafe_code)]

pub mod arithint;
pub mod flat_profile;
pub mod folded;
pub mod mpip;
pub mod otf2;
pub mod parquet;
mod user_messages;
