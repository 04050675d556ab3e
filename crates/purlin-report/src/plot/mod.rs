//! The roofline as a plot. A [`Chart`] holds its figures and places; each format only draws them.

mod axis;
mod labels;
mod svg;

pub use axis::Axis;
pub use svg::render as svg;

use crate::Tables;
use crate::names::{function_name, place};
use purlin_analysis::roofs::{LEVELS, roof_name};
use purlin_analysis::tables::roofline::{self, Basis, Ceiling, RooflineRow};
use purlin_analysis::text::printable;
use purlin_analysis::units::{counted, ratio};

/// Code with less than this of the run gets no dot.
const NEGLIGIBLE: f64 = 0.005;

/// A place in the plot: from its left and its bottom, each from 0 to 1.
pub type Spot = (f64, f64);

/// A log-log plot of GFLOP/s over FLOPs per byte.
pub struct Chart<'a> {
    /// The command.
    pub title: String,
    /// Whose roofs it shows.
    pub subtitle: String,
    /// FLOPs per byte.
    pub x: Axis,
    /// Which bytes those are.
    pub x_title: &'static str,
    /// GFLOP/s.
    pub y: Axis,
    /// The roofs.
    pub roofs: Vec<Roof>,
    /// The functions and loops, the weightiest first.
    pub dots: Vec<Dot<'a>>,
}

/// A roof, as a straight line.
pub struct Roof {
    /// Its name in the table `roofs`.
    pub name: String,
    /// `L2 164 GB/s`.
    pub label: String,
    /// The index of its level of memory; none for arithmetic.
    pub level: Option<usize>,
    /// Whether it is for another number of threads than most of the code had.
    pub is_minor: bool,
    /// Its left end.
    pub from: Spot,
    /// Its right end.
    pub to: Spot,
}

/// A function or a loop.
pub struct Dot<'a> {
    /// Its figures.
    pub row: &'a RooflineRow,
    /// `triad stream.c:12`.
    pub label: String,
    /// FLOPs per byte; infinite ones lie on the right edge.
    pub intensity: f64,
    /// What it reached, or else what it could reach.
    pub gflops: f64,
    /// Whether it reached that.
    pub is_timed: bool,
    /// The index of the level of memory that its intensity is at.
    pub level: Option<usize>,
    /// Its part of the run's time, or else of its instructions.
    pub weight: f64,
    /// Where it lies.
    pub at: Spot,
}

impl<'a> Chart<'a> {
    /// The chart with at most so many dots. None for a run without counted arithmetic.
    pub fn of(tables: &'a Tables, most: usize) -> Option<Chart<'a>> {
        let (program, basis) = (tables.roofline.first()?, tables.basis.as_ref()?);
        let kernels = roofline::kernels(&tables.roofline).into_iter();
        let notable = kernels.filter(|(row, weight)| row.flops > 0 && *weight >= NEGLIGIBLE);
        let dots = notable.filter_map(|(row, weight)| Dot::of(row, weight));
        (program.flops > 0).then(|| Chart::new(&program.name, basis, dots.take(most).collect()))
    }

    fn new(command: &str, basis: &Basis, mut dots: Vec<Dot<'a>>) -> Chart<'a> {
        let heights = |is_memory: bool| {
            let of_kind = move |roof: &&Ceiling| level_of(&roof.name).is_some() == is_memory;
            basis.ceilings.iter().filter(of_kind).map(|roof| roof.value)
        };
        let peak = heights(false).reduce(f64::max);
        let ridges = heights(false).flat_map(|flat| heights(true).map(move |slope| flat / slope));
        let x = Axis::around(dots.iter().map(|dot| dot.intensity).chain(ridges));
        // Each slope begins at the left edge, where its label goes.
        let feet = heights(true).map(|slope| slope * x.least);
        let y = Axis::around(dots.iter().map(|dot| dot.gflops).chain(heights(false)).chain(feet));
        dots.iter_mut().for_each(|dot| dot.at = (x.at(dot.intensity), y.at(dot.gflops)));

        let main = basis.ceilings.first().map(|roof| roof.threads);
        let roof = |roof: &Ceiling| {
            let (level, is_minor) = (level_of(&roof.name), Some(roof.threads) != main);
            let highest = |is_memory: bool| {
                let own = basis.ceilings.iter().filter(|other| {
                    other.threads == roof.threads && level_of(&other.name).is_some() == is_memory
                });
                own.map(|other| other.value).reduce(f64::max)
            };
            let (ends, unit) = match level {
                Some(_) => {
                    let top = highest(false).or(peak).unwrap_or(y.most);
                    let ends = [x.least, (top / roof.value).min(x.most)];
                    (ends.map(|at| (at, at * roof.value)), "GB/s")
                }
                None => {
                    let start = highest(true).map_or(x.least, |slope| roof.value / slope);
                    ([start, x.most].map(|at| (at, roof.value)), "GFLOP/s")
                }
            };
            let [from, to] = ends.map(|(intensity, gflops)| (x.at(intensity), y.at(gflops)));
            let mut label = format!("{} {} {unit}", roof_name(&roof.name), ratio(roof.value));
            if is_minor {
                label += &format!(", {}", counted(roof.threads as u64, "thread"));
            }
            Roof { name: roof.name.clone(), label, level, is_minor, from, to }
        };
        Chart {
            title: printable(command).into(),
            subtitle: subtitle(basis),
            roofs: basis.ceilings.iter().map(roof).collect(),
            x_title: match basis.simulation.is_on {
                true => "FLOPs per byte at the level of memory whose roof is nearest",
                false => "FLOPs per byte at the core",
            },
            x,
            y,
            dots,
        }
    }
}

impl<'a> Dot<'a> {
    fn of(row: &'a RooflineRow, weight: f64) -> Option<Dot<'a>> {
        let name = crate::text::shorten::function(&printable(&function_name(row)), 40);
        let line = place(row).filter(|_| row.scope == roofline::LOOP);
        Some(Dot {
            row,
            label: line.map_or(name.clone(), |line| format!("{name} {}", printable(&line))),
            intensity: row.level_intensity.or(row.intensity)?,
            gflops: row.gflops.or(row.roof_gflops)?,
            is_timed: row.gflops.is_some(),
            level: row.level.and_then(level_of),
            weight,
            at: (0.0, 0.0),
        })
    }
}

fn level_of(roof: &str) -> Option<usize> {
    LEVELS.iter().position(|level| *level == roof)
}

pub(crate) fn subtitle(basis: &Basis) -> String {
    let text = match basis.ceilings.first() {
        None => "No roofs are known".into(),
        Some(_) if basis.peaks.are_complete() => "Roofs as given".into(),
        Some(roof) => {
            let threads = counted(roof.threads as u64, "thread");
            let hosts = match roof.lanes > roof.threads {
                true => format!(" a host, {} in all,", roof.lanes),
                false => String::new(),
            };
            let given = if basis.peaks == Default::default() { "" } else { ", and one given" };
            format!("Roofs of {threads}{hosts} on {}{given}", basis.cpu_model)
        }
    };
    printable(&text).into()
}
