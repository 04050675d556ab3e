//! The memory in which a run's processes on one host share their last levels and their bursts.
//!
//! It is a System V segment that is marked for removal at once, so it goes with its last user,
//! however that ends. Its maker appends a line about it to a file in the run directory, and
//! everybody takes the first of that file's segments which still exists.

use crate::arch::PAGE;
use crate::guest::hash::hash_of;
use crate::guest::message::describe;
use crate::guest::{BlockSignals, KeepErrno, environment};
use crate::recorder::Process;
use crate::sampler::checked;
use alloc::format;
use alloc::string::String;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicU64};
use purlin_caches::{LastLevel, Machine, Schedule};
use purlin_format::caches::Geometry;
use purlin_format::{Errno, directory, system};
use rustix::fs::OFlags;
use rustix::mm::{MapFlags, ProtFlags};

/// How launchers tell a rank the number of ranks on its host. Slurm's may go on: `4(x2),3`.
const LOCAL_SIZES: [&str; 5] = [
    "OMPI_COMM_WORLD_LOCAL_SIZE",
    "MPI_LOCALNRANKS",
    "MV2_COMM_WORLD_LOCAL_SIZE",
    "PALS_LOCAL_SIZE",
    "SLURM_STEP_TASKS_PER_NODE",
];

/// The first page.
#[repr(C)]
struct Head {
    /// Tells the segment from a later one with the same id.
    key: AtomicU64,
    schedule: Schedule,
}

pub struct Shared {
    pub geometry: Geometry,
    pub schedule: &'static Schedule,
    /// Why the last level is not shared as it should be.
    pub doubt: Option<String>,
    machine: Machine,
    /// The geometry, with this process's part of the last level.
    part: Geometry,
    last_levels: &'static [AtomicU32],
}

impl Shared {
    pub fn join(process: &Process, machine: Machine, geometry: Geometry) -> Option<Self> {
        let (_errno, _signals) = (KeepErrno::new(), BlockSignals::new());
        let words = |geometry: &Geometry| machine.last_levels() * LastLevel::words(geometry);
        let name = format!("caches.{:016x}", hash_of(&(system::boot_id(), geometry)));
        let list = directory::join(&process.directory, &name);
        let (mut part, mut doubt) = (geometry, None);
        let address = match find_or_make(&list, PAGE + 4 * words(&geometry)) {
            Ok(address) => address,
            Err(why) => {
                let ranks = local_ranks().div_ceil(machine.last_levels() as u64).max(1);
                let last = if part.has_l3() { &mut part.l3 } else { &mut part.l2 };
                last.bytes /= ranks;
                doubt = process.launched.is_some().then(|| {
                    format!(
                        "the ranks cannot share the model's last level ({why}), so each has \
                         1/{ranks} of it"
                    )
                });
                private_memory(PAGE + 4 * words(&part))?
            }
        };
        // SAFETY: this much is mapped for good, and aligned. It holds only atomic numbers.
        let (head, last_levels) = unsafe {
            let start = (address + PAGE) as *const AtomicU32;
            (&*(address as *const Head), core::slice::from_raw_parts(start, words(&part)))
        };
        Some(Self { geometry, schedule: &head.schedule, doubt, machine, part, last_levels })
    }

    pub fn last_level(&self, cpu: usize, space: u64) -> Option<LastLevel<'static>> {
        let start = self.machine.last_level_of(cpu) * LastLevel::words(&self.part);
        LastLevel::new(&self.part, self.last_levels.get(start..)?, space)
    }
}

fn local_ranks() -> u64 {
    let text = LOCAL_SIZES.into_iter().find_map(environment::get).unwrap_or_default();
    text.split(|byte| !byte.is_ascii_digit()).next().and_then(system::number).unwrap_or(1)
}

fn private_memory(bytes: usize) -> Option<usize> {
    let (nowhere, protection) = (core::ptr::null_mut(), ProtFlags::READ | ProtFlags::WRITE);
    // SAFETY: the kernel picks an address that is not in use.
    let mapped =
        unsafe { rustix::mm::mmap_anonymous(nowhere, bytes, protection, MapFlags::PRIVATE) };
    mapped.ok().map(|address| address as usize)
}

