/* A cancellation that comes too late, and one whose request is freed. */
#include "../cases/case.h"

int main(int argc, char **argv) {
  case_begin(&argc, &argv, 2);
  if (rank == 0) {
    MPI_Send(sbuf(0), 10, MPI_BYTE, 1, 1, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(sbuf(0), 20, MPI_BYTE, 1, 2, MPI_COMM_WORLD);
  } else {
    MPI_Request request;
    MPI_Status status;
    int done = 0, cancelled;
    MPI_Irecv(rbuf(0), 10, MPI_BYTE, 0, 1, MPI_COMM_WORLD, &request);
    while (!done)
      MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(!cancelled);

    MPI_Irecv(rbuf(0), 20, MPI_BYTE, 0, 2, MPI_COMM_WORLD, &request);
    MPI_Cancel(&request);
    MPI_Request_free(&request);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Recv(rbuf(0), 20, MPI_BYTE, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return case_end();
}
