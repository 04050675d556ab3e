//! Deciding what in B is what in A. Whatever cannot be paired with certainty is summed on both
//! sides, and the sums are compared.

use super::builds::Builds;
use super::items::{Family, Item};
use super::names::path_end;
use crate::symbols::ModuleId;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// Some items of A, and some of B.
pub type Both<'a> = [Vec<&'a Item>; 2];

/// Items that stand for the same code. One side may be empty.
pub struct Pair<'a> {
    pub items: Both<'a>,
    pub name: Option<Arc<str>>,
    pub stack: Option<Arc<str>>,
    /// Whether it is code without names.
    pub is_nameless: bool,
    /// Whether all of it lies in one module.
    pub is_in_module: bool,
    /// The most places that a side sums.
    pub places: usize,
}

impl Pair<'_> {
    /// The item that describes it.
    pub fn sample(&self) -> &Item {
        self.items[1].first().unwrap_or_else(|| &self.items[0][0])
    }
}

/// What items must share to be compared at all.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key<'a> {
    /// A name, and a site's callers.
    Named(&'a Arc<str>, &'a [Arc<str>]),
    /// An address in a build that both runs used.
    Address(&'a ModuleId, u64),
    /// All nameless code of the module with this role.
    Nameless(Option<&'a str>),
}

/// Every item is in exactly one pair. `depth` is the frames of a site that both runs kept.
pub fn pair<'a>(
    family: Family,
    items: Both<'a>,
    depth: usize,
    builds: &Builds<'a>,
) -> Vec<Pair<'a>> {
    let origins = items.each_ref().map(|side| {
        let each = side.iter().flat_map(|item| [item.file_end(1), builds.role_of(item)]);
        BTreeSet::from_iter(each.flatten())
    });
    let key = |item: &'a Item| {
        let is_hidden = match builds.role_of(item) {
            Some(role) => builds.half_named.contains_key(role),
            // An allocating line does not say which module it is in.
            None => family == Family::Heap && !builds.half_named.is_empty(),
        };
        let key = match (&item.name, &item.module, item.address) {
            _ if depth == 0 && family == Family::Sites => Key::Nameless(None),
            _ if is_hidden => {
                Key::Nameless(builds.role_of(item).filter(|_| family != Family::Heap))
            }
            (Some(name), ..) => {
                Key::Named(name, &item.callers[..item.callers.len().min(depth.max(1) - 1)])
            }
            (None, Some(module), Some(address)) if builds.is_unchanged(item) => {
                Key::Address(&module.id, address)
            }
            (None, ..) => Key::Nameless(builds.role_of(item)),
        };
        (key, &item.call, item.paradigm, &item.construct)
    };

    let mut pairs = Vec::new();
    for ((key, ..), group) in split(items.clone(), key) {
        let parts = match key {
            Key::Named(..) => by_origin(group, &origins, builds),
            _ => vec![group],
        };
        let is_named = matches!(key, Key::Named(..));
        let refine = |part: Both<'a>| {
            if is_named && part.iter().flatten().all(|item| item.is_placed) {
                by_place(part, builds)
            } else {
                vec![part]
            }
        };
        pairs.extend(parts.into_iter().flat_map(refine).map(|part| described(&key, part)));
    }
    pairs
}

fn described<'a>(key: &Key, items: Both<'a>) -> Pair<'a> {
    let places = items.iter().map(|side| places(side).len()).max().unwrap_or(0).max(1);
    let mut pair = Pair {
        items,
        name: None,
        stack: None,
        is_nameless: !matches!(key, Key::Named(..)),
        is_in_module: *key != Key::Nameless(None),
        places,
    };
    let sample = pair.sample();
    let module = sample.module.as_ref().map_or("", |module| path_end(&module.path, 1));
    let kind = sample.construct.as_deref().unwrap_or("");
    (pair.name, pair.stack) = match key {
        Key::Named(name, callers) => {
            let from_root = callers.iter().rev().chain([*name]).map(|name| name.replace(';', ","));
            let stack = sample.call.is_some().then(|| Vec::from_iter(from_root).join(";").into());
            (Some((*name).clone()), stack)
        }
        Key::Address(_, address) => (Some(format!("{kind}{module}+{address:#x}").into()), None),
        Key::Nameless(Some(_)) => (Some(format!("{kind}[unnamed in {module}]").into()), None),
        Key::Nameless(None) => (Some(format!("{kind}[unnamed]").into()), None),
    };
    pair
}

