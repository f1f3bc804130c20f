// One attempt at a period: its exchanges between MuJoCo and the solver.

#ifndef MJVBD_COUPLING_EXCHANGE_H_
#define MJVBD_COUPLING_EXCHANGE_H_

#include "coupling/schedule.h"
#include "coupling/world.h"

// An exchange that spans the period, with no links.
VbdExchange exchange_whole(World* world, const Step* step);

// Starts from the state as the period found it, and from mjData as MuJoCo's own step left it.
Attempt exchange_attempt(World* world, const Step* step, Plan plan);

#endif  // MJVBD_COUPLING_EXCHANGE_H_
