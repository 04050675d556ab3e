/* Purlin's version of mpiP's lookup interface: call stacks, source lines and a timer.
 *
 * Build with: cc $(purlin config --cflags) app.c $(purlin config --libs)
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef PURLIN_MPIP_API_H
#define PURLIN_MPIP_API_H

#ifdef __cplusplus
extern "C" {
#endif

/* A time in microseconds. */
typedef double mpiP_TIMER;

/* Prepares the functions below in a program that has not called MPI_Init. */
void mpiP_init_api(void);

/* Stores up to `max` code addresses of the calling stack in `pcs`, innermost first.
 * Returns how many it stored. */
int mpiP_record_traceback(void *pcs[], int max);

/* Bracket a series of mpiP_find_src_loc calls. Opening returns 0 on success. */
int mpiP_open_executable(char *filename);
void mpiP_close_executable(void);

/* Looks up the source position of a code address. Returns 0 if it was found. */
int mpiP_find_src_loc(void *address, char **file, int *line, char **function);

/* Writes `address` in hexadecimal to `buffer`, which needs 19 bytes. Returns `buffer`. */
char *mpiP_format_address(void *address, char *buffer);

/* The current time. Subtract two readings to get a duration. */
mpiP_TIMER mpiP_gettime(void);

/* The path of the running program. */
char *mpiP_get_executable_name(void);

#ifdef __cplusplus
}
#endif

#endif
