/* Messages and a barrier between the even ranks and the odd ones, which then merge. */
#include "../cases/case.h"

int main(int argc, char **argv) {
  case_begin(&argc, &argv, 3);
  MPI_Comm side, inter, merged;
  MPI_Request request;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &side);
  MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, 1 - rank % 2, 7, &inter);
  if (rank == 1) {
    MPI_Recv(rbuf(0), 10, MPI_BYTE, MPI_ANY_SOURCE, 1, inter, MPI_STATUS_IGNORE);
    MPI_Send(sbuf(0), 20, MPI_BYTE, 0, 1, inter);
  } else if (rank == 2) {
    MPI_Send(sbuf(0), 10, MPI_BYTE, 0, 1, inter);
  } else {
    MPI_Irecv(rbuf(0), 20, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, inter, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Barrier(inter);
  /* Its order is 1, 0, 2. */
  MPI_Intercomm_merge(inter, rank != 1, &merged);
  if (rank == 1)
    MPI_Send(sbuf(0), 30, MPI_BYTE, 2, 1, merged);
  if (rank == 2)
    MPI_Recv(rbuf(0), 30, MPI_BYTE, 0, 1, merged, MPI_STATUS_IGNORE);
  MPI_Comm_free(&merged);
  MPI_Comm_free(&inter);
  MPI_Comm_free(&side);
  return case_end();
}
