//! Linux's interface on x86-64, as far as the translator stands between it and the program.

use alloc::vec::Vec;
use core::arch::asm;

pub mod number {
    pub const MMAP: usize = 9;
    pub const MPROTECT: usize = 10;
    pub const MUNMAP: usize = 11;
    pub const SIGACTION: usize = 13;
    pub const SIGPROCMASK: usize = 14;
    pub const SIGRETURN: usize = 15;
    pub const MREMAP: usize = 25;
    pub const CLONE: usize = 56;
    pub const FORK: usize = 57;
    pub const VFORK: usize = 58;
    pub const EXECVE: usize = 59;
    pub const EXIT: usize = 60;
    pub const SIGPENDING: usize = 127;
    pub const SIGSUSPEND: usize = 130;
    pub const ARCH_PRCTL: usize = 158;
    pub const EXIT_GROUP: usize = 231;
    pub const PSELECT: usize = 270;
    pub const PPOLL: usize = 271;
    pub const EPOLL_PWAIT: usize = 281;
    pub const TGSIGQUEUEINFO: usize = 297;
    pub const PKEY_MPROTECT: usize = 329;
    pub const RSEQ: usize = 334;
    pub const CLONE3: usize = 435;
    pub const EPOLL_PWAIT2: usize = 441;
}

pub const EINTR: usize = 4usize.wrapping_neg();
pub const EFAULT: usize = 14usize.wrapping_neg();
pub const EINVAL: usize = 22usize.wrapping_neg();
pub const ENOSYS: usize = 38usize.wrapping_neg();

pub const ARCH_SET_GS: usize = 0x1001;
pub const ARCH_SET_FS: usize = 0x1002;
const ARCH_GET_FS: usize = 0x1003;
pub const ARCH_GET_GS: usize = 0x1004;
pub const TRAP_FLAG: usize = 0x100;

/// # Safety
/// The call and its arguments must be sound.
pub unsafe fn syscall<const N: usize>(number: usize, arguments: [usize; N]) -> usize {
    let a = |index: usize| arguments.get(index).copied().unwrap_or(0);
    let result;
    // SAFETY: the caller vouches for it.
    unsafe {
        asm!(
            "syscall",
            inlateout("rax") number => result,
            in("rdi") a(0), in("rsi") a(1), in("rdx") a(2), in("r10") a(3), in("r8") a(4), in("r9") a(5),
            lateout("rcx") _, lateout("r11") _,
            options(nostack),
        );
    }
    result
}

pub fn failed(result: usize) -> bool {
    result > 4096usize.wrapping_neg()
}

pub fn set_gs(base: usize) -> bool {
    // SAFETY: neither Rust nor the C library uses GS.
    unsafe { syscall(number::ARCH_PRCTL, [ARCH_SET_GS, base]) == 0 }
}

pub fn gs() -> usize {
    segment_base(ARCH_GET_GS)
}

pub fn fs() -> usize {
    segment_base(ARCH_GET_FS)
}

fn segment_base(request: usize) -> usize {
    let mut base = 0usize;
    // SAFETY: it stores one word.
    unsafe { syscall(number::ARCH_PRCTL, [request, &raw mut base as usize]) };
    base
}

/// Gives the mask as it was.
pub fn set_signal_mask(mask: u64) -> u64 {
    let mut before = 0u64;
    // SAFETY: it reads one word, and stores one.
    unsafe {
        syscall(number::SIGPROCMASK, [2, &raw const mask as usize, &raw mut before as usize, 8])
    };
    before
}

pub fn pending_signals() -> u64 {
    let mut pending = 0u64;
    // SAFETY: it stores one word.
    unsafe { syscall(number::SIGPENDING, [&raw mut pending as usize, 8]) };
    pending
}

pub fn tid() -> u32 {
    rustix::thread::gettid().as_raw_nonzero().get().unsigned_abs()
}

/// Reads words that the program has passed to a system call, unless the kernel could not.
pub fn read_words<const N: usize>(address: usize) -> Option<[usize; N]> {
    // SAFETY: the kernel reads the signal set before it rejects the unknown operation, so nothing
    // changes, and the error tells whether it could.
    let readable = |at| unsafe { syscall(number::SIGPROCMASK, [usize::MAX, at, 0, 8]) == EINVAL };
    let valid = address != 0 && readable(address) && readable(address.checked_add(8 * (N - 1))?);
    // SAFETY: both ends can be read, and they are less than a page apart.
    valid.then(|| unsafe { (address as *const [usize; N]).read_unaligned() })
}

/// Reads a path that the program has passed to a system call, unless the kernel could not.
pub fn read_path(address: usize) -> Option<Vec<u8>> {
    const PATH_MAX: usize = 4096;
    let mut path = Vec::new();
    // An aligned word never reaches into the next page.
    for word in (address & !7..address.checked_add(PATH_MAX)?).step_by(8) {
        let bytes = read_words::<1>(word)?[0].to_le_bytes();
        for &byte in &bytes[address.saturating_sub(word)..] {
            if byte == 0 {
                return Some(path);
            }
            path.push(byte);
        }
    }
    None
}

/// `siginfo_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SignalInfo {
    pub number: i32,
    pub error: i32,
    /// Above 0 if the kernel raised it.
    pub code: i32,
    pub address: usize,
    pub rest: [usize; 13],
}

/// The start of the kernel's `ucontext_t`.
#[repr(C)]
pub struct Context {
    head: [usize; 2],
    /// The alternate stack's start, flags and size.
    stack: [usize; 3],
    general: [usize; 16],
    pub pc: usize,
    pub flags: usize,
    rest: [usize; 14],
    pub signal_mask: u64,
}

impl Context {
    /// The start and end of the alternate stack.
    pub fn alternate_stack(&self) -> [usize; 2] {
        [self.stack[0], self.stack[0].saturating_add(self.stack[2])]
    }

    /// A general register, by its number in instructions.
    pub fn register(&mut self, number: usize) -> &mut usize {
        const ORDER: [usize; 16] = [13, 14, 12, 11, 15, 10, 9, 8, 0, 1, 2, 3, 4, 5, 6, 7];
        &mut self.general[ORDER[number % 16]]
    }
}
