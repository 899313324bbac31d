/* Preloaded into a build by `crosswarp env`, for the paths that no variable can change.
 *
 *   $CROSSWARP_REDIRECT_CUDA       takes the place of /usr/local/cuda and the like, and its nvcc
 *                                  that of any other toolkit's. Its cudnn/include takes that of
 *                                  a cudnn-frontend/include that is not there.
 *   $CROSSWARP_REDIRECT_PROGRAMS   mirrors "/", and has the programs to run in the place of others.
 *   $CROSSWARP_OVERLAY             has the ported text of files, named DEVICE-INODE.
 *
 * Only reading and running are redirected. These functions run between fork and exec, so they
 * allocate nothing. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char* folder_in(const char* variable) {
  const char* folder = getenv(variable);
  return folder != NULL && folder[0] != '\0' ? folder : NULL;
}

static int exists(const char* path) {
  const int before = errno;
  const int found = syscall(SYS_faccessat, AT_FDCWD, path, F_OK) == 0;
  errno = before;
  return found;
}

static const char* after(const char* text, const char* prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* What follows the toolkit's root in `path`, or null. Its samples are sources like any other. */
static const char* within_toolkit(const char* path) {
  const char* rest = after(path, "/usr/local/cuda");
  if (rest == NULL) rest = after(path, "/opt/cuda");
  if (rest == NULL) return NULL;
  if (rest[0] == '-' && rest[1] != '\0' && rest[1] != '/')
    rest += 1 + strspn(rest + 1, "0123456789.");
  return (rest[0] == '\0' || rest[0] == '/') && after(rest, "/samples") == NULL ? rest : NULL;
}

static const char* joined(char* buffer, const char* folder, const char* rest,
                          const char* otherwise) {
  return snprintf(buffer, PATH_MAX, "%s%s", folder, rest) < PATH_MAX ? buffer : otherwise;
}

/* Builds test for a checkout of cuDNN's frontend, though ported code reads none of its headers. */
static const char* to_frontend(const char* path, char* buffer) {
  for (const char* at = path == NULL ? NULL : strstr(path, "cudnn"); at != NULL;
       at = strstr(at + 1, "cudnn")) {
    const char* rest = after(at, "cudnn-frontend/include");
    if (rest == NULL) rest = after(at, "cudnn_frontend/include");
    if (rest == NULL || (rest[0] != '\0' && rest[0] != '/') || (at != path && at[-1] != '/')) {
      continue;
    }
    const char* toolkit = folder_in("CROSSWARP_REDIRECT_CUDA");
    snprintf(buffer, PATH_MAX, "%.*s", (int)(rest - path), path);
    if (toolkit == NULL || exists(buffer)) return path;
    const int length = snprintf(buffer, PATH_MAX, "%s/cudnn/include%s", toolkit, rest);
    return length < PATH_MAX ? buffer : path;
  }
  return path;
}

static const char* to_read(const char* path, char* buffer) {
  if (path == NULL) return path;
  if (to_frontend(path, buffer) != path) return buffer;
  const char* rest = within_toolkit(path);
  const char* toolkit = rest == NULL ? NULL : folder_in("CROSSWARP_REDIRECT_CUDA");
  if (toolkit != NULL) return joined(buffer, toolkit, rest, path);

  const char* overlay = folder_in("CROSSWARP_OVERLAY");
  if (overlay == NULL) return path;
  const int before = errno;
  struct stat status;
  const int found = fstatat(AT_FDCWD, path, &status, 0) == 0;
  errno = before;
  if (!found) return path;
  snprintf(buffer, PATH_MAX, "%s/%llu-%llu", overlay, (unsigned long long)status.st_dev,
           (unsigned long long)status.st_ino);
  return exists(buffer) ? buffer : path;
}

