//! Signals, delivered with the program's own addresses and registers.
//!
//! The kernel calls our handler in place of each of the program's. At a point where the registers
//! are the program's, it rewrites the kernel's frame and runs the program's handler on that.
//! Elsewhere it queues the signal again, blocks it, and single-steps to the next such point,
//! where the kernel delivers it anew. A fault is taken back to the start of its instruction.

use crate::cache::Place;
use crate::engine::{self, Arrival, Next};
use crate::host::Mode;
use crate::points::{self, Location, PointKind};
use crate::samples::Relayed;
use crate::stream::Held;
use crate::x86_64::glue;
use crate::x86_64::kernel::{self, Context, SignalInfo, TRAP_FLAG, number};
use crate::x86_64::state::{Table, Thread, register::*};
use crate::{is_active, samples, threads};
use alloc::boxed::Box;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{Relaxed, SeqCst};
use purlin_format::system;

const SIGILL: usize = 4;
const SIGTRAP: usize = 5;
const SIGBUS: usize = 7;
const SIGFPE: usize = 8;
const SIGKILL: usize = 9;
const SIGSEGV: usize = 11;
const SIGSTOP: usize = 19;
const SIGSYS: usize = 31;
/// An instruction that raises one of these while it is blocked kills the process.
const FAULTS: u64 =
    bit(SIGILL) | bit(SIGTRAP) | bit(SIGBUS) | bit(SIGFPE) | bit(SIGSEGV) | bit(SIGSYS);
/// The C library asks for the alternate stack for these in every program with threads.
const LIBC_SIGNALS: [usize; 2] = [32, 33];
const TRAP_TRACE: i32 = 2;

const SIG_DFL: usize = 0;
const SIG_IGN: usize = 1;
const SA_SIGINFO: usize = 4;
const SA_RESTORER: usize = 0x0400_0000;
const SA_ONSTACK: usize = 0x0800_0000;
const SA_RESTART: usize = 0x1000_0000;
const SA_NODEFER: usize = 0x4000_0000;
const SA_RESETHAND: usize = 0x8000_0000;

pub const fn bit(signal: usize) -> u64 {
    1 << ((signal - 1) % 64)
}

/// The kernel's `struct sigaction`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Action {
    handler: usize,
    flags: usize,
    restorer: usize,
    mask: u64,
}

/// The program's actions, by signal, where the kernel has ours instead. The engine's lock guards them.
pub type Actions = [Option<Action>; 65];

/// Those of threads without a state.
static PROCESS_ACTIONS: AtomicPtr<Actions> = AtomicPtr::new(core::ptr::null_mut());

/// Where a handler that is running interrupted the program. If it returns to the same
/// instruction, the block goes on where it was, and so is counted once.
#[derive(Clone, Copy, Default)]
pub struct Interruption {
    context: usize,
    place: Place,
    resume_at: usize,
    held: Option<Held>,
    withdrawals: u32,
    native: bool,
}

fn kernel_action(signal: usize, new: Option<&Action>, old: usize) -> usize {
    // SAFETY: `old` is null, a local, or the program's own pointer, which the kernel checks.
    unsafe {
        kernel::syscall(
            number::SIGACTION,
            [signal, new.map_or(0, |new| &raw const *new as usize), old, 8],
        )
    }
}

/// The action that the kernel has for a signal.
pub fn in_kernel(signal: usize) -> Action {
    let mut action = Action::default();
    kernel_action(signal, None, &raw mut action as usize);
    action
}

/// Whether single steps must use the alternate stack: a signal that they put off would, so the
/// thread's own may have no room. Otherwise they keep off it, since it may never have been tried.
fn steps_need_alternate_stack(actions: &Actions) -> bool {
    let is_put_off = |signal| bit(signal) & FAULTS == 0 && !LIBC_SIGNALS.contains(&signal);
    actions.iter().enumerate().any(|(signal, action)| {
        action.is_some_and(|action| action.flags & SA_ONSTACK != 0 && is_put_off(signal))
    })
}

