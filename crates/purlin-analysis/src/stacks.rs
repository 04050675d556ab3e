//! Recorded return addresses as stacks of source positions, the same in every process.

use crate::job::Job;
use crate::symbols::{Cache, Frame, ModuleId, Trouble};
use crate::{Progress, text};
use purlin_format::imported::NamedFrame;
use purlin_format::read::{Process, Run};
use purlin_format::records::{self, Node};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::sync::Arc;

/// The C library's frames beneath a program or a thread, for stacks in which `main` has no name.
const STARTERS: &[&str] = &[
    "_start",
    "__libc_start_main",
    "__libc_start_main_impl",
    "__libc_start_call_main",
    "start_thread",
];

/// One level of a stack.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// The source file.
    pub file: Option<Arc<str>>,
    /// The source line.
    pub line: Option<u32>,
    /// What stands in for the line where there is none.
    pub code: Option<Code>,
    /// The function; without a line `function+0xOFFSET`, and without a name `module+0xADDRESS`.
    pub function: Arc<str>,
}

/// A place in machine code.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Code {
    /// The module's index in [`Stacks::modules`]; none for generated code.
    pub module: Option<usize>,
    /// The last byte of the call instruction, as an address in the module's file.
    pub address: u64,
    /// Whether a symbol covers it.
    pub named: bool,
}

/// A module that call sites lie in.
pub struct Module {
    /// Where it was loaded from.
    pub path: Arc<str>,
    /// Set if its file could not supply names.
    pub trouble: Option<Trouble>,
    frames: BTreeMap<u64, Vec<Frame>>,
}

impl Module {
    /// Whether it is the C library, whose lines nobody misses.
    pub fn is_libc(&self) -> bool {
        is_libc(&self.path)
    }
}

pub(crate) fn is_libc(path: &str) -> bool {
    ["libc.so", "libc-", "libpthread"].iter().any(|name| text::base_name(path).starts_with(name))
}

/// A call instruction: the index of its module, and its address there.
pub(crate) type CallAddress = (Option<usize>, u64);

/// The symbols of a whole run.
pub struct Stacks {
    /// Each build once, however many processes loaded it.
    pub modules: Vec<Module>,
    /// Why new symbols could not be stored in the run directory.
    pub store_error: Option<io::Error>,
    /// Whether the stored symbols were damaged, and so looked up afresh.
    pub store_was_damaged: bool,
    /// For each process, its modules' indices.
    indices: Vec<HashMap<records::ModuleId, usize>>,
}

impl Stacks {
    pub(crate) fn resolve(run: &Run, jobs: &[Job], progress: &Progress) -> Stacks {
        let mut known = HashMap::new();
        let mut wanted: Vec<(ModuleId, BTreeSet<u64>)> = Vec::new();
        let mut indices = Vec::new();
        for process in &run.processes {
            let mut own = HashMap::new();
            let allocating = process.heap.iter().flat_map(|heap| &heap.stacks);
            let frames = process.nodes.values().flat_map(|node| node.frames.iter());
            let frames =
                frames.chain(process.lock_sites.iter().flat_map(|(site, _)| &*site.frames));
            for frame in frames.chain(allocating.flat_map(|(frames, _)| frames)) {
                let Some(module) = process.modules.get(&frame.module) else {
                    continue;
                };
                let index = *own.entry(frame.module).or_insert_with(|| {
                    let id = identity(module);
                    *known.entry(without_path(&id)).or_insert_with(|| {
                        wanted.push((id, BTreeSet::new()));
                        wanted.len() - 1
                    })
                });
                wanted[index].1.insert(call_address(frame));
            }
            indices.push(own);
        }

        let named_by_mpip = |job: &Job| Some(job.path_of(run, &job.mpip_flags(run).0.executable?));
        let copies: Vec<_> = jobs.iter().filter_map(named_by_mpip).collect();
        let mut cache = Cache::load(&run.path);
        let modules = wanted.iter().enumerate().map(|(done, (id, addresses))| {
            progress("resolving symbols", done, wanted.len());
            let resolved = cache.resolve(id, &Vec::from_iter(addresses.iter().copied()), &copies);
            Module {
                path: text::from_path(&id.path).into(),
                trouble: resolved.trouble,
                frames: resolved.frames,
            }
        });
        let modules = modules.collect();
        progress("resolving symbols", wanted.len(), wanted.len());
        Stacks {
            modules,
            store_error: cache.store().err(),
            store_was_damaged: cache.was_damaged(),
            indices,
        }
    }

