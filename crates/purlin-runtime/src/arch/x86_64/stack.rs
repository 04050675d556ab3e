//! Running a closure on another stack.

/// Calls `work` with `stack` as its stack.
///
/// # Safety
/// The stack must be large enough, also for any signal handler that can run meanwhile.
pub unsafe fn on_stack<F: FnMut()>(stack: &mut [core::mem::MaybeUninit<u128>], mut work: F) {
    extern "C" fn call<F: FnMut()>(work: &mut F) {
        work();
    }
    // SAFETY: `call` gets the closure that it expects, and the end of the slice is aligned.
    unsafe {
        switch((&raw mut work).cast(), call::<F> as *const (), stack.as_mut_ptr_range().end.cast())
    }
}

// SAFETY: it puts the stack pointer and `rbp` back.
#[unsafe(naked)]
unsafe extern "C" fn switch(argument: *mut (), function: *const (), top: *mut ()) {
    core::arch::naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_adjust_cfa_offset 8",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "mov rsp, rdx",
        "call rsi",
        "leave",
        ".cfi_def_cfa rsp, 8",
        "ret",
        ".cfi_endproc",
    )
}
