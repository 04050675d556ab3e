/* Writes a file with each family of calls, and reads all of it back once. So the bytes that the
   program sees are those that the kernel moves. */
#define _GNU_SOURCE
#include "check.h"
#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

static char block[10000];
/* Unknown to the compiler, so that fortified builds call the checking functions. */
static volatile int hundred = 100, read_only = O_RDONLY;

static void descriptors(void) {
  int out = creat("plain", 0600);
  CHECK(write(out, block, 1000) == 1000);
  CHECK(pwrite(out, block, 200, 1000) == 200);
  CHECK(lseek(out, 0, SEEK_END) == 1200);
  CHECK(dprintf(out, "%d %.1f\n", 42, 2.5) == 7);
  CHECK(fsync(out) == 0 && fdatasync(out) == 0 && close(out) == 0);
  int in = open("plain", read_only);
  CHECK(read(in, block, hundred) == 100);
  CHECK(pread(in, block, 50 * hundred, 100) == 1107);
  close(in);

  struct iovec parts[] = {{block, 10}, {block, 20}};
  int both = openat(AT_FDCWD, "vectored", O_RDWR | O_CREAT, 0600);
  CHECK(writev(both, parts, 2) == 30 && pwritev(both, parts, 2, 30) == 30);
  CHECK(pwritev2(both, parts, 1, 60, 0) == 10);
  CHECK(preadv(both, parts, 2, 0) == 30 && readv(both, parts, 2) == 30);
  CHECK(preadv2(both, parts, 2, 60, 0) == 10);
  close(both);
}

static void copies(void) {
  int from = open("source", O_RDWR | O_CREAT, 0600), to = creat("target", 0600);
  CHECK(pwrite(from, block, 900, 0) == 900);
  CHECK(sendfile(to, from, NULL, 500) == 500);
  CHECK(copy_file_range(from, NULL, to, NULL, 1000, 0) == 400);

  struct aiocb request = {.aio_fildes = creat("asynchronous", 0600), .aio_buf = block};
  request.aio_nbytes = 333;
  CHECK(aio_write(&request) == 0);
  while (aio_error(&request) == EINPROGRESS)
    usleep(100);
  CHECK(aio_return(&request) == 333);
}

static void blocks_and_lines(void) {
  FILE *file = fopen("blocks", "w+");
  CHECK(fwrite(block, 8, 1000, file) == 1000 && fwrite_unlocked(block, 1, hundred / 20, file) == 5);
  rewind(file);
  CHECK(fread(block, 5, hundred, file) == 100 && fread_unlocked(block, 1, 9000, file) == 7505);
  fclose(file);

  char *line = NULL;
  size_t room = 0;
  file = fopen("lines", "w+");
  CHECK(fputs("one\ntwo\n", file) >= 0 && fputs_unlocked("three;four", file) >= 0);
  CHECK(fputc('\n', file) == '\n' && fflush(file) == 0 && fseek(file, 0, SEEK_SET) == 0);
  CHECK(fgets(block, hundred, file) && getline(&line, &room, file) == 4);
  CHECK(getdelim(&line, &room, ';', file) == 6);
  CHECK(ungetc(fgetc(file), file) == 'f' && fgets_unlocked(block, hundred, file));
  CHECK(getc(file) == EOF);
  fclose(file);
}

static int print(FILE *file, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int length = vfprintf(file, format, arguments);
  va_end(arguments);
  return length;
}

/* With more arguments of both kinds than there are registers. */
static void formats(void) {
  FILE *file = fopen("formats", "w+");
  for (int i = 0; i < 1000; i++)
    fprintf(file, "%d %d %d %d %d %d %g %g %g %g %g %g %g %g %g %Lg\n", i, 1, 2, 3, 4, 5, .5, 1.,
            2., 3., 4., 5., 6., 7., 8.5, 9.5L);
  CHECK(print(file, "%s", "end") == 3);
  rewind(file);
  int i[6];
  double last[2];
  for (int line = 0; line < 1000; line++) {
    CHECK(fscanf(file, "%d %d %d %d %d %d 0.5 1 2 3 4 5 6 7 %lf %lf", i, i + 1, i + 2, i + 3, i + 4,
                 i + 5, last, last + 1) == 8);
    CHECK(i[0] == line && i[5] == 5 && last[0] == 8.5 && last[1] == 9.5);
  }
  CHECK(fscanf(file, "%9s", block) == 1 && strcmp(block, "end") == 0);
  fclose(file);
}

/* An optimising compiler inlines these. The last stream is left for exit to flush. */
static void characters(void) {
  FILE *file = fopen("characters", "w+");
  for (int i = 0; i < 10000; i++)
    putc_unlocked('x', file);
  fflush(NULL);
  putc_unlocked('y', file);
  rewind(file);
  int count = 0;
  while (getc_unlocked(file) != EOF)
    count++;
  CHECK(count == 10001);
  fclose(file);
  file = fopen("unclosed", "w");
  for (int i = 0; i < 77; i++)
    putc_unlocked('x', file);
}

int main(void) {
  descriptors();
  copies();
  blocks_and_lines();
  formats();
  characters();
  int number;
  while (scanf("%d", &number) == 1)
    printf("%d %.1f\n", number, number / 2.0);
  CHECK(getchar() == EOF);
  puts("ok");
  putchar('\n');
}
