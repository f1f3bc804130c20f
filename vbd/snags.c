// Edges and faces against convex colliders: a wire, a needle or a corner between the vertices.
// What this finds becomes pairs whose corner 0 is the ground.

#include "vbd/solver.h"

// Edges and faces keep this fraction of the vertices' distance. On a gently curved collider the
// vertices then carry the load alone, which is much cheaper.
static const double kShare = 0.5;

// Closest points nearer than this to an end or a rim are left to the vertex or edge there.
static const double kRim = 1e-3;

enum { kMostAdvances = 24, kMostBisections = 24 };

// A feature's motion in the frame of one collider.
typedef struct {
  const VbdShape* shape;
  const Plane* faces;
  double distance;  // to keep
  D3 start[3], end[3];
} Sweep;

typedef struct {
  int kind;  // kFar, kNear or kHit
  D3 weight;
  Plane plane;        // that touches the collider
  double start, end;  // distances
} Snag;

static D3 blend(const D3* x, D3 weight) {
  return d3_step(d3_step(d3_scale(x[0], weight.x), x[1], weight.y), x[2], weight.z);
}

static D3 corner_at(const Sweep* sweep, int k, double t) {
  return d3_step(sweep->start[k], d3_sub(sweep->end[k], sweep->start[k]), t);
}

// The distance to a convex shape is convex along an edge, so its slope has one root. Leaves the
// distance in `end`.
static Snag edge_closest(const Sweep* sweep, double t) {
  D3 origin = corner_at(sweep, 0, t), side = d3_sub(corner_at(sweep, 1, t), origin);
  double range[2] = {0, 1}, slope[2] = {0}, u = 0;
  Nearest nearest = {0};
  for (int k = 0; k < kMostBisections; k++) {
    // after the two ends, secants alternate with halvings, which no kink can stall
    double share = k < 2 ? k : k % 2 ? 0.5 : slope[0] / (slope[0] - slope[1]);
    u = range[0] + share * (range[1] - range[0]);
    nearest = shape_nearest(sweep->shape, sweep->faces, d3_step(origin, side, u), INFINITY);
    double rise = d3_dot(nearest.normal, side);
    if ((k == 0 && rise >= 0) || (k == 1 && rise <= 0) || fabs(rise) < 0.01 * sweep->distance)
      break;
    range[rise > 0] = u;
    slope[rise > 0] = rise;
  }
  Plane plane = plane_at(d3_step(origin, side, u), nearest);
  return (Snag){.weight = {1 - u, u, 0}, .plane = plane, .end = nearest.distance};
}

// How far in front of a plane the edge ends.
static double clearance(const Sweep* sweep, Plane plane) {
  return d_min(d3_dot(plane.normal, sweep->end[0]), d3_dot(plane.normal, sweep->end[1])) -
         plane.offset;
}

// Conservative advancement, as in the narrow phase between surfaces.
static Snag snag_edge(const Sweep* sweep) {
  Snag snag = edge_closest(sweep, 0);
  double start = snag.end, floor = HIT_FRACTION * d_min(start, sweep->distance), t = 0;
  if (start < 0.01 * sweep->distance ||
      clearance(sweep, snag.plane) >= PAIR_REACH * sweep->distance) {
    return (Snag){.kind = kFar};
  }
  for (int k = 0; k < kMostAdvances && snag.end >= floor && clearance(sweep, snag.plane) < floor;
       k++) {
    t += (1 - t) * d_min((snag.end - 0.8 * floor) / (snag.end - clearance(sweep, snag.plane)), 1);
    snag = edge_closest(sweep, t);
  }
  bool hit = snag.end < floor;
  if (!hit) snag = edge_closest(sweep, 1);
  bool near = snag.end < PAIR_REACH * sweep->distance && d_min(snag.weight.x, snag.weight.y) > kRim;
  snag.kind = !near ? kFar : hit ? kHit : kNear;
  snag.start = start;
  return snag;
}

