//! Regions, as adapters name them, and their records.

use super::control;
use super::process::Process;
use super::registry::{Registry, keep};
use crate::guest::hash::hash_of;
use purlin_format::loops::{LoopCode, LoopOutline};
use purlin_format::records::{self, Paradigm, RegionId, Role};
use purlin_translate::Loop;

static REGIONS: Registry<Region> = Registry::new();

/// Something that can be entered and left. It is the same in a forked child.
pub struct Region {
    pub name: &'static [u8],
    pub group: &'static [u8],
    pub file: &'static [u8],
    pub line: u32,
    pub role: Role,
    pub paradigm: Paradigm,
    /// The code that names it, or 0.
    pub(super) code: usize,
    loop_code: Option<&'static LoopCode>,
    handle: u32,
}

impl Region {
    pub const fn new(
        name: &'static str,
        group: &'static str,
        role: Role,
        paradigm: Paradigm,
    ) -> Self {
        let (name, group) = (name.as_bytes(), group.as_bytes());
        Self {
            name,
            group,
            file: b"",
            line: 0,
            role,
            paradigm,
            code: 0,
            loop_code: None,
            handle: 0,
        }
    }

    /// A function, which is named offline.
    pub(super) const fn function(code: usize) -> Self {
        Self { code, ..Self::new("", "Application", Role::Function, Paradigm::Compiler) }
    }

    /// A loop, which is named offline too.
    pub(super) const fn of_loop(code: &'static LoopCode) -> Self {
        let nameless = Self::new("", "LOOP", Role::Loop, Paradigm::Compiler);
        Self { code: code.header as usize, loop_code: Some(code), ..nameless }
    }

    /// The one region with this name, group and paradigm. The first file and line hold.
    #[inline]
    pub fn named(
        name: &[u8],
        group: &[u8],
        file: &[u8],
        line: u32,
        role: Role,
        paradigm: Paradigm,
    ) -> Option<&'static Self> {
        let make = |handle| {
            let [name, group, file] = [name, group, file].map(keep);
            Self { name, group, file, line, role, paradigm, code: 0, loop_code: None, handle }
        };
        REGIONS.intern(hash_of(name), |known| known.is(name, group, paradigm), make)
    }

    #[inline]
    pub fn find(name: &[u8], group: &[u8], paradigm: Paradigm) -> Option<&'static Self> {
        REGIONS.find(hash_of(name), |known| known.is(name, group, paradigm))
    }

    /// One of that name in any other group.
    pub fn find_outside(name: &[u8], group: &[u8], paradigm: Paradigm) -> Option<&'static Self> {
        REGIONS.find(hash_of(name), |known| {
            known.group != group && known.is(name, known.group, paradigm)
        })
    }

    #[inline]
    fn is(&self, name: &[u8], group: &[u8], paradigm: Paradigm) -> bool {
        self.code == 0 && self.paradigm == paradigm && self.name == name && self.group == group
    }

    /// A region that is named offline: `prefix`, then the symbol at `code`. Once a library has
    /// been unloaded the result is another, so leave with the one that was entered.
    #[inline]
    pub fn at(
        code: usize,
        prefix: &'static str,
        group: &'static str,
        role: Role,
        paradigm: Paradigm,
    ) -> Option<&'static Self> {
        REGIONS.intern(
            hash_of((code, control::unloads())),
            |known| known.code == code && known.role == role && known.name == prefix.as_bytes(),
            |handle| Self { code, handle, ..Self::new(prefix, group, role, paradigm) },
        )
    }

    /// A number from 1 for the program to keep; 0 for a region that [`Self::new`] made.
    pub fn handle(&self) -> u32 {
        self.handle
    }

    #[inline]
    pub fn from_handle(handle: u32) -> Option<&'static Self> {
        REGIONS.get(handle)
    }
}

/// What a thread enters.
#[derive(Clone, Copy)]
pub enum Subject {
    Region(&'static Region),
    /// A function, by its address.
    Function(usize),
    Loop(&'static Loop),
}

impl Subject {
    /// An address that nothing else has.
    #[inline(always)]
    pub(super) fn key(self) -> usize {
        match self {
            Self::Region(region) => &raw const *region as usize,
            Self::Function(address) => address,
            Self::Loop(found) => &raw const *found as usize,
        }
    }
}

impl Process {
    /// The region's number in this process; its record is written once.
    pub(super) fn region(&self, region: &Region) -> Option<RegionId> {
        let (module, address) = match region.code {
            0 => Default::default(),
            code => self.place(code)?,
        };
        let Region { name, group, file, line, role, paradigm, .. } = *region;
        let key = hash_of((name, group, paradigm, module, address));
        self.write(|shared| {
            if let Some(&id) = shared.regions.get(&key) {
                return Ok(id);
            }
            let id = RegionId(shared.regions.len() as u32 + 1);
            let [name, group, file] = [name, group, file].map(Into::into);
            let record =
                records::Region { id, name, group, role, paradigm, file, line, module, address };
            if let Some(code) = region.loop_code {
                shared.live.append(&LoopOutline::new(id, code), 0)?;
            }
            shared.live.append(&record, 0)?;
            shared.regions.insert(key, id);
            Ok(id)
        })
    }
}
