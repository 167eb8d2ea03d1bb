/* Two messages of one channel are taken by matched probes, and received in reverse order. */
#include "../cases/case.h"

int main(int argc, char **argv) {
  case_begin(&argc, &argv, 2);
  if (rank == 0) {
    MPI_Send(sbuf(0), 10, MPI_BYTE, 1, 1, MPI_COMM_WORLD);
    MPI_Send(sbuf(0), 20, MPI_BYTE, 1, 1, MPI_COMM_WORLD);
    MPI_Send(sbuf(0), 30, MPI_BYTE, 1, 1, MPI_COMM_WORLD);
  } else {
    MPI_Message first, second, none;
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &first, MPI_STATUS_IGNORE);
    MPI_Mprobe(0, 1, MPI_COMM_WORLD, &second, MPI_STATUS_IGNORE);
    MPI_Recv(rbuf(0), 30, MPI_BYTE, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Mrecv(rbuf(0), 20, MPI_BYTE, &second, MPI_STATUS_IGNORE);
    MPI_Mrecv(rbuf(0), 10, MPI_BYTE, &first, MPI_STATUS_IGNORE);
    MPI_Mprobe(MPI_PROC_NULL, 1, MPI_COMM_WORLD, &none, MPI_STATUS_IGNORE);
    MPI_Mrecv(rbuf(0), 10, MPI_BYTE, &none, MPI_STATUS_IGNORE);
  }
  return case_end();
}
