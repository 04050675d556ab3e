/* What the translator's test programs share. Each checks itself and ends with `ok()`.
 *
 * `tick` and `ran_last` do one FLOP a call. All threads and processes add their calls of `tick`
 * to the file "ticks", so a test knows the right count even where it differs from run to run. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define OPAQUE __attribute__((noipa))
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define CHECK(holds) ((holds) ? (void)0 : fail(__LINE__, #holds, 0, 0))
#define EQUAL(got, wanted) equal(__LINE__, #got " == " #wanted, (long)(got), (long)(wanted))
#define REGISTER(context, name) (((ucontext_t *)(context))->uc_mcontext.gregs[REG_##name])

enum { PAGE = 4096 };

static inline void fail(int line, const char *text, long got, long wanted) {
  dprintf(2, "line %d: %s", line, text);
  dprintf(2, got == wanted ? "\n" : ": %#lx, not %#lx\n", got, wanted);
  _exit(1);
}

static inline void equal(int line, const char *text, long got, long wanted) {
  if (got != wanted)
    fail(line, text, got, wanted);
}

static long *ticks;

__attribute__((constructor(101))) static void map_ticks(void) {
  int file = open("ticks", O_RDWR | O_CREAT, 0600);
  CHECK(ftruncate(file, sizeof *ticks) == 0);
  ticks = (long *)mmap(NULL, sizeof *ticks, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  CHECK(ticks != MAP_FAILED);
  close(file);
}

#ifdef __cplusplus
extern "C" {
#endif
OPAQUE void tick(void) {
  __atomic_fetch_add(ticks, 1, __ATOMIC_RELAXED);
  __asm__ volatile("xorps %%xmm0, %%xmm0; addsd %%xmm0, %%xmm0" ::: "xmm0");
}

OPAQUE void ran_last(void) {
  __asm__ volatile("xorps %%xmm0, %%xmm0; addsd %%xmm0, %%xmm0" ::: "xmm0");
}
#ifdef __cplusplus
}
#endif

static inline int ok(void) {
  ran_last();
  puts("ok");
  return fflush(stdout);
}

static inline void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags) {
  struct sigaction action = {};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | flags;
  CHECK(sigaction(number, &action, NULL) == 0);
}

static inline void mask(int how, int number) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  CHECK(pthread_sigmask(how, &set, NULL) == 0);
}

static inline int is_blocked(int number) {
  sigset_t set;
  pthread_sigmask(SIG_BLOCK, NULL, &set);
  return sigismember(&set, number);
}

/* SIGALRM at this interval; 0 ends it. */
static inline void storm(int microseconds) {
  struct itimerval timer = {{0, microseconds}, {0, microseconds}};
  CHECK(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

/* Memory between two pages that cannot be touched. */
static inline char *guarded(size_t size, int protection) {
  char *all = (char *)mmap(NULL, size + 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(all != MAP_FAILED && mprotect(all + PAGE, size, protection) == 0);
  return all + PAGE;
}

static inline stack_t use_alternate_stack(void) {
  stack_t stack = {guarded(16 * PAGE, PROT_READ | PROT_WRITE), 0, 16 * PAGE};
  CHECK(sigaltstack(&stack, NULL) == 0);
  return stack;
}

static inline pthread_t start(void *(*body)(void *), long argument) {
  pthread_t thread;
  EQUAL(pthread_create(&thread, NULL, body, (void *)argument), 0);
  return thread;
}

static inline long join(pthread_t thread) {
  void *result;
  EQUAL(pthread_join(thread, &result), 0);
  return (long)result;
}

/* A child's exit code, or its fatal signal negated. */
static inline int ending(pid_t child) {
  int status;
  CHECK(child > 0);
  while (waitpid(child, &status, 0) != child)
    EQUAL(errno, EINTR);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

/* Waits until a thread of this process is in the given system call. */
static inline void await_system_call(pid_t thread, long number) {
  char path[64], text[32];
  snprintf(path, sizeof path, "/proc/self/task/%d/syscall", thread);
  for (;; usleep(200)) {
    int file = open(path, O_RDONLY);
    CHECK(read(file, text, sizeof text) > 0);
    close(file);
    if (text[0] != 'r' && atol(text) == number)
      return;
  }
}

OPAQUE __attribute__((unused)) static long fibonacci(int n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

/* Writes `mov $value, %eax; ret`. */
static inline void write_function(void *place, int value) {
  unsigned char code[] = {0xb8, 0, 0, 0, 0, 0xc3};
  memcpy(code + 1, &value, sizeof value);
  memcpy(place, code, sizeof code);
}

OPAQUE __attribute__((unused)) static int call(void *code) { return ((int (*)(void))code)(); }
