/* two_halves [FAULT]: 1000 operations; the fault; then 6000 in 300 threads, so that every file of
   a run must grow, and 100 in a child. It ends with status 7. */
#include "operation.h"

static double total;

static void *operate(void *times) {
  for (long i = 0; i < (long)times; i++)
    total = operation(total);
  return NULL;
}

/* The stack is there already when no addresses are left. */
static void in_a_thread(long times) {
  static char stack[1 << 18] __attribute__((aligned(4096)));
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, sizeof stack);
  REQUIRE(pthread_create(&thread, &attributes, operate, (void *)times) == 0);
  pthread_join(thread, NULL);
}

static void suffer(const char *fault) {
  if (!strcmp(fault, "await-go"))
    while (access("go", F_OK))
      nap(2);
  if (!strcmp(fault, "no-descriptors"))
    while (dup(sink) >= 0) {
    }
  if (!strcmp(fault, "no-addresses"))
    for (size_t size = 1L << 32; size >= 4096; size /= 2)
      while (mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED) {
      }
}

int main(int count, char **words) {
  const char *fault = count > 1 ? words[1] : "";
  open_sink();
  in_a_thread(1000);
  printf("half way: %.1f\n", total);
  fflush(stdout);
  suffer(fault);
  for (int i = 0; i < 300; i++)
    in_a_thread(20);
  pid_t child = fork();
  if (child == 0) {
    operate((void *)100);
    _exit(5);
  }
  int status;
  REQUIRE(waitpid(child, &status, 0) == child);
  printf("done: %.1f, and the child's status is %d\n", total, status);
  return 7;
}
