// How fast colliders and vertices are about to meet.

#include "vbd/solver.h"

static double approach_of(const VbdSolver* s, int k, const Feature* point) {
  const Placed* placed = s->placed + k;
  const VbdTouch* touch = touch_of(s, point->part, k);
  if (!touch->enabled) return 0;
  int v = s->mesh->source[point->vert[0]];
  D3 pos = d3_load(s->state->pos, v), start = frame_to_local(&placed->from, pos);
  D3 end =
      frame_to_local(&placed->to, d3_step(pos, d3_load(s->state->vel, v), s->exchange->duration));
  if (sides_beyond(placed, start, touch->distance) & sides_beyond(placed, end, touch->distance))
    return 0;
  detect_face(s, k);
  D3 travel = d3_sub(end, start);
  Nearest nearest = shape_nearest(&s->exchange->collider[k].shape, placed->faces, start,
                                  touch->distance + d3_norm(travel));
  double closing = -d3_dot(nearest.normal, travel);
  return nearest.distance - closing < touch->distance && touch->distance > 0
             ? closing / touch->distance
             : 0;
}

double vbd_approach(VbdSolver* solver, const VbdExchange* exchange, const VbdState* state,
                    const bool* wanted) {
  const Surface* surface = &solver->mesh->surface;
  double most = 0;
  solver->exchange = exchange;
  solver->state = state;
  if (!detect_prepare(solver)) return 0;
  for (int k = 0; k < exchange->ncollider; k++) {
    if (!wanted[k]) continue;
    solver->placed[k].from = frame_at(&exchange->collider[k].motion, 0);
    solver->placed[k].to = frame_at(&exchange->collider[k].motion, 1);
    for (int f = 0; f < surface->count[kPoints]; f++) {
      most = d_max(most, approach_of(solver, k, surface->feature[kPoints] + f));
    }
  }
  return most;
}
