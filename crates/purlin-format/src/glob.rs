//! Patterns as `fnmatch` reads them without flags, over bytes.

use crate::demangle::without_parameters;

/// Whether `pattern` matches all of `text`. It knows `*`, `?`, `[a-z]`, `[!a-z]`, `[[:digit:]]`
/// and `\`, and takes at most the product of their lengths in steps.
pub fn matches(mut pattern: &[u8], mut text: &[u8]) -> bool {
    // Where to go on if the last star has to take one more byte.
    let mut retry: Option<(&[u8], &[u8])> = None;
    loop {
        if let [b'*', rest @ ..] = pattern {
            if rest.is_empty() {
                return true;
            }
            (pattern, retry) = (rest, Some((rest, text)));
            continue;
        }
        let [byte, text_after @ ..] = text else { return pattern.is_empty() };
        (pattern, text) = match (after_match(pattern, *byte), retry) {
            (Some(pattern_after), _) => (pattern_after, text_after),
            (None, Some((after_star, [_, untaken @ ..]))) => {
                retry = Some((after_star, untaken));
                (after_star, untaken)
            }
            (None, _) => return false,
        };
    }
}

/// Whether `pattern` matches one of a function's names, with or without its parameter list.
/// A name that is copied from a table matches itself, even `operator[](int)`.
pub fn matches_function(pattern: &[u8], names: &[&[u8]]) -> bool {
    let fits = |name: &[u8]| pattern == name || matches(pattern, name);
    names.iter().any(|name| {
        let short = without_parameters(name);
        fits(name) || short.len() < name.len() && fits(short)
    })
}

/// The rest of the pattern, if its first element matches `byte`.
fn after_match(pattern: &[u8], byte: u8) -> Option<&[u8]> {
    let (is_match, rest) = match pattern {
        [b'?', rest @ ..] => (true, rest),
        [b'[', rest @ ..] => in_set(rest, byte).unwrap_or((byte == b'[', rest)),
        _ => literal(pattern).map(|(wanted, rest)| (wanted == byte, rest))?,
    };
    is_match.then_some(rest)
}

fn literal(pattern: &[u8]) -> Option<(u8, &[u8])> {
    match pattern {
        [b'\\', byte, rest @ ..] | [byte, rest @ ..] => Some((*byte, rest)),
        [] => None,
    }
}

/// Whether the set that follows a `[` has `byte`, and what follows it. `None` if it never ends.
fn in_set(set: &[u8], byte: u8) -> Option<(bool, &[u8])> {
    let (is_negated, mut rest) = match set {
        [b'!' | b'^', rest @ ..] => (true, rest),
        _ => (false, set),
    };
    let mut found = false;
    loop {
        let (is_member, after) = match in_class(rest, byte) {
            Some(class) => class,
            None => match literal(rest)? {
                (low, [b'-', after @ ..]) if !after.starts_with(b"]") => {
                    literal(after).map(|(high, after)| ((low..=high).contains(&byte), after))?
                }
                (only, after) => (only == byte, after),
            },
        };
        found |= is_member;
        match after {
            [b']', after @ ..] => return Some((found != is_negated, after)),
            _ => rest = after,
        }
    }
}

fn in_class(set: &[u8], byte: u8) -> Option<(bool, &[u8])> {
    let rest = set.strip_prefix(b"[:")?;
    let (name, rest) =
        rest.split_at(rest.iter().take("xdigit:".len()).position(|&byte| byte == b':')?);
    let is_member = match name {
        b"alnum" => byte.is_ascii_alphanumeric(),
        b"alpha" => byte.is_ascii_alphabetic(),
        b"blank" => matches!(byte, b' ' | b'\t'),
        b"cntrl" => byte.is_ascii_control(),
        b"digit" => byte.is_ascii_digit(),
        b"graph" => byte.is_ascii_graphic(),
        b"lower" => byte.is_ascii_lowercase(),
        b"print" => matches!(byte, b' '..=b'~'),
        b"punct" => byte.is_ascii_punctuation(),
        b"space" => matches!(byte, b' ' | b'\t'..=b'\r'),
        b"upper" => byte.is_ascii_uppercase(),
        b"xdigit" => byte.is_ascii_hexdigit(),
        _ => return None,
    };
    Some((is_member, rest.strip_prefix(b":]")?))
}
