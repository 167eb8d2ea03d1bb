/* Rank 1 prints the classes of the errors that bad calls return. The world's errors stay fatal. */
#include "../cases/case.h"

static void show(int code) {
  int class;
  MPI_Error_class(code, &class);
  printf("%d\n", class);
}

int main(int argc, char **argv) {
  case_begin(&argc, &argv, 2);
  MPI_Comm comm, unmade;
  MPI_Request request;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  if (rank == 0) {
    MPI_Send(sbuf(0), 100, MPI_BYTE, 1, 1, comm);
    MPI_Send(sbuf(0), 200, MPI_BYTE, 1, 1, comm);
    MPI_Send(sbuf(0), 5, MPI_BYTE, 1, 1, comm);
  } else {
    show(MPI_Send(sbuf(0), 1, MPI_BYTE, 99, 1, comm));
    show(MPI_Send(sbuf(0), 1, MPI_DATATYPE_NULL, 0, 1, comm));
    show(MPI_Isend(sbuf(0), -1, MPI_BYTE, 0, 1, comm, &request));
    show(MPI_Bcast(sbuf(0), 1, MPI_BYTE, 99, comm));
    show(MPI_Cart_sub(comm, &rank, &unmade));
    /* A message that is too long is gone all the same. */
    show(MPI_Recv(rbuf(0), 10, MPI_BYTE, MPI_ANY_SOURCE, 1, comm, MPI_STATUS_IGNORE));
    /* MPICH raises the errors of requests on the world. */
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Irecv(rbuf(0), 10, MPI_BYTE, 0, 1, comm, &request);
    show(MPI_Waitall(1, &request, MPI_STATUSES_IGNORE));
    CHECK(MPI_Recv(rbuf(0), 10, MPI_BYTE, 0, 1, comm, MPI_STATUS_IGNORE) == MPI_SUCCESS);
  }
  return case_end();
}
