//! The files that took most time.

use super::page::{Fit, Ink, Page};
use super::room::Room;
use super::units::{bytes, count, counted, duration};
use super::{Length, omitted};
use crate::Tables;
use purlin_analysis::tables::io::by_path;

pub fn section(page: &mut Page, tables: &Tables, room: Room) {
    let Room { length, rows: limit, .. } = room;
    let (all, paths) = by_path(&tables.io);
    if paths.is_empty() {
        return;
    }
    let remark = format!(
        "{} read and {} written in {}; {}",
        bytes(all.bytes_read),
        bytes(all.bytes_written),
        duration(all.time_s),
        counted(paths.len() as u64, "file"),
    );
    page.heading(Ink::Strong, "I/O", &remark);
    let number = |title| (title, Fit::Number, Ink::Plain);
    let unless_zero = |calls: u64, text: String| if calls == 0 { String::new() } else { text };
    page.grid(
        [
            ("time", Fit::Number, Ink::Accent),
            number("reads"),
            number("read"),
            number("writes"),
            number("written"),
            ("failed", Fit::Number, Ink::Alarm),
            number("processes"),
            ("file", Fit::Text, Ink::Plain),
        ],
        paths.iter().take(limit).map(|(path, sum)| {
            let is_shared = all.rows > paths.len() as u64 && length == Length::Full;
            [
                duration(sum.time_s),
                unless_zero(sum.reads, count(sum.reads)),
                unless_zero(sum.reads | sum.bytes_read, bytes(sum.bytes_read)),
                unless_zero(sum.writes, count(sum.writes)),
                unless_zero(sum.writes | sum.bytes_written, bytes(sum.bytes_written)),
                unless_zero(sum.failures, count(sum.failures)),
                if is_shared { count(sum.rows) } else { String::new() },
                (*path).to_owned(),
            ]
        }),
    );
    if length == Length::Full {
        omitted(page, paths.len(), limit, "io");
    }
}
