/* Three regions of two threads on each rank. In each half of a region, one thread waits for the other. */
#include <mpi.h>
#include <omp.h>
#include <unistd.h>

int main(void) {
  int provided, sum = 0;
  MPI_Init_thread(0, 0, MPI_THREAD_FUNNELED, &provided);
  for (int step = 0; step < 3; step++) {
#pragma omp parallel num_threads(2) reduction(+ : sum) /* region */
    {
      usleep(omp_get_thread_num() == 1 ? 100000 : 0);
#pragma omp barrier
      usleep(omp_get_thread_num() == 0 ? 100000 : 0);
      sum++;
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
#pragma omp parallel num_threads(1)
  sum++;
  MPI_Finalize();
  return sum != 7;
}
