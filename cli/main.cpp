#include <malloc.h>

#include <cstdio>
#include <exception>

#include "commands.h"
#include "terminal.h"

int main(int argc, char** argv) {
  using crosswarp::cli::fail;
#ifdef M_MMAP_THRESHOLD
  // Each file's tokens would otherwise be mapped afresh, and page faults would rival the lexing.
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 32 << 20);
#endif
  try {
    const int status = crosswarp::cli::dispatch({argv, argv + argc});
    if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return status;
    return fail({"cannot write to standard output", "check where it is redirected"});
  } catch (const std::exception& error) {
    return fail({error.what(), "this is a fault in crosswarp: please report it"});
  }
}
