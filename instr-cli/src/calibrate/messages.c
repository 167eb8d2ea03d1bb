/* The benchmark of `instr calibrate`: what a message of each size costs between two ranks.
 *
 * Programs compute between their messages, which leaves the MPI's code and buffers in a slower cache.
 * So each rank here goes through some memory before each message, and that time is left out. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST = 4 << 20, MOST_SIZES = 24, ROUNDS = 15, DATA = 1, CONTROL = 2, WORK_BYTES = 256 << 10 };
enum { EAGER_TURNS = 8 };
/* The time of one size in one round. */
static const double BATCH_SECONDS = 0.005;

static char *outgoing, *incoming;
static volatile char *work_area;
static int peer, leads;

static void work(int bytes) {
  for (int i = 0; i < WORK_BYTES; i += 64)
    work_area[i]++;
  memcpy(outgoing, incoming, bytes);
}

static void send_data(int bytes) { MPI_Send(outgoing, bytes, MPI_BYTE, peer, DATA, MPI_COMM_WORLD); }

static void receive_data(int bytes) {
  MPI_Recv(incoming, bytes, MPI_BYTE, peer, DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static double swap(double own) {
  double other;
  MPI_Sendrecv(&own, 1, MPI_DOUBLE, peer, CONTROL, &other, 1, MPI_DOUBLE, peer, CONTROL, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  return other;
}

/* The leader's number, on both ranks. */
static double agree(double own) {
  double other = swap(own);
  return leads ? own : other;
}

/* Whether a send completes before its receive is posted. The messages that follow it make sure that both
 * ranks have dealt with it, however busy the machine is. */
static int is_eager(int bytes) {
  int done = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  if (leads)
    MPI_Isend(outgoing, bytes, MPI_BYTE, peer, DATA, MPI_COMM_WORLD, &request);
  for (int turn = 0; turn < EAGER_TURNS; turn++) {
    MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    done = agree(done);
  }
  if (!leads)
    receive_data(bytes);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return done;
}

/* The least size that waits for its receive. */
static int eager_limit(void) {
  int low = 0, high = LARGEST;
  while (low < high) {
    int middle = (low + high) / 2;
    if (is_eager(middle))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

/* Gives the mean times of one way of a ping-pong, of its send, and of an exchange. */
static void measure(int bytes, int count, double times[3]) {
  double round_trips = 0, sends = 0, exchanges = 0;
  for (int i = 0; i < count; i++) {
    work(bytes);
    if (leads)
      MPI_Recv(NULL, 0, MPI_BYTE, peer, CONTROL, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
      MPI_Send(NULL, 0, MPI_BYTE, peer, CONTROL, MPI_COMM_WORLD);
    double start = MPI_Wtime();
    if (!leads)
      receive_data(bytes);
    double sending = MPI_Wtime();
    send_data(bytes);
    sends += MPI_Wtime() - sending;
    if (leads)
      receive_data(bytes);
    round_trips += MPI_Wtime() - start;
  }
  for (int i = 0; i < count; i++) {
    MPI_Request request;
    work(bytes);
    double start = MPI_Wtime();
    MPI_Irecv(incoming, bytes, MPI_BYTE, peer, DATA, MPI_COMM_WORLD, &request);
    send_data(bytes);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    exchanges += MPI_Wtime() - start;
  }
  times[0] = round_trips / count / 2;
  times[1] = (sends + swap(sends)) / count / 2;
  times[2] = (exchanges + swap(exchanges)) / count / 2;
}

static int by_value(const void *a, const void *b) {
  double first = *(const double *)a, second = *(const double *)b;
  return (first > second) - (first < second);
}

static void measure_pair(const char *name) {
  int limit = eager_limit(), sizes[MOST_SIZES], counts[MOST_SIZES], used = 0;
  for (int bytes = 8, last = 0; bytes <= LARGEST; last = bytes, bytes *= bytes < 2048 ? 4 : 2) {
    /* The time jumps where the protocol changes. */
    if (last < limit - 1 && limit - 1 < bytes)
      sizes[used++] = limit - 1;
    if (last < limit && limit < bytes)
      sizes[used++] = limit;
    sizes[used++] = bytes;
  }
  static double times[MOST_SIZES][3][ROUNDS];
  /* The sizes take turns, so that a slow moment spoils only one round of each. */
  for (int round = -1; round < ROUNDS; round++)
    for (int size = 0; size < used; size++) {
      double start = MPI_Wtime(), found[3];
      measure(sizes[size], round < 0 ? 4 : counts[size], found);
      if (round < 0)
        counts[size] = agree(1 + 4 * 2 * BATCH_SECONDS / (MPI_Wtime() - start));
      for (int kind = 0; kind < 3 && round >= 0; kind++)
        times[size][kind][round] = found[kind];
    }
  if (!leads)
    return;
  for (int size = 0; size < used; size++) {
    for (int kind = 0; kind < 3; kind++)
      qsort(times[size][kind], ROUNDS, sizeof(double), by_value);
    printf("instr-calibration %s size %d %e %e %e\n", name, sizes[size], times[size][0][ROUNDS / 2],
           times[size][1][ROUNDS / 2], times[size][2][ROUNDS / 2]);
  }
  printf("instr-calibration %s eager %d\n", name, limit);
}

/* Rank 0 and `other` measure, and the rest wait. */
static void take_turn(int rank, int other, const char *name) {
  leads = rank == 0;
  peer = leads ? other : 0;
  if (leads || rank == other)
    measure_pair(name);
  MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
  int rank, ranks, neighbour;
  MPI_Comm node;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  outgoing = calloc(LARGEST, 1);
  incoming = calloc(LARGEST, 1);
  work_area = calloc(WORK_BYTES, 1);
  if (!outgoing || !incoming || !work_area)
    MPI_Abort(MPI_COMM_WORLD, 1);
  if (ranks < 2) {
    puts("instr-calibration alone");
    return MPI_Finalize();
  }
  take_turn(rank, ranks - 1, "between");

  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int first_on_node = rank;
  MPI_Bcast(&first_on_node, 1, MPI_INT, 0, node);
  /* The lowest other rank on the node of rank 0, unless that is the last. */
  int candidate = first_on_node == 0 && rank > 0 ? rank : ranks;
  MPI_Allreduce(&candidate, &neighbour, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (neighbour < ranks - 1)
    take_turn(rank, neighbour, "within");
  return MPI_Finalize();
}
