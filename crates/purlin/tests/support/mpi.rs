//! The MPI libraries under test: how to compile for each, and how to launch on shared memory
//! and loopback.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use super::program::{Language, build};
use super::require_program;
use crate::words;

/// One installed MPI.
pub struct Mpi {
    pub name: &'static str,
    /// For C, C++ and Fortran, as far as the installation has them.
    pub compilers: Vec<PathBuf>,
    /// Added to every compilation.
    pub flags: Vec<OsString>,
    /// The launch command, up to `-n`.
    pub launcher: Vec<OsString>,
}

impl Mpi {
    /// Debian's Open MPI.
    pub fn open_mpi() -> Self {
        let tool = |name| require_program(name, "openmpi-bin libopenmpi-dev");
        let options = "--allow-run-as-root --oversubscribe --bind-to none --mca mpi_yield_when_idle 1 \
            --mca pml ob1 --mca btl self,vader --mca osc ^ucx --mca oob_tcp_if_include lo";
        let mut launcher = words![tool("mpirun.openmpi")];
        launcher.extend(options.split_whitespace().map(OsString::from));
        let compilers = ["mpicc.openmpi", "mpicxx.openmpi", "mpifort.openmpi"].map(tool).into();
        Self { name: "Open MPI", compilers, flags: Vec::new(), launcher }
    }

    /// Debian's MPICH.
    pub fn mpich() -> Self {
        let tool = |name| require_program(name, "mpich libmpich-dev");
        let options = "-genv UCX_TLS self,sm -launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1";
        let mut launcher = words![tool("mpirun.mpich")];
        launcher.extend(options.split_whitespace().map(OsString::from));
        let compilers = ["mpicc.mpich", "mpicxx.mpich", "mpifort.mpich"].map(tool).into();
        Self { name: "MPICH", compilers, flags: Vec::new(), launcher }
    }

    /// Both of Debian's MPIs.
    pub fn debian() -> [Self; 2] {
        [Self::open_mpi(), Self::mpich()]
    }

    /// Like [`super::compile`], against this MPI.
    pub fn compile(&self, name: &str, flags: &[&str]) -> PathBuf {
        let language = Language::of(name);
        // The MPI wrapper's own complaint about a missing compiler names no package.
        language.compiler();
        let flags = flags.iter().map(OsString::from).chain(self.flags.iter().cloned()).collect();
        build(self.compilers[language as usize].clone(), name, flags)
    }

    /// The command line that starts `ranks` copies of `program`. Push arguments onto it.
    pub fn launch(&self, ranks: usize, program: impl AsRef<OsStr>) -> Vec<OsString> {
        [self.launcher.clone(), words!["-n", ranks.to_string(), program]].concat()
    }
}
