//! The functions of a run's counters, the same in every process.

use super::Kind;
use crate::stacks::{identity, without_path};
use crate::symbols::{FunctionCache, ModuleId, Trouble};
use crate::{Progress, text};
use purlin_format::read::Run;
use purlin_format::records;
use purlin_format::work::Counter;
use std::collections::HashMap;
use std::io;
use std::sync::Arc;

const GENERATED: &str = "[generated]";
const VDSO: &str = "[vdso]";
const UNKNOWN: &str = "[unknown]";

/// A function, or the code that stands in for one.
#[derive(Clone, Debug)]
pub struct Function {
    /// The path of its module; none for generated code.
    pub module: Option<Arc<str>>,
    /// Its symbol, or `module+0xSTART`, or a word in brackets.
    pub name: Arc<str>,
    /// Its first address in the module's file.
    pub start: Option<u64>,
    /// Its source file.
    pub file: Option<Arc<str>>,
    /// Its first line.
    pub line: Option<u32>,
    /// Whose work it does outside MPI calls.
    pub kind: Kind,
}

/// All functions in which work was counted.
pub struct Functions {
    /// The first stands for generated code.
    pub list: Vec<Function>,
    /// The modules whose files could not supply names.
    pub troubles: Vec<(Arc<str>, Trouble)>,
    /// Why new names could not be stored in the run directory.
    pub store_error: Option<io::Error>,
    /// Whether the stored names were damaged, and so looked up afresh.
    pub store_was_damaged: bool,
    modules: Vec<Module>,
    /// For each process, its modules' indices.
    indices: Vec<HashMap<records::ModuleId, usize>>,
}

/// Indices in [`Functions::list`].
struct Module {
    id: ModuleId,
    by_address: HashMap<u64, usize>,
    unknown: usize,
}

impl Functions {
    pub(super) fn resolve(run: &Run, progress: &Progress) -> Functions {
        let mut known = HashMap::new();
        let mut wanted: Vec<(ModuleId, Vec<u64>)> = Vec::new();
        let mut indices = Vec::new();
        for process in &run.processes {
            let mut own = HashMap::new();
            for counter in process.work.counters.values() {
                let Some(module) = process.modules.get(&counter.module) else { continue };
                let index = *own.entry(counter.module).or_insert_with(|| {
                    let id = identity(module);
                    *known.entry(without_path(&id)).or_insert_with(|| {
                        wanted.push((id, Vec::new()));
                        wanted.len() - 1
                    })
                });
                wanted[index].1.push(counter.address);
            }
            for &index in own.values() {
                wanted[index].1.sort();
                wanted[index].1.dedup();
            }
            indices.push(own);
        }

        let mut cache = FunctionCache::load(&run.path);
        let mut functions = Functions {
            list: vec![stand_in(None, GENERATED)],
            troubles: Vec::new(),
            store_error: None,
            store_was_damaged: cache.was_damaged(),
            modules: Vec::new(),
            indices,
        };
        for (done, (id, addresses)) in wanted.iter().enumerate() {
            progress("naming functions", done, wanted.len());
            functions.add_module(&mut cache, id, addresses);
        }
        progress("naming functions", wanted.len(), wanted.len());
        functions.store_error = cache.store().err();
        functions
    }

    fn add_module(&mut self, cache: &mut FunctionCache, id: &ModuleId, addresses: &[u64]) {
        let path: Arc<str> = text::from_path(&id.path).into();
        let name = text::base_name(&path);
        let is_vdso = name.starts_with("linux-vdso.so") || name == VDSO;
        let blank = stand_in(Some(path.clone()), if is_vdso { VDSO } else { UNKNOWN });
        let mut module =
            Module { id: id.clone(), by_address: HashMap::new(), unknown: self.list.len() };
        self.list.push(blank.clone());

        let (found, trouble) = if is_vdso { (&[][..], None) } else { cache.resolve(id, addresses) };
        self.troubles.extend(trouble.map(|trouble| (path.clone(), trouble)));
        for function in found {
            let index = self.list.len();
            module.by_address.extend(function.addresses.iter().map(|&address| (address, index)));
            let by_offset = || format!("{name}+{:#x}", function.start.unwrap_or(0));
            self.list.push(Function {
                name: function.name.clone().unwrap_or_else(by_offset).into(),
                start: function.start,
                file: function.file.as_deref().map(Arc::from),
                line: function.line,
                ..blank.clone()
            });
        }
        self.modules.push(module);
    }

    /// A process's modules, each with a number that it has in every process.
    pub(super) fn modules_of(
        &self,
        process: usize,
    ) -> impl Iterator<Item = (records::ModuleId, usize)> {
        self.indices[process].iter().map(|(&id, &index)| (id, index))
    }

    /// The module with such a number.
    pub(super) fn module_id(&self, index: usize) -> &ModuleId {
        &self.modules[index].id
    }

    /// The index in [`Self::list`] for a counter of the process with this number.
    pub fn index_of(&self, process: usize, counter: &Counter) -> usize {
        self.indices[process].get(&counter.module).map_or(0, |&index| {
            let module = &self.modules[index];
            module.by_address.get(&counter.address).copied().unwrap_or(module.unknown)
        })
    }
}

fn stand_in(module: Option<Arc<str>>, name: &str) -> Function {
    let kind = module.as_deref().map(text::base_name).map_or(Kind::Program, Kind::of_module);
    Function { module, name: name.into(), start: None, file: None, line: None, kind }
}
