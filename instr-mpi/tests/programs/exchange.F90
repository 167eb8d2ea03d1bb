! The same calls as exchange.c. BINDING chooses mpif.h (1), `use mpi` (2) or `use mpi_f08` (3).
program exchange
#if BINDING == 1
  implicit none
  include 'mpif.h'
#elif BINDING == 2
  use mpi
  implicit none
#else
  use mpi_f08
  implicit none
#endif
#if BINDING == 3
  type(MPI_Comm) :: reversed
  type(MPI_Request) :: requests(2)
#else
  integer :: reversed, requests(2)
#endif
  integer :: rank, error
  integer :: sent(100), received(100)

  sent = 1
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 0) then
    call MPI_Send(sent, 10, MPI_INTEGER, 1, 1, MPI_COMM_WORLD, error)
  else
    call MPI_Recv(received, 100, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &
                  MPI_STATUS_IGNORE, error)
  end if
  call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, error)
  call MPI_Irecv(received, 100, MPI_INTEGER, MPI_ANY_SOURCE, 2, reversed, requests(1), error)
  call MPI_Isend(sent, 20 + rank, MPI_INTEGER, rank, 2, reversed, requests(2), error)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  call MPI_Allreduce(MPI_IN_PLACE, sent, 3, MPI_INTEGER, MPI_SUM, reversed, error)
  if (sent(1) /= 2) error stop
  call MPI_Finalize(error)
end program
