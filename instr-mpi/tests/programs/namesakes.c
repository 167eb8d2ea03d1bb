/* Communicators of the same members, made in every way. Rank 1 receives on them in reverse order. */
#include "../cases/case.h"

enum { COUNT = 7 };

int main(int argc, char **argv) {
  case_begin(&argc, &argv, 2);
  MPI_Comm all[COUNT], other;
  MPI_Request requests[COUNT];
  MPI_Group group;
  int peer = 1 - rank, weight = 1;

  /* The ranks' counts of communicators differ, and a freed handle is free to be given again. */
  if (rank == 0)
    MPI_Comm_dup(MPI_COMM_SELF, &other);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &other);
  MPI_Comm_free(&other);

  MPI_Comm_group(MPI_COMM_WORLD, &group);
  MPI_Comm_dup(MPI_COMM_WORLD, &all[0]);
  MPI_Comm_dup(all[0], &all[1]);
  MPI_Comm_dup_with_info(MPI_COMM_WORLD, MPI_INFO_NULL, &all[2]);
  MPI_Comm_create_group(MPI_COMM_WORLD, group, 5, &all[3]);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &all[4]);
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &peer, &weight, 1, &peer, &weight,
                                 MPI_INFO_NULL, 0, &all[5]);
  MPI_Comm_idup(MPI_COMM_WORLD, &all[6], requests);
  MPI_Wait(requests, MPI_STATUS_IGNORE);

  for (int i = 0; i < COUNT; i++) {
    if (rank == 0)
      MPI_Isend(sbuf(0), i + 1, MPI_BYTE, 1, 0, all[i], &requests[i]);
    else
      MPI_Recv(rbuf(0), COUNT, MPI_BYTE, 0, 0, all[COUNT - 1 - i], MPI_STATUS_IGNORE);
  }
  if (rank == 0)
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
  return case_end();
}
