//! A figure with its uncertainty.

/// A figure that may rest on samples.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    /// The likeliest value.
    pub value: f64,
    /// How far the truth may lie from it, about 19 times in 20; 0 if nothing was left out.
    pub error: f64,
}
