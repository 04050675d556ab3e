//! The tool interface of LLVM's libomp, and of Intel's. A runtime has one tool, so ours gives way
//! to any that the user has. The numbers are those of the OpenMP specification.

use super::teams::{Kind, Member, begin_part, with_member};
use super::{BARRIER, CRITICAL, IMPLICIT_BARRIER, ORDERED, SYNC, TASKGROUP, TASKWAIT, is_wanted};
use crate::arch::threads::thread_sanitizer;
use crate::arch::{CallFrame, Route};
use crate::guest::environment;
use crate::guest::loader::{Scope, with_object_at};
use crate::interpose::{self, Slot, call, forward};
use crate::recorder::Process;
use core::ops::Range;
use core::ptr::NonNull;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicUsize};
use purlin_format::system::base_name;

const BEGIN: u32 = 1;
const LEAGUE: u32 = 0x4000_0000;
const INITIAL_TASK: u32 = 1;
const CRITICAL_MUTEX: u32 = 5;
const ORDERED_MUTEX: u32 = 7;
/// What a task's data holds if it is a part in a team that was recorded.
const RECORDED: usize = 1;

/// `ompt_data_t`.
type Data<'a> = Option<&'a AtomicUsize>;

/// `ompt_start_tool_result_t`.
#[repr(C)]
struct Tool {
    initialize: unsafe extern "C" fn(usize) -> i32,
    finalize: extern "C" fn(),
    data: AtomicUsize,
}

static TOOL: Tool = Tool { initialize, finalize, data: AtomicUsize::new(0) };
static IS_RECORDING: AtomicBool = AtomicBool::new(false);

pub fn is_recording() -> bool {
    IS_RECORDING.load(Relaxed)
}

interpose::table! { crate::openmp::ompt::dispatch, SYNC, OpenMp;
    ompt_start_tool => start_tool, Other;
}

crate::arch::dispatcher!(dispatch, route);

extern "C" fn route(_: CallFrame, slot: &'static Slot) -> Route {
    Route { target: slot.handler as usize, is_handler: 1 }
}

/// What the runtime would have been told without us.
///
/// # Safety
/// `frame` must be a call of the slot's function.
unsafe fn ask_other_tools(frame: CallFrame, slot: &Slot, runtime: &Range<usize>) -> Option<usize> {
    static ASKING: AtomicBool = AtomicBool::new(false);
    // libomp's own definition asks the next, which may be ours.
    if ASKING.swap(true, Relaxed) {
        return Some(0);
    }
    let next = Scope::NEXT.find(slot.name);
    let private = Scope::of_each_library().filter_map(|scope| scope.find(slot.name));
    let private = private.filter(|other| Some(*other) != next && !runtime.contains(other));
    // SAFETY: the caller vouches for it.
    let ask = |other| Some(unsafe { forward(frame, other) }).filter(|&tool| tool != 0);
    let tool = next.into_iter().chain(private).find_map(ask);
    ASKING.store(false, Relaxed);
    tool
}

unsafe extern "C" fn start_tool(frame: CallFrame, slot: &'static Slot) -> usize {
    let runtime = with_object_at(frame.return_address(), |object| {
        let name = base_name(object.name.to_bytes());
        (name.starts_with(b"libomp") || name.starts_with(b"libiomp")).then(|| object.span())
    });
    let runtime =
        runtime.flatten().inspect(|code| crate::threads::leave_out_calls_from(code.clone()));
    // SAFETY: the dispatcher gives a slot its own calls.
    let other = unsafe { ask_other_tools(frame, slot, &runtime.unwrap_or_default()) };
    if other == Some(0) || !is_wanted() {
        return other.unwrap_or(0);
    }
    // Failing a tool, the runtime goes on to these libraries, and then to Archer for ThreadSanitizer.
    let has_libraries = environment::get("OMP_TOOL_LIBRARIES").is_some_and(|list| !list.is_empty());
    if other.is_none() && !has_libraries && thread_sanitizer().is_none() {
        return &raw const TOOL as usize;
    }
    let text =
        "OpenMP is not recorded: the runtime takes one tool, and was left to the program's own";
    Process::running().map(|process| process.note("openmp", text));
    other.unwrap_or(0)
}

