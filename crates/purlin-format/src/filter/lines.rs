//! What filter and group files share: encodings, line ends, comments, lists and escapes.

use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

/// A longer file is refused whole.
pub const MAX_FILE_BYTES: usize = 8 << 20;
/// Reading ends at this many bad lines: it is another kind of file.
pub const MAX_BAD_LINES: usize = 1000;

/// A line that could not be understood.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadLine {
    /// Its number, from 1.
    pub number: usize,
    /// Its start, in characters that cannot disturb a terminal.
    pub text: String,
    /// What is wrong with it.
    pub reason: &'static str,
}

impl fmt::Display for BadLine {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "line {}: `{}`: {}", self.number, self.text, self.reason)
    }
}

/// Gives `parse` each line that says something, less its comment and the blanks around it.
pub fn read(file: &[u8], mut parse: impl FnMut(&[u8]) -> Result<(), &'static str>) -> Vec<BadLine> {
    if file.len() > MAX_FILE_BYTES {
        let first = file[..1024].split(|&byte| byte == b'\n').next().unwrap_or_default();
        let reason = "the file is longer than 8 MiB, so none of it is used";
        return Vec::from([BadLine { number: 1, text: excerpt(first), reason }]);
    }
    let text = plain_text(file);
    let bad_line = |(index, line): (usize, &[u8])| {
        let line = without_comment(line).trim_ascii();
        let reason = match line {
            [] => None,
            _ if line.contains(&0) => Some("this is not text in UTF-8"),
            _ => parse(line).err(),
        }?;
        Some(BadLine { number: index + 1, text: excerpt(line), reason })
    };
    text.split(|&byte| byte == b'\n').enumerate().filter_map(bad_line).take(MAX_BAD_LINES).collect()
}

/// The file with plain line ends and blanks, and without byte-order marks.
fn plain_text(file: &[u8]) -> Vec<u8> {
    let from_utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<u16> = bytes.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16_lossy(&units).into_bytes()
    };
    let utf8 = match file {
        [0xff, 0xfe, rest @ ..] => from_utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => from_utf16(rest, u16::from_be_bytes),
        _ => file.into(),
    };
    let (mut rest, mut text) = (&utf8[..], Vec::with_capacity(utf8.len()));
    loop {
        let (byte, after) = match rest {
            [] => return text,
            // Files that were joined have a mark at each seam.
            [0xef, 0xbb, 0xbf, after @ ..] => (None, after),
            [b'\r', b'\n', after @ ..] | [b'\r', after @ ..] => (Some(b'\n'), after),
            // Text from a web page has no-break spaces.
            [0xc2, 0xa0, after @ ..] | [b'\t', after @ ..] => (Some(b' '), after),
            [byte, after @ ..] => (Some(*byte), after),
        };
        text.extend(byte);
        rest = after;
    }
}

/// The positions of `wanted` where no backslash escapes it.
fn unescaped(text: &[u8], wanted: u8) -> impl Iterator<Item = usize> {
    let mut is_escaped = false;
    (0..text.len()).filter(move |&index| {
        let is_free = !is_escaped;
        is_escaped = is_free && text[index] == b'\\';
        is_free && text[index] == wanted
    })
}

fn without_comment(line: &[u8]) -> &[u8] {
    // C++ and Rust have names such as `{lambda()#1}`.
    let is_in_name = |after: &[u8]| {
        let digits = after.iter().take_while(|byte| byte.is_ascii_digit()).count();
        digits > 0 && after.get(digits) == Some(&b'}')
    };
    let start = unescaped(line, b'#').find(|&index| !is_in_name(&line[index + 1..]));
    &line[..start.unwrap_or(line.len())]
}

/// The items between semicolons. They keep their backslashes.
pub fn list(text: &[u8]) -> Vec<Vec<u8>> {
    let mut start = 0;
    let items = unescaped(text, b';')
        .chain([text.len()])
        .map(|end| text[core::mem::replace(&mut start, end + 1)..end].trim_ascii());
    items.filter(|item| !item.is_empty()).map(Vec::from).collect()
}

/// A pattern that matches this name, and may stand in either file. Control characters and blanks
/// that the reader would drop become `?`.
pub fn pattern_for(name: &str) -> String {
    let mut pattern = String::new();
    for (index, character) in name.char_indices() {
        let is_at_edge = index == 0 || index + 1 == name.len();
        if character.is_control()
            || matches!(character, '\u{a0}' | '\u{feff}')
            || character == ' ' && is_at_edge
        {
            pattern.extend(core::iter::repeat_n('?', character.len_utf8()));
            continue;
        }
        if "*?[\\#;".contains(character) || character == '@' && index == 0 {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}

fn excerpt(line: &[u8]) -> String {
    const LONGEST: usize = 100;
    let text = String::from_utf8_lossy(line);
    let shown = |character: char| if character.is_control() { '?' } else { character };
    let mut excerpt: String = text.chars().take(LONGEST).map(shown).collect();
    if text.chars().nth(LONGEST).is_some() {
        excerpt.push_str("...");
    }
    excerpt
}
