/* Three messages, of which the second is sent and received with profiling off. */
#include "../cases/case.h"

static void message(int bytes) {
  if (rank == 0)
    MPI_Send(sbuf(0), bytes, MPI_BYTE, 1, 1, MPI_COMM_WORLD);
  else
    MPI_Recv(rbuf(0), bytes, MPI_BYTE, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
  case_begin(&argc, &argv, 2);
  message(10);
  CHECK(MPI_Pcontrol(0) == MPI_SUCCESS);
  MPI_Pcontrol(2, "no effect");
  message(20);
  MPI_Pcontrol(1);
  message(30);
  return case_end();
}
