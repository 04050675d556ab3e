//! The MPI library in this process: which family it is of, and the questions put to it.

use super::abi::*;
use crate::guest::KeepErrno;
use crate::guest::hash::spread;
use crate::guest::loader::{Scope, with_object_at};
use crate::guest::lock::Once;
use alloc::vec;
use alloc::vec::Vec;
use core::mem::transmute;
use core::ops::Range;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

/// A function of the library whose arguments are words, or none if the library lacks it.
#[derive(Clone, Copy)]
struct Query(Option<usize>);

impl Query {
    /// # Safety
    /// The arguments must be valid for the function.
    #[inline(always)]
    unsafe fn ask<const N: usize>(self, arguments: [usize; N]) -> Option<()> {
        type W = usize;
        let a = |index: usize| arguments.get(index).copied().unwrap_or(0);
        let _own = crate::guest::OwnCall::new();
        // SAFETY: a callee ignores extra arguments, and the upper half of an `int`.
        let code = unsafe {
            match N {
                ..=2 => transmute::<W, unsafe extern "C" fn(W, W) -> i32>(self.0?)(a(0), a(1)),
                _ => {
                    let function =
                        transmute::<W, unsafe extern "C" fn(W, W, W, W, W, W, W) -> i32>(self.0?);
                    function(a(0), a(1), a(2), a(3), a(4), a(5), a(6))
                }
            }
        };
        (code == 0).then_some(())
    }

    /// Asks about one thing, and gives what the function stores through its second argument.
    ///
    /// # Safety
    /// As for [`Self::ask`]; the answer must fit in `T`.
    #[inline(always)]
    unsafe fn about<T: Default>(self, subject: usize) -> Option<T> {
        let mut answer = T::default();
        // SAFETY: the caller vouches for it.
        unsafe { self.ask([subject, out(&mut answer)]) }.map(|()| answer)
    }
}

/// The argument through which MPI writes to `place`.
pub(super) fn out<T: ?Sized>(place: &mut T) -> usize {
    (&raw mut *place).expose_provenance()
}

macro_rules! queries {
    ($($field:ident: $($name:literal)|+,)*) => {
        struct Queries { $($field: Query,)* }

        impl Queries {
            fn find(scope: &Scope) -> Self {
                Self { $($field: Query([$($name),+].iter().find_map(|name| scope.find(name))),)* }
            }
        }
    };
}

queries! {
    type_size: c"PMPI_Type_size_c" | c"PMPI_Type_size_x",
    received: c"PMPI_Get_count_c" | c"PMPI_Get_elements_x",
    received_few: c"PMPI_Get_count",
    cancelled: c"PMPI_Test_cancelled",
    error_class: c"PMPI_Error_class",
    is_inter: c"PMPI_Comm_test_inter",
    group: c"PMPI_Comm_group",
    remote_group: c"PMPI_Comm_remote_group",
    session_group: c"PMPI_Group_from_session_pset",
    group_size: c"PMPI_Group_size",
    group_rank: c"PMPI_Group_rank",
    translate: c"PMPI_Group_translate_ranks",
    group_free: c"PMPI_Group_free",
    topology: c"PMPI_Topo_test",
    dimensions: c"PMPI_Cartdim_get",
    shift: c"PMPI_Cart_shift",
    graph_degree: c"PMPI_Graph_neighbors_count",
    degrees: c"PMPI_Dist_graph_neighbors_count",
    neighbours: c"PMPI_Dist_graph_neighbors",
}

/// The library. Its methods take only handles that the library has just accepted or returned.
pub struct Library {
    pub abi: Abi,
    pub world: Handle,
    pub comm_self: Handle,
    pub comm_null: Handle,
    pub request_null: Handle,
    pub no_op: Handle,
    pub byte: Handle,
    /// Where the handles of predefined datatypes lie, and no others.
    predefined_types: [Range<Handle>; 2],
    /// Its `PMPI_Init`, which tells it from another library in the same process.
    pub identity: usize,
    queries: Queries,
}

/// Each holds a handle times 256, plus its type's size.
static TYPE_SIZES: [AtomicU64; 64] = [const { AtomicU64::new(0) }; _];

static LIBRARY: Once<Library> = Once::new();

