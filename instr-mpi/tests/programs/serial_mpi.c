/* Stubs with an ABI of their own, like those that LAMMPS and MUMPS ship for serial builds. */
int MPI_Init(int *argc, char ***argv);
int MPI_Comm_rank(char comm, int *rank);
int MPI_Bcast(void *buffer, int count, char type, int root, char comm);
int MPI_Finalize(void);

#ifdef LIBRARY
int MPI_Init(int *argc, char ***argv) { return !argc || !argv; }
int MPI_Comm_rank(char comm, int *rank) { return *rank = comm; }
int MPI_Bcast(void *buffer, int count, char type, int root, char comm) {
  return *(int *)buffer + count + type + root + comm;
}
int MPI_Finalize(void) { return 0; }
#else
int main(int argc, char **argv) {
  int one = 1;
  return MPI_Init(&argc, &argv) || MPI_Bcast(&one, 2, 3, 4, 5) != 15 || MPI_Finalize();
}
#endif
