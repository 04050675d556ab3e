//! The definitions, and the tokens by which events refer to them. Tokens count from 1.

use super::lines::{KEYS, Lines, UINT64};
use super::locations::Locations;
use purlin_analysis::{Analysis, text};
use purlin_format::annotations::{Counter, CounterId, ValueKind};
use purlin_format::io::FileId;
use purlin_format::read::Process;
use purlin_format::records::{CommId, CommKind, Communicator, NodeId, Role};
use purlin_format::user::UserCommId;
use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;
use std::io;
use std::sync::Arc;

/// The file of an operation that names none.
pub const UNKNOWN_FILE: u32 = 1;

const POSIX_FILES: u32 = 1;
const MPI_FILES: u32 = 2;

/// The tokens for one process's ids.
#[derive(Default)]
pub struct Tokens {
    pub sites: BTreeMap<NodeId, u32>,
    pub counters: BTreeMap<CounterId, u32>,
    pub files: BTreeMap<FileId, u32>,
    /// A process group; for an MPI file, a file.
    pub comms: BTreeMap<CommId, u32>,
    pub user_comms: BTreeMap<UserCommId, u32>,
}

/// The token of a region, as a function and as a collective operation.
pub fn function(region: usize) -> u32 {
    region as u32 + 1
}

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Named(String),
    Host(String),
    Mpi { job: u32, key: u64 },
}

/// The token for `key`. A new one is given to `define` first.
pub fn intern<K: Hash + Eq>(
    known: &mut HashMap<K, u32>,
    key: K,
    define: impl FnOnce(u32) -> io::Result<()>,
) -> io::Result<u32> {
    if let Some(&token) = known.get(&key) {
        return Ok(token);
    }
    let token = known.len() as u32 + 1;
    known.insert(key, token);
    define(token).map(|()| token)
}

struct Definitions<'a> {
    out: &'a mut Lines,
    locations: &'a Locations,
    source_files: HashMap<Arc<str>, u32>,
    sources: HashMap<(u32, u32), u32>,
    counter_groups: HashMap<String, u32>,
    counters: HashMap<([String; 2], u32, u32), u32>,
    files: HashMap<Identity, u32>,
    groups: HashMap<Identity, u32>,
}

/// Defines all that the events of `processes` may refer to, and gives each one's tokens.
pub fn write(
    analysis: &Analysis,
    processes: &[usize],
    locations: &Locations,
    out: &mut Lines,
) -> io::Result<Vec<Tokens>> {
    // The version of OTF whose records these are.
    out.word("DV1.c.5").text("", "salmon").end()?;
    out.text("DCR", concat!("Purlin ", env!("CARGO_PKG_VERSION"))).end()?;
    out.number("DTR", 1_000_000_000u64).end()?;
    for (key, name, meaning) in KEYS {
        out.number("DK", key as u64).number("Y", UINT64);
        out.text("NM", name).text("T", meaning).end()?;
    }
    locations.define(out)?;
    let mut definitions = Definitions {
        out,
        locations,
        source_files: HashMap::new(),
        sources: HashMap::new(),
        counter_groups: HashMap::new(),
        counters: HashMap::new(),
        files: HashMap::new(),
        groups: HashMap::new(),
    };
    for (host, members) in locations.by_host(analysis) {
        definitions.group(Identity::Host(host.clone()), |_| (host, members))?;
    }
    definitions.regions(analysis)?;
    processes.iter().map(|&number| definitions.of_process(analysis, number)).collect()
}

