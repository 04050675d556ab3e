! Allocatable arrays, one of them under the guard.
#include "vt_user.inc"
program arrays
  implicit none
  real(8), pointer :: lost(:), hidden(:)
  allocate(lost(100))
  VT_MEMHOOKS_OFF()
  allocate(hidden(1000))
  VT_MEMHOOKS_ON()
  lost = 1
  hidden = 2
  print *, sum(lost) + sum(hidden)
end program
