/* Purlin's version of VampirTrace's user API, for C and C++.
 *
 * Build with: cc -DVTRACE $(purlin config --cflags) app.c $(purlin config --libs)
 *
 * Without -DVTRACE the macros vanish, arguments and all, and nothing needs linking. Each of
 * -DVTRACE_NO_REGION, _CONTROL, _COUNT, _MARKER, _COMMENT and _MSG drops one family.
 * Texts are copied, and are never formats. No mistake in a call ends the program.
 *
 * SPDX-License-Identifier: MIT OR Apache-2.0
 */
#ifndef PURLIN_VT_USER_H
#define PURLIN_VT_USER_H

/* Programs may rely on getting these from here. Purlin sees pthread calls without renaming them. */
#include <stdlib.h>
#ifdef VTRACE_PTHREAD
#include <pthread.h>
#endif

#define VT_COUNT_TYPE_SIGNED 1
#define VT_COUNT_TYPE_UNSIGNED 2
#define VT_COUNT_TYPE_FLOAT 3
#define VT_COUNT_TYPE_DOUBLE 4
#define VT_COUNT_TYPE_INTEGER 11
#define VT_COUNT_TYPE_INTEGER8 12
#define VT_COUNT_TYPE_REAL 13

#define VT_MARKER_TYPE_ERROR 1
#define VT_MARKER_TYPE_WARNING 2
#define VT_MARKER_TYPE_HINT 3

/* The counter group, and the communicator, named "User". */
#define VT_COUNT_DEFGROUP (-1)
#define VT_MSG_DEFCOMM (-1)
#define VT_COMM_WORLD VT_MSG_DEFCOMM

#ifdef __cplusplus
extern "C" {
#endif

/* Regions. One is its name's contents. A null group is "Application"; a file may be null. */
void VT_User_start__(const char *name, const char *file, int line);
void VT_User_end__(const char *name);
unsigned int VT_User_def__(const char *name, const char *group, const char *file, int line);
void VT_User_start2__(unsigned int region);
void VT_User_end2__(unsigned int region);
void VT_User_start_id__(unsigned int region);
void VT_User_end_id__(unsigned int region);

/* Control. All but timesync, which every MPI rank must call, act on the calling thread. */
void VT_User_trace_on__(void);
void VT_User_trace_off__(void);
int VT_User_is_trace_on__(void);
void VT_User_buffer_flush__(void);
void VT_User_timesync__(void);
void VT_User_update_counter__(void);
void VT_User_set_rewind_mark__(void);
void VT_User_rewind__(void);
void VT_User_memhooks_off__(void);
void VT_User_memhooks_on__(void);

/* Counters. */
unsigned int VT_User_count_group_def__(const char *name);
unsigned int VT_User_count_def__(const char *name, const char *unit, int type, unsigned int group);
void VT_User_count_float_val__(unsigned int counter, float value);
void VT_User_count_double_val__(unsigned int counter, double value);
#ifdef __GNUC__ /* C89 and C++98 have no long long. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wlong-long"
#endif
void VT_User_count_signed_val__(unsigned int counter, long long value);
void VT_User_count_unsigned_val__(unsigned int counter, unsigned long long value);
#ifdef __GNUC__
#pragma GCC diagnostic pop
#endif

/* Markers and comments. */
unsigned int VT_User_marker_def__(const char *name, int type);
void VT_User_marker__(unsigned int marker, const char *text);
void VT_User_comment__(const char *text);
void VT_User_comment_def__(const char *text);

/* Messages of the program's own. A send pairs with the receive of its communicator and tag. */
unsigned int VT_User_msg_comm_def__(const char *name);
void VT_User_msg_send__(unsigned int comm, unsigned int tag, unsigned int bytes);
void VT_User_msg_recv__(unsigned int comm, unsigned int tag, unsigned int bytes);

#ifdef __cplusplus
}

#ifdef __GNUC__
#define PURLIN_VT_INLINE __attribute__((no_instrument_function, always_inline))
#else
#define PURLIN_VT_INLINE
#endif

/* A region that ends with its scope. Use it through VT_TRACER. */
class VT_Tracer {
public:
  PURLIN_VT_INLINE VT_Tracer(const char *name, const char *file = NULL, int line = 0)
      : region_(VT_User_def__(name, NULL, file, line)) {
    VT_User_start2__(region_);
  }
  PURLIN_VT_INLINE VT_Tracer(unsigned int region, const char * = NULL, int = 0) : region_(region) {
    VT_User_start2__(region_);
  }
  PURLIN_VT_INLINE ~VT_Tracer() { VT_User_end2__(region_); }

private:
  VT_Tracer(const VT_Tracer &);
  VT_Tracer &operator=(const VT_Tracer &);
  unsigned int region_;
};
#endif

#define PURLIN_VT_PASTE(a, b) a##b
#define PURLIN_VT_JOIN(a, b) PURLIN_VT_PASTE(a, b)

#if defined(VTRACE) && !defined(VTRACE_NO_REGION)
#define VT_USER_START(name) VT_User_start__((name), __FILE__, __LINE__)
#define VT_USER_END(name) VT_User_end__(name)
#define VT_USER_START2(region) VT_User_start2__(region)
#define VT_USER_END2(region) VT_User_end2__(region)
#define PURLIN_VT_DEF(name, group, file, line) VT_User_def__((name), (group), (file), (line))
/* It takes a name or an id. Programs write it with and without a semicolon. */
#define VT_TRACER(region) \
  VT_Tracer PURLIN_VT_JOIN(vt_tracer_, __LINE__)((region), __FILE__, __LINE__);
