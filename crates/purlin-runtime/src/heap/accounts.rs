//! What the threads of a process share: its stacks, its peak, and the list of their ledgers.

use super::blocks::STACK_LIMIT;
use super::ledger::{Ledger, MAX_FRAMES};
use super::peak::{Apart, Peak};
use crate::arch::thread_identity;
use crate::guest::KeepErrno;
use crate::guest::hash::{Map, hash_of};
use crate::guest::lock::{Lock, Once};
use crate::recorder::Process;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicU32, AtomicU64};
use purlin_format::heap::{HeapPeak, HeapStack, StackId};
use purlin_format::records::Frame;
use purlin_format::write::Cell;

/// Past this many stacks in a process, new ones keep [`FEW_FRAMES`]. Recursion could else make
/// them without end.
const MAX_FULL_STACKS: usize = 200_000;
pub const FEW_FRAMES: usize = 4;
/// How many ledgers a new thread tries before it makes its own.
const TRIES: usize = 8;

/// `None` inside: this process does not record.
static ACCOUNTS: Once<Option<Accounts>> = Once::new();
static OPENING: Lock<()> = Lock::new(());
/// It counts on in a forked child, whose inherited blocks thus have numbers that are not its own.
static LAST_STACK: AtomicU32 = AtomicU32::new(0);

pub struct Accounts {
    pub process: &'static Process,
    pub peak: Peak,
    /// Kept only for a trace's counter.
    pub live_bytes: Apart<AtomicU64>,
    /// The last stack number of the ancestors.
    pub inherited_stacks: u32,
    /// By a hash of their frames.
    stacks: Lock<Map<u64, StackId>>,
    owners: Lock<Owners>,
}

#[derive(Default)]
struct Owners {
    all: Vec<Owner>,
    next_to_try: usize,
}

struct Owner {
    identity: usize,
    tid: u32,
    ledger: usize,
}

impl Owner {
    fn has_ended(&self) -> bool {
        let _errno = KeepErrno::new();
        // SAFETY: signal 0 only asks whether the thread exists.
        unsafe {
            libc::syscall(libc::SYS_tgkill, purlin_format::system::pid(), self.tid, 0) != 0
                && *libc::__errno_location() == libc::ESRCH
        }
    }
}

impl Accounts {
    /// The first call in a process opens them.
    pub fn get() -> Option<&'static Self> {
        let open = || {
            let _opening = OPENING.lock();
            ACCOUNTS.get().unwrap_or_else(|| ACCOUNTS.set(Self::new()))
        };
        ACCOUNTS.get().unwrap_or_else(open).as_ref()
    }

    fn new() -> Option<Self> {
        let process = Process::start()?;
        let words = process.append_words(&HeapPeak { depth: MAX_FRAMES as u32 }, Cell::<1>::WORDS);
        Some(Self {
            process,
            peak: Peak::new(Cell::new(words?)?),
            live_bytes: Apart::default(),
            inherited_stacks: LAST_STACK.load(Relaxed),
            stacks: Lock::default(),
            owners: Lock::default(),
        })
    }

    /// # Safety
    /// Only for the one thread of a forked child.
    pub unsafe fn forget() {
        ACCOUNTS.forget();
        // SAFETY: no other thread runs.
        drop(unsafe { OPENING.seize() });
    }

    /// The address of a ledger for the calling thread: if possible, that of one that has ended.
    /// The C library frees after a thread's last destructor, so no thread can give its own back.
    pub fn ledger(&'static self) -> usize {
        let (identity, tid) = (thread_identity(), purlin_format::system::tid());
        let Owners { all, next_to_try } = &mut *self.owners.lock();
        let vacant = all.iter().position(|owner| owner.identity == identity).or_else(|| {
            (0..TRIES.min(all.len())).find_map(|_| {
                *next_to_try = (*next_to_try + 1) % all.len();
                all[*next_to_try].has_ended().then_some(*next_to_try)
            })
        });
        let ledger = match vacant {
            Some(index) => all.swap_remove(index).ledger,
            None => Box::into_raw(Box::new(Ledger::new(self))) as usize,
        };
        all.push(Owner { identity, tid, ledger });
        ledger
    }

    /// A stack's number; `Some(None)` if it is new, and there are too many for one so long.
    pub fn stack(&self, frames: &[Frame]) -> Option<Option<StackId>> {
        let (key, mut stacks) = (hash_of(frames), self.stacks.lock());
        if let Some(&id) = stacks.get(&key) {
            return Some(Some(id));
        }
        if stacks.len() >= MAX_FULL_STACKS && frames.len() > FEW_FRAMES {
            return Some(None);
        }
        let id =
            Some(StackId(LAST_STACK.fetch_add(1, Relaxed) + 1)).filter(|id| id.0 < STACK_LIMIT)?;
        self.process.try_append(&HeapStack { id, frames: frames.into() })?;
        stacks.insert(key, id);
        Some(Some(id))
    }
}
