// A file that replaces its target only when it is complete.

#ifndef MJVBD_CLI_DRAFT_H_
#define MJVBD_CLI_DRAFT_H_

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct {
  FILE* file;
  const char* path;     // of the target
  char name[PATH_MAX];  // beside it
} Draft;

// Each of these says what went wrong before it returns false.
bool draft_open(Draft* draft, const char* path);
bool draft_finish(Draft* draft);

void draft_discard(Draft* draft);

#endif  // MJVBD_CLI_DRAFT_H_
