//! A host that has the translator simulate the kernels, in this very process.

use purlin_format::work::Counter;
use purlin_translate::{
    Access, Code, Consumer, Functions, Host, Mode, Region, Simulation, start, through,
};
use rustix::mm::{MapFlags, MprotectFlags, ProtFlags};
use std::ops::Range;
use std::sync::Mutex;

pub const DATA: usize = 0x1000_0000;

pub type Kernel = unsafe extern "C" fn(usize);

unsafe extern "C" {
    pub fn kernels_start(_: usize);
    fn kernels_end(_: usize);
    fn run_and_drain(_: usize);
}

struct Seen {
    accesses: Vec<Access>,
    counters: Vec<Counter<'static>>,
    /// The address of the first count.
    counts: usize,
}

static SEEN: Mutex<Seen> =
    Mutex::new(Seen { accesses: Vec::new(), counters: Vec::new(), counts: 0 });

struct Watcher;

impl Consumer for Watcher {
    fn wants_burst(&self) -> bool {
        true
    }
    fn begin_burst(&mut self) {}
    fn consume(&mut self, accesses: &[Access]) {
        SEEN.lock().unwrap().accesses.extend(accesses);
    }
    fn goes_on(&mut self) -> bool {
        true
    }
    fn end_burst(&mut self) {}
}

impl Host for Watcher {
    fn code_at(&mut self, address: usize) -> Code {
        let range = kernels_start as Kernel as usize..kernels_end as Kernel as usize;
        if !range.contains(&address) {
            return Code::Host;
        }
        Code::Program(Region {
            range,
            volatile: false,
            near_stack: false,
            counted: true,
            is_executable: true,
            functions: Functions::default(),
        })
    }
    fn forget(&mut self, _: Range<usize>) {}
    fn is_frame_pointer(&mut self, _: usize) -> bool {
        false
    }
    fn starts_function(&mut self, _: usize) -> bool {
        false
    }
    fn describe(&mut self, _: u32, counters: &mut [Counter]) -> Option<()> {
        let copy = |one: &Counter| Counter { flops: Vec::new().into(), ..*one };
        SEEN.lock().unwrap().counters.extend(counters.iter().map(copy));
        Some(())
    }
    unsafe fn map_counts(&mut self, _: u32, first: u32, pages: Range<usize>) -> Option<()> {
        SEEN.lock().unwrap().counts = pages.start - 8 * first as usize;
        let access = MprotectFlags::READ | MprotectFlags::WRITE;
        // SAFETY: the translator has reserved them for this.
        unsafe { rustix::mm::mprotect(pages.start as _, pages.len(), access) }.ok()
    }
    fn begin_tally(&mut self, _: u32, _: usize, _: Option<u32>) -> Option<()> {
        Some(())
    }
    fn simulation(&self) -> Simulation {
        Simulation::Full
    }
    fn consumer(&mut self, _: u32) -> Option<Box<dyn Consumer>> {
        Some(Box::new(Self))
    }
    fn end_tally(&mut self, _: u32, _: &mut dyn Iterator<Item = u64>) -> Option<()> {
        Some(())
    }
    fn incomplete(&mut self, why: &str, _: bool) {
        panic!("{why}");
    }
    fn unreported_thread(&mut self) {}
    fn executing(&mut self, _: &[u8]) {}
    fn forked(&mut self) -> Option<Box<dyn Host>> {
        None
    }
}

/// The harness's other thread only waits, so it need not have a state.
pub fn start_translator() {
    let (access, flags) =
        (ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE | MapFlags::FIXED_NOREPLACE);
    // SAFETY: it replaces nothing.
    unsafe { rustix::mm::mmap_anonymous(DATA as _, 8192, access, flags) }.unwrap();
    start(Box::new(Watcher), true, None);
}

/// Gives a kernel's accesses, having checked that they agree with the counts.
pub fn run(kernel: Kernel) -> Vec<Access> {
    // SAFETY: the kernels keep the ABI, and touch only the data and their stack.
    unsafe {
        (DATA as *mut u8).write_bytes(0, 8192);
        let run = through(run_and_drain as Kernel as usize, Mode::Program);
        std::mem::transmute::<usize, extern "C" fn(usize, Kernel)>(run)(DATA, kernel);
    }
    let mut seen = SEEN.lock().unwrap();
    let accesses = std::mem::take(&mut seen.accesses);
    // SAFETY: the thread has a count for each counter, and is not running translated code.
    let counts =
        unsafe { std::slice::from_raw_parts_mut(seen.counts as *mut u64, seen.counters.len()) };
    let counted = || seen.counters.iter().zip(&*counts);
    assert!(seen.counters.iter().all(|counter| counter.simulated));

    // The last `ret` is drained with the next kernel, so it is left out on both sides.
    let own = run_and_drain as Kernel as usize as u64;
    let is_kernels = |counter: &Counter| !(own..own + 10).contains(&counter.address);
    let block = |access: &Access| &seen.counters[access.counter() as usize];
    let accesses: Vec<_> = accesses.into_iter().filter(|one| is_kernels(block(one))).collect();
    let moved = |access: &Access| {
        access.bytes() as u64
            * (1 + u64::from(access.kind() == purlin_translate::AccessKind::Modify))
    };
    let bytes = counted().filter(|(counter, _)| is_kernels(counter));
    assert_eq!(
        accesses.iter().map(moved).sum::<u64>(),
        bytes.map(|(counter, count)| u64::from(counter.bytes) * count).sum::<u64>()
    );
    let mut runs = std::collections::BTreeMap::new();
    for access in &accesses {
        assert_eq!(block(access).rounds, 1);
        *runs.entry(block(access).address).or_insert(0) += u64::from(access.starts_run());
    }
    for (address, runs) in runs {
        let same = counted().filter(|(counter, _)| counter.address == address);
        assert_eq!(runs, same.map(|(counter, count)| u64::from(counter.rounds) * count).sum());
    }
    counts.fill(0);
    accesses
}
