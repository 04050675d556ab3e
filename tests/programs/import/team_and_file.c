/* Writes five bytes to the file "data" and reads them back, then runs three teams of two. */
#include <fcntl.h>
#include <unistd.h>

static volatile int sink;

int main(void) {
  char bytes[9];
  int file = open("data", O_CREAT | O_RDWR, 0600);
  if (write(file, "abcde", 5) != 5 || lseek(file, 0, SEEK_SET) != 0 || read(file, bytes, 9) != 5)
    return 1;
  close(file);
  for (int i = 0; i < 3; i++) {
#pragma omp parallel num_threads(2)
    sink = 1;
  }
  return 0;
}
