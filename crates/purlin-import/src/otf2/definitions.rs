//! The global definitions. References may point forward, and some writers skip or repeat numbers:
//! the first definition holds.

use super::Archive;
use super::encoding::{Decoder, UNDEFINED, definition::*, domain, group, kind, paradigm};
use super::records::Damage;
use std::collections::{BTreeMap, HashMap, HashSet};

/// The ticks of the trace's origin, so that clock offsets may put events before it.
const ORIGIN: u64 = 1 << 48;
const NANOSECONDS: u64 = 1_000_000_000;

#[derive(Clone, Copy, Default)]
pub struct Clock {
    per_second: u64,
    offset: u64,
    /// Nanoseconds since 1970 at the offset.
    pub date: Option<u64>,
}

impl Clock {
    /// A timestamp as a run's ticks, which are nanoseconds.
    #[inline]
    pub fn ticks(&self, timestamp: u64) -> u64 {
        let since = i128::from(timestamp) - i128::from(self.offset);
        let since = match self.per_second {
            NANOSECONDS => since,
            per_second => since * i128::from(NANOSECONDS) / i128::from(per_second),
        };
        (since + i128::from(ORIGIN)).clamp(1, 1 << 62) as u64
    }

    pub fn origin(&self) -> u64 {
        ORIGIN
    }

    /// The wall time at such ticks.
    pub fn wall(&self, ticks: u64) -> u64 {
        self.date.map_or(ticks, |date| date.saturating_add(ticks).saturating_sub(ORIGIN))
    }
}

pub struct TreeNode {
    pub name: u32,
    pub class: u32,
    pub parent: u32,
}

#[derive(Clone, Copy)]
pub struct LocationGroup {
    pub node: u32,
    pub creator: u32,
}

pub struct Location {
    pub events: u64,
    pub group: u32,
}

pub struct Region {
    pub name: u32,
    pub description: u32,
    pub file: u32,
    pub line: u32,
    pub role: u8,
    pub paradigm: u8,
}

pub struct Group {
    pub name: u32,
    pub members: Vec<u64>,
    pub kind: u8,
    pub paradigm: u8,
    pub flags: u32,
}

pub struct Metric {
    pub name: u32,
    pub description: u32,
    pub source: u8,
    pub mode: u8,
    pub is_decimal: bool,
    pub exponent: i64,
    pub unit: u32,
}

pub struct Comm {
    pub name: u32,
    /// The second is that of an intercommunicator.
    pub groups: [u32; 2],
    pub parent: u32,
}

pub struct Context {
    pub region: u32,
    pub source: u32,
    pub parent: u32,
}

pub struct Handle {
    pub name: u32,
    pub file: u32,
    pub paradigm: u8,
    pub comm: u32,
}

pub struct Property {
    name: u32,
    kind: u8,
    value: u64,
}

#[derive(Default)]
pub struct Definitions {
    pub clock: Clock,
    strings: HashMap<u32, Box<[u8]>>,
    /// Their names.
    pub attributes: HashMap<u32, u32>,
    pub tree: HashMap<u32, TreeNode>,
    /// The nodes of the tree that have shared memory.
    pub hosts: HashSet<u32>,
    pub location_groups: HashMap<u32, LocationGroup>,
    pub group_properties: HashMap<u32, Vec<Property>>,
    pub locations: BTreeMap<u64, Location>,
    pub regions: HashMap<u32, Region>,
    pub groups: BTreeMap<u32, Group>,
    /// The groups that list a paradigm's locations, kept apart because EZTrace reuses their numbers.
    pub worlds: Vec<(u32, Group)>,
    pub metrics: HashMap<u32, Metric>,
    /// Their members.
    pub metric_classes: HashMap<u32, Vec<u32>>,
    /// Their classes.
    pub metric_instances: HashMap<u32, u32>,
    pub comms: HashMap<u32, Comm>,
    /// Their communicators.
    pub windows: HashMap<u32, u32>,
    /// Files and lines.
    pub sources: HashMap<u32, (u32, u32)>,
    pub contexts: HashMap<u32, Context>,
    /// What identifies them, such as `MPI-IO`.
    pub io_paradigms: HashMap<u8, u32>,
    /// Their names.
    pub files: HashMap<u32, u32>,
    pub handles: HashMap<u32, Handle>,
    /// How many there are of each record that Purlin has no use for.
    pub unmodelled: BTreeMap<u8, u64>,
}

