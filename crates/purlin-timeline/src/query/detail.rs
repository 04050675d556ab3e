//! What there is to draw in a window, in columns of small numbers, which pack well.

use super::Window;
use crate::nodes::Span;
use crate::tree::Tree;
use crate::{Index, Lane};
use purlin_analysis::tables::markers;
use serde::Serialize;
use std::io;
use std::mem::replace;

/// Arrows and markers need this many times the room of a box.
const SPACING: u64 = 4;

/// The spans, messages, markers and counters of some lanes.
#[derive(Serialize)]
pub struct Detail {
    from: u64,
    to: u64,
    /// 0 if nothing is merged.
    pub(super) resolution: u64,
    lanes: Vec<LaneDetail>,
}

#[derive(Default, Serialize)]
struct LaneDetail {
    lane: usize,
    levels: Vec<Boxes>,
    samples: Boxes,
    waits: Boxes,
    /// For each wait, the lane that ended it.
    causes: Vec<Option<usize>>,
    path: Boxes,
    messages: Messages,
    markers: Vec<Marker>,
    tracks: Vec<Track>,
}

#[derive(Default, Serialize)]
struct Boxes {
    gap: Vec<u64>,
    length: Vec<u64>,
    name: Vec<u32>,
    spans: Vec<u64>,
    calls: Vec<u64>,
    idle: Vec<u64>,
}

#[derive(Default, Serialize)]
struct Messages {
    gap: Vec<i64>,
    length: Vec<i64>,
    sender: Vec<Option<usize>>,
    bytes: Vec<u64>,
    tag: Vec<u64>,
    count: Vec<u64>,
}

#[derive(Serialize)]
struct Marker {
    time: u64,
    count: u64,
    kind: &'static str,
    name: String,
    text: String,
}

#[derive(Default, Serialize)]
struct Track {
    counter: usize,
    start: u64,
    length: Vec<u64>,
    least: Vec<f64>,
    most: Vec<f64>,
    last: Vec<f64>,
}

impl LaneDetail {
    fn boxes(&self) -> impl Iterator<Item = &Boxes> {
        self.levels.iter().chain([&self.samples, &self.waits, &self.path])
    }

    fn is_exact(&self) -> bool {
        let is_single = |track: &Track| {
            track.least.iter().zip(&track.most).all(|(a, b)| a.total_cmp(b).is_eq())
        };
        let spans = self.boxes().flat_map(|boxes| &boxes.spans);
        let markers = self.markers.iter().map(|marker| &marker.count);
        spans.chain(&self.messages.count).chain(markers).all(|&count| count == 1)
            && self.tracks.iter().all(is_single)
    }
}

impl Detail {
    /// How many things it has. A marker's text makes it count for several.
    pub(super) fn items(&self) -> u64 {
        let of_lane = |lane: &LaneDetail| {
            lane.boxes().map(|boxes| boxes.gap.len()).sum::<usize>()
                + lane.tracks.iter().map(|track| track.length.len()).sum::<usize>()
                + lane.markers.iter().map(|it| 1 + it.text.len() / 16).sum::<usize>()
                + lane.messages.gap.len()
        };
        self.lanes.iter().map(of_lane).sum::<usize>() as u64
    }
}

impl Index {
    /// Neighbours that together are shorter than `resolution` come as one.
    pub fn detail(&self, window: &Window, resolution: u64) -> io::Result<Detail> {
        let lanes = self.for_lanes(window, |lane, all| LaneDetail {
            lane,
            ..self.lane_detail(all, window, resolution)
        });
        let resolution = if lanes.iter().all(LaneDetail::is_exact) { 0 } else { resolution };
        let (from, to) = window.times.clone().into_inner();
        self.store.check(Detail { from, to, resolution, lanes })
    }

    fn lane_detail(
        &self,
        Lane { rows, .. }: &Lane,
        window: &Window,
        resolution: u64,
    ) -> LaneDetail {
        let (store, times, mut detail) =
            (&self.store, || window.times.clone(), LaneDetail::default());
        let boxes = |tree: &Tree<Span>, also: &mut dyn FnMut(&Span)| {
            let (mut boxes, mut end) = (Boxes::default(), 0);
            tree.merged(store, times(), resolution, |span| {
                boxes.gap.push(span.start.saturating_sub(replace(&mut end, span.end)));
                boxes.length.push(span.end - span.start);
                boxes.name.push(span.name);
                boxes.spans.push(span.spans);
                boxes.calls.push(span.calls);
                boxes.idle.push(span.idle);
                also(&span);
            });
            boxes
        };
        detail.levels = rows.levels.iter().map(|level| boxes(level, &mut |_| {})).collect();
        detail.samples = boxes(&rows.samples, &mut |_| {});
        detail.path = boxes(&rows.path, &mut |_| {});
        detail.waits = boxes(&rows.waits, &mut |wait| {
            detail.causes.push(wait.note.checked_sub(1).and_then(|slot| self.lane_of(slot)))
        });

        let (messages, mut time) = (&mut detail.messages, 0);
        rows.messages.merged(store, times(), resolution.saturating_mul(SPACING), |arrow| {
            messages
                .gap
                .push(arrow.received.wrapping_sub(replace(&mut time, arrow.received)) as i64);
            messages.length.push(arrow.received.wrapping_sub(arrow.sent) as i64);
            messages.sender.push(self.lane_of(arrow.sender));
            messages.bytes.push(arrow.bytes);
            messages.tag.push(arrow.tag);
            messages.count.push(arrow.messages);
        });
        rows.markers.merged(store, times(), resolution.saturating_mul(SPACING), |mark| {
            let ([name, text], kind) = (mark.texts, markers::KINDS[mark.rank as usize].1);
            detail.markers.push(Marker { time: mark.time, count: mark.markers, kind, name, text });
        });
        for (counter, tree) in &rows.tracks {
            let mut track = Track { counter: *counter, ..Track::default() };
            tree.merged(store, times(), resolution, |level| {
                let [start, end] = level.extent;
                if track.length.is_empty() {
                    track.start = start;
                }
                track.length.push(end - start);
                track.least.push(level.least);
                track.most.push(level.most);
                track.last.push(level.last);
            });
            detail.tracks.push(track);
        }
        detail
    }
}
