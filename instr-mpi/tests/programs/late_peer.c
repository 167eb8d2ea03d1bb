/* Rank 0 comes late to an operation that rank 1 needs it for. The argument names the operation. */
#include <string.h>
#include <unistd.h>

#include "../cases/case.h"

enum { BYTES = 1 << 20 };

static void be_late(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0)
    usleep(500000);
}

static MPI_Win window(void) {
  MPI_Win window;
  char *memory;
  MPI_Win_allocate(BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &window);
  return window;
}

static void fence(void) {
  MPI_Win win = window();
  MPI_Win_fence(0, win);
  be_late();
  if (rank == 0)
    MPI_Put(sbuf(0), BYTES, MPI_BYTE, 1, 0, BYTES, MPI_BYTE, win);
  else
    MPI_Get(rbuf(0), 16, MPI_BYTE, 0, 0, 16, MPI_BYTE, win);
  MPI_Win_fence(0, win);
  MPI_Win_free(&win);
}

static void post_and_start(void) {
  MPI_Win win = window();
  MPI_Group world, peer;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_excl(world, 1, &rank, &peer);
  be_late();
  if (rank == 0) {
    MPI_Win_start(peer, 0, win);
    MPI_Put(sbuf(0), BYTES, MPI_BYTE, 1, 0, BYTES, MPI_BYTE, win);
    MPI_Win_complete(win);
  } else {
    MPI_Win_post(peer, 0, win);
    MPI_Win_wait(win);
  }
  MPI_Win_free(&win);
}

/* On a line of two ranks, each has one neighbour and one that is MPI_PROC_NULL. */
static void neighbors(int blocks) {
  MPI_Comm line;
  MPI_Request request;
  MPI_Cart_create(MPI_COMM_WORLD, 1, &size, (int[]){0}, 0, &line);
  be_late();
  if (blocks) {
    MPI_Neighbor_alltoall(sbuf(0), BYTES, MPI_BYTE, rbuf(0), BYTES, MPI_BYTE, line);
  } else {
    MPI_Ineighbor_allgather(sbuf(0), BYTES, MPI_BYTE, rbuf(0), BYTES, MPI_BYTE, line, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

static void two_groups(void) {
  MPI_Comm inter;
  MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 0, &inter);
  be_late();
  MPI_Bcast(rbuf(0), BYTES, MPI_BYTE, rank == 0 ? MPI_ROOT : 0, inter);
}

static void file(void) {
  MPI_File file;
  be_late();
  MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_write_at_all(file, rank * BYTES, sbuf(0), BYTES, MPI_BYTE, MPI_STATUS_IGNORE);
  MPI_File_sync(file);
  MPI_Barrier(MPI_COMM_WORLD);
  /* Only 10 bytes are left. */
  if (rank == 1)
    MPI_File_read_at(file, 2 * BYTES - 10, rbuf(0), 100, MPI_BYTE, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

int main(int argc, char **argv) {
  const char *name = argv[1];
  case_begin(&argc, &argv, 2);
  if (strcmp(name, "fence") == 0)
    fence();
  else if (strcmp(name, "post-and-start") == 0)
    post_and_start();
  else if (strstr(name, "neighbors"))
    neighbors(strcmp(name, "neighbors") == 0);
  else if (strcmp(name, "two-groups") == 0)
    two_groups();
  else
    file();
  return case_end();
}
