// Known CPU times in a template's method, and in the standard library for one line.
#include "burn.h"
#include <algorithm>
#include <vector>

namespace mesh {
template <int N> struct Grid {
  __attribute__((noinline)) void relax() {
    BURN(0.25);
  }
};
} // namespace mesh

int main() {
  std::vector<int> cells(20000);
  mesh::Grid<3>().relax();
  FOR_SECONDS(0.15) { cells[0] = int(end * 1e6) % 3 - 1; std::sort(cells.begin(), cells.end()); }
  return cells[1];
}
