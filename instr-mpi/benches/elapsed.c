/* Preloaded into an untraced program, it writes the time from MPI_Init to MPI_Finalize to the file
 * `elapsed`. That is the time that a trace spans. It defines the PMPI_ names too, for Fortran. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#define NEXT(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static double start;

int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided) {
  int result = NEXT(PMPI_Init_thread)(argc, argv, required, provided);
  start = PMPI_Wtime();
  return result;
}

int PMPI_Init(int *argc, char ***argv) {
  int provided;
  return PMPI_Init_thread(argc, argv, MPI_THREAD_SINGLE, &provided);
}

int PMPI_Finalize(void) {
  int rank;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  PMPI_Barrier(MPI_COMM_WORLD);
  double seconds = PMPI_Wtime() - start;
  FILE *file = rank == 0 ? fopen("elapsed", "w") : NULL;
  if (file) {
    fprintf(file, "%.6f\n", seconds);
    fclose(file);
  }
  return NEXT(PMPI_Finalize)();
}

int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
    __attribute__((alias("PMPI_Init_thread")));
int MPI_Init(int *argc, char ***argv) __attribute__((alias("PMPI_Init")));
int MPI_Finalize(void) __attribute__((alias("PMPI_Finalize")));
