/* Rare but legal uses of MPI, on two ranks. The argument names one. */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "../cases/case.h"

static MPI_Request pending;
static MPI_Comm shared_comm;
static MPI_Datatype shared_type;

static void send_bytes(int count) { MPI_Send(sbuf(0), count, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD); }

static void receive(MPI_Comm comm) {
  MPI_Recv(rbuf(0), SLOT, MPI_BYTE, 1 - rank, 0, comm, MPI_STATUS_IGNORE);
}

/* Rank 1 waits for this message before it finalizes. */
static int last_calls(MPI_Comm comm, int key, void *value, void *state) {
  (void)comm, (void)key, (void)value, (void)state;
  if (rank == 0) {
    send_bytes(10);
    MPI_Wait(&pending, MPI_STATUS_IGNORE);
  }
  return MPI_Barrier(MPI_COMM_WORLD);
}

static void finalize_callback(void) {
  int key;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, last_calls, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  if (rank == 0) {
    MPI_Irecv(rbuf(0), SLOT, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &pending);
  } else {
    receive(MPI_COMM_WORLD);
    send_bytes(20);
  }
}

/* Frees a handle once the main thread's message has left, and then lets rank 1 go on. */
static void *free_handles(void *unused) {
  receive(MPI_COMM_WORLD);
  MPI_Type_free(&shared_type);
  MPI_Comm_free(&shared_comm);
  send_bytes(2);
  return unused;
}

static void freed_during_call(void) {
  MPI_Comm_dup(MPI_COMM_WORLD, &shared_comm);
  if (rank == 0) {
    pthread_t thread;
    MPI_Type_contiguous(BIG, MPI_BYTE, &shared_type);
    MPI_Type_commit(&shared_type);
    pthread_create(&thread, NULL, free_handles, NULL);
    MPI_Ssend(sbuf(0), 1, shared_type, 1, 0, shared_comm);
    pthread_join(thread, NULL);
  } else {
    MPI_Probe(0, 0, shared_comm, MPI_STATUS_IGNORE);
    send_bytes(1);
    receive(MPI_COMM_WORLD);
    receive(shared_comm);
    MPI_Comm_free(&shared_comm);
  }
}

int main(int argc, char **argv) {
  int provided;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  case_memory = calloc(2 * SLOTS, SLOT);
  if (strcmp(argv[1], "finalize-callback") == 0)
    finalize_callback();
  else
    freed_during_call();
  return case_end();
}
