//! Metrics as counters.

use super::Converter;
use crate::otf2::encoding::{kind, metric_mode, metric_type};
use purlin_format::annotations::{Counter, CounterId, Value, ValueKind};
use std::collections::HashMap;

#[derive(Default)]
pub struct Counters<'a> {
    pub list: Vec<Counter<'a>>,
    by_member: HashMap<(u32, u8), CounterId>,
}

impl Converter<'_> {
    pub(super) fn metric(&mut self, class: u32, values: &[(u8, u64)]) {
        let all = &self.trace.definitions;
        let class = all.metric_instances.get(&class).unwrap_or(&class);
        let members = all.metric_classes.get(class).map_or(&[][..], Vec::as_slice);
        for (index, &(kind, bits)) in values.iter().enumerate() {
            match members.get(index).and_then(|&member| self.counter(member, kind)) {
                Some(counter) => self.emit(&Value { counter, bits }),
                None => self.doubts.undefined += 1,
            }
        }
    }

    fn counter(&mut self, member: u32, kind: u8) -> Option<CounterId> {
        if let Some(&id) = self.counters.by_member.get(&(member, kind)) {
            return Some(id);
        }
        let all = &self.trace.definitions;
        let metric = all.metrics.get(&member)?;
        // Values keep their bits, so the scale joins the unit.
        let scale = match (metric.exponent, metric.is_decimal) {
            (0, _) => String::new(),
            (exponent, true) => format!("1e{exponent} "),
            (exponent, false) => format!("2^{exponent} "),
        };
        let group = match (self.trace.layout.metric_groups.get(&member), metric.source) {
            (Some(&name), _) => all.text(name),
            (None, _) if self.is_own_export() => all.text(metric.description),
            (None, metric_type::PAPI) => b"PAPI",
            (None, metric_type::RUSAGE) => b"Resources",
            (None, _) => b"User",
        };
        let id = CounterId(self.counters.list.len() as u32 + 1);
        self.counters.list.push(Counter {
            id,
            name: all.text(metric.name).into(),
            unit: [scale.as_bytes(), all.text(metric.unit)].concat().into(),
            group: group.into(),
            kind: match kind {
                kind::DOUBLE => ValueKind::Double,
                kind::INT8..=kind::INT64 => ValueKind::Signed,
                _ => ValueKind::Unsigned,
            },
            accumulating: metric.mode == metric_mode::ACCUMULATED | metric_mode::START,
        });
        self.counters.by_member.insert((member, kind), id);
        Some(id)
    }
}
