/* What MPI 4 adds, on two ranks. The argument names the part. */
#include <string.h>
#include <unistd.h>

#include "../cases/case.h"

#ifndef OPEN_MPI
static void large_counts(void) {
  MPI_Request requests[2];
  MPI_Count counts[2] = {1 + rank, 2 + rank};
  MPI_Aint offsets[2] = {0, 10};
  MPI_Irecv_c(rbuf(0), 100, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend_c(sbuf(0), 10 + rank, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Alltoallv_c(sbuf(0), counts, offsets, MPI_INT, rbuf(0), counts, offsets, MPI_INT, MPI_COMM_WORLD);
  MPI_Send_c(sbuf(0), 5000000000, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}
#endif

static void exchange(void) {
  MPI_Request request;
  MPI_Isendrecv(sbuf(0), 10 + rank, MPI_BYTE, 1 - rank, 0, rbuf(0), 100, MPI_BYTE, 1 - rank, 0,
                MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void persistent_collectives(void) {
  MPI_Request requests[2];
  MPI_Bcast_init(rbuf(0), 100, MPI_BYTE, 1, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
  MPI_Allreduce_init(sbuf(0), rbuf(1), 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
  for (int round = 0; round < 2; round++) {
    MPI_Start(&requests[0]);
    MPI_Start(&requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
}

/* An ordinary message with the same tag overtakes the partitioned one. */
static void partitioned(void) {
  MPI_Request request;
  if (rank == 0) {
    MPI_Psend_init(sbuf(0), 4, 25, MPI_BYTE, 1, 7, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Send(sbuf(1), 3, MPI_BYTE, 1, 7, MPI_COMM_WORLD);
    MPI_Pready_range(0, 3, request);
  } else {
    MPI_Precv_init(rbuf(0), 4, 25, MPI_BYTE, 0, 7, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
    MPI_Recv(rbuf(1), 3, MPI_BYTE, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Start(&request);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
}

/* In each of two rounds, the sender takes 200 ms to make the last partition ready. */
static void late_partition(void) {
  MPI_Request request;
  if (rank == 0)
    MPI_Psend_init(sbuf(0), 3, 25, MPI_BYTE, 1, 7, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  else
    MPI_Precv_init(rbuf(0), 3, 25, MPI_BYTE, 0, 7, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  for (int round = 0; round < 2; round++) {
    MPI_Start(&request);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
      MPI_Pready_range(0, 1, request);
      usleep(200000);
      if (round == 0)
        MPI_Pready(2, request);
      else
        MPI_Pready_list(1, (int[]){2}, request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
}

static int session(void) {
  MPI_Session session;
  MPI_Group group;
  MPI_Comm comm;
  int sent = 0, received;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Group_free(&group);
  MPI_Comm_rank(comm, &rank);
  MPI_Sendrecv(&sent, 1, MPI_INT, 1 - rank, 0, &received, 1, MPI_INT, 1 - rank, 0, comm, MPI_STATUS_IGNORE);
  MPI_Comm_free(&comm);
  return MPI_Session_finalize(&session);
}

int main(int argc, char **argv) {
  const char *part = argv[1];
  if (strcmp(part, "session") == 0)
    return session();
  case_begin(&argc, &argv, 2);
#ifndef OPEN_MPI
  if (strcmp(part, "large-counts") == 0)
    large_counts();
#endif
  if (strcmp(part, "exchange") == 0)
    exchange();
  if (strcmp(part, "persistent-collectives") == 0)
    persistent_collectives();
  if (strcmp(part, "partitioned") == 0)
    partitioned();
  if (strcmp(part, "late-partition") == 0)
    late_partition();
  return case_end();
}
