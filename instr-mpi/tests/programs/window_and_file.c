/* One-sided calls and collective I/O, which MPICH builds from other MPI calls. */
#include "../cases/case.h"

int main(int argc, char **argv) {
  case_begin(&argc, &argv, 2);
  MPI_Win window;
  MPI_File file;
  MPI_Request request;
  int *shared, read = -1;
  /* MPICH 4.0 misplaces a window whose size is no multiple of 16. */
  MPI_Win_allocate(16, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &shared, &window);
  MPI_Win_fence(0, window);
  MPI_Put(&rank, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window);
  MPI_Win_fence(0, window);
  CHECK(*shared == 1 - rank);
  MPI_Win_free(&window);

  MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, rank * sizeof(int), &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_iread_at(file, rank * sizeof(int), &read, 1, MPI_INT, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  CHECK(read == rank);
  return case_end();
}
