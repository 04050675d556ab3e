//! The workload for the machine's own MPI: two ranks on this host, also as root or on one core.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use crate::commands::run::Run;
use crate::launch::executable;

const SOURCE: &str = include_str!("../../../demo/heat.c");
const TIME_LIMIT_S: &str = "120";

const OPEN_MPI: &str = "--allow-run-as-root --oversubscribe --bind-to none --host localhost:2 \
    --mca pml ob1 --mca osc ^ucx";

/// Texts of `mpirun --version`, the library that each stands for, and the options that keep its
/// ranks on shared memory and loopback. The first match counts.
const LAUNCHERS: [(&[&str], &str, [&str; 2]); 4] = [
    (
        &["(OpenRTE)", "(Open MPI) 3.", "(Open MPI) 4."],
        "Open MPI",
        [OPEN_MPI, "--mca btl self,vader --mca oob_tcp_if_include lo"],
    ),
    (&["Open MPI"], "Open MPI", [OPEN_MPI, "--mca btl self,sm"]),
    (
        &["Intel(R) MPI"],
        "Intel MPI",
        ["-bootstrap fork -hosts 127.0.0.1 -localhost 127.0.0.1", "-genv I_MPI_FABRICS shm"],
    ),
    (
        &["HYDRA"],
        "MPICH",
        [
            "-launcher fork -hosts 127.0.0.1 -localhost 127.0.0.1",
            "-genv UCX_TLS self,sm -genv FI_PROVIDER tcp -genv FI_TCP_IFACE lo",
        ],
    ),
];

/// A compiled workload, ready to start.
pub struct Job {
    pub library_name: &'static str,
    command: Vec<OsString>,
}

pub fn compiler() -> Option<PathBuf> {
    executable::find("mpicc")
}

/// Compiles the workload in `folder`, for the launcher that belongs to `compiler`.
pub fn prepare(compiler: &Path, folder: &Path) -> Result<Job> {
    let launcher = ["mpirun", "mpiexec"]
        .into_iter()
        .find_map(|name| executable::find(compiler.with_file_name(name)))
        .with_context(|| format!("there is no mpirun beside {}", compiler.display()))?;
    let version = output_of(Command::new(&launcher).arg("--version"))?;
    let (_, library_name, options) = LAUNCHERS
        .into_iter()
        .find(|(signs, ..)| signs.iter().any(|sign| version.contains(sign)))
        .with_context(|| format!("{} is not a launcher that it knows", launcher.display()))?;

    let (source, program) = (folder.join("heat.c"), folder.join("heat-mpi"));
    fs::write(&source, SOURCE)?;
    let mut compile = Command::new(compiler);
    output_of(compile.args(["-g", "-O2", "-std=c99", "-o"]).args([&program, &source]).arg("-lm"))?;

    let mut command = vec![launcher.into()];
    command.extend(options.iter().flat_map(|some| some.split_whitespace()).map(OsString::from));
    command.extend(["-n".into(), "2".into(), program.into()]);
    Ok(Job { library_name, command })
}

impl Job {
    /// Returns the run directory.
    pub fn measure(self, wanted: &Path) -> Result<PathBuf> {
        let args = super::run_args(wanted, self.command);
        let run = Run::prepare(&args)?;
        let mut command = run.command(&args)?;
        command.stdin(Stdio::null()).env("MPIEXEC_TIMEOUT", TIME_LIMIT_S);
        let status = run.wait(&mut run.start(command)?)?;
        ensure!(status.success(), "mpirun ended with {status}");
        Ok(run.directory)
    }
}

fn output_of(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {name}"))?;
    if !output.status.success() {
        bail!("{name} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
