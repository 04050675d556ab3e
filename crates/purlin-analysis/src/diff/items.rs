//! A run's functions, regions and call sites, each summed over all its ranks and threads.

use super::row::whole;
use super::side::Items;
use super::{Metric, Side, names};
use crate::mpi::is_poll;
use crate::samples::Amount;
use crate::stacks::{identity, without_path};
use crate::symbols::ModuleId;
use crate::table::Number;
use crate::work::Kind;
use crate::{Analysis, text};
use purlin_format::records::Paradigm;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

/// A way in which code was measured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Family {
    /// Functions, by sampled CPU time.
    Samples,
    /// MPI call sites.
    Sites,
    /// Regions, by exclusive time.
    Regions,
    /// Functions, by counted work.
    Work,
    /// Functions, by allocations.
    Heap,
}

impl Family {
    pub(super) const ALL: [Family; 5] =
        [Family::Samples, Family::Sites, Family::Regions, Family::Work, Family::Heap];

    /// Its figures; the first leads.
    pub fn metrics(self) -> &'static [Metric] {
        match self {
            Family::Samples => &[Metric::CpuTime],
            Family::Sites => &[Metric::Time, Metric::Calls, Metric::BytesSent],
            Family::Regions => &[Metric::Time, Metric::Calls],
            Family::Work => &[Metric::Instructions, Metric::Flops],
            Family::Heap => &[Metric::Allocations, Metric::BytesAllocated],
        }
    }

    pub(super) fn scope(self) -> &'static str {
        match self {
            Family::Sites => "site",
            Family::Regions => "region",
            _ => "function",
        }
    }
}

/// One build of an executable or library.
#[derive(Debug)]
pub struct Module {
    pub path: Arc<str>,
    /// Its file's name, less a library's version.
    pub name: String,
    pub id: ModuleId,
    pub is_executable: bool,
    /// Whether its file changed or went before its names were stored.
    pub is_stale: bool,
}

/// The figures of one piece of code.
#[derive(Clone, Debug, Default)]
pub struct Item {
    /// Its stable name; of a site, the caller's.
    pub name: Option<Arc<str>>,
    /// A site's MPI function.
    pub call: Option<Arc<str>>,
    /// A site's further callers, innermost first.
    pub callers: Vec<Arc<str>>,
    /// A region's kind.
    pub paradigm: Option<Paradigm>,
    /// An OpenMP construct's kind, such as `!$omp barrier `.
    pub construct: Option<Arc<str>>,
    pub file: Option<Arc<str>>,
    pub line: Option<u32>,
    pub module: Option<Arc<Module>>,
    /// Without a line: its offset in its function or, without a name, its address.
    pub address: Option<u64>,
    /// Whether others of its name differ from it only by their lines or addresses.
    pub is_placed: bool,
    /// Whether its counts vary between runs of a deterministic program.
    pub varies: bool,
    /// In the order of [`Family::metrics`]; none if it was not measured.
    pub values: [Option<Number>; 3],
    /// The variance that sampling gives its time.
    pub variance: f64,
}

impl Item {
    pub fn file_end(&self, components: usize) -> Option<&str> {
        Some(names::path_end(self.file.as_deref()?, components))
    }
}

/// A run's modules, by path.
struct Modules(BTreeMap<Arc<str>, Arc<Module>>);

impl Modules {
    fn of(analysis: &Analysis) -> Modules {
        let (regions, work, samples) = (analysis.regions(), analysis.work(), analysis.samples());
        let troubles = [&regions.troubles, &work.functions.troubles, &samples.troubles];
        let sites = analysis.stacks.modules.iter().filter(|module| module.trouble.is_some());
        let stale = troubles.into_iter().flatten().map(|(path, _)| path);
        let stale = BTreeSet::from_iter(stale.chain(sites.map(|module| &module.path)));
        let records = analysis.run.processes.iter().flat_map(|process| process.modules.values());
        let records = BTreeMap::from_iter(records.map(|record| (&record.path, record)));
        let modules = records.into_values().map(|record| {
            let path: Arc<str> = text::from_bytes(&record.path).into();
            let name = names::library(&path).to_owned();
            let module = Module {
                is_executable: !name.ends_with(".so") && !names::is_system(&path),
                is_stale: stale.contains(&path),
                id: without_path(&identity(record)),
                path: path.clone(),
                name,
            };
            (path, Arc::new(module))
        });
        Modules(modules.collect())
    }

