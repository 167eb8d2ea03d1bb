/* Another PMPI tool, which counts the calls of MPI_Isend. */
#include <mpi.h>
#include <stdio.h>

static int sends;

int MPI_Init(int *argc, char ***argv) { return PMPI_Init(argc, argv); }

int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
              MPI_Request *request) {
  sends++;
  return PMPI_Isend(buffer, count, type, to, tag, comm, request);
}

int MPI_Finalize(void) {
  printf("sends: %d\n", sends);
  return PMPI_Finalize();
}
