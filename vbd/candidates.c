// The cache of candidate pairs. It covers the motion that the present velocities predict for a few
// substeps, widened by a skin, so what outdates it is acceleration, not speed.

#include <stdlib.h>
#include <string.h>

#include "vbd/solver.h"

// Bounds on the skin, and the furthest that a horizon may take a vertex, in mean edges.
static const double kThinnestSkin = 0.05, kThickestSkin = 0.4, kFurthest = 1;

// Candidates per vertex above which testing them costs more than finding them again now and then,
// and the substeps for which a list must last to be called old, or not to be called young.
enum { kCrowded = 20, kOld = 12, kYoung = 3 };

// The longest horizon, in substeps.
static const double kLongestHorizon = 8;

typedef struct {
  const VbdSolver* s;
  Family family;
} Search;

static bool same_rules(const VbdSolver* s) {
  for (int k = 0; k < s->mesh->npart * s->mesh->npart; k++) {
    const VbdTouch *now = s->exchange->meet + k, *then = s->pairs.meet + k;
    if (now->enabled != then->enabled || now->distance != then->distance) return false;
  }
  return true;
}

// Whether both ends of the motion lie within half the skin of the predicted one. Translation is
// free, so each end is measured from the centre of its errors' box.
static bool still_complete(const VbdSolver* s) {
  const Pairs* pairs = &s->pairs;
  const Surface* surface = &s->mesh->surface;
  if (!pairs->valid || !same_rules(s)) return false;
  double t = d_min(pairs->age / pairs->horizon, 1);
  double next = d_min((pairs->age + s->h) / pairs->horizon, 1);
  D3 low[2] = {{INFINITY, INFINITY, INFINITY}, {INFINITY, INFINITY, INFINITY}};
  D3 high[2] = {d3_scale(low[0], -1), d3_scale(low[0], -1)};
  for (int k = 0; k < surface->count[kPoints]; k++) {
    int i = surface->feature[kPoints][k].vert[0];
    D3 gone = d3_sub(start_of(s, i), pairs->from[i]), ahead = read_record(pairs->ahead, i);
    D3 error[2] = {d3_step(gone, ahead, -t),
                   d3_step(d3_add(gone, read_record(s->moved, i)), ahead, -next)};
    for (int end = 0; end < 2; end++) {
      low[end] = d3_min(low[end], error[end]);
      high[end] = d3_max(high[end], error[end]);
    }
  }
  return d_max(d3_norm(d3_sub(high[0], low[0])), d3_norm(d3_sub(high[1], low[1]))) <
         0.99 * pairs->skin;
}

// Whether the scene is crowded and calm, so that a thinner skin would pay.
static bool is_wasteful(const VbdSolver* s) {
  const Pairs* pairs = &s->pairs;
  const Surface* surface = &s->mesh->surface;
  return pairs->age > kOld * s->h && pairs->skin > kThinnestSkin * surface->edge &&
         pairs->candidates[kEdgeEdge].count > kCrowded * surface->count[kPoints];
}

// Extends the present motion, less its mean, to a new horizon.
static void predict(VbdSolver* s) {
  Pairs* pairs = &s->pairs;
  const Surface* surface = &s->mesh->surface;
  int count = surface->count[kPoints];
  D3 centre = {0, 0, 0}, drift = {0, 0, 0};
  for (int k = 0; k < count; k++) {
    int i = surface->feature[kPoints][k].vert[0];
    centre = d3_step(centre, start_of(s, i), 1.0 / count);
    drift = d3_step(drift, read_record(s->moved, i), 1.0 / count);
  }
  double fastest = 1e-300;
  for (int k = 0; k < count; k++) {
    D3 own = d3_sub(read_record(s->moved, surface->feature[kPoints][k].vert[0]), drift);
    fastest = d_max(fastest, d3_dot(own, own));
  }
  double steps = d_clamp(kFurthest * surface->edge / sqrt(fastest), 1, kLongestHorizon);
  for (int k = 0; k < count; k++) {
    int i = surface->feature[kPoints][k].vert[0];
    pairs->from[i] = start_of(s, i);
    write_record(pairs->place, i, d3_sub(pairs->from[i], centre));
    write_record(pairs->ahead, i, d3_scale(d3_sub(read_record(s->moved, i), drift), steps));
  }
  if (pairs->age < kYoung * s->h) pairs->skin *= 2;
  if (is_wasteful(s)) pairs->skin /= 2;
  pairs->skin = d_clamp(pairs->valid ? pairs->skin : INFINITY, kThinnestSkin * surface->edge,
                        kThickestSkin * surface->edge);
  pairs->age = 0;
  pairs->horizon = steps * s->h;
  memcpy(pairs->meet, s->exchange->meet, sizeof(VbdTouch) * s->mesh->npart * s->mesh->npart);
}

