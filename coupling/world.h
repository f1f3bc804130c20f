// One mjData's deformables, stepped beside MuJoCo's bodies.

#ifndef MJVBD_COUPLING_WORLD_H_
#define MJVBD_COUPLING_WORLD_H_

#include "coupling/colliders.h"
#include "coupling/links.h"
#include "coupling/state.h"
#include "coupling/stepper.h"

// Caches only: a new world continues a run with the same bits as the one that began it.
typedef struct {
  Arena arena;
  const Scene* scene;
  Stepper* stepper;
  VbdMesh* mesh;
  VbdSolver* solver;
  Colliders colliders;
  Links links;
  VbdPart* part;  //                                        (ncarrier x 1)
  bool* near;     // collider is of a linked body, in reach (ngeom x 1)

  // by body
  VbdPose* last;      // at the end of the last period
  VbdMotion* period;  // in MuJoCo's own step
  VbdMotion* motion;  // in the exchange
  bool* linked;       // it yields in the solve
  double* load;       // at the end of the exchange         (nbody x 6)

  double* saved;    // the state at the start of the period
  double* midway;   // and of an exchange that is iterated
  double* scratch;  //                                      (nq+nv x 1)
  int overflows;    // attempts that were discarded to grow a buffer, since the reset
  int dropped;      // MuJoCo's count of that warning, when it was last read
} World;

// What all stages of one period work on.
typedef struct {
  const mjModel* m;
  mjData* d;
  const Options* options;
  State state;
  bool repeatable;  // MuJoCo's step can be run again
} Step;

// Returns NULL when memory runs out. The scene and the stepper must outlive the world.
World* world_make(const mjModel* m, const Scene* scene, Stepper* stepper);
void world_free(World* world);

// Follows the bodies through MuJoCo's own step, and puts the deformables where it begins.
void world_follow(World* world, const Step* step);

VbdMemory world_memory(const World* world, const Options* options);

// Writes the vertices to flexvert_xpos, over the rest shape that MuJoCo puts there.
void world_publish(const mjModel* m, mjData* d, const Scene* scene, const State* state);

#endif  // MJVBD_COUPLING_WORLD_H_
