// Surfaces that already cut through each other. Pairs there would lock the knot and fight without
// end, so its vertices are left out of all pairs, and are free to slip apart.

#include <stdlib.h>
#include <string.h>

#include "vbd/solver.h"

static Box* box_features(const VbdSolver* s, Arena* arena, FeatureKind kind) {
  const Surface* surface = &s->mesh->surface;
  Box* boxes = ARENA_NEW(arena, Box, surface->count[kind]);
  D3 origin = d3_load(s->state->pos, 0);
  for (int f = 0; boxes && f < surface->count[kind]; f++) {
    D3 x[3];
    for (int k = 0; k < 3; k++)
      x[k] = d3_sub(start_of(s, surface->feature[kind][f].vert[k]), origin);
    boxes[f] = box_between(d3_min(x[0], d3_min(x[1], x[2])), d3_max(x[0], d3_max(x[1], x[2])), 0);
  }
  return boxes;
}

// Whether edge `a` passes through triangle `b`.
static bool pierces(const void* context, Couple couple) {
  const VbdSolver* s = context;
  const Feature* edge = s->mesh->surface.feature[kEdges] + couple.a;
  const Feature* triangle = s->mesh->surface.feature[kTriangles] + couple.b;
  if (!can_meet(s, edge, triangle)) return false;
  D3 origin = start_of(s, edge->vert[0]), along = d3_sub(start_of(s, edge->vert[1]), origin), x[3];
  for (int k = 0; k < 3; k++) x[k] = d3_sub(start_of(s, triangle->vert[k]), origin);
  D3 normal = d3_unit(d3_cross(d3_sub(x[1], x[0]), d3_sub(x[2], x[0])));
  double before = d3_dot(normal, x[0]), after = d3_dot(normal, d3_sub(along, x[0]));
  if (before * after <= 0 || d_min(fabs(before), fabs(after)) < 1e-9) return false;
  for (int k = 0; k < 3; k++) {
    if (d3_dot(along, d3_cross(x[k], x[(k + 1) % 3])) * before < 0) return false;
  }
  return true;
}

int tangles_find(VbdSolver* s) {
  const Surface* surface = &s->mesh->surface;
  Arena arena = {0};
  Couples found = {0};
  Box* edges = box_features(s, &arena, kEdges);
  Box* triangles = box_features(s, &arena, kTriangles);
  bool good = edges && triangles &&
              find_overlaps(edges, surface->count[kEdges], triangles, surface->count[kTriangles],
                            pierces, s, &found);
  memset(s->pairs.tangled, 0, (size_t)s->mesh->nvert);
  for (int k = 0; k < 3 * found.count; k++) {
    s->pairs.tangled[surface->feature[kEdges][found.couple[k / 3].a].vert[k % 3]] = true;
    s->pairs.tangled[surface->feature[kTriangles][found.couple[k / 3].b].vert[k % 3]] = true;
  }
  if (found.count) {
    s->pairs.crossed[0] = surface->feature[kEdges][found.couple->a].part;
    s->pairs.crossed[1] = surface->feature[kTriangles][found.couple->b].part;
  }
  free(found.couple);
  arena_free(&arena);
  return good ? found.count : -1;
}
