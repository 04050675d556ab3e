// Integer code, the stack, strings and flags.

#include "kernel.inc"

kernel operands
    mov rax, [rdi]                                  // bytes=8
    mov [rdi + 8], ax                               // bytes=2
    movzx ecx, byte ptr [rdi]                       // bytes=1
    add [rdi + 16], ecx                             // bytes=8
    lock xadd [rdi + 24], rcx                       // bytes=16
    lock cmpxchg [rdi + 32], ecx                    // bytes=8
    xchg [rdi + 40], cl                             // bytes=2
    cmp qword ptr [rdi], 0                          // bytes=8
    cmovne rax, [rdi]                               // bytes=8
    imul rax, [rip + constant]                      // bytes=8
    mov rax, fs:[0]                                 // bytes=8
    lea rax, [rsp + 8]
    nop dword ptr [rax]
    prefetcht0 [rdi]
    clflush [rdi + 4096]
    paddd xmm0, [rdi]                               // bytes=16
    pmullw xmm0, xmm0
    ret                                             // stack=8
end_kernel operands

kernel loops
    mov ecx, 10
1:
    mov edx, 7                                      // times=10
2:
    mov rax, [rdi + 8 * rdx]                        // times=70 bytes=8
    test dl, 1                                      // times=70
    jz 3f                                           // times=70
    addsd xmm0, xmm0                                // times=40 fp64@scalar=1
3:
    dec edx                                         // times=70
    jnz 2b                                          // times=70
    loop 1b                                         // times=10
    jrcxz 4f
    ud2                                             // times=0
4:
    ret                                             // stack=8
end_kernel loops

kernel calls_and_jumps
    call 2f                                         // stack=8
    lea rax, [rip + 2f]
    call rax                                        // stack=8
    mov [rdi], rax                                  // bytes=8
    call [rdi]                                      // bytes=8 stack=8
    push rax                                        // stack=8
    call [rsp]                                      // stack=16
    pop qword ptr [rdi]                             // bytes=8 stack=8
    push qword ptr [rdi]                            // bytes=8 stack=8
    call 3f                                         // stack=8
    lea rax, [rip + 1f]
    mov [rdi], rax                                  // bytes=8
    jmp [rdi]                                       // bytes=8
1:
    mov eax, 39
    syscall
    pushfq                                          // stack=8
    popfq                                           // stack=8
2:
    ret                                             // times=5 stack=8
3:
    ret 8                                           // stack=8
end_kernel calls_and_jumps

kernel rbp_as_frame_pointer
    push rbp                                        // stack=8
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov rbp, rsp
    .cfi_def_cfa_register rbp
    sub rsp, 64
    mov [rbp - 8], rdi                              // stack=8
    mov ecx, 3
1:
    add [rbp + 4 * rcx - 32], ecx                   // times=3 stack=8
    mov rax, [rdi]                                  // times=3 bytes=8
    dec ecx                                         // times=3
    jnz 1b                                          // times=3
    movups xmm0, [rsp]                              // stack=16
    mov rax, [rbp - 8]                              // stack=8
    leave                                           // stack=8
    .cfi_def_cfa rsp, 8
    ret                                             // stack=8
end_kernel rbp_as_frame_pointer

kernel rbp_as_array_pointer
    push rbp                                        // stack=8
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov rbp, rdi
    movsd xmm0, [rbp + 8]                           // bytes=8
    mulsd xmm0, [rbp + 16]                          // bytes=8 fp64@scalar=1
    mov [rsp - 8], rbp                              // stack=8
    pop rbp                                         // stack=8
    .cfi_def_cfa_offset 8
    ret                                             // stack=8
end_kernel rbp_as_array_pointer

kernel rbp_as_both_in_one_block
    push rbp                                        // stack=8
    .cfi_def_cfa_offset 16
    .cfi_offset rbp, -16
    mov rbp, rdi
    mov eax, [rbp]                                  // bytes=4
    mov rbp, rsp
    .cfi_def_cfa_register rbp
    mov [rbp - 8], ax                               // stack=2
    .cfi_def_cfa_register rsp
    mov rbp, rdi
    mov al, [rbp]                                   // bytes=1
    pop rbp                                         // stack=8
    .cfi_def_cfa_offset 8
    ret                                             // stack=8
end_kernel rbp_as_both_in_one_block

// GCC's frame for over-aligned locals: the rules that name RBP are DWARF expressions.
kernel rbp_in_a_realigned_frame
    lea r10, [rsp + 8]
    .cfi_def_cfa r10, 0
    and rsp, -32
    push qword ptr [r10 - 8]                        // bytes=8 stack=8
    push rbp                                        // stack=8
    mov rbp, rsp
    .cfi_escape 0x10, 0x06, 0x02, 0x76, 0x00
    push r10                                        // stack=8
    .cfi_escape 0x0f, 0x03, 0x76, 0x78, 0x06
    movaps [rbp - 48], xmm0                         // stack=16
    mov r10, [rbp - 8]                              // stack=8
    .cfi_def_cfa r10, 0
    leave                                           // stack=8
    .cfi_restore rbp
    lea rsp, [r10 - 8]
    .cfi_def_cfa rsp, 8
    ret                                             // stack=8
