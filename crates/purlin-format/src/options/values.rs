//! The values that flags and variables share. Each constant says what its parser wants.

use alloc::vec::Vec;
use core::ops::{Range, RangeInclusive};

/// What [`size`] wants.
pub const SIZE: &str = "a size above 0, such as 50M (K, M, G or T)";
/// What [`ranks`] wants.
pub const RANKS: &str = "a list of ranks, such as 0,4-7";
/// What [`window`] wants.
pub const WINDOW: &str = "FROM:TO in seconds with FROM before TO, such as 10:12.5, 10: or :60";

/// Yes or no, in lower case.
pub fn switch(text: &str) -> Option<bool> {
    match text {
        "1" | "yes" | "true" | "on" => Some(true),
        "0" | "no" | "false" | "off" => Some(false),
        _ => None,
    }
}

/// Bytes, with a binary unit: `4096`, `50M`, `1.5GiB`.
pub fn size(text: &str) -> Option<u64> {
    let number = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let shift = match text[number.len()..].to_ascii_lowercase().as_bytes() {
        [] | [b'b'] => 0,
        [unit] | [unit, b'b'] | [unit, b'i', b'b'] => {
            10 + 10 * b"kmgt".iter().position(|known| known == unit)?
        }
        _ => return None,
    };
    scaled(number, 1 << shift).filter(|&size| size > 0)
}

/// Ranks and ranges of them: `0,4-7`.
pub fn ranks(text: &str) -> Option<Vec<RangeInclusive<u32>>> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        let range = first.trim().parse().ok()?..=last.trim().parse().ok()?;
        (!range.is_empty()).then_some(range)
    };
    text.split(',').map(range).collect()
}

/// `FROM:TO` in seconds, as nanoseconds. One of them may be left out.
pub fn window(text: &str) -> Option<Range<u64>> {
    let (from, to) = text.split_once(':').filter(|_| text.trim() != ":")?;
    let time = |text: &str, omitted| match text.trim() {
        "" => Some(omitted),
        seconds => scaled(seconds, 1_000_000_000),
    };
    Some(time(from, 0)?..time(to, u64::MAX)?).filter(|window| !window.is_empty())
}

/// A decimal number times `unit`, rounded down.
fn scaled(text: &str, unit: u64) -> Option<u64> {
    let (whole, fraction) = text.trim().split_once('.').unwrap_or((text.trim(), ""));
    let digits: u128 = [whole, fraction].concat().parse().ok()?;
    let divisor = 10u128.checked_pow(fraction.len().try_into().ok()?)?;
    let is_plain = whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    (digits.checked_mul(unit.into())? / divisor).try_into().ok().filter(|_| is_plain)
}
