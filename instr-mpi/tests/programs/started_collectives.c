/* The non-blocking collectives that no case has, some in place. Rank n has n + 1 ints of its own. */
#include "../cases/case.h"

int main(int argc, char **argv) {
  case_begin(&argc, &argv, 2);
  const MPI_Comm world = MPI_COMM_WORLD;
  const MPI_Datatype none = MPI_DATATYPE_NULL, types[] = {MPI_INT, MPI_INT};
  const int counts[] = {1, 2}, at[] = {0, 1}, even[] = {3, 3}, even_at[] = {0, 12};
  MPI_Request r[9];
  if (rank == 1) {
    MPI_Igatherv(MPI_IN_PLACE, 0, none, rbuf(0), counts, at, MPI_INT, 1, world, &r[0]);
    MPI_Iscatterv(sbuf(0), counts, at, MPI_INT, MPI_IN_PLACE, 0, none, 1, world, &r[1]);
  } else {
    MPI_Igatherv(sbuf(0), 1, MPI_INT, NULL, NULL, NULL, none, 1, world, &r[0]);
    MPI_Iscatterv(NULL, NULL, NULL, none, rbuf(1), 1, MPI_INT, 1, world, &r[1]);
  }
  MPI_Iallgatherv(sbuf(0), rank + 1, MPI_INT, rbuf(2), counts, at, MPI_INT, world, &r[2]);
  MPI_Ialltoallv(MPI_IN_PLACE, NULL, NULL, none, rbuf(3), even, even_at, MPI_INT, world, &r[3]);
  MPI_Ialltoallw(sbuf(0), even, even_at, types, rbuf(4), even, even_at, types, world, &r[4]);
  MPI_Ireduce_scatter(sbuf(0), rbuf(5), counts, MPI_INT, MPI_SUM, world, &r[5]);
  MPI_Ireduce_scatter_block(sbuf(0), rbuf(6), 5, MPI_INT, MPI_SUM, world, &r[6]);
  MPI_Iscan(sbuf(0), rbuf(7), 7, MPI_INT, MPI_SUM, world, &r[7]);
  MPI_Iexscan(sbuf(0), sbuf(1), 9, MPI_INT, MPI_SUM, world, &r[8]);
  MPI_Waitall(9, r, MPI_STATUSES_IGNORE);
  return case_end();
}