macro_rules! define {
    ($map:expr, $key:expr, $value:expr) => {{
        let key = $key?;
        let value = $value;
        $map.entry(key).or_insert(value);
    }};
}

impl Definitions {
    pub fn read(archive: &Archive) -> Result<Self, String> {
        let (mut all, name) = (Self::default(), archive.name(".def"));
        let count = all.add_all(archive).map_err(|damage| format!("{name} {damage}"))?;
        let promised = archive.anchor.definitions;
        if count < promised {
            Err(format!("{name} holds only {count} of the trace's {promised} definitions"))
        } else if all.clock.per_second == 0 {
            Err(format!("{name} does not say how long a tick is"))
        } else {
            Ok(all)
        }
    }

    /// Empty if it is not defined.
    pub fn text(&self, string: u32) -> &[u8] {
        self.strings.get(&string).map_or(&[], |text| text)
    }

    pub fn number_in(&self, properties: &[Property], name: &str) -> Option<u64> {
        self.property(properties, name).filter(|it| it.kind <= kind::UINT64).map(|it| it.value)
    }

    pub fn text_in(&self, properties: &[Property], name: &str) -> Option<&[u8]> {
        let property = self.property(properties, name).filter(|it| it.kind == kind::STRING)?;
        Some(self.text(property.value as u32))
    }

