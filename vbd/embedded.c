// Finds surfaces that lie inside colliders, for a report on how a model starts.

#include "vbd/solver.h"

// A surface that lies on a collider, but for this fraction of its contact distance, is not in it.
static const double kFlush = 0.1;

static bool is_embedded(const VbdSolver* s, int k, const Feature* triangle) {
  const VbdShape* shape = &s->exchange->collider[k].shape;
  const Placed* placed = s->placed + k;
  double distance = touch_of(s, triangle->part, k)->distance;
  D3 corner[3];
  unsigned beyond = ~0U;
  for (int j = 0; j < 3; j++) {
    corner[j] = frame_to_local(&placed->from, start_of(s, triangle->vert[j]));
    beyond &= sides_beyond(placed, corner[j], 0);
  }
  if (beyond) return false;
  double depth = shape_approach(shape, placed->faces, corner, distance).distance;
  for (int j = 0; j < 3; j++) {
    depth = d_min(depth, shape_nearest(shape, placed->faces, corner[j], distance).distance);
  }
  return depth < -kFlush * distance;
}

VbdEmbedded vbd_embedded(VbdSolver* solver, const VbdExchange* exchange, const VbdState* state) {
  const Surface* surface = &solver->mesh->surface;
  VbdEmbedded found = {0};
  solver->exchange = exchange;
  solver->state = state;
  if (!detect_prepare(solver)) return found;
  for (int k = 0; k < exchange->ncollider; k++) {
    solver->placed[k].from = frame_at(&exchange->collider[k].motion, 0);
    detect_face(solver, k);
    for (int f = 0; f < surface->count[kTriangles]; f++) {
      const Feature* triangle = surface->feature[kTriangles] + f;
      if (!touch_of(solver, triangle->part, k)->enabled || !is_embedded(solver, k, triangle))
        continue;
      if (found.triangles++ == 0)
        found = (VbdEmbedded){1, triangle->part, exchange->collider[k].key};
    }
  }
  return found;
}
