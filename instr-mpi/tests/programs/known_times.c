/* Programs whose time is known, given a core for each thread. The arguments name them. Where the time
 * depends on the machine, rank 0 prints the CPU time that it took. */
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <mpi.h>

#include "compute.h"

#define WORLD MPI_COMM_WORLD
#define MEGABYTE (1 << 20)

static int rank, peer;
static char sent[MEGABYTE], received[MEGABYTE];

static void exchange(int tag) {
  MPI_Sendrecv(sent, 4, MPI_BYTE, peer, tag, received + 4 * tag, 4, MPI_BYTE, peer, tag, WORLD,
               MPI_STATUS_IGNORE);
}

static void sleeps(void) {
  for (int step = 0; step < 4; step++) {
    compute(0.01);
    usleep(50000);
    MPI_Barrier(WORLD);
  }
}

static void runs_a_command(void) {
  if (rank == 0 && system("sleep 0.2") != 0)
    abort();
}

static void run_threads(int count, void *(*work)(void *)) {
  pthread_t threads[4];
  for (long index = 0; index < count; index++)
    pthread_create(&threads[index], NULL, work, (void *)index);
  for (int index = 0; index < count; index++)
    pthread_join(threads[index], NULL);
}

static void *work_and_exit(void *index) {
  compute(0.025);
  pthread_exit(index);
}

static void one_worker(void) {
  for (int step = 0; step < 4; step++) {
    run_threads(1, work_and_exit);
    run_threads(1, work_and_exit);
    MPI_Barrier(WORLD);
  }
}

static void three_workers(void) {
  for (int step = 0; step < 4; step++) {
    run_threads(3, work_and_exit);
    MPI_Barrier(WORLD);
  }
}

static pthread_barrier_t gate;

static void *serve(void *index) {
  for (;;) {
    pthread_barrier_wait(&gate);
    compute(0.025);
    pthread_barrier_wait(&gate);
  }
  return index;
}

static void pool(void) {
  pthread_t thread;
  pthread_barrier_init(&gate, NULL, 4);
  for (int index = 0; index < 3; index++)
    pthread_create(&thread, NULL, serve, NULL);
  for (int step = 0; step < 4; step++) {
    pthread_barrier_wait(&gate);
    pthread_barrier_wait(&gate);
    MPI_Barrier(WORLD);
  }
}

static void uneven_team(void) {
  for (int step = 0; step < 2; step++) {
#pragma omp parallel num_threads(3)
    for (int phase = 1; phase < 3; phase++) {
      compute(omp_get_thread_num() == phase ? 0.02 : 0.002);
#pragma omp barrier
    }
    compute(0.01);
    MPI_Barrier(WORLD);
  }
}

static void *work_and_exchange(void *index) {
  for (int step = 0; step < 10; step++) {
    compute(0.01);
    exchange((int)(long)index);
  }
  return NULL;
}

static void team_that_exchanges(void) {
#pragma omp parallel num_threads(4)
  work_and_exchange((void *)(long)omp_get_thread_num());
}

static void threads_that_exchange(void) {
  run_threads(3, work_and_exchange);
  compute(0.05);
}

static void work_between_polls(void) {
  volatile double value = 1;
  for (int step = 0, found; step < 50000; step++) {
    for (int term = 0; term < 300; term++)
      value = value * 1.0000001 + 1e-9;
    MPI_Iprobe(MPI_ANY_SOURCE, 99, WORLD, &found, MPI_STATUS_IGNORE);
  }
}

