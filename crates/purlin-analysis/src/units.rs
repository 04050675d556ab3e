//! Figures as people read them: three significant digits and a unit.

use crate::table::Number;
use crate::text::number_list;

/// What stands in for a value that was not measured.
pub const MISSING: &str = "-";

/// `1.23 s`, `45.6 ms`, `2h 05m`.
pub fn duration(seconds: f64) -> String {
    match seconds {
        3599.5.. => {
            let minutes = (seconds / 60.0).round() as u64;
            format!("{}h {:02}m", minutes / 60, minutes % 60)
        }
        0.0 => "0 s".into(),
        0.9995.. => format!("{} s", three_digits(seconds)),
        0.000_999_5.. => format!("{} ms", three_digits(seconds * 1e3)),
        0.000_000_999_5.. => format!("{} µs", three_digits(seconds * 1e6)),
        _ => format!("{:.0} ns", seconds * 1e9),
    }
}

/// `800 B`, `1.23 MB`, in powers of 1000.
pub fn bytes(count: u64) -> String {
    large_bytes(count.into())
}

/// [`bytes`] of any size.
pub fn large_bytes(count: u128) -> String {
    quantity(count) + if count < 1000 { " B" } else { "B" }
}

/// `800`, `1.23 G`.
pub fn quantity(count: u128) -> String {
    let mut value = count as f64;
    let mut prefix = "";
    for larger in ["k", "M", "G", "T", "P", "E", "Z"] {
        if value >= 999.5 {
            value /= 1e3;
            prefix = larger;
        }
    }
    if count < 1000 { count.to_string() } else { format!("{} {prefix}", three_digits(value)) }
}

/// `0.125`, `12.3`, `1234`.
pub fn ratio(value: f64) -> String {
    match value {
        f64::INFINITY => "∞".into(),
        0.0 => "0".into(),
        0.9995.. => three_digits(value),
        0.0005.. => format!("{value:.3}"),
        _ => "<0.001".into(),
    }
}

/// `1,234,567`: counts stay exact.
pub fn count(number: u64) -> String {
    let mut digits = number.to_string();
    for position in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(position, ',');
    }
    digits
}

/// A counter's value: exact if it is whole and not too long to read, else to six digits.
pub fn number(value: Number) -> String {
    match value {
        Number::Integer(whole) if whole.unsigned_abs() < 10_u128.pow(12) => {
            format!("{}{}", if whole < 0 { "-" } else { "" }, count(whole.unsigned_abs() as u64))
        }
        Number::Integer(whole) => number(Number::Real(whole as f64)),
        Number::Real(real) => {
            let rounded: f64 = format!("{real:.5e}").parse().unwrap_or(real);
            let is_plain = rounded == 0.0 || (1e-4..1e6).contains(&rounded.abs());
            if is_plain { format!("{rounded}") } else { format!("{rounded:e}") }
        }
    }
}

/// `1 rank`, `2 ranks`.
pub fn counted(number: u64, noun: &str) -> String {
    let ending = if number == 1 {
        ""
    } else if noun.ends_with('s') {
        "es"
    } else {
        "s"
    };
    format!("{} {noun}{ending}", count(number))
}

/// A share of 0 to 1 as `12.3%`.
pub fn percent(share: Option<f64>) -> String {
    match share {
        None => MISSING.into(),
        Some(share) if share > 0.0 && share < 0.0005 => "<0.1%".into(),
        Some(share) => format!("{:.1}%", share * 100.0),
    }
}

/// Ascending ranks as `0,4-7`; a long list is cut, and says how long it is.
pub fn rank_list(ranks: &[u32]) -> String {
    const ROOM: usize = 16;
    let list = number_list(ranks.iter().copied());
    match list.get(..=ROOM).map(|start| start.rsplit_once(',')) {
        Some(Some((start, _))) => format!("{start},… ({})", ranks.len()),
        _ => list,
    }
}

fn three_digits(value: f64) -> String {
    let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
    format!("{value:.decimals$}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_carries_into_the_next_unit() {
        let durations =
            [0.0, 4e-8, 1.5e-6, 0.012_34, 0.999_96, 9.996, 1234.0, 7499.0].map(duration);
        assert_eq!(
            durations,
            ["0 s", "40 ns", "1.50 µs", "12.3 ms", "1.00 s", "10.0 s", "1234 s", "2h 05m"]
        );
        assert_eq!(
            [0, 999, 1000, 999_600, u64::MAX].map(bytes),
            ["0 B", "999 B", "1.00 kB", "1.00 MB", "18.4 EB"]
        );
        assert_eq!(
            [0, 999, 1000, 123_456, 1_234_567].map(count),
            ["0", "999", "1,000", "123,456", "1,234,567"]
        );
    }

    #[test]
    fn a_counters_value_is_short() {
        let whole = [-1234, u64::MAX.into()].map(Number::Integer).map(number);
        assert_eq!(whole, ["-1,234", "1.84467e19"]);
        let real = [0.1 + 0.2, -1e-9, f64::NAN, f64::INFINITY].map(Number::Real).map(number);
        assert_eq!(real, ["0.3", "-1e-9", "NaN", "inf"]);
    }

    #[test]
    fn a_small_ratio_does_not_read_as_zero() {
        assert_eq!(
            [0.0, 1e-9, 0.125, 0.9999, 1234.4, f64::INFINITY].map(ratio),
            ["0", "<0.001", "0.125", "1.00", "1234", "∞"]
        );
    }

    #[test]
    fn neither_a_missing_share_nor_a_small_one_reads_as_zero() {
        assert_eq!(
            [None, Some(1e-5), Some(0.0), Some(1.0)].map(percent),
            ["-", "<0.1%", "0.0%", "100.0%"]
        );
    }
}
