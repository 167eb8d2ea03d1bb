/* Rank 1 frees two receives: one whose message has been sent, and one whose message comes later. */
#include "../cases/case.h"

static void receive_and_free(int slot) {
  MPI_Request request;
  MPI_Irecv(rbuf(slot), 20, MPI_BYTE, 0, slot, MPI_COMM_WORLD, &request);
  MPI_Request_free(&request);
}

int main(int argc, char **argv) {
  case_begin(&argc, &argv, 2);
  if (rank == 0)
    MPI_Send(sbuf(0), 10, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) {
    receive_and_free(0);
    receive_and_free(1);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0)
    MPI_Ssend(sbuf(0), 20, MPI_BYTE, 1, 1, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  return case_end();
}