impl Definitions<'_> {
    fn regions(&mut self, analysis: &Analysis) -> io::Result<()> {
        let mut groups = HashMap::new();
        for (index, region) in analysis.regions().list.iter().enumerate() {
            let source = self.source(region.file.clone(), region.line)?;
            let (out, token) = (&mut *self.out, function(index));
            let group = intern(&mut groups, &region.group, |group| {
                out.number("DFG", group).text("NM", &region.group).end()
            })?;
            out.number("DF", token).number("G", group).text("NM", &region.name);
            out.optional("X", source).end()?;
            let kind: u32 = match region.role {
                Role::Barrier => 1,
                Role::OneToAll => 2,
                Role::AllToOne => 3,
                role if role.is_collective() => 4,
                _ => continue,
            };
            out.number("DCO", token).text("NM", &region.name).number("Y", kind).end()?;
        }
        Ok(())
    }

    fn of_process(&mut self, analysis: &Analysis, number: usize) -> io::Result<Tokens> {
        let (process, mut tokens) = (&analysis.run.processes[number], Tokens::default());
        for &node in process.nodes.keys() {
            if let Some(site) = analysis.sites.of(number, node) {
                tokens.sites.insert(node, self.source(site.file(), site.line())?);
            }
        }
        for (&id, counter) in &process.counters {
            tokens.counters.insert(id, self.counter(counter)?);
        }
        for (&id, (file, _)) in &process.files {
            let path = text::from_bytes(&file.path);
            let token = self.file(Identity::Named(path.clone()), POSIX_FILES, |_| path)?;
            tokens.files.insert(id, token);
        }
        for (&id, comm) in &process.communicators {
            tokens.comms.insert(id, self.communicator(process, comm)?);
        }
        for (&id, comm) in &process.user_comms {
            let (name, all) = (text::from_bytes(&comm.name), self.locations.all());
            let token = self.group(Identity::Named(name.clone()), |_| (name, all.collect()))?;
            tokens.user_comms.insert(id, token);
        }
        Ok(tokens)
    }

    /// 0 without a file and a line.
    fn source(&mut self, file: Option<Arc<str>>, line: Option<u32>) -> io::Result<u32> {
        let Some((name, line)) = file.zip(line) else { return Ok(0) };
        let file = intern(&mut self.source_files, name.clone(), |token| {
            self.out.number("DSF", token).text("NM", &name).end()
        })?;
        intern(&mut self.sources, (file, line), |token| {
            self.out.number("DS", token).number("F", file).number("LN", line).end()
        })
    }

    fn counter(&mut self, counter: &Counter) -> io::Result<u32> {
        const ACCUMULATED_SINCE_START: u32 = 0;
        const ABSOLUTE_UNTIL_NEXT: u32 = 1 | 12;
        let [name, unit, group] =
            [&counter.name, &counter.unit, &counter.group].map(|bytes| text::from_bytes(bytes));
        let group = intern(&mut self.counter_groups, group.clone(), |token| {
            self.out.number("DCG", token).text("NM", &group).end()
        })?;
        let scope =
            if counter.accumulating { ACCUMULATED_SINCE_START } else { ABSOLUTE_UNTIL_NEXT };
        let properties = scope
            | match counter.kind {
                ValueKind::Unsigned => 0,
                ValueKind::Signed => 32,
                ValueKind::Float => 256,
                ValueKind::Double => 288,
            };
        intern(&mut self.counters, ([name.clone(), unit.clone()], group, properties), |token| {
            self.out.number("DCNT", token).number("G", group).text("NM", &name);
            self.out.number("P", properties).text("U", &unit).end()
        })
    }

    fn file(
        &mut self,
        identity: Identity,
        group: u32,
        name: impl FnOnce(u32) -> String,
    ) -> io::Result<u32> {
        let out = &mut *self.out;
        if self.files.is_empty() {
            out.number("DFLG", POSIX_FILES).text("NM", "LIBC-I/O").end()?;
            out.number("DFLG", MPI_FILES).text("NM", "MPI-I/O").end()?;
            out.number("DFL", UNKNOWN_FILE).text("NM", "<none>").number("G", POSIX_FILES).end()?;
            self.files.insert(Identity::Named("<none>".into()), UNKNOWN_FILE);
        }
        intern(&mut self.files, identity, |token| {
            out.number("DFL", token).text("NM", &name(token)).number("G", group).end()
        })
    }

    fn group(
        &mut self,
        identity: Identity,
        describe: impl FnOnce(u32) -> (String, Vec<u32>),
    ) -> io::Result<u32> {
        intern(&mut self.groups, identity, |token| {
            let (name, members) = describe(token);
            self.out.number("DPG", token).word("M");
            for member in members {
                self.out.number("", member).word(",");
            }
            self.out.text("NM", &name).end()
        })
    }

    fn communicator(&mut self, process: &Process, comm: &Communicator) -> io::Result<u32> {
        let identity = Identity::Mpi { job: process.job, key: comm.key };
        if comm.kind == CommKind::File {
            return self.file(identity, MPI_FILES, |token| format!("MPI file {token}"));
        }
        let locations = self.locations;
        self.group(identity, |token| {
            let groups = [comm.group, comm.remote].map(|id| process.groups.get(&id));
            let ranks = groups.into_iter().flatten().flat_map(|group| group.ranks());
            let members = Vec::from_iter(ranks.filter_map(|it| locations.rank(process.job, it)));
            let is_predefined = comm.parent == 0 && groups[1].is_none();
            let world = process.rank.as_ref().map(|rank| rank.size as usize);
            let name = match comm.kind {
                CommKind::Window => format!("MPI Window {token}"),
                _ if is_predefined && Some(members.len()) == world => "MPI_COMM_WORLD".into(),
                _ => format!("MPI Communicator {token}"),
            };
            (name, members)
        })
    }
}
