//! VampirTrace's filter and group files, as `docs/filters.md` describes them.

mod groups;
mod lines;
mod syntax;

pub use groups::Groups;
pub use lines::{BadLine, MAX_BAD_LINES, MAX_FILE_BYTES, pattern_for};

use crate::demangle::{demangle_fortran, without_parameters};
use crate::glob;
use alloc::vec::Vec;
use core::ops::RangeInclusive;
use syntax::{Line, Ranks, Subject};

/// What to record of the calls that a line of a filter file matches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    /// The calls to record, for each region and thread; `None` for all.
    pub limit: Option<u64>,
    /// The levels of the stack at which to record them; the root is 1.
    pub levels: RangeInclusive<u32>,
    /// Whether the calls within a call that is left out are left out too.
    pub hides_callees: bool,
}

/// A filter file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Filter {
    sections: Vec<Section>,
    off: Ranks,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Section {
    /// `None` for the rules before the first `@` line, which hold in every process.
    ranks: Option<Ranks>,
    rules: Vec<(Subject, Rule)>,
}

impl Filter {
    /// Reads a file. The filter has all its good lines.
    pub fn parse(file: &[u8]) -> (Self, Vec<BadLine>) {
        let (mut filter, mut section) = (Self::default(), Section::default());
        let bad_lines = lines::read(file, |text| {
            let mut start_section = |ranks| {
                let next = Section { ranks: Some(ranks), rules: Vec::new() };
                filter.sections.push(core::mem::replace(&mut section, next));
            };
            match syntax::parse(text) {
                Ok(Line::Section(ranks)) => start_section(ranks),
                Ok(Line::Off(ranks)) => filter.off.extend(ranks),
                Ok(Line::Rule(subject, rule)) => section.rules.push((subject, rule)),
                Err(reason) => {
                    // The rules that follow were not meant for the ranks named before.
                    if text.starts_with(b"@") {
                        start_section(Ranks::new());
                    }
                    return Err(reason);
                }
            }
            Ok(())
        });
        filter.sections.push(section);
        (filter, bad_lines)
    }

    fn rules(&self, rank: Option<u32>) -> impl Iterator<Item = &(Subject, Rule)> {
        let holds =
            move |section: &&Section| section.ranks.as_ref().is_none_or(|ranks| has(ranks, rank));
        self.sections.iter().filter(holds).flat_map(|section| &section.rules)
    }

    /// The first rule that matches one of a region's names, or its group.
    pub fn rule(&self, names: &[&[u8]], group: &[u8], rank: Option<u32>) -> Option<&Rule> {
        self.rules(rank).find_map(|(subject, rule)| {
            let (patterns, names) = match subject {
                Subject::Names(patterns) => (patterns, names),
                Subject::Groups(patterns) => (patterns, &[group][..]),
                Subject::Path(_) => return None,
            };
            patterns.iter().any(|pattern| glob::matches_function(pattern, names)).then_some(rule)
        })
    }

    /// The first rule for exactly this path from the root. It goes before [`Self::rule`].
    pub fn path_rule(&self, path: &[&[u8]], rank: Option<u32>) -> Option<&Rule> {
        self.rules(rank).find_map(|(subject, rule)| {
            let Subject::Path(steps) = subject else { return None };
            let is_same = steps.len() == path.len()
                && steps.iter().zip(path).all(|(step, name)| spells(step, name));
            is_same.then_some(rule)
        })
    }

    /// The length of the longest path that has a rule; 0 if none has.
    pub fn longest_path(&self) -> usize {
        let lengths =
            self.sections.iter().flat_map(|section| &section.rules).map(|(subject, _)| {
                if let Subject::Path(steps) = subject { steps.len() } else { 0 }
            });
        lengths.max().unwrap_or(0)
    }

    /// Whether the file switches this rank off.
    pub fn is_off(&self, rank: Option<u32>) -> bool {
        has(&self.off, rank)
    }
}

fn has(ranks: &Ranks, rank: Option<u32>) -> bool {
    rank.is_some_and(|rank| ranks.iter().any(|range| range.contains(&rank)))
}

/// VampirTrace knew Fortran's routines by their symbols, so its users' files do.
fn spells(step: &[u8], name: &[u8]) -> bool {
    step == name
        || step == without_parameters(name)
        || str::from_utf8(step).is_ok_and(|step| demangle_fortran(step).as_bytes() == name)
}
