//! Which binary of B took the place of which of A, and whether it is the same build.

use super::Side;
use super::items::{Item, Module};
use crate::symbols::ModuleId;
use std::collections::{BTreeMap, BTreeSet};

/// What is known of the binaries of both runs.
#[derive(Default)]
pub struct Builds<'a> {
    /// The builds that both runs used.
    shared: BTreeSet<&'a ModuleId>,
    /// The name in B and the name in A of the one executable that each run has to itself.
    renamed: Option<(&'a str, &'a str)>,
    /// Whether a module that both runs used is another build in one of them.
    any_rebuilt: bool,
    /// By role, the modules that have names in only one run, with the run that lacks them.
    pub half_named: BTreeMap<&'a str, (usize, &'a Module)>,
}

impl<'a> Builds<'a> {
    pub fn of(sides: &'a [Side; 2]) -> Builds<'a> {
        let modules =
            sides.each_ref().map(|side| Vec::from_iter(side.modules.iter().map(|it| &**it)));
        Builds::new(modules, sides.each_ref().map(|it| it.items.values().flatten().collect()))
    }

    pub fn new(modules: [Vec<&'a Module>; 2], items: [Vec<&'a Item>; 2]) -> Builds<'a> {
        let [a, b] =
            modules.each_ref().map(|side| BTreeSet::from_iter(side.iter().map(|it| &it.id)));
        let mut builds = Builds { shared: &a & &b, ..Builds::default() };
        let [a, b] = modules.each_ref().map(|side| {
            BTreeSet::from_iter(side.iter().filter(|it| it.is_executable).map(|it| &*it.name))
        });
        if let ([old], [new]) = (&Vec::from_iter(&a - &b)[..], &Vec::from_iter(&b - &a)[..]) {
            builds.renamed = Some((new, old));
        }

        let by_role = modules.each_ref().map(|side| {
            let mut roles = BTreeMap::<_, BTreeSet<_>>::new();
            side.iter().for_each(|it| _ = roles.entry(builds.role(it)).or_default().insert(&it.id));
            roles
        });
        let [a, b] = &by_role;
        builds.any_rebuilt = a.iter().any(|(role, ids)| b.get(role).is_some_and(|it| it != ids));

        let named = items.each_ref().map(|side| {
            let named = side.iter().filter(|item| item.name.is_some());
            BTreeSet::from_iter(named.filter_map(|item| Some(&item.module.as_ref()?.id)))
        });
        for (index, side) in items.iter().enumerate() {
            let nameless = side.iter().filter(|item| item.name.is_none());
            for module in nameless.filter_map(|item| item.module.as_deref()) {
                // A few samples in an unchanged library may well miss all its named functions.
                let is_stripped = !named[index].contains(&module.id)
                    && (module.is_executable || !builds.shared.contains(&module.id));
                let role = builds.role(module);
                let mut others = by_role[1 - index].get(role).into_iter().flatten();
                if module.is_stale || is_stripped && others.any(|id| named[1 - index].contains(id))
                {
                    builds.half_named.insert(role, (index, module));
                }
            }
        }
        builds
    }

    /// The name that a module has in common with its counterpart.
    fn role(&self, module: &'a Module) -> &'a str {
        self.renamed.filter(|(new, _)| **new == *module.name).map_or(&module.name, |(_, old)| old)
    }

    /// The role of an item's module.
    pub fn role_of(&self, item: &'a Item) -> Option<&'a str> {
        Some(self.role(item.module.as_ref()?))
    }

    /// Whether the item's addresses and lines mean the same in both runs.
    pub fn is_unchanged(&self, item: &Item) -> bool {
        item.module.as_ref().map_or(!self.any_rebuilt, |module| self.shared.contains(&module.id))
    }
}
