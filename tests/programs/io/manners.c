/* Threads, cancellation and signal handlers. It prints how many bytes the handler has written. */
#define _GNU_SOURCE
#include "check.h"
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static int ends[2], log_file;
static FILE *shared, *piped;
static volatile sig_atomic_t handled;

static void *print_numbers(void *unused) {
  for (int i = 0; i < 20000; i++)
    fprintf(shared, "%4d\n", i % 10000);
  return unused;
}

static void *scan_numbers(void *stream) {
  int number;
  while (fscanf(stream, "%d", &number) == 1) {
  }
  return NULL;
}

static void *read_pipe(void *unused) {
  char byte;
  CHECK(read(ends[0], &byte, 1) == -2);
  return unused;
}

static void in_four_threads(void *(*work)(void *)) {
  pthread_t threads[4];
  for (int i = 0; i < 4; i++)
    pthread_create(threads + i, NULL, work, shared);
  for (int i = 0; i < 4; i++)
    pthread_join(threads[i], NULL);
}

static void cancel(void *(*work)(void *)) {
  pthread_t thread;
  void *result;
  pthread_create(&thread, NULL, work, piped);
  usleep(20000);
  pthread_cancel(thread);
  pthread_join(thread, &result);
  CHECK(result == PTHREAD_CANCELED);
}

static void on_alarm(int signal) { handled += write(log_file, "!", 1) == 1; }

int main(void) {
  shared = fopen("shared", "w+");
  in_four_threads(print_numbers);
  rewind(shared);
  in_four_threads(scan_numbers);

  CHECK(pipe(ends) == 0);
  piped = fdopen(ends[0], "r");
  cancel(read_pipe);
  cancel(scan_numbers);
  /* The stream is unlocked, and as it was. */
  CHECK(ftell(piped) == -1);
  int number;
  for (int i = 0; i < 3; i++) {
    CHECK(write(ends[1], "12\n", 3) == 3);
    CHECK(fscanf(piped, "%d", &number) == 1 && number == 12);
  }
  CHECK(write(ends[1], "345", 3) == 3 && close(ends[1]) == 0);
  CHECK(fscanf(piped, "%d", &number) == 1 && number == 345);

  log_file = creat("log", 0600);
  CHECK(write(log_file, "", 0) == 0);
  signal(SIGALRM, on_alarm);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
  FILE *busy = fopen("busy", "w");
  for (int i = 0; i < 200000; i++)
    fputc('x', busy);
  signal(SIGALRM, SIG_IGN);
  printf("%d", handled);
}
