! Loops whose nests, trips and lines the source tells.
subroutine sweep(a, b, rows, columns)
  implicit none
  integer, intent(in) :: rows, columns
  real(8), intent(in) :: a(rows, columns)
  real(8), intent(inout) :: b(rows, columns)
  integer :: i, j
  do j = 1, columns ! columns begin
    do i = 1, rows ! rows begin
      b(i, j) = b(i, j) + 3 * a(i, j) ! rows end
    end do
  end do
end subroutine

program main
  implicit none
  real(8) :: a(64, 10), b(64, 10)
  integer, volatile :: rows = 64, columns = 10
  a = 1
  b = 2
  call sweep(a, b, rows, columns)
  call sweep(a, b, rows, columns)
  print *, b(3, 3)
end program
