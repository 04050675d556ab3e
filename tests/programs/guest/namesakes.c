/* With -DLIBRARY, a user's own functions that have the names of MPI's Fortran binding.
 * Otherwise a program of one rank that calls them and prints "ok". */
#include <mpi.h>
#include <stdio.h>

void mpi_init(void);
double mpi_send(double a, double b, long c, long d, long e, long f, long g, long h, long i, long j,
                long k, long l, long m, long n, long o, long p, long q, long r, long s, long t);
int mpi_barrier(int times);

#ifdef LIBRARY
void mpi_init(void) {
  MPI_Init(NULL, NULL); /* the real start */
}
double mpi_send(double a, double b, long c, long d, long e, long f, long g, long h, long i, long j,
                long k, long l, long m, long n, long o, long p, long q, long r, long s, long t) {
  return a * b + c + d + e + f + g + h + i + j + k + l + m + n + o + p + q + r + s + t;
}
int mpi_barrier(int times) {
  for (int i = 0; i < times; i++)
    MPI_Barrier(MPI_COMM_WORLD); /* the real barrier */
  return times;
}
#else
int main(void) {
  mpi_init();
  double sum = mpi_send(1.5, 3, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18);
  puts(sum == 175.5 && mpi_barrier(3) == 3 ? "ok" : "wrong");
  MPI_Finalize();
}
#endif
