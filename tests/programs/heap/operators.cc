// Every form of new and delete, a new-handler, and bad_alloc.
#include <cassert>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <new>
#include <vector>

#define CASE extern "C" __attribute__((noinline)) void
static void *volatile block;
static volatile std::size_t huge = SIZE_MAX / 4;
static const std::align_val_t wide{128};

CASE single() {
  operator delete(block = operator new(0));
  operator delete(block = operator new(2), 2);
  operator delete(block = operator new(4, std::nothrow), std::nothrow);
  operator delete(block = operator new(8, wide), wide);
  operator delete(block = operator new(16, wide), 16, wide);
  operator delete(block = operator new(32, wide, std::nothrow), wide, std::nothrow);
}
CASE arrays() {
  operator delete[](block = operator new[](1));
  operator delete[](block = operator new[](2), 2);
  operator delete[](block = operator new[](4, std::nothrow), std::nothrow);
  operator delete[](block = operator new[](8, wide), wide);
  operator delete[](block = operator new[](16, wide), 16, wide);
  operator delete[](block = operator new[](32, wide, std::nothrow), wide, std::nothrow);
}
CASE leaks() { block = new double[10]; }
CASE fills() {
  std::vector<int> numbers;
  numbers.reserve(250);  // the vector
  block = numbers.data();
}

static void *spare;
CASE sets_aside() { spare = std::malloc(999); }
CASE handles() {
  std::free(spare);
  block = std::malloc(77);
  std::set_new_handler(nullptr);
}
CASE runs_out() {
  std::set_new_handler(handles);
  bool caught = false;
  try {
    block = operator new(huge);
  } catch (const std::bad_alloc &) {
    caught = true;
  }
  assert(caught && !operator new[](huge, std::nothrow));
}

#ifdef OWN_NEW
void *operator new(std::size_t size) {
  void *result;
  while (!(result = std::malloc(size))) {
    if (!std::get_new_handler()) throw std::bad_alloc();
    std::get_new_handler()();
  }
  block = result;
  return result;
}
void operator delete(void *pointer) noexcept { std::free(pointer); }
#endif

extern "C" int all() {
  sets_aside(), runs_out(), single(), arrays(), leaks(), fills();
  return std::puts("ok") < 0;
}

int main() { return all(); }
