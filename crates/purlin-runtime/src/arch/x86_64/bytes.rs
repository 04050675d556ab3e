//! `memcpy` and the other functions that the compiler calls by itself.
//!
//! The C library's can be replaced, as sanitizers do. The replacement is the program's code: it
//! must not run in the middle of translating, which may have interrupted that very code.

core::arch::global_asm!(
    ".pushsection .text.purlin_bytes,\"ax\",@progbits",
    ".globl purlin_memmove, purlin_memset, purlin_memcmp, purlin_strlen",
    ".hidden purlin_memmove, purlin_memset, purlin_memcmp, purlin_strlen",
    // Copies RDX bytes, from one to two pieces' worth, as two pieces that may overlap.
    ".macro two_pieces size, move, first, last",
    "cmp rdx, \\size; jb 2f",
    "\\move \\first, [rsi]; \\move \\last, [rsi + rdx - \\size]",
    "\\move [rdi], \\first; \\move [rdi + rdx - \\size], \\last",
    "ret",
    "2:",
    ".endm",
    ".balign 32",
    "purlin_memmove:",
    "mov rax, rdi",
    "cmp rdx, 32; ja 3f",
    "two_pieces 16, movups, xmm0, xmm1",
    "two_pieces 8, mov, rcx, r8",
    "two_pieces 4, mov, ecx, r8d",
    "two_pieces 2, mov, cx, r8w",
    "two_pieces 1, mov, cl, r8b",
    "ret",
    "3: mov rcx, rdi; sub rcx, rsi; cmp rcx, rdx; jb 6f",
    "cmp rdx, 1024; jae 5f",
    // Upwards.
    "sub rdx, 16; movups xmm1, [rsi + rdx]; xor ecx, ecx",
    "4: movups xmm0, [rsi + rcx]; movups [rdi + rcx], xmm0; add rcx, 16; cmp rcx, rdx; jb 4b",
    "movups [rdi + rdx], xmm1",
    "ret",
    "5: mov rcx, rdx; rep movsb",
    "ret",
    // Downwards, since the target starts within the source.
    "6: movups xmm1, [rsi]; sub rdx, 16",
    "7: movups xmm0, [rsi + rdx]; movups [rdi + rdx], xmm0; sub rdx, 16; ja 7b",
    "movups [rdi], xmm1",
    "ret",
    ".purgem two_pieces",
    "purlin_memset:",
    "mov r8, rdi; mov eax, esi; mov rcx, rdx; rep stosb; mov rax, r8",
    "ret",
    "purlin_memcmp:",
    "2: cmp rdx, 8; jb 3f",
    "mov rax, [rdi]; cmp rax, [rsi]; jne 3f",
    "add rdi, 8; add rsi, 8; sub rdx, 8; jmp 2b",
    "3: xor eax, eax",
    "4: sub rdx, 1; jb 5f",
    "movzx eax, byte ptr [rdi]; movzx ecx, byte ptr [rsi]; inc rdi; inc rsi; sub eax, ecx; jz 4b",
    "5: ret",
    "purlin_strlen:",
    "mov rax, -1",
    "2: inc rax; cmp byte ptr [rdi + rax], 0; jne 2b",
    "ret",
    ".popsection",
);

// Hidden, so they stand in for nobody else's.
#[cfg(guest)]
core::arch::global_asm!(
    ".globl memcpy, memmove, memset, memcmp, bcmp, strlen",
    ".hidden memcpy, memmove, memset, memcmp, bcmp, strlen",
    ".set memcpy, purlin_memmove",
    ".set memmove, purlin_memmove",
    ".set memset, purlin_memset",
    ".set memcmp, purlin_memcmp",
    ".set bcmp, purlin_memcmp",
    ".set strlen, purlin_strlen",
);

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    unsafe extern "C" {
        fn purlin_memmove(to: *mut u8, from: *const u8, count: usize) -> *mut u8;
        fn purlin_memset(to: *mut u8, byte: i32, count: usize) -> *mut u8;
        fn purlin_memcmp(left: *const u8, right: *const u8, count: usize) -> i32;
        fn purlin_strlen(text: *const u8) -> usize;
    }

    fn pattern() -> Vec<u8> {
        (0..4000).map(|index| (index % 251 + 1) as u8).collect()
    }

    #[test]
    fn moves_of_any_size_and_overlap_agree_with_the_c_library() {
        for count in (0..100).chain(1020..1030) {
            for to in (1160..1240).chain([0, 2500]) {
                let (mut ours, mut theirs) = (pattern(), pattern());
                theirs.copy_within(1200..1200 + count, to);
                let start = ours.as_mut_ptr();
                // SAFETY: both ranges lie within the vector.
                unsafe {
                    assert_eq!(purlin_memmove(start.add(to), start.add(1200), count), start.add(to))
                };
                assert!(ours == theirs, "{count} bytes to {to}");
            }
        }
    }

    #[test]
    fn fills_comparisons_and_lengths_agree_with_the_c_library() {
        for count in 0..40 {
            for at in 0..40 {
                let (mut ours, mut theirs, plain) = (pattern(), pattern(), pattern());
                theirs[at..at + count].fill(0xf0);
                ours[at + count] = 0;
                theirs[at + count] = 0;
                let (start, other) = (ours.as_mut_ptr(), plain.as_ptr());
                let order = theirs[..count].cmp(&plain[..count]);
                // SAFETY: all ranges lie within the vectors, and the text has an end.
                unsafe {
                    assert_eq!(purlin_memset(start.add(at), 0xf0, count), start.add(at));
                    assert_eq!(purlin_memcmp(start, other, count).cmp(&0), order);
                    assert_eq!(purlin_memcmp(other, start, count).cmp(&0), order.reverse());
                    assert_eq!(purlin_strlen(start.add(at)), count);
                }
                assert!(ours == theirs, "{count} bytes at {at}");
            }
        }
    }
}
