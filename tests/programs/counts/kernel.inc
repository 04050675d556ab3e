// A kernel is `void name(char *data)`. The data are 64 KiB, aligned to 64 and zero at first. All
// kernels share the first 4 KiB; those that need more, or need zeros, take a part above that.
//
// The tests add up the note beside each instruction to find what one call must count:
//   bytes=N, stack=N   bytes elsewhere, and bytes on the stack
//   fp64@256=N         FLOPs of a precision and a width, which may be `scalar`
//   times=N            it runs N times in a call, not once; the other figures are for each time
// `needs` names flags of /proc/cpuinfo. A kernel that finds a wrong value runs `ud2`.

.intel_syntax noprefix
.section .note.GNU-stack, "", @progbits
.text

.macro kernel name, needs:vararg
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
.endm

.macro end_kernel name
    .cfi_endproc
    .size \name, . - \name
.endm
