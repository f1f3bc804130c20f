// One mjData's deformables, stepped beside MuJoCo's bodies.

#ifndef MJVBD_COUPLING_WORLD_H_
#define MJVBD_COUPLING_WORLD_H_

#include "coupling/scene.h"
#include "coupling/state.h"

// Caches only: a new world continues a run with the same bits as the one that began it.
typedef struct World World;

// Returns NULL when memory runs out. The scene must outlive the world.
World* world_make(const mjModel* m, const Scene* scene);
void world_free(World* world);

// The details behind the flags that a period raised.
typedef struct {
  VbdReport report;
  VbdEmbedded embedded;
} Findings;

// Advances the deformables over the period that MuJoCo has just integrated, and records how it
// went, and its health, in the state's header.
Findings world_advance(World* world, const mjModel* m, const mjData* d, const Options* options,
                       const State* state);

// Watermarks, and the attempts that overflowed, since the world last stepped from a reset.
VbdMark world_mark(const World* world, VbdBuffer buffer);
int world_regrown(const World* world);

VbdMemory world_memory(const World* world, const Options* options);

// Writes the vertices to flexvert_xpos, over the rest shape that MuJoCo puts there.
void world_publish(const mjModel* m, mjData* d, const Scene* scene, const State* state);

#endif  // MJVBD_COUPLING_WORLD_H_
