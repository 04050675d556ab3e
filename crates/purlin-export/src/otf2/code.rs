//! Definitions of what the program is made of: regions, call sites and counters.

use super::calls::{paradigm_of, role_of};
use super::definitions::{Attribute, Definitions};
use super::encoding::{UNDEFINED, definition, group, kind, metric_mode, metric_type, paradigm};
use purlin_analysis::{Analysis, text};
use purlin_format::annotations::{CounterId, ValueKind};
use purlin_format::read::Process;
use std::collections::{BTreeMap, HashMap};

/// Defines the regions, under the numbers that they have, and their groups.
pub fn define_regions(analysis: &Analysis, definitions: &mut Definitions) {
    let mut groups = BTreeMap::<&str, Vec<u64>>::new();
    for region in &analysis.regions().list {
        let [name, symbol] = region.names().map(|name| definitions.string(&text::from_bytes(name)));
        let description = definitions.string(&region.group);
        let file = region.file.as_ref().map_or(UNDEFINED, |file| definitions.string(file));
        let (line, obsolete_type, last_line, flags) = (region.line.unwrap_or(0), 0, 0, 0);
        let id = definitions.define(definition::REGION, |out| {
            out.u32(name).u32(description).u8(obsolete_type).u32(file).u32(line).u32(last_line);
            out.u32(symbol).u8(role_of(region)).u8(paradigm_of(region)).u32(flags);
        });
        groups.entry(&region.group).or_default().push(id.into());
    }
    for (name, members) in groups {
        definitions.group(name, [group::REGIONS, paradigm::NONE], &members);
    }
}

/// The attributes of entering each MPI call site, by its number.
pub fn define_sites(
    analysis: &Analysis,
    definitions: &mut Definitions,
) -> Vec<Vec<(Attribute, u64)>> {
    let mut sites = vec![Vec::new(); analysis.sites.iter().count() + 1];
    let mut places = HashMap::new();
    for site in analysis.sites.iter() {
        let attributes = &mut sites[site.number as usize];
        if let Some((file, line)) = site.file().zip(site.line()) {
            let file = definitions.string(&file);
            let place = *places.entry((file, line)).or_insert_with(|| {
                let number = definition::SOURCE_CODE_LOCATION;
                definitions.define(number, |out| _ = out.u32(file).u32(line))
            });
            attributes.push((Attribute::Source, place.into()));
        }
        let caller = site.function().map(|name| definitions.string(&name));
        attributes.extend(caller.map(|name| (Attribute::Caller, name.into())));
    }
    sites
}

/// The counters that are defined so far. Each is a metric class with one member.
#[derive(Default)]
pub struct Metrics(HashMap<([u32; 3], u8, u8), u32>);

impl Metrics {
    /// Gives the metric and the type of each counter of a process.
    pub fn define(
        &mut self,
        process: &Process,
        definitions: &mut Definitions,
    ) -> BTreeMap<CounterId, (u32, u8)> {
        let counters = process.counters.iter().map(|(&id, counter)| {
            let texts = [&counter.name, &counter.group, &counter.unit];
            let texts = texts.map(|bytes| definitions.string(&text::from_bytes(bytes)));
            let kind = match counter.kind {
                ValueKind::Unsigned => kind::UINT64,
                ValueKind::Signed => kind::INT64,
                ValueKind::Float | ValueKind::Double => kind::DOUBLE,
            };
            let mode = match counter.accumulating {
                true => metric_mode::ACCUMULATED | metric_mode::START,
                false => metric_mode::ABSOLUTE | metric_mode::NEXT,
            };
            let is_rusage = counter.name.starts_with(b"ru_");
            let source = if is_rusage { metric_type::RUSAGE } else { metric_type::OTHER };
            let metric = *self.0.entry((texts, kind, mode)).or_insert_with(|| {
                let [name, description, unit] = texts;
                let (decimal, exponent, asynchronous, on_cpu) = (1, 0, 2, 2);
                let member = definitions.define(definition::METRIC_MEMBER, |out| {
                    out.u32(name).u32(description).u8(source).u8(mode).u8(kind);
                    out.u8(decimal).i64(exponent).u32(unit);
                });
                definitions.define(definition::METRIC_CLASS, |out| {
                    out.u8(1).u32(member).u8(asynchronous).u8(on_cpu);
                })
            });
            (id, (metric, kind))
        });
        counters.collect()
    }
}
