//! The user's MPI library, loaded at run time, as the link between the processes of an analysis.
#![allow(unsafe_code)]

mod find;

pub use find::VARIABLE;

use std::ffi::{CStr, c_void};

use anyhow::{Context, Result, ensure};
use purlin_analysis::team::Link;

/// A count is an `int`.
const PIECE_BYTES: usize = 1 << 30;
const TAG: usize = 0;
const SETTLING: std::time::Duration = std::time::Duration::from_millis(250);

/// A callee ignores extra arguments, and the upper half of an `int`.
type Function = unsafe extern "C" fn(usize, usize, usize, usize, usize, usize, usize) -> i32;

/// A library that stays loaded.
#[derive(Clone, Copy)]
struct Library(*mut c_void);

impl Library {
    fn open(name: &CStr) -> Result<Self, String> {
        // SAFETY: it is a C string. The library's plug-ins look for its symbols, so they are global.
        let handle = unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL) };
        if handle.is_null() {
            // SAFETY: after a failure it gives a C string.
            return Err(unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy().into());
        }
        Ok(Self(handle))
    }

    fn address(self, name: &CStr) -> Option<usize> {
        // SAFETY: the handle is open, and the name is a C string.
        let address = unsafe { libc::dlsym(self.0, name.as_ptr()) };
        (!address.is_null()).then(|| address.expose_provenance())
    }

    fn function(self, name: &CStr) -> Result<Function> {
        let address = self.address(name).with_context(|| format!("it has no {name:?}"))?;
        // SAFETY: MPI's functions take only integers and pointers, and return an `int`.
        Ok(unsafe { std::mem::transmute::<usize, Function>(address) })
    }

    /// `MPI_COMM_WORLD`, `MPI_BYTE` and `MPI_STATUS_IGNORE`, which each ABI defines its own way.
    fn constants(self) -> [usize; 3] {
        let open_mpi = self.address(c"ompi_mpi_comm_world").zip(self.address(c"ompi_mpi_byte"));
        match open_mpi {
            Some((world, byte)) => [world, byte, 0],
            None if self.has_standard_abi() => [0x101, 0x247, 0],
            None => [0x4400_0000, 0x4c00_010d, 1],
        }
    }

    fn has_standard_abi(self) -> bool {
        let mut version = [-1i32; 2];
        if let Ok(function) = self.function(c"MPI_Abi_get_version") {
            // SAFETY: it may be called at any time, and stores two integers.
            unsafe { call(function, &version.each_mut().map(out)) };
        }
        version[0] > 0
    }
}

/// # Safety
/// The arguments must be valid for the function.
unsafe fn call(function: Function, arguments: &[usize]) -> i32 {
    let a = |index: usize| arguments.get(index).copied().unwrap_or(0);
    // SAFETY: the caller vouches for it.
    unsafe { function(a(0), a(1), a(2), a(3), a(4), a(5), a(6)) }
}

fn out<T: ?Sized>(place: &mut T) -> usize {
    (&raw mut *place).expose_provenance()
}

/// `MPI_COMM_WORLD`. An error within MPI ends the job, by MPI's default.
pub struct World {
    comm: usize,
    byte: usize,
    no_status: usize,
    rank: u32,
    size: u32,
    send: Function,
    receive: Function,
    probe: Function,
    barrier: Function,
    finalize: Function,
}

impl World {
    /// Starts MPI in a process that a launcher has made one of `size`. Call it only once.
    pub fn join(size: Option<u32>) -> Result<World> {
        let (library, name) = find::library()?;
        let world = World::start(library).with_context(|| format!("cannot use {name}"))?;
        let found = world.size;
        if size.is_some_and(|size| size != found) {
            world.leave();
            anyhow::bail!("{name} does not belong to this launcher");
        }
        Ok(world)
    }

    fn start(library: Library) -> Result<World> {
        let [comm, byte, no_status] = library.constants();
        let mut world = World {
            comm,
            byte,
            no_status,
            rank: 0,
            size: 0,
            send: library.function(c"MPI_Send")?,
            receive: library.function(c"MPI_Recv")?,
            probe: library.function(c"MPI_Iprobe")?,
            barrier: library.function(c"MPI_Barrier")?,
            finalize: library.function(c"MPI_Finalize")?,
        };
        let [init, rank, size] =
            [c"MPI_Init_thread", c"MPI_Comm_rank", c"MPI_Comm_size"].map(|it| library.function(it));
        // Only this thread calls MPI. The standard ABI has another number for that.
        let funneled = if library.has_standard_abi() { 1024 } else { 1 };
        // SAFETY: these are their arguments in C, and MPI is started first.
        unsafe {
            let code = call(init?, &[0, 0, funneled, out(&mut 0i32)]);
            ensure!(code == 0, "MPI_Init_thread failed with error {code}");
            call(rank?, &[comm, out(&mut world.rank)]);
            call(size?, &[comm, out(&mut world.size)]);
        }
        Ok(world)
    }

    /// Ends MPI. After a panic this is left out, so that the launcher ends the others.
    pub fn leave(self) {
        // SAFETY: MPI is running, and every rank gets here.
        unsafe { call(self.barrier, &[self.comm]) };
        // Over TCP, MPICH 4.0 hangs if one rank finalizes while another is still in a call.
        std::thread::sleep(SETTLING);
        // SAFETY: MPI is running, and nothing can use it after this.
        unsafe { call(self.finalize, &[]) };
    }

    fn fill(&self, from: usize, bytes: &mut [u8]) {
        let (count, address) = (bytes.len(), out(bytes));
        // SAFETY: the buffer has that many bytes.
        unsafe {
            call(self.receive, &[address, count, self.byte, from, TAG, self.comm, self.no_status])
        };
    }
}

impl Link for World {
    fn member(&self) -> usize {
        self.rank as usize
    }

    fn size(&self) -> usize {
        self.size as usize
    }

    fn send(&self, to: usize, message: &[u8]) {
        let length = message.len().to_le_bytes();
        for piece in [&length[..]].into_iter().chain(message.chunks(PIECE_BYTES)) {
            let address = piece.as_ptr().expose_provenance();
            // SAFETY: the buffer has that many bytes, and is only read.
            unsafe { call(self.send, &[address, piece.len(), self.byte, to, TAG, self.comm]) };
        }
    }

    fn receive(&self, from: usize) -> Vec<u8> {
        let mut length = 0usize.to_le_bytes();
        self.fill(from, &mut length);
        let mut message = vec![0; usize::from_le_bytes(length)];
        message.chunks_mut(PIECE_BYTES).for_each(|piece| self.fill(from, piece));
        message
    }

    fn has_mail(&self, from: usize) -> bool {
        let mut flag = 0i32;
        // SAFETY: it stores an integer.
        unsafe { call(self.probe, &[from, TAG, self.comm, out(&mut flag), self.no_status]) };
        flag != 0
    }
}
