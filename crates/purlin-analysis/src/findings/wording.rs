//! The phrases that findings share. For counts and bytes, see [`crate::units`].

use super::{Finding, Nature, Source};
use crate::text::{bare_function, base_name};
use crate::units::{duration, rank_list};

/// `4.1 s`, `0.25 s`, `12 ms`: an estimate has two digits.
pub fn seconds(time_s: f64) -> String {
    match time_s {
        3599.5.. => duration(time_s),
        9.95.. => format!("{time_s:.0} s"),
        0.995.. => format!("{time_s:.1} s"),
        0.095.. => format!("{time_s:.2} s"),
        0.0095.. => format!("{:.0} ms", time_s * 1e3),
        _ => duration(time_s),
    }
}

/// A share of 0 to 1 as `46%`.
pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

/// `rank 2`, `ranks 0,4-7`, or outside MPI `the program`.
pub fn who(ranks: &[u32]) -> String {
    match ranks {
        [] => "the program".into(),
        [rank] => format!("rank {rank}"),
        _ => format!("ranks {}", rank_list(ranks)),
    }
}

/// The word that agrees with [`who`], such as `spends` or `spend`.
pub fn agreeing<'a>(ranks: &[u32], singular: &'a str, plural: &'a str) -> &'a str {
    if ranks.len() > 1 { plural } else { singular }
}

/// A phrase as the start of a sentence.
pub fn capital(phrase: &str) -> String {
    let mut letters = phrase.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `poly (solver.c:11)`, or as much of that as is known.
pub fn place(source: &Source) -> Option<String> {
    match (source.function.as_deref().map(bare_function), file_and_line(source)) {
        (Some(function), Some(line)) => Some(format!("{function} ({line})")),
        (function, line) => function.or(line),
    }
}

/// `MPI_Allreduce (solver.c:21)`; without a line, the caller stands in the brackets.
pub fn call_at(call: &str, source: &Source) -> String {
    match file_and_line(source).or_else(|| source.function.as_deref().map(bare_function)) {
        Some(position) => format!("{call} ({position})"),
        None => call.into(),
    }
}

fn file_and_line(source: &Source) -> Option<String> {
    Some(format!("{}:{}", base_name(source.file.as_deref()?), source.line?))
}

/// The sentence that ends each finding, with the space before it.
pub(super) fn saving(finding: &Finding, length_s: f64) -> String {
    let saves =
        if finding.nature == Nature::Headroom { "could save up to" } else { "would save about" };
    format!(" {} {saves} {} of {}.", finding.remedy, seconds(finding.gain_s), seconds(length_s))
}
