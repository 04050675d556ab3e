//! The entry points of GCC's libgomp.

use super::runtime::Runtime;
use super::teams::{Kind, Member, Team, begin_part, with_member};
use super::{BARRIER, CRITICAL, Construct, IMPLICIT_BARRIER, ORDERED, TASKGROUP, TASKWAIT};
use super::{SYNC, locks, tasks};
use crate::arch::{CallFrame, Position};
use crate::guest::loader::is_own_code;
use crate::interpose::{self, Slot, arguments, call, forward};
use alloc::boxed::Box;
use core::ptr::{self, NonNull};
use purlin_translate::{Mode, through};

/// The most arguments that a parallel entry point has.
const PARALLEL_ARITY: u8 = 8;
/// Names the lock of the critical sections that have no name.
const UNNAMED: u64 = 1;

// Only the locks' rows are regions by their own names.
interpose::table! { crate::openmp::runtime::dispatch, SYNC, OpenMp;
    GOMP_parallel => parallel, Parallel;
    GOMP_parallel_reductions => parallel, Parallel;
    GOMP_parallel_sections => parallel, Parallel;
    GOMP_parallel_loop_static => parallel, Parallel;
    GOMP_parallel_loop_dynamic => parallel, Parallel;
    GOMP_parallel_loop_guided => parallel, Parallel;
    GOMP_parallel_loop_runtime => parallel, Parallel;
    GOMP_parallel_loop_nonmonotonic_dynamic => parallel, Parallel;
    GOMP_parallel_loop_nonmonotonic_guided => parallel, Parallel;
    GOMP_parallel_loop_nonmonotonic_runtime => parallel, Parallel;
    GOMP_parallel_loop_maybe_nonmonotonic_runtime => parallel, Parallel;
    GOMP_parallel_start => parallel_start, Parallel;
    GOMP_parallel_sections_start => parallel_start, Parallel;
    GOMP_parallel_loop_static_start => parallel_start, Parallel;
    GOMP_parallel_loop_dynamic_start => parallel_start, Parallel;
    GOMP_parallel_loop_guided_start => parallel_start, Parallel;
    GOMP_parallel_loop_runtime_start => parallel_start, Parallel;
    GOMP_parallel_end => parallel_end, Other;
    GOMP_barrier => barrier, ThreadBarrier;
    GOMP_barrier_cancel => barrier, ThreadBarrier;
    GOMP_loop_end => implicit_barrier, ImplicitBarrier;
    GOMP_loop_end_cancel => implicit_barrier, ImplicitBarrier;
    GOMP_sections_end => implicit_barrier, ImplicitBarrier;
    GOMP_sections_end_cancel => implicit_barrier, ImplicitBarrier;
    GOMP_single_copy_start => await_copy, ImplicitBarrier;
    GOMP_critical_start => critical_start, Critical;
    GOMP_critical_name_start => critical_start, Critical;
    GOMP_critical_end => critical_end, Critical;
    GOMP_critical_name_end => critical_end, Critical;
    GOMP_ordered_start => ordered, Ordered;
    GOMP_task => tasks::task, Task;
    GOMP_taskloop => tasks::task_loop, Task;
    GOMP_taskloop_ull => tasks::task_loop, Task;
    GOMP_taskwait => taskwait, TaskWait;
    GOMP_taskwait_depend => taskwait, TaskWait;
    GOMP_taskgroup_end => taskgroup_end, TaskWait;
    omp_set_lock => locks::set, Lock;
    omp_set_lock_ => locks::set, Lock;
    omp_set_nest_lock => locks::set, Lock;
    omp_set_nest_lock_ => locks::set, Lock;
    omp_test_lock => locks::test, Lock;
    omp_test_lock_ => locks::test, Lock;
    omp_test_nest_lock => locks::test, Lock;
    omp_test_nest_lock_ => locks::test, Lock;
    omp_unset_lock => locks::unset, Lock;
    omp_unset_lock_ => locks::unset, Lock;
    omp_unset_nest_lock => locks::unset, Lock;
    omp_unset_nest_lock_ => locks::unset, Lock;
}

