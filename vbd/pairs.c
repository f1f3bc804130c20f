// Turns finds into pairs. A substep only ever adds pairs.

#include <string.h>

#include "vbd/solver.h"

// How far a pair may stiffen. Against a collider that cannot yield it stops early, and yields
// itself: between two pads that close on it, it cannot hold, and a stiffer one would shoot the
// cloth out sideways.
static const double kStiffest = 1e4, kStiffestOnCollider = 100;

// One that yields to this fraction of its distance counts as forced into the collider.
static const double kSqueezed = 0.5;

// Appends a copy of pair `i` of `from`, or zeros if there is no `from`.
static void append(PairList* list, const PairList* from, int i) {
  int j = list->count++;
  if (j % kPacket == 0) {
    memset(list->vert + packed(j, 4, 0), 0, sizeof(int) * 4 * kPacket);
    memset(list->fields + packed(j, kPairFields, 0), 0, sizeof(float) * kPairFields * kPacket);
    memset(list->contact + packed(j, kContactFields, 0), 0,
           sizeof(float) * kContactFields * kPacket);
  }
  if (!from) return;
  list->key[j] = from->key[i];
  for (int k = 0; k < 4; k++) list->vert[packed(j, 4, k)] = from->vert[packed(i, 4, k)];
  for (int k = 0; k < kPairFields; k++) {
    list->fields[packed(j, kPairFields, k)] = from->fields[packed(i, kPairFields, k)];
  }
  for (int k = 0; k < kContactFields; k++) {
    list->contact[packed(j, kContactFields, k)] = from->contact[packed(i, kContactFields, k)];
  }
}

// The force that other surfaces last put on the side of a vertex that `push` comes from.
static D3 remembered(const VbdSolver* s, int v, D3 push) {
  const double* slot = s->state->slot + (ptrdiff_t)v * kVbdSlots * kVbdSlotSize;
  for (int k = 0; k < kVbdSlots && slot[0] != 0; k++, slot += kVbdSlotSize) {
    if (slot[0] == kSurfaceKey && d3_dot(d3_load(slot + 1, 0), push) > 0)
      return d3_load(slot + 1, 0);
  }
  return (D3){0, 0, 0};
}

// What the four corners add up to.
typedef struct {
  double separation;  // along the normal, at the start
  double mobility;    // 1 / inertia
  double compliance;  // 1 / stiffness of inertia and, in a solid, of its elements
  D3 force;           // remembered, by weight
  D3 point;           // on the feature of a pair with a collider
} Sums;

static Sums write_corners(const VbdSolver* s, const Find* find, PairList* list, int j) {
  D3 normal = d3_floats(find->normal), origin = start_of(s, find->vert[1]);
  Sums sums = {0};
  for (int k = 0; k < 4; k++) {
    int i = list->vert[packed(j, 4, k)] = find->vert[k];
    double weight = find->weight[k];
    list->fields[packed(j, kPairFields, kPairWeight + k)] = (float)weight;
    if (weight == 0) continue;
    sums.point = d3_step(sums.point, start_of(s, i), weight);
    sums.separation += weight * d3_dot(normal, d3_sub(start_of(s, i), origin));
    sums.force = d3_step(sums.force, remembered(s, s->mesh->source[i], d3_scale(normal, weight)),
                         weight / 2);
    const float* vert = s->mesh->vert + packed(i, kVertFields, 0);
    if (is_pinned(s, i)) continue;
    const Part* part = s->part + part_of(s, i);
    double inertia = vert[packed(0, 0, kVertMeasure)] * part->inertia;
    double elastic =
        part->solid * vert[packed(0, 0, kVertStiff)] * part->mu * (1 + part->viscosity);
    sums.mobility += weight * weight / inertia;
    sums.compliance += weight * weight / (PAIR_OVER_INERTIA * inertia + elastic);
  }
  return sums;
}

