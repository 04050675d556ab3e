//! Each process's regions by name, the same in every process.

use crate::stacks::{identity, without_path};
use crate::symbols::{Definition, DefinitionCache, ModuleId, Trouble};
use crate::{Progress, text};
use purlin_format::demangle::without_clone_suffix;
use purlin_format::filter::Groups;
use purlin_format::loops::LoopCode;
use purlin_format::read::Run;
use purlin_format::records::{self, Paradigm, RegionId, Role};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::Hash;
use std::io;
use std::ops::Index;
use std::sync::Arc;

/// A region as users see it.
#[derive(Clone, Debug)]
pub struct Region {
    /// Its name. A function without a symbol is `module+0xADDRESS`.
    pub name: Arc<str>,
    /// Its group, after the group file.
    pub group: Arc<str>,
    /// The source file that defines it.
    pub file: Option<Arc<str>>,
    /// The line there.
    pub line: Option<u32>,
    /// What it does.
    pub role: Role,
    /// What recorded it. Unlike the group, users cannot change this.
    pub paradigm: Paradigm,
    /// The executable or library of a region that is known by its address.
    pub module: Option<Arc<str>>,
    /// The name that the program gave, or else the function's symbol; none without a symbol.
    pub spelling: Option<Vec<u8>>,
}

impl Region {
    /// Whether a thread in it sleeps until it has work. A library's pool does so all the time, which
    /// would dwarf the program's own regions.
    pub fn is_idling(&self) -> bool {
        self.role == Role::Condition
    }

    /// Whether it is a loop of `--loops`. Filters know it only by its function's name.
    pub fn is_found_loop(&self) -> bool {
        (self.role, self.paradigm) == (Role::Loop, Paradigm::Compiler) && self.module.is_some()
    }

    /// What the patterns of filter and group files are matched against.
    pub fn names(&self) -> [&[u8]; 2] {
        [self.name.as_bytes(), self.spelling.as_deref().unwrap_or(self.name.as_bytes())]
    }

    /// A region that the program names is that name. Functions may share one, and a compiler may
    /// copy one function to several addresses.
    fn identity(&self, module: Option<usize>, address: u64) -> impl Hash + Eq + use<> {
        let name = match self.paradigm {
            Paradigm::Compiler if address > 0 && self.role != Role::Loop => {
                without_clone_suffix(&text::from_bytes(self.names()[1])).to_owned()
            }
            _ => self.name.to_string(),
        };
        let is_code = address > 0 || self.paradigm == Paradigm::Compiler;
        let source = is_code.then(|| (self.file.clone(), self.line));
        let place = (module, self.line.is_none().then_some(address));
        (name, self.group.clone(), self.paradigm, source, is_code.then_some(place))
    }
}

/// The regions of a run. Indexing gives one by its number.
pub struct Regions {
    /// Each once, however many processes entered it.
    pub list: Vec<Region>,
    /// The modules whose files could not supply names.
    pub troubles: Vec<(Arc<str>, Trouble)>,
    /// Why new names could not be stored in the run directory.
    pub store_error: Option<io::Error>,
    /// Whether the stored names were damaged, and so looked up afresh.
    pub store_was_damaged: bool,
    /// For each process, its regions' indices in `list`.
    indices: Vec<HashMap<RegionId, usize>>,
}

/// One build of an executable or library.
struct Module {
    id: ModuleId,
    path: Arc<str>,
    addresses: BTreeSet<u64>,
    definitions: BTreeMap<u64, Definition>,
    /// By their headers.
    loops: BTreeMap<u64, LoopCode>,
    loop_lines: BTreeMap<u64, Definition>,
}

impl Regions {
    pub(crate) fn resolve(run: &Run, progress: &Progress) -> Regions {
        let (mut modules, module_indices) = modules_of(run);
        let mut cache = DefinitionCache::load(&run.path);
        let (mut troubles, count) = (Vec::new(), modules.len());
        for (done, module) in modules.iter_mut().enumerate() {
            progress("naming regions", done, count);
            let addresses = Vec::from_iter(module.addresses.iter().copied());
            let (definitions, trouble) = cache.resolve(&module.id, &addresses);
            module.definitions = definitions.clone();
            module.loop_lines = cache.loop_lines(&module.id, module.loops.values().collect());
            troubles.extend(trouble.map(|trouble| (module.path.clone(), trouble)));
        }
        progress("naming regions", count, count);

        let (mut list, mut by_record, mut by_identity) =
            (Vec::new(), HashMap::new(), HashMap::new());
        let mut group_files = HashMap::new();
        let indices = run.processes.iter().zip(&module_indices).map(|(process, own)| {
            let (file, next) =
                (process.group_file.as_deref().unwrap_or_default(), group_files.len());
            let (file, groups) =
                &*group_files.entry(file).or_insert_with(|| (next, Groups::parse(file).0));
            let indices = process.regions.values().map(|record| {
                let module = own.get(&record.module).copied();
                let texts = [&record.name, &record.group, &record.file];
                let key = (texts, record.line, record.paradigm, module, record.address, *file);
                let index = *by_record.entry(key).or_insert_with(|| {
                    let region = named(record, module.map(|index| &modules[index]), groups);
                    *by_identity.entry(region.identity(module, record.address)).or_insert_with(
                        || {
                            list.push(region);
                            list.len() - 1
                        },
                    )
                });
                (record.id, index)
            });
            indices.collect()
        });
        Regions {
            indices: indices.collect(),
            list,
            troubles,
            store_error: cache.store().err(),
            store_was_damaged: cache.was_damaged(),
        }
    }