end_kernel rbp_in_a_realigned_frame

kernel enter_and_leave
    enter 16, 0                                     // stack=8
    .cfi_def_cfa rbp, 16
    .cfi_offset rbp, -16
    mov [rbp - 8], edi                              // stack=4
    leave                                           // stack=8
    .cfi_def_cfa rsp, 8
    ret                                             // stack=8
end_kernel enter_and_leave

kernel saved_state, xsave
    add rdi, 4096
    fxsave [rdi]                                    // bytes=512
    fxrstor [rdi]                                   // bytes=512
    mov eax, 3
    xor edx, edx
    xsave [rdi + 1024]                              // bytes=576
    xrstor [rdi + 1024]                             // bytes=576
    ret                                             // stack=8
end_kernel saved_state

kernel string_moves
    mov rsi, rdi
    add rdi, 32768
    mov r8, rdi
    movsq                                           // bytes=16
    lodsw                                           // bytes=2
    mov ecx, 30000
    rep movsb                                       // bytes=60000
    rep movsq
    mov ecx, 5
    rep movsd                                       // bytes=40
    mov ecx, 100
    rep stosq                                       // bytes=800
    mov ecx, 9
    std
    rep stosw                                       // bytes=18
    cld
    mov ecx, 3
    rep lodsd                                       // bytes=12
    sub rdi, r8
    sub rdi, 8 + 30000 + 20 + 800 - 18
    or rdi, rcx
    jnz 9f
    ret                                             // stack=8
9:
    ud2                                             // times=0
end_kernel string_moves

// These end before RCX runs out, but for the last.
kernel string_searches
    add rdi, 8192
    mov r8, rdi
    mov byte ptr [rdi + 40], 1                      // bytes=1
    mov eax, 1
    mov rcx, -1
    repne scasb                                     // bytes=41
    jne 9f
    cmp rcx, -42
    jne 9f
    mov rdi, r8
    lea rsi, [r8 + 1024]
    mov ecx, 100
    repe cmpsd                                      // bytes=88
    jae 9f
    cmp ecx, 89
    jne 9f
    xor eax, eax
    mov ecx, 2000
    repe scasq                                      // bytes=16000
    jne 9f
    ret                                             // stack=8
9:
    ud2                                             // times=0
end_kernel string_searches

// With 32-bit addresses the count is ECX, whatever lies above it. It maps a page below 2 GiB.
kernel string_with_32_bit_addresses
    xor edi, edi
    mov esi, 4096
    mov edx, 3
    mov r10d, 0x62
    mov r8, -1
    xor r9d, r9d
    mov eax, 9
    syscall
    mov r8, rax
    mov edi, eax
    movabs rcx, 0x100000005
    addr32 rep stosd                                // bytes=20
    mov eax, 1
    movabs rcx, 0x100000007
    addr32 repne scasb                              // bytes=7
    sub rdi, r8
    cmp rdi, 27
    jne 9f
    mov rdi, r8
    mov eax, 11
    syscall
    ret                                             // stack=8
9:
    ud2                                             // times=0
end_kernel string_with_32_bit_addresses

// Every block begins while a flag is still needed.
kernel flags_across_blocks
    mov eax, 0x7fffffff
    add eax, 1
    jmp 1f
1:
    jno 9f
    jns 9f
    jc 9f
    jz 9f
    jnp 9f
    stc
    jnc 9f
    inc eax
    jnc 9f
    mov ecx, 0
    shl eax, cl
    jnc 9f
    rol eax, 32
    jnc 9f
    repe cmpsb
    jnc 9f
    rep stosb
    jnc 9f
    call 3f                                         // stack=8
    jnc 9f
    lea rdx, [rip + 2f]
    jmp rdx
2:
    adc ecx, 0
    cmp ecx, 1
    jne 9f
    bt eax, 31
    jnz 9f
3:
    ret                                             // times=2 stack=8
9:
    ud2                                             // times=0
end_kernel flags_across_blocks

kernel carry_through_a_loop
    mov ecx, 16
    mov eax, 0
    stc
1:
    mov rdx, -1                                     // times=16
    adc rdx, 0                                      // times=16
    lea rax, [rax + rdx]                            // times=16
    dec ecx                                         // times=16
    jnz 1b                                          // times=16
    jnc 9f
    test rax, rax
    jnz 9f
    ret                                             // stack=8
9:
    ud2                                             // times=0
end_kernel carry_through_a_loop

.section .rodata
constant:
    .quad 3