// Gives the last pair of the list the geometry of a find. A known pair keeps its load.
static void write_pair(const VbdSolver* s, const Find* find, PairList* list) {
  int j = list->count - 1;
  PairKey key = list->key[j] = find->key;
  bool collider = key.family == kCollider;
  int parts[2] = {part_of(s, find->vert[collider]), part_of(s, find->vert[3])};
  if (collider || parts[0] != parts[1]) s->part[parts[0]].joined = s->part[parts[1]].joined = true;
  Sums sums = write_corners(s, find, list, j);
  float* contact = list->contact + packed(j, kContactFields, 0);
  D3 normal = d3_floats(find->normal);
  double aim = aim_of(find, s->h), sink = PAIR_SINK * aim, pressed = d3_dot(sums.force, normal);
  const VbdLink* link = collider ? s->exchange->collider[key.couple.a].link : NULL;
  double stiffest = (collider && !link ? kStiffestOnCollider : kStiffest) / sums.compliance;
  if (link) {
    double mobility = s->h * s->h * rigid_mobility(s, link, sums.point, normal);
    sums.mobility += mobility;
    sums.compliance += mobility / PAIR_OVER_INERTIA;
  }

  // Several pairs usually share a vertex's load. A solid on a collider may put it all on one; light
  // cloth would be thrown off by a pair that stiff.
  double share = collider && s->part[parts[0]].solid ? 2 : 0.5;
  double stiffness = d_clamp(share * pressed / sink, 1 / sums.compliance, stiffest);

  // Each pair takes the load that its depth implies, and the ratio of friction to load that its
  // vertices had, which keeps a stuck sheet from creeping.
  double load = stiffness * d_max(aim - find->start, 0);
  D3 grip = d3_scale(d3_step(sums.force, normal, -pressed), pressed > 0 ? load / pressed : 0);
  double friction =
      (collider ? touch_of(s, parts[0], key.couple.a) : meet_of(s, parts[0], parts[1]))->friction;
  if (d3_norm(grip) > friction * load) grip = d3_scale(d3_unit(grip), friction * load);
  D3 force = find->known ? field_load(contact, kContactLawful) : d3_step(grip, normal, load);

  field_store(contact, kContactNormal, normal);
  field_store(contact, kContactGrip, grip);
  field_store(contact, kContactForce, force);
  contact[packed(0, 0, kContactGap)] = (float)((collider ? find->gap : sums.separation) - aim);
  if (collider) contact[packed(0, 0, kContactSource)] = (float)(key.couple.a + 1);
  if (collider) field_store(contact, kContactSlip, d3_floats(find->slip));
  contact[packed(0, 0, kContactStiffness)] =
      (float)d_max(stiffness, contact[packed(0, 0, kContactStiffness)]);
  contact[packed(0, 0, kContactFriction)] = (float)friction;
  contact[packed(0, 0, kContactLimit)] = (float)(friction * d_max(d3_dot(force, normal), 0));
  contact[packed(0, 0, kContactGive)] = (float)(1.5 * sink);
  list->fields[packed(j, kPairFields, kPairInertia)] = (float)(1 / sums.mobility);
  list->fields[packed(j, kPairFields, kPairStiffest)] = (float)stiffest;
  list->fields[packed(j, kPairFields, kPairSink)] = (float)sink;
  double spare = (aim - kSqueezed * find->distance) * contact[packed(0, 0, kContactStiffness)];
  list->fields[packed(j, kPairFields, kPairCrush)] =
      is_yielding(find, list, j) ? (float)spare : INFINITY;
}

static void merge(VbdSolver* s) {
  PairList old = s->pairs.list, *list = &s->pairs.spare;
  int i = 0;
  list->count = 0;
  for (const Find* find = s->pairs.finds; find < s->pairs.finds + s->pairs.nfind; find++) {
    for (; i < find->before; i++) append(list, &old, i);
    append(list, find->known ? &old : NULL, i);
    i += find->known;
    write_pair(s, find, list);
  }
  for (; i < old.count; i++) append(list, &old, i);
  s->pairs.list = *list;
  s->pairs.spare = old;
}

// Lists each vertex's corners of pairs, if `fill` is set; else only counts them.
static void list_corners(Pairs* pairs, int nvert, bool fill) {
  memset(pairs->degree, 0, sizeof(int) * nvert);
  for (int j = 0; j < pairs->list.count; j++) {
    for (int k = 0; k < 4; k++) {
      if (pairs->list.fields[packed(j, kPairFields, kPairWeight + k)] == 0) continue;
      int i = pairs->list.vert[packed(j, 4, k)],
          row = pairs->corners.start[i / kPacket] + pairs->degree[i]++;
      if (fill)
        pairs->corners.index[(ptrdiff_t)row * kPacket + i % kPacket] = (int)pair_record(j, k);
    }
  }
}

static void make_table(Pairs* pairs, int nvert) {
  int* start = pairs->corners.start;
  list_corners(pairs, nvert, false);
  for (int p = 0; p < nvert / kPacket; p++) {
    int rows = 0;
    for (int i = p * kPacket; i < (p + 1) * kPacket; i++) {
      if (pairs->degree[i] > rows) rows = pairs->degree[i];
    }
    start[p + 1] = start[p] + rows;
  }
  memset(pairs->corners.index, 0, sizeof(int) * kPacket * start[nvert / kPacket]);
  list_corners(pairs, nvert, true);
}

bool pairs_enabled(const VbdSolver* s) {
  for (int k = 0; s->exchange->meet && k < s->mesh->npart * s->mesh->npart; k++) {
    if (s->exchange->meet[k].enabled) return true;
  }
  return false;
}

bool pairs_find(VbdSolver* s, bool first) {
  Pairs* pairs = &s->pairs;
  if (first) pairs->list.count = 0;
  if (!finds_collect(s, first)) return false;
  merge(s);
  make_table(pairs, s->mesh->nvert);
  run_list_pass(s, s->kernels->pair_begin, pairs->list.count);
  return true;
}

void pairs_sum_sides(const VbdSolver* s, int i, D3* sides) {
  const Pairs* pairs = &s->pairs;
  D3 facing = sides[0] = sides[1] = (D3){0, 0, 0};
  for (int k = 0; pairs->list.count && k < pairs->degree[i]; k++) {
    int record = *table_row(&pairs->corners, pairs->corners.start[i / kPacket] + k, i) - kPacket;
    int j = record / (4 * kPacket) * kPacket + record % kPacket, corner = record / kPacket % 4;
    const float* contact = pairs->list.contact + packed(j, kContactFields, 0);
    double weight = pairs->list.fields[packed(j, kPairFields, kPairWeight + corner)];
    D3 push = d3_scale(field_load(contact, kContactNormal), weight);
    if (k == 0) facing = push;
    D3* side = sides + (d3_dot(push, facing) < 0);
    *side = d3_step(*side, field_load(contact, kContactLawful), weight);
  }
}
