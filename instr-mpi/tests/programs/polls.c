/* Rank 1 polls in vain: 20 times with 1 ms of work after each, and 1,000 times with none. */
#include "../cases/case.h"
#include "compute.h"

int main(int argc, char **argv) {
  case_begin(&argc, &argv, 2);
  MPI_Request request;
  int found = 0;
  if (rank == 0) {
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(sbuf(0), 10, MPI_BYTE, 1, 1, MPI_COMM_WORLD);
    return case_end();
  }
  for (int i = 0; i < 20; i++) {
    MPI_Iprobe(0, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    compute(1e-3);
  }
  MPI_Irecv(rbuf(0), 10, MPI_BYTE, 0, 1, MPI_COMM_WORLD, &request);
  for (int i = 0; i < 500; i++) {
    MPI_Test(&request, &found, MPI_STATUS_IGNORE);
    MPI_Iprobe(0, 2, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  while (!found)
    MPI_Test(&request, &found, MPI_STATUS_IGNORE);
  return case_end();
}
