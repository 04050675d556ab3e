/* Two ranks: every way to read and write a file. MPI's own calls inside these must not show. */
#include "expect.h"

#define IGNORE MPI_STATUS_IGNORE
#define AWAITED(bytes, call) (IO(bytes, call), CALL(MPI_Wait(&request, IGNORE)))
static int data[64];
static MPI_Request request;

/* The same forms exist for reading and for writing. */
#define EVERY_FORM(verb, iverb)                                                                    \
  IO(4, SIZED(MPI_File_##verb)(file, data, 1, MPI_INT, IGNORE));                                   \
  IO(8, SIZED(MPI_File_##verb##_all)(file, data, 2, MPI_INT, IGNORE));                             \
  IO(12, SIZED(MPI_File_##verb##_at)(file, at, data, 3, MPI_INT, IGNORE));                         \
  IO(16, SIZED(MPI_File_##verb##_at_all)(file, at, data, 4, MPI_INT, IGNORE));                     \
  IO(20, SIZED(MPI_File_##verb##_shared)(file, data, 5, MPI_INT, IGNORE));                         \
  IO(24, SIZED(MPI_File_##verb##_ordered)(file, data, 6, MPI_INT, IGNORE));                        \
  AWAITED(28, SIZED(MPI_File_##iverb)(file, data, 7, MPI_INT, &request));                          \
  AWAITED(32, SIZED(MPI_File_##iverb##_all)(file, data, 8, MPI_INT, &request));                    \
  AWAITED(36, SIZED(MPI_File_##iverb##_at)(file, at, data, 9, MPI_INT, &request));                 \
  AWAITED(40, SIZED(MPI_File_##iverb##_at_all)(file, at, data, 10, MPI_INT, &request));            \
  AWAITED(44, SIZED(MPI_File_##iverb##_shared)(file, data, 11, MPI_INT, &request));                \
  IO(48, SIZED(MPI_File_##verb##_all_begin)(file, data, 12, MPI_INT));                             \
  CALL(MPI_File_##verb##_all_end(file, data, IGNORE));                                             \
  IO(52, SIZED(MPI_File_##verb##_at_all_begin)(file, at, data, 13, MPI_INT));                      \
  CALL(MPI_File_##verb##_at_all_end(file, data, IGNORE));                                          \
  IO(56, SIZED(MPI_File_##verb##_ordered_begin)(file, data, 14, MPI_INT));                         \
  CALL(MPI_File_##verb##_ordered_end(file, data, IGNORE))

int main(void) {
  MPI_File file;
  MPI_Offset size;
  START(2);
  MPI_Offset at = 512 + 64 * rank;
  CALL(MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file));
  CALL(MPI_File_set_size(file, 2048));
  CALL(MPI_File_preallocate(file, 4096));
  CALL(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
  data[12] = 7 + rank;
  EVERY_FORM(write, iwrite);
  CALL(MPI_File_sync(file));
  CALL(MPI_File_seek(file, 0, MPI_SEEK_SET));
  CALL(MPI_File_seek_shared(file, 0, MPI_SEEK_SET));
  EVERY_FORM(read, iread);
  IO(4, MPI_File_read_at(file, at + 12, data, 1, MPI_INT, IGNORE));
  REQUIRE(data[0] == 7 + rank);
  CALL(MPI_File_get_size(file, &size));
  /* Only one int is left there; what counts is the request. */
  IO(256, MPI_File_read_at(file, size / 4 - 1, data, 64, MPI_INT, IGNORE));
  CALL(MPI_File_close(&file));
  CALL(MPI_Barrier(WORLD));
  if (rank == 0)
    CALL(MPI_File_delete("data", MPI_INFO_NULL));
  FINISH();
}