impl Library {
    #[inline(always)]
    pub fn get() -> Option<&'static Self> {
        LIBRARY.get()
    }

    /// Recognises the library that defines this `PMPI_Init`, unless one is known already.
    pub fn detect(identity: usize) -> Option<&'static Self> {
        if let Some(known) = Self::get() {
            return Some(known);
        }
        let scope = Scope::of_library_at(identity)?;
        let (mut major, mut minor) = (0i32, 0i32);
        // SAFETY: it may be called at any time, and stores two integers. The classic libraries
        // of MPICH 5 and Intel have it too, and answer -1.
        unsafe {
            Query(scope.find(c"PMPI_Abi_get_version")).ask([out(&mut major), out(&mut minor)])
        };
        let (abi, handles, predefined_types) = if major >= 1 {
            (STANDARD, STANDARD_HANDLES, [0x200..0x400, 0..0])
        } else if scope.find(OPEN_MPI_HANDLES[0]).is_some() {
            // The executable may hold copies of these objects, and then those are the handles.
            let address = |name| Scope::GLOBAL.find(name).or_else(|| scope.find(name)).unwrap_or(0);
            // SAFETY: it has no preconditions.
            let executable = unsafe { libc::getauxval(libc::AT_PHDR) } as usize;
            let span = |within| with_object_at(within, |object| object.span()).unwrap_or(0..0);
            (OPEN_MPI, OPEN_MPI_HANDLES.map(address), [identity, executable].map(span))
        } else {
            scope.find(c"MPIR_Dup_fn")?;
            (MPICH, MPICH_HANDLES, [0x4c00_0000..0x4d00_0000, 0..0])
        };
        let [world, comm_self, comm_null, request_null, byte, no_op] = handles;
        let queries = Queries::find(&scope);
        scope.pin();
        Some(LIBRARY.set(Self {
            abi,
            world,
            comm_self,
            comm_null,
            request_null,
            no_op,
            byte,
            predefined_types,
            identity,
            queries,
        }))
    }

    /// The bytes of `count` elements. With none, the type need not be valid.
    #[inline(always)]
    pub fn bytes(&self, count: u64, datatype: Handle) -> u64 {
        if count == 0 {
            return 0;
        }
        let known = TYPE_SIZES[spread(datatype, TYPE_SIZES.len())].load(Relaxed);
        let size = known.wrapping_sub((datatype as u64) << 8);
        count.wrapping_mul(if (1..256).contains(&size) { size } else { self.type_size(datatype) })
    }

    #[inline(never)]
    fn type_size(&self, datatype: Handle) -> u64 {
        // SAFETY: see the type's comment.
        let size =
            unsafe { self.queries.type_size.about::<i64>(datatype) }.unwrap_or(0).max(0) as u64;
        // Only a predefined type can be remembered: another's handle may be freed and reused.
        let predefined = self.predefined_types.iter().any(|range| range.contains(&datatype));
        if predefined && size < 256 {
            TYPE_SIZES[spread(datatype, TYPE_SIZES.len())]
                .store((datatype as u64) << 8 | size, Relaxed);
        }
        size
    }

    /// The bytes of the receive whose status is at this address.
    pub fn received_bytes(&self, status: usize) -> u64 {
        // The plain form is the fastest, and says when the number does not fit.
        let mut small = UNDEFINED;
        // SAFETY: the library has just filled the status in.
        unsafe { self.queries.received_few.ask([status, self.byte, out(&mut small)]) };
        if small >= 0 {
            return small as u64;
        }
        let mut bytes = 0i64;
        // SAFETY: the library has just filled the status in.
        unsafe { self.queries.received.ask([status, self.byte, out(&mut bytes)]) };
        bytes.max(0) as u64
    }

    pub fn was_cancelled(&self, status: usize) -> bool {
        // SAFETY: the library has just filled the status in.
        unsafe { self.queries.cancelled.about::<i32>(status) }.is_some_and(|flag| flag != 0)
    }

    /// Whether a call that failed with `code` may still have consumed messages.
    #[cold]
    pub fn failed_after_matching(&self, code: i32) -> bool {
        // SAFETY: the library has just returned this code.
        let class = unsafe { self.queries.error_class.about::<i32>(code as usize) };
        class.is_some_and(|class| {
            [self.abi.error_truncate, self.abi.error_in_status].contains(&class)
        })
    }

    /// A communicator's group, and its remote group if it has one.
    pub fn groups(&self, comm: Handle) -> Option<(Group<'_>, Option<Group<'_>>)> {
        let queries = &self.queries;
        // SAFETY: see the type's comment.
        unsafe {
            let local = Group(self, queries.group.about(comm)?);
            match queries.is_inter.about::<i32>(comm)? {
                0 => Some((local, None)),
                _ => Some((local, Some(Group(self, queries.remote_group.about(comm)?)))),
            }
        }
    }

    /// All processes of the job, through a session.
    pub fn session_world(&self, session: Handle) -> Option<Group<'_>> {
        let mut group = 0;
        // SAFETY: the session is open, and every session has this process set.
        unsafe {
            self.queries.session_group.ask([
                session,
                c"mpi://WORLD".as_ptr().expose_provenance(),
                out(&mut group),
            ])
        }?;
        Some(Group(self, group))
    }

    /// For each source, and each destination, of a communicator's topology: whether it is a process.
    pub fn neighbours(&self, comm: Handle, rank: u32) -> Option<[Vec<bool>; 2]> {
        let (_errno, queries) = (KeepErrno::new(), &self.queries);
        let real = |ranks: &[i32]| {
            ranks.iter().map(|&rank| rank != self.abi.proc_null).collect::<Vec<_>>()
        };
        let length = |count: i32| count.max(0) as usize;
        // SAFETY: a neighbourhood collective has just succeeded on it; arrays have the stated lengths.
        unsafe {
            let [cartesian, graph] = self.abi.topologies;
            let topology: i32 = queries.topology.about(comm)?;
            if topology == cartesian {
                let mut ranks = vec![0i32; 2 * length(queries.dimensions.about(comm)?)];
                for (dimension, [before, after]) in ranks.as_chunks_mut().0.iter_mut().enumerate() {
                    queries.shift.ask([comm, dimension, 1, out(before), out(after)])?;
                }
                return Some([real(&ranks), real(&ranks)]);
            }
            let [mut inward, mut outward, mut weighted] = [0i32; 3];
            if topology == graph {
                queries.graph_degree.ask([comm, rank as usize, out(&mut inward)])?;
                return Some([vec![true; length(inward)], vec![true; length(inward)]]);
            }
            queries.degrees.ask([comm, out(&mut inward), out(&mut outward), out(&mut weighted)])?;
            let (inward, outward) = (length(inward), length(outward));
            let [mut sources, mut targets, mut weights] =
                [(); 3].map(|()| vec![0i32; inward.max(outward) + 1]);
            let [from, to, weights] =
                [&mut sources, &mut targets, &mut weights].map(|list| out(&mut list[..]));
            queries.neighbours.ask([comm, inward, from, weights, outward, to, weights])?;
            Some([real(&sources[..inward]), real(&targets[..outward])])
        }
    }
}

