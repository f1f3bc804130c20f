// Turns MuJoCo's geoms into the solver's colliders, by MuJoCo's rules of contact.

#ifndef MJVBD_COUPLING_COLLIDERS_H_
#define MJVBD_COUPLING_COLLIDERS_H_

#include "coupling/scene.h"

// What the callback of an SDF geom needs.
typedef struct {
  const mjModel* m;
  const mjData* d;
} Host;

typedef struct {
  Host host;
  int count;
  VbdCollider* collider;  // room for ngeom
  VbdTouch* touch;        // room for ncarrier x ngeom
  VbdTouch* meet;         // ncarrier x ncarrier
} Colliders;

// Lists the geoms that some deformable can touch. Reads the model afresh, so edits take effect.
void colliders_gather(const mjModel* m, const mjData* d, const Scene* scene,
                      const VbdMotion* body_motion, Colliders* colliders);

#endif  // MJVBD_COUPLING_COLLIDERS_H_
