! Known CPU times in a module's procedure and in an external one.
module solver
contains
  subroutine relax(until)
    real :: until, now
    integer :: i
    integer, volatile :: sink
    do
      do i = 1, 1000000; sink = i; end do ! in relax
      call cpu_time(now)
      if (now > until) exit
    end do
  end subroutine
end module

subroutine smooth(until)
  real :: until, now
  integer :: i
  integer, volatile :: sink
  do
    do i = 1, 900000; sink = -i; end do ! in smooth
    call cpu_time(now)
    if (now > until) exit
  end do
end subroutine

program shares
  use solver
  real :: start
  call cpu_time(start)
  call relax(start + 0.25)
  call smooth(start + 0.40)
end program
