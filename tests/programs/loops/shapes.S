// Control flow whose loops are known by construction. `shapes.c` calls each function three times.
.intel_syntax noprefix
.text

.macro function name
.globl \name
.type \name, @function
\name:
.endm
.macro end name
.size \name, . - \name
.endm

// 10 rounds of 4 FLOPs around 21 rounds of 1. The inner loop's first round ends another block.
function nested
    mov ecx, 10
1:  addps xmm1, xmm1
    mov edx, 21
2:  addsd xmm0, [rdi]
    dec edx
    jnz 2b
    dec ecx
    jnz 1b
    ret
end nested

// 20 rounds, the odd and the even of which go back by a branch of their own.
function two_latches
    mov ecx, 20
1:  dec ecx
    test cl, 1
    jnz 1b
    test ecx, ecx
    jnz 1b
    ret
end two_latches

// 5 rounds, which begin at the function's first instruction.
function at_entry
    dec esi
    jnz at_entry
    ret
end at_entry

// 4 rounds, each longer than a block may be.
function long_body
    mov ecx, 4
1:  .rept 450
    addsd xmm0, xmm0
    .endr
    dec ecx
    jnz 1b
    ret
end long_body

// 6 rounds that each copy 100 bytes with one instruction.
function strings
    mov r8, rdi
    mov edx, 6
1:  mov rsi, r8
    lea rdi, [r8 + 128]
    mov ecx, 100
    rep movsb
    dec edx
    jnz 1b
    ret
end strings

// 12 rounds, every fourth of which does a FLOP elsewhere.
function split
    mov ecx, 12
1:  test cl, 3
    jz split.cold
.Lrejoin:
    dec ecx
    jnz 1b
    ret
end split

// A cycle that is entered at either of two places, and a loop of 7 rounds in it.
function irreducible
    mov ecx, 4
    test dl, 1
    jnz 3f
1:  mov eax, 7
2:  dec eax
    jnz 2b
3:  dec ecx
    jnz 1b
    ret
end irreducible

// The guard and the latch lead to the same two places, so no count tells how often it is entered.
function ambiguous
    test edx, edx
    jz 2f
1:  dec edx
    jnz 1b
2:  ret
end ambiguous

// Two loops of 8 rounds with a switch each, whose cases lie mixed and run equally often.
function switches
    lea r8, [rip + .Lfirst]
    lea r9, [rip + .Lsecond]
    mov ecx, 8
5:  mov eax, ecx
    and eax, 1
    movsxd rax, dword ptr [r8 + 4 * rax]
    add rax, r8
    jmp rax
6:  dec ecx
    jnz 5b
    mov ecx, 8
7:  mov eax, ecx
    and eax, 1
    movsxd rax, dword ptr [r9 + 4 * rax]
    add rax, r9
    jmp rax
8:  dec ecx
    jnz 7b
    ret
.La: addsd xmm0, xmm0
    jmp 6b
.Lb: addpd xmm0, xmm0
    jmp 8b
.Lc: jmp 6b
.Ld: jmp 8b
end switches
.pushsection .rodata
.Lfirst: .long .La - .Lfirst, .Lc - .Lfirst
.Lsecond: .long .Lb - .Lsecond, .Ld - .Lsecond
.popsection

// No loop, though the code after the call leads back.
function never_returns
    push rax
    jmp 2f
1:  xor edi, edi
    call exit@PLT
2:  jmp 1b
end never_returns

.type split.cold, @function
split.cold:
    addsd xmm0, xmm0
    jmp .Lrejoin
end split.cold

.section .note.GNU-stack, "", @progbits
