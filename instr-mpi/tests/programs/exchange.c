/* The same calls as exchange.F90, on two ranks. */
#include <mpi.h>

int main(void) {
  MPI_Comm reversed;
  MPI_Request requests[2];
  int rank, sent[100] = {1}, received[100];

  MPI_Init(0, 0);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0)
    MPI_Send(sent, 10, MPI_INT, 1, 1, MPI_COMM_WORLD);
  else
    MPI_Recv(received, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  MPI_Irecv(received, 100, MPI_INT, MPI_ANY_SOURCE, 2, reversed, &requests[0]);
  MPI_Isend(sent, 20 + rank, MPI_INT, rank, 2, reversed, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Allreduce(MPI_IN_PLACE, sent, 3, MPI_INT, MPI_SUM, reversed);
  MPI_Finalize();
  return sent[0] != 2;
}
