//! `VT_TIMESYNC`, the one communication of our own. It needs no recorder, because a rank whose
//! recording has failed must still answer the others.

use super::abi::Handle;
use super::library::{Library, out};
use crate::guest::KeepErrno;
use crate::guest::loader::{Scope, definition};
use core::ffi::CStr;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use purlin_format::system;
use purlin_format::user::TimeSync;

const ROUND_TRIPS: usize = 10;

static ROUNDS: AtomicU32 = AtomicU32::new(0);

/// A callee ignores extra arguments, and the upper half of an `int`.
type Function = unsafe extern "C" fn(usize, usize, usize, usize, usize, usize, usize) -> i32;

/// # Safety
/// The arguments must be valid for the function at `address`.
unsafe fn call(address: usize, arguments: &[usize]) -> Option<()> {
    let a = |index: usize| arguments.get(index).copied().unwrap_or(0);
    // SAFETY: the caller vouches for it.
    let code = unsafe {
        core::mem::transmute::<usize, Function>(address)(a(0), a(1), a(2), a(3), a(4), a(5), a(6))
    };
    (code == 0).then_some(())
}

/// An MPI library between `MPI_Init` and `MPI_Finalize`.
pub struct World {
    library: &'static Library,
    scope: Scope,
}

impl World {
    pub fn find() -> Option<Self> {
        let _errno = KeepErrno::new();
        let library = Library::get().or_else(|| Library::detect(definition(c"PMPI_Init", 0)?.0))?;
        let world = Self { library, scope: Scope::of_library_at(library.identity)? };
        let (mut started, mut ended) = (0i32, 0i32);
        // SAFETY: both may be called at any time, and store an integer.
        unsafe {
            world.call(c"PMPI_Initialized", &[out(&mut started)])?;
            world.call(c"PMPI_Finalized", &[out(&mut ended)])?;
        }
        (started != 0 && ended == 0).then_some(world)
    }

    /// # Safety
    /// As for [`call`].
    unsafe fn call(&self, name: &CStr, arguments: &[usize]) -> Option<()> {
        // SAFETY: the caller vouches for it.
        unsafe { call(self.scope.find(name)?, arguments) }
    }

    /// Every rank reads its parent's clock, in a binomial tree below rank 0. Collective.
    pub fn compare_clocks(&self) -> Option<TimeSync> {
        let _errno = KeepErrno::new();
        let (mut comm, mut rank, mut size) = (0, 0u32, 0u32);
        // SAFETY: MPI is running, and the communicator is ours. A duplicate would run the
        // program's attribute callbacks.
        unsafe {
            self.call(c"PMPI_Comm_rank", &[self.library.world, out(&mut rank)])?;
            self.call(c"PMPI_Comm_size", &[self.library.world, out(&mut size)])?;
            self.call(c"PMPI_Comm_split", &[self.library.world, 0, 0, out(&mut comm)])?;
            let reading = self.exchange(comm, rank, size);
            self.call(c"PMPI_Comm_free", &[out(&mut comm)]);
            reading
        }
    }

    fn exchange(&self, comm: Handle, rank: u32, size: u32) -> Option<TimeSync> {
        let round = ROUNDS.fetch_add(1, Relaxed) + 1;
        let (send, receive) = (self.scope.find(c"PMPI_Send")?, self.scope.find(c"PMPI_Recv")?);
        let (byte, no_status) = (self.library.byte, self.library.abi.status_ignore);
        let transfer = |function, peer: u32, mut word: u64| {
            // SAFETY: the buffer has 8 bytes, and the peer is in the communicator.
            unsafe { call(function, &[out(&mut word), 8, byte, peer as usize, 0, comm, no_status]) }
                .map(|()| word)
        };
        let peer = rank & rank.wrapping_sub(1);
        let ask = |_| {
            let asked = system::monotonic();
            transfer(send, peer, 0)?;
            let answer = transfer(receive, peer, 0)?;
            Some(TimeSync { round, peer, asked, answer, answered: system::monotonic() })
        };
        let trips = if rank == 0 { 0 } else { ROUND_TRIPS };
        let fastest = (0..trips).filter_map(ask).min_by_key(|trip| trip.answered - trip.asked);
        // The child with the most descendants first.
        let children = (0..rank.trailing_zeros().min(31)).rev().map(|bit| rank + (1 << bit));
        for child in children.filter(|&child| child < size) {
            for _ in 0..ROUND_TRIPS {
                transfer(receive, child, 0)?;
                transfer(send, child, system::monotonic())?;
            }
        }
        fastest
    }
}
