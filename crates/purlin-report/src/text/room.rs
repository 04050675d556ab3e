//! The summary's budget: what it gives up, and in which order, to stay within one screen.

use super::Length;

/// A terminal of 24 lines, less one for the prompt.
pub const SCREEN: usize = 23;

/// A part of the report that the summary can do without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    CallTree,
    Threads,
    Counters,
    Markers,
    Ranks,
    Hotspots,
    Io,
    Heap,
    Sites,
    Regions,
}

impl Part {
    /// The first goes first.
    const ALL: [(Part, &str); 10] = [
        (Part::CallTree, "call tree"),
        (Part::Threads, "threads"),
        (Part::Counters, "counters"),
        (Part::Markers, "markers"),
        (Part::Ranks, "ranks"),
        (Part::Hotspots, "hot lines"),
        (Part::Io, "I/O"),
        (Part::Heap, "heap"),
        (Part::Sites, "call sites"),
        (Part::Regions, "regions"),
    ];

    pub fn name(self) -> &'static str {
        Self::ALL.iter().find(|(part, _)| *part == self).map_or("", |(_, name)| name)
    }
}

/// How much a page may show.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    pub length: Length,
    /// The rows of a list that could be longer.
    pub rows: usize,
    /// Whether sections are set apart by empty lines.
    pub has_gaps: bool,
    /// Whether explanations are left out, and advice is cut short.
    pub is_terse: bool,
    /// How many of the parts are given up.
    pub dropped: usize,
    /// How many findings are told.
    pub findings: usize,
}

impl Room {
    pub const FULL: Room = Room {
        length: Length::Full,
        rows: 20,
        has_gaps: true,
        is_terse: false,
        dropped: 0,
        findings: usize::MAX,
    };

    /// The summary's choices, roomiest first.
    pub fn summaries() -> impl Iterator<Item = Room> {
        let room = |rows, has_gaps, is_terse, dropped| Room {
            length: Length::Summary,
            rows,
            has_gaps,
            is_terse,
            dropped,
            findings: if is_terse { rows.min(2) } else { 3 },
        };
        let airy = (3..=8).rev().map(move |rows| room(rows, true, false, 0));
        let tight = (0..=Part::ALL.len()).flat_map(move |dropped| {
            // One row says too little of a call tree, but is better than none of anything else.
            let fewest = if dropped == 0 { 3 } else { 1 };
            let terse = (fewest..=3).rev().map(move |rows| room(rows, false, true, dropped));
            std::iter::once(room(3, false, false, dropped)).chain(terse)
        });
        airy.chain(tight)
    }

    pub fn holds(self, part: Part) -> bool {
        Part::ALL[self.dropped..].iter().any(|(kept, _)| *kept == part)
    }
}
