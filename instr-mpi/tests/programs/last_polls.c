/* A thread polls in vain, and then neither calls MPI again nor ends. */
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static sem_t has_polled;

static void *poll_and_idle(void *unused) {
  for (int i = 0, found; i < 3; i++) {
    usleep(10000);
    MPI_Iprobe(0, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  }
  sem_post(&has_polled);
  pause();
  return unused;
}

int main(int argc, char **argv) {
  int provided;
  pthread_t thread;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  sem_init(&has_polled, 0, 0);
  pthread_create(&thread, NULL, poll_and_idle, NULL);
  sem_wait(&has_polled);
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
