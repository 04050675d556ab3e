//! A thread's time by item, which grows twice at every call.

use crate::waits::call::Item;
use crate::waits::spots::SpotId;
use rustc_hash::FxHashMap;

/// Loops go round a few calls, whose sums are kept out of the map.
const RECENT: usize = 32;

#[derive(Default)]
pub struct Totals {
    recent: [Option<(SpotId, u64)>; RECENT],
    others: FxHashMap<Item, u64>,
}

fn add(sums: &mut FxHashMap<Item, u64>, item: Item, time: u64) {
    let sum = sums.entry(item).or_default();
    *sum = sum.saturating_add(time);
}

impl Totals {
    #[inline(always)]
    pub fn add(&mut self, item: Item, time: u64) {
        match &mut self.recent[item.spot.index() % RECENT] {
            Some((spot, sum)) if item == Item::from(*spot) => *sum = sum.saturating_add(time),
            _ => self.add_other(item, time),
        }
    }

    #[inline(never)]
    fn add_other(&mut self, item: Item, time: u64) {
        let slot = &mut self.recent[item.spot.index() % RECENT];
        if item.stack.is_some() {
            add(&mut self.others, item, time);
        } else if let Some((spot, sum)) = slot.replace((item.spot, time)) {
            add(&mut self.others, spot.into(), sum);
        }
    }

    pub fn by_item(&self) -> FxHashMap<Item, u64> {
        let mut sums = self.others.clone();
        self.recent.iter().flatten().for_each(|&(spot, sum)| add(&mut sums, spot.into(), sum));
        sums
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spots_that_share_a_slot_keep_their_own_sums() {
        let [one, other] = [3, 3 + RECENT as u32].map(|it| Item::from(SpotId::of_region(it)));
        let mut totals = Totals::default();
        for (item, time) in [(one, 1), (one, 2), (other, 4), (one, 8)] {
            totals.add(item, time);
        }
        assert_eq!(totals.by_item(), FxHashMap::from_iter([(one, 11), (other, 4)]));
    }
}
