//! The exact sums of a window.

use super::Window;
use crate::nodes::Span;
use crate::tree::Tree;
use crate::{Index, Lane};
use serde::Serialize;
use std::io;
use std::sync::{Mutex, PoisonError};

/// The figures of each name that occurs in a window, and of the messages that arrive there.
#[derive(Default, Serialize)]
pub struct Statistics {
    names: Vec<Figures>,
    messages: u64,
    bytes: u64,
}

/// With spans cut to the window.
#[derive(Clone, Copy, Default, Serialize)]
struct Figures {
    name: usize,
    calls: u64,
    inclusive: i128,
    exclusive: i128,
}

impl Index {
    /// It reads every span in the window.
    pub fn statistics(&self, window: &Window) -> io::Result<Statistics> {
        let all = Mutex::new(self.no_statistics());
        self.for_lanes(window, |_, lane| {
            let own = self.lane_statistics(lane, window);
            let mut all = all.lock().unwrap_or_else(PoisonError::into_inner);
            for (sum, own) in all.names.iter_mut().zip(own.names) {
                sum.calls = sum.calls.saturating_add(own.calls);
                sum.inclusive += own.inclusive;
                sum.exclusive += own.exclusive;
            }
            all.messages += own.messages;
            all.bytes = all.bytes.saturating_add(own.bytes);
        });
        let mut all = all.into_inner().unwrap_or_else(PoisonError::into_inner);
        all.names.retain(|figures| figures.calls > 0 || figures.inclusive > 0);
        self.store.check(all)
    }

    fn no_statistics(&self) -> Statistics {
        let names = (0..self.names.len()).map(|name| Figures { name, ..Figures::default() });
        Statistics { names: names.collect(), ..Statistics::default() }
    }

    fn lane_statistics(&self, Lane { rows, .. }: &Lane, window: &Window) -> Statistics {
        let ((from, to), mut sums) = (window.times.clone().into_inner(), self.no_statistics());
        let mut add = |tree: &Tree<Span>, is_nested: bool| {
            tree.visit(&self.store, from..=to, 0, |span| {
                let time = i128::from(span.end.min(to).saturating_sub(span.start.max(from)));
                let (note, own) =
                    (if is_nested { span.note } else { 0 }, &mut sums.names[span.name as usize]);
                own.calls = own.calls.saturating_add(span.calls);
                own.inclusive += if note & 1 == 0 { time } else { 0 };
                own.exclusive += time;
                if let Some(caller) = (note as usize >> 1).checked_sub(1) {
                    sums.names[caller].exclusive -= time;
                }
                true
            })
        };
        rows.levels.iter().for_each(|level| add(level, true));
        [&rows.samples, &rows.waits].into_iter().for_each(|tree| add(tree, false));
        rows.messages.visit(&self.store, from..=to, 0, |arrow| {
            if window.times.contains(&arrow.received) {
                sums.messages += 1;
                sums.bytes = sums.bytes.saturating_add(arrow.bytes);
            }
            true
        });
        sums
    }
}