    fn property<'a>(&self, properties: &'a [Property], name: &str) -> Option<&'a Property> {
        properties.iter().find(|property| self.text(property.name) == name.as_bytes())
    }

    fn add_all(&mut self, archive: &Archive) -> Result<u64, Damage> {
        let (mut records, mut count) = (archive.global("def")?, 0);
        while let Some((number, mut fields)) = records.next()? {
            self.add(number, &mut fields).ok_or_else(|| records.damage())?;
            count += 1;
        }
        Ok(count)
    }

    /// Fields that a later version of OTF2 added may be absent.
    fn add(&mut self, number: u8, from: &mut Decoder) -> Option<()> {
        match number {
            CLOCK_PROPERTIES => {
                let (per_second, offset, _length) = (from.u64()?, from.u64()?, from.u64()?);
                let date = from.u64().filter(|date| (ORIGIN..1 << 63).contains(date));
                self.clock = Clock { per_second, offset, date };
            }
            STRING => define!(self.strings, from.u32(), from.text()?.into()),
            ATTRIBUTE => define!(self.attributes, from.u32(), from.u32()?),
            SYSTEM_TREE_NODE => define!(self.tree, from.u32(), {
                TreeNode { name: from.u32()?, class: from.u32()?, parent: from.u32()? }
            }),
            SYSTEM_TREE_NODE_DOMAIN => {
                let node = from.u32()?;
                self.hosts.extend((from.u8()? == domain::SHARED_MEMORY).then_some(node));
            }
            LOCATION_GROUP => define!(self.location_groups, from.u32(), {
                let (_name, _kind) = (from.u32()?, from.u8()?);
                LocationGroup { node: from.u32()?, creator: from.u32().unwrap_or(UNDEFINED) }
            }),
            LOCATION_GROUP_PROPERTY => {
                let (group, name, string) = (from.u32()?, from.u32()?, from.u32()?);
                let typed = from.u8().and_then(|kind| Some((kind, from.value(kind)?)));
                let (kind, value) = typed.unwrap_or((kind::STRING, string.into()));
                let properties = self.group_properties.entry(group).or_default();
                properties.push(Property { name, kind, value });
            }
            LOCATION => define!(self.locations, from.u64(), {
                let (_name, _kind) = (from.u32()?, from.u8()?);
                Location { events: from.u64()?, group: from.u32()? }
            }),
            REGION => define!(self.regions, from.u32(), region(from)?),
            GROUP => match (from.u32()?, group(from)?) {
                world @ (_, Group { kind: group::COMM_LOCATIONS, .. }) => self.worlds.push(world),
                (id, group) => _ = self.groups.entry(id).or_insert(group),
            },
            METRIC_MEMBER => define!(self.metrics, from.u32(), metric(from)?),
            METRIC_CLASS => define!(self.metric_classes, from.u32(), {
                (0..from.u8()?).map(|_| from.u32()).collect::<Option<_>>()?
            }),
            METRIC_INSTANCE => define!(self.metric_instances, from.u32(), from.u32()?),
            COMM | INTER_COMM => define!(self.comms, from.u32(), {
                let (name, first) = (from.u32()?, from.u32()?);
                let second = if number == COMM { UNDEFINED } else { from.u32()? };
                Comm { name, groups: [first, second], parent: from.u32()? }
            }),
            RMA_WIN => define!(self.windows, from.u32(), from.u32().and(from.u32())?),
            SOURCE_CODE_LOCATION => define!(self.sources, from.u32(), (from.u32()?, from.u32()?)),
            CALLING_CONTEXT => define!(self.contexts, from.u32(), {
                Context { region: from.u32()?, source: from.u32()?, parent: from.u32()? }
            }),
            IO_PARADIGM => define!(self.io_paradigms, from.u8(), from.u32()?),
            IO_REGULAR_FILE | IO_DIRECTORY => define!(self.files, from.u32(), from.u32()?),
            IO_HANDLE => define!(self.handles, from.u32(), {
                let (name, file, paradigm) = (from.u32()?, from.u32()?, from.u8()?);
                Handle { name, file, paradigm, comm: from.u32().and(from.u32())? }
            }),
            // These only describe what other records use.
            PARADIGM | PARADIGM_PROPERTY | METRIC_CLASS_RECORDER | IO_PRE_CREATED_HANDLE_STATE => {}
            _ => *self.unmodelled.entry(number).or_default() += 1,
        }
        Some(())
    }
}

fn region(from: &mut Decoder) -> Option<Region> {
    let (name, description, _old_kind) = (from.u32()?, from.u32()?, from.u8()?);
    let (file, line, _last_line, _symbol) = (from.u32()?, from.u32()?, from.u32()?, from.u32());
    let (role, paradigm) = (from.u8().unwrap_or(0), from.u8().unwrap_or(paradigm::UNKNOWN));
    Some(Region { name, description, file, line, role, paradigm })
}

fn group(from: &mut Decoder) -> Option<Group> {
    let (name, old_kind) = (from.u32()?, from.u8()?);
    let members = (0..from.u32()?).map(|_| from.u64()).collect::<Option<_>>()?;
    // OTF2 1.1 knew only MPI's groups, and numbered their kinds in another order.
    let kind = from.u8().unwrap_or(match old_kind {
        4 => group::COMM_GROUP,
        5 => group::COMM_SELF,
        6 => group::COMM_LOCATIONS,
        same => same,
    });
    let (paradigm, flags) = (from.u8().unwrap_or(paradigm::MPI), from.u32().unwrap_or(0));
    Some(Group { name, members, kind, paradigm, flags })
}

fn metric(from: &mut Decoder) -> Option<Metric> {
    let (name, description) = (from.u32()?, from.u32()?);
    let (source, mode, _kind, is_decimal) = (from.u8()?, from.u8()?, from.u8()?, from.u8()? == 1);
    Some(Metric {
        name,
        description,
        source,
        mode,
        is_decimal,
        exponent: from.i64()?,
        unit: from.u32()?,
    })
}
