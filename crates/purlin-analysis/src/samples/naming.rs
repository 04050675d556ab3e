//! From recorded addresses to stacks of [`Code`].

use super::{Activity, Code, Function, LineId, StackId};
use crate::mpi::Site;
use crate::owner::Owner;
use crate::stacks::{call_address, identity, is_libc, without_path};
use crate::symbols::{Frame, ModuleId, SampleCache};
use crate::text;
use crate::work::Kind;
use purlin_format::read::{Process, Run, SampledStack};
use purlin_format::records;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::sync::Arc;

/// How the names begin of libraries that users call and do not change, besides their language's.
const LIBRARIES: &str = "libmvec. libm-2 libimf. libsvml. libintlc. libblas. libcblas. liblapack \
    libopenblas libscipy_openblas libblis libmkl_ libscalapack libfftw3 libhdf5 libnetcdf libz. \
    libjemalloc libtcmalloc libmimalloc";
/// Where the inline functions of compilers and of the C library are.
const HEADERS: [&str; 3] = ["/lib/gcc/", "/lib/clang/", "-linux-gnu/bits/"];
/// The C library's frames beneath `main`, or beneath a thread's function.
const STARTERS: usize = 2;

/// The modules that a run's samples lie in, each build once.
pub struct Modules {
    /// Each with its ascending addresses; none for the kernel's own library, which has no file.
    pub wanted: Vec<(ModuleId, Vec<u64>)>,
    pub paths: Vec<Arc<str>>,
    /// For each process, its modules' indices.
    indices: Vec<FxHashMap<records::ModuleId, usize>>,
}

impl Modules {
    pub fn of(run: &Run) -> Modules {
        let mut known = FxHashMap::default();
        let mut found: Vec<(ModuleId, FxHashSet<u64>)> = Vec::new();
        let mut indices = Vec::new();
        for process in &run.processes {
            let mut own = FxHashMap::default();
            let stacks = process.samples.stacks.values();
            for frame in stacks.flat_map(|stack| without_starters(process, stack)) {
                let Some(module) = process.modules.get(&frame.module) else { continue };
                let index = *own.entry(frame.module).or_insert_with(|| {
                    let id = identity(module);
                    *known.entry(without_path(&id)).or_insert_with(|| {
                        found.push((id, FxHashSet::default()));
                        found.len() - 1
                    })
                });
                found[index].1.insert(call_address(frame));
            }
            indices.push(own);
        }
        let paths = Vec::from_iter(found.iter().map(|(id, _)| text::from_path(&id.path).into()));
        let wanted =
            found.into_iter().zip(&paths).map(|((id, addresses), path): (_, &Arc<str>)| {
                let mut addresses =
                    Vec::from_iter(addresses.into_iter().filter(|_| !is_vdso(path)));
                addresses.sort_unstable();
                (id, addresses)
            });
        Modules { wanted: wanted.collect(), paths, indices }
    }
}

fn is_vdso(path: &str) -> bool {
    text::base_name(path).starts_with("linux-vdso.so") || path == "[vdso]"
}

/// Drops what starts a program or a thread. It is known by its place, since it may have no name;
/// that also spares most runs the C library's debug information.
fn without_starters<'a>(process: &Process, stack: &'a SampledStack) -> &'a [records::Frame] {
    let in_libc = |frame: &records::Frame| {
        let module = process.modules.get(&frame.module);
        module.is_some_and(|module| str::from_utf8(&module.path).is_ok_and(is_libc))
    };
    let mut frames = &stack.frames[..];
    if !stack.is_whole {
        return frames;
    }
    if let [.., starter, entry] = frames
        && in_libc(starter)
        && !in_libc(entry)
    {
        frames = &frames[..frames.len() - 1];
    }
    let starters = frames.iter().skip(1).rev().take(STARTERS).take_while(|frame| in_libc(frame));
    &frames[..frames.len() - starters.count()]
}

/// What one address is.
struct Named {
    /// Innermost first, up to the main program.
    lines: Vec<LineId>,
    is_main: bool,
    /// Of the function that the others were inlined into.
    owner: Owner,
}

/// Works out each address's lines once.
pub struct Namer<'a> {
    pub code: Code,
    modules: &'a Modules,
    frames: Vec<Option<&'a BTreeMap<u64, Vec<Frame>>>>,
    named: FxHashMap<(Option<usize>, u64), Named>,
    /// Room for one stack's lines, with whether each is inlined, and its frames' owners.
    lines: Vec<(LineId, bool)>,
    owners: Vec<Owner>,
}

