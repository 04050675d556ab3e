//! What is peculiar to VampirTrace's variables.

use super::{Environment, values};
use alloc::format;
use alloc::string::String;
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

/// Defined in a program by `vtcc` and by `-lvt`. The runtime refers to it weakly.
pub const BUILT_BY_WRAPPER: &str = "purlin_built_by_vtcc";
/// Defined in a program by the flags of `purlin config --libs`.
pub const LINKED: &str = "purlin_linked";

/// The key under which a job's ranks agree on who writes VampirTrace's files. mpiP's report is
/// due earlier, under the job's own.
pub fn files_key(job: &[u8]) -> Vec<u8> {
    [job, b"/vampirtrace"].concat()
}

/// The variables that take effect, less their `VT_`.
pub const SUPPORTED: &str = "BUFFER_SIZE CPUIDTRACE EXECTRACE FILE_PREFIX FILE_UNIQUE FILTER_SPEC \
    GROUPS_SPEC IOTRACE LIBCTRACE MAX_FLUSHES MAX_STACK_DEPTH MEMTRACE MEMTRACE_MARKER METRICS \
    METRICS_SEP MODE MPITRACE OMPTRACE PFORM_GDIR PFORM_LDIR RUSAGE RUSAGE_INTV UNIFY VERBOSE \
    CC CFLAGS CXX CXXFLAGS F77 F77FLAGS F90 F90FLAGS FC FCFLAGS INST LDFLAGS LIBS";

/// Those that tune or work around a mechanism that Purlin does not have.
pub const NEEDLESS: &str = "APPPATH CLEAN COMPRESSION COMPRESSION_BUFFER_SIZE COPY_BUFFER_SIZE \
    GNU_DEMANGLE GNU_GETSRC GNU_NM GNU_NMFILE MAX_MPI_COMMS MAX_MPI_WINS MAX_THREADS NM NMFILE \
    ONOFF_CHECK_STACK_BALANCE OTF_BUFFER_SIZE PFORM_GDIR_CHECK PFORM_LDIR_CHECK \
    THREAD_BUFFER_SIZE";

/// Intel's MPI tools and site modules set these in every shell.
const NOT_VAMPIRTRACES: &str = "ADD_LIBS ARCH DIR HOME LIB_DIR MPI ROOT SLIB_DIR";

/// One sentence for each of the variables, as names and values, that asks for what Purlin does
/// not do. Switching such a thing off asks for nothing.
pub fn unsupported<'a>(variables: impl Iterator<Item = (&'a [u8], &'a [u8])>) -> Vec<String> {
    let warnings = variables.filter_map(|(name, value)| {
        let name = name.strip_prefix(b"VT_")?;
        let mut known =
            [SUPPORTED, NEEDLESS, NOT_VAMPIRTRACES].iter().flat_map(|list| list.split(' '));
        let value = String::from_utf8_lossy(value.trim_ascii()).to_ascii_lowercase();
        let asks = !value.is_empty() && values::switch(&value) != Some(false);
        (asks && !known.any(|known| known.as_bytes() == name))
            .then(|| format!("VT_{} is not supported, and has no effect", name.escape_ascii()))
    });
    warnings.collect()
}
