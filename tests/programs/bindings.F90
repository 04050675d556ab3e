! Two ranks, through mpif.h, or with -DUSE_MPI or -DUSE_MPI_F08 through that module.
! Writes expected.<rank> as expect.h does.
#ifdef USE_MPI_F08
#define HANDLE(kind) type(kind)
#define STATUS_VARIABLE type(MPI_Status) :: status
#define SOURCE_OF_STATUS status%MPI_SOURCE
#else
#define HANDLE(kind) integer
#define STATUS_VARIABLE integer :: status(MPI_STATUS_SIZE)
#define SOURCE_OF_STATUS status(MPI_SOURCE)
#endif
#define IS(name, sent) call note(name, __LINE__, sent, 0, 0)
#define IS_IO(name, bytes) call note(name, __LINE__, 0, 0, bytes)
#define IS_PUT(name, bytes) call note(name, __LINE__, bytes, bytes, 0)
#define REQUIRE(condition) if (.not. (condition)) error stop __LINE__

module bindings
#if defined(USE_MPI_F08)
  use mpi_f08
#elif defined(USE_MPI)
  use mpi
#endif
  implicit none
#if !defined(USE_MPI_F08) && !defined(USE_MPI)
  include 'mpif.h'
#endif
  integer :: rank, peer, error, expected
  character(len=32) :: routine

