! The user API of VampirTrace, as Purlin has it, for Fortran in fixed
! and free form. It is for the preprocessor: #include "vt_user.inc"
!
! Without -DVTRACE the macros vanish. They are those of vt_user.h, and
! what C returns comes back in a last, integer argument. They have no
! spaces, to leave room on a line of 72 columns.
!
! SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef PURLIN_VT_USER_INC
#define PURLIN_VT_USER_INC

#define VT_COUNT_TYPE_INTEGER 11
#define VT_COUNT_TYPE_INTEGER8 12
#define VT_COUNT_TYPE_REAL 13
#define VT_COUNT_TYPE_DOUBLE 4

#define VT_MARKER_TYPE_ERROR 1
#define VT_MARKER_TYPE_WARNING 2
#define VT_MARKER_TYPE_HINT 3

#define VT_COUNT_DEFGROUP -1
#define VT_MSG_DEFCOMM -1
#define VT_COMM_WORLD -1

#if defined(VTRACE) && !defined(VTRACE_NO_REGION)
#define VT_USER_START(n) call VT_User_start__(n,__FILE__,__LINE__)
#define VT_USER_END(n) call VT_User_end__(n)
#define VT_USER_START2(i) call VT_User_start2__(i)
#define VT_USER_END2(i) call VT_User_end2__(i)
#define VT_USER_START_ID(i) call VT_User_start2__(i)
#define VT_USER_END_ID(i) call VT_User_end2__(i)
#define PURLIN_VT_DEF(n,g,f,l,i) call VT_User_def__(n,g,f,l,i)
#else
#define VT_USER_START(n)
#define VT_USER_END(n)
#define VT_USER_START2(i)
#define VT_USER_END2(i)
#define VT_USER_START_ID(i)
#define VT_USER_END_ID(i)
#define PURLIN_VT_DEF(n,g,f,l,i)
#endif

#if defined(VTRACE) && !defined(VTRACE_NO_CONTROL)
#define VT_ON() call VT_User_trace_on__()
#define VT_OFF() call VT_User_trace_off__()
#define VT_IS_ON(i) call VT_User_is_trace_on__(i)
#define VT_BUFFER_FLUSH() call VT_User_buffer_flush__()
#define VT_TIMESYNC() call VT_User_timesync__()
#define VT_UPDATE_COUNTER() call VT_User_update_counter__()
#define VT_SET_REWIND_MARK() call VT_User_set_rewind_mark__()
#define VT_REWIND() call VT_User_rewind__()
#define VT_MEMHOOKS_OFF() call VT_User_memhooks_off__()
#define VT_MEMHOOKS_ON() call VT_User_memhooks_on__()
#else
#define VT_ON()
#define VT_OFF()
#define VT_IS_ON(i) i=1
#define VT_BUFFER_FLUSH()
#define VT_TIMESYNC()
#define VT_UPDATE_COUNTER()
#define VT_SET_REWIND_MARK()
#define VT_REWIND()
#define VT_MEMHOOKS_OFF()
#define VT_MEMHOOKS_ON()
#endif

#if defined(VTRACE) && !defined(VTRACE_NO_COUNT)
#define VT_COUNT_GROUP_DEF(n,i) call VT_User_count_group_def__(n,i)
#define VT_COUNT_DEF(n,u,t,g,i) call VT_User_count_def__(n,u,t,g,i)
#define VT_COUNT_INTEGER_VAL(i,v) call VT_User_count_integer_val__(i,v)
#define VT_COUNT_INTEGER8_VAL(i,v) call VT_User_count_integer8_val__(i,v)
#define VT_COUNT_REAL_VAL(i,v) call VT_User_count_real_val__(i,v)
#define VT_COUNT_DOUBLE_VAL(i,v) call VT_User_count_double_val__(i,v)
#else
#define VT_COUNT_GROUP_DEF(n,i)
#define VT_COUNT_DEF(n,u,t,g,i)
#define VT_COUNT_INTEGER_VAL(i,v)
#define VT_COUNT_INTEGER8_VAL(i,v)
#define VT_COUNT_REAL_VAL(i,v)
#define VT_COUNT_DOUBLE_VAL(i,v)
#endif

#if defined(VTRACE) && !defined(VTRACE_NO_MARKER)
#define VT_MARKER_DEF(n,t,i) call VT_User_marker_def__(n,t,i)
#define VT_MARKER(i,t) call VT_User_marker__(i,t)
#else
#define VT_MARKER_DEF(n,t,i)
#define VT_MARKER(i,t)
#endif

#if defined(VTRACE) && !defined(VTRACE_NO_COMMENT)
#define VT_COMMENT(t) call VT_User_comment__(t)
#define VT_COMMENT_DEF(t) call VT_User_comment_def__(t)
#else
#define VT_COMMENT(t)
#define VT_COMMENT_DEF(t)
#endif

#if defined(VTRACE) && !defined(VTRACE_NO_MSG)
#define VT_MSG_COMM_DEF(n,i) call VT_User_msg_comm_def__(n,i)
#define VT_MSG_SEND(c,t,b) call VT_User_msg_send__(c,t,b)
#define VT_MSG_RECV(c,t,b) call VT_User_msg_recv__(c,t,b)
#else
#define VT_MSG_COMM_DEF(n,i)
#define VT_MSG_SEND(c,t,b)
#define VT_MSG_RECV(c,t,b)
#endif

#define VT_COMM_DEF VT_MSG_COMM_DEF
#define VT_SEND VT_MSG_SEND
#define VT_RECV VT_MSG_RECV

#ifdef VTRACE_5_11
#define VT_USER_DEF(n,i) PURLIN_VT_DEF(n,"","",0,i)
#else
#define VT_USER_DEF PURLIN_VT_DEF
#endif

#endif
