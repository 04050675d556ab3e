//! Sums of instructions, FLOPs and bytes.

use purlin_format::work::{Counter, Precision};
use std::iter::Sum;
use std::ops::AddAssign;

/// The names of the precisions in [`Amount::by_precision`].
pub const PRECISIONS: [&str; 5] = ["fp16", "bf16", "fp32", "fp64", "fp80"];
/// The names of the widths in [`Amount::by_width`].
pub const WIDTHS: [&str; 5] = ["scalar", "64-bit", "128-bit", "256-bit", "512-bit"];

/// Some work. A day on a large machine is more than 64 bits can count.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Amount {
    /// Instructions.
    pub instructions: u128,
    /// Floating-point operations.
    pub flops: u128,
    /// Bytes of memory operands.
    pub bytes: u128,
    /// Those of them on the stack.
    pub stack_bytes: u128,
    /// The FLOPs in the order of [`PRECISIONS`].
    pub by_precision: [u128; 5],
    /// The FLOPs in the order of [`WIDTHS`].
    pub by_width: [u128; 5],
}

impl Amount {
    /// Adds `count` times what `counter` stands for.
    pub fn count(&mut self, counter: &Counter, count: u64) {
        let times = |each: u32| u128::from(each) * u128::from(count);
        self.instructions += times(counter.instructions);
        self.bytes += times(counter.bytes);
        self.stack_bytes += times(counter.stack_bytes);
        for flops in counter.flops.iter() {
            use Precision::*;
            self.flops += times(flops.count);
            let precisions = [Fp16, Bf16, Fp32, Fp64, Fp80];
            if let Some(index) = precisions.iter().position(|&one| one == flops.precision) {
                self.by_precision[index] += times(flops.count);
            }
            if let Some(index) = [0, 64, 128, 256, 512].iter().position(|&one| one == flops.width) {
                self.by_width[index] += times(flops.count);
            }
        }
    }

    /// The bytes that intensity is based on.
    pub fn data_bytes(&self) -> u128 {
        self.bytes.saturating_sub(self.stack_bytes)
    }

    /// FLOPs per byte at the core: infinite for arithmetic on registers and the stack alone, and
    /// none where there is neither.
    pub fn intensity(&self) -> Option<f64> {
        Some(self.flops as f64 / self.data_bytes() as f64).filter(|ratio| !ratio.is_nan())
    }

    /// The precision of most FLOPs.
    pub fn precision(&self) -> Option<&'static str> {
        commonest(self.by_precision, PRECISIONS)
    }

    /// The width of most FLOPs.
    pub fn width(&self) -> Option<&'static str> {
        commonest(self.by_width, WIDTHS)
    }

    /// `flops` as a part of these FLOPs.
    pub fn share(&self, flops: u128) -> Option<f64> {
        (self.flops > 0).then(|| flops as f64 / self.flops as f64)
    }
}

fn commonest(counts: [u128; 5], names: [&'static str; 5]) -> Option<&'static str> {
    let used = counts.into_iter().zip(names).filter(|&(count, _)| count > 0);
    used.max_by_key(|&(count, _)| count).map(|(_, name)| name)
}

impl AddAssign<&Amount> for Amount {
    fn add_assign(&mut self, other: &Amount) {
        self.instructions += other.instructions;
        self.flops += other.flops;
        self.bytes += other.bytes;
        self.stack_bytes += other.stack_bytes;
        for index in 0..5 {
            self.by_precision[index] += other.by_precision[index];
            self.by_width[index] += other.by_width[index];
        }
    }
}

impl<'a> Sum<&'a Amount> for Amount {
    fn sum<I: Iterator<Item = &'a Amount>>(amounts: I) -> Amount {
        let mut total = Amount::default();
        amounts.for_each(|amount| total += amount);
        total
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use purlin_format::work::Flops;

    #[test]
    fn counts_multiply_out_beyond_64_bits() {
        let flops = [
            Flops { precision: Precision::Fp32, width: 256, count: 16 },
            Flops { precision: Precision::Fp64, width: 0, count: 1 },
            Flops { precision: Precision::Other, width: 8192, count: 3 },
        ];
        let counter = Counter {
            instructions: 4,
            bytes: 48,
            stack_bytes: 8,
            flops: flops[..].into(),
            ..Counter::default()
        };
        let mut amount = Amount::default();
        amount.count(&counter, u64::MAX);
        amount.count(&counter, 1);
        let n = 1 << 64;
        assert_eq!((amount.instructions, amount.flops), (4 * n, 20 * n));
        assert_eq!(amount.by_precision, [0, 0, 16 * n, n, 0]);
        assert_eq!(amount.by_width, [n, 0, 0, 16 * n, 0]);
        assert_eq!((amount.precision(), amount.width()), (Some("fp32"), Some("256-bit")));
        assert_eq!(amount.intensity(), Some(0.5));
    }

    #[test]
    fn no_traffic_is_no_zero_intensity() {
        let on_stack = |flops| Amount { flops, bytes: 8, stack_bytes: 8, ..Amount::default() };
        assert_eq!(on_stack(0).intensity(), None);
        assert_eq!(on_stack(1).intensity(), Some(f64::INFINITY));
    }
}
