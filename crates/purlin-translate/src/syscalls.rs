//! The system calls that concern the translator. All others are made from the cache.

use crate::cache::Place;
use crate::engine::{self, Arrival, Next};
use crate::threads::{self, CLONE_VFORK, CLONE_VM};
use crate::x86_64::kernel::{self, number::*};
use crate::x86_64::keys;
use crate::x86_64::state::{PAGE, Thread, register::*};
use crate::{is_active, signals};
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;

/// Set if the C library has registered for restartable sequences: it then aborts if a thread cannot.
pub static ALLOWS_RSEQ: AtomicBool = AtomicBool::new(false);

const PROT_READ: usize = 1;
const PROT_EXEC: usize = 4;
const MAP_FIXED: usize = 0x10;
const MREMAP_FIXED: usize = 2;
/// The length of the `syscall` instruction.
const INSTRUCTION: usize = 2;

/// By a number's low byte, so a few others come here too.
pub const FILTER: [bool; 256] = {
    let numbers = [
        MMAP,
        MPROTECT,
        MUNMAP,
        MREMAP,
        PKEY_MPROTECT,
        SIGACTION,
        SIGRETURN,
        CLONE,
        CLONE3,
        FORK,
        VFORK,
        EXECVE,
        EXIT,
        EXIT_GROUP,
        ARCH_PRCTL,
        RSEQ,
    ];
    let (mut filter, mut index) = ([false; 256], 0);
    while index < numbers.len() {
        filter[numbers[index] % 256] = true;
        index += 1;
    }
    filter
};

/// Handles the system call in `thread`'s registers. `plain` is the cache's own copy of it.
pub fn intercept(thread: &mut Thread, plain: usize, after: Place, had_signal: bool) -> Next {
    let registers = &mut thread.registers;
    (registers.general[RCX], registers.general[R11]) = (after.address, registers.flags);
    let number = registers.general[RAX] as u32 as usize;
    let mut arguments = [RDI, RSI, RDX, R10, R8, R9].map(|register| registers.general[register]);
    let [first, second, third, fourth, fifth, _] = arguments;
    let again = Place::new(after.address - INSTRUCTION, after.mode());
    if !is_active() {
        return Next::Natively(again.address);
    }

    // After `rt_sigreturn` too, since a block that is resumed does not look for room again.
    thread.drain();

    // Code must be readable, as it always is on a processor without protection keys.
    if matches!(number, MMAP | MPROTECT | PKEY_MPROTECT) && third == PROT_EXEC {
        arguments[2] |= PROT_READ;
    }
    // A later `mprotect` keeps the key, so the pages need not be code yet.
    if number == PKEY_MPROTECT && fourth as i32 > 0 && !keys::GUARD_CODE.load(Relaxed) {
        keys::GUARD_CODE.store(keys::exist(), Relaxed);
    }

    let result = match number {
        SIGRETURN => signals::resume(thread),
        SIGACTION => Some(signals::sigaction(thread, first, second, third, fourth)),
        // The signal that waits for this thread would die with it.
        EXIT if had_signal => return engine::lock().go_to(thread, again, Arrival::Direct),
        EXIT => threads::exit(thread, first),
        EXIT_GROUP => {
            thread.end_burst();
            engine::lock().end_process(thread.pid);
            // SAFETY: the program has asked for it.
            Some(unsafe { kernel::syscall(number, arguments) })
        }
        FORK => threads::clone(thread, 0, after),
        VFORK => threads::clone(thread, CLONE_VM | CLONE_VFORK, after),
        CLONE => threads::clone(thread, first as u32 as usize, after),
        CLONE3 => match kernel::read_words(first) {
            Some([flags]) => threads::clone(thread, flags, after),
            None => Some(kernel::EFAULT),
        },
        EXECVE => {
            let mut engine = engine::lock();
            if let Some(path) = kernel::read_path(first) {
                engine.host.executing(&path);
            }
            return Next::At(plain);
        }
        MMAP if fourth & MAP_FIXED == 0 && third != PROT_EXEC => return Next::At(plain),
        MREMAP if fourth & MREMAP_FIXED != 0 => {
            Some(remap(number, arguments, &[(first, second), (fifth, third)]))
        }
        MMAP | MPROTECT | PKEY_MPROTECT | MUNMAP | MREMAP => {
            Some(remap(number, arguments, &[(first, second)]))
        }
        // The kernel would look for a critical section's addresses, and find the cache's.
        RSEQ if !ALLOWS_RSEQ.load(Relaxed) => Some(kernel::ENOSYS),
        ARCH_PRCTL if [kernel::ARCH_SET_GS, kernel::ARCH_GET_GS].contains(&first) => {
            engine::lock().give_up(thread, "the program uses the GS register");
            None
        }
        ARCH_PRCTL if first == kernel::ARCH_SET_FS => {
            thread.stream.fs_base = second;
            return Next::At(plain);
        }
        _ => return Next::At(plain),
    };
    let Some(result) = result else { return Next::Natively(again.address) };
    (thread.registers.general[RAX], thread.serving) = (result, after.address);
    engine::lock().go_to(thread, after, Arrival::Direct)
}

/// Makes a call that changes what lies at some addresses.
///
/// The lock is not held meanwhile: with `userfaultfd`, the call may wait for another thread.
/// So the addresses are forgotten before it, in case they are soon reused, and again after it,
/// in case they were looked at in between.
fn remap(number: usize, arguments: [usize; 6], ranges: &[(usize, usize)]) -> usize {
    let forget = || {
        let mut engine = engine::lock();
        for &(start, length) in ranges {
            engine
                .forget(start..start.saturating_add(length).saturating_add(PAGE - 1) & !(PAGE - 1));
        }
    };
    forget();
    // SAFETY: the program has asked for it.
    let result = unsafe { kernel::syscall(number, arguments) };
    forget();
    result
}
