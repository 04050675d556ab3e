//! A logarithmic axis.

/// The room beyond the outermost figures, as a factor.
const MARGIN: f64 = 2.0;
/// Below the greatest figure, an axis reaches no further than this factor.
const LONGEST: f64 = 1e9;
/// An axis that spans less than this factor has too few powers of ten.
const SHORT: f64 = 300.0;

/// From one power of ten, or a half or a fifth of one, to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    /// Its start.
    pub least: f64,
    /// Its end.
    pub most: f64,
}

impl Axis {
    /// One that holds the figures which a logarithm can show, with some room around them.
    pub fn around(figures: impl Iterator<Item = f64>) -> Axis {
        let shown = Vec::from_iter(figures.filter(|figure| (1e-30..1e30).contains(figure)));
        let most = shown.iter().copied().reduce(f64::max).unwrap_or(1.0) * MARGIN;
        let least = shown.iter().copied().reduce(f64::min).unwrap_or(1.0) / MARGIN;
        let least = least.clamp(most / LONGEST, most / 10.0);
        let steps = |figure: f64| {
            [1.0, 2.0, 5.0, 10.0].map(|step| step * 10_f64.powf(figure.log10().floor()))
        };
        Axis {
            least: steps(least).into_iter().rfind(|&step| step <= least).unwrap_or(least),
            most: steps(most).into_iter().find(|&step| step >= most).unwrap_or(most),
        }
    }

    /// A figure's place, from 0 to 1.
    pub fn at(&self, figure: f64) -> f64 {
        (figure.clamp(self.least, self.most) / self.least).ln() / (self.most / self.least).ln()
    }

    /// The place and the text of each power of ten, and on a short axis of its double and fivefold.
    pub fn ticks(&self) -> Vec<(f64, String)> {
        let steps = if self.most / self.least < SHORT { &[1, 2, 5][..] } else { &[1] };
        let powers = self.least.log10().floor() as i32 - 1..=self.most.log10().ceil() as i32;
        let tick = |power: i32, step: i32| {
            let figure = f64::from(step) * 10_f64.powi(power);
            let text = match power {
                -3..=4 => format!("{figure:.*}", (-power).max(0) as usize),
                _ => format!("{step}e{power}"),
            };
            let is_within = (0.999 * self.least..=1.001 * self.most).contains(&figure);
            is_within.then(|| (self.at(figure), text))
        };
        powers.flat_map(|power| steps.iter().filter_map(move |&step| tick(power, step))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_holds_its_figures_and_puts_the_endless_at_its_edge() {
        let axis = Axis::around([0.25, 40.0, f64::INFINITY, 0.0].into_iter());
        assert_eq!(axis, Axis { least: 0.1, most: 100.0 });
        assert_eq!([0.0, f64::INFINITY].map(|figure| axis.at(figure)), [0.0, 1.0]);
        let (places, texts): (Vec<_>, Vec<_>) = axis.ticks().into_iter().unzip();
        assert_eq!(texts, ["0.1", "1", "10", "100"]);
        assert!((places[1] - 1.0 / 3.0).abs() < 1e-9);
        assert!(Axis::around(std::iter::empty()).ticks().len() > 1);
    }
}
