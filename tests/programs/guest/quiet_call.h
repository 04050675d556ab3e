/* An MPI call that makes no system call and needs no partner: all that happens is the tool's. */
#include "../expect.h"

#define QUIET_CALL() CALL(MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD))

/* Enough calls to fill a trace buffer several times. */
enum { MANY_CALLS = 200000 };
