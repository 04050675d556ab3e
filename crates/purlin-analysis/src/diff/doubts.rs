//! Reasons why two runs may not be comparable.

use super::builds::Builds;
use super::{Family, LABELS, Metric, Side};
use crate::text::base_name;

/// A reason to read the comparison with care.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Doubt {
    /// Whether it makes figures meaningless, and does not only limit them.
    pub is_grave: bool,
    /// What it is, and what follows from it.
    pub text: String,
}

/// The options that slow a program down noticeably.
const COSTLY: [&str; 3] = ["`purlin roofline`", "--functions", "--heap"];

pub fn all(sides: &[Side; 2], builds: &Builds) -> Vec<Doubt> {
    let labelled = || LABELS.into_iter().zip(sides);
    let unfinished = labelled()
        .filter_map(|(label, side)| Some(format!("{label} {}", side.unfinished.as_ref()?)));
    let mut grave: Vec<_> = unfinished.collect();
    grave.extend(other_ending(sides).filter(|_| grave.is_empty()));
    grave.extend(other_overhead(sides));

    let mut slight = Vec::new();
    for (label, side) in labelled() {
        for metric in [Metric::Messages, Metric::Flops, Metric::Allocations] {
            let total = &side.totals[&metric];
            let gap =
                total.gap.as_ref().filter(|_| total.value.is_some() && side.unfinished.is_none());
            grave.extend(gap.map(|gap| format!("{}: {label} {gap}", metric.name())));
        }
        for module in side.modules.iter().filter(|module| module.is_stale) {
            slight.push(format!(
                "{label} has lost its names: {} changed or went before they were stored, so its \
                 code is compared as a whole. Put that build back and run `purlin analyze {}`; after \
                 `run -q` or `mpirun purlin run`, do that before you rebuild",
                module.path, side.about.directory
            ));
        }
    }
    for (index, module) in builds.half_named.values().filter(|(_, module)| !module.is_stale) {
        let (name, label) = (base_name(&module.path), LABELS[*index]);
        slight
            .push(format!("{name} has no symbols in {label}, so its code is compared as a whole"));
    }
    for (label, option) in one_sided(sides).filter(|(_, option)| !COSTLY.contains(option)) {
        slight.push(format!("only {label} was recorded with {option}"));
    }
    let [a, b] = sides;
    if a.cpu_models != b.cpu_models {
        slight.push("the runs were on different CPU models, which changes times".into());
    }
    if a.has_lines != b.has_lines && a.has_lines.and(b.has_lines).is_some() {
        let label = LABELS[usize::from(b.has_lines == Some(true))];
        slight.push(format!("only {label} was built with -g, so only it shows inlined functions"));
    }
    if sides.iter().all(|side| side.items.contains_key(&Family::Sites)) && a.depth != b.depth {
        let depth = a.depth.min(b.depth);
        slight
            .push(format!("the runs differ in --depth; call sites are compared at depth {depth}"));
    }
    let doubt = |is_grave| move |text| Doubt { is_grave, text };
    grave.into_iter().map(doubt(true)).chain(slight.into_iter().map(doubt(false))).collect()
}

/// The options that only one run had, each with that run's label.
fn one_sided(sides: &[Side; 2]) -> impl Iterator<Item = (&'static str, &'static str)> {
    let [a, b] = sides.each_ref().map(|side| &side.options);
    let of_a = a.difference(b).map(|&option| (LABELS[0], option));
    of_a.chain(b.difference(a).map(|&option| (LABELS[1], option)))
}

/// Set if the measurement slowed one run more than the other.
pub fn other_overhead(sides: &[Side; 2]) -> Option<String> {
    let (label, option) = one_sided(sides).find(|(_, option)| COSTLY.contains(option))?;
    Some(format!(
        "only {label} was recorded with {option}, which slows a program: for times, record both alike"
    ))
}

/// Set if one program failed where the other did not: it has then done other work.
pub fn other_ending(sides: &[Side; 2]) -> Option<String> {
    let [a, b] = sides.each_ref().map(|side| side.exit_status);
    (a != b).then(|| format!("A exited with status {a}, and B with status {b}"))
}
