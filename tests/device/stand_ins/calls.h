// Each stand-in function starts with ENTER(). It adds its name to the file $CALL_LOG, and fails if
// $FAILING is "NAME=STATUS".
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int enter(const char* name) {
  FILE* log = getenv("CALL_LOG") ? fopen(getenv("CALL_LOG"), "a") : NULL;
  if (log) {
    fprintf(log, "%s\n", name);
    fclose(log);
  }
  const char* failing = getenv("FAILING");
  const size_t length = strlen(name);
  const int fails = failing && strncmp(failing, name, length) == 0 && failing[length] == '=';
  return fails ? atoi(failing + length + 1) : 0;
}

#define ENTER()                       \
  const int status = enter(__func__); \
  if (status != 0) return status

// A handle is its GPU's bus number.
#define BUS(handle) ((unsigned)(uintptr_t)(handle))
#define HANDLE(bus) ((void*)(uintptr_t)(bus))
