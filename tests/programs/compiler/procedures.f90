! A module procedure, an external one, a contained one and a recursive one.
module solver
  implicit none
  integer, volatile :: steps = 0
contains
  subroutine step()
    steps = steps + 1
  end subroutine

  recursive subroutine descend(levels)
    integer, intent(in) :: levels
    if (levels > 1) call descend(levels - 1)
  end subroutine
end module

subroutine sweep(count)
  use solver
  implicit none
  integer, intent(in) :: count
  integer :: i
  do i = 1, count
    call step()
  end do
end subroutine

program procedures
  use solver
  implicit none
  call sweep(4)
  call prepare()
  call descend(3)
  if (steps == 6) print '(a)', 'ok'
contains
  subroutine prepare()
    call sweep(2)
  end subroutine
end program
