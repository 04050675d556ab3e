/* Reads the counters around 500 page faults, and writes one byte with recording on and two with it off. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vt_user.h>

int main(void) {
  volatile char *memory = mmap(0, 500 * 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  VT_UPDATE_COUNTER();
  for (int page = 0; page < 500; page++)
    memory[4096 * page] = 1;
  VT_UPDATE_COUNTER();

  int null = open("/dev/null", O_WRONLY), written = write(null, "a", 1);
  VT_OFF();
  written += write(null, "bc", 2);
  VT_ON();
  return written != 3;
}
