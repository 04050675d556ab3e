//! libgomp's tasks. They run within barriers and task waits, whose time would else include them.
//!
//! A task's data is copied by the runtime and has no room for us. So each task function gets an
//! entry of our own, whose number says which function it stands for.

use super::runtime::Runtime;
use super::teams::{Kind, with_member};
use crate::arch::threads::NUMBERED_ENTRY_BYTES;
use crate::arch::{CallFrame, Position};
use crate::interpose::{Slot, call};
use crate::recorder::Process;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{AcqRel, Acquire};
use purlin_translate::{Mode, through};

const ENTRIES: usize = 1024;
const PROBES: usize = 32;

static FUNCTIONS: [AtomicUsize; ENTRIES] = [const { AtomicUsize::new(0) }; _];

crate::arch::threads::numbered_entries!(entries, ENTRIES, run);

unsafe extern "C" fn run(data: usize, number: u32) {
    let began = with_member(|member| member.begin_task(0));
    // SAFETY: the runtime has called the entry in place of this function.
    unsafe { call(FUNCTIONS[number as usize % ENTRIES].load(Acquire), [data]) };
    began.and_then(|()| with_member(|member| member.end(Kind::Task(0))));
}

fn entry_for(function: usize) -> Option<usize> {
    let first = function.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
    let number = (first..first + PROBES).map(|number| number % ENTRIES).find(|&number| {
        match FUNCTIONS[number].load(Acquire) {
            0 => FUNCTIONS[number].compare_exchange(0, function, AcqRel, Acquire).err(),
            taken => Some(taken),
        }
        .is_none_or(|taken| taken == function)
    })?;
    Some(entries as *const () as usize + number * NUMBERED_ENTRY_BYTES)
}

fn stand_in(frame: CallFrame) {
    match entry_for(frame.get(Position::new(0))) {
        Some(entry) => frame.set(Position::new(0), entry),
        None => {
            let text = "there are too many task constructs: some tasks' time counts as waiting";
            with_member(|_| Process::running().map(|process| process.note("openmp", text)));
        }
    }
}

pub unsafe extern "C" fn task(frame: CallFrame, slot: &'static Slot) -> usize {
    let (_, real) = Runtime::for_handler(frame, slot);
    // With a false `if` clause, it is only a call.
    if frame.get(Position::new(5)) as u8 != 0 {
        stand_in(frame);
    }
    // SAFETY: it is the function that the program meant. Older callers pass fewer arguments, and
    // their flags tell it so.
    unsafe { frame.forward(through(real, Mode::Program), 10) }
}

pub unsafe extern "C" fn task_loop(frame: CallFrame, slot: &'static Slot) -> usize {
    let (_, real) = Runtime::for_handler(frame, slot);
    stand_in(frame);
    // SAFETY: it is the function that the program meant.
    unsafe { frame.forward(through(real, Mode::Program), 11) }
}
