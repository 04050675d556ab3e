//! Purlin's run directory (internal: no stable API).

extern crate alloc;

pub mod mpip_flags;
