//! Users' bytes as text.

use std::borrow::Cow;
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Decodes UTF-8. Each invalid byte becomes `\xNN`, so that different names stay different.
pub fn from_bytes(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

/// A path as text, by the rule of [`from_bytes`].
pub fn from_path(path: &Path) -> String {
    from_bytes(path.as_os_str().as_bytes())
}

/// Escapes whatever could steer a terminal, break a line or reorder what is shown.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers_display) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if steers_display(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}

fn steers_display(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// What follows a signal's number: ` (SIGKILL)`, or nothing.
pub fn signal_name(signal: u8) -> &'static str {
    match signal {
        1 => " (SIGHUP)",
        2 => " (SIGINT)",
        3 => " (SIGQUIT)",
        4 => " (SIGILL)",
        6 => " (SIGABRT)",
        7 => " (SIGBUS)",
        8 => " (SIGFPE)",
        9 => " (SIGKILL)",
        11 => " (SIGSEGV)",
        13 => " (SIGPIPE)",
        15 => " (SIGTERM)",
        24 => " (SIGXCPU)",
        _ => "",
    }
}

/// At most so many characters of a text, and then `…` if it has more.
pub fn abridged(text: &str, most: usize) -> String {
    text.char_indices()
        .nth(most)
        .map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// The last component of a path.
pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A function's name without its parameters. A trailing `+0x…` offset stays.
pub fn bare_function(name: &str) -> String {
    let (name, offset) = split_offset(name);
    [without_parameters(name), offset].concat()
}

/// A name, and its trailing `+0x…` offset.
pub fn split_offset(name: &str) -> (&str, &str) {
    name.split_at(name.rfind("+0x").unwrap_or(name.len()))
}

/// A C++ name without its last parameter list and the qualifiers after it.
pub fn without_parameters(name: &str) -> &str {
    let unqualified = name.trim_end_matches(['&', ' ']).trim_end_matches(" const");
    if !unqualified.ends_with(')') {
        return name;
    }
    let mut depth = 0;
    for (position, byte) in unqualified.bytes().enumerate().rev() {
        depth += i32::from(byte == b')') - i32::from(byte == b'(');
        if depth == 0 {
            let bare = &name[..position];
            return if bare.is_empty() || bare.ends_with("operator") { name } else { bare };
        }
    }
    name
}

/// One word as a POSIX shell needs it written.
pub fn shell_word(word: &str) -> Cow<'_, str> {
    let plain = |character: char| character.is_alphanumeric() || "_-+=.,:/@%".contains(character);
    if !word.is_empty() && word.chars().all(plain) {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''")).into()
    }
}

/// Ascending numbers as a list such as `0,4-7`.
pub fn number_list(ascending: impl IntoIterator<Item = u32>) -> String {
    range_list(ascending.into_iter().map(|number| (number, number)))
}

/// Ascending inclusive ranges as a list such as `0,4-7`. Ranges that touch are joined.
pub fn range_list(ascending: impl IntoIterator<Item = (u32, u32)>) -> String {
    let mut joined: Vec<(u32, u32)> = Vec::new();
    for (first, last) in ascending {
        match joined.last_mut() {
            Some((_, end)) if first <= end.saturating_add(1) => *end = last,
            _ => joined.push((first, last)),
        }
    }
    let words = joined.iter().map(|(first, last)| match first == last {
        true => first.to_string(),
        false => format!("{first}-{last}"),
    });
    words.collect::<Vec<_>>().join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn invalid_bytes_and_control_characters_are_spelled_out() {
        assert_eq!(from_bytes(b"caf\xc3\xa9\xff\xfe!"), r"café\xff\xfe!");
        assert_eq!(printable("é\x1b[2J\n\u{9b}\u{202e}"), r"é\u{1b}[2J\n\u{9b}\u{202e}");
    }

    #[test]
    fn a_shell_reads_a_quoted_word_back() {
        for word in ["plain.purlin", "", "two words", "it's", "$(echo x) `y` \\ * ~"] {
            let script = format!("printf %s {}", shell_word(word));
            let output = std::process::Command::new("sh").args(["-c", &script]).output().unwrap();
            assert_eq!(output.stdout, word.as_bytes());
        }
    }

    #[test]
    fn neighbours_form_ranges() {
        assert_eq!(number_list([0, 4, 5, 5, 6, 7, 9, u32::MAX]), "0,4-7,9,4294967295");
    }
}