// The tip of the shape that points at one side of the triangle. Leaves the gap to it in `end`.
static Snag face_closest(const Sweep* sweep, double t, double side) {
  D3 origin = corner_at(sweep, 0, t), u = d3_sub(corner_at(sweep, 1, t), origin);
  D3 v = d3_sub(corner_at(sweep, 2, t), origin), area = d3_cross(u, v);
  D3 normal = d3_scale(d3_unit(area), side), tip = shape_support(sweep->shape, normal);
  D3 lever = d3_scale(d3_cross(d3_sub(origin, tip), area), 1 / d_max(d3_dot(area, area), 1e-300));
  double b = d3_dot(lever, v), c = -d3_dot(lever, u);
  return (Snag){.weight = {1 - b - c, b, c},
                .plane = {normal, d3_dot(normal, tip)},
                .end = d3_dot(normal, d3_sub(origin, tip))};
}

static bool is_inside(D3 weight) {
  return d_min(weight.x, d_min(weight.y, weight.z)) > kRim;
}

static Snag snag_face(const Sweep* sweep) {
  D3 area =
      d3_cross(d3_sub(sweep->start[1], sweep->start[0]), d3_sub(sweep->start[2], sweep->start[0]));
  double side =
      d3_dot(area, d3_sub(sweep->start[0], shape_support(sweep->shape, area))) > 0 ? 1 : -1;
  double start = face_closest(sweep, 0, side).end,
         floor = HIT_FRACTION * d_min(start, sweep->distance);
  if (start < 0.01 * sweep->distance) return (Snag){.kind = kFar};
  Snag snag = face_closest(sweep, 1, side);
  bool hit = snag.end < floor;
  if (hit) {
    Snag early = face_closest(sweep, (start - floor) / (start - snag.end), side);
    if (is_inside(early.weight)) snag = early;
  }
  bool near = snag.end < PAIR_REACH * sweep->distance && is_inside(snag.weight);
  snag.kind = !near ? kFar : hit ? kHit : kNear;
  snag.start = start;
  return snag;
}

// Which sides of the collider's box, widened by `margin`, a point is beyond.
static unsigned sides_beyond(const Placed* placed, D3 p, double margin) {
  D3 below = d3_sub(placed->low, p), above = d3_sub(p, placed->high);
  return (unsigned)((below.x > margin) | (below.y > margin) << 1 | (below.z > margin) << 2 |
                    (above.x > margin) << 3 | (above.y > margin) << 4 | (above.z > margin) << 5);
}

// Puts the surfaces' vertices in the frame of collider `k`. Returns false if all are beyond one
// side.
static bool localise(const VbdSolver* s, int k) {
  const Surface* surface = &s->mesh->surface;
  const Placed* placed = s->placed + k;
  unsigned all = ~0U;
  for (int f = 0; f < surface->count[kPoints]; f++) {
    const Feature* point = surface->feature[kPoints] + f;
    const VbdTouch* touch = touch_of(s, point->part, k);
    Local* local = s->pairs.local + point->vert[0];
    D3 start = start_of(s, point->vert[0]);
    local->start = frame_to_local(&placed->from, start);
    local->end = frame_to_local(&placed->to, d3_add(start, read_record(s->moved, point->vert[0])));
    local->beyond = touch->enabled ? sides_beyond(placed, local->start, touch->distance) &
                                         sides_beyond(placed, local->end, touch->distance)
                                   : ~0U;
    all &= local->beyond;
    if (local->beyond) continue;
    Nearest nearest = shape_nearest(&s->exchange->collider[k].shape, placed->faces, local->start,
                                    4 * surface->edge);
    local->plane = plane_at(local->start, nearest);
  }
  return !all;
}

static bool add_snag(VbdSolver* s, Family family, Couple couple, const Sweep* sweep, Snag snag) {
  Candidates* list = s->pairs.candidates + family;
  if (!candidates_reserve(list, list->count + 1)) return false;
  int i = list->count++;
  const Feature* feature = second_of(&s->mesh->surface, family, couple);
  list->couple[i] = couple;
  list->distance[i] = (float)sweep->distance;
  for (int k = 0; k < 4; k++)
    list->vert[packed(i, 4, k)] = k ? feature->vert[k - 1] : s->mesh->nvert;

  // how the point would move against the collider if it stood still
  const Placed* placed = s->placed + couple.a;
  const double* belt = s->exchange->collider[couple.a].belt;
  D3 point = blend(sweep->start, snag.weight);
  D3 passed = d3_sub(frame_to_local(&placed->to, frame_to_world(&placed->from, point)), point);
  D3 carried = d3_add(d3_load(belt, 0), d3_cross(d3_load(belt, 1), point));

  float* found = list->found + packed(i, kFoundFields, 0);
  found[packed(0, 0, kFoundKind)] = (float)snag.kind;
  found[packed(0, 0, kFoundStart)] = (float)snag.start;
  found[packed(0, 0, kFoundEnd)] = (float)snag.end;
  found[packed(0, 0, kFoundGap)] =
      (float)(d3_dot(snag.plane.normal, d3_add(point, passed)) - snag.plane.offset);
  field_store(found, kFoundWeight, snag.weight);
  field_store(found, kFoundNormal, frame_rotate(&placed->to, snag.plane.normal));
  field_store(found, kFoundSlip, frame_rotate(&placed->to, d3_step(passed, carried, -s->h)));
  return true;
}

