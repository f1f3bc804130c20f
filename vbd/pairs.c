// Turns the candidates that the narrow phase found into pairs. A substep only ever adds pairs.

#include <string.h>

#include "vbd/solver.h"

// A loaded pair sinks by this fraction of its distance.
static const double kSink = 0.04;

// How far a pair may stiffen. Against a collider it stops early, and then yields: between two pads
// that close on it, it cannot hold, and a stiffer one would shoot the cloth out sideways.
static const double kStiffest = 1e4, kStiffestOnCollider = 100;

// A solid with an element under this fraction of its volume may be turning inside out. Its faces
// must be free to pass through each other, or it could not recover.
static const double kCollapsed = 0.4;

// Runs over what the narrow phase found, in the order of the keys.
typedef struct {
  Family family;
  int i;
} Cursor;

static float found_field(const VbdSolver* s, Cursor at, int field) {
  return s->pairs.candidates[at.family].found[packed(at.i, kFoundFields, field)];
}

static PairKey key_at(const VbdSolver* s, Cursor at) {
  return (PairKey){at.family, s->pairs.candidates[at.family].couple[at.i]};
}

static int compare_keys(PairKey a, PairKey b) {
  if (a.family != b.family) return (int)a.family - (int)b.family;
  return a.couple.a != b.couple.a ? a.couple.a - b.couple.a : a.couple.b - b.couple.b;
}

static bool is_collapsed(const VbdSolver* s, int p) {
  Part* part = s->part + p;
  if (!part->solid || part->measured) return part->collapsed;
  part->measured = true;
  const Elements* set = &s->mesh->tetrahedra;
  for (const Chunk* chunk = s->mesh->chunk + set->chunks.begin;
       chunk < s->mesh->chunk + set->chunks.end; chunk++) {
    for (int i = chunk->begin; i < chunk->end && chunk->part == p; i++) {
      if (set->vert[packed(i, 4, 0)] == s->mesh->nvert) break;
      D3 origin = start_of(s, set->vert[packed(i, 4, 0)]), x[3];
      for (int k = 0; k < 3; k++)
        x[k] = d3_sub(start_of(s, set->vert[packed(i, 4, k + 1)]), origin);
      double ratio =
          d3_dot(x[0], d3_cross(x[1], x[2])) * set->rest[packed(i, kTetFields, kTetInverseDet)];
      if (ratio < kCollapsed) return part->collapsed = true;
    }
  }
  return false;
}

// The deformables of the two sides; with a collider, the one deformable twice.
static void parts_of(const VbdSolver* s, PairKey key, int* parts) {
  parts[0] = parts[1] = second_of(&s->mesh->surface, key.family, key.couple)->part;
  if (!has_collider(key.family))
    parts[0] = first_of(&s->mesh->surface, key.family, key.couple)->part;
}

static void weights_of(const VbdSolver* s, Cursor at, double* weights) {
  for (int k = 1; k < 4; k++) weights[k] = found_field(s, at, kFoundWeight + k - 1);
  weights[0] = has_collider(at.family) ? 0 : -weights[1] - weights[2] - weights[3];
}

bool pairs_allow(const VbdSolver* s, Family family, int i) {
  for (int k = 0; k < 4 && s->pairs.ntangle; k++) {
    if (s->pairs.tangled[s->pairs.candidates[family].vert[packed(i, 4, k)]]) return false;
  }
  int parts[2];
  parts_of(s, key_at(s, (Cursor){family, i}), parts);
  return parts[0] != parts[1] || !is_collapsed(s, parts[0]);
}

static bool can_respond(const VbdSolver* s, Cursor at) {
  bool collider = has_collider(at.family);
  double weights[4], mobility = 0;
  weights_of(s, at, weights);
  for (int k = collider; k < 4; k++) {
    int i = s->pairs.candidates[at.family].vert[packed(at.i, 4, k)];
    mobility += weights[k] * weights[k] * s->mesh->vert[packed(i, kVertFields, kVertFree)];
  }
  return mobility > 1e-3 && (collider || pairs_allow(s, at.family, at.i));
}

// Moves to the next find at or after the cursor. Returns false at the end.
static bool seek(const VbdSolver* s, Cursor* at) {
  for (; at->family < kFamilies; at->family++, at->i = 0) {
    for (; at->i < s->pairs.candidates[at->family].count; at->i++) {
      if (found_field(s, *at, kFoundKind) != kFar && can_respond(s, *at)) return true;
    }
  }
  return false;
}

// The distance that a pair aims for. One that starts too close opens a little in each substep.
static double aim_of(const VbdSolver* s, Cursor at) {
  return d_min(s->pairs.candidates[at.family].distance[at.i],
               (1 + 2.5 * kSink) * found_field(s, at, kFoundStart));
}

// Whether pair `j` with a collider has given way over several substeps, and can stiffen no more.
static bool is_yielding(const VbdSolver* s, Cursor at, const PairList* list, int j) {
  return has_collider(at.family) &&
         found_field(s, at, kFoundStart) <
             HIT_FRACTION * s->pairs.candidates[at.family].distance[at.i] &&
         list->contact[packed(j, kContactFields, kContactStiffness)] >=
             list->fields[packed(j, kPairFields, kPairStiffest)];
}

