/* A program that uses everything that a sampler might want for itself. */
#include "spin.h"
#include <fcntl.h>
#include <sys/time.h>

static volatile int profiled, timed, real_time;
static char own_stack[1 << 16];
static char *volatile handled_at;

static void count(int signal) { ++*(signal == SIGPROF ? &profiled : signal == SIGRTMIN ? &timed : &real_time); }
static void note_stack(int signal) {
  (void)signal;
  handled_at = __builtin_frame_address(0);
}

KEPT void with_timers(void) {
  struct itimerval every = {{0, 10000}, {0, 10000}}, found;
  CHECK(getitimer(ITIMER_PROF, &found) == 0 && found.it_interval.tv_usec == 0);
  for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
    CHECK(signal(number, count) == SIG_DFL);
  CHECK(signal(SIGPROF, count) == SIG_DFL);
  timer_t timer;
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN};
  CHECK(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
  timer_settime(timer, 0, &(struct itimerspec){{0, 20000000}, {0, 20000000}}, NULL);
  setitimer(ITIMER_PROF, &every, NULL);
  SPIN(0.2);
  setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
  timer_delete(timer);
  CHECK(profiled >= 8 && profiled <= 40 && timed >= 6 && timed <= 11 && real_time == 0);
}

KEPT void with_signal_stack(void) {
  stack_t own = {.ss_sp = own_stack, .ss_size = sizeof own_stack}, found;
  CHECK(sigaltstack(&own, &found) == 0 && found.ss_flags == SS_DISABLE && !found.ss_sp);
  struct sigaction action = {.sa_handler = note_stack, .sa_flags = SA_ONSTACK}, kept;
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && sigaction(SIGUSR1, NULL, &kept) == 0);
  CHECK(memcmp(&action.sa_mask, &kept.sa_mask, 8) == 0);
  SPIN(0.05);
  raise(SIGUSR1);
  CHECK(handled_at > own_stack && handled_at < own_stack + sizeof own_stack);
  CHECK(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &found) == 0 && found.ss_sp == own_stack);
  CHECK(sigaltstack(NULL, &found) == 0 && found.ss_flags == SS_DISABLE);
}

/* Sums in many registers, in the red zone and through the carry flag, beside an errno. */
KEPT void with_registers(void) {
  for (double end = cpu_s() + 0.1; cpu_s() < end;) {
    typedef double Vector __attribute__((vector_size(16)));
    Vector a = {0, 0}, b = {0, 0};
    unsigned long carries = 0, c = 0;
    *(volatile int *)&errno = 1234;
    for (long turn = 0; turn < 300000; turn++) {
      a += 1, b += 2, c += 3;
      __asm__ volatile("stc; nop; nop; adc $0, %0" : "+r"(carries), "+x"(a), "+x"(b), "+r"(c));
    }
    CHECK(*(volatile int *)&errno == 1234);
    CHECK(carries == 300000 && a[1] == 300000 && b[0] == 600000 && c == 900000);
  }
}

static void *until_cancelled(void *unused) {
  for (;; pthread_testcancel())
    SPIN(0.001);
  return unused;
}

/* The C library tells the other threads of setuid by the very signal that takes samples. */
KEPT void with_threads(void) {
  pthread_t thread;
  void *result;
  pthread_create(&thread, NULL, until_cancelled, NULL);
  for (int i = 0; i < 5; i++) {
    CHECK(setuid(getuid()) == 0);
    SPIN(0.01);
  }
  CHECK(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
  CHECK(result == PTHREAD_CANCELED);
}

int main(void) {
  with_timers();
  with_signal_stack();
  with_registers();
  with_threads();
  for (int descriptor = 3; descriptor < 1024; descriptor++)
    if (fcntl(descriptor, F_GETFD) != -1)
      printf("%d\n", descriptor);
}
