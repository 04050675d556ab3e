/* The main thread touches 1000 pages in `touch`, and a second thread 3000. The main thread then
   visits each CPU that it may, and prints them. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mman.h>

__attribute__((noinline)) void *touch(void *pages) {
  size_t bytes = 4096 * (size_t)pages;
  volatile char *memory = mmap(0, bytes, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise((void *)memory, bytes, MADV_NOHUGEPAGE);
  for (size_t at = 0; at < bytes; at += 4096)
    memory[at] = 1;
  return NULL;
}

__attribute__((noinline)) void report(int cpu) { printf("%d\n", cpu); }

int main(void) {
  pthread_t thread;
  touch((void *)1000);
  pthread_create(&thread, NULL, touch, (void *)3000);
  pthread_join(thread, NULL);

  cpu_set_t allowed, one;
  sched_getaffinity(0, sizeof allowed, &allowed);
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    if (CPU_ISSET(cpu, &allowed) && sched_setaffinity(0, sizeof one, &one) == 0)
      report(cpu);
  }
}
