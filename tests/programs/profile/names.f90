! MPI calls in a module procedure and in an external one.
module solver
  use mpi
contains
  subroutine step()
    integer :: error
    call MPI_Barrier(MPI_COMM_WORLD, error)
  end subroutine
end module

subroutine advance()
  use solver
  call step()
end subroutine

program names
  use mpi
  integer :: error
  call MPI_Init(error)
  call advance()
  call MPI_Finalize(error)
end program
