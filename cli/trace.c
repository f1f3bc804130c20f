#include "cli/trace.h"

void trace_header(FILE* file) {
  fputs("time,dt_x,level,rung,rigid_steps,substeps,sweeps,contacts,drift,residual,refined", file);
  for (int trip = 0; trip < MJVBD_NUM_TRIPS; trip++) {
    fprintf(file, ",rollbacks_%s", mjvbd_trip_name(trip));
  }
  fputs(",health\n", file);
}

void trace_row(FILE* file, double time, const mjvbdStats* before, const mjvbdStats* now,
               mjvbdLevel health) {
  fprintf(file, "%.12g,%.12g,%d,%d,%d,%d,%d,%d,%.6g,%.6g,%d", time, now->exchange, now->level,
          (int)now->rung, now->rigid_steps, now->substeps, now->sweeps, now->contacts, now->drift,
          now->residual, now->refined - before->refined);
  for (int trip = 0; trip < MJVBD_NUM_TRIPS; trip++) {
    fprintf(file, ",%d", now->rollbacks[trip] - before->rollbacks[trip]);
  }
  fprintf(file, ",%d\n", (int)health);
}
