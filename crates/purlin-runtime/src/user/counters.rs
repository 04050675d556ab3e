//! The program's own counters.

use super::call::Call;
use super::definitions::{DEFAULT_NAME, Definition, Kind};
use super::mistakes::Mistake;
use crate::guest::message::printable;
use crate::recorder::Counter;
use crate::thread;
use purlin_format::annotations::ValueKind;

#[derive(Clone, Copy)]
enum Number {
    Whole(i128),
    Real(f64),
}

impl Number {
    /// As a counter of `kind` holds it; `None` if that would be another number.
    fn bits(self, kind: ValueKind) -> Option<u64> {
        let (whole, real) = match self {
            Self::Whole(whole) => (Some(whole), whole as f64),
            Self::Real(real) => (Some(real as i128).filter(|&whole| whole as f64 == real), real),
        };
        match kind {
            ValueKind::Unsigned => whole?.try_into().ok(),
            ValueKind::Signed => i64::try_from(whole?).ok().map(i64::cast_unsigned),
            ValueKind::Float => Some(f64::from(real as f32).to_bits()),
            ValueKind::Double => Some(real.to_bits()),
        }
    }
}

pub fn define_group(call: &mut Call) {
    let id = Definition::id_of(Kind::Group, call.name());
    call.give(id);
}

pub fn define(call: &mut Call) {
    let (name, unit) = (call.name(), call.optional_name().unwrap_or_default());
    let kind = match call.int() {
        1 | 11 | 12 => ValueKind::Signed,
        2 => ValueKind::Unsigned,
        3 | 13 => ValueKind::Float,
        4 => ValueKind::Double,
        other => {
            Mistake::CounterType.warn(format_args!(
                "the counter \"{}\" has the type {}, which is no VT_COUNT_TYPE_*; it holds doubles",
                printable(name),
                other as i32,
            ));
            ValueKind::Double
        }
    };
    let id = call.int();
    let group = Definition::of_kind(Kind::Group, id).map(|group| group.name);
    if group.is_none() {
        Mistake::GroupId.unknown_id(id, "VT_COUNT_GROUP_DEF", "its counters are in the group User");
    }
    let counter = Counter::named(name, unit, group.unwrap_or(DEFAULT_NAME), kind, false);
    call.give(counter.map_or(0, Counter::handle));
}

pub fn signed(call: &mut Call) {
    record(call.int(), Number::Whole(call.long().cast_signed().into()));
}

pub fn unsigned(call: &mut Call) {
    record(call.int(), Number::Whole(call.long().into()));
}

pub fn integer(call: &mut Call) {
    record(call.int(), Number::Whole(call.int().cast_signed().into()));
}

pub fn float(call: &mut Call) {
    record(call.int(), Number::Real(call.float().into()));
}

pub fn double(call: &mut Call) {
    record(call.int(), Number::Real(call.double()));
}

fn record(id: u32, number: Number) {
    let Some(counter) = Counter::from_handle(id) else {
        return Mistake::CounterId.unknown_id(id, "VT_COUNT_DEF", "its values are dropped");
    };
    let Some(bits) = number.bits(counter.kind) else {
        return Mistake::Value.warn(format_args!(
            "the counter \"{}\" was given a value that its type cannot hold; such are dropped",
            printable(counter.name),
        ));
    };
    thread::with(|state| state.recorder.value(state.recorder.now(), counter, bits));
}
