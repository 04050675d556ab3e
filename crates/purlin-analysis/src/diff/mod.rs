//! What changed between two runs.
//!
//! Each run is first reduced to a [`Side`], so that only one is in memory at a time.

mod builds;
mod doubts;
mod gate;
mod items;
mod names;
mod pairing;
mod row;
mod scaling;
mod side;
mod totals;

pub use doubts::Doubt;
pub use gate::{Limit, Verdict};
pub use items::Family;
pub use row::{DiffRow, Metric, Status};
pub use scaling::{Pop, Scaling};
pub use side::{About, Side};

use crate::table::Number;
use items::Item;
use pairing::Pair;
use row::Noise;

/// The names of the two runs.
pub const LABELS: [&str; 2] = ["A", "B"];

/// The comparison of run A with run B.
pub struct Diff {
    /// The two runs.
    pub runs: [About; 2],
    /// Why they may not be comparable, gravest first.
    pub doubts: Vec<Doubt>,
    /// One row for each total that either run has.
    pub totals: Vec<DiffRow>,
    /// Set if the runs differ in ranks or threads, and both came to their end.
    pub scaling: Option<Scaling>,
    /// The families that both runs recorded, each with its largest change first.
    pub lists: Vec<(Family, Vec<Entry>)>,
    /// One for each metric that has a limit.
    pub verdicts: Vec<Verdict>,
}

/// One function, region or call site.
pub struct Entry {
    /// One for each of [`Family::metrics`].
    pub rows: Vec<DiffRow>,
}

impl Entry {
    /// Whether any of its figures changed by more than its noise.
    pub fn has_changed(&self) -> bool {
        self.rows.iter().any(|row| row.status.is_change())
    }

    /// Whether its leading figure grew by more than its noise.
    pub fn has_grown(&self) -> bool {
        let lead = &self.rows[0];
        lead.status.is_change() && lead.change.is_some_and(|change| change.real() > 0.0)
    }

    /// The sizes of its real changes, the leading metric first.
    fn weight(&self) -> Vec<f64> {
        let size = |row: &DiffRow| row.change.map_or(0.0, |change| change.real().abs());
        let changes = self.rows.iter().map(|row| size(row) * f64::from(row.status.is_change()));
        changes.chain(self.rows.iter().map(size)).collect()
    }
}

impl Diff {
    /// Compares the runs, and holds B's totals against `limits`.
    pub fn of(sides: [Side; 2], limits: &[Limit]) -> Diff {
        let scaling = Scaling::of(&sides);
        let noise = Noise::of(&sides);
        let builds = builds::Builds::of(&sides);
        let depth = sides[0].depth.min(sides[1].depth) as usize;
        let is_timed_alike = doubts::other_overhead(&sides).is_none();
        let is_in_both = |family: &Family| sides.iter().all(|side| side.items.contains_key(family));
        let lists = Family::ALL.into_iter().filter(is_in_both).map(|family| {
            let pairs = pairing::pair(family, items::comparable(family, &sides), depth, &builds);
            let entry = |pair| entry(family, pair, &noise, is_timed_alike, scaling.as_ref());
            let mut entries: Vec<_> = pairs.iter().map(entry).map(|it| (it.weight(), it)).collect();
            entries.sort_by(|(a, _), (b, _)| b.partial_cmp(a).unwrap_or(std::cmp::Ordering::Equal));
            (family, entries.into_iter().map(|(_, entry)| entry).collect())
        });
        let mut totals = totals::rows(&sides, &noise);
        Diff {
            lists: lists.collect(),
            doubts: doubts::all(&sides, &builds),
            verdicts: gate::judge(&sides, &mut totals, limits),
            totals,
            scaling,
            runs: sides.map(|side| side.about),
        }
    }

    /// Every figure, as one table.
    pub fn rows(&self) -> Vec<DiffRow> {
        let scaling = self.scaling.iter().flat_map(Scaling::rows);
        let entries = self.lists.iter().flat_map(|(_, entries)| entries);
        let details = entries.flat_map(|entry| entry.rows.iter().cloned());
        self.totals.iter().cloned().chain(scaling).chain(details).collect()
    }
}

fn entry(
    family: Family,
    pair: &Pair,
    noise: &Noise,
    is_timed_alike: bool,
    scaling: Option<&Scaling>,
) -> Entry {
    let (items, sample) = (&pair.items, pair.sample());
    let line = |side: &[&Item]| {
        let line = side.first()?.line;
        line.filter(|_| !pair.is_nameless && side.iter().all(|item| item.line == line))
    };
    let rows = family.metrics().iter().enumerate().map(|(index, &metric)| {
        let sum = |side: &[&Item]| {
            side.iter().try_fold(metric.zero(), |sum, item| Some(sum.plus(item.values[index]?)))
        };
        let values: [Option<Number>; 2] = [sum(&items[0]), sum(&items[1])];
        let variance = items.iter().flatten().map(|item| item.variance).sum();
        let noise = match metric {
            _ if metric.is_time() => noise.of_summed_time(values, variance),
            Metric::Instructions if sample.varies => noise.of_instructions(values),
            // A poll is repeated for as long as it has to wait.
            Metric::Calls if sample.varies && items.iter().all(|side| !side.is_empty()) => {
                f64::INFINITY
            }
            _ => 0.0,
        };
        let mut row = DiffRow::new(family.scope(), metric, values, noise);
        if metric.is_time() && !is_timed_alike {
            row.status = Status::Incomparable;
        } else if row.status == Status::Changed {
            row.status = match items.each_ref().map(Vec::is_empty) {
                [true, _] => Status::New,
                [_, true] => Status::Gone,
                _ => Status::Changed,
            };
        }
        if let Some(scaling) = scaling.filter(|_| metric.is_time()) {
            (row.strong_efficiency, row.weak_efficiency) = scaling.of_sums(values).unzip();
        }
        DiffRow {
            name: pair.name.clone(),
            call: sample.call.clone(),
            stack: pair.stack.clone(),
            file: sample.file.clone().filter(|_| !pair.is_nameless),
            module: sample.module.as_ref().map(|it| it.path.clone()).filter(|_| pair.is_in_module),
            line_a: line(&items[0]),
            line_b: line(&items[1]),
            places: Some(pair.places),
            ..row
        }
    });
    Entry { rows: rows.collect() }
}
