//! The clocks of a made-up host. Its ticks are the true nanoseconds; only the first host's other
//! clocks are right.

use purlin_format::records::ClockReading;
use std::f64::consts::TAU;

const HOUR: f64 = 3600e9;
const BOOTED: f64 = 24.0 * HOUR;
const DATE: u64 = 1_700_000_000_000_000_000;
/// How far a clock that wanders leaves its line, and how long it takes to come back.
const WANDER: f64 = 200e3;
const WANDER_PERIOD: f64 = HOUR / 3.0;

/// A host.
#[derive(Clone, Copy)]
pub struct Host {
    /// From 0.
    pub number: u32,
    /// Whether its clock changes its rate.
    pub wanders: bool,
}

impl Host {
    /// Its name.
    pub fn name(self) -> String {
        format!("node{}", self.number)
    }

    /// By how many nanoseconds its wall clock is ahead.
    pub fn offset(self) -> f64 {
        f64::from(self.number % 7) * self.sign() * HOUR
    }

    /// By what share its clocks run fast.
    pub fn drift(self) -> f64 {
        self.sign() * 100e-6
    }

    fn sign(self) -> f64 {
        match self.number {
            0 => 0.0,
            number if number % 2 == 1 => 1.0,
            _ => -1.0,
        }
    }

    pub(crate) fn reading(self, ticks: u64) -> ClockReading {
        let phase = TAU * ticks as f64 / WANDER_PERIOD + f64::from(self.number);
        let wander = if self.wanders { self.sign() * WANDER * phase.sin() } else { 0.0 };
        let error = (self.drift() * ticks as f64 + wander).round() as i64;
        let booted = BOOTED as i64 * (1 + i64::from(self.number % 30));
        let monotonic = ticks.wrapping_add_signed(error + booted);
        let wall = (DATE + ticks).wrapping_add_signed(error + self.offset() as i64);
        ClockReading { ticks, monotonic, wall }
    }
}