contains

  subroutine note(name, line, sent, rma, io)
    character(len=*), intent(in) :: name
    integer, intent(in) :: line, sent, rma, io
    REQUIRE(error == MPI_SUCCESS)
    write (expected, '(5a,i0,3a,i0,2("|",i0))') 'site|', name, '|', &
      __FILE__, &
      '|', line, '|', trim(routine), '|1|', sent, rma, io
  end subroutine

  subroutine messages()
    integer :: out(20), in(20), i
    logical :: done(1) ! With a scalar, gfortran 12 gives the call the wrong line.
    HANDLE(MPI_Request) :: requests(2)
    STATUS_VARIABLE
    routine = 'messages'
    out = [(100 * rank + i, i = 1, 20)]
    ! Every second element: mpi_f08 may describe these with a datatype of its own making.
    if (rank == 0) then
      call MPI_Send(out(1:20:2), 10, MPI_INTEGER, 1, 1, MPI_COMM_WORLD, error); IS('MPI_Send', 40)
      write (expected, '(a)') 'messages|1|1|40'
    else
      call MPI_Recv(in(2:20:2), 10, MPI_INTEGER, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, status, error); IS('MPI_Recv', 0)
      REQUIRE(in(20) == 19 .and. SOURCE_OF_STATUS == 0)
    end if
    call MPI_Irecv(in, 20, MPI_INTEGER, peer, 2, MPI_COMM_WORLD, requests(1), error); IS('MPI_Irecv', 0)
    call MPI_Isend(out, 3, MPI_INTEGER, peer, 2, MPI_COMM_WORLD, requests(2), error); IS('MPI_Isend', 12)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error); IS('MPI_Waitall', 0)
    call MPI_Sendrecv(out, 4, MPI_INTEGER, peer, 3, in, 20, MPI_INTEGER, peer, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error); IS('MPI_Sendrecv', 16)
    REQUIRE(in(4) == 100 * peer + 4)
    call MPI_Send_init(out, 5, MPI_INTEGER, peer, 4, MPI_COMM_WORLD, requests(1), error); IS('MPI_Send_init', 0)
    call MPI_Start(requests(1), error); IS('MPI_Start', 20)
    call MPI_Recv(in, 20, MPI_INTEGER, peer, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE, error); IS('MPI_Recv', 0)
    call MPI_Wait(requests(1), status, error); IS('MPI_Wait', 0)
    call MPI_Test(requests(1), done(1), status, error); IS('MPI_Test', 0)
    call MPI_Request_free(requests(1), error); IS('MPI_Request_free', 0)
    call MPI_Send(out, 9, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, error); IS('MPI_Send', 0)
    write (expected, '(a,i0,a)') 'messages|', peer, '|3|48'
  end subroutine

  subroutine collectives()
    double precision :: grid(4, 6), gathered(6)
    integer :: out(8), in(8)
    HANDLE(MPI_Comm) :: reversed
    routine = 'collectives'
    grid = rank + 1
    gathered = rank
    out = rank
    call MPI_Comm_split(MPI_COMM_WORLD, 0, peer, reversed, error); IS('MPI_Comm_split', 0)
    call MPI_Allreduce(MPI_IN_PLACE, grid, 24, MPI_DOUBLE_PRECISION, MPI_SUM, reversed, error); IS('MPI_Allreduce', 192)
    REQUIRE(nint(grid(4, 6)) == 3)
    call MPI_Bcast(grid(2, :), 6, MPI_DOUBLE_PRECISION, 0, reversed, error); IS('MPI_Bcast', 48 * rank)
    call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, gathered, 3, MPI_DOUBLE_PRECISION, MPI_COMM_WORLD, error); IS('MPI_Allgather', 24)
    REQUIRE(nint(gathered(3)) == 0 .and. nint(gathered(4)) == 1)
    call MPI_Alltoallv(out, [2, 2], [0, 4], MPI_INTEGER, in, [2, 2], [0, 4], MPI_INTEGER, MPI_COMM_WORLD, error); IS('MPI_Alltoallv', 16)
    call MPI_Barrier(reversed, error); IS('MPI_Barrier', 0)
    call MPI_Comm_free(reversed, error); IS('MPI_Comm_free', 0)
  end subroutine

  subroutine window_put()
    integer, save :: exposed(8), out(3) = [1, 2, 3]
    HANDLE(MPI_Win) :: window
    routine = 'window_put'
    call MPI_Win_create(exposed, 32_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window, error); IS('MPI_Win_create', 0)
    call MPI_Win_fence(0, window, error); IS('MPI_Win_fence', 0)
    call MPI_Put(out, 3, MPI_INTEGER, peer, 0_MPI_ADDRESS_KIND, 3, MPI_INTEGER, window, error); IS_PUT('MPI_Put', 12)
    call MPI_Win_fence(0, window, error); IS('MPI_Win_fence', 0)
    call MPI_Win_free(window, error); IS('MPI_Win_free', 0)
  end subroutine

  ! The lengths of strings travel as hidden arguments.
  subroutine strings()
    character(len=40) :: names = 'two words.datNOT THIS'
    logical :: exists
    HANDLE(MPI_File) :: file
    routine = 'strings'
    call MPI_File_open(MPI_COMM_WORLD, names(1:13), MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, error); IS('MPI_File_open', 0)
    call MPI_File_set_view(file, 0_MPI_OFFSET_KIND, MPI_BYTE, MPI_BYTE, 'native', MPI_INFO_NULL, error); IS('MPI_File_set_view', 0)
    call MPI_File_write_at_all(file, 9_MPI_OFFSET_KIND * rank, names, 9, MPI_CHARACTER, MPI_STATUS_IGNORE, error); IS_IO('MPI_File_write_at_all', 9)
    call MPI_File_close(file, error); IS('MPI_File_close', 0)
    inquire (file='two words.dat', exist=exists)
    REQUIRE(exists)
  end subroutine

  ! These never pass through MPI's C functions of the same names.
  subroutine attributes()
    integer :: key
    integer(MPI_ADDRESS_KIND) :: value
    logical :: found
    routine = 'attributes'
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, key, 0_MPI_ADDRESS_KIND, error); IS('MPI_Comm_create_keyval', 0)
    call MPI_Comm_set_attr(MPI_COMM_WORLD, key, 42_MPI_ADDRESS_KIND, error); IS('MPI_Comm_set_attr', 0)
    call MPI_Comm_get_attr(MPI_COMM_WORLD, key, value, found, error); IS('MPI_Comm_get_attr', 0)
    REQUIRE(found .and. value == 42)
    call MPI_Comm_delete_attr(MPI_COMM_WORLD, key, error); IS('MPI_Comm_delete_attr', 0)
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found, error); IS('MPI_Comm_get_attr', 0)
    REQUIRE(found .and. value >= 32767)
  end subroutine

  subroutine everything()
    character(len=16) :: name
    integer, parameter :: init_line = __LINE__ + 1
    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    peer = 1 - rank
    write (name, '(a,i0)') 'expected.', rank
    open (newunit=expected, file=name, status='replace')
    routine = 'everything'
    call note('MPI_Init', init_line, 0, 0, 0)
    call messages()
    call collectives()
    call window_put()
    call strings()
    call attributes()
    routine = 'everything'
#ifdef USE_MPI_F08
    call MPI_Barrier(MPI_COMM_WORLD); IS('MPI_Barrier', 0)
#endif
    call MPI_Finalize(error); IS('MPI_Finalize', 0)
    close (expected)
  end subroutine
end module

program main
  use bindings, only: everything
  call everything()
end program
