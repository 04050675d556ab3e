/* With -DLIBRARY, a serial stand-in for MPI that has no PMPI names and its own idea of handles.
 * Otherwise a program that uses it and prints "ok". */
#include <stdio.h>
#include <string.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Allreduce(void *out, void *in, int count, int type_size, int op, int comm);
int MPI_Sendrecv(void *out, int count, int type_size, int to, int tag, void *in, int room,
                 int in_type_size, int from, int in_tag, int comm, int *status);
int MPI_Finalize(void);

#ifdef LIBRARY
int MPI_Init(int *argc, char ***argv) { return 11; }
int MPI_Allreduce(void *out, void *in, int count, int type_size, int op, int comm) {
  memcpy(in, out, count * type_size);
  return 12;
}
int MPI_Sendrecv(void *out, int count, int type_size, int to, int tag, void *in, int room,
                 int in_type_size, int from, int in_tag, int comm, int *status) {
  *status = 100 * in_tag + comm;
  return 13;
}
int MPI_Finalize(void) { return 14; }
#else
int main(void) {
  int out = 5, in = 0, status = 0;
  int right = MPI_Init(NULL, NULL) == 11 && MPI_Allreduce(&out, &in, 1, sizeof out, 0, 0) == 12 &&
              MPI_Sendrecv(&out, 1, 4, 0, 0, &in, 1, 4, 0, 3, 9, &status) == 13 &&
              MPI_Finalize() == 14;
  puts(right && in == 5 && status == 309 ? "ok" : "wrong");
}
#endif