/// Sets the program's action for a signal, and gives the kernel's answer.
fn install(actions: &mut Actions, signal: usize, action: Action) -> usize {
    if let Some(reserved) = samples::reserved().filter(|reserved| reserved.signal == signal)
        && action.handler > SIG_IGN
    {
        if action.handler != reserved.action.handler {
            reserved.chained.store(action.handler, SeqCst);
        }
        return kernel_action(signal, Some(&reserved.action), 0);
    }
    let needed_alternate_stack = steps_need_alternate_stack(actions);
    let ours = Action { handler: glue::signal_handler(), mask: u64::MAX, ..action };
    let replaced = match action.handler {
        // Single steps need it.
        _ if signal == SIGTRAP => {
            let restorer =
                if action.flags & SA_RESTORER != 0 { action.restorer } else { glue::restorer() };
            let own = if action.handler > SIG_IGN { action.flags } else { SA_RESTART };
            let stack = if needed_alternate_stack { SA_ONSTACK } else { own & SA_ONSTACK };
            let flags = SA_SIGINFO | SA_RESTORER | own & SA_RESTART | stack;
            Some(Action { flags, restorer, ..ours })
        }
        SIG_DFL | SIG_IGN => None,
        _ => Some(Action { flags: action.flags & !SA_RESETHAND | SA_SIGINFO, ..ours }),
    };
    let result = kernel_action(signal, Some(replaced.as_ref().unwrap_or(&action)), 0);
    if result == 0 {
        actions[signal] = replaced
            .map(|_| Action { mask: action.mask & !(bit(SIGKILL) | bit(SIGSTOP)), ..action });
    }
    if steps_need_alternate_stack(actions) != needed_alternate_stack
        && let Some(trap) = actions[SIGTRAP]
    {
        install(actions, SIGTRAP, trap);
    }
    result
}

/// The caller must hold the engine's lock, or be the only thread.
fn actions<'a>(thread: &Thread) -> &'a mut Actions {
    // SAFETY: a state's actions outlive its thread, and the lock keeps others out.
    unsafe { &mut *thread.actions }
}

/// Puts our handler in the place of those that the process has.
pub fn take_over() -> *mut Actions {
    let mut actions = Box::new([None; _]);
    for signal in 1..actions.len() {
        let action = in_kernel(signal);
        if action.handler > SIG_IGN || signal == SIGTRAP {
            install(&mut actions, signal, action);
        }
    }
    PROCESS_ACTIONS.store(Box::into_raw(actions), Relaxed);
    PROCESS_ACTIONS.load(Relaxed)
}

/// Gives the kernel the program's handlers back. SIGTRAP stays ours: a thread may be stepping.
pub fn hand_back(thread: &Thread) {
    for (signal, action) in actions(thread).iter().enumerate() {
        if let Some(action) = action.filter(|_| signal != SIGTRAP) {
            kernel_action(signal, Some(&action), 0);
        }
    }
}

/// Actions for a child that does not share them.
pub fn copy(thread: &Thread) -> *mut Actions {
    Box::into_raw(Box::new(*actions(thread)))
}

/// For a child whose handlers the kernel has reset.
pub fn clear(thread: &Thread) {
    actions(thread).fill(None);
    install(actions(thread), SIGTRAP, Action::default());
}

/// The program's `rt_sigaction`.
pub fn sigaction(
    thread: &Thread,
    signal: usize,
    new: usize,
    old: usize,
    mask_bytes: usize,
) -> usize {
    let (_engine, signal) = (engine::lock(), signal as u32 as usize);
    let Some(&before) = actions(thread).get(signal).filter(|_| signal != 0 && mask_bytes == 8)
    else {
        return kernel::EINVAL;
    };
    let new = match (new, kernel::read_words(new)) {
        (0, _) => None,
        (_, Some([handler, flags, restorer, mask])) => {
            Some(Action { handler, flags, restorer, mask: mask as u64 })
        }
        (_, None) => return kernel::EFAULT,
    };
    if old != 0 {
        match (kernel_action(signal, None, old), before) {
            // SAFETY: the kernel has just written an action there.
            (0, Some(before)) => unsafe { (old as *mut Action).write_unaligned(before) },
            (0, None) => {}
            (error, _) => return error,
        }
    }
    new.map_or(0, |action| install(actions(thread), signal, action))
}

fn queue_again(info: &SignalInfo) {
    let (pid, tid) = (system::pid() as usize, kernel::tid() as usize);
    // SAFETY: it reads the description, and signals only this thread.
    unsafe {
        kernel::syscall(
            number::TGSIGQUEUEINFO,
            [pid, tid, info.number as usize, &raw const *info as usize],
        )
    };
}

