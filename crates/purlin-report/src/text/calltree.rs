//! The heaviest paths of the call tree, summed over threads.

use super::page::{Fit, Ink, Page};
use super::room::Room;
use super::units::{count, percent};
use super::{regions, shorten};
use crate::Tables;
use purlin_analysis::tables::calltree::Merged;
use purlin_analysis::text::printable;

/// Deeper levels are not indented further, and show their depth.
const MOST_INDENTS: usize = 16;
/// The columns that the figures may take.
const FIGURES: usize = 44;

pub fn section(page: &mut Page, tables: &Tables, room: Room) {
    let Merged { paths, all } = &tables.calltree;
    if !regions::are_present(tables) || paths.iter().all(|path| path.depth == 0) {
        return;
    }
    let limit = room.length.pick(room.rows, 2 * room.rows);
    let shown: Vec<_> = paths.iter().filter(|path| path.order < limit).collect();
    let remark = match shown.len() < *all {
        true => format!("the heaviest {} of {} paths", shown.len(), count(*all as u64)),
        false => String::new(),
    };
    page.heading(Ink::Strong, "Call tree", &remark);
    let room_for_names = page.width().saturating_sub(FIGURES);
    let indents = MOST_INDENTS.min(room_for_names / 4);
    page.grid(
        [
            ("share", Fit::Number, Ink::Strong),
            ("total", Fit::Number, Ink::Plain),
            ("own", Fit::Number, Ink::Plain),
            ("calls", Fit::Number, Ink::Plain),
            ("region", Fit::Text, Ink::Accent),
        ],
        shown.iter().map(|path| {
            let mut margin = "  ".repeat(path.depth.min(indents));
            if path.depth > indents {
                margin += &format!("[{}] ", path.depth + 1);
            }
            let width = room_for_names.saturating_sub(margin.len()).max(12);
            [
                percent(path.share),
                regions::time(path.sum.inclusive_s, path.sum.muted),
                regions::time(path.sum.exclusive_s, path.sum.muted),
                count(path.sum.calls),
                margin + &shorten::function(&printable(&path.region), width),
            ]
        }),
    );
}
