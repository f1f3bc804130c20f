// Writes what the scheduler did in each period, as CSV.

#ifndef MJVBD_CLI_TRACE_H_
#define MJVBD_CLI_TRACE_H_

#include <stdio.h>

#include "plugin/mjvbd.h"

void trace_header(FILE* file);

// `before` is of the period before, and `time` is at the end of this one.
void trace_row(FILE* file, double time, const mjvbdStats* before, const mjvbdStats* now,
               mjvbdLevel health);

#endif  // MJVBD_CLI_TRACE_H_
