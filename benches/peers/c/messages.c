/* `messages CALLS`, for SimGrid: a ping-pong of two ranks, which make half of the calls each. */

#include <mpi.h>
#include <stdlib.h>

int main(int argc, char** argv)
{
  MPI_Init(&argc, &argv);
  const long calls = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double value = 0;
  for (long message = 0; message < calls / 2; message++) {
    if (message % 2 == rank)
      MPI_Send(&value, 1, MPI_DOUBLE, 1 - rank, 7, MPI_COMM_WORLD);
    else
      MPI_Recv(&value, 1, MPI_DOUBLE, 1 - rank, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return MPI_Finalize();
}
