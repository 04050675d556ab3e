! Two threads, ten critical sections each, and a lock that one of them waits for.
program teams
  use omp_lib
  implicit none
  integer :: total, i
  integer(omp_lock_kind) :: lock
  total = 0
  call omp_init_lock(lock)
  !$omp parallel num_threads(2) private(i)
  do i = 1, 10
    !$omp critical
    total = total + 1
    !$omp end critical
  end do
  if (omp_get_thread_num() == 0) call omp_set_lock(lock)
  !$omp barrier
  if (omp_get_thread_num() == 0) call sleep(1)
  if (omp_get_thread_num() == 1) call omp_set_lock(lock)
  call omp_unset_lock(lock)
  !$omp end parallel
  if (total == 20) print '(a)', 'ok'
end program
