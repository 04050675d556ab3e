// Edges of loops that compilers seldom make.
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

function leaf
    ret
end leaf

// A conditional tail call leaves the loop.
function tail_call
    mov ecx, 3
1:  dec ecx
    jz leaf
    jmp 1b
end tail_call

// A call, and then a system call, return to a header.
function after_calls
    mov edx, 3
    call leaf
1:  call leaf
    dec edx
    jnz 1b
    mov edx, 3
    mov eax, 14
    xor esi, esi
    push rdx
    xor edx, edx
    syscall
2:  call leaf
    dec dword ptr [rsp]
    jnz 2b
    pop rdx
    ret
end after_calls

// A computed goto hides the way back, so there must be no loop, though one is plain to see.
function computed
    mov edx, 3
1:  lea rax, [rip + 2f]
    test dl, 1
    jz 3f
    jmp rax
2:  nop
    inc eax
3:  dec edx
    jnz 1b
    ret
end computed

// The rest of a function is called from that function's loop, and has a loop itself.
function divided
    mov esi, 2
1:  call divided.part.0
    dec esi
    jnz 1b
    ret
end divided

function divided.part.0
    mov edx, 3
1:  call leaf
    dec edx
    jnz 1b
    ret
end divided.part.0

function main
    push rax
    call tail_call
    call after_calls
    call computed
    call divided
    pop rax
    xor eax, eax
    ret
end main

.section .note.GNU-stack, "", @progbits
