/* Work that takes the same CPU time however busy the machine is. */
#include <time.h>

static inline double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline void compute(double seconds) {
  for (double end = cpu_seconds() + seconds; cpu_seconds() < end;) {
  }
}
