// Prints watermarks and estimates of memory.

#ifndef MJVBD_CLI_MEMORY_H_
#define MJVBD_CLI_MEMORY_H_

#include "plugin/mjvbd.h"

// `arena` is the size of MuJoCo's, in bytes.
void watermarks_text(const mjvbdHealth* health, double arena);
void watermarks_json(const mjvbdHealth* health, double arena);

void estimate_text(const mjData* d, const mjvbdMemory* memory, double worlds);
void estimate_json(const mjData* d, const mjvbdMemory* memory, double worlds);

#endif  // MJVBD_CLI_MEMORY_H_