/// Keeps a signal waiting, and all others too, until the registers are the program's.
fn defer(thread: &mut Thread, info: &SignalInfo, context: &mut Context) {
    if !core::mem::replace(&mut thread.deferring, true) {
        thread.deferred_mask = context.signal_mask;
        context.signal_mask = (context.signal_mask | !FAULTS) & !bit(SIGTRAP);
    }
    if info.number as usize == SIGTRAP {
        thread.held_trap = *info;
    } else {
        context.signal_mask |= bit(info.number as usize);
        queue_again(&thread.backlog.put_off(info));
    }
}

/// Gives the program's own mask if a signal was being kept waiting, which it no longer is.
fn release(thread: &mut Thread) -> Option<u64> {
    if thread.held_trap.number != 0 {
        queue_again(&thread.held_trap);
        thread.held_trap.number = 0;
    }
    core::mem::take(&mut thread.deferring).then_some(thread.deferred_mask)
}

/// On entering the translator: has a waiting signal come when it is left. Says whether one does.
pub fn end_deferral(thread: &mut Thread) -> bool {
    release(thread).map(|mask| thread.registers.signal_mask = mask).is_some()
}

/// The mask under which a system call that has been interrupted was waiting, if it had its own.
fn temporary_mask(thread: &Thread, context: &mut Context) -> Option<u64> {
    if *context.register(RAX) != kernel::EINTR {
        return None;
    }
    let address = match thread.last_syscall as usize {
        number::SIGSUSPEND => *context.register(RDI),
        number::PPOLL => *context.register(R10),
        number::EPOLL_PWAIT | number::EPOLL_PWAIT2 => *context.register(R8),
        number::PSELECT => kernel::read_words::<1>(*context.register(R9))?[0],
        _ => return None,
    };
    kernel::read_words(address).map(|[mask]| mask as u64)
}

/// The action that a delivery takes, if it is a handler; else it sees to the signal.
fn take_action(actions: &mut Actions, info: &SignalInfo) -> Option<Action> {
    let signal = info.number as usize % actions.len();
    match actions[signal] {
        Some(action) if action.handler > SIG_IGN => {
            if action.flags & SA_RESETHAND != 0 {
                install(actions, signal, Action { handler: SIG_DFL, ..action });
            }
            return Some(action);
        }
        // The kernel does not let an instruction's own trap be ignored.
        Some(Action { handler: SIG_IGN, .. }) if info.code <= 0 => return None,
        Some(_) => _ = kernel_action(signal, Some(&Action::default()), 0),
        // Another thread has just changed the action.
        None => {}
    }
    queue_again(info);
    None
}

fn mask_in_handler(action: &Action, signal: usize, before: u64) -> u64 {
    before | action.mask | if action.flags & SA_NODEFER == 0 { bit(signal) } else { 0 }
}

