/* The runs that the tests of `instr record` make. The first argument names one. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static int rank, size;

/* Each round, every rank sends 8 bytes to the next. */
static void ring(MPI_Comm comm, int rounds) {
  int own, members;
  MPI_Comm_rank(comm, &own);
  MPI_Comm_size(comm, &members);
  for (int round = 0; round < rounds; round++) {
    double out = round, in;
    MPI_Sendrecv(&out, 1, MPI_DOUBLE, (own + 1) % members, 0, &in, 1, MPI_DOUBLE,
                 (own + members - 1) % members, 0, comm, MPI_STATUS_IGNORE);
  }
}

static void ping_pong(int rounds, int pause_us) {
  for (int turn = 0; turn < 2 * rounds; turn++) {
    double ball = turn;
    if (turn % 2 == rank) {
      usleep(pause_us);
      MPI_Send(&ball, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD);
    } else {
      MPI_Recv(&ball, 1, MPI_DOUBLE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
  }
}

/* Ranks meet their communicators in different orders, and so number them differently. */
static void communicators(void) {
  MPI_Comm half, copy;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
  if (rank % 2 == 1) {
    MPI_Comm_dup(half, &copy);
    ring(copy, 1);
  }
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  ring(copy, 1);
  ring(half, 1);
}

/* Under libfaketime, the clock of rank 1 jumps 20 ms ahead half way. */
static void jump(void) {
  for (int round = 0; round < 20; round++) {
    int own = 1, sum;
    MPI_Request request;
    if (round == 10 && rank == 1) setenv("FAKETIME", "+0.02", 1);
    ping_pong(1, 1000);
    usleep(1000);
    MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    usleep(1000);
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
}

/* After three rounds, rank 1 does as `how` says while the others wait for it. */
static void fail(const char *how) {
  ring(MPI_COMM_WORLD, 3);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank != 1) {
    MPI_Recv(NULL, 0, MPI_INT, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  } else if (!strcmp(how, "abort")) {
    MPI_Abort(MPI_COMM_WORLD, 7);
  } else if (!strcmp(how, "exit")) {
    exit(7);
  } else if (!strcmp(how, "kill")) {
    raise(SIGKILL);
  } else {
    puts("stuck");
    fflush(stdout);
    pause();
  }
}

/* Rank 0 waits for ever, rank 1 polls once and stops, and rank 2 polls for ever. */
static void hang(void) {
  int found;
  if (rank == 1) MPI_Send(NULL, 0, MPI_INT, 0, 7, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) MPI_Recv(NULL, 0, MPI_INT, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (;;) {
    MPI_Iprobe(0, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    if (rank == 1) {
      puts("stuck");
      fflush(stdout);
      pause();
    }
    usleep(1000);
  }
}

/* The journal of rank 1 can't grow. */
static void overflow(void) {
  if (rank == 1) setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, 1 << 20});
  for (int call = 0; call < 100000; call++) MPI_Barrier(MPI_COMM_SELF);
  ring(MPI_COMM_WORLD, 2);
  MPI_Barrier(MPI_COMM_WORLD);
}

/* Starts two ranks that make a ring. */
static void spawn(char *program) {
  MPI_Comm children;
  char *arguments[] = {"ring", "1", NULL};
  MPI_Comm_spawn(program, arguments, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                 MPI_ERRCODES_IGNORE);
}

/* Says whose hang this is. It is the MPI's if the rank is in the MPI's library, and that library
   has not called back into instr. */
static void tell_whose_hang(int signal) {
  void *frames[128];
  int is_in_mpi = 0, is_in_instr = 0;
  for (int outer = backtrace(frames, 128) - 1; outer >= 0; outer--) {
    Dl_info frame;
    if (!dladdr(frames[outer], &frame)) continue;
    is_in_mpi |= strstr(frame.dli_fname, "/libmpi") != NULL;
    is_in_instr |= is_in_mpi && strstr(frame.dli_fname, "/libinstr_mpi") != NULL;
  }
  dprintf(STDOUT_FILENO, is_in_mpi && !is_in_instr ? "hung in the MPI\n" : "hung in instr\n");
  /* The launcher may kill the other ranks once this one has ended. */
  sleep(5);
  _exit(128 + signal);
}

/* Prints one line, which says how MPI_Finalize went. */
static void watch_finalize(void) {
  void *frame;
  /* The first call loads a library, which a signal handler must not do. */
  backtrace(&frame, 1);
  signal(SIGALRM, tell_whose_hang);
  alarm(20);
  MPI_Finalize();
  alarm(0);
  puts("finalized");
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const char *name = argv[1];
  int number = argc > 2 ? atoi(argv[2]) : 0;

  if (!strcmp(name, "ring")) ring(MPI_COMM_WORLD, number);
  if (!strcmp(name, "ping-pong")) ping_pong(number, 10000);
  if (!strcmp(name, "communicators")) communicators();
  if (!strcmp(name, "jump")) jump();
  if (!strcmp(name, "spawn")) spawn(argv[0]);
  if (!strcmp(name, "fail")) fail(argv[2]);
  if (!strcmp(name, "hang")) hang();
  if (!strcmp(name, "overflow")) overflow();
  if (!strcmp(name, "long")) {
    for (int call = 0; call < number; call++) MPI_Barrier(MPI_COMM_SELF);
  }
  if (!strcmp(name, "slow") || !strcmp(name, "die-last")) {
    ring(MPI_COMM_WORLD, 3);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  if (!strcmp(name, "die-last") && rank == 1) raise(SIGKILL);
  if (!strcmp(name, "slow") && rank == size - 1) {
    sleep(number);
    MPI_Barrier(MPI_COMM_SELF);
  }

  if (!strcmp(name, "until")) {
    ring(MPI_COMM_WORLD, 2);
    dprintf(STDOUT_FILENO, "waiting\n");
    while (access(argv[2], F_OK) != 0) usleep(10000);
  }

  if (!strcmp(argv[argc - 1], "watched")) {
    watch_finalize();
  } else {
    MPI_Finalize();
  }
  return 0;
}
