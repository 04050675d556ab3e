//! Runs in other tools' formats, read back by those tools.

mod events;
mod folded;
mod otf2;
mod parquet;
mod samples;
mod timeline;
mod writing;
