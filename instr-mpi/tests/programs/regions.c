/* Two regions. Both ranks take as long for the first, and rank 1 is late in the second. */
#include <mpi.h>
#include <omp.h>
#include <unistd.h>

int main(void) {
  int provided, rank;
  MPI_Init_thread(0, 0, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1)
    MPI_Barrier(MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);

#pragma omp parallel num_threads(2)
  usleep(rank * 1000000);
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
