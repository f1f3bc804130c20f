// Models for the benchmarks of many worlds. Each returns NULL, and says why, if it does not
// compile.

#ifndef MJVBD_BENCH_SCENES_H_
#define MJVBD_BENCH_SCENES_H_

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "plugin/mjvbd.h"

mjModel* scene_from_text(const char* xml);

// A box over a pad of `side` x `side` x 3 vertices. The seed draws the pad's material, the
// friction, and the box's mass and pose. Keyframe 0 throws the box down. Every fourth world does
// not look ahead for impacts, so that a hard one trips its ladder.
mjModel* scene_pad(int seed, int side);

// A tube of cloth with `around` x `around` vertices, which hangs from a gripper that pinches its
// rim. The gripper needs the controls of keyframe 0.
mjModel* scene_garment(int around);

// A clock, s.
double seconds_on(int clock);

// Ends the benchmark otherwise.
static inline void require(bool good, const char* problem) {
  if (good) return;
  fprintf(stderr, "%s\n", problem);
  exit(EXIT_FAILURE);
}

#endif  // MJVBD_BENCH_SCENES_H_
