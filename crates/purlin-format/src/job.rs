//! Recognising launchers, and the job and rank that they gave a process.

use crate::options::Environment;
use crate::system::{self, Task, base_name, number};
use alloc::format;
use alloc::vec::Vec;

const LAUNCHERS: &[&str] = &[
    "aprun",
    "hydra_bstrap_proxy",
    "hydra_pmi_proxy",
    "ibrun",
    "jsrun",
    "lrun",
    "mpiexec",
    "mpirun",
    "mpirun_rsh",
    "mpispawn",
    "orted",
    "orterun",
    "oshrun",
    "palsd",
    "prte",
    "prted",
    "prterun",
    "prun",
    "slurmstepd",
    "srun",
];

/// Whether a program starts ranks, going by its name: `mpirun`, `mpiexec.hydra`, `srun`, ...
pub fn is_launcher(path: &[u8]) -> bool {
    let name = base_name(path);
    LAUNCHERS.iter().any(|launcher| match name.strip_prefix(launcher.as_bytes()) {
        Some([]) => true,
        // Distributions add the library's name: mpirun.openmpi, mpiexec-mpich.
        Some([b'.' | b'-', ..]) => matches!(*launcher, "mpirun" | "mpiexec"),
        _ => false,
    })
}

/// A process's place in a launched job.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launched {
    /// The same in all ranks of the job, and in no job that runs beside it.
    pub key: Vec<u8>,
    /// The rank.
    pub rank: u32,
    /// The number of ranks, if the launcher says.
    pub size: Option<u32>,
}

struct Convention {
    /// Present only under this launcher.
    sign: &'static str,
    rank: &'static str,
    size: &'static str,
    key: &'static [&'static str],
}

const fn convention(
    [sign, rank, size]: [&'static str; 3],
    key: &'static [&'static str],
) -> Convention {
    Convention { sign, rank, size, key }
}

/// Inner launchers first: an `mpirun` within a Slurm step hands Slurm's variables on.
const CONVENTIONS: &[Convention] = &[
    convention(
        ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"],
        // Open MPI 4's namespace has only 16 bits that vary.
        &["PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"],
    ),
    convention(["MPI_LOCALRANKID", "PMI_RANK", "PMI_SIZE"], &["I_MPI_HYDRA_UUID"]),
    convention(["MPI_LOCALRANKID", "PMI_ID", "PMI_SIZE"], &["I_MPI_HYDRA_UUID"]),
    convention(["PALS_APID", "PALS_RANKID", "PMI_SIZE"], &["PALS_APID"]),
    convention(["FLUX_JOB_ID", "FLUX_TASK_RANK", "FLUX_JOB_SIZE"], &["FLUX_JOB_ID"]),
    convention(["MPIRUN_ID", "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"], &["MPIRUN_ID"]),
    convention(["PMIX_NAMESPACE", "JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE"], &["PMIX_NAMESPACE"]),
    convention(["PMIX_NAMESPACE", "PMIX_RANK", "SLURM_STEP_NUM_TASKS"], &["PMIX_NAMESPACE"]),
    // The sign is absent from a batch script, which has SLURM_PROCID but is no rank.
    convention(
        ["SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS"],
        &["SLURM_JOB_ID", "SLURM_STEP_ID"],
    ),
    convention(["PMI_RANK", "PMI_RANK", "PMI_SIZE"], &["PMI_JOBID"]),
];

impl Launched {
    /// What the launcher of this process, or of an ancestor, says; `None` without one.
    pub fn detect(environment: &impl Environment) -> Option<Self> {
        CONVENTIONS.iter().find_map(|convention| {
            environment(convention.sign)?;
            let rank = number(&environment(convention.rank)?)?;
            let parts: Vec<_> =
                convention.key.iter().filter_map(|name| environment(name)).collect();
            let key = if parts.is_empty() { key_from_ancestors() } else { parts.join(&b'/') };
            let size = environment(convention.size).and_then(|size| number(&size));
            Some(Self { key, rank, size })
        })
    }
}

/// Hydra names the job only on its proxies' command lines. Failing that, the nearest
/// launcher, or else the parent, stands for the job on this host.
fn key_from_ancestors() -> Vec<u8> {
    let parent = Task::of("self").unwrap_or_default().parent;
    let mut launcher = None;
    let mut pid = parent;
    while let Some(task) = Task::of(pid) {
        let command = system::read(format!("/proc/{pid}/cmdline").as_bytes()).unwrap_or_default();
        let words = || command.split(|&byte| byte == 0);
        if words().next().is_some_and(is_launcher) {
            let after = |flag: &str| words().skip_while(|word| *word != flag.as_bytes()).nth(1);
            if let Some(address) = after("--control-port") {
                return [b"hydra", address, after("--pgid").unwrap_or_default()].join(&b'/');
            }
            launcher.get_or_insert(pid);
        } else if launcher.is_some() {
            break;
        }
        pid = task.parent;
    }
    key_of_process(launcher.unwrap_or(parent))
}

/// A key for the job that one process on this host makes up.
pub fn key_of_process(pid: u32) -> Vec<u8> {
    let started = Task::of(pid).unwrap_or_default().started;
    [system::host(), format!("{pid}/{started}").into_bytes()].join(&b'/')
}
