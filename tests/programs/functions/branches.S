/* Each way to come to a function's first instruction, in the exact form that is meant. */
.macro function name
  .globl \name; .type \name, @function
  \name:
.endm
.macro end name; .size \name, . - \name; .endm
.text

function leaf; ret; end leaf
function after; ret; end after

function jumps_on; jmp middle; end jumps_on
function middle; lea leaf(%rip), %rax; jmp *%rax; end middle
function jumps_if; test %edi, %edi; jnz leaf; ret; end jumps_if
function falls_through; nop; end falls_through
function fallen_into; ret; end fallen_into

/* These return by the C library's `ret`, and by Purlin's. */
function jumps_out; jmp getpid@PLT; end jumps_out
function jumps_to_wrapper; jmp dlclose@PLT; end jumps_to_wrapper

function loops; dec %edi; jnz loops; ret; end loops

function switches
  dec %edi; setz %al; movzbl %al, %eax
  lea 2f(%rip), %rdx; movslq (%rdx, %rax, 4), %rax; add %rdx, %rax; jmp *%rax
1: ret
end switches
.section .rodata; 2: .long switches - 2b, 1b - 2b; .text

function has_cold; dec %edi; jnz has_cold.cold; ret; end has_cold
function has_cold.cold; call leaf; jmp has_cold; end has_cold.cold

/* As after partial inlining: some callers test for themselves, and call the rest. */
function split; test %edi, %edi; jz 1f; call split.part.0; 1: ret; end split
function split.part.0; jmp leaf; end split.part.0
function rest_of_split; jmp split.part.0; end rest_of_split

/* On one line, since clones come from one place in the source. */
function cloned.constprop.0; ret; end cloned.constprop.0; function cloned.isra.1; ret; end cloned.isra.1
function calls_clones; call cloned.constprop.0; jmp cloned.isra.1; end calls_clones

function even; dec %edi; jnz odd; ret; end even
function odd; dec %edi; jnz even; ret; end odd

.section .note.GNU-stack, "", @progbits
