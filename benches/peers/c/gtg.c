/* `gtg CALLS` traces the calls with GTG, buffered as by default, into run.trace. It prints what it
 * measured as the Rust workloads do. */

#include <GTG.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double origin;

static double seconds(clockid_t clock)
{
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static double elapsed(void)
{
  return seconds(CLOCK_MONOTONIC) - origin;
}

static double peak_megabytes(void)
{
  FILE* status = fopen("/proc/self/status", "r");
  if (status == NULL)
    exit(EXIT_FAILURE);
  char line[256];
  double kilobytes = 0;
  while (fgets(line, sizeof line, status) != NULL)
    sscanf(line, "VmHWM: %lf", &kilobytes);
  fclose(status);
  return kilobytes / 1024;
}

/* The aliases are one letter long, since each record repeats them. */
__attribute__((noinline)) static uint32_t work(uint32_t dst, uint32_t tag, uint32_t bytes)
{
  pushState(elapsed(), "S", "c", "w");
  const uint32_t result = dst ^ tag ^ bytes;
  popState(elapsed(), "S", "c");
  return result;
}

int main(int argc, char** argv)
{
  const long calls = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
  if (calls <= 0)
    return EXIT_FAILURE;

  const double cpu_at_start = seconds(CLOCK_THREAD_CPUTIME_ID);
  origin                    = seconds(CLOCK_MONOTONIC);
  setTraceType(PAJE);
  if (initTrace("run", 0, GTG_FLAG_NONE) != TRACE_SUCCESS)
    return EXIT_FAILURE;
  addContType("C", "0", "Rank");
  addStateType("S", "C", "State");
  addEntityValue("w", "S", "work", GTG_RED);
  addContainer(0, "c", "C", "0", "rank-0", "0");
  volatile uint32_t dst = 1, tag = 7, bytes = 1024, result = 0;
  for (long call = 0; call < calls; call++)
    result = work(dst, tag, bytes);
  (void)result;
  const double recording = elapsed();
  const double cpu       = seconds(CLOCK_THREAD_CPUTIME_ID) - cpu_at_start;
  if (endTrace() != TRACE_SUCCESS)
    return EXIT_FAILURE;
  const double finishing = elapsed() - recording;

  const double per_call = 1e9 / (double)calls;
  printf("%f %f %f %f\n", recording * per_call, finishing * per_call, peak_megabytes(), cpu * per_call);
  return EXIT_SUCCESS;
}