/// Our handler, with all signals blocked. Gives the code to go on in, or 0 to return.
pub extern "C" fn on_signal(signal: u32, info: &mut SignalInfo, context: &mut Context) -> Relayed {
    const RETURN: Relayed = Relayed { handler: 0, shift: 0 };
    let signal = signal as usize;
    // SAFETY: the translator never runs with signals unblocked, so nothing else is using the state.
    let Some(thread) = threads::current().map(|thread| unsafe { &mut *thread }) else {
        let _engine = engine::lock();
        // SAFETY: the actions are never freed, and the lock is held.
        let Some(action) = take_action(unsafe { &mut *PROCESS_ACTIONS.load(Relaxed) }, info) else {
            return RETURN;
        };
        drop(_engine);
        kernel::set_signal_mask(mask_in_handler(&action, signal, context.signal_mask));
        return Relayed { handler: action.handler, shift: 0 };
    };
    let is_step = signal == SIGTRAP && info.code == TRAP_TRACE && thread.deferring;
    let is_fault = !is_step && bit(signal) & FAULTS != 0 && info.code > 0;
    if thread.deferring {
        context.flags &= !TRAP_FLAG;
    }

    // The host, which may hold a lock, and the gate look for a waiting signal by themselves.
    let ends_by_itself = thread.native || glue::gate().contains(&context.pc);
    let mut engine = (is_fault || !ends_by_itself).then(engine::lock);
    let location = engine.as_ref().and_then(|_| points::locate(context.pc, PointKind::is_clean));
    let is_clean = match location {
        Some(Location::Within(start, _)) => start == context.pc,
        Some(Location::Between) => false,
        // The program has jumped to where there is no code.
        None => !ends_by_itself && !glue::all().contains(&context.pc),
    };
    let Some(engine) = engine.as_mut().filter(|_| is_clean || is_fault) else {
        if !is_step {
            defer(thread, info, context);
        }
        context.flags |= if ends_by_itself { 0 } else { TRAP_FLAG };
        return RETURN;
    };
    context.signal_mask = release(thread).unwrap_or(context.signal_mask);
    thread.backlog.exchange(info);
    let Some(action) = (!is_step).then(|| take_action(actions(thread), info)).flatten() else {
        samples::claim_waiting(thread, context.signal_mask);
        return RETURN;
    };

    let (mut place, mut resume_at, mut mask) =
        (Place::new(context.pc, Mode::Program), context.pc, context.signal_mask);
    let mut held = None;
    if let Some(Location::Within(start, point)) = location {
        (place, resume_at, held) = (point.place(), start, point.held());
        if let Some(register) = point.spilled().filter(|_| start != context.pc) {
            *context.register(register) = thread.spill[0];
        }
        if let Some(held) = held {
            thread.stream.give_back(held, context);
        }
        if point.kind == PointKind::AfterSyscall {
            *context.register(RCX) = place.address;
            mask = temporary_mask(thread, context).unwrap_or(mask);
        }
        if is_fault && info.address == context.pc {
            info.address = place.address;
        }
        context.pc = place.address;
    }
    let Relayed { handler, shift } = samples::relay(action.handler, signal, context);
    let context = (&raw mut *context).wrapping_byte_add(shift);
    // A frame that has not moved names the sampler's stack, even if it lies on the program's.
    let [start, end] = thread.alternate_stack;
    if shift != 0 || !(start..end).contains(&(context as usize)) {
        // SAFETY: the frame is there now.
        thread.alternate_stack = unsafe { (*context).alternate_stack() };
    }
    let (withdrawals, native) = (engine.cache.withdrawals, core::mem::take(&mut thread.native));
    let context = context as usize;
    // An older record of the same frame is that of a handler which never returned.
    let stale = thread.interruptions.iter().position(|older| older.context == context);
    let dropped = stale.unwrap_or(thread.interruptions.len() - 1);
    thread.interruptions[..=dropped].rotate_right(1);
    thread.interruptions[0] = Interruption { context, place, resume_at, held, withdrawals, native };

    (thread.next, thread.exit) = (handler, Table::jumps(Mode::Program).0);
    (thread.deferring, thread.deferred_mask) = (true, mask_in_handler(&action, signal, mask));
    Relayed { handler: glue::gate().start, shift }
}

/// The program's `rt_sigreturn`.
pub fn resume(thread: &mut Thread) -> ! {
    let address = thread.registers.general[RSP];
    // SAFETY: the kernel is about to trust this frame just as far.
    let context = unsafe { &mut *(address as *mut Context) };
    let record = thread.interruptions.iter_mut().find(|record| record.context == address);
    let record = record.map(core::mem::take).filter(|record| record.place.address == context.pc);

    // Plain code goes on as it is, so a burst that has begun in the handler would have a gap.
    let is_plain = |place: Place| place.mode() == Mode::Program && !place.is_simulating();
    if record.is_some_and(|record| is_plain(record.place) && record.resume_at != context.pc) {
        thread.end_burst();
    }

    let mut engine = engine::lock();
    let next = match record {
        Some(record) if record.native => {
            thread.native = true;
            Next::At(record.resume_at)
        }
        Some(record)
            if record.resume_at != context.pc
                && record.withdrawals == engine.cache.withdrawals
                && is_active() =>
        {
            if let Some(held) = record.held {
                thread.stream.borrow_again(held, context);
            }
            Next::At(record.resume_at)
        }
        _ => engine.go_to(
            thread,
            record.map_or(Place::new(context.pc, Mode::Program), |record| record.place),
            Arrival::Direct,
        ),
    };
    drop(engine);
    thread.go(next);
    context.pc = thread.next;
    samples::claim_waiting(thread, context.signal_mask);
    // SAFETY: the program has asked for it.
    unsafe { glue::return_from_signal(address) }
}
