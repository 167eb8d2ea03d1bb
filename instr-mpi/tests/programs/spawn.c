/* One rank exchanges a message with a process that it spawns. */
#include "../cases/case.h"

int main(int argc, char **argv) {
  case_begin(&argc, &argv, 1);
  MPI_Comm other;
  MPI_Comm_get_parent(&other);
  if (other == MPI_COMM_NULL)
    MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                   MPI_ERRCODES_IGNORE);
  MPI_Sendrecv(sbuf(0), 8, MPI_BYTE, 0, 1, rbuf(0), 8, MPI_BYTE, 0, 1, other, MPI_STATUS_IGNORE);
  MPI_Comm_disconnect(&other);
  return case_end();
}
