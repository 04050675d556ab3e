// An MPI call in a C++ function with a long name.
#include <map>
#include <mpi.h>
#include <string>

namespace app {
template <typename T> struct Halo {
  __attribute__((noinline)) int swap(const T &cells) const {
    return MPI_Barrier(MPI_COMM_WORLD) + static_cast<int>(cells.size());
  }
};
} // namespace app

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  int status = app::Halo<std::map<std::string, double>>().swap({});
  MPI_Finalize();
  return status;
}
