//! The numbers of records, and of their fields' choices.

macro_rules! numbers {
    ($($(#[$doc:meta])* $module:ident: $type:ty { $($name:ident = $value:expr,)* })*) => {$(
        $(#[$doc])*
        #[allow(missing_docs)]
        pub mod $module {
            $(pub const $name: $type = $value;)*

            /// The name of the first constant with this value.
            pub fn name(value: $type) -> Option<&'static str> {
                let names: &[($type, &str)] = &[$(($name, stringify!($name)),)*];
                names.iter().find(|named| named.0 == value).map(|named| named.1)
            }
        }
    )*};
}

/// Whether this event gives its fields' length. The oldest of those that are one number do not.
#[inline(always)]
pub const fn has_length(number: u8) -> bool {
    use event::*;
    !matches!(
        number,
        ENTER
            | LEAVE
            | MPI_ISEND_COMPLETE
            | MPI_IRECV_REQUEST
            | MPI_REQUEST_TEST
            | MPI_REQUEST_CANCELLED
            | OMP_FORK
            | OMP_TASK_CREATE
            | OMP_TASK_SWITCH
            | OMP_TASK_COMPLETE
    )
}

numbers! {
    /// What frames records. The last two occur only among events.
    frame: u8 {
        END_OF_CHUNK = 0, END_OF_BUFFER = 1, END_OF_FILE = 2, CHUNK = 3, TIMESTAMP = 5,
        ATTRIBUTES = 6,
    }
    /// Event records.
    event: u8 {
        BUFFER_FLUSH = 10, MEASUREMENT_ON_OFF = 11, ENTER = 12, LEAVE = 13, MPI_SEND = 14,
        MPI_ISEND = 15, MPI_ISEND_COMPLETE = 16, MPI_IRECV_REQUEST = 17, MPI_RECV = 18,
        MPI_IRECV = 19, MPI_REQUEST_TEST = 20, MPI_REQUEST_CANCELLED = 21,
        MPI_COLLECTIVE_BEGIN = 22, MPI_COLLECTIVE_END = 23, OMP_FORK = 24, OMP_JOIN = 25,
        OMP_ACQUIRE_LOCK = 26, OMP_RELEASE_LOCK = 27, OMP_TASK_CREATE = 28, OMP_TASK_SWITCH = 29,
        OMP_TASK_COMPLETE = 30, METRIC = 31, PARAMETER_STRING = 32, PARAMETER_INT = 33,
        PARAMETER_UNSIGNED_INT = 34, RMA_WIN_CREATE = 35, RMA_WIN_DESTROY = 36,
        RMA_COLLECTIVE_BEGIN = 37, RMA_COLLECTIVE_END = 38, RMA_GROUP_SYNC = 39,
        RMA_REQUEST_LOCK = 40, RMA_ACQUIRE_LOCK = 41, RMA_TRY_LOCK = 42, RMA_RELEASE_LOCK = 43,
        RMA_SYNC = 44, RMA_WAIT_CHANGE = 45, RMA_PUT = 46, RMA_GET = 47, RMA_ATOMIC = 48,
        RMA_OP_COMPLETE_BLOCKING = 49, RMA_OP_COMPLETE_NON_BLOCKING = 50, RMA_OP_TEST = 51,
        RMA_OP_COMPLETE_REMOTE = 52, THREAD_FORK = 53, THREAD_JOIN = 54, THREAD_TEAM_BEGIN = 55,
        THREAD_TEAM_END = 56, THREAD_ACQUIRE_LOCK = 57, THREAD_RELEASE_LOCK = 58,
        THREAD_TASK_CREATE = 59, THREAD_TASK_SWITCH = 60, THREAD_TASK_COMPLETE = 61,
        THREAD_CREATE = 62, THREAD_BEGIN = 63, THREAD_WAIT = 64, THREAD_END = 65,
        CALLING_CONTEXT_ENTER = 66, CALLING_CONTEXT_LEAVE = 67, CALLING_CONTEXT_SAMPLE = 68,
        IO_CREATE_HANDLE = 69, IO_DESTROY_HANDLE = 70, IO_DUPLICATE_HANDLE = 71, IO_SEEK = 72,
        IO_CHANGE_STATUS_FLAGS = 73, IO_DELETE_FILE = 74, IO_OPERATION_BEGIN = 75,
        IO_OPERATION_TEST = 76, IO_OPERATION_ISSUED = 77, IO_OPERATION_COMPLETE = 78,
        IO_OPERATION_CANCELLED = 79, IO_ACQUIRE_LOCK = 80, IO_RELEASE_LOCK = 81, IO_TRY_LOCK = 82,
        PROGRAM_BEGIN = 83, PROGRAM_END = 84, NON_BLOCKING_COLLECTIVE_REQUEST = 85,
        NON_BLOCKING_COLLECTIVE_COMPLETE = 86, COMM_CREATE = 87, COMM_DESTROY = 88,
    }
    /// Definition records. From 10 on they may be local too.
    definition: u8 {
        CLOCK_PROPERTIES = 5, PARADIGM = 6, PARADIGM_PROPERTY = 7, IO_PARADIGM = 8, STRING = 10,
        ATTRIBUTE = 11, SYSTEM_TREE_NODE = 12, LOCATION_GROUP = 13, LOCATION = 14, REGION = 15,
        CALLSITE = 16, CALLPATH = 17, GROUP = 18, METRIC_MEMBER = 19, METRIC_CLASS = 20,
        METRIC_INSTANCE = 21, COMM = 22, PARAMETER = 23, RMA_WIN = 24, METRIC_CLASS_RECORDER = 25,
        SYSTEM_TREE_NODE_PROPERTY = 26, SYSTEM_TREE_NODE_DOMAIN = 27, LOCATION_GROUP_PROPERTY = 28,
        LOCATION_PROPERTY = 29, CART_DIMENSION = 30, CART_TOPOLOGY = 31, CART_COORDINATE = 32,
        SOURCE_CODE_LOCATION = 33, CALLING_CONTEXT = 34, CALLING_CONTEXT_PROPERTY = 35,
        INTERRUPT_GENERATOR = 36, IO_FILE_PROPERTY = 37, IO_REGULAR_FILE = 38, IO_DIRECTORY = 39,
        IO_HANDLE = 40, IO_PRE_CREATED_HANDLE_STATE = 41, CALLPATH_PARAMETER = 42, INTER_COMM = 43,
    }
    /// Records that only a location's definitions have.
    local: u8 {
        MAPPING_TABLE = 5, CLOCK_OFFSET = 6,
    }
    /// Records of the marker file.
    marker: u8 {
        DEFINITION = 5, MARKER = 6,
    }
    /// How grave a marker is.
    severity: u8 {
        NONE = 0, LOW = 1, MEDIUM = 2, HIGH = 3,
    }
    /// What a marker applies to.
    marker_scope: u8 {
        GLOBAL = 0, LOCATION = 1, LOCATION_GROUP = 2, SYSTEM_TREE_NODE = 3, GROUP = 4, COMM = 5,
    }
    /// Types of values.
    kind: u8 {
        NONE = 0, UINT8 = 1, UINT16 = 2, UINT32 = 3, UINT64 = 4, INT8 = 5, INT16 = 6, INT32 = 7,
        INT64 = 8, FLOAT = 9, DOUBLE = 10, STRING = 11, ATTRIBUTE = 12, LOCATION = 13, REGION = 14,
        GROUP = 15, METRIC = 16, COMM = 17, PARAMETER = 18, RMA_WIN = 19, SOURCE_CODE_LOCATION = 20,
        CALLING_CONTEXT = 21, INTERRUPT_GENERATOR = 22, IO_FILE = 23, IO_HANDLE = 24,
        LOCATION_GROUP = 25,
    }
    /// What a mapping table maps.
    mapping: u8 {
        STRING = 0, ATTRIBUTE = 1, LOCATION = 2, REGION = 3, GROUP = 4, METRIC = 5, COMM = 6,
        PARAMETER = 7, RMA_WIN = 8, SOURCE_CODE_LOCATION = 9, CALLING_CONTEXT = 10,
        INTERRUPT_GENERATOR = 11, IO_FILE = 12, IO_HANDLE = 13, LOCATION_GROUP = 14,
    }
    /// Where a region or a group comes from.
    paradigm: u8 {
        UNKNOWN = 0, USER = 1, COMPILER = 2, OPENMP = 3, MPI = 4, CUDA = 5, MEASUREMENT_SYSTEM = 6,
        PTHREAD = 7, HMPP = 8, OMPSS = 9, HARDWARE = 10, GASPI = 11, UPC = 12, SHMEM = 13,
        WINTHREAD = 14, QTTHREAD = 15, ACETHREAD = 16, TBBTHREAD = 17, OPENACC = 18, OPENCL = 19,
        MTAPI = 20, SAMPLING = 21, NONE = 22, HIP = 23, KOKKOS = 24,
    }
    /// How a paradigm runs in parallel.
    paradigm_class: u8 {
        PROCESS = 0, THREAD_FORK_JOIN = 1, THREAD_CREATE_WAIT = 2, ACCELERATOR = 3,
    }
    /// What a region does.
    role: u8 {
        UNKNOWN = 0, FUNCTION = 1, WRAPPER = 2, LOOP = 3, CODE = 4, PARALLEL = 5, SECTIONS = 6,
        SECTION = 7, WORKSHARE = 8, SINGLE = 9, SINGLE_SBLOCK = 10, MASTER = 11, CRITICAL = 12,
        CRITICAL_SBLOCK = 13, ATOMIC = 14, BARRIER = 15, IMPLICIT_BARRIER = 16, FLUSH = 17,
        ORDERED = 18, ORDERED_SBLOCK = 19, TASK = 20, TASK_CREATE = 21, TASK_WAIT = 22,
        COLL_ONE2ALL = 23, COLL_ALL2ONE = 24, COLL_ALL2ALL = 25, COLL_OTHER = 26, FILE_IO = 27,
        POINT2POINT = 28, RMA = 29, DATA_TRANSFER = 30, ARTIFICIAL = 31, THREAD_CREATE = 32,
        THREAD_WAIT = 33, TASK_UNTIED = 34, ALLOCATE = 35, DEALLOCATE = 36, REALLOCATE = 37,
        FILE_IO_METADATA = 38,
    }
    /// What the members of a group are.
    group: u8 {
        UNKNOWN = 0, LOCATIONS = 1, REGIONS = 2, METRIC = 3, COMM_LOCATIONS = 4, COMM_GROUP = 5,
        COMM_SELF = 6,
    }
    /// `GLOBAL_MEMBERS`: events give ranks in the paradigm, not in the group.
    group_flag: u32 {
        NONE = 0, GLOBAL_MEMBERS = 1,
    }
    /// Types of locations.
    location: u8 {
        UNKNOWN = 0, CPU_THREAD = 1, ACCELERATOR_STREAM = 2, METRIC = 3,
    }
    /// Types of groups of locations.
    location_group: u8 {
        UNKNOWN = 0, PROCESS = 1, ACCELERATOR = 2,
    }
    /// What a node of the system tree is.
    domain: u8 {
        MACHINE = 0, SHARED_MEMORY = 1,
    }
    /// Whether events are recorded.
    measurement: u8 {
        ON = 1, OFF = 2,
    }
    /// Collective operations.
    collective: u8 {
        BARRIER = 0, BCAST = 1, GATHER = 2, GATHERV = 3, SCATTER = 4, SCATTERV = 5, ALLGATHER = 6,
        ALLGATHERV = 7, ALLTOALL = 8, ALLTOALLV = 9, ALLTOALLW = 10, ALLREDUCE = 11, REDUCE = 12,
        REDUCE_SCATTER = 13, SCAN = 14, EXSCAN = 15, REDUCE_SCATTER_BLOCK = 16, CREATE_HANDLE = 17,
        DESTROY_HANDLE = 18, ALLOCATE = 19, DEALLOCATE = 20, CREATE_HANDLE_AND_ALLOCATE = 21,
        DESTROY_HANDLE_AND_DEALLOCATE = 22,
    }
    /// Roots that are no rank. The last two occur on intercommunicators.
    root: u32 {
        NONE = u32::MAX, SELF = u32::MAX - 1, THIS_GROUP = u32::MAX - 2,
    }
    /// What a call on a window synchronises.
    sync_level: u32 {
        NONE = 0, PROCESS = 1, MEMORY = 2,
    }
    /// Atomic operations on a window.
    atomic: u8 {
        ACCUMULATE = 0, INCREMENT = 1, TEST_AND_SET = 2, COMPARE_AND_SWAP = 3, SWAP = 4,
        FETCH_AND_ADD = 5, FETCH_AND_INCREMENT = 6, FETCH_AND_ACCUMULATE = 7,
    }
    /// Where a metric's values come from.
    metric_type: u8 {
        OTHER = 0, PAPI = 1, RUSAGE = 2, USER = 3,
    }
    /// A metric's mode: one of the first three, plus the time that a value holds for.
    metric_mode: u8 {
        ACCUMULATED = 0, ABSOLUTE = 1, RELATIVE = 2, START = 0, POINT = 16, LAST = 32, NEXT = 48,
    }
    /// Operations on a file.
    io_mode: u8 {
        READ = 0, WRITE = 1, FLUSH = 2,
    }
    /// How they are done.
    io_flag: u32 {
        NONE = 0, NON_BLOCKING = 1, COLLECTIVE = 2,
    }
    /// What a file is opened for.
    io_access: u8 {
        READ_ONLY = 0, WRITE_ONLY = 1, READ_WRITE = 2, EXECUTE_ONLY = 3, SEARCH_ONLY = 4,
    }
    /// A handle's flags.
    io_status: u32 {
        NONE = 0, CLOSE_ON_EXEC = 1, APPEND = 2, NON_BLOCKING = 4, ASYNC = 8, SYNC = 16,
        DATA_SYNC = 32, AVOID_CACHING = 64, NO_ACCESS_TIME = 128, DELETE_ON_CLOSE = 256,
    }
}
