/* Calls that any signal would cut short, made so often that ticks fall within them. It does so
   as it starts, with every handler reset, and with every signal blocked. */
#include "spin.h"
#include <fcntl.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <ucontext.h>

static volatile sig_atomic_t rang;
static void ring(int signal) { rang = signal; }

#define ENDED_BY_ALARM(call) (rang = 0, ualarm(20, 0), (call) == -1 && errno == EINTR && rang)

KEPT void block_often(void) {
  static char bytes[1 << 16];
  const struct timespec moment = {0, 20000};
  int epoll = epoll_create1(0), zero = open("/dev/zero", O_RDONLY);
  sigset_t none, all, alarm;
  sigemptyset(&none);
  sigfillset(&all);
  sigemptyset(&alarm);
  sigaddset(&alarm, SIGALRM);
  signal(SIGALRM, ring);
  sigprocmask(SIG_BLOCK, &alarm, NULL);
  sem_t never;
  sem_init(&never, 0, 0);
  struct epoll_event event;
  for (int round = 0, ticks = 0; ticks < 40; round++) {
    static double last;
    if (cpu_s() > last + 0.004)
      last = cpu_s(), ticks++;
    CHECK(nanosleep(&moment, NULL) == 0);
    CHECK(select(0, NULL, NULL, NULL, &(struct timeval){0, 20}) == 0);
    CHECK(ppoll(NULL, 0, &moment, &none) == 0);
    CHECK(pselect(0, NULL, NULL, NULL, &moment, &none) == 0);
    CHECK(poll(NULL, 0, round % 64 == 0) == 0);
    CHECK(epoll_pwait(epoll, &event, 1, round % 64 == 0, &none) == 0);
    CHECK(sigtimedwait(&all, NULL, &moment) == -1 && errno == EAGAIN);
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += until.tv_nsec < 999000000 ? 20000 : 0;
    CHECK(sem_timedwait(&never, &until) == -1 && errno == ETIMEDOUT);
    CHECK(ENDED_BY_ALARM(sigsuspend(&none)));
    CHECK(ENDED_BY_ALARM(ppoll(NULL, 0, NULL, &none)));
    CHECK(ENDED_BY_ALARM(pselect(0, NULL, NULL, NULL, NULL, &none)));
    CHECK(ENDED_BY_ALARM(epoll_pwait(epoll, &event, 1, -1, &none)));
    CHECK(read(zero, bytes, sizeof bytes) == sizeof bytes);
    CHECK(getrandom(bytes, 1 << 13, 0) == 1 << 13);
    for (int turn = 0; turn < 50000; turn++)
      __asm__ volatile("");
  }
}

/* A handler without SA_RESTART must never find its call set to start again. */
static void expect_no_restart(int signal, siginfo_t *info, void *context) {
  (void)signal, (void)info;
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  CHECK(registers[REG_RCX] != registers[REG_RIP] + 2 || registers[REG_RAX] != SYS_read);
}

KEPT void be_interrupted(void) {
  int ends[2];
  char byte;
  CHECK(pipe(ends) == 0);
  struct sigaction action = {.sa_sigaction = expect_no_restart, .sa_flags = SA_SIGINFO};
  sigaction(SIGALRM, &action, NULL);
  ualarm(50, 50);
  for (double end = cpu_s() + 0.08; cpu_s() < end;)
    CHECK(read(ends[0], &byte, 1) == -1 && errno == EINTR);
  ualarm(0, 0);
}

KEPT void at_last(void) { SPIN(0.05); }

int main(void) {
  be_interrupted();
  block_often();
  for (int number = 1; number <= SIGRTMAX; number++)
    signal(number, SIG_DFL);
  sigset_t all;
  memset(&all, 0xff, sizeof all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  block_often();
  at_last();
}
