// Surfaces that already cut through each other. Pairs there would lock the knot and fight without
// end, so its vertices are left out of all pairs, and are nudged the way that shortens the line of
// intersection (Volino and Magnenat-Thalmann 2006).

#include <string.h>

#include "vbd/solver.h"

// A nudge stops at this speed, m/s, so it adds little energy.
static const double kLoosening = 0.02;

// The share of the missing speed that one piercing supplies; a vertex is in several.
static const double kNudge = 0.25;

typedef struct {
  double time;  // in the substep, 0 or 1
  Tangles tangles;
} Census;

// An edge, and then a triangle.
typedef struct {
  int vert[5];
  double weight[5];  // of each in the vector from the triangle to the edge, where they meet
  D3 along, normal;
} Piercing;

static bool pierces(const VbdSolver* s, double time, Piercing* p) {
  D3 origin = position_at(s, p->vert[0], time), x[3];
  p->along = d3_sub(position_at(s, p->vert[1], time), origin);
  for (int k = 0; k < 3; k++) x[k] = d3_sub(position_at(s, p->vert[k + 2], time), origin);
  D3 area = d3_cross(d3_sub(x[1], x[0]), d3_sub(x[2], x[0]));
  double before = d3_dot(area, x[0]), after = d3_dot(area, d3_sub(p->along, x[0]));
  if (before * after <= 0 || d_min(fabs(before), fabs(after)) < 1e-9 * d3_norm(area)) return false;
  for (int k = 0; k < 3; k++) {
    p->weight[k + 2] =
        -d3_dot(p->along, d3_cross(x[(k + 1) % 3], x[(k + 2) % 3])) / (before + after);
    if (p->weight[k + 2] > 0) return false;
  }
  p->weight[1] = before / (before + after);
  p->weight[0] = 1 - p->weight[1];
  p->normal = d3_unit(area);
  return true;
}

// The direction in which moving the edge shortens the line that its wings cut in the triangle.
static D3 way_out(const VbdSolver* s, const Piercing* p, int edge) {
  D3 way = {0, 0, 0};
  for (int k = 0; k < 2 && s->mesh->surface.wing[2 * edge + k] >= 0; k++) {
    D3 wing = d3_sub(start_of(s, s->mesh->surface.wing[2 * edge + k]), start_of(s, p->vert[0]));
    double slope = 1 / d3_dot(p->along, p->normal);
    D3 line = d3_unit(d3_step(wing, p->along, -d3_dot(wing, p->normal) * slope));
    way = d3_add(way, d3_step(line, p->normal, -d3_dot(p->along, line) * slope));
  }
  return way;
}

// The impulse enters as a force that the last substep left, which halves in each that follows.
static void nudge(const VbdSolver* s, const Piercing* p, D3 way) {
  D3 direction = d3_unit(way);
  double missing = kLoosening * d_min(d3_norm(way), 1), mobility[5], total = 0;
  for (int k = 0; k < 5; k++) {
    const float* vert = s->mesh->vert + packed(p->vert[k], kVertFields, 0);
    mobility[k] = p->weight[k] * vert[packed(0, 0, kVertFree)] /
                  (vert[packed(0, 0, kVertMeasure)] * s->part[part_of(s, p->vert[k])].inertia);
    total += p->weight[k] * mobility[k];
    missing -=
        p->weight[k] * d3_dot(direction, d3_load(s->state->vel, s->mesh->source[p->vert[k]]));
  }
  for (int k = 0; k < 5 && total > 0 && missing > 0; k++) {
    float* motion = s->motion + packed(p->vert[k], kMotionFields, 0);
    double offset = kNudge * d_min(missing, kLoosening) * s->h * mobility[k] / total;
    field_store(motion, kMotionInner, d3_step(field_load(motion, kMotionInner), direction, offset));
  }
}

static void count_batch(VbdSolver* s, void* context) {
  Census* census = context;
  for (int i = 0; i < s->search.batch.count; i++) {
    Couple couple = s->search.batch.couple[i];
    const Feature* a = s->mesh->surface.feature[kEdges] + couple.a;
    const Feature* b = s->mesh->surface.feature[kTriangles] + couple.b;
    Piercing p = {.vert = {a->vert[0], a->vert[1], b->vert[0], b->vert[1], b->vert[2]}};
    if (!meet_of(s, a->part, b->part)->enabled || !pierces(s, census->time, &p)) continue;
    if (census->time == 0) {
      for (int k = 0; k < 5; k++) s->pairs.tangled[p.vert[k]] = true;
      nudge(s, &p, way_out(s, &p, couple.a));
    } else if (!pairs_allow(s, p.vert, 5)) {
      continue;
    }
    if (census->tangles.count++ == 0) census->tangles = (Tangles){1, {a->part, b->part}};
  }
}

// Uses the meter's track, and so empties its cache.
static Tangles take_census(VbdSolver* s, double time) {
  Census census = {.time = time};
  s->meter.cached_rules = -1;
  track_record(s, &s->meter.track);
  search_fit(s, kEdges, &s->meter.track, time, time, 0);
  search_fit(s, kTriangles, &s->meter.track, time, time, 0);
  search_run(s, kEdges, kTriangles, count_batch, &census);
  return census.tangles;
}

Tangles tangles_loosen(VbdSolver* s) {
  memset(s->pairs.tangled, 0, (size_t)s->mesh->nvert);
  return take_census(s, 0);
}

Tangles tangles_count(VbdSolver* s) {
  return take_census(s, 1);
}
