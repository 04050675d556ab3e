/* Runs a collective in its blocking, nonblocking and persistent forms. */
#include "expect.h"

static MPI_Request request;
static int starts = 2;

#ifdef HAVE_MPI_4
#define PERSISTENT(bytes, init, ...)                                                               \
  CALL(init(__VA_ARGS__, MPI_INFO_NULL, &request));                                                \
  for (int again = 0; again < starts; again++) {                                                   \
    SENDS(bytes, MPI_Start(&request));                                                             \
    CALL(MPI_Wait(&request, MPI_STATUS_IGNORE));                                                   \
  }                                                                                                \
  CALL(MPI_Request_free(&request))
#else
#define PERSISTENT(...)
#endif

#define NONPERSISTENT(bytes, Name, Iname, ...)                                                     \
  SENDS(bytes, SIZED(MPI_##Name)(__VA_ARGS__));                                                    \
  SENDS(bytes, SIZED(MPI_##Iname)(__VA_ARGS__, &request));                                         \
  CALL(MPI_Wait(&request, MPI_STATUS_IGNORE))

#define EACH_FORM(bytes, Name, Iname, ...)                                                         \
  NONPERSISTENT(bytes, Name, Iname, __VA_ARGS__);                                                  \
  PERSISTENT(bytes, SIZED(MPI_##Name##_init), __VA_ARGS__)