#else
#define VT_USER_START(name)
#define VT_USER_END(name)
#define VT_USER_START2(region)
#define VT_USER_END2(region)
#define PURLIN_VT_DEF(name, group, file, line) 0
#define VT_TRACER(region)
#endif

/* VT_USER_DEF(name, group, file, line), or VampirTrace 5.11's VT_USER_DEF(name). A language
 * without variadic macros has the first, or with -DVTRACE_5_11 the second. */
#define PURLIN_VT_DEF_NAME(name) PURLIN_VT_DEF(name, NULL, __FILE__, __LINE__)
#if (defined(__STDC_VERSION__) && __STDC_VERSION__ >= 199901L) || \
    (defined(__cplusplus) && __cplusplus >= 201103L)
#define PURLIN_VT_FIFTH(a, b, c, d, fifth, ...) fifth
#define VT_USER_DEF(...)                                                                    \
  PURLIN_VT_FIFTH(__VA_ARGS__, PURLIN_VT_DEF, PURLIN_VT_DEF, PURLIN_VT_DEF, PURLIN_VT_DEF_NAME, ) \
  (__VA_ARGS__)
#elif defined(VTRACE_5_11)
#define VT_USER_DEF PURLIN_VT_DEF_NAME
#else
#define VT_USER_DEF PURLIN_VT_DEF
#endif
#define VT_USER_START_ID VT_USER_START2
#define VT_USER_END_ID VT_USER_END2

#if defined(VTRACE) && !defined(VTRACE_NO_CONTROL)
#define VT_ON() VT_User_trace_on__()
#define VT_OFF() VT_User_trace_off__()
#define VT_IS_ON() VT_User_is_trace_on__()
#define VT_BUFFER_FLUSH() VT_User_buffer_flush__()
#define VT_TIMESYNC() VT_User_timesync__()
#define VT_UPDATE_COUNTER() VT_User_update_counter__()
#define VT_SET_REWIND_MARK() VT_User_set_rewind_mark__()
#define VT_REWIND() VT_User_rewind__()
#define VT_MEMHOOKS_OFF() VT_User_memhooks_off__()
#define VT_MEMHOOKS_ON() VT_User_memhooks_on__()
#else
#define VT_ON()
#define VT_OFF()
#define VT_IS_ON() 1
#define VT_BUFFER_FLUSH()
#define VT_TIMESYNC()
#define VT_UPDATE_COUNTER()
#define VT_SET_REWIND_MARK()
#define VT_REWIND()
#define VT_MEMHOOKS_OFF()
#define VT_MEMHOOKS_ON()
#endif

#if defined(VTRACE) && !defined(VTRACE_NO_COUNT)
#define VT_COUNT_GROUP_DEF(name) VT_User_count_group_def__(name)
#define VT_COUNT_DEF(name, unit, type, group) VT_User_count_def__((name), (unit), (type), (group))
#define VT_COUNT_SIGNED_VAL(counter, value) VT_User_count_signed_val__((counter), (value))
#define VT_COUNT_UNSIGNED_VAL(counter, value) VT_User_count_unsigned_val__((counter), (value))
#define VT_COUNT_FLOAT_VAL(counter, value) VT_User_count_float_val__((counter), (value))
#define VT_COUNT_DOUBLE_VAL(counter, value) VT_User_count_double_val__((counter), (value))
#else
#define VT_COUNT_GROUP_DEF(name) 0
#define VT_COUNT_DEF(name, unit, type, group) 0
#define VT_COUNT_SIGNED_VAL(counter, value)
#define VT_COUNT_UNSIGNED_VAL(counter, value)
#define VT_COUNT_FLOAT_VAL(counter, value)
#define VT_COUNT_DOUBLE_VAL(counter, value)
#endif

#if defined(VTRACE) && !defined(VTRACE_NO_MARKER)
#define VT_MARKER_DEF(name, type) VT_User_marker_def__((name), (type))
#define VT_MARKER(marker, text) VT_User_marker__((marker), (text))
#else
#define VT_MARKER_DEF(name, type) 0
#define VT_MARKER(marker, text)
#endif

#if defined(VTRACE) && !defined(VTRACE_NO_COMMENT)
#define VT_COMMENT(text) VT_User_comment__(text)
#define VT_COMMENT_DEF(text) VT_User_comment_def__(text)
#else
#define VT_COMMENT(text)
#define VT_COMMENT_DEF(text)
#endif

#if defined(VTRACE) && !defined(VTRACE_NO_MSG)
#define VT_MSG_COMM_DEF(name) VT_User_msg_comm_def__(name)
#define VT_MSG_SEND(comm, tag, bytes) VT_User_msg_send__((comm), (tag), (bytes))
#define VT_MSG_RECV(comm, tag, bytes) VT_User_msg_recv__((comm), (tag), (bytes))
#else
#define VT_MSG_COMM_DEF(name) 0
#define VT_MSG_SEND(comm, tag, bytes)
#define VT_MSG_RECV(comm, tag, bytes)
#endif
#define VT_COMM_DEF VT_MSG_COMM_DEF
#define VT_SEND VT_MSG_SEND
#define VT_RECV VT_MSG_RECV

#endif
