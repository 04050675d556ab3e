//! A trace's region in Purlin's terms.

use crate::layout::Writer;
use crate::otf2::encoding::{paradigm, role};
use crate::{Trace, mpi_names};
use purlin_format::records::{Paradigm, Region, Role};
use std::borrow::Cow;

/// EZTrace's regions by the starts of their names. The first that matches holds.
const EZTRACE: &[(&str, Paradigm, Role)] = &[
    ("EZTrace ", Paradigm::Measurement, Role::Other),
    ("OpenMP Parallel", Paradigm::OpenMp, Role::Parallel),
    ("OpenMP barrier", Paradigm::OpenMp, Role::ThreadBarrier),
    ("OpenMP implicit barrier", Paradigm::OpenMp, Role::ImplicitBarrier),
    ("OpenMP ", Paradigm::OpenMp, Role::Other),
    ("GOMP_", Paradigm::OpenMp, Role::Other),
    ("pthread_create", Paradigm::Pthread, Role::ThreadCreate),
    ("pthread_join", Paradigm::Pthread, Role::ThreadWait),
    ("pthread_", Paradigm::Pthread, Role::Other),
];

/// The region with this number in the trace, without an id. `None` if it is not defined.
pub fn describe(trace: &Trace, id: u32) -> Option<Region<'_>> {
    let (all, writer) = (&trace.definitions, trace.layout.writer);
    let defined = all.regions.get(&id)?;
    let mut name = Cow::Borrowed(all.text(defined.name));
    let is_vague = defined.paradigm == paradigm::UNKNOWN || writer == Writer::EzTrace;
    let mpi_name =
        mpi_names::c_name(&name).filter(|_| is_vague || defined.paradigm == paradigm::MPI);
    let by_name = EZTRACE.iter().find(|(start, ..)| name.starts_with(start.as_bytes()));
    let (mut paradigm, role) = match (mpi_name, by_name.filter(|_| writer == Writer::EzTrace)) {
        (Some(c_name), _) => {
            let role = mpi_names::role(&c_name);
            name = c_name.into_bytes().into();
            (Paradigm::Mpi, role)
        }
        (None, Some(&(_, paradigm, role))) => (paradigm, role),
        (None, None) => (paradigm_of(defined.paradigm, defined.role), role_of(defined.role)),
    };
    let group = match trace.layout.region_groups.get(&id) {
        _ if writer == Writer::Purlin => all.text(defined.description),
        Some(&name) if !all.text(name).is_empty() => all.text(name),
        _ => group_of(paradigm, defined.paradigm).as_bytes(),
    };
    if writer == Writer::Purlin && group == b"LIBC-EXEC" {
        paradigm = Paradigm::Process;
    }
    // For a library's functions, writers put its name in the file's place.
    let is_source = matches!(paradigm, Paradigm::User | Paradigm::Compiler | Paradigm::OpenMp);
    let has_file = writer != Writer::EzTrace && (is_source || defined.line > 0);
    Some(Region {
        name,
        group: group.into(),
        role,
        paradigm,
        file: if has_file { all.text(defined.file).into() } else { Cow::default() },
        line: if defined.line == u32::MAX { 0 } else { defined.line },
        ..Region::default()
    })
}

fn paradigm_of(paradigm: u8, role: u8) -> Paradigm {
    match (paradigm, role) {
        (paradigm::MPI, _) => Paradigm::Mpi,
        (_, role::FILE_IO | role::FILE_IO_METADATA) => Paradigm::Io,
        (paradigm::NONE, role::ALLOCATE..=role::REALLOCATE) => Paradigm::Heap,
        (paradigm::COMPILER | paradigm::SAMPLING, _) => Paradigm::Compiler,
        (paradigm::OPENMP, _) => Paradigm::OpenMp,
        (paradigm::PTHREAD, _) => Paradigm::Pthread,
        (paradigm::MEASUREMENT_SYSTEM, _) => Paradigm::Measurement,
        _ => Paradigm::User,
    }
}

fn role_of(role: u8) -> Role {
    match role {
        role::FUNCTION | role::WRAPPER => Role::Function,
        role::LOOP => Role::Loop,
        role::PARALLEL => Role::Parallel,
        role::CRITICAL => Role::Critical,
        role::CRITICAL_SBLOCK => Role::CriticalBody,
        role::BARRIER => Role::ThreadBarrier,
        role::IMPLICIT_BARRIER => Role::ImplicitBarrier,
        role::ORDERED => Role::Ordered,
        role::TASK | role::TASK_UNTIED => Role::Task,
        role::TASK_WAIT => Role::TaskWait,
        role::THREAD_CREATE => Role::ThreadCreate,
        role::THREAD_WAIT => Role::ThreadWait,
        role::FILE_IO => Role::FileData,
        role::FILE_IO_METADATA => Role::FileControl,
        _ => Role::Other,
    }
}

/// The group that Purlin's own recorder would give, or else the name of the trace's paradigm.
fn group_of(ours: Paradigm, theirs: u8) -> &'static str {
    match (ours, theirs) {
        (Paradigm::Mpi, _) => "MPI",
        (Paradigm::OpenMp, _) => "OMP",
        (Paradigm::Pthread, _) => "PTHREAD",
        (Paradigm::Io, _) => "LIBC-I/O",
        (Paradigm::Heap, _) => "LIBC-MALLOC",
        (Paradigm::Measurement, _) => "Measurement",
        (Paradigm::Compiler, _) | (_, paradigm::UNKNOWN | paradigm::USER | paradigm::NONE) => {
            "Application"
        }
        _ => paradigm::name(theirs).unwrap_or("Application"),
    }
}
