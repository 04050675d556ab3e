! Jacobi sweeps over OpenMP threads. The result does not depend on their timing.
program relaxation
  implicit none
  integer, parameter :: n = 200, sweeps = 50
  real(8) :: old(0:n + 1, 0:n + 1), new(n, n)
  integer :: i, j, sweep

  old = 0
  old(0, :) = 1
  !$omp parallel private(i, sweep)
  do sweep = 1, sweeps
    !$omp do schedule(static)
    do j = 1, n
      do i = 1, n
        new(i, j) = 0.25d0 * (old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1))
      end do
    end do
    !$omp do schedule(dynamic, 8)
    do j = 1, n
      old(1:n, j) = new(:, j)
    end do
  end do
  !$omp end parallel
  print '(3es24.16)', old(1, 1), old(5, 100), old(20, 7)
end program
