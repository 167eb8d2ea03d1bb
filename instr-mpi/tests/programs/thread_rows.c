/* Three generations of two threads. Each thread makes two calls, while the other is alive. */
#include <mpi.h>
#include <pthread.h>

static int rank, tags[2] = {0, 1};
static pthread_barrier_t both;

static void *exchange(void *argument) {
  int tag = *(int *)argument, received;
  for (int round = 0; round < 2; round++) {
    MPI_Sendrecv(&tag, 1, MPI_INT, 1 - rank, tag, &received, 1, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    pthread_barrier_wait(&both);
  }
  return NULL;
}

int main(void) {
  int provided;
  pthread_t threads[2];
  MPI_Init_thread(0, 0, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  pthread_barrier_init(&both, NULL, 2);
  for (int generation = 0; generation < 3; generation++) {
    for (int i = 0; i < 2; i++)
      pthread_create(&threads[i], NULL, exchange, &tags[i]);
    for (int i = 0; i < 2; i++)
      pthread_join(threads[i], NULL);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