// Counts the finds, and says whether any of them is a hit or a new pair that presses.
static int survey(const VbdSolver* s, bool* broken) {
  const PairList* list = &s->pairs.list;
  int count = 0, old = 0;
  for (Cursor at = {0}; seek(s, &at); at.i++, count++) {
    while (old < list->count && compare_keys(list->key[old], key_at(s, at)) < 0) old++;
    bool known = old < list->count && compare_keys(list->key[old], key_at(s, at)) == 0;
    bool yielding = known && is_yielding(s, at, list, old);
    *broken |= (found_field(s, at, kFoundKind) == kHit && !yielding) ||
               (!known && found_field(s, at, kFoundEnd) < (1 - kSink) * aim_of(s, at));
  }
  return count;
}

static bool make_room(PairList* list, int count) {
  if (whole_packets(count) <= list->room) return true;
  Arena* arena = &list->arena;
  arena_free(arena);
  size_t room = (size_t)whole_packets(count + count / 2);
  list->key = ARENA_NEW(arena, PairKey, room);
  list->vert = ARENA_NEW(arena, int, 4 * room);
  list->fields = ARENA_NEW(arena, float, kPairFields* room);
  list->contact = ARENA_NEW(arena, float, kContactFields* room);
  list->room = arena->failed ? 0 : (int)room;
  return !arena->failed;
}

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
} Sums;

static Sums write_corners(const VbdSolver* s, Cursor at, const int* parts, PairList* list, int j) {
  const Candidates* candidates = s->pairs.candidates + at.family;
  const float* found = candidates->found + packed(at.i, kFoundFields, 0);
  D3 normal = field_load(found, kFoundNormal),
     origin = start_of(s, candidates->vert[packed(at.i, 4, 1)]);
  double weights[4];
  weights_of(s, at, weights);
  Sums sums = {0};
  for (int k = 0; k < 4; k++) {
    int i = list->vert[packed(j, 4, k)] = candidates->vert[packed(at.i, 4, k)];
    double weight = weights[k];
    list->fields[packed(j, kPairFields, kPairWeight + k)] = (float)weight;
    if (weight == 0) continue;
    sums.separation += weight * d3_dot(normal, d3_sub(start_of(s, i), origin));
    sums.force = d3_step(sums.force, remembered(s, s->mesh->source[i], d3_scale(normal, weight)),
                         weight / 2);
    const float* vert = s->mesh->vert + packed(i, kVertFields, 0);
    if (vert[packed(0, 0, kVertFree)] == 0) continue;
    const Part* part = s->part + parts[k > (int)at.family];
    double inertia = vert[packed(0, 0, kVertMeasure)] * part->inertia;
    double elastic =
        part->solid * vert[packed(0, 0, kVertStiff)] * part->mu * (1 + part->viscosity);
    sums.mobility += weight * weight / inertia;
    sums.compliance += weight * weight / (PAIR_OVER_INERTIA * inertia + elastic);
  }
  return sums;
}

// Gives the last pair of the list the geometry of a find. A `known` pair keeps its load.
static void write_pair(const VbdSolver* s, Cursor at, bool known, PairList* list) {
  int j = list->count - 1;
  PairKey key = list->key[j] = key_at(s, at);
  bool collider = has_collider(key.family);
  int parts[2];
  parts_of(s, key, parts);
  if (collider || parts[0] != parts[1]) s->part[parts[0]].joined = s->part[parts[1]].joined = true;
  Sums sums = write_corners(s, at, parts, list, j);
  float* contact = list->contact + packed(j, kContactFields, 0);
  const float* found = s->pairs.candidates[at.family].found + packed(at.i, kFoundFields, 0);
  D3 normal = field_load(found, kFoundNormal);
  double aim = aim_of(s, at), sink = kSink * aim, pressed = d3_dot(sums.force, normal);
  double stiffest = (collider ? kStiffestOnCollider : kStiffest) / sums.compliance;

  // Several pairs usually share a vertex's load. A solid on a collider may put it all on one; light
  // cloth would be thrown off by a pair that stiff.
  double share = collider && s->part[parts[0]].solid ? 2 : 0.5;
  double stiffness = d_clamp(share * pressed / sink, 1 / sums.compliance, stiffest);

  // Pairs come and go too fast to be remembered. Each takes the load that its depth implies, and
  // the ratio of friction to load that its vertices had, which keeps a stuck sheet from creeping.
  double load = stiffness * d_max(aim - found_field(s, at, kFoundStart), 0);
  D3 grip = d3_scale(d3_step(sums.force, normal, -pressed), pressed > 0 ? load / pressed : 0);
  double friction =
      (collider ? touch_of(s, parts[0], key.couple.a) : meet_of(s, parts[0], parts[1]))->friction;
  if (d3_norm(grip) > friction * load) grip = d3_scale(d3_unit(grip), friction * load);
  D3 force = known ? field_load(contact, kContactLawful) : d3_step(grip, normal, load);

  field_store(contact, kContactNormal, normal);
  field_store(contact, kContactGrip, grip);
  field_store(contact, kContactForce, force);
  contact[packed(0, 0, kContactGap)] =
      (float)((collider ? found_field(s, at, kFoundGap) : sums.separation) - aim);
  if (collider) field_store(contact, kContactSlip, field_load(found, kFoundSlip));
  contact[packed(0, 0, kContactStiffness)] =
      (float)d_max(stiffness, contact[packed(0, 0, kContactStiffness)]);
  contact[packed(0, 0, kContactFriction)] = (float)friction;
  contact[packed(0, 0, kContactLimit)] = (float)(friction * d_max(d3_dot(force, normal), 0));
  contact[packed(0, 0, kContactGive)] = (float)(1.5 * sink);
  list->fields[packed(j, kPairFields, kPairInertia)] = (float)(1 / sums.mobility);
  list->fields[packed(j, kPairFields, kPairStiffest)] = (float)stiffest;
  list->fields[packed(j, kPairFields, kPairSink)] = (float)sink;
  contact[packed(0, 0, kContactSqueezed)] = is_yielding(s, at, list, j);
}

