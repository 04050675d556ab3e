//! The ids of markers, counter groups and communicators. They stay valid in a forked child.

use crate::guest::hash::hash_of;
use crate::recorder::{Registry, keep};
use core::sync::atomic::AtomicUsize;
use purlin_format::annotations::MarkerKind;

/// `VT_COUNT_DEFGROUP` and `VT_MSG_DEFCOMM`.
const DEFAULT_ID: u32 = u32::MAX;
pub const DEFAULT_NAME: &[u8] = b"User";

static DEFINITIONS: Registry<Definition> = Registry::new();

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Marker(MarkerKind),
    Group,
    Comm,
}

pub struct Definition {
    pub kind: Kind,
    pub name: &'static [u8],
    pub id: u32,
    /// The address of the process that has a record of it.
    pub recorded_by: AtomicUsize,
}

impl Definition {
    fn named(kind: Kind, name: &[u8]) -> Option<&'static Self> {
        DEFINITIONS.intern(
            hash_of(name),
            |known| known.kind == kind && known.name == name,
            |id| Self { kind, name: keep(name), id, recorded_by: AtomicUsize::new(0) },
        )
    }

    /// 0 if there is no room for it.
    pub fn id_of(kind: Kind, name: &[u8]) -> u32 {
        Self::named(kind, name).map_or(0, |definition| definition.id)
    }

    pub fn get(id: u32) -> Option<&'static Self> {
        DEFINITIONS.get(id)
    }

    /// A group or a communicator, which may be the default one.
    pub fn of_kind(kind: Kind, id: u32) -> Option<&'static Self> {
        match id {
            DEFAULT_ID => Self::named(kind, DEFAULT_NAME),
            _ => Self::get(id).filter(|definition| definition.kind == kind),
        }
    }
}