    /// An item for code that a table calls `function`.
    fn item(&self, function: &str, module: Option<&str>) -> Item {
        let (name, address) = match names::split_offset(function) {
            Some((start, address)) if Some(start) == module.map(text::base_name) => {
                (None, Some(address))
            }
            Some((start, offset)) => (Some(start), Some(offset)),
            None if matches!(function, "" | "[unknown]") || function.starts_with("0x") => {
                (None, None)
            }
            None => (Some(function), None),
        };
        Item {
            name: name.map(|name| names::stable(name).into()),
            address,
            module: module.and_then(|path| self.0.get(path)).cloned(),
            ..Item::default()
        }
    }
}

pub fn of(analysis: &Analysis) -> (Items, Vec<Arc<Module>>) {
    let (modules, processes) = (Modules::of(analysis), &analysis.run.processes);
    let mut items = Items::from([(Family::Regions, regions(analysis, &modules))]);
    if processes.iter().any(|process| !process.samples.threads.is_empty()) {
        items.insert(Family::Samples, samples(analysis, &modules));
    }
    if analysis.jobs.iter().any(|job| job.size.is_some()) {
        items.insert(Family::Sites, sites(analysis, &modules));
    }
    if !analysis.work().threads.is_empty() {
        items.insert(Family::Work, work(analysis, &modules));
    }
    if processes.iter().any(|process| process.heap.is_some()) {
        items.insert(Family::Heap, heap(analysis, &modules));
    }
    (items, modules.0.into_values().collect())
}

/// Both runs' items of a family, less the regions that an option gave only one of them.
pub fn comparable(family: Family, sides: &[Side; 2]) -> [Vec<&Item>; 2] {
    let items = sides.each_ref().map(|side| &side.items[&family]);
    let optional = [Paradigm::Compiler, Paradigm::Heap, Paradigm::Io].map(Some);
    let is_in_both = |kind: &_| items.iter().all(|side| side.iter().any(|it| it.paradigm == *kind));
    let one_sided = Vec::from_iter(optional.into_iter().filter(|kind| !is_in_both(kind)));
    items.map(|side| side.iter().filter(|item| !one_sided.contains(&item.paradigm)).collect())
}

/// Time in `memcpy` or `std::vector` goes to the caller: spread over them, a change would drown.
fn samples(analysis: &Analysis, modules: &Modules) -> Vec<Item> {
    let (samples, mut sums) = (analysis.samples(), BTreeMap::<_, Amount>::new());
    let (code, mut lines) = (&samples.code, HashMap::new());
    for sampled in samples.threads.iter().flat_map(|thread| thread.compute()) {
        let line = *lines.entry(sampled.stack).or_insert_with(|| code.program_line(sampled.stack));
        *sums.entry((code[line].function, &code[line].file)).or_default() += sampled.amount;
    }
    let all = samples.threads.iter().flat_map(|thread| &thread.stacks).map(|it| it.amount).sum();
    let items = sums.into_iter().map(|((function, file), amount)| Item {
        file: file.clone(),
        values: [Some(Number::Real(amount.seconds())), None, None],
        variance: variance(amount, all),
        ..modules.item(&code[function].name, code[function].module.as_deref())
    });
    items.collect()
}

/// The variance of a part of `all`. The CPU time is measured, and only its division is sampled.
pub fn variance(part: Amount, all: Amount) -> f64 {
    let rest = 1.0 - part.samples as f64 / all.samples.max(1) as f64;
    part.seconds().powi(2) / part.samples.max(1) as f64 * rest
}

