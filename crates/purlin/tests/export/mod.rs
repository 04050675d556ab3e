//! Runs in other tools' formats, read back by those tools.

mod events;
mod folded;
mod parquet;
mod samples;
mod timeline;
