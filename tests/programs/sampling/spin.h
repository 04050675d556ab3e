/* Work that is measured by the thread's own CPU clock, and checks that end the program. */
#pragma once
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
#define CHECK(holds)                                                                               \
  do {                                                                                             \
    if (!(holds)) {                                                                                \
      fprintf(stderr, "line %d: %s (errno %d)\n", __LINE__, #holds, errno);                        \
      _exit(1);                                                                                    \
    }                                                                                              \
  } while (0)

static inline double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

static inline double cpu_s(void) { return seconds_on(CLOCK_THREAD_CPUTIME_ID); }
static inline double wall_s(void) { return seconds_on(CLOCK_MONOTONIC); }

/* A macro, so that the time is the calling function's own. It seldom reads the CPU clock: on a
   busy machine each reading may end the thread's turn, which then keeps missing the tick. */
#define SPIN(seconds)                                                                              \
  for (double end_ = cpu_s() + (seconds), left_; (left_ = end_ - cpu_s()) > 0;)                    \
    for (double until_ = wall_s() + left_; wall_s() < until_;)                                     \
      for (int turn_ = 0; turn_ < 200000; turn_++)                                                 \
  __asm__ volatile("")

static inline void await_success(pid_t child) {
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}