unsafe extern "C" fn initialize(lookup: usize) -> i32 {
    let callbacks = [
        (3, parallel_begin as *const ()),
        (4, parallel_end as _),
        (6, task_schedule as _),
        (7, implicit_task as _),
        (16, sync_region_wait as _),
        (17, mutex_released as _),
        (26, mutex_acquire as _),
        (27, mutex_acquired as _),
    ];
    // SAFETY: each function has the type that the specification gives for its name or number.
    unsafe {
        let set @ 1.. = call(lookup, [c"ompt_set_callback".as_ptr() as usize]) else { return 0 };
        callbacks
            .into_iter()
            .for_each(|(event, callback)| _ = call(set, [event, callback as usize]));
    }
    IS_RECORDING.store(true, Relaxed);
    1
}

extern "C" fn finalize() {}

/// An address within the call that returns to `address`.
fn place_of(address: usize) -> Option<usize> {
    address.checked_sub(1)
}

extern "C" fn parallel_begin(_: Data, _: usize, team: Data, requested: u32, flags: u32, at: usize) {
    let place = place_of(at).filter(|_| flags & LEAGUE == 0);
    let forked = place.and_then(|place| with_member(|member| member.fork(place, requested)));
    team.inspect(|team| team.store(forked.map_or(0, |team| team.as_ptr() as usize), Relaxed));
}

unsafe extern "C" fn parallel_end(team: Data) {
    if let Some(team) = team.and_then(|team| NonNull::new(team.swap(0, Relaxed) as *mut _)) {
        // SAFETY: `parallel_begin` stored it, and the region is over.
        with_member(|member| unsafe { member.join(team) });
    }
}

unsafe extern "C" fn implicit_task(
    end: u32,
    team: Data,
    task: Data,
    size: u32,
    index: u32,
    flags: u32,
) {
    let Some(task) = task.filter(|_| flags & INITIAL_TASK == 0) else { return };
    if end == BEGIN {
        let team = team.and_then(|team| NonNull::new(team.load(Relaxed) as *mut _));
        // SAFETY: `parallel_begin` stored it, and the region cannot end without this thread.
        let began = team.and_then(|team| unsafe { begin_part(team, index, size) });
        task.store(began.map_or(0, |()| RECORDED), Relaxed);
    } else if task.load(Relaxed) == RECORDED {
        with_member(|member| member.end(Kind::Team));
    }
}

extern "C" fn sync_region_wait(kind: u32, end: u32, _: Data, _: Data, at: usize) {
    let begin = |member: &mut Member| match (kind, place_of(at)) {
        (5, _) => member.begin(Kind::Wait, Some(&TASKWAIT)),
        (6, _) => member.begin(Kind::Wait, Some(&TASKGROUP)),
        (1 | 3, place) => member.begin_barrier(member.region(BARRIER, place)),
        // A worker is not told where its last barrier is.
        (2 | 9, None) => member.begin_barrier(member.last_barrier()),
        (_, place) => member.begin_barrier(member.region(IMPLICIT_BARRIER, place)),
    };
    with_member(|member| if end == BEGIN { begin(member) } else { member.end(Kind::Wait) });
}

extern "C" fn task_schedule(prior: usize, status: u32, next: usize) {
    with_member(|member| match (status, member.innermost()) {
        // An untied task that gives way is not complete, and goes on later.
        (_, Some(task @ Kind::Task(interrupted))) if interrupted == next => member.end(task),
        (1 | 3 | 4, Some(task @ Kind::Task(_))) if next != 0 => member.end(task),
        (2 | 7, _) if prior != next => member.begin_task(prior),
        _ => {}
    });
}

extern "C" fn mutex_acquire(kind: u32, _: u32, _: u32, _: u64, at: usize) {
    let construct = match kind {
        CRITICAL_MUTEX => CRITICAL,
        ORDERED_MUTEX => ORDERED,
        _ => return,
    };
    with_member(|member| member.begin(Kind::Wait, member.region(construct, place_of(at))));
}

extern "C" fn mutex_acquired(kind: u32, lock: u64, at: usize) {
    match kind {
        CRITICAL_MUTEX => with_member(|member| member.enter_critical(lock, place_of(at))),
        ORDERED_MUTEX => with_member(|member| member.end(Kind::Wait)),
        _ => None,
    };
}

extern "C" fn mutex_released(kind: u32, lock: u64) {
    if kind == CRITICAL_MUTEX {
        with_member(|member| member.leave_critical(lock));
    }
}
