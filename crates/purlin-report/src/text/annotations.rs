//! Counters and markers.

use super::page::{Fit, Ink, Page};
use super::room::Room;
use super::shorten;
use super::units::{count, duration, number};
use crate::Tables;

fn remark(shown: usize, all: usize, rest: &str) -> String {
    if shown < all { format!("{shown} of {}, {rest}", count(all as u64)) } else { rest.into() }
}

pub fn counters(page: &mut Page, tables: &Tables, room: Room) {
    if tables.counters.is_empty() {
        return;
    }
    let limit = room.length.pick(room.rows, 2 * room.rows);
    page.heading(
        Ink::Strong,
        "Counters",
        &remark(limit, tables.counters.len(), "over all threads"),
    );
    page.grid(
        [
            ("values", Fit::Number, Ink::Plain),
            ("least", Fit::Number, Ink::Plain),
            ("most", Fit::Number, Ink::Plain),
            ("last", Fit::Number, Ink::Strong),
            ("total", Fit::Number, Ink::Strong),
            ("unit", Fit::Text, Ink::Plain),
            ("counter", Fit::Text, Ink::Accent),
        ],
        tables.counters.iter().take(limit).map(|counter| {
            let values = &counter.values;
            let level = |value| if counter.accumulating { String::new() } else { number(value) };
            [
                count(values.count),
                level(values.least),
                level(values.most),
                level(values.last),
                if counter.accumulating { number(values.total) } else { String::new() },
                counter.unit.to_string(),
                counter.counter.to_string(),
            ]
        }),
    );
}

pub fn markers(page: &mut Page, tables: &Tables, room: Room) {
    if tables.markers.is_empty() {
        return;
    }
    let remark = remark(room.rows, tables.markers.len(), "the first of each kind and name");
    page.heading(Ink::Strong, "Markers", &remark);
    let width = page.width();
    page.grid(
        [
            ("count", Fit::Number, Ink::Strong),
            ("at", Fit::Number, Ink::Plain),
            ("kind", Fit::Word, Ink::Plain),
            ("name", Fit::Text, Ink::Accent),
            ("text", Fit::Text, Ink::Plain),
        ],
        tables.markers.iter().take(room.rows).map(|marker| {
            [
                count(marker.count),
                duration(marker.first_s),
                marker.kind.into(),
                marker.name.clone().unwrap_or_default(),
                shorten::end(&marker.first_text, width),
            ]
        }),
    );
}