/// What libgomp is given in place of a parallel region's data.
#[repr(C)]
pub struct Body {
    /// The data's first word, where `GOMP_parallel_reductions` looks for its reductions.
    reductions: usize,
    function: usize,
    data: usize,
    runtime: &'static Runtime,
    team: NonNull<Team>,
}

impl Body {
    /// `None` if the region is not to be recorded.
    ///
    /// # Safety
    /// `frame` must be a call of a parallel entry point of `runtime`.
    unsafe fn fork(frame: CallFrame, slot: &Slot, runtime: &'static Runtime) -> Option<Self> {
        let [function, data, threads] = arguments(frame);
        let requested = if threads as u32 == 0 { runtime.max_threads() } else { threads as u32 };
        let team = with_member(|member| member.fork(function, requested))?;
        let has_reductions = ptr::eq(slot, &slots::GOMP_parallel_reductions);
        // SAFETY: that entry point reads the word too.
        let reductions = if has_reductions { unsafe { *(data as *const usize) } } else { 0 };
        Some(Self { reductions, function, data, runtime, team })
    }

    fn stand_in(&self, frame: CallFrame) {
        frame.set(Position::new(0), run_body as *const () as usize);
        frame.set(Position::new(1), &raw const *self as usize);
    }

    fn begin_part(&self) -> Option<()> {
        self.runtime.make_current();
        // SAFETY: a team is joined only after each of its threads has run the body.
        unsafe { begin_part(self.team, self.runtime.thread_number(), self.runtime.team_size()) }
    }
}

fn begin_last_barrier(member: &mut Member) {
    member.begin_barrier(member.last_barrier());
}

unsafe extern "C" fn run_body(body: &Body) {
    let began = body.begin_part();
    // SAFETY: they are the program's function and its argument.
    unsafe { call(body.function, [body.data]) };
    began.and_then(|()| with_member(begin_last_barrier));
}

unsafe extern "C" fn parallel(frame: CallFrame, slot: &'static Slot) -> usize {
    let (runtime, real) = Runtime::for_handler(frame, slot);
    // SAFETY: it is the function that the program meant, and returns after the team's last barrier.
    unsafe {
        let body = Body::fork(frame, slot, runtime);
        body.iter().for_each(|body| body.stand_in(frame));
        let result = frame.forward(through(real, Mode::Program), PARALLEL_ARITY);
        body.and_then(|body| with_member(|member| member.join(body.team)));
        result
    }
}

/// Before GCC 4.9, the first thread runs the body itself, between this call and [`parallel_end`].
/// Meanwhile the body is kept with its level of nesting.
unsafe extern "C" fn parallel_start(frame: CallFrame, slot: &'static Slot) -> usize {
    let (runtime, real) = Runtime::for_handler(frame, slot);
    // SAFETY: it is the function that the program meant.
    unsafe {
        let body = Body::fork(frame, slot, runtime).map(|body| &*Box::leak(Box::new(body)));
        body.iter().for_each(|body| body.stand_in(frame));
        let result = frame.forward(through(real, Mode::Program), PARALLEL_ARITY);
        if let Some(body) = body {
            body.begin_part();
            let level = runtime.level();
            with_member(|member| member.own.unfinished.push((body.into(), level)));
        }
        result
    }
}

unsafe extern "C" fn parallel_end(frame: CallFrame, slot: &'static Slot) -> usize {
    let (runtime, real) = Runtime::for_handler(frame, slot);
    let level = runtime.level();
    let body = with_member(|member| {
        let (body, _) = member.own.unfinished.pop_if(|(_, own)| *own == level)?;
        begin_last_barrier(member);
        Some(body)
    });
    // SAFETY: it is the function that the program meant. After it, no thread uses the box.
    unsafe {
        let result = forward(frame, real);
        let body = body.flatten().map(|body| Box::from_raw(body.as_ptr()));
        body.and_then(|body| with_member(|member| member.join(body.team)));
        result
    }
}