static void waits_by_polling(void) {
  int found = 0;
  if (rank == 0) {
    compute(0.1);
    MPI_Send(sent, 4, MPI_BYTE, 1, 0, WORLD);
    return;
  }
  for (; !found; usleep(1000))
    MPI_Iprobe(0, 0, WORLD, &found, MPI_STATUS_IGNORE);
  MPI_Recv(received, 4, MPI_BYTE, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

static void sleeps_between_polls(void) {
  for (int step = 0, found; step < 4; step++) {
    MPI_Iprobe(MPI_ANY_SOURCE, 99, WORLD, &found, MPI_STATUS_IGNORE);
    usleep(50000);
  }
}

static void slow_sum(void *from, void *into, int *count, MPI_Datatype *type) {
  if (*count != 1 || *type != MPI_INT)
    abort();
  *(int *)into += *(int *)from;
  compute(0.02);
}

static void own_operator(void) {
  MPI_Op sum;
  MPI_Op_create(slow_sum, 1, &sum);
  for (int step = 0, total; step < 5; step++) {
    MPI_Allreduce(&step, &total, 1, MPI_INT, sum, WORLD);
    if (total != 2 * step)
      abort();
  }
}

static void packs_for_itself(void) {
  MPI_Datatype column;
  MPI_Type_vector(MEGABYTE / 4, 1, 4, MPI_BYTE, &column);
  MPI_Type_commit(&column);
  for (int step = 0; step < 50; step++)
    MPI_Sendrecv(sent, 1, column, rank, 0, received, 1, column, rank, 0, WORLD, MPI_STATUS_IGNORE);
}

static void only_calls(void) {
  MPI_Request requests[2];
  for (int step = 0; step < 10000; step++) {
    MPI_Irecv(received, 4, MPI_BYTE, rank, 0, WORLD, &requests[0]);
    MPI_Isend(sent, 4, MPI_BYTE, rank, 0, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
}

static void fences(void) {
  MPI_Win window;
  char *memory;
  MPI_Win_allocate(MEGABYTE, 1, MPI_INFO_NULL, WORLD, &memory, &window);
  MPI_Win_fence(0, window);
  for (int step = 0; step < 4; step++) {
    compute(step % 2 == rank ? 0.025 : 0);
    MPI_Put(sent, MEGABYTE, MPI_BYTE, peer, 0, MEGABYTE, MPI_BYTE, window);
    MPI_Win_fence(0, window);
  }
  MPI_Win_free(&window);
}

static void neighbours(void) {
  MPI_Comm graph;
  int weight = 1;
  MPI_Dist_graph_create_adjacent(WORLD, 1, &peer, &weight, 1, &peer, &weight, MPI_INFO_NULL, 0, &graph);
  for (int step = 0; step < 4; step++) {
    compute(step % 2 == rank ? 0.025 : 0);
    MPI_Neighbor_alltoall(sent, MEGABYTE, MPI_BYTE, received, MEGABYTE, MPI_BYTE, graph);
  }
}

static void dies(void) {
  MPI_Barrier(WORLD);
  if (rank == 1)
    MPI_Abort(WORLD, 3);
  MPI_Barrier(WORLD);
}

#define PROGRAM(name) {#name, name}

int main(int argc, char **argv) {
  const struct {
    const char *name;
    void (*run)(void);
  } programs[] = {
      PROGRAM(sleeps), PROGRAM(runs_a_command), PROGRAM(one_worker), PROGRAM(three_workers),
      PROGRAM(pool), PROGRAM(uneven_team), PROGRAM(team_that_exchanges), PROGRAM(threads_that_exchange),
      PROGRAM(work_between_polls), PROGRAM(waits_by_polling), PROGRAM(sleeps_between_polls),
      PROGRAM(own_operator), PROGRAM(packs_for_itself), PROGRAM(only_calls), PROGRAM(fences),
      PROGRAM(neighbours), PROGRAM(dies),
  };
  int provided;
  MPI_Init_thread(&argc, &argv, strstr(argv[1], "exchange") ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED,
                  &provided);
  MPI_Comm_rank(WORLD, &rank);
  peer = 1 - rank;
  double start = cpu_seconds();
  for (int argument = 1; argument < argc; argument++)
    for (size_t index = 0; index < sizeof programs / sizeof *programs; index++)
      if (strcmp(argv[argument], programs[index].name) == 0)
        programs[index].run();
  double seconds = cpu_seconds() - start;
  MPI_Finalize();
  if (rank == 0)
    printf("%f\n", seconds);
  return 0;
}