fn find_or_make(list: &[u8], bytes: usize) -> Result<usize, String> {
    let namespace = rustix::fs::stat(c"/proc/self/ns/ipc").map_or(0, |stat| stat.st_ino);
    if let Some(found) = find(list, bytes, namespace)? {
        return Ok(found.keep());
    }
    let key = hash_of((system::pid(), system::wall()));
    let (id, made) =
        Segment::make(bytes).map_err(|error| format!("shmget: {}", describe(error)))?;
    made.head().key.store(key, Relaxed);
    let line = format!("{namespace} {id} {} {key}\n", system::pid());
    append(list, line.as_bytes()).map_err(describe)?;
    // Another rank may have made one at the same time, and have come first.
    Ok(find(list, bytes, namespace)?.unwrap_or(made).keep())
}

fn append(path: &[u8], line: &[u8]) -> Result<(), Errno> {
    let file = system::open(path, OFlags::WRONLY | OFlags::CREATE | OFlags::APPEND)?;
    system::check_size_limit(rustix::fs::fstat(&file)?.st_size as u64 + line.len() as u64)?;
    rustix::io::write(&file, line).map(drop)
}

fn find(list: &[u8], bytes: usize, own_namespace: u64) -> Result<Option<Segment>, String> {
    for line in system::read(list).unwrap_or_default().split(|&byte| byte == b'\n') {
        let mut numbers = line.split(|&byte| byte == b' ').map(system::number::<u64>);
        let [Some(namespace), Some(id), Some(maker), Some(key)] =
            core::array::from_fn(|_| numbers.next().flatten())
        else {
            continue;
        };
        if namespace != own_namespace {
            return Err("they are in different IPC namespaces".into());
        }
        if Segment::is_like(id, bytes, maker)
            && let Ok(segment) = Segment::attach(id)
            && segment.head().key.load(Relaxed) == key
        {
            return Ok(Some(segment));
        }
    }
    Ok(None)
}

/// The address of an attached segment of more than a page.
struct Segment(usize);

impl Segment {
    fn make(bytes: usize) -> Result<(u64, Self), Errno> {
        let flags = libc::IPC_CREAT | libc::SHM_NORESERVE | 0o600;
        // SAFETY: neither call takes a pointer, and the segment is new.
        unsafe {
            let id = checked(libc::syscall(libc::SYS_shmget, libc::IPC_PRIVATE, bytes, flags))?;
            let attached = Self::attach(id as u64);
            libc::syscall(libc::SYS_shmctl, id, libc::IPC_RMID, 0usize);
            Ok((id as u64, attached?))
        }
    }

    /// Asked before attaching: the id may be another program's by now.
    fn is_like(id: u64, bytes: usize, maker: u64) -> bool {
        // SAFETY: zeros are a valid `shmid_ds`, which has the kernel's layout.
        unsafe {
            let mut facts: libc::shmid_ds = core::mem::zeroed();
            libc::syscall(libc::SYS_shmctl, id, libc::IPC_STAT, &raw mut facts) == 0
                && facts.shm_segsz == bytes
                // A maker in another namespace of process ids shows as 0.
                && [maker, 0].contains(&(facts.shm_cpid as u64))
        }
    }

    fn attach(id: u64) -> Result<Self, Errno> {
        // SAFETY: the kernel picks an address that is not in use.
        checked(unsafe { libc::syscall(libc::SYS_shmat, id, 0usize, 0) }).map(Self)
    }

    fn head(&self) -> &Head {
        // SAFETY: the page is mapped while `self` lives, and any bytes are a valid head.
        unsafe { &*(self.0 as *const Head) }
    }

    fn keep(self) -> usize {
        core::mem::ManuallyDrop::new(self).0
    }
}

impl Drop for Segment {
    fn drop(&mut self) {
        // SAFETY: nothing refers to this attachment any more.
        unsafe { libc::syscall(libc::SYS_shmdt, self.0) };
    }
}
