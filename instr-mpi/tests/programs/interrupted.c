// A rank whose signal handler exits or aborts after some microseconds, and a run whose machine is
// suspended.
#define _GNU_SOURCE
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static time_t suspended_seconds;

// The monotonic clock stands still in a suspend, while the CPU's counter may run on.
int clock_gettime(clockid_t clock, struct timespec *time) {
  int code = (int)syscall(SYS_clock_gettime, clock, time);
  if (clock == CLOCK_MONOTONIC) time->tv_sec -= suspended_seconds;
  return code;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void exit_now(int number) {
  (void)number;
  exit(3);
}

static void abort_now(int number) {
  (void)number;
  MPI_Abort(MPI_COMM_WORLD, 3);
}

// Rank 1 prints how long it has waited in the first barrier.
static void wait_then_suspend(void) {
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) usleep(500000);
  double began = now();
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) printf("%f\n", now() - began);
  sleep(1);
  suspended_seconds = 1;
  MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  if (strcmp(argv[1], "suspend") == 0) {
    wait_then_suspend();
    return MPI_Finalize();
  }
  MPI_Barrier(MPI_COMM_WORLD);
  signal(SIGALRM, strcmp(argv[1], "exit") == 0 ? exit_now : abort_now);
  ualarm((useconds_t)atoi(argv[2]), 0);
  for (;;) MPI_Barrier(MPI_COMM_WORLD);
}
