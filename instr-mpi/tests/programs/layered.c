/* Calls MPI through a layer of its own, on two ranks. Rank 0 works before its second send. */
#include <mpi.h>
#include <unistd.h>

static int rank, transfers;

__attribute__((noinline)) static void transfer(void) {
  if (rank == 0)
    MPI_Send(&rank, 1, MPI_INT, 1, 0, MPI_COMM_WORLD); /* send */
  else
    MPI_Recv(&transfers, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* receive */
  transfers++;
}

int main(void) {
  MPI_Init(0, 0);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  transfer();                  /* first */
  MPI_Barrier(MPI_COMM_WORLD); /* barrier */
  if (rank == 0)
    usleep(500000);
  transfer(); /* second */
  MPI_Finalize();
  return 0;
}