fn split<'a, K: Ord>(items: Both<'a>, key: impl Fn(&'a Item) -> K) -> BTreeMap<K, Both<'a>> {
    let mut groups = BTreeMap::<K, Both>::new();
    for (index, side) in items.into_iter().enumerate() {
        side.into_iter().for_each(|item| groups.entry(key(item)).or_default()[index].push(item));
    }
    groups
}

/// Tells apart functions of one name, by their files or else by their modules.
fn by_origin<'a>(
    group: Both<'a>,
    known: &[BTreeSet<&str>; 2],
    builds: &Builds<'a>,
) -> Vec<Both<'a>> {
    let all = || group.iter().flatten();
    let has_files = all().all(|item| item.file.is_some());
    if !has_files && all().any(|item| item.module.is_none()) {
        return vec![group];
    }
    let origin =
        |item: &'a Item, count| if has_files { item.file_end(count) } else { builds.role_of(item) };
    let origins = |side: &[&'a Item], count| {
        BTreeSet::from_iter(side.iter().filter_map(|item| origin(item, count)))
    };
    // The build directory may differ, so no more of a path counts than is needed.
    let is_enough = |count: &usize| {
        group.iter().all(|side| origins(side, *count).len() == origins(side, usize::MAX).len())
    };
    let count = (1..64).find(is_enough).unwrap_or(usize::MAX);
    let [a, b] = group.each_ref().map(|side| origins(side, count));
    // A file may have been renamed, but not if each run also has the other's.
    let are_both_in_both = a.is_subset(&known[1]) && b.is_subset(&known[0]);
    if a.len() <= 1 && b.len() <= 1 && !are_both_in_both {
        return vec![group];
    }
    split(group, |item| origin(item, count)).into_values().collect()
}

/// A site's line, or else its address.
type Place = (Option<u32>, Option<u64>);

fn place(item: &Item) -> Place {
    if item.is_placed { (item.line, item.address) } else { (None, None) }
}

fn places(side: &[&Item]) -> Vec<Place> {
    BTreeSet::from_iter(side.iter().map(|item| place(item))).into_iter().collect()
}

/// Tells apart the sites of one call in one function.
fn by_place<'a>(group: Both<'a>, builds: &Builds<'a>) -> Vec<Both<'a>> {
    let all = || group.iter().flatten();
    let have_lines = all().all(|item| item.line.is_some());
    let are_alike = have_lines || all().all(|item| item.line.is_none());
    if group.iter().any(Vec::is_empty) || are_alike && all().all(|it| builds.is_unchanged(it)) {
        return split(group, place).into_values().collect();
    }
    let sides = group.each_ref().map(|side| Vec::from_iter(split([side.clone(), vec![]], place)));
    let [a, b] = &sides;
    if !have_lines || a.len() != b.len() {
        return vec![group];
    }
    let in_order = || a.iter().zip(b);
    let line = |(line, _): &Place| i64::from(line.unwrap_or(0));
    let shifts = BTreeSet::from_iter(in_order().map(|((a, _), (b, _))| line(b) - line(a)));
    let counts = |[items, _]: &Both| {
        let sum =
            |index: usize| items.iter().filter_map(|it| it.values[index]).map(|it| it.real()).sum();
        [sum(1), sum(2)] as [f64; 2]
    };
    // After an edit between the sites, their own counts must show that they kept their order.
    let moved: Vec<_> = in_order().filter(|((_, a), (_, b))| counts(a) != counts(b)).collect();
    let is_swap = |((_, one), _): &(&(Place, Both), _)| {
        moved.iter().any(|(_, (_, other))| counts(one) == counts(other))
    };
    if (shifts.len() > 1 && moved.len() > 1) || moved.iter().any(is_swap) {
        return vec![group];
    }
    in_order().map(|((_, [a, _]), (_, [b, _]))| [a.clone(), b.clone()]).collect()
}

#[cfg(test)]
mod tests;
