// Names that are hard to write into a filter, and one that is hard to demangle on a small stack.
#include "check.h"
#include <climits>
#include <pthread.h>

namespace grid {
struct Row {
  NOINLINE int operator[](int index) const { return index; }
  NOINLINE void operator--() {}
};
NOINLINE void scale(int) {}
NOINLINE void scale(double) {}
} // namespace grid

template <class T> struct Box {};
template <int N> struct Nest { using Type = Box<typename Nest<N - 1>::Type>; };
template <> struct Nest<0> { using Type = int; };
NOINLINE void nested(Nest<15>::Type *) {}

UNSEEN static void *worker(void *) {
  nested(nullptr);
  return nullptr;
}

int main() {
  grid::Row row;
  --row;
  grid::scale(row[1]);
  grid::scale(1.0);
  [](int) {}(1);

  pthread_t thread;
  pthread_attr_t smallest;
  pthread_attr_init(&smallest);
  REQUIRE(pthread_attr_setstacksize(&smallest, PTHREAD_STACK_MIN) == 0);
  REQUIRE(pthread_create(&thread, &smallest, worker, nullptr) == 0);
  pthread_join(thread, nullptr);
  puts("ok");
}
