// A period, which is one mj_step: planned, attempted, rolled back if it trips, and recorded.

#ifndef MJVBD_COUPLING_PERIOD_H_
#define MJVBD_COUPLING_PERIOD_H_

#include "coupling/world.h"

// The details behind the flags that a period raised.
typedef struct {
  VbdReport report;
  VbdEmbedded embedded;
} Findings;

// Advances the deformables over the period that MuJoCo has just integrated, corrects the bodies
// that they touch, and records how it went, and its health, in the state's header.
Findings period_advance(World* world, const mjModel* m, mjData* d, const Options* options,
                        const State* state);

#endif  // MJVBD_COUPLING_PERIOD_H_
