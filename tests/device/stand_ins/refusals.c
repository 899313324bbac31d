// Preloaded, it fails with errno $REFUSAL for paths that contain $REFUSED, as a container's device
// rules do. Permission bits could not: they do not stop root, and never give EPERM.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

static int refuses(const char* path) {
  if (strstr(path, getenv("REFUSED")) == NULL) return 0;
  errno = atoi(getenv("REFUSAL"));
  return 1;
}

int open(const char* path, int flags, int mode) {
  int (*next)(const char*, int, ...) = dlsym(RTLD_NEXT, "open");
  return refuses(path) ? -1 : next(path, flags, mode);
}

int access(const char* path, int mode) {
  int (*next)(const char*, int) = dlsym(RTLD_NEXT, "access");
  return mode != 0 && refuses(path) ? -1 : next(path, mode);
}
