//! What a region means to OTF2.

use super::encoding::{atomic, collective, paradigm, role};
use purlin_analysis::regions::Region;
use purlin_format::records::{Paradigm, Role};

/// What the events within a region leave unsaid, and its name tells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Call {
    Other,
    /// The time in which the program has switched recording off.
    TracingOff,
    /// An MPI call with this [`collective`] operation.
    Collective(u8),
    /// An [`atomic`] operation on a window.
    Atomic(u8),
    Lock,
    Unlock,
    /// Completes operations on a window, here and at their targets.
    Flush,
    /// Completes them only here.
    FlushLocal,
    SyncWindow,
    SyncFile,
    /// A read or write that all who have the file open make together.
    TransferTogether,
}

impl Call {
    pub fn of(region: &Region) -> Call {
        match (region.paradigm, &*region.name) {
            (Paradigm::Measurement, "tracing off") => Call::TracingOff,
            (Paradigm::Mpi, name) => Self::of_mpi(&name.to_ascii_lowercase(), region.role),
            _ => Call::Other,
        }
    }

    fn of_mpi(name: &str, role: Role) -> Call {
        let name = name.trim_start_matches("mpi_").trim_end_matches("_c").trim_end_matches("_init");
        // OTF2 has no operations among neighbours; their region's role tells them apart.
        let operation = name.trim_start_matches('i').trim_start_matches("neighbor_");
        let is_named = |number: &u8| {
            collective::name(*number).is_some_and(|name| name.eq_ignore_ascii_case(operation))
        };
        if let Some(operation) = (0..collective::CREATE_HANDLE).find(is_named) {
            return Call::Collective(operation);
        }
        match name {
            "win_fence" => Call::Collective(collective::BARRIER),
            "comm_free" | "comm_disconnect" | "win_free" | "file_close" => {
                Call::Collective(collective::DESTROY_HANDLE)
            }
            "win_allocate" | "win_allocate_shared" => {
                Call::Collective(collective::CREATE_HANDLE_AND_ALLOCATE)
            }
            "win_create" | "win_create_dynamic" | "file_open" => {
                Call::Collective(collective::CREATE_HANDLE)
            }
            "comm_set_info" => Call::Other,
            _ if role == Role::Communicator => Call::Collective(collective::CREATE_HANDLE),
            "accumulate" | "raccumulate" => Call::Atomic(atomic::ACCUMULATE),
            "get_accumulate" | "rget_accumulate" | "fetch_and_op" => {
                Call::Atomic(atomic::FETCH_AND_ACCUMULATE)
            }
            "compare_and_swap" => Call::Atomic(atomic::COMPARE_AND_SWAP),
            "win_lock" | "win_lock_all" => Call::Lock,
            "win_unlock" | "win_unlock_all" => Call::Unlock,
            "win_flush" | "win_flush_all" => Call::Flush,
            "win_flush_local" | "win_flush_local_all" | "win_complete" => Call::FlushLocal,
            "win_sync" => Call::SyncWindow,
            "file_sync" => Call::SyncFile,
            _ if role == Role::File && (name.contains("_all") || name.contains("_ordered")) => {
                Call::TransferTogether
            }
            _ => Call::Other,
        }
    }
}

pub fn paradigm_of(region: &Region) -> u8 {
    match region.paradigm {
        Paradigm::User => paradigm::USER,
        Paradigm::Mpi => paradigm::MPI,
        Paradigm::Compiler => paradigm::COMPILER,
        Paradigm::Pthread => paradigm::PTHREAD,
        Paradigm::OpenMp => paradigm::OPENMP,
        Paradigm::Measurement => paradigm::MEASUREMENT_SYSTEM,
        Paradigm::Process | Paradigm::Heap | Paradigm::Io => paradigm::NONE,
    }
}

pub fn role_of(region: &Region) -> u8 {
    let name = &*region.name;
    match region.role {
        _ if region.paradigm == Paradigm::Measurement => role::ARTIFICIAL,
        _ if region.paradigm == Paradigm::Heap => match name {
            _ if name.contains("free") || name.contains("delete") => role::DEALLOCATE,
            _ if name.contains("realloc") => role::REALLOCATE,
            _ => role::ALLOCATE,
        },
        Role::Other if region.paradigm == Paradigm::User => role::CODE,
        Role::Other | Role::Function | Role::Completion => role::FUNCTION,
        Role::Startup | Role::Shutdown | Role::Local => role::FUNCTION,
        Role::ProcessCreate | Role::ProcessWait | Role::Exec => role::WRAPPER,
        Role::Lock | Role::Condition => role::WRAPPER,
        Role::PointToPoint => role::POINT2POINT,
        Role::Barrier | Role::ThreadBarrier => role::BARRIER,
        Role::OneToAll => role::COLL_ONE2ALL,
        Role::AllToOne => role::COLL_ALL2ONE,
        Role::AllToAll => role::COLL_ALL2ALL,
        Role::Scan | Role::Neighbours | Role::Communicator => role::COLL_OTHER,
        Role::OneSided => role::RMA,
        Role::File if name.contains("read") || name.contains("write") => role::FILE_IO,
        Role::FileData => role::FILE_IO,
        Role::File | Role::FileControl => role::FILE_IO_METADATA,
        Role::Loop => role::LOOP,
        Role::ThreadCreate => role::THREAD_CREATE,
        Role::ThreadWait => role::THREAD_WAIT,
        Role::Parallel => role::PARALLEL,
        Role::ImplicitBarrier => role::IMPLICIT_BARRIER,
        Role::Critical => role::CRITICAL,
        Role::CriticalBody => role::CRITICAL_SBLOCK,
        Role::Task => role::TASK,
        Role::TaskWait => role::TASK_WAIT,
        Role::Ordered => role::ORDERED,
    }
}
