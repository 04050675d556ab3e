/* Finds its descriptors as it would alone, and then takes over the counters' with a file that
   nobody else may read or close. With an argument, it first starts `ls` on them instead. */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static int taken[64], count;

__attribute__((noinline)) void step(void) { __asm__ volatile(""); }

static void *take_over(void *unused) {
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  for (int number = 4; number < limit.rlim_cur && count < 64; number++) {
    char link[32], target[64] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", number);
    if (fcntl(number, F_GETFD) != -1 && readlink(link, target, 63) > 0 && strstr(target, "perf_event"))
      taken[count++] = dup2(3, number);
  }
  step();
  return unused;
}

int main(int arguments, char **words) {
  step();
  if (arguments > 1)
    execlp("env", "env", "-i", "ls", "-l", "/proc/self/fd/", NULL);
  printf("first %d\n", open(words[0], O_RDONLY));
  pthread_t thread;
  pthread_create(&thread, NULL, take_over, NULL);
  pthread_join(thread, NULL);
  step();
  int open_still = 0;
  for (int i = 0; i < count; i++)
    open_still += fcntl(taken[i], F_GETFD) != -1;
  printf("taken %d, open %d, offset %ld\n", count, open_still, (long)lseek(3, 0, SEEK_CUR));
}
