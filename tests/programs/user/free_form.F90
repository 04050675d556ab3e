! The user API from Fortran. Names are padded, and of unequal lengths.
#define VTRACE 1
#include "vt_user.inc"
#include "vt_user_message.inc"
program free_form
  implicit none
  character(len=40) :: padded
  integer :: solve, group, whole, long, single, double, mark, comm, state

  padded = 'outer'
  VT_USER_DEF('solve', 'Numerics', 'solver.f90', 42, solve)
  VT_USER_START(padded)
  VT_USER_START2(solve)
  VT_USER_END2(solve)
  VT_USER_END('outer')

  VT_COUNT_GROUP_DEF('Solver', group)
  VT_COUNT_DEF('whole', 'm', VT_COUNT_TYPE_INTEGER, group, whole)
  VT_COUNT_DEF('long', 'bytes', VT_COUNT_TYPE_INTEGER8, VT_COUNT_DEFGROUP, long)
  VT_COUNT_DEF('single', 's', VT_COUNT_TYPE_REAL, group, single)
  VT_COUNT_DEF('double', 'J', VT_COUNT_TYPE_DOUBLE, group, double)
  VT_COUNT_INTEGER_VAL(whole, -3)
  VT_COUNT_INTEGER8_VAL(long, -5000000000_8)
  VT_COUNT_REAL_VAL(single, 1.5)
  VT_COUNT_DOUBLE_VAL(double, 0.1d0)

  VT_MARKER_DEF('diverged', VT_MARKER_TYPE_ERROR, mark)
  VT_MARKER(mark, 'at step 3')
  VT_COMMENT('with a C ending' // char(0) // 'hidden')
  VT_COMMENT_DEF('about the run')
  VT_COMM_DEF('pipeline', comm)
  VT_SEND(comm, 7, 1024)
  VT_RECV(VT_COMM_WORLD, 8, 16)

  VT_OFF()
  VT_IS_ON(state)
  print '(i0)', state
  VT_ON()
  VT_IS_ON(state)
  print '(i0)', state
  VT_BUFFER_FLUSH()
  VT_SET_REWIND_MARK()
  VT_REWIND()
  VT_TIMESYNC()
  VT_UPDATE_COUNTER()
  VT_MEMHOOKS_OFF()
  VT_MEMHOOKS_ON()
end program
