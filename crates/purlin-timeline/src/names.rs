//! One numbering for all that a span can be: kinds of wait, regions, MPI call sites, sampled functions.

use purlin_analysis::regions::Category;
use purlin_analysis::samples::{StackId, ThreadSamples};
use purlin_analysis::tables::region_totals;
use purlin_analysis::waits::Kind;
use purlin_analysis::{Analysis, text};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use std::sync::Arc;

const MOST_CHARACTERS: usize = 300;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Name {
    name: String,
    /// `wait`, `region` or `sample`.
    kind: &'static str,
    group: Arc<str>,
    pub category: Category,
    file: Option<Arc<str>>,
    line: Option<u32>,
    /// The lane, the start and the end of its longest span.
    pub longest: Option<[u64; 3]>,
    /// Whether some of its spans are folded polls.
    pub is_folded: bool,
    /// Whether some of its calls were only counted, and so have no span.
    is_muted: bool,
}

impl Name {
    fn new(name: Arc<str>, kind: &'static str, group: Arc<str>, category: Category) -> Name {
        let name = text::abridged(&name, MOST_CHARACTERS);
        Name {
            name,
            kind,
            group,
            category,
            file: None,
            line: None,
            longest: None,
            is_folded: false,
            is_muted: false,
        }
    }
}

/// A kind of wait has its own number, and the regions follow.
pub struct Names {
    pub list: Vec<Name>,
    sites: FxHashMap<u32, u32>,
    stacks: FxHashMap<StackId, u32>,
}

impl Names {
    pub fn of(analysis: &Analysis) -> Names {
        let waits =
            Kind::ALL.map(|it| Name::new(it.name().into(), "wait", "".into(), Category::Waiting));
        let mut list = Vec::from(waits);
        let mut groups = FxHashMap::default();
        let muted = region_totals::rows(analysis).into_iter().filter(|it| it.untimed_calls > 0);
        let muted = FxHashSet::from_iter(muted.map(|it| (it.region, it.file, it.line)));
        for region in &analysis.regions().list {
            let (name, group, category) =
                (region.name.clone(), region.group.clone(), Category::of_region(region));
            groups.insert(name.clone(), group.clone());
            let (file, line) = (region.file.clone(), region.line);
            let is_muted =
                category != Category::Mpi && muted.contains(&(name.clone(), file.clone(), line));
            list.push(Name { file, line, is_muted, ..Name::new(name, "region", group, category) });
        }
        let mut add = |name| {
            list.push(name);
            list.len() as u32 - 1
        };
        let sites = analysis.sites.iter().map(|site| {
            let group = groups.get(&site.call).cloned().unwrap_or_default();
            let name = Name::new(site.call.clone(), "region", group, Category::Mpi);
            (site.number, add(Name { file: site.file(), line: site.line(), ..name }))
        });
        let sites = sites.collect();

        let (samples, mut functions) = (analysis.samples(), FxHashMap::default());
        let stacks = samples.threads.iter().flat_map(ThreadSamples::compute).map(|sampled| {
            let line = &samples.code[samples.code.program_line(sampled.stack)];
            let number = *functions.entry(line.function).or_insert_with(|| {
                let name = samples.code[line.function].name.clone();
                add(Name {
                    file: line.file.clone(),
                    ..Name::new(name, "sample", "".into(), Category::Compute)
                })
            });
            (sampled.stack, number)
        });
        Names { stacks: stacks.collect(), sites, list }
    }

    #[inline]
    pub fn of_region(region: u32) -> u32 {
        Kind::ALL.len() as u32 + region
    }

    pub fn of_site(&self, number: u32) -> Option<u32> {
        self.sites.get(&number).copied()
    }

    /// The innermost function that is the program's own, of a stack that computed.
    pub fn of_stack(&self, stack: StackId) -> Option<u32> {
        self.stacks.get(&stack).copied()
    }
}
