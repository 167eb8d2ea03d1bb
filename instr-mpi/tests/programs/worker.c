/* A thread works for 50 ms before its only MPI call, and for as long after it. */
#include <mpi.h>
#include <pthread.h>
#include <time.h>

static void work_until(long milliseconds) {
  struct timespec used;
  do {
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  } while (used.tv_sec * 1000 + used.tv_nsec / 1000000 < milliseconds);
}

static void *worker(void *nothing) {
  struct timespec used;
  work_until(50);
  MPI_Barrier(MPI_COMM_WORLD);
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  work_until(used.tv_sec * 1000 + used.tv_nsec / 1000000 + 51);
  return nothing;
}

int main(int argc, char **argv) {
  int provided;
  pthread_t thread;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
  pthread_create(&thread, NULL, worker, NULL);
  pthread_join(thread, NULL);
  return MPI_Finalize();
}
