! With -DLIBRARY, a serial stand-in for MPI's Fortran binding. Otherwise a program that uses it
! and prints "ok".
#ifdef LIBRARY
subroutine mpi_init(error)
  integer :: error
  error = 11
end subroutine

subroutine mpi_allreduce(out, in, count, type, op, comm, error)
  integer :: count, out(count), in(count), type, op, comm, error
  in = out
  error = comm
end subroutine

subroutine mpi_file_open(comm, name, mode, info, file, error)
  character(len=*) :: name
  integer :: comm, mode, info, file, error
  file = len(name)
  error = 13
end subroutine
#else
program main
  integer :: in(2), file, errors(3)
  call mpi_init(errors(1))
  call mpi_allreduce([5, 6], in, 2, 0, 0, 12, errors(2))
  call mpi_file_open(0, 'seven!!', 0, 0, file, errors(3))
  if (all(errors == [11, 12, 13]) .and. all(in == [5, 6]) .and. file == 7) print '(a)', 'ok'
end program
#endif
