//! What is known of one rank at one moment.

use crate::findings::{Source, wording};
use crate::mpi::Site;
use crate::text::signal_name;
use purlin_format::live::{Ending, Endpoint};
use purlin_format::records::Role;
use std::sync::Arc;

/// A shorter wait says nothing.
pub const LEAST_WAIT_S: f64 = 0.5;

pub struct RankState {
    pub rank: u32,
    pub world_size: u32,
    pub process: usize,
    pub life: Life,
    pub doing: Doing,
    /// It will never take part again, and did not just die with the rest of its job.
    pub is_gone: bool,
    /// A thread outside MPI may yet make the call that ends a wait.
    pub has_free_thread: bool,
    /// It may wait for processes of other jobs.
    pub knows_strangers: bool,
    /// It has posted receives that go on while it is in another call.
    pub posts_receives: bool,
    /// How long its nonblocking transfers might take.
    pub transfers_s: f64,
    /// More messages were sent to it than its finished receives can have taken.
    pub has_unreceived: bool,
    /// When it last ran, in seconds since the run's start, if a suspension may have caught it in
    /// a call that would have returned.
    pub last_ran_s: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    Running,
    /// By a signal or a debugger.
    Stopped,
    /// On another host, without an ending.
    Elsewhere,
    Ended(Ending),
}

pub enum Doing {
    /// One for each thread that is in MPI; never empty.
    Calls(Vec<Call>),
    /// Its MPI calls come and go.
    Busy(Arc<Site>),
    /// Its latest calls are tests and probes that do not block.
    Polling(Arc<Site>),
    Outside {
        last_call: Option<Arc<Site>>,
        /// Such as `in solve (cg.c:12)`.
        place: Option<String>,
    },
    /// It has left `MPI_Finalize`, or it has ended and never used MPI.
    Finished,
    /// Recording has stopped.
    Unrecorded,
}

pub struct Call {
    pub site: Arc<Site>,
    pub need: Need,
    /// When it began, in seconds since the run's start.
    pub entered_s: f64,
    pub waited_s: f64,
    /// Whether it may have waited for longer.
    pub at_least: bool,
    /// Whether its rank has begun a call since the earlier look, or there was no such look.
    pub is_fresh: bool,
}

/// What would let a call return.
pub enum Need {
    Unknown,
    /// One of these at least is still missing; the likeliest first. Never empty.
    Messages(Vec<Message>),
    Collective(Meeting),
}

#[derive(Clone, Copy)]
pub struct Message {
    pub endpoint: Endpoint,
    /// False if nothing is known of the request.
    pub is_known: bool,
    /// For a receive from one rank: how many messages that has sent to this one.
    pub sent: u64,
}

/// One collective operation, as one rank called it.
pub struct Meeting {
    /// The communicator.
    pub key: u64,
    pub sequence: u64,
    pub root: Option<u32>,
    pub members: Arc<Members>,
}

/// The processes of a communicator, for one collective function.
pub struct Members {
    /// Each one's world rank, and how many calls of the function it has finished on communicators
    /// of about this size. Ascending.
    pub finished: Vec<(u32, u64)>,
    /// Whether it is an intercommunicator, or holds processes of another job.
    pub is_bridge: bool,
}

impl Life {
    pub fn is_alive(self) -> bool {
        matches!(self, Life::Running | Life::Stopped)
    }
}

impl RankState {
    pub fn calls(&self) -> &[Call] {
        match &self.doing {
            Doing::Calls(calls) => calls,
            _ => &[],
        }
    }

    /// What has become of it, unless it just runs.
    pub fn fate(&self) -> Option<String> {
        let has_aborted = self.calls().iter().any(|call| &*call.site.call == "MPI_Abort");
        let is_finished = matches!(self.doing, Doing::Finished);
        Some(match self.life {
            _ if has_aborted => "aborted".into(),
            Life::Running | Life::Elsewhere | Life::Ended(Ending::Running) => return None,
            Life::Stopped => "stopped by a signal or a debugger".into(),
            Life::Ended(Ending::Exit(status)) if is_finished || !self.calls().is_empty() => {
                format!("exited with status {status}")
            }
            Life::Ended(Ending::Exit(status)) => {
                format!("exited with status {status} without MPI_Finalize")
            }
            Life::Ended(Ending::Signal(signal)) => {
                format!("killed by signal {signal}{}", signal_name(signal))
            }
            Life::Ended(Ending::Exec) => "replaced by another program".into(),
            Life::Ended(Ending::Unknown) => "killed or crashed".into(),
        })
    }
}

impl Call {
    pub fn messages(&self) -> &[Message] {
        match &self.need {
            Need::Messages(messages) => messages,
            _ => &[],
        }
    }

    /// Whether the call moves its own data, whose size is known only once it returns.
    pub fn is_point_to_point(&self) -> bool {
        self.site.role == Role::PointToPoint
    }

    pub fn is_finalize(&self) -> bool {
        &*self.site.call == "MPI_Finalize"
    }
}

/// `MPI_Recv (ring.c:12)`.
pub fn call_at(site: &Site) -> String {
    wording::call_at(&site.call, &Source::from(site))
}

/// A function's name, the same for its form with large counts.
pub fn plain_name(call: &str) -> &str {
    call.strip_suffix("_c").unwrap_or(call)
}

/// Whether the function only begins an operation, or prepares one.
pub fn is_nonblocking(call: &str) -> bool {
    let call = plain_name(call);
    call.starts_with("MPI_I") && !call.starts_with("MPI_Init") && !call.starts_with("MPI_Inter")
        || call.starts_with("MPI_Start")
        || call.starts_with("MPI_Comm_idup")
        || call.starts_with("MPI_File_i")
        || call.ends_with("_init")
        || call == "MPI_Bsend"
}
