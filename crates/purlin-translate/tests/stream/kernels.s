// Each kernel gets the test's data in RDI: two pages at an address below 4 GiB.
.pushsection .text.kernels, "ax", @progbits
.macro kernel name
.globl \name
\name:
.endm

kernel kernels_start
// Calls the kernel in RSI. A system call drains the buffer.
kernel run_and_drain
    call rsi
    mov eax, 39
    syscall
    ret

kernel explicit
    mov ecx, 3
    mov rax, [rdi]
    mov [rdi + 4 * rcx + 1000], ax
    add byte ptr [rdi + rcx - 1], 1
    lea rdx, [rdi + 64]
    nop dword ptr [rdx]
    prefetcht0 [rdx]
    movups xmm0, [rdx + 56]
    movntps [rdx], xmm0
    movnti [rdx + 16], eax
    fld tbyte ptr [rdx]
    fstp st(0)
    mov [rdi], rdx
    mov rdx, [rdi]
    mov edx, [rdx + 4]
    fxsave [rdi + 512]
    ret

kernel unusual_addresses
    mov rax, [rip + kernels_start]
    mov rax, fs:[0x28]
    mov ecx, 2
    mov rax, fs:[8 * rcx]
    lea rdx, [rdi + 8]
    bts rdx, 40
    mov eax, [edx + 4 * ecx - 4]
    xchg rbx, rdi
    mov eax, 0x105
    xlatb
    xchg rbx, rdi
    ret

kernel stack
    mov rdx, rsp
    lea rsp, [rdi + 1024]
    push rbp
    mov rbp, rsp
    push qword ptr [rdi]
    call 2f
    lea rax, [rip + 2f]
    mov [rdi], rax
    call [rdi]
    leave
    mov rsp, rdx
2:  ret

kernel strings
    mov rdx, rdi
    lea rsi, [rdx + 1024]
    mov ecx, 9
    rep movsq
    rep stosb
    movsw
    lea rdi, [rdx + 400]
    mov ecx, 20
    std
    rep stosd
    cld
    mov byte ptr [rdx + 2052], 7
    lea rdi, [rdx + 2048]
    mov al, 7
    mov rcx, -1
    repne scasb
    ret

kernel masks
    // Lanes 0, 2 and 3 of four.
    vmovdqu ymm1, [rip + 2f]
    vmaskmovpd [rdi], ymm1, ymm0
    vmovdqu xmm12, [rip + 3f]
    lea rax, [rdi + 800]
    vgatherdpd ymm0, [rax + 8 * xmm12 + 16], ymm1
    // The gather has cleared its mask.
    vmaskmovpd ymm0, ymm1, [rdi]
    vzeroupper
    ret
2:  .quad -1, 0, -1, -1
3:  .long 5, 1000000, -7, 5

kernel wide_masks
    mov eax, 0xb1
    kmovw k1, eax
    vmovupd [rdi] {{k1}}, zmm0
    vcompresspd [rdi + 128] {{k1}}, zmm0
    vmovdqu64 zmm20, [rip + 2f]
    vscatterqpd [rdi + 8 * zmm20] {{k1}}, zmm0
    vzeroupper
    ret
2:  .quad 70, 60, 50, 40, 30, 20, 10, 0

// It fills the buffer several times, and leaves an unrolled loop in the middle.
kernel long_loop
    xor eax, eax
2:  movzx ecx, al
    add [rdi + 8 * rcx], rax
    inc eax
    cmp eax, 50003
    jne 2b
    ret

// No register is spare for the whole block. The sum says that each has kept its value.
kernel every_register
    push rbx; push rbp; push r12; push r13; push r14; push r15
    mov qword ptr [rdi], 1
    .irp name, rax, rcx, rdx, rbx, rbp, rsi, r8, r9, r10, r11, r12, r13, r14, r15
    mov \name, [rdi]
    .endr
    stc
    .irp name, rcx, rdx, rbx, rbp, rsi, r8, r9, r10, r11, r12, r13, r14, r15
    mov [rdi], \name
    adc rax, \name
    .endr
    mov [rdi + 8], rax
    pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx
    ret

.macro protect how
    mov eax, 10
    mov esi, 4096
    mov edx, \how
    syscall
.endm

// A load faults in the middle of a block. The handler changes R14 and R15, which that leaves spare.
kernel mended_fault
    push r14; push r15
    mov r8, rdi
    push 0
    lea rax, [rip + 3f]; push rax
    push 0x4000004
    lea rax, [rip + 2f]; push rax
    mov eax, 13; mov edi, 11; mov rsi, rsp; xor edx, edx; mov r10d, 8
    syscall
    add rsp, 32
    mov r14d, 100; mov r15d, 2000
    lea rdi, [r8 + 4096]
    protect 0
    mov rax, [r8]
    mov rax, [rdi]
    mov rax, [r8 + 16]
    jmp 4f
4:  add r14, r15
    mov [r8 + 8], r14
    pop r15; pop r14
    ret
2:  inc qword ptr [rdx + 88]
    inc qword ptr [rdx + 96]
    mov r8, [rdx + 40]
    mov [r8 + 32], al
    lea rdi, [r8 + 4096]
    protect 3
    ret
3:  mov eax, 15
    syscall

kernel kernels_end
.purgem kernel
.purgem protect
.popsection