static void merge(VbdSolver* s) {
  PairList old = s->pairs.list, *list = &s->pairs.spare;
  int i = 0;
  list->count = 0;
  for (Cursor at = {0}; seek(s, &at); at.i++) {
    for (; i < old.count && compare_keys(old.key[i], key_at(s, at)) < 0; i++) append(list, &old, i);
    bool known = i < old.count && compare_keys(old.key[i], key_at(s, at)) == 0;
    append(list, known ? &old : NULL, i);
    i += known;
    write_pair(s, at, known, list);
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

static bool make_table(Pairs* pairs, int nvert) {
  int* start = pairs->corners.start;
  list_corners(pairs, nvert, false);
  for (int p = 0; p < nvert / kPacket; p++) {
    int rows = 0;
    for (int i = p * kPacket; i < (p + 1) * kPacket; i++) {
      if (pairs->degree[i] > rows) rows = pairs->degree[i];
    }
    start[p + 1] = start[p] + rows;
  }
  int nrow = start[nvert / kPacket], nrecord = kPacket + 4 * whole_packets(pairs->list.count);
  if (nrow > pairs->row_room || nrecord > pairs->record_room) {
    Arena* arena = &pairs->table_arena;
    arena_free(arena);
    pairs->force = ARENA_NEW(arena, float, 2 * (size_t)nrecord * kQuad);
    pairs->stiffness = ARENA_NEW(arena, float, 2 * (size_t)nrecord * kBlockHead);
    pairs->corners.index = ARENA_NEW(arena, int, 2 * (size_t)nrow * kPacket);
    pairs->row_room = arena->failed ? 0 : 2 * nrow;
    pairs->record_room = arena->failed ? 0 : 2 * nrecord;
    if (arena->failed) return false;
  }
  memset(pairs->corners.index, 0, sizeof(int) * kPacket * nrow);
  list_corners(pairs, nvert, true);
  return true;
}

bool pairs_enabled(const VbdSolver* s) {
  for (int k = 0; s->exchange->meet && k < s->mesh->npart * s->mesh->npart; k++) {
    if (s->exchange->meet[k].enabled) return true;
  }
  return false;
}

bool pairs_test_surfaces(VbdSolver* s) {
  Pairs* pairs = &s->pairs;
  if (!pairs_enabled(s)) {
    pairs->candidates[kVertexTriangle].count = pairs->candidates[kEdgeEdge].count = 0;
    pairs->valid = false;
    return true;
  }
  if (!candidates_update(s)) return false;
  run_list_pass(s, s->kernels->test_triangles, pairs->candidates[kVertexTriangle].count);
  run_list_pass(s, s->kernels->test_edges, pairs->candidates[kEdgeEdge].count);
  return true;
}

PairsOutcome pairs_find(VbdSolver* s, bool first) {
  Pairs* pairs = &s->pairs;
  if (first) pairs->list.count = pairs->ntangle = 0;
  if (first && *s->state->untangled == 0 && pairs_enabled(s)) pairs->ntangle = tangles_find(s);
  if (pairs->ntangle < 0 || !pairs_test_surfaces(s) || !snags_find(s)) return kPairsNoMemory;

  bool broken = first;
  int count = survey(s, &broken);
  if (!broken || count == 0) return kPairsHold;
  if (!make_room(&pairs->spare, pairs->list.count + count)) return kPairsNoMemory;
  merge(s);
  if (!make_table(pairs, s->mesh->nvert)) return kPairsNoMemory;
  run_list_pass(s, s->kernels->pair_begin, pairs->list.count);
  return kPairsChanged;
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

void pairs_free(Pairs* pairs) {
  for (int family = 0; family < kFamilies; family++) arena_free(&pairs->candidates[family].arena);
  arena_free(&pairs->list.arena);
  arena_free(&pairs->spare.arena);
  arena_free(&pairs->table_arena);
}
