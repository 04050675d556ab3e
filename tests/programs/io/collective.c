/* Each rank writes 4000 bytes of one file through MPI-IO, and reads 400. */
#include <mpi.h>

int main(int count, char **arguments) {
  static int values[1000];
  int rank;
  MPI_File file;
  MPI_Init(&count, &arguments);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_write_at(file, 4000 * rank, values, 1000, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_read_at(file, 4000 * rank, values, 100, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  MPI_Finalize();
}
