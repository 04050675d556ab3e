! Writes a binary and a text file, and reads the first back.
program records
  implicit none
  real(8) :: values(1000) = 1
  integer :: unit, i
  open (newunit=unit, file='binary', form='unformatted', access='stream')
  write (unit) values
  close (unit)
  open (newunit=unit, file='binary', form='unformatted', access='stream', action='read')
  read (unit) values
  close (unit)
  open (newunit=unit, file='text')
  do i = 1, 100
    write (unit, '(i9)') i
  end do
  close (unit)
end program
