/* Takes all the addresses that `ulimit -v` allows, and then calls MPI from ever new stacks. */
#include <mpi.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static volatile int calls;

__attribute__((noinline)) static void descend(int depth) {
  int class;
  if (depth == 0) {
    calls += MPI_Error_class(MPI_SUCCESS, &class) == MPI_SUCCESS;
    return;
  }
  descend(depth - 1);
  descend(depth - 1);
  calls += 0;
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  descend(0);
  struct rlimit limit = {4L << 30, 4L << 30};
  setrlimit(RLIMIT_AS, &limit);
  for (size_t size = 1L << 32; size >= 4096; size /= 2)
    while (mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
      ;
  descend(13);
  _exit(calls != 8193 || write(1, "ok\n", 3) != 3);
}
