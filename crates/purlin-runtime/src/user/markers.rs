//! Markers and comments.

use super::call::Call;
use super::definitions::{Definition, Kind};
use super::mistakes::Mistake;
use crate::guest::message::printable;
use crate::thread;
use purlin_format::annotations::MarkerKind;

pub fn define(call: &mut Call) {
    let name = call.name();
    let kind = match call.int() {
        1 => MarkerKind::Error,
        2 => MarkerKind::Warning,
        3 => MarkerKind::Hint,
        other => {
            Mistake::MarkerType.warn(format_args!(
                "the marker \"{}\" has the type {}, which is no VT_MARKER_TYPE_*; it is a hint",
                printable(name),
                other as i32,
            ));
            MarkerKind::Hint
        }
    };
    call.give(Definition::id_of(Kind::Marker(kind), name));
}

pub fn mark(call: &mut Call) {
    let id = call.int();
    match Definition::get(id) {
        Some(&Definition { kind: Kind::Marker(kind), name, .. }) => record(kind, name, call.text()),
        _ => {
            Mistake::MarkerId.unknown_id(id, "VT_MARKER_DEF", "its texts are kept as comments");
            comment(call);
        }
    }
}

pub fn comment(call: &mut Call) {
    record(MarkerKind::Comment, b"", call.text());
}

pub fn definition_comment(call: &mut Call) {
    record(MarkerKind::DefinitionComment, b"", call.text());
}

fn record(kind: MarkerKind, name: &[u8], text: &[u8]) {
    thread::with(|state| state.recorder.marker(state.recorder.now(), kind, name, text));
}