    /// The number of a region of the process with this number.
    pub fn index_of(&self, process: usize, region: RegionId) -> Option<usize> {
        self.indices[process].get(&region).copied()
    }

    /// A region of the process with this number.
    pub fn of(&self, process: usize, region: RegionId) -> Option<&Region> {
        Some(&self.list[self.index_of(process, region)?])
    }
}

impl Index<usize> for Regions {
    type Output = Region;

    fn index(&self, index: usize) -> &Region {
        &self.list[index]
    }
}

/// The modules that regions lie in, and for each process its modules' indices among them.
fn modules_of(run: &Run) -> (Vec<Module>, Vec<HashMap<records::ModuleId, usize>>) {
    let (mut modules, mut known) = (Vec::<Module>::new(), HashMap::new());
    let indices = run.processes.iter().map(|process| {
        let mut own = HashMap::new();
        for region in process.regions.values() {
            let Some(module) = process.modules.get(&region.module) else { continue };
            let index = *own.entry(region.module).or_insert_with(|| {
                let id = identity(module);
                *known.entry(without_path(&id)).or_insert_with(|| {
                    let path = text::from_path(&id.path).into();
                    let (addresses, definitions, loops, loop_lines) = Default::default();
                    modules.push(Module { id, path, addresses, definitions, loops, loop_lines });
                    modules.len() - 1
                })
            });
            modules[index].addresses.insert(region.address);
            if let Some(outline) = process.loops.get(&region.id) {
                let code = || outline.code(region.address);
                modules[index].loops.entry(region.address).or_insert_with(code);
            }
        }
        own
    });
    let indices = indices.collect();
    (modules, indices)
}

fn named(record: &records::Region, module: Option<&Module>, groups: &Groups) -> Region {
    let given = text::from_bytes(&record.name);
    let mut region = Region {
        name: given.as_str().into(),
        group: text::from_bytes(&record.group).into(),
        file: (!record.file.is_empty()).then(|| text::from_bytes(&record.file).into()),
        line: (record.line > 0).then_some(record.line),
        role: record.role,
        paradigm: record.paradigm,
        module: module.map(|module| module.path.clone()),
        spelling: Some(record.name.to_vec()),
    };
    if let address @ 1.. = record.address {
        let definition = module.and_then(|module| module.definitions.get(&address));
        let Definition { symbol, name, file, line } = definition.cloned().unwrap_or_default();
        // A function may hold several of OpenMP's constructs.
        let place = match file.as_deref().zip(line) {
            _ if record.paradigm != Paradigm::OpenMp => None,
            Some((file, line)) => Some(format!("@{}:{line}", text::base_name(file))),
            None => name.as_ref().map(|name| format!("{name}@{address:#x}")),
        };
        let name = place.or(name).unwrap_or_else(|| match module {
            Some(module) => format!("{}+{address:#x}", text::base_name(&module.path)),
            None => format!("{address:#x}"),
        });
        region.name = (given + &name).into();
        region.spelling = symbol.map(|symbol| [&record.name, symbol.as_bytes()].concat());
        (region.file, region.line) = (file.map(Arc::from), line);
        if region.is_found_loop() {
            name_loop(&mut region, address, module.and_then(|it| it.loop_lines.get(&address)));
        }
    }
    if let Some(group) = groups.group_of(&region.names()) {
        region.group = text::from_bytes(group).into();
    }
    region
}

/// Turns the region of the function around `header` into that of the loop.
fn name_loop(region: &mut Region, header: u64, place: Option<&Definition>) {
    let Definition { file, line, .. } = place.cloned().unwrap_or_default();
    let place = match file.as_deref().zip(line) {
        Some((file, line)) => format!("{}:{line}", text::base_name(file)),
        None => format!("{header:#x}"),
    };
    region.name = format!("{}: loop at {place}", region.name).into();
    (region.file, region.line) = (file.map(Arc::from), line);
}
