//! How OTF2 3.0 lays out its files.
//!
//! Beside the [`Anchor`] `NAME.otf2` lie `NAME.def`, `NAME.marker`, and for each location
//! `NAME/LOCATION.evt` and `.def`. These are rows of chunks of one size, the last one cut short.
//! A chunk is a [`chunk_header`], records, and [`frame::END_OF_CHUNK`] as padding; the last ends
//! with [`frame::END_OF_FILE`]. A record is its number, its fields' length, and the fields.
//! Fields that later versions added follow the first ones, whatever their place in the C API.
//!
//! Among events, [`frame::TIMESTAMP`] sets the time of those that follow, and must open each chunk.
//! [`frame::ATTRIBUTES`] belongs to the next event.

mod anchor;
mod codec;
mod numbers;

pub use anchor::Anchor;
pub use codec::*;
pub use numbers::*;
