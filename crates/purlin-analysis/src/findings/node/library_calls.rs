//! Samples within certain functions of the C library, by the line of the program that called them.

use super::subject::{FEWEST_SAMPLES, Subject};
use super::{greatest, shortening_s};
use crate::samples::{Amount, Code, LineId, StackId};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::BTreeMap;

const ALLOCATING: [&str; 7] =
    ["malloc", "calloc", "realloc", "posix_memalign", "aligned_alloc", "memalign", "operator new"];
const FREEING: [&str; 3] = ["free", "cfree", "operator delete"];
pub const READING: [&str; 4] = ["read", "pread", "readv", "preadv"];
pub const WRITING: [&str; 4] = ["write", "pwrite", "writev", "pwritev"];

/// A library function on a stack, and the program's line behind it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Call {
    pub line: LineId,
    pub name: &'static str,
}

impl Call {
    pub fn frees(&self) -> bool {
        FREEING.contains(&self.name)
    }
}

/// The functions that are looked for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Family {
    Allocator,
    SystemIo,
}

/// Finds calls on stacks, once for all the ranks that share a stack.
#[derive(Default)]
pub struct Finder(RefCell<FxHashMap<(Family, StackId), Option<Call>>>);

impl Finder {
    pub fn find(&self, code: &Code, family: Family, stack: StackId) -> Option<Call> {
        let known = |name: &str, is_library| match family {
            // Any library may supply the allocator.
            Family::Allocator => ALLOCATING.into_iter().chain(FREEING).find(|it| *it == name),
            Family::SystemIo => {
                READING.into_iter().chain(WRITING).find(|it| is_library && *it == name)
            }
        };
        *self.0.borrow_mut().entry((family, stack)).or_insert_with(|| outermost(code, stack, known))
    }
}

fn outermost(
    code: &Code,
    stack: StackId,
    known: impl Fn(&str, bool) -> Option<&'static str>,
) -> Option<Call> {
    let stacks = std::iter::successors(Some(stack), |&stack| code.caller(stack));
    let calls = stacks.filter_map(|stack| {
        let function = code.function(code.innermost(stack));
        Some((stack, known(public_name(&function.name), function.is_library)?))
    });
    let (call, name) = calls.last()?;
    Some(Call { line: code.program_line(code.caller(call).unwrap_or(call)), name })
}

/// A function as its callers know it, without the C library's private spellings or parameters.
fn public_name(name: &str) -> &str {
    let name = name.split(['(', '[', '+', '@']).next().unwrap_or(name);
    let name = ["", "GI_", "libc_", "int_"].into_iter().fold(name, |name, prefix| {
        name.strip_prefix(prefix).unwrap_or(name).trim_start_matches('_')
    });
    name.trim_end_matches("_nocancel").trim_end_matches("64")
}

/// A process's samples in some calls.
pub struct Spent {
    pub calls: BTreeMap<Call, Amount>,
    /// By thread.
    pub threads_s: Vec<f64>,
    /// By how much the busiest thread would be less busy without them.
    pub gain_s: f64,
}

impl Spent {
    pub fn of(subject: &Subject, family: Family) -> Spent {
        let mut calls: BTreeMap<Call, Amount> = BTreeMap::new();
        let mut threads_s = vec![0.0; subject.threads.len()];
        for thread in &subject.threads {
            for sampled in thread.samples() {
                if let Some(call) = subject.library_call(family, sampled) {
                    *calls.entry(call).or_default() += sampled.amount;
                    threads_s[thread.number()] += sampled.amount.seconds();
                }
            }
        }
        let work = subject.threads.iter().map(|thread| thread.work_s);
        let gain_s = shortening_s(work.zip(threads_s.iter().copied()));
        Spent { calls, threads_s, gain_s }
    }

    pub fn total(&self) -> Amount {
        self.calls.values().copied().sum()
    }

    /// The costliest of the wanted calls, if its samples are enough to tell.
    pub fn costliest(&self, is_wanted: impl Fn(&Call) -> bool) -> Option<(Call, f64)> {
        let calls =
            self.calls.iter().filter(|(call, it)| is_wanted(call) && it.samples >= FEWEST_SAMPLES);
        greatest(calls.map(|(call, amount)| (*call, amount.seconds())), |(_, time_s)| *time_s)
    }
}

#[cfg(test)]
mod tests {
    use super::public_name;

    #[test]
    fn private_spellings_are_dropped_and_lookalikes_stay_apart() {
        for (name, public) in [
            ("__GI___libc_malloc", "malloc"),
            ("_int_free", "free"),
            ("operator new[](unsigned long)", "operator new"),
            ("__libc_pwrite64", "pwrite"),
            ("__GI___read_nocancel", "read"),
            ("Pool::free(void*)", "Pool::free"),
            ("free_energy", "free_energy"),
        ] {
            assert_eq!(public_name(name), public);
        }
    }
}
