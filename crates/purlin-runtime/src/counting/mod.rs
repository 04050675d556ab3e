//! The translator's adapter: it keeps the counts of `roofline` in the live file, and hands the
//! calls of `--functions` to the recorder.

mod caches;
mod code;
mod departures;
mod exec;
mod functions;
mod hooks;

use crate::guest::allocator;
use crate::guest::hash::Map;
use crate::guest::loader::Scope;
use crate::guest::message::say;
use crate::recorder::Process;
use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;
use caches::Model;
use code::CodeMap;
use core::ops::Range;
use functions::Selection;
use purlin_format::functions::MISSED;
use purlin_format::records::ThreadId;
use purlin_format::system;
use purlin_format::work::{Count, Counter, CounterPages, Counters, PARTIAL, Tally, TallyEnd};
use purlin_translate::{CallSite, Code, Consumer, Host, Simulation};

const NO_MEMORY: &str = "there is no memory for the translator";

struct Counting {
    process: &'static Process,
    code: CodeMap,
    selection: Selection,
    caches: Option<Model>,
    /// By set: whose counts it holds, and that thread's id if it is the thread's own set.
    users: Map<u32, (ThreadId, Option<u32>)>,
}

impl Counting {
    fn host(process: &'static Process, selection: Selection) -> Box<dyn Host> {
        let (code, users) = Default::default();
        Box::new(Self { process, code, selection, caches: Model::start(process), users })
    }

    fn warn(&self, kind: &'static str, why: &str, consequence: &str) {
        let text = format!("{why}: {consequence}");
        if self.process.note(kind, &text) {
            say(text);
        }
    }

    fn has_functions(&self) -> bool {
        !self.process.options.functions.is_empty()
    }
}

/// Has the program translated from the constructor's return on.
pub fn start(process: &'static Process) {
    let mut host = Counting::host(process, Selection::new(process));
    let hooks = (!process.options.functions.is_empty()).then(hooks::prepare);
    // SAFETY: the C library's variable is a constant 32-bit number by now.
    let has_rseq = Scope::GLOBAL
        .find(c"__rseq_size")
        .is_some_and(|size| unsafe { *(size as *const u32) } != 0);
    match system::Task::of("self").map(|task| task.threads) {
        Some(1) if allocator::is_running_out() => host.incomplete(NO_MEMORY, true),
        Some(1) => purlin_translate::start(host, has_rseq, hooks),
        Some(_) => {
            host.incomplete("the program had started threads before Purlin was loaded", true)
        }
        None => host.incomplete("/proc cannot be read", true),
    }
}

impl Host for Counting {
    fn code_at(&mut self, address: usize) -> Code {
        if allocator::is_running_out() {
            return Code::Hidden(NO_MEMORY);
        }
        let mut code = self.code.at(address);
        // Our own entry points are the one region that is never counted.
        if let Code::Program(region) = &mut code
            && region.counted
        {
            region.counted = self.process.options.counting;
            region.functions = self.selection.at(self.process, address, || self.code.file(address));
        }
        code
    }

    fn forget(&mut self, range: Range<usize>) {
        self.selection.forget(&range);
        self.code.forget(range);
    }

    fn is_frame_pointer(&mut self, address: usize) -> bool {
        self.code.is_frame_pointer(address)
    }

    fn starts_function(&mut self, address: usize) -> bool {
        self.code.starts_function(address)
    }

    fn call_sites(&mut self, start: usize) -> Vec<CallSite> {
        let file = self.code.file(start);
        file.and_then(|(object, _)| departures::call_sites(&object, start)).unwrap_or_default()
    }

    fn never_returns(&mut self, caller: usize, slot: usize) -> bool {
        self.code.file(caller).is_some_and(|(object, _)| departures::never_returns(&object, slot))
    }

    fn unknown_loops(&mut self, start: usize) {
        self.selection.warn_of_loops(self.process, start, self.code.file(start));
    }