/// A group that we asked for, and free again.
pub struct Group<'a>(&'a Library, Handle);

impl Group<'_> {
    pub fn size(&self) -> Option<u32> {
        // SAFETY: the group is ours.
        unsafe { self.0.queries.group_size.about::<i32>(self.1) }?.try_into().ok()
    }

    pub fn rank(&self) -> Option<u32> {
        // SAFETY: the group is ours.
        unsafe { self.0.queries.group_rank.about::<i32>(self.1) }?.try_into().ok()
    }

    /// Each member's rank in `other`, or [`UNDEFINED`].
    pub fn ranks_in(&self, other: &Self) -> Option<Vec<i32>> {
        let mut ranks: Vec<i32> = (0..self.size()? as i32).collect();
        let mut translated = vec![UNDEFINED; ranks.len()];
        // SAFETY: both groups are ours, and both arrays have the stated length.
        unsafe {
            self.0.queries.translate.ask([
                self.1,
                ranks.len(),
                out(&mut ranks[..]),
                other.1,
                out(&mut translated[..]),
            ])
        }?;
        Some(translated)
    }
}

impl Drop for Group<'_> {
    fn drop(&mut self) {
        // SAFETY: the group is ours.
        unsafe { self.0.queries.group_free.ask([out(&mut self.1)]) };
    }
}