static Box* sweep_features(const VbdSolver* s, Arena* arena, FeatureKind kind, double margin) {
  const Surface* surface = &s->mesh->surface;
  Box* boxes = ARENA_NEW(arena, Box, surface->count[kind]);
  for (int f = 0; boxes && f < surface->count[kind]; f++) {
    D3 low = {INFINITY, INFINITY, INFINITY}, high = d3_scale(low, -1);
    for (int k = 0; k <= (int)kind; k++) {
      int i = surface->feature[kind][f].vert[k];
      D3 from = read_record(s->pairs.place, i), to = d3_add(from, read_record(s->pairs.ahead, i));
      low = d3_min(low, d3_min(from, to));
      high = d3_max(high, d3_max(from, to));
    }
    boxes[f] = box_between(low, high, margin);
  }
  return boxes;
}

static bool is_wanted(const void* context, Couple couple) {
  const Search* search = context;
  const Surface* surface = &search->s->mesh->surface;
  return can_meet(search->s, first_of(surface, search->family, couple),
                  second_of(surface, search->family, couple));
}

bool candidates_reserve(Candidates* list, int count) {
  if (whole_packets(count) <= list->room) return true;
  Candidates grown = {.count = list->count, .room = whole_packets(count + count / 2)};
  size_t room = (size_t)grown.room, kept = (size_t)whole_packets(list->count);
  grown.couple = ARENA_NEW(&grown.arena, Couple, room);
  grown.vert = ARENA_NEW(&grown.arena, int, 4 * room);
  grown.distance = ARENA_NEW(&grown.arena, float, room);
  grown.same = ARENA_NEW(&grown.arena, float, room);
  grown.found = ARENA_NEW(&grown.arena, float, kFoundFields* room);
  if (grown.arena.failed) {
    arena_free(&grown.arena);
    return false;
  }
  if (kept) {
    memcpy(grown.couple, list->couple, kept * sizeof(Couple));
    memcpy(grown.vert, list->vert, kept * 4 * sizeof(int));
    memcpy(grown.distance, list->distance, kept * sizeof(float));
    memcpy(grown.found, list->found, kept * kFoundFields * sizeof(float));
  }
  arena_free(&list->arena);
  *list = grown;
  return true;
}

// Writes the corners of the candidates, and pads the last packet with pairs that cannot touch.
static void write_corners(const VbdSolver* s, Family family, Candidates* list) {
  for (int i = 0; i < whole_packets(list->count); i++) {
    if (i >= list->count) list->distance[i] = 0;
    Couple couple = list->couple[i < list->count ? i : 0];
    const Feature* a = first_of(&s->mesh->surface, family, couple);
    const Feature* b = second_of(&s->mesh->surface, family, couple);
    for (int k = 0, split = 1 + (int)family; k < 4; k++) {
      list->vert[packed(i, 4, k)] = k < split ? a->vert[k] : b->vert[k - split];
    }
  }
}

// Keeps the candidates that the filter passed, in ascending order.
static void keep_passed(Candidates* list) {
  int kept = 0;
  for (int i = 0; i < list->count; i++) {
    if (list->found[packed(i, kFoundFields, kFoundKind)] == kFar) continue;
    Couple couple = list->couple[i];
    float distance = list->distance[i];
    int k = kept++;
    for (; k > 0 && list->couple[k - 1].a == couple.a && list->couple[k - 1].b > couple.b; k--) {
      list->couple[k] = list->couple[k - 1];
      list->distance[k] = list->distance[k - 1];
    }
    list->couple[k] = couple;
    list->distance[k] = distance;
  }
  list->count = kept;
}

static bool search_family(VbdSolver* s, Family family, double margin) {
  const Surface* surface = &s->mesh->surface;
  Candidates* list = s->pairs.candidates + family;
  FeatureKind first = family == kEdgeEdge ? kEdges : kPoints;
  FeatureKind second = family == kEdgeEdge ? kEdges : kTriangles;
  Arena arena = {0};
  Couples raw = {0};
  list->count = 0;
  Search search = {s, family};
  Box* a = sweep_features(s, &arena, first, margin);
  Box* b = first == second ? a : sweep_features(s, &arena, second, margin);
  bool good = a && b &&
              find_overlaps(a, surface->count[first], b, surface->count[second], is_wanted, &search,
                            &raw) &&
              candidates_reserve(list, raw.count);
  list->count = good ? raw.count : 0;
  for (int i = 0; i < list->count; i++) {
    list->couple[i] = raw.couple[i];
    int p = first_of(surface, family, raw.couple[i])->part;
    int q = second_of(surface, family, raw.couple[i])->part;
    list->distance[i] = (float)meet_of(s, p, q)->distance;
    list->same[i] = p == q;
  }
  free(raw.couple);
  arena_free(&arena);

  write_corners(s, family, list);
  run_list_pass(s, family ? s->kernels->filter_edges : s->kernels->filter_triangles, list->count);
  keep_passed(list);
  write_corners(s, family, list);
  return good;
}

bool candidates_update(VbdSolver* s) {
  if (!is_wasteful(s) && still_complete(s)) return true;
  predict(s);
  double distance = 0;
  for (int k = 0; k < s->mesh->npart * s->mesh->npart; k++) {
    if (s->exchange->meet[k].enabled) distance = d_max(distance, s->exchange->meet[k].distance);
  }
  double margin = (PAIR_REACH * distance + s->pairs.skin) / 2;
  s->pairs.valid = search_family(s, kVertexTriangle, margin) && search_family(s, kEdgeEdge, margin);
  return s->pairs.valid;
}