    fn describe(&mut self, first: u32, counters: &mut [Counter]) -> Option<()> {
        let (module, bias) = self.code.module(self.process, counters.first()?.address as usize)?;
        for counter in counters.iter_mut() {
            (counter.module, counter.address) = (module, counter.address.wrapping_sub(bias as u64));
        }
        self.process.phases.add_counters(first, counters);
        self.process.try_append(&Counters { first, list: (&*counters).into() })
    }

    unsafe fn map_counts(&mut self, set: u32, first: u32, pages: Range<usize>) -> Option<()> {
        // SAFETY: the translator vouches for the pages.
        unsafe { self.process.append_pages(&CounterPages { set, first }, pages) }
    }

    fn begin_tally(&mut self, set: u32, counts: usize, parent: Option<u32>) -> Option<()> {
        if !self.process.options.counting {
            return Some(());
        }
        let user = match parent {
            Some(parent) => (self.users.get(&parent)?.0, None),
            None => self.process.announce_thread().map(|(thread, tid)| (thread, Some(tid)))?,
        };
        self.users.insert(set, user);
        if parent.is_none() {
            // SAFETY: the translator maps every set's pages before it describes their counters.
            unsafe { self.process.open_lane(user.0, counts) };
        }
        self.process.try_append(&Tally { set, thread: user.0 })
    }

    fn simulation(&self) -> Simulation {
        self.caches.map_or(Simulation::Off, |model| model.simulation())
    }

    fn consumer(&mut self, set: u32) -> Option<Box<dyn Consumer>> {
        Some(self.caches?.consumer(self.users.get(&set)?.0))
    }

    fn end_tally(&mut self, set: u32, counts: &mut dyn Iterator<Item = u64>) -> Option<()> {
        if !self.process.options.counting {
            return Some(());
        }
        let counts = Vec::from_iter((0..).zip(counts).filter(|&(_, count)| count != 0));
        match self.users.remove(&set) {
            Some((thread, Some(tid))) => {
                self.process.close_lane(thread);
                self.process.forget_thread(tid);
            }
            Some((parent, None)) => self.process.lane(parent)?.add_child(self.process, &counts),
            None => {}
        }
        let mut next = 0;
        let counts = counts.into_iter().map(|(number, count)| Count {
            skipped: number - core::mem::replace(&mut next, number + 1),
            count,
        });
        self.process.try_append(&TallyEnd { set, counts: counts.collect::<Vec<_>>().into() })
    }

    fn incomplete(&mut self, why: &str, stopped: bool) {
        let consequence = if stopped {
            "counting stopped there, and the program runs on natively"
        } else {
            "the counts are too low"
        };
        if self.process.options.counting {
            self.warn(PARTIAL, why, consequence);
        }
        if stopped && self.has_functions() {
            self.warn(MISSED, why, "--functions sees no more calls, and no end of the open ones");
        }
        if stopped {
            allocator::release_reserve();
        }
    }

    fn unreported_thread(&mut self) {
        let why = "a thread was started by `clone` without thread-local storage";
        self.warn(MISSED, why, "--functions sees none of its calls");
    }

    fn executing(&mut self, path: &[u8]) {
        if exec::is_static(path) {
            let name = system::base_name(path).escape_ascii();
            self.incomplete(&format!("{name} is statically linked, and runs uncounted"), false);
            if self.has_functions() {
                let why = format!("{name} is statically linked");
                self.warn(MISSED, &why, "--functions sees none of its calls");
            }
        }
    }

    fn forked(&mut self) -> Option<Box<dyn Host>> {
        // SAFETY: the translator calls this in the child's only thread.
        unsafe { crate::process::leave_parent() };
        let selection = core::mem::take(&mut self.selection);
        let child = self.process.start_child()?;
        crate::sampler::start_child(child);
        Some(Counting::host(child, selection))
    }
}
