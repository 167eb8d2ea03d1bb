/* Runs to watch while they go on. The first argument names one, and the second is a count. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, size;

/* Each rank waits for the one before it, and only then would send to the next. */
static void deadlock(void) {
  int token = 0, before = (rank + size - 1) % size;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Recv(&token, 1, MPI_INT, before, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* stuck */
  MPI_Send(&token, 1, MPI_INT, (rank + 1) % size, 7, MPI_COMM_WORLD);
}

/* The last rank waits through the whole run, while the first makes slow steps with the others. */
static void slow(int steps) {
  MPI_Comm workers;
  MPI_Comm_split(MPI_COMM_WORLD, rank == size - 1, rank, &workers);
  for (int step = 0; step < steps && rank != size - 1; step++) {
    if (rank == 0) usleep(200000);
    MPI_Barrier(workers);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

/* Message n of a ring has n % 100 + 1 bytes. Three are always under way on each channel, and rank 0
   records more than the others, so that their journals keep different stretches. */
static void pipeline(int rounds) {
  enum { AHEAD = 3 };
  static char out[100], in[100];
  int next = (rank + 1) % size, before = (rank + size - 1) % size;
  MPI_Request sends[AHEAD], receive;
  MPI_Message message;
  for (int round = 0; round < rounds + AHEAD; round++) {
    if (round >= AHEAD) {
      if (round % 3 == 0) {
        MPI_Irecv(in, 100, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &receive);
        MPI_Waitall(1, &receive, MPI_STATUSES_IGNORE);
      } else if (round % 3 == 1) {
        MPI_Mprobe(before, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(in, 100, MPI_CHAR, &message, MPI_STATUS_IGNORE);
      } else {
        MPI_Recv(in, 100, MPI_CHAR, before, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      }
      MPI_Wait(&sends[round % AHEAD], MPI_STATUS_IGNORE);
    }
    if (round < rounds) {
      MPI_Isend(out, round % 100 + 1, MPI_CHAR, next, 0, MPI_COMM_WORLD, &sends[round % AHEAD]);
    }
    if (rank == 0) MPI_Barrier(MPI_COMM_SELF);
    if (round % 50 == 0) MPI_Barrier(MPI_COMM_WORLD);
  }
}

/* Each rank polls for a message that the next sends only after its own loop. */
static void poll_for_stop(int steps) {
  int in, out = 0, is_done;
  MPI_Request stop;
  MPI_Irecv(&in, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD, &stop);
  for (int step = 0; step < steps; step++) {
    usleep(100000);
    MPI_Test(&stop, &is_done, MPI_STATUS_IGNORE);
  }
  MPI_Send(&out, 1, MPI_INT, (rank + size - 1) % size, 0, MPI_COMM_WORLD);
  MPI_Wait(&stop, MPI_STATUS_IGNORE);
}

/* Rank 0 sends with the wrong tag, long before rank 1 waits for the message. */
static void early_mismatch(int barriers) {
  int token = 0;
  if (rank == 0) MPI_Send(&token, 1, MPI_INT, 1, 99, MPI_COMM_WORLD);
  for (int step = 0; step < barriers; step++) MPI_Barrier(MPI_COMM_SELF);
  if (rank == 1) MPI_Recv(&token, 1, MPI_INT, 0, 98, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
}

/* Each round has a communicator of its own, which is freed while a receive on it is pending. */
static void short_lived_communicators(int rounds) {
  for (int round = 0; round < rounds; round++) {
    int in, out = round;
    MPI_Comm copy;
    MPI_Request receive;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Irecv(&in, 1, MPI_INT, (rank + size - 1) % size, 0, copy, &receive);
    MPI_Send(&out, 1, MPI_INT, (rank + 1) % size, 0, copy);
    MPI_Comm_free(&copy);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    if (rank == 0) MPI_Barrier(MPI_COMM_SELF);
  }
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int count = argc > 2 ? atoi(argv[2]) : 0;
  if (!strcmp(argv[1], "deadlock")) deadlock();
  if (!strcmp(argv[1], "slow")) slow(count);
  if (!strcmp(argv[1], "pipeline")) pipeline(count);
  if (!strcmp(argv[1], "poll")) poll_for_stop(count);
  if (!strcmp(argv[1], "mismatch")) early_mismatch(count);
  if (!strcmp(argv[1], "communicators")) short_lived_communicators(count);
  MPI_Finalize();
  return 0;
}
