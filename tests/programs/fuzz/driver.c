/* driver REPEATS [step]: runs each generated program from three random states, and prints what it
   leaves. With `step`, the trap flag counts each program's instructions too. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

/* A program's functions lie between `first` and `end`. */
extern const struct program { char *first, *end, *entry; } programs[];
extern const long program_count;

struct { uint64_t flags, registers[15], vectors[16 * 4]; } state;
uint64_t memory[512] __attribute__((aligned(64)));
void run_with_state(char *entry);

enum { TRAP_FLAG = 0x100, ARITHMETIC_FLAGS = 0x8d5 };
static const struct program *current;
static volatile long steps;

static void count_step(int signal, siginfo_t *details, void *context) {
  static char *previous;
  char *next = (char *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
  /* Each round of a `rep` traps, and all count as one instruction. */
  steps += next != previous && current->first <= next && next < current->end;
  previous = next;
}

/* Small numbers and extremes make equal operands, zeros and overflows likely. */
static void fill(uint64_t *words, int count, uint64_t *seed) {
  for (int i = 0; i < count; i++) {
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    uint64_t word = *seed ^ *seed >> 29, kinds[] = {word, word, word % 4, (1ul << 63) - word % 2};
    words[i] = kinds[*seed >> 62];
  }
}

static uint64_t hash(const uint64_t *words, int count) {
  uint64_t sum = 0;
  for (int i = 0; i < count; i++)
    sum = (sum ^ sum >> 32 ^ words[i]) * 0x9e3779b97f4a7c15;
  return sum;
}

int main(int count, char **words) {
  sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = count_step, .sa_flags = SA_SIGINFO}, NULL);
  for (current = programs; current < programs + program_count; current++) {
    steps = 0;
    for (int start = 0; start < 3; start++) {
      uint64_t first = 0;
      for (int repeat = 0; repeat < atoi(words[1]); repeat++) {
        uint64_t seed = 3 * (current - programs) + start;
        fill((uint64_t *)&state, sizeof state / 8, &seed);
        fill(memory, 512, &seed);
        state.flags = (seed >> 20 & ARITHMETIC_FLAGS) | (count > 2 ? TRAP_FLAG : 0);
        run_with_state(current->entry);
        state.flags &= ARITHMETIC_FLAGS;
        uint64_t all = hash((uint64_t *)&state, sizeof state / 8) + hash(memory, 512);
        if (repeat > 0 && all == first)
          continue;
        first = all;
        printf("program %ld: flags %lx, registers", current - programs, state.flags);
        for (int i = 0; i < 15; i++)
          printf(" %lx", state.registers[i]);
        printf(", vectors %lx, memory %lx\n", hash(state.vectors, 64), hash(memory, 512));
      }
    }
    if (count > 2)
      fprintf(stderr, "%ld\n", steps);
  }
}

#define EACH_REGISTER ".irp it,rax,rbx,rcx,rdx,rsi,rdi,rbp,r8,r9,r10,r11,r12,r13,r14,r15\n"
#define EACH_VECTOR ".irp it,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15\n"

/* The program's red zone is its own: the signals of `step` spare it. */
__asm__(".text\n .type run_with_state, @function\n run_with_state:\n"
        ".irp it,rbx,rbp,r12,r13,r14,r15,rdi\n push %\\it\n .endr\n"
        EACH_VECTOR "vmovdqu state+128+32*\\it(%rip), %ymm\\it\n .endr\n"
        ".set place, 8\n"
        EACH_REGISTER "mov state+place(%rip), %\\it\n .set place, place+8\n .endr\n"
        "push state(%rip)\n popf\n call *(%rsp)\n pushf\n pop state(%rip)\n push $0\n popf\n"
        ".set place, 8\n"
        EACH_REGISTER "mov %\\it, state+place(%rip)\n .set place, place+8\n .endr\n"
        EACH_VECTOR "vmovdqu %ymm\\it, state+128+32*\\it(%rip)\n .endr\n"
        ".irp it,rdi,r15,r14,r13,r12,rbp,rbx\n pop %\\it\n .endr\n"
        "vzeroupper\n ret\n .size run_with_state, .-run_with_state\n");
