/* Rank 1 waits a second for rank 0 in MPI_Recv, and rank 0 a second for rank 1 in MPI_Wait. */
#include <mpi.h>
#include <unistd.h>

int main(int argc, char **argv) {
  int rank;
  double data[100] = {0}, sums[100];
  MPI_Request request;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    sleep(1);
    MPI_Send(data, 10, MPI_DOUBLE, 1, 7, MPI_COMM_WORLD);
    MPI_Irecv(data, 100, MPI_DOUBLE, 1, 8, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else {
    MPI_Recv(data, 100, MPI_DOUBLE, MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    sleep(1);
    MPI_Send(data, 20, MPI_DOUBLE, 0, 8, MPI_COMM_WORLD);
  }
  MPI_Allreduce(data, sums, 100, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
