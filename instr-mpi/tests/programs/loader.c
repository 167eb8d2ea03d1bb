/* Links no MPI. With a library alone, it runs that library's `main`, as Python runs an extension.
 * With a second argument, it looks MPI's own functions up in the library, as ctypes does. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv) {
  void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
  if (argc == 2)
    return ((int (*)(void))dlsym(library, "main"))();
  int (*init)(int *, char ***) = (int (*)(int *, char ***))dlsym(library, "MPI_Init");
  int (*finalize)(void) = (int (*)(void))dlsym(library, "MPI_Finalize");
  return init(NULL, NULL) || finalize();
}
