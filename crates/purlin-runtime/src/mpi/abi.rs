//! The constants of each family of MPI libraries.

use core::ffi::CStr;

/// A communicator, request or other handle, widened to a word.
pub type Handle = usize;
/// Room for any family's `MPI_Status`.
pub type Status = [u64; 4];

/// `MPI_UNDEFINED`, in every family.
pub const UNDEFINED: i32 = -32766;

/// What differs between the families.
#[derive(Clone, Copy)]
pub struct Abi {
    pub name: &'static str,
    /// Handles other than files are 32-bit integers.
    pub narrow_handles: bool,
    pub status_bytes: usize,
    /// The offset of `MPI_SOURCE` in a status. `MPI_TAG` follows.
    pub status_source: usize,
    pub status_ignore: usize,
    /// Whether completing an `MPI_Isendrecv` fills in the status. MPICH leaves stale values.
    pub exchange_sets_status: bool,
    pub in_place: usize,
    pub proc_null: i32,
    pub root: i32,
    pub error_truncate: i32,
    pub error_in_status: i32,
    /// `MPI_CART` and `MPI_GRAPH`.
    pub topologies: [i32; 2],
}

pub const OPEN_MPI: Abi = Abi {
    name: "Open MPI",
    narrow_handles: false,
    status_bytes: 24,
    status_source: 0,
    status_ignore: 0,
    exchange_sets_status: true,
    in_place: 1,
    proc_null: -2,
    root: -4,
    error_truncate: 15,
    error_in_status: 18,
    topologies: [1, 2],
};

pub const MPICH: Abi = Abi {
    name: "MPICH ABI",
    narrow_handles: true,
    status_bytes: 20,
    status_source: 8,
    status_ignore: 1,
    exchange_sets_status: false,
    in_place: usize::MAX,
    proc_null: -1,
    root: -3,
    error_truncate: 14,
    error_in_status: 17,
    topologies: [2, 1],
};

pub const STANDARD: Abi = Abi {
    name: "standard ABI",
    status_bytes: 32,
    exchange_sets_status: false,
    proc_null: -3,
    error_in_status: 19,
    topologies: [211, 212],
    ..OPEN_MPI
};

/// `MPI_COMM_WORLD`, `MPI_COMM_SELF`, `MPI_COMM_NULL`, `MPI_REQUEST_NULL`, `MPI_BYTE`, `MPI_NO_OP`.
type Predefined = [Handle; 6];
pub const MPICH_HANDLES: Predefined =
    [0x4400_0000, 0x4400_0001, 0x0400_0000, 0x2c00_0000, 0x4c00_010d, 0x5800_000e];
pub const STANDARD_HANDLES: Predefined = [0x101, 0x102, 0x100, 0x180, 0x247, 0x3d];
pub const OPEN_MPI_HANDLES: [&CStr; 6] = [
    c"ompi_mpi_comm_world",
    c"ompi_mpi_comm_self",
    c"ompi_mpi_comm_null",
    c"ompi_request_null",
    c"ompi_mpi_byte",
    c"ompi_mpi_op_no_op",
];
