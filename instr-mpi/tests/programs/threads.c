/* Threads make communicators at once, and exchange messages on them. Thread n's have n + 1 bytes. */
#include <mpi.h>
#include <pthread.h>

enum { THREADS = 4, ROUNDS = 25 };

static int rank;
static MPI_Comm parents[THREADS];

static void *exchange(void *parent) {
  int bytes = (int)((MPI_Comm *)parent - parents) + 1;
  char sent[THREADS] = {0}, received[THREADS];
  MPI_Comm comm;
  MPI_Request r[2];
  MPI_Comm_dup(*(MPI_Comm *)parent, &comm);
  for (int round = 0; round < ROUNDS; round++) {
    MPI_Irecv(received, bytes, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &r[0]);
    MPI_Isend(sent, bytes, MPI_BYTE, 1 - rank, round, comm, &r[1]);
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
  }
  MPI_Comm_free(&comm);
  return NULL;
}

int main(int argc, char **argv) {
  int provided;
  pthread_t threads[THREADS];
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; i < THREADS; i++)
    MPI_Comm_dup(MPI_COMM_WORLD, &parents[i]);
  /* The ranks start them in opposite orders. */
  for (int i = 0; i < THREADS; i++)
    pthread_create(&threads[i], NULL, exchange, &parents[rank ? i : THREADS - 1 - i]);
  for (int i = 0; i < THREADS; i++)
    pthread_join(threads[i], NULL);
  MPI_Finalize();
  return provided != MPI_THREAD_MULTIPLE;
}
