//! Applying the filter file and the limit on depth.

use super::Recorder;
use super::admission::Usage;
use super::process::Process;
use super::region::Region;
use crate::guest::message::{describe, printable};
use crate::guest::{BlockSignals, symbols};
use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use alloc::{format, vec};
use core::cell::Cell;
use purlin_format::annotations::MarkerKind;
use purlin_format::filter::{Filter, Groups, Rule};
use purlin_format::options::Options;
use purlin_format::records::{MarkKind, Paradigm};
use purlin_format::system;

/// What becomes of a call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Verdict {
    Record,
    Hide,
    /// Hide it and its callees.
    HideAll,
}

/// The user's files. A forked child has its parent's.
pub(super) struct Screen {
    filter: Option<Filter>,
    longest_path: usize,
    groups: Groups,
    pub group_file: Option<Vec<u8>>,
}

impl Screen {
    pub fn switches_off(&self, rank: Option<u32>) -> bool {
        self.filter.as_ref().is_some_and(|filter| filter.is_off(rank))
    }

    /// What cannot be used is left out, and adds a complaint.
    pub fn read(options: &Options, complaints: &mut Vec<String>) -> &'static Self {
        let mut read = |path: &[u8]| {
            let complain = |error: &_| {
                complaints.push(format!("cannot read {}: {}", printable(path), describe(*error)));
            };
            system::read(path).inspect_err(complain).ok()
        };
        let files = [&options.filter, &options.groups];
        let [filter_file, group_file] = files.map(|path| path.as_deref().and_then(&mut read));
        let (filter, in_filter) = filter_file.map(|text| Filter::parse(&text)).unzip();
        let (groups, in_groups) = Groups::parse(group_file.as_deref().unwrap_or_default());
        for (path, lines) in files.into_iter().zip([in_filter.unwrap_or_default(), in_groups]) {
            let path = printable(path.as_deref().unwrap_or_default());
            let complaint = |line| format!("{path}, {line}. The line is ignored");
            complaints.extend(lines.iter().take(5).map(complaint));
        }
        let longest_path = filter.as_ref().map_or(0, Filter::longest_path);
        Box::leak(Box::new(Self { filter, longest_path, groups, group_file }))
    }
}

/// What the filter says about a region.
#[derive(Default)]
pub(super) struct Ruling {
    rule: Option<&'static Rule>,
    /// Empty without a filter.
    name: Vec<u8>,
    has_hidden: Cell<bool>,
    is_marked: Cell<bool>,
}

impl Process {
    pub(super) fn ruling(&self, region: &Region) -> Ruling {
        let screen = self.screen;
        let Some(filter) =
            screen.filter.as_ref().filter(|_| region.paradigm != Paradigm::Measurement)
        else {
            return Ruling::default();
        };
        let symbol = (region.code != 0).then(|| symbols::names_at(region.code)).flatten();
        let name = [region.name, symbol.as_ref().map_or(&[], |symbol| symbol.name())].concat();
        let mut names = vec![&name[..]];
        names.extend(symbol.iter().filter(|_| region.name.is_empty()).flat_map(|it| it.all()));
        let group = screen.groups.group_of(&names).unwrap_or(region.group);
        Ruling { rule: filter.rule(&names, group, self.rank()), name, ..Ruling::default() }
    }

    /// Whether some MPI calls may be hidden.
    pub(super) fn screens(&self) -> bool {
        let options = &self.options;
        !options.mpi_regions || options.max_stack_depth.is_some() || self.screen.filter.is_some()
    }

    /// Whether the filter switches this rank off.
    pub(super) fn is_switched_off(&self) -> bool {
        let is_off = self.screen.switches_off(self.rank());
        if is_off {
            self.note(
                "filter",
                "the filter switches this rank off: none of its calls are recorded",
            );
        }
        is_off
    }
}

impl Recorder {
    /// The verdict on a call within the top frame, and whether the next call will get the same.
    pub(super) fn judge(&mut self, usage: &Usage) -> (Verdict, bool) {
        let (parent, options) = (self.tree.top.get(), &self.process.options);
        let level = parent.level.get().saturating_add(1);
        if parent.hides.get() {
            self.mark_hidden(usage);
            return (Verdict::HideAll, true);
        }
        if options.max_stack_depth.is_some_and(|deepest| level > deepest) {
            self.note_hidden(usage, "calls deeper than VT_MAX_STACK_DEPTH are not recorded");
            return (Verdict::HideAll, true);
        }
        if usage.paradigm == Paradigm::Mpi && !options.mpi_regions {
            self.note_hidden(usage, "MPI calls are not recorded, as VT_MPITRACE asks");
            return (Verdict::Hide, true);
        }
        let unfiltered = if self.counting { Verdict::Record } else { Verdict::Hide };
        let Some(rule) = self.path_rule(usage, level).or(usage.ruling.rule) else {
            return (unfiltered, true);
        };
        let key = (usage.id, &raw const *rule as usize);
        let calls = self.limited_calls.get(&key).copied().unwrap_or(0);
        if !rule.levels.contains(&level) || rule.limit.is_some_and(|limit| calls >= limit) {
            self.note_hidden(
                usage,
                "a filter hides some calls: their time counts as their callers'",
            );
            return (if rule.hides_callees { Verdict::HideAll } else { Verdict::Hide }, true);
        }
        let Some(limit) = rule.limit.filter(|_| self.counting) else { return (unfiltered, true) };
        self.limited_calls.insert(key, calls + 1);
        if calls + 1 == limit && self.tracing {
            let text = [b"the filter hides later calls of ", &usage.ruling.name[..]].concat();
            self.marker(self.now(), MarkerKind::Hint, b"Filter", &text);
        }
        (Verdict::Record, false)
    }

    fn path_rule(&self, usage: &Usage, level: u32) -> Option<&'static Rule> {
        let screen = self.process.screen;
        let filter = screen.filter.as_ref().filter(|_| level as usize <= screen.longest_path)?;
        let callers = self.tree.top.get().outwards().map(|frame| frame.usage.get());
        let mut path: Vec<&[u8]> =
            [usage].into_iter().chain(callers).map(|usage| &usage.ruling.name[..]).collect();
        path.reverse();
        filter.path_rule(&path, self.process.rank())
    }

    /// Without these calls' times, readers must not take the rest for useful work.
    fn mark_hidden(&self, usage: &Usage) {
        let kind = match usage.paradigm {
            Paradigm::Mpi => MarkKind::MpiHidden,
            Paradigm::OpenMp => MarkKind::OpenMpHidden,
            _ => return,
        };
        if !usage.ruling.is_marked.replace(true) {
            let _signals = BlockSignals::new();
            self.process.mark(kind);
        }
    }

    fn note_hidden(&self, usage: &Usage, text: &str) {
        self.mark_hidden(usage);
        if !usage.ruling.has_hidden.replace(true) {
            let _signals = BlockSignals::new();
            self.process.note("filter", text);
        }
    }
}
