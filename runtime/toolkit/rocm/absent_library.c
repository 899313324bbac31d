/* Stands for a library that is not there. crosswarp defines MESSAGE and lists the functions. */
#include <stdio.h>
#include <stdlib.h>

static void stop(void) {
  fputs(MESSAGE, stderr);
  exit(2);
}

/* Kernels register before main, and a program may never go on to use them. */
static void* do_nothing(void) { return 0; }

#define STOPS(name) __attribute__((weak, alias("stop"))) void name(void);
#define RETURNS(name) __attribute__((weak, alias("do_nothing"))) void* name(void);