impl<'a> Namer<'a> {
    pub fn new(modules: &'a Modules, cache: &'a SampleCache) -> Self {
        let frames = modules.wanted.iter().map(|(id, _)| cache.of(id)).collect();
        let (code, named, lines, owners) = Default::default();
        Self { code, modules, frames, named, lines, owners }
    }

    /// A recorded stack of the process with this number, and what its thread was in.
    pub fn stack(
        &mut self,
        (number, process): (usize, &Process),
        recorded: &SampledStack,
        site: Option<&Site>,
    ) -> (StackId, Activity) {
        let Self { code, modules, frames, named, lines, owners } = self;
        lines.clear();
        owners.clear();
        for frame in without_starters(process, recorded) {
            let module = modules.indices[number].get(&frame.module).copied();
            let address = call_address(frame);
            let named = named.entry((module, address)).or_insert_with(|| {
                let frames = module.and_then(|index| frames[index]?.get(&address));
                let path = module.map(|index| &modules.paths[index]);
                name(code, path, address, frames.map_or(&[], Vec::as_slice))
            });
            lines.extend(named.lines.iter().zip(1..).map(|(&it, at)| (it, at < named.lines.len())));
            owners.push(named.owner);
            if named.is_main {
                break;
            }
        }

        let stand_in = match (recorded.activity, site) {
            (Activity::Mpi, Some(site)) => Some(site.call.clone()),
            (Activity::Mpi | Activity::Purlin | Activity::Branching, _) => {
                Some(format!("[{}]", recorded.activity.name()).into())
            }
            _ => None,
        };
        let innermost = match stand_in {
            None if !lines.is_empty() => lines.remove(0),
            name => {
                let call = lines.iter().map(|it| it.0).find(|&it| !code.function(it).is_library);
                let place = site.map(|site| (site.file(), site.line())).filter(|it| it.1.is_some());
                let place = place.or(call.map(|call| (code[call].file.clone(), code[call].line)));
                let (name, (file, line)) =
                    (name.unwrap_or("[unknown]".into()), place.unwrap_or_default());
                (
                    code.add_line(Function { name, module: None, is_library: true }, file, line),
                    false,
                )
            }
        };
        let callers = lines.iter().rev();
        let caller = callers.fold(None, |caller, &line| Some(code.add_stack(caller, line)));
        let activity = match recorded.activity {
            Activity::Compute => activity_of(owners),
            Activity::Branching => match activity_of(owners) {
                Activity::Compute => Activity::Purlin,
                runtime => runtime,
            },
            other => other,
        };
        (code.add_stack(caller, innermost), activity)
    }
}

/// The runtimes also work outside the calls that are recorded, and in threads of their own.
fn activity_of(owners: &[Owner]) -> Activity {
    let mut outside_executable = owners.iter().take_while(|&&owner| owner != Owner::Executable);
    let is_system = |owner: &&Owner| matches!(owner, Owner::Language | Owner::Loader);
    match owners.iter().find(|owner| !is_system(owner)) {
        Some(Owner::Runtime(Kind::OpenMp)) => Activity::OpenMp,
        // MPI has libraries beneath it that we do not know.
        _ if outside_executable.any(|&owner| owner == Owner::Runtime(Kind::Mpi)) => Activity::Mpi,
        _ => Activity::Compute,
    }
}

fn name(code: &mut Code, path: Option<&Arc<str>>, address: u64, frames: &[Frame]) -> Named {
    let module = path.map_or("", |path| text::base_name(path));
    let is_kernel = path.is_some_and(|path| is_vdso(path));
    let nameless = [Frame::default()];
    let mut named = Named { lines: Vec::new(), is_main: false, owner: Owner::Executable };
    for frame in if frames.is_empty() { &nameless } else { frames } {
        let name = match (&frame.function, frame.offset) {
            (Some(name), _) => name.clone(),
            (None, Some(offset)) => format!("{module}+{:#x}", address.saturating_sub(offset)),
            (None, None) if path.is_none() => "[generated]".into(),
            (None, None) if is_kernel => "[vdso]".into(),
            (None, None) => "[unknown]".into(),
        };
        let file = frame.line.and(frame.file.as_deref());
        named.owner = if is_kernel { Owner::Language } else { Owner::of(module, &name, file) };
        let is_library = !matches!(named.owner, Owner::Executable | Owner::Library)
            || name == "[plt]"
            || LIBRARIES.split(' ').any(|start| module.starts_with(start))
            || HEADERS.iter().any(|part| file.is_some_and(|file| file.contains(part)));
        let function = Function { name: name.into(), module: path.cloned(), is_library };
        named.lines.push(code.add_line(function, file.map(Arc::from), frame.line));
        if frame.is_main {
            named.is_main = true;
            break;
        }
    }
    named
}
