// The cache of candidate pairs. It covers the motion that the present velocities predict for a few
// substeps, widened by a skin, so what outdates it is acceleration, not speed. Candidates that do
// not fit in it are tested all the same, and sought again next time.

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
  Family family;
  Visit visit;
  void* context;
  int count;  // of the candidates so far, cached or not
} Scan;

static bool same_rules(const VbdSolver* s) {
  for (int k = 0; k < s->mesh->npart * s->mesh->npart; k++) {
    const VbdTouch *now = s->exchange->meet + k, *then = s->candidates.meet + k;
    if (now->enabled != then->enabled || now->distance != then->distance) return false;
  }
  return true;
}

static bool still_complete(VbdSolver* s) {
  const Candidates* c = &s->candidates;
  if (!c->valid || !same_rules(s)) return false;
  double from = d_min(c->age / c->pace, c->horizon);
  double to = d_min((c->age + s->h) / c->pace, c->horizon);
  return track_stray(s, &c->track, from, to) < 0.99 * c->skin;
}

// Whether the scene is crowded and calm, so that a thinner skin would pay.
static bool is_wasteful(const VbdSolver* s) {
  const Candidates* c = &s->candidates;
  const Surface* surface = &s->mesh->surface;
  return c->age > kOld * s->h && c->skin > kThinnestSkin * surface->edge &&
         c->count[kEdgeEdge] > kCrowded * surface->count[kPoints];
}

// Extends the present motion to a new horizon.
static void predict(VbdSolver* s) {
  Candidates* c = &s->candidates;
  double edge = s->mesh->surface.edge;
  track_record(s, &c->track);
  if (c->skin == 0) c->skin = INFINITY;
  if (c->valid && c->age < kYoung * s->h) c->skin *= 2;
  if (is_wasteful(s)) c->skin /= 2;
  c->skin = d_clamp(c->skin, kThinnestSkin * edge, kThickestSkin * edge);
  c->horizon = d_clamp(kFurthest * edge / (c->track.fastest + 1e-300), 1, kLongestHorizon);
  c->pace = s->h;
  c->age = 0;
  memcpy(c->meet, s->exchange->meet, sizeof(VbdTouch) * s->mesh->npart * s->mesh->npart);
}

// Runs the narrow phase on at most a batch.
static void test(VbdSolver* s, Couples couples, const Scan* scan) {
  s->search.tested = couples;
  run_list_pass(s, scan->family ? s->kernels->test_edges : s->kernels->test_triangles,
                couples.count);
  for (int i = 0; i < couples.count; i++) {
    if (found_field(s, i, kFoundKind) != kFar) scan->visit(s, scan->family, i, scan->context);
  }
}

static Couples slice(const Couples* all, int begin, int end) {
  return (Couples){end - begin < kBatch ? end - begin : kBatch, all->couple + begin,
                   all->vert + 4 * (ptrdiff_t)begin, all->distance + begin};
}

// Filters a batch, and caches and tests what passes.
static void take_batch(VbdSolver* s, void* context) {
  Scan* scan = context;
  Candidates* c = &s->candidates;
  const Couples* batch = &s->search.batch;
  search_describe(s, scan->family ? kEdges : kPoints, scan->family ? kEdges : kTriangles);
  run_list_pass(s, scan->family ? s->kernels->filter_edges : s->kernels->filter_triangles,
                batch->count);
  c->passed.count = 0;
  for (int i = 0; i < batch->count; i++) {
    if (found_field(s, i, kFoundKind) != kFar) couples_append(&c->passed, batch, i);
  }
  scan->count += c->passed.count;
  c->valid &= whole_packets(scan->count) <= s->buffers.capacity[kVbdCandidates];
  for (int i = 0; c->valid && i < c->passed.count; i++) couples_append(&c->cache, &c->passed, i);
  test(s, c->passed, scan);
}

static void seek(VbdSolver* s, Scan* scan) {
  Candidates* c = &s->candidates;
  predict(s);
  double distance = 0;
  for (int k = 0; k < s->mesh->npart * s->mesh->npart; k++) {
    distance = d_max(distance, distance_of(s, s->exchange->meet + k));
  }
  for (int kind = 0; kind < kFeatureKinds; kind++) {
    search_fit(s, kind, &c->track, 0, c->horizon, (PAIR_REACH * distance + c->skin) / 2);
  }
  c->valid = true;
  for (scan->family = 0; scan->family < kCollider; scan->family++) {
    int first = c->cache.count = scan->count = whole_packets(scan->count);
    search_run(s, scan->family ? kEdges : kPoints, scan->family ? kEdges : kTriangles, take_batch,
               scan);
    c->count[scan->family] = scan->count - first;
  }
  buffers_note(s, kVbdCandidates, whole_packets(scan->count));
}

void candidates_test(VbdSolver* s, Visit visit, void* context) {
  Candidates* c = &s->candidates;
  Scan scan = {.visit = visit, .context = context};
  if (!pairs_enabled(s)) {
    c->valid = false;
  } else if (is_wasteful(s) || !still_complete(s)) {
    seek(s, &scan);
  } else {
    for (int first = 0; scan.family < kCollider; first = whole_packets(c->count[scan.family++])) {
      int end = first + c->count[scan.family];
      for (int i = first; i < end; i += kBatch) test(s, slice(&c->cache, i, end), &scan);
    }
  }
}
