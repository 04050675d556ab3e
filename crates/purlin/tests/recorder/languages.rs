//! C++, the three Fortran bindings and mpi4py: each call once, at the caller's own line.

use std::ffi::OsString;

use super::expected::check_program;
use super::timeline::Timeline;
use crate::support::{Mpi, Scratch, pypi, require_file, source};
use crate::words;

on_both_mpis!(cxx, fortran_include_file, fortran_module, fortran_2008_module);

pub fn cxx(mpi: &Mpi) {
    check_program(mpi, 2, "classes.cc", &[]);
}

fn fortran(mpi: &Mpi, binding: &str) {
    check_program(mpi, 2, "bindings.F90", &[binding, "-ffree-line-length-none"]);
}

fn fortran_include_file(mpi: &Mpi) {
    // mpif.h declares no interfaces, so buffers of different types look like a mistake.
    fortran(mpi, "-fallow-argument-mismatch");
}

fn fortran_module(mpi: &Mpi) {
    fortran(mpi, "-DUSE_MPI");
}

fn fortran_2008_module(mpi: &Mpi) {
    fortran(mpi, "-DUSE_MPI_F08");
}

/// `python` is the command that starts the interpreter, and `vendor` the MPI that it must load.
pub fn mpi4py(mpi: &Mpi, python: &[OsString], vendor: &str) {
    let scratch = Scratch::new();
    let mut command = mpi.launch(2, "env");
    command.extend([python, &[source("with_mpi4py.py").into()]].concat());
    let run = scratch.measure(&["--trace"], command);
    assert_eq!(run.output.stdout, format!("ok {vendor}\n"), "{}", run.output);
    let sites = run.table("mpi-sites");
    for (call, calls, bytes) in [
        ("MPI_Init_thread", 2, 0),
        ("MPI_Ssend", 7, 560),
        ("MPI_Recv", 7, 0),
        ("MPI_Comm_split", 2, 0),
        ("MPI_Isend", 2, 32),
        ("MPI_Waitall", 2, 0),
        ("MPI_Allreduce", 6, 480),
        ("MPI_Finalize", 2, 0),
    ] {
        // mpi4py prefers the large-count forms where they exist.
        let rows = sites.filter(|row| row.text("call").trim_end_matches("_c") == call);
        assert_eq!(
            (rows.sum("calls"), rows.sum("bytes_sent")),
            (calls, bytes),
            "{call}: {sites:?}"
        );
    }
    Timeline::read(&run.directory).assert_whole(&run);
    for process in purlin_format::read::Run::open(&run.directory).unwrap().processes {
        for frame in process.nodes.values().filter_map(|node| node.frames.first()) {
            let module = String::from_utf8_lossy(&process.modules[&frame.module].path);
            assert!(module.contains("python"), "a call is credited to {module}");
        }
    }
}

#[test]
fn debians_mpi4py_on_open_mpi() {
    require_file("/usr/lib/python3/dist-packages/mpi4py", "python3-mpi4py");
    mpi4py(&Mpi::open_mpi(), &["/usr/bin/python3".into()], "Open MPI");
}

/// The wheel probes for symbols to learn which MPI it has, and must not be misled by ours.
#[test]
fn mpi4py_wheel_on_open_mpi() {
    mpi4py(&Mpi::open_mpi(), &[pypi("mpi4py").join("bin/python").into()], "Open MPI");
}

#[test]
fn mpi4py_wheel_on_mpich() {
    // Debian renames the library that the wheel is linked to.
    let links = Scratch::new();
    let library = require_file("/usr/lib/x86_64-linux-gnu/libmpich.so.12", "libmpich12");
    std::os::unix::fs::symlink(library, links.join("libmpi.so.12")).unwrap();
    let path = format!("LD_LIBRARY_PATH={}", links.path().display());
    let python = words![path, "MPI4PY_LIBMPI=libmpi.so.12", pypi("mpi4py").join("bin/python")];
    mpi4py(&Mpi::mpich(), &python, "MPICH");
}