    /// A node's frames in terms that all processes share.
    pub(crate) fn addresses(&self, process: usize, node: &Node) -> Vec<CallAddress> {
        node.frames.iter().map(|frame| self.address(process, frame)).collect()
    }

    pub(crate) fn address(&self, process: usize, frame: &records::Frame) -> CallAddress {
        (self.indices[process].get(&frame.module).copied(), call_address(frame))
    }

    /// The source positions of one address, innermost first, and whether each is the main program.
    pub(crate) fn places_at(&self, (module, address): CallAddress) -> Vec<(Place, bool)> {
        let nameless = [Frame::default()];
        let frames = module.and_then(|index| self.modules[index].frames.get(&address));
        let frames =
            frames.filter(|frames| !frames.is_empty()).map_or(&nameless[..], Vec::as_slice);
        frames.iter().map(|frame| (self.place(frame, (module, address)), frame.is_main)).collect()
    }

    /// The source positions of `addresses`, innermost first: as many as `process` was asked to
    /// keep, inlined ones included, and none beyond the main program.
    pub(crate) fn places(&self, process: &Process, addresses: &[CallAddress]) -> Vec<Place> {
        let nameless = [Frame::default()];
        let mut places: Vec<Place> = Vec::new();
        'stack: for &(module, address) in addresses {
            if let Some(named) = process.named_frames.get(&(address + 1)) {
                places.push(named_place(named));
                continue;
            }
            let frames = module.and_then(|index| self.modules[index].frames.get(&address));
            for frame in
                frames.filter(|frames| !frames.is_empty()).map_or(&nameless[..], Vec::as_slice)
            {
                if !places.is_empty()
                    && frame.function.as_deref().is_some_and(|name| STARTERS.contains(&name))
                {
                    while places.len() > 1
                        && places.pop_if(|place| self.is_in_libc(place)).is_some()
                    {
                    }
                    break 'stack;
                }
                places.push(self.place(frame, (module, address)));
                if frame.is_main {
                    break 'stack;
                }
            }
        }
        places.truncate(process.image.depth as usize);
        places
    }

    /// The module of a place that has no line.
    pub fn module_of(&self, place: &Place) -> Option<&Module> {
        self.modules.get(place.code.as_ref()?.module?)
    }

    fn is_in_libc(&self, place: &Place) -> bool {
        self.module_of(place).is_some_and(Module::is_libc)
    }

    fn place(&self, frame: &Frame, (module, address): CallAddress) -> Place {
        let function = match (&frame.function, frame.offset, module) {
            (Some(name), None, _) => name.clone(),
            (Some(name), Some(offset), _) => format!("{name}+{offset:#x}"),
            (None, _, Some(index)) => {
                format!("{}+{address:#x}", text::base_name(&self.modules[index].path))
            }
            (None, _, None) => format!("{address:#x}"),
        };
        Place {
            file: frame.line.and(frame.file.as_deref()).map(Arc::from),
            line: frame.line,
            code: frame.line.is_none().then_some(Code {
                module,
                address,
                named: frame.function.is_some(),
            }),
            function: function.into(),
        }
    }
}

fn named_place(frame: &NamedFrame) -> Place {
    Place {
        file: (!frame.file.is_empty()).then(|| text::from_bytes(&frame.file).into()),
        line: (frame.line > 0).then_some(frame.line),
        code: None,
        function: text::from_bytes(&frame.function).into(),
    }
}

/// A return address may belong to the next line, or even the next function.
pub(crate) fn call_address(frame: &records::Frame) -> u64 {
    frame.return_address.saturating_sub(1)
}

pub(crate) fn identity(module: &records::Module) -> ModuleId {
    ModuleId {
        path: OsStr::from_bytes(&module.path).into(),
        build_id: module.build_id.to_vec(),
        stamp: (module.file_size > 0).then_some((module.file_size, module.file_modified.into())),
    }
}

/// Copies of one build, such as one on each host's own disk, are one module.
pub(crate) fn without_path(id: &ModuleId) -> ModuleId {
    match id.build_id.is_empty() {
        true => id.clone(),
        false => ModuleId { path: Default::default(), build_id: id.build_id.clone(), stamp: None },
    }
}
