//! Reading OTF2's files. No length in them is believed beyond the size of the file that holds it.

mod archive;
mod definitions;
mod events;
mod local;
mod markers;
mod merge;
mod records;

pub use archive::Archive;
pub use definitions::{Definitions, Group, Property};
pub use events::{Attributes, Event, FileEvent, Joint, Message, ThreadEvent};
pub use markers::Markers;
pub use merge::Merge;
pub use purlin_export::otf2::encoding;
