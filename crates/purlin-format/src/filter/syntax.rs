//! One line of a filter file.

use super::{Rule, lines};
use crate::system::number;
use alloc::vec::Vec;
use core::ops::RangeInclusive;

type Result<T> = core::result::Result<T, &'static str>;

pub type Ranks = Vec<RangeInclusive<u32>>;

const LONGEST_PATH: usize = 128;
const ALL_LEVELS: RangeInclusive<u32> = 1..=u32::MAX;

pub enum Line {
    Rule(Subject, Rule),
    /// The rules that follow are for these ranks.
    Section(Ranks),
    Off(Ranks),
}

/// What a rule is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Subject {
    Names(Vec<Vec<u8>>),
    Groups(Vec<Vec<u8>>),
    Path(Vec<Vec<u8>>),
}

pub fn parse(line: &[u8]) -> Result<Line> {
    match (line.strip_prefix(b"@").map(|rest| (rest, sides(rest))), sides(line)) {
        (Some((list, None)), _) => ranks(list).map(Line::Section),
        (Some((_, Some((list, word)))), _) if word.trim_ascii().eq_ignore_ascii_case(b"OFF") => {
            ranks(list).map(Line::Off)
        }
        (Some(_), _) => Err("only `-- OFF` may follow ranks; put their rules on the next lines"),
        (None, Some((patterns, settings))) => rule(lines::list(patterns), settings),
        (None, None) => Err("expected PATTERN -- LIMIT, with two hyphens, such as `norm -- 0`"),
    }
}

/// What is before and after the last `--`. A name may have one too: `operator--`.
fn sides(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let mut at = line.windows(2).rposition(|pair| pair == b"--")?;
    // The third hyphen of `norm---1` is the limit's sign.
    if line[..at].ends_with(b"-") && line[at + 2..].starts_with(b"1") {
        at -= 1;
    }
    Some((&line[..at], &line[at + 2..]))
}

fn ranks(list: &[u8]) -> Result<Ranks> {
    let items = list.split(|byte| b",;".contains(byte)).map(<[u8]>::trim_ascii);
    let ranks: Option<Ranks> =
        items.filter(|item| !item.is_empty()).map(|item| range(item, |only| only)).collect();
    ranks.filter(|ranks| !ranks.is_empty()).ok_or("expected ranks, such as `@0,4-7`")
}

/// `FIRST-LAST`, or a lone number, of which `first` gives the range's start.
fn range(text: &[u8], first: fn(u32) -> u32) -> Option<RangeInclusive<u32>> {
    let range = match text.iter().position(|&byte| byte == b'-') {
        Some(at) => number(&text[..at])?..=number(&text[at + 1..])?,
        None => number(text).map(|last| first(last)..=last)?,
    };
    (!range.is_empty()).then_some(range)
}

fn rule(patterns: Vec<Vec<u8>>, settings: &[u8]) -> Result<Line> {
    if patterns.is_empty() {
        return Err("a pattern is missing before `--`");
    }
    let mut words = settings.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
    let limit = match words.next().unwrap_or_default() {
        b"-1" => None,
        word => Some(number(word).ok_or("the limit must be a number of calls, or -1 for all")?),
    };
    let (mut levels, mut hides_callees, mut is_group, mut is_path) = (None, false, false, false);
    for word in words {
        match word {
            b"R" | b"r" => hides_callees = true,
            b"G" | b"g" => is_group = true,
            b"C" | b"c" => is_path = true,
            [b'S' | b's', b':', text @ ..] => {
                let range = range(text, |_| 1).filter(|levels| *levels.start() > 0);
                levels = Some(range.ok_or("levels count from 1, as in `S:5` or `S:2-5`")?);
            }
            _ => return Err("only S:[MIN-]MAX, R, G and C may follow the limit"),
        }
    }
    let subject = match (is_path, is_group) {
        (true, _) if is_group || levels.is_some() => return Err("C goes with neither G nor S"),
        (true, _) => path(&patterns)?,
        (false, true) => Subject::Groups(patterns),
        (false, false) => Subject::Names(patterns),
    };
    let (levels, hides_callees) = (levels.unwrap_or(ALL_LEVELS), hides_callees || is_path);
    Ok(Line::Rule(subject, Rule { limit, levels, hides_callees }))
}

fn path(steps: &[Vec<u8>]) -> Result<Subject> {
    if steps.len() > LONGEST_PATH {
        return Err("a call path has at most 128 functions");
    }
    steps.iter().map(|step| exact_name(step)).collect::<Result<_>>().map(Subject::Path)
}

fn exact_name(mut step: &[u8]) -> Result<Vec<u8>> {
    let (mut name, mut has_types) = (Vec::new(), false);
    loop {
        // A star belongs to a C++ name within its types, and after `operator`.
        let is_in_cpp_name = || has_types || name.ends_with(b"operator");
        step = match step {
            [] => return Ok(name),
            [b'*' | b'?', ..] if !is_in_cpp_name() => {
                return Err("a call path (C) has whole names, without wildcards");
            }
            [b'\\', byte, rest @ ..] | [byte, rest @ ..] => {
                has_types |= b"(< ".contains(byte);
                name.push(*byte);
                rest
            }
        };
    }
}
