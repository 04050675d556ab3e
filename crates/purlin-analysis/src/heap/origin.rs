//! Reading an allocating stack: which line of the program is behind it, and through what.

use crate::owner::Owner;
use crate::stacks::{CallAddress, Place, Stacks};
use crate::text::base_name;
use crate::work::Kind;
use std::collections::HashMap;
use std::sync::Arc;

/// How the names begin of library functions whose blocks stay with the library until the end.
const KEEPERS: &str = "file_doallocate wfile_doallocate doallocbuf setlocale tzset localtime \
    gmtime mktime ctime strftime getpw getgr gethostby nss_ atexit cxa_atexit cxa_thread_atexit \
    on_exit register_ setenv putenv pthread_ dlopen dlsym dlerror strerror gettext dcgettext \
    gfortran_st_ std::ios_base:: std::locale:: bindtextdomain \
    MPI_Init MPI_Finalize MPI_Session_init ompi_mpi_";

/// One level of a stack, inlined or not.
#[derive(PartialEq, Eq, Hash)]
pub struct Level {
    pub place: Place,
    owner: Owner,
    is_main: bool,
}

impl Level {
    fn is_program(&self) -> bool {
        matches!(self.owner, Owner::Executable | Owner::Library)
    }

    /// The function as its callers know it, without the libraries' private spellings.
    fn public_name(&self) -> &str {
        let name = self.place.function.as_ref();
        let is_named = self.place.code.as_ref().is_none_or(|code| code.named);
        let name = name.rsplit_once("+0x").filter(|_| is_named).map_or(name, |(name, _)| name);
        match self.owner {
            Owner::Language if !name.contains("::") => {
                ["", "GI_", "IO_", "new_", "libc_"].into_iter().fold(name, |name, prefix| {
                    name.strip_prefix(prefix).unwrap_or(name).trim_start_matches('_')
                })
            }
            Owner::Runtime(Kind::Mpi) if name.starts_with("PMPI_") => &name[1..],
            _ => name,
        }
    }

    fn keeps_blocks(&self) -> bool {
        let name = self.public_name();
        match self.owner {
            Owner::Loader => true,
            Owner::Runtime(Kind::OpenMp) => ["GOMP_", "__kmpc_", "omp_"]
                .iter()
                .any(|start| name.starts_with(start) && !name.contains("alloc")),
            Owner::Language | Owner::Runtime(_) => {
                KEEPERS.split(' ').any(|start| name.starts_with(start))
            }
            _ => false,
        }
    }
}

/// An allocating stack, as its indices in [`Origins::levels`], innermost first.
#[derive(PartialEq, Eq, Hash)]
pub struct Origin(Vec<usize>);

/// What an [`Origin`] says.
pub struct Reading<'a> {
    /// The program's innermost frame, or failing that the innermost of all.
    pub site: Option<&'a Place>,
    /// The library function that the site called, if that is not the allocator itself.
    pub via: Option<Arc<str>>,
    pub kind: Kind,
    /// Whether a library holds the blocks for itself, so that they are no leak of the program's.
    pub is_kept: bool,
    /// The functions from the root, joined by `;`.
    pub stack: Option<Arc<str>>,
}

/// Works out each address's levels once.
pub struct Origins<'a> {
    stacks: &'a Stacks,
    levels: Vec<Arc<Level>>,
    numbers: HashMap<Arc<Level>, usize>,
    by_address: HashMap<CallAddress, Vec<usize>>,
}

impl<'a> Origins<'a> {
    pub fn new(stacks: &'a Stacks) -> Self {
        Self { stacks, levels: Vec::new(), numbers: HashMap::new(), by_address: HashMap::new() }
    }

    /// Stacks with the same source lines have the same origin.
    pub fn of(&mut self, addresses: impl Iterator<Item = CallAddress>) -> Origin {
        let mut numbers = Vec::new();
        addresses.for_each(|address| numbers.extend(self.levels_at(address)));
        let level = |number: &usize| &self.levels[*number];
        let is_new = |number: &&usize| level(number).place.function.starts_with("operator new");
        let start = numbers.iter().take_while(is_new).count();
        let is_starter = |level: &Level| {
            matches!(level.owner, Owner::Language | Owner::Loader)
                || level.public_name() == "_start"
        };
        let last = numbers.iter().position(|number| level(number).is_main);
        let last = last.or_else(|| numbers.iter().rposition(|number| !is_starter(level(number))));
        numbers.truncate(last.map_or(usize::MAX, |last| last + 1));
        Origin(numbers.split_off(if start < numbers.len() { start } else { 0 }))
    }

    fn levels_at(&mut self, address: CallAddress) -> &[usize] {
        let Self { stacks, levels, numbers, by_address } = self;
        by_address.entry(address).or_insert_with(|| {
            let module = address.0.map_or("", |index| base_name(&stacks.modules[index].path));
            let number = |(place, is_main): (Place, bool)| {
                let owner = Owner::of(module, &place.function, place.file.as_deref());
                let level = Arc::new(Level { owner, place, is_main });
                *numbers.entry(level.clone()).or_insert_with(|| {
                    levels.push(level);
                    levels.len() - 1
                })
            };
            stacks.places_at(address).into_iter().map(number).collect()
        })
    }

    pub fn read(&self, origin: &Origin) -> Reading<'_> {
        let levels: Vec<&Level> = origin.0.iter().map(|&number| &*self.levels[number]).collect();
        // MPI has libraries beneath it that we do not know, but may also call the program back.
        let outside_executable = levels.iter().take_while(|level| level.owner != Owner::Executable);
        let mpi = outside_executable
            .enumerate()
            .filter(|(_, level)| level.owner == Owner::Runtime(Kind::Mpi));
        let first = mpi.last().map_or(0, |(index, _)| index + 1);
        let is_site =
            |&index: &usize| levels[index].is_program() && levels[index].public_name() != "_start";
        let site = (first..levels.len()).find(is_site);
        let within = &levels[..site.unwrap_or(levels.len())];
        let runtime = |level: &&Level| match level.owner {
            Owner::Runtime(kind) => Some(kind),
            _ => None,
        };
        let has_header = within.iter().any(|level| level.owner == Owner::Header);
        // Rust's array types hold the separator.
        let names = levels.iter().rev().map(|level| level.place.function.replace(';', ","));
        Reading {
            site: levels.get(site.unwrap_or(0)).map(|level| &level.place),
            via: site.and(within.last()).map(|level| level.public_name().into()),
            kind: within.iter().rev().find_map(runtime).unwrap_or(Kind::Program),
            is_kept: match site {
                Some(_) => within.iter().any(|level| level.keeps_blocks()),
                None => !within.is_empty() && !has_header,
            },
            stack: (!levels.is_empty()).then(|| names.collect::<Vec<_>>().join(";").into()),
        }
    }
}
