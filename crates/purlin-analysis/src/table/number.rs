//! A number of either type, for a column whose rows differ in that.

use super::{Cell, Kind, Value};
use serde::{Deserialize, Serialize};

/// A whole number stays whole: a double has too few digits for 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Number {
    /// A whole number.
    Integer(i128),
    /// Any double, also an infinite one or NaN.
    Real(f64),
}

impl Number {
    /// The lesser. NaN gives way to any number.
    pub fn min(self, other: Number) -> Number {
        self.combine(other, i128::min, f64::min)
    }

    /// The greater. NaN gives way to any number.
    pub fn max(self, other: Number) -> Number {
        self.combine(other, i128::max, f64::max)
    }

    /// The sum.
    pub fn plus(self, other: Number) -> Number {
        self.combine(other, i128::saturating_add, |a, b| a + b)
    }

    fn combine(
        self,
        other: Self,
        whole: fn(i128, i128) -> i128,
        real: fn(f64, f64) -> f64,
    ) -> Self {
        match (self, other) {
            (Number::Integer(a), Number::Integer(b)) => Number::Integer(whole(a, b)),
            _ => Number::Real(real(self.real(), other.real())),
        }
    }

    /// The nearest double.
    pub fn real(self) -> f64 {
        match self {
            Number::Integer(number) => number as f64,
            Number::Real(number) => number,
        }
    }
}

impl Cell for Number {
    const KIND: Kind = Kind::Number;

    fn value(&self) -> Value<'_> {
        (*self).into()
    }
}

impl From<Number> for Value<'_> {
    fn from(number: Number) -> Self {
        match number {
            Number::Integer(number) => Value::Integer(number),
            Number::Real(number) => Value::Real(number),
        }
    }
}