/// An address within the call; `None` for a tail call at the end of a body.
fn place_of(frame: CallFrame) -> Option<usize> {
    Some(frame.return_address() - 1).filter(|&place| !is_own_code(place))
}

/// Makes the call between `begin` and the end of its [`Kind::Wait`].
///
/// # Safety
/// `frame` must be a call of the slot's function.
#[inline(always)]
unsafe fn wait(frame: CallFrame, slot: &'static Slot, begin: impl FnOnce(&mut Member)) -> usize {
    let (_, real) = Runtime::for_handler(frame, slot);
    let began = with_member(begin);
    // SAFETY: the caller vouches for it.
    let result = unsafe { forward(frame, real) };
    began.and_then(|()| with_member(|member| member.end(Kind::Wait)));
    result
}

fn begin_barrier(construct: Construct, frame: CallFrame) -> impl FnOnce(&mut Member) {
    move |member| member.begin_barrier(member.region(construct, place_of(frame)))
}

fn begin_wait(construct: Construct, frame: CallFrame) -> impl FnOnce(&mut Member) {
    move |member| member.begin(Kind::Wait, member.region(construct, place_of(frame)))
}

unsafe extern "C" fn barrier(frame: CallFrame, slot: &'static Slot) -> usize {
    // SAFETY: the dispatcher gives a slot its own calls.
    unsafe { wait(frame, slot, begin_barrier(BARRIER, frame)) }
}

unsafe extern "C" fn implicit_barrier(frame: CallFrame, slot: &'static Slot) -> usize {
    // SAFETY: the dispatcher gives a slot its own calls.
    unsafe { wait(frame, slot, begin_barrier(IMPLICIT_BARRIER, frame)) }
}

/// In `single copyprivate`, all threads but one wait here for that one's values.
unsafe extern "C" fn await_copy(frame: CallFrame, slot: &'static Slot) -> usize {
    // SAFETY: the dispatcher gives a slot its own calls.
    unsafe { wait(frame, slot, begin_wait(IMPLICIT_BARRIER, frame)) }
}

unsafe extern "C" fn ordered(frame: CallFrame, slot: &'static Slot) -> usize {
    // SAFETY: the dispatcher gives a slot its own calls.
    unsafe { wait(frame, slot, begin_wait(ORDERED, frame)) }
}

unsafe extern "C" fn taskwait(frame: CallFrame, slot: &'static Slot) -> usize {
    // SAFETY: the dispatcher gives a slot its own calls.
    unsafe { wait(frame, slot, |member| member.begin(Kind::Wait, Some(&TASKWAIT))) }
}

unsafe extern "C" fn taskgroup_end(frame: CallFrame, slot: &'static Slot) -> usize {
    // SAFETY: the dispatcher gives a slot its own calls.
    unsafe { wait(frame, slot, |member| member.begin(Kind::Wait, Some(&TASKGROUP))) }
}

fn critical_lock(frame: CallFrame, slot: &Slot) -> u64 {
    let is_unnamed =
        ptr::eq(slot, &slots::GOMP_critical_start) || ptr::eq(slot, &slots::GOMP_critical_end);
    if is_unnamed { UNNAMED } else { frame.get(Position::new(0)) as u64 }
}

unsafe extern "C" fn critical_start(frame: CallFrame, slot: &'static Slot) -> usize {
    let (_, real) = Runtime::for_handler(frame, slot);
    let began = with_member(begin_wait(CRITICAL, frame));
    // SAFETY: it is the function that the program meant.
    let result = unsafe { forward(frame, real) };
    let enter =
        |member: &mut Member| member.enter_critical(critical_lock(frame, slot), place_of(frame));
    began.and_then(|()| with_member(enter));
    result
}

unsafe extern "C" fn critical_end(frame: CallFrame, slot: &'static Slot) -> usize {
    let (_, real) = Runtime::for_handler(frame, slot);
    with_member(|member| member.leave_critical(critical_lock(frame, slot)));
    // SAFETY: it is the function that the program meant.
    unsafe { forward(frame, real) }
}