// Whether the plane of some corner stays `reach` behind all of them.
static bool is_clear(const Local* local, const int* vert, int count, double reach) {
  for (int j = 0; j < count; j++) {
    const Plane* plane = &local[vert[j]].plane;
    bool clear = !local[vert[j]].beyond;
    for (int k = 0; k < count && clear; k++) {
      const Local* x = local + vert[k];
      clear = d_min(d3_dot(plane->normal, x->start), d3_dot(plane->normal, x->end)) >=
              plane->offset + reach;
    }
    if (clear) return true;
  }
  return false;
}

static bool snag_family(VbdSolver* s, Family family, int k) {
  const Surface* surface = &s->mesh->surface;
  const Local* local = s->pairs.local;
  FeatureKind kind = family == kColliderEdge ? kEdges : kTriangles;
  for (int f = 0; f < surface->count[kind]; f++) {
    const Feature* feature = surface->feature[kind] + f;
    const int* v = feature->vert;
    if (local[v[0]].beyond & local[v[1]].beyond & local[v[2]].beyond) continue;
    double distance = kShare * touch_of(s, feature->part, k)->distance;
    if (is_clear(local, v, (int)kind + 1, PAIR_REACH * distance)) continue;
    Sweep sweep = {&s->exchange->collider[k].shape,
                   s->placed[k].faces,
                   distance,
                   {local[v[0]].start, local[v[1]].start, local[v[2]].start},
                   {local[v[0]].end, local[v[1]].end, local[v[2]].end}};
    Snag snag = kind == kEdges ? snag_edge(&sweep) : snag_face(&sweep);
    if (snag.kind != kFar && !add_snag(s, family, (Couple){k, f}, &sweep, snag)) return false;
  }
  return true;
}

// Whether the box of all surfaces, which `bounds` holds or will hold, can reach collider `k`.
static bool can_reach(const VbdSolver* s, int k, D3* bounds) {
  const Surface* surface = &s->mesh->surface;
  for (int f = 0, known = bounds[0].x < INFINITY; f < surface->count[kPoints] && !known; f++) {
    int i = surface->feature[kPoints][f].vert[0];
    D3 start = start_of(s, i), end = d3_add(start, read_record(s->moved, i));
    bounds[0] = d3_min(bounds[0], d3_min(start, end));
    bounds[1] = d3_max(bounds[1], d3_max(start, end));
  }
  double margin = 0;
  for (int p = 0; p < s->mesh->npart; p++) margin = d_max(margin, touch_of(s, p, k)->distance);
  unsigned all = ~0U;
  for (int c = 0; c < 8; c++) {
    D3 corner = {bounds[c & 1].x, bounds[c >> 1 & 1].y, bounds[c >> 2].z};
    all &= sides_beyond(s->placed + k, frame_to_local(&s->placed[k].from, corner), margin) &
           sides_beyond(s->placed + k, frame_to_local(&s->placed[k].to, corner), margin);
  }
  return !all;
}

bool snags_find(VbdSolver* s) {
  D3 bounds[2] = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};
  s->pairs.candidates[kColliderEdge].count = s->pairs.candidates[kColliderFace].count = 0;
  for (int k = 0; k < s->exchange->ncollider; k++) {
    const VbdShape* shape = &s->exchange->collider[k].shape;
    if (shape->type == kVbdPlane || !shape_is_convex(shape)) continue;
    if (!can_reach(s, k, bounds)) continue;
    if (!s->placed[k].faced) shape_faces(shape, s->placed[k].faces);
    s->placed[k].faced = true;
    if (!localise(s, k)) continue;
    if (!snag_family(s, kColliderEdge, k) || !snag_family(s, kColliderFace, k)) return false;
  }
  return true;
}
