//! Everything that events refer to, defined before the first is written.

use super::calls::Call;
use super::code::{self, Metrics};
use super::comms::{Comm, Comms};
use super::definitions::{Attribute, Definitions};
use super::encoding::paradigm;
use super::files::Files;
use super::survey::Survey;
use super::system::System;
use purlin_analysis::mpi::Sites;
use purlin_analysis::timeline::Timeline;
use purlin_analysis::{Analysis, text};
use purlin_format::annotations::CounterId;
use purlin_format::records::CommId;
use purlin_format::user::UserCommId;
use std::collections::BTreeMap;

/// More would not fit a chunk.
const MOST_ARGUMENTS: usize = 10_000;

pub struct Plan<'a> {
    pub timeline: Timeline<'a>,
    pub sites: &'a Sites,
    /// By a site's number.
    pub site_attributes: Vec<Vec<(Attribute, u64)>>,
    /// By region.
    pub calls: Vec<Call>,
    pub system: System,
    pub processes: Vec<ProcessPlan>,
}

/// One process's things, by OTF2's numbers.
pub struct ProcessPlan {
    pub survey: Survey,
    /// The program's name, then its arguments.
    pub command: Vec<u32>,
    pub comms: BTreeMap<CommId, Comm>,
    /// These have every location, so a rank is an index in [`System::locations`].
    pub user_comms: BTreeMap<UserCommId, u32>,
    /// Each with the type of its values.
    pub metrics: BTreeMap<CounterId, (u32, u8)>,
    /// The communicator of all its threads, if it creates any.
    pub all_threads: Option<u32>,
    /// The communicators of the survey's teams.
    pub teams: Vec<u32>,
    pub first_handle: u32,
}

impl<'a> Plan<'a> {
    pub fn define(analysis: &'a Analysis, surveys: Vec<Survey>, all: &mut Definitions) -> Self {
        let (run, mut system) = (&analysis.run, System::define(analysis, all));
        code::define_regions(analysis, all);
        let site_attributes = code::define_sites(analysis, all);

        // MPI_COMM_WORLD comes first.
        let (mut files, mut metrics, mut comms) =
            (Files::default(), Metrics::default(), Vec::new());
        for job in &analysis.jobs {
            let mut known = Comms::of(job, &system);
            comms.extend(job.members(run).iter().map(|one| known.define(one, &mut files, all)));
        }

        let (mut processes, mut by_name) = (Vec::new(), BTreeMap::new());
        for (((number, process), survey), comms) in analysis.processes().zip(surveys).zip(comms) {
            let (first, host) = (system.first_location[number], system.hosts[number]);
            let all_threads = survey.creates_threads.then(|| {
                let members = first..first + process.threads.len();
                system.define_team(all, "Threads", paradigm::PTHREAD, members)
            });
            let teams = survey.teams.members.iter().map(|threads| {
                let members = threads.iter().map(|thread| first + thread);
                system.define_team(all, "OpenMP team", paradigm::OPENMP, members)
            });
            let teams = teams.collect();
            let user_comms = process.user_comms.values().map(|comm| {
                let id = by_name.entry(&comm.name).or_insert_with(|| {
                    let (name, members) = (text::from_bytes(&comm.name), 0..system.locations.len());
                    system.define_team(all, &name, paradigm::USER, members)
                });
                (comm.id, *id)
            });
            let user_comms = user_comms.collect();
            let words = process.arguments().take(MOST_ARGUMENTS);
            processes.push(ProcessPlan {
                command: words.map(|word| all.string(&text::from_bytes(word))).collect(),
                metrics: metrics.define(process, all),
                first_handle: files.define_handles(all, process, host, &survey.handles.all),
                survey,
                comms,
                user_comms,
                all_threads,
                teams,
            });
        }
        Plan {
            timeline: Timeline::of(analysis),
            sites: &analysis.sites,
            site_attributes,
            calls: analysis.regions().list.iter().map(Call::of).collect(),
            system,
            processes,
        }
    }
}
