//! Finding free room for labels, in the units of a drawing whose y grows downwards.

use std::f64::consts::TAU;

/// A point of the drawing.
pub type Point = (f64, f64);

/// An upright rectangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    pub centre: Point,
    pub size: (f64, f64),
}

impl Area {
    fn meets(&self, other: &Area) -> bool {
        (self.centre.0 - other.centre.0).abs() * 2.0 < self.size.0 + other.size.0
            && (self.centre.1 - other.centre.1).abs() * 2.0 < self.size.1 + other.size.1
    }

    fn holds(&self, other: &Area) -> bool {
        (self.centre.0 - other.centre.0).abs() * 2.0 + other.size.0 <= self.size.0
            && (self.centre.1 - other.centre.1).abs() * 2.0 + other.size.1 <= self.size.1
    }

    /// Its point that is nearest to `point`.
    pub fn nearest(&self, point: Point) -> Point {
        let within =
            |at: f64, centre: f64, size: f64| at.clamp(centre - size / 2.0, centre + size / 2.0);
        (within(point.0, self.centre.0, self.size.0), within(point.1, self.centre.1, self.size.1))
    }
}

/// A frame, and what is in it so far.
pub struct Board {
    frame: Area,
    /// No label may cover these.
    taken: Vec<Area>,
    /// A label covers these only if it must.
    lines: Vec<Area>,
}

impl Board {
    pub fn new(frame: Area) -> Board {
        Board { frame, taken: Vec::new(), lines: Vec::new() }
    }

    pub fn take(&mut self, area: Area) {
        self.taken.push(area);
    }

    pub fn add_line(&mut self, from: Point, to: Point) {
        self.lines.extend(chain(from, to, 3.0));
    }

    /// Room for a label of this size beside a circle, as near as there is any.
    pub fn beside(&mut self, centre: Point, radius: f64, size: (f64, f64)) -> Option<Area> {
        let ring = move |distance: f64| {
            [0, 8, 4, 12, 2, 14, 6, 10, 1, 15, 7, 9, 3, 13, 5, 11].map(|sixteenth| {
                let (sin, cos) = (TAU * f64::from(sixteenth) / 16.0).sin_cos();
                // The label's edge, not its centre, keeps the distance.
                let along = |part: f64, size: f64| {
                    part * (radius + distance) + (part * 2.0).clamp(-1.0, 1.0) * size / 2.0
                };
                let centre = (centre.0 + along(cos, size.0), centre.1 + along(sin, size.1));
                Area { centre, size }
            })
        };
        let places = |rings: u32| (0..rings).flat_map(move |it| ring(4.0 + 12.0 * f64::from(it)));
        let is_clear = |area: &Area| !self.lines.iter().any(|line| line.meets(area));
        // A leader starts among the dots, and should cross no label further out.
        let leader = |area: &Area| {
            let is_out = move |it: &Area| {
                (it.centre.0 - centre.0).hypot(it.centre.1 - centre.1) > radius + 8.0
            };
            chain(centre, area.nearest(centre), 2.0).filter(is_out)
        };
        let is_reached =
            |area: &Area| self.is_free(area) && leader(area).all(|it| self.is_free(&it));
        let clear = places(6).find(|area| is_reached(area) && is_clear(area));
        let reached = clear.or_else(|| places(10).find(is_reached));
        let area = reached.or_else(|| places(16).find(|area| self.is_free(area)))?;
        self.taken.extend(leader(&area).chain([area]));
        Some(area)
    }

    /// The start of a label of this size that runs along a line from left to right, above or else
    /// below it: the middle of its left edge.
    pub fn along(&mut self, ends: [Point; 2], size: (f64, f64), at_end: bool) -> Option<Point> {
        let [from, to] = ends;
        let length = (to.0 - from.0).hypot(to.1 - from.1).max(1.0);
        let (cos, sin) = ((to.0 - from.0) / length, (to.1 - from.1) / length);
        let point =
            |at: f64, off: f64| (from.0 + at * cos + off * sin, from.1 + at * sin - off * cos);
        let steps = ((length - size.0) / 10.0).max(1.0) as u32;
        let starts = (0..steps).map(|step| 10.0 * f64::from(step) + 8.0);
        let starts = starts.map(|at| if at_end { length - size.0 - at } else { at });
        let off = size.1 / 2.0 + 3.0;
        let places =
            [off, -off].into_iter().flat_map(|off| starts.clone().map(move |at| (at, off)));
        let mut places = places.map(|(at, off)| {
            (
                point(at, off),
                Vec::from_iter(chain(point(at, off), point(at + size.0, off), size.1 * 0.7)),
            )
        });
        let is_free = |areas: &[Area]| areas.iter().all(|area| self.is_free(area));
        let is_clear = |area: &Area| !self.lines.iter().any(|line| line.meets(area));
        let clear = places.clone().find(|(_, areas)| is_free(areas) && areas.iter().all(is_clear));
        let (start, areas) = clear.or_else(|| places.find(|(_, areas)| is_free(areas)))?;
        self.taken.extend(areas);
        Some(start)
    }

    fn is_free(&self, area: &Area) -> bool {
        self.frame.holds(area) && !self.taken.iter().any(|taken| taken.meets(area))
    }
}

/// Squares that cover a line of this thickness.
fn chain(from: Point, to: Point, thickness: f64) -> impl Iterator<Item = Area> {
    let steps = ((to.0 - from.0).hypot(to.1 - from.1) / 5.0).ceil().max(1.0);
    (0..=steps as u32).map(move |step| {
        let between = |from: f64, to: f64| from + (to - from) * f64::from(step) / steps;
        let centre = (between(from.0, to.0), between(from.1, to.1));
        Area { centre, size: (thickness, thickness) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_of_one_crowded_spot_keep_apart_and_within_the_frame() {
        let frame = Area { centre: (400.0, 250.0), size: (800.0, 500.0) };
        let mut board = Board::new(frame);
        let dot = Area { centre: (780.0, 200.0), size: (20.0, 20.0) };
        board.take(dot);
        let mut placed = vec![dot];
        for _ in 0..12 {
            let label = board.beside(dot.centre, 10.0, (150.0, 14.0)).unwrap();
            assert!(frame.holds(&label) && !placed.iter().any(|other| other.meets(&label)));
            placed.push(label);
        }
        assert_eq!(board.beside(dot.centre, 10.0, (900.0, 14.0)), None);
    }
}
