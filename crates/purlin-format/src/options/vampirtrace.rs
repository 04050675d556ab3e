//! What is peculiar to VampirTrace's variables.

use super::Environment;
use alloc::vec::Vec;

/// The default of `VT_BUFFER_SIZE`.
pub const BUFFER_SIZE: u64 = 32 << 20;
/// A smaller `VT_BUFFER_SIZE` is raised to this.
pub const MIN_BUFFER_SIZE: u64 = 100 << 10;

/// The names in `VT_RUSAGE`, in the order of `struct rusage`.
pub const RUSAGE_FIELDS: [&str; 16] = [
    "ru_utime",
    "ru_stime",
    "ru_maxrss",
    "ru_ixrss",
    "ru_idrss",
    "ru_isrss",
    "ru_minflt",
    "ru_majflt",
    "ru_nswap",
    "ru_inblock",
    "ru_oublock",
    "ru_msgsnd",
    "ru_msgrcv",
    "ru_nsignals",
    "ru_nvcsw",
    "ru_nivcsw",
];
pub(super) const RUSAGE_WANTED: &str = "all, or fields of getrusage such as ru_utime:ru_majflt";

pub(super) fn rusage_fields(text: &str) -> Option<Vec<Vec<u8>>> {
    let names = || text.split([':', ',', ' ']).filter(|name| !name.is_empty());
    let is_wanted = |field: &&str| names().any(|name| name == "all" || name == *field);
    names()
        .all(|name| name == "all" || RUSAGE_FIELDS.contains(&name))
        .then(|| RUSAGE_FIELDS.into_iter().filter(is_wanted).map(Vec::from).collect())
}

pub(super) fn metrics_separators(environment: &impl Environment) -> Vec<u8> {
    environment("VT_METRICS_SEP").filter(|bytes| !bytes.is_empty()).unwrap_or_else(|| b":".into())
}

/// `VT_MODE`.
#[derive(Clone, Copy)]
pub(super) struct Mode {
    pub trace: bool,
    pub statistics: bool,
}

impl Mode {
    pub const WANTED: &str = "TRACE, STAT or TRACE:STAT";

    pub fn parse(text: &str) -> Option<Self> {
        let has = |word| text.split(':').any(|part| part == word);
        text.split(':')
            .all(|part| matches!(part, "trace" | "stat"))
            .then(|| Self { trace: has("trace"), statistics: has("stat") })
    }
}

/// Replaces each `$NAME` and `${NAME}` whose variable is set.
pub(super) fn expand(path: &[u8], environment: &impl Environment) -> Vec<u8> {
    let mut parts = path.split(|&byte| byte == b'$');
    let mut expanded = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        let value = split_name(part).and_then(|(name, rest)| {
            Some([&environment(str::from_utf8(name).ok()?)?, rest].concat())
        });
        expanded.extend(value.unwrap_or_else(|| [b"$", part].concat()));
    }
    expanded
}

/// What follows a `$`, as a variable's name and the rest.
fn split_name(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let inner = text.strip_prefix(b"{");
    let start = inner.unwrap_or(text);
    let length = start.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let (name, rest) = start.split_at(length.count());
    let rest = if inner.is_some() { rest.strip_prefix(b"}")? } else { rest };
    (!name.is_empty()).then_some((name, rest))
}
