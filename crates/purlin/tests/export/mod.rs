//! Runs in other tools' formats, read back by those tools.

mod events;
mod folded;
mod otf;
mod otf2;
mod parquet;
mod perfetto;
mod samples;
mod timeline;
mod unify;
mod writing;
