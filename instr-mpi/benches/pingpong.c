/* Usage: pingpong BYTES BATCHES
 *
 * Prints the nanoseconds that a message takes between two ranks: first past any tracer, then through
 * it. The two take turns in batches of 1,000 round trips, so that both meet the same machine. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUND_TRIPS = 1000 };

typedef int Send(const void *, int, MPI_Datatype, int, int, MPI_Comm);
typedef int Receive(void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Status *);

static double batch(Send *send, Receive *receive, int rank, char *buffer, int bytes) {
  double start = PMPI_Wtime();
  for (int i = 0; i < 2 * ROUND_TRIPS; i++) {
    if (i % 2 == rank)
      send(buffer, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD);
    else
      receive(buffer, bytes, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return (PMPI_Wtime() - start) / (2 * ROUND_TRIPS);
}

/* A function of the MPI library itself, since a tracer may define the PMPI names too. */
static void *untraced(const char *name) {
  Dl_info library;
  dladdr(dlsym(RTLD_NEXT, "PMPI_Wtick"), &library);
  return dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fputs("usage: pingpong BYTES BATCHES\n", stderr);
    return 2;
  }
  int rank, bytes = atoi(argv[1]), batches = atoi(argv[2]);
  char *buffer = calloc(bytes, 1);
  double direct = 0, traced = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  Send *send = (Send *)untraced("PMPI_Send");
  Receive *receive = (Receive *)untraced("PMPI_Recv");
  batch(send, receive, rank, buffer, bytes);
  for (int i = 0; i < batches; i++) {
    direct += batch(send, receive, rank, buffer, bytes);
    traced += batch(MPI_Send, MPI_Recv, rank, buffer, bytes);
  }
  if (rank == 0)
    printf("nanoseconds %.1f %.1f\n", 1e9 * direct / batches, 1e9 * traced / batches);
  MPI_Finalize();
  free(buffer);
  return 0;
}
