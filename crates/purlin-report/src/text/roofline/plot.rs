//! The roofline's plot, in letters.

use crate::Tables;
use crate::plot::{Chart, Roof, Spot};
use crate::text::page::{Ink, Page};
use crate::text::shorten;
use purlin_analysis::units::ratio;
use unicode_width::UnicodeWidthStr;

const MOST_DOTS: usize = 8;
const ROWS: usize = 12;
const MOST_COLUMNS: usize = 56;
/// The indent, a tick's figure and the axis.
const MARGIN: usize = 9;
/// The strokes of the roofs of L1 to DRAM.
const SLOPES: [char; 4] = ['1', '2', '3', '/'];

struct Canvas {
    cells: Vec<Vec<(Ink, char)>>,
    columns: usize,
}

impl Canvas {
    fn cell(&self, (x, y): Spot) -> (usize, usize) {
        let index = |at: f64, count: usize| (at * (count - 1) as f64).round() as usize;
        (index(x, self.columns), index(1.0 - y, ROWS))
    }

    fn draw(&mut self, roof: &Roof) {
        let ((first, low), (last, high)) = (self.cell(roof.from), self.cell(roof.to));
        let Some(level) = roof.level else {
            return self.cells[low][first.min(last)..=last].fill((Ink::Faint, '─'));
        };
        for row in high..=low {
            let height = 1.0 - row as f64 / (ROWS - 1) as f64;
            let part = (height - roof.from.1) / (roof.to.1 - roof.from.1);
            let x = roof.from.0 + part.clamp(0.0, 1.0) * (roof.to.0 - roof.from.0);
            let (column, _) = self.cell((x, height));
            self.cells[row][column] = (Ink::Faint, SLOPES[level]);
        }
    }

    /// A letter never hides another: it moves to the nearest free column.
    fn mark(&mut self, spot: Spot, letter: char) {
        let (wanted, row) = self.cell(spot);
        let free = (0..self.columns).filter(|&column| self.cells[row][column].0 != Ink::Accent);
        if let Some(column) = free.min_by_key(|column| column.abs_diff(wanted)) {
            self.cells[row][column] = (Ink::Accent, letter);
        }
    }
}

pub fn section(page: &mut Page, tables: &Tables) {
    let Some(chart) = Chart::of(tables, MOST_DOTS).filter(|chart| !chart.dots.is_empty()) else {
        return;
    };
    let columns = page.width().saturating_sub(MARGIN + 28).clamp(12, MOST_COLUMNS);
    let mut canvas = Canvas { cells: vec![vec![(Ink::Plain, ' '); columns]; ROWS], columns };
    let roofs = Vec::from_iter(chart.roofs.iter().filter(|roof| !roof.is_minor));
    roofs.iter().for_each(|roof| canvas.draw(roof));
    chart.dots.iter().zip('A'..).for_each(|(dot, letter)| canvas.mark(dot.at, letter));

    page.heading(Ink::Strong, "Roofline plot", &chart.subtitle);
    page.line(&[(Ink::Faint, "  GFLOP/s")]);
    let is_in = |height: f64, row: usize| canvas.cell((0.0, height)).1 == row;
    for (row, cells) in canvas.cells.iter().enumerate() {
        let tick = chart.y.ticks().into_iter().find(|(at, _)| is_in(*at, row));
        let axis = tick.map_or("│".into(), |(_, figure)| figure + " ┤");
        let flat = roofs.iter().find(|roof| roof.level.is_none() && is_in(roof.to.1, row));
        let room = page.width().saturating_sub(MARGIN + columns + 1);
        let label = flat.map_or(String::new(), |roof| shorten::end(&roof.label, room));
        let runs = cells.chunk_by(|a, b| a.0 == b.0);
        let mut pieces = vec![(Ink::Faint, format!("{axis:>MARGIN$}"))];
        pieces.extend(runs.map(|run| (run[0].0, run.iter().map(|cell| cell.1).collect())));
        pieces.extend([(Ink::Plain, " ".into()), (Ink::Faint, label)]);
        page.line(&Vec::from_iter(pieces.iter().map(|(ink, text)| (*ink, &**text))));
    }

    let (mut axis, mut figures) = (vec!['─'; columns], String::new());
    for (at, figure) in chart.x.ticks() {
        let (column, _) = canvas.cell((at, 0.0));
        axis[column] = '┬';
        let start = MARGIN + column - figure.len() / 2;
        if start > figures.width() {
            figures = format!("{figures:start$}{figure}");
        }
    }
    page.line(&[(Ink::Faint, &format!("{:>MARGIN$}{}", '└', String::from_iter(axis)))]);
    page.line(&[(Ink::Faint, &figures)]);
    page.paragraph(Ink::Faint, &" ".repeat(MARGIN - 2), chart.x_title);

    let slopes = roofs.iter().filter_map(|roof| Some((SLOPES[roof.level?], &roof.label)));
    let slopes = Vec::from_iter(slopes.map(|(stroke, label)| format!("({stroke}) {label}")));
    if !slopes.is_empty() {
        page.paragraph(Ink::Faint, "", &slopes.join(", "));
    }
    for (dot, letter) in chart.dots.iter().zip('A'..) {
        let level = dot.row.level.map_or("the core".into(), str::to_uppercase);
        let bound = if dot.is_timed { "" } else { "at most " };
        let (gflops, intensity) = (ratio(dot.gflops), ratio(dot.intensity));
        let text = format!("{}: {bound}{gflops} GFLOP/s, {intensity} FLOP/B at {level}", dot.label);
        page.paragraph(Ink::Plain, &format!("{letter} "), &text);
    }
}
