// Threads that live within the locks of the loader, the unwinder and the allocator, while others
// fork and start. argv[1] is a library to load.
#include "spin.h"
#include <dlfcn.h>
#include <link.h>
#include <stdexcept>
#include <thread>
#include <vector>

template <class Work> static std::thread repeat(double seconds, Work work) {
  return std::thread([=] {
    while (cpu_s() < seconds)
      work();
  });
}

// Holds the loader's lock for longer than a tick.
static int dawdle(dl_phdr_info *, size_t, void *) {
  SPIN(0.005);
  return 1;
}

int main(int, char **argv) {
  std::thread threads[] = {
      repeat(0.15, [=] {
        void *library = dlopen(argv[1], RTLD_NOW);
        CHECK(library);
        reinterpret_cast<void (*)()>(dlsym(library, "plugged_in"))();
        dlclose(library);
      }),
      repeat(0.05, [] { dl_iterate_phdr(dawdle, nullptr), usleep(2000); }),
      repeat(0.1, [] {
        try {
          throw std::runtime_error("thrown");
        } catch (const std::exception &) {
        }
      }),
      repeat(0.1, [] {
        std::vector<std::vector<char>> blocks;
        for (int size = 1; size < 5000; size += 50)
          blocks.emplace_back(size);
      }),
      repeat(0.02, [] { std::thread([] { SPIN(0.0002); }).join(); }),
      repeat(0.01, [] {
        pid_t child = fork();
        if (child == 0) {
          SPIN(0.005);
          _exit(0);
        }
        await_success(child);
      }),
  };
  for (auto &thread : threads)
    thread.join();
}