static const char* to_run(const char* path, char* buffer) {
  if (path == NULL || path[0] != '/') return path;
  const char* programs = folder_in("CROSSWARP_REDIRECT_PROGRAMS");
  if (programs != NULL && joined(buffer, programs, path, NULL) != NULL && exists(buffer)) {
    return buffer;
  }
  const char* toolkit = folder_in("CROSSWARP_REDIRECT_CUDA");
  const char* name = strstr(path, "/bin/nvcc");
  /* A build that was configured with a stand-in for other targets keeps it. */
  const int is_nvidias = name != NULL && strcmp(name, "/bin/nvcc") == 0 &&
                         strstr(path, "/" CROSSWARP_TOOLKITS "/") == NULL;
  return toolkit != NULL && is_nvidias ? joined(buffer, toolkit, name, path) : path;
}

/* Defines `name` to call the C library's, with `path` replaced by `redirected`. */
#define INTERPOSE(Result, name, parameters, arguments, redirected) \
  Result name parameters {                                         \
    static Result(*next) parameters;                               \
    if (next == NULL) next = dlsym(RTLD_NEXT, #name);              \
    char buffer[PATH_MAX];                                         \
    path = redirected;                                             \
    return next arguments;                                         \
  }
#define READS(name, parameters, arguments) \
  INTERPOSE(int, name, parameters, arguments, to_read(path, buffer))
#define RUNS(name, parameters, arguments) \
  INTERPOSE(int, name, parameters, arguments, to_run(path, buffer))

READS(access, (const char* path, int mode), (path, mode))
READS(eaccess, (const char* path, int mode), (path, mode))
READS(euidaccess, (const char* path, int mode), (path, mode))
READS(faccessat, (int at, const char* path, int mode, int flags), (at, path, mode, flags))
READS(stat, (const char* path, struct stat* status), (path, status))
READS(stat64, (const char* path, struct stat64* status), (path, status))
/* What programs built for a glibc before 2.33 call. */
READS(__xstat, (int version, const char* path, struct stat* status), (version, path, status))
READS(__xstat64, (int version, const char* path, struct stat64* status), (version, path, status))

/* Make's $(wildcard) asks in one of these ways. */
#define PROBES(name, parameters, arguments) \
  INTERPOSE(int, name, parameters, arguments, to_frontend(path, buffer))
PROBES(lstat, (const char* path, struct stat* status), (path, status))
PROBES(lstat64, (const char* path, struct stat64* status), (path, status))
PROBES(__lxstat, (int version, const char* path, struct stat* status), (version, path, status))
PROBES(__lxstat64, (int version, const char* path, struct stat64* status), (version, path, status))

RUNS(execv, (const char* path, char* const words[]), (path, words))
RUNS(execvp, (const char* path, char* const words[]), (path, words))
RUNS(execve, (const char* path, char* const words[], char* const variables[]),
     (path, words, variables))

#define SPAWNS(name)                                                                        \
  RUNS(name,                                                                                \
       (pid_t * child, const char* path, const posix_spawn_file_actions_t* actions,         \
        const posix_spawnattr_t* attributes, char* const words[], char* const variables[]), \
       (child, path, actions, attributes, words, variables))
SPAWNS(posix_spawn)
SPAWNS(posix_spawnp)

#define OPENS_STREAM(name)                                                   \
  INTERPOSE(FILE*, name, (const char* path, const char* mode), (path, mode), \
            mode[0] == 'r' && strchr(mode, '+') == NULL ? to_read(path, buffer) : path)
OPENS_STREAM(fopen)
OPENS_STREAM(fopen64)

#define OPENS(name)                                                                             \
  int name(const char* path, int flags, ...) {                                                  \
    static int (*next)(const char*, int, ...);                                                  \
    if (next == NULL) next = dlsym(RTLD_NEXT, #name);                                           \
    char buffer[PATH_MAX];                                                                      \
    if ((flags & (O_ACCMODE | O_CREAT)) == O_RDONLY) return next(to_read(path, buffer), flags); \
    va_list rest;                                                                               \
    va_start(rest, flags);                                                                      \
    const int creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;             \
    const mode_t mode = creates ? va_arg(rest, mode_t) : 0;                                     \
    va_end(rest);                                                                               \
    return next(path, flags, mode);                                                             \
  }
OPENS(open)
OPENS(open64)
