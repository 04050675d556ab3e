// Two ranks: calls from templates and destructors, and exceptions thrown through MPI.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include "expect.h"
#include <stdexcept>
#include <vector>

namespace solver {
template <typename T> struct Halo {
  std::vector<T> cells = std::vector<T>(6);
  void exchange(int peer) {
    SENDS_TO(peer, 6 * sizeof(T), MPI_Sendrecv_replace(cells.data(), 6 * sizeof(T), MPI_BYTE, peer, 0, peer, 0, WORLD, MPI_STATUS_IGNORE));
  }
};

struct Phase {
  ~Phase() { CALL(MPI_Barrier(WORLD)); }
};
} // namespace solver

static void throw_error(MPI_Comm *, int *, ...) { throw std::runtime_error("MPI failed"); }

int main() {
  MPI_Errhandler throwing;
  int caught = 0;
  START(2);
  MPI_Comm_create_errhandler(throw_error, &throwing);
  MPI_Comm_set_errhandler(WORLD, throwing);
  for (int round = 0; round < 3; round++) {
    try {
      solver::Phase phase;
      NOTE("MPI_Send", 0, 0, 0), MPI_Send(&caught, 1, MPI_INT, 1000000, 0, WORLD);
    } catch (const std::runtime_error &) {
      caught++;
    }
    solver::Halo<double>().exchange(1 - rank);
  }
  REQUIRE(caught == 3);
  FINISH();
}