fn sites(analysis: &Analysis, modules: &Modules) -> Vec<Item> {
    // A site that has a line does not know its module.
    let mut paths = HashMap::new();
    for (number, process) in analysis.processes() {
        for node in process.nodes.values() {
            let module = node.frames.first().and_then(|frame| process.modules.get(&frame.module));
            if let Some((site, module)) = analysis.sites.of(number, node.id).zip(module) {
                paths.entry(site.number).or_insert_with(|| text::from_bytes(&module.path));
            }
        }
    }
    let profiles = analysis.profiles().iter().flat_map(|profile| profile.sites.values());
    let items = profiles.map(|profile| {
        let (site, total) = (&profile.site, &profile.total);
        let callers = site.stack.iter().skip(1).map(|place| {
            let module = analysis.stacks.module_of(place).map(|module| &*module.path);
            modules.item(&place.function, module).name.unwrap_or_else(|| "[unnamed]".into())
        });
        let module = site.module(&analysis.stacks);
        let module = module.as_deref().or(paths.get(&site.number).map(String::as_str));
        Item {
            call: Some(site.call.clone()),
            callers: callers.collect(),
            file: site.file(),
            line: site.line(),
            is_placed: true,
            varies: is_poll(&site.call) || &*site.call == "MPI_Waitsome",
            values: [
                total.measured_s().map(Number::Real),
                Some(whole(total.calls)),
                Some(whole(total.bytes_sent())),
            ],
            ..modules.item(&site.function().unwrap_or_default(), module)
        }
    });
    items.collect()
}

fn regions(analysis: &Analysis, modules: &Modules) -> Vec<Item> {
    let items = analysis.region_totals().regions.iter().filter_map(|(&index, sum)| {
        let region = &analysis.regions()[index];
        let module = region.module.as_deref();
        let item = match region.paradigm {
            Paradigm::Mpi | Paradigm::Measurement => return None,
            _ if region.is_idling() => return None,
            Paradigm::OpenMp if module.is_some() => construct(&region.name, module, modules),
            Paradigm::Compiler => modules.item(&region.name, module),
            _ => Item { name: Some(region.name.clone()), ..Item::default() },
        };
        // A region that the program names is that name, wherever it is entered.
        let is_code = module.is_some() || region.paradigm == Paradigm::Compiler;
        let time_s = sum.exclusive_s.filter(|_| sum.muted == 0);
        Some(Item {
            paradigm: Some(region.paradigm),
            file: region.file.clone().filter(|_| is_code),
            line: region.line.filter(|_| is_code),
            // How often a thread has to wait is up to the scheduler.
            varies: region.paradigm == Paradigm::Pthread,
            values: [time_s.map(Number::Real), Some(whole(sum.calls)), None],
            ..item
        })
    });
    items.collect()
}

/// From `!$omp barrier @a.c:12`, `!$omp barrier f@0x1a20` or `!$omp barrier app+0x1a20`.
fn construct(name: &str, module: Option<&str>, modules: &Modules) -> Item {
    const BODY: &str = "!$omp critical sblock ";
    let words = if name.starts_with(BODY) { 3 } else { 2 };
    let (kind, place) =
        name.split_at(name.match_indices(' ').nth(words - 1).map_or(0, |it| it.0 + 1));
    let item = match place.starts_with('@') {
        true => Item { name: Some("".into()), ..modules.item("", module) },
        false => modules.item(&place.replace("@0x", "+0x"), module),
    };
    Item {
        name: item.name.as_ref().map(|function| format!("{kind}{function}").trim_end().into()),
        construct: Some(kind.into()),
        is_placed: true,
        ..item
    }
}

fn work(analysis: &Analysis, modules: &Modules) -> Vec<Item> {
    let work = analysis.work();
    let all = work.by_function.iter().map(|(&index, amount)| (&work.functions.list[index], amount));
    // Libraries read the clock in loops until some time has passed.
    let items =
        all.filter(|(function, _)| &*function.name != "[vdso]").map(|(function, amount)| Item {
            file: function.file.clone(),
            varies: function.module.as_deref().is_some_and(names::is_system),
            values: [Some(whole(amount.instructions)), Some(whole(amount.flops)), None],
            ..modules.item(&function.name, function.module.as_deref())
        });
    items.collect()
}

fn heap(analysis: &Analysis, modules: &Modules) -> Vec<Item> {
    let mut sums = BTreeMap::<_, [u128; 2]>::new();
    for row in &analysis.heap().rows {
        if row.kind == Kind::Program.name() && !row.module.as_deref().is_some_and(names::is_system)
        {
            let [blocks, bytes] = sums.entry((&row.function, &row.file, &row.module)).or_default();
            *blocks += u128::from(row.allocations);
            *bytes += u128::from(row.bytes);
        }
    }
    let items = sums.into_iter().map(|((function, file, module), [blocks, bytes])| Item {
        file: file.clone(),
        values: [Some(whole(blocks)), Some(whole(bytes)), None],
        ..modules.item(function.as_deref().unwrap_or_default(), module.as_deref())
    });
    items.collect()
}
