/* Prints whether its MPI has a function of MPI 4, as a weak reference and as `dlsym` tell. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Finalize(void);
int MPI_Send_c(void) __attribute__((weak));

int main(void) {
  MPI_Init(NULL, NULL);
  printf("%d %d\n", MPI_Send_c != NULL, dlsym(RTLD_DEFAULT, "MPI_Send_c") != NULL);
  return MPI_Finalize();
}
