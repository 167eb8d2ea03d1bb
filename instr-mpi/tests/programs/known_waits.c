/* Programs whose waits and hangs are known. The argument names one. */
#include <string.h>
#include <unistd.h>

#include <mpi.h>

#include "compute.h"

#define WORLD MPI_COMM_WORLD

static int rank, sent[4], received[4];

static void receive(int source, int tag) {
  MPI_Recv(received, 1, MPI_INT, source, tag, WORLD, MPI_STATUS_IGNORE);
}

/* Each rank computes, and polls now and then for a message that never comes. */
static void overlap(void) {
  for (int step = 0, found; step < 30; step++) {
    MPI_Iprobe(MPI_ANY_SOURCE, 99, WORLD, &found, MPI_STATUS_IGNORE);
    compute(0.01);
  }
}

/* Rank 1 polls for a message that is half a second late. */
static void poll(useconds_t pause) {
  MPI_Request request;
  int is_done = 0;
  if (rank == 0) {
    usleep(500000);
    MPI_Send(sent, 1, MPI_INT, 1, 0, WORLD);
    return;
  }
  MPI_Irecv(received, 1, MPI_INT, 0, 0, WORLD, &request);
  for (long count = 1; !is_done; count++) {
    if (pause)
      usleep(pause);
    /* This is how an interrupt looks. */
    if (count % 20000 == 0)
      compute(100e-6);
    MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
  }
}

static void spin(void) { poll(0); }

static void poll_and_sleep(void) { poll(5000); }

/* Rank 1 polls for 0.4 s of the half second, and then blocks. */
static void poll_and_block(int looks_only) {
  MPI_Request request;
  int is_done = 0;
  if (rank == 0) {
    poll(0);
    return;
  }
  MPI_Irecv(received, 1, MPI_INT, 0, 0, WORLD, &request);
  for (int count = 0; count < 8 && !is_done; count++) {
    if (looks_only)
      MPI_Request_get_status(request, &is_done, MPI_STATUS_IGNORE);
    else
      MPI_Test(&request, &is_done, MPI_STATUS_IGNORE);
    usleep(50000);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void test_and_wait(void) { poll_and_block(0); }

static void look_and_wait(void) { poll_and_block(1); }

static void split(void) {
  MPI_Comm communicator;
  if (rank == 0)
    usleep(500000);
  MPI_Comm_split(WORLD, 0, rank, &communicator);
}

/* Ranks 0 and 1 exchange data. Rank 2 comes last, but has nothing to do with them. */
static void sparse(void) {
  int counts[3] = {rank == 1, rank == 0, 0}, offsets[3] = {0};
  usleep(rank == 2 ? 900000 : 400000);
  MPI_Alltoallv(sent, counts, offsets, MPI_INT, received, counts, offsets, MPI_INT, WORLD);
  if (rank == 0)
    usleep(1500000);
}

/* The communicator lists the ranks backward, so rank 0 needs rank 1. */
static void reversed_scan(void) {
  MPI_Comm communicator;
  MPI_Comm_split(WORLD, 0, -rank, &communicator);
  if (rank == 1)
    usleep(500000);
  MPI_Scan(sent, received, 1, MPI_INT, MPI_SUM, communicator);
}

static void wrong_tag(void) {
  if (rank == 0)
    MPI_Send(sent, 1, MPI_INT, 1, 7, WORLD);
  if (rank == 1)
    receive(0, 8);
  MPI_Barrier(WORLD);
}

static void cycle(void) { receive((rank + 1) % 3, 5); }

static void absent(void) {
  if (rank == 2)
    pause();
  MPI_Allreduce(sent, received, 1, MPI_INT, MPI_SUM, WORLD);
}

static void wrong_collective(void) {
  if (rank == 2)
    MPI_Barrier(WORLD);
  else
    MPI_Allreduce(sent, received, 1, MPI_INT, MPI_SUM, WORLD);
}

#define PROGRAM(name) {#name, name}
static const struct {
  const char *name;
  void (*run)(void);
} programs[] = {
    PROGRAM(overlap),       PROGRAM(spin),          PROGRAM(poll_and_sleep),
    PROGRAM(test_and_wait), PROGRAM(look_and_wait), PROGRAM(split),
    PROGRAM(sparse),        PROGRAM(reversed_scan), PROGRAM(wrong_tag),
    PROGRAM(cycle),         PROGRAM(absent),        PROGRAM(wrong_collective),
};

/* With a second argument, the run is ended after two seconds. */
int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(WORLD, &rank);
  MPI_Barrier(WORLD);
  if (argc > 2 && rank == 0)
    alarm(2);
  for (size_t index = 0; index < sizeof programs / sizeof *programs; index++)
    if (strcmp(argv[1], programs[index].name) == 0)
      programs[index].run();
  MPI_Finalize();
}
