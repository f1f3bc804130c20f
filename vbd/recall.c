// The pairs that bear most are remembered whole from one substep to the next. A grip on edges then
// keeps its stiffness and its friction, and neither chatters nor creeps.

#include <string.h>

#include "vbd/solver.h"

// A pair is worth remembering at this multiple of its least stiffness, or at any with a collider.
static const double kWorthy = 4;

// A collider goes by its key, since its number may change.
static void write_key(const VbdSolver* s, PairKey key, double* entry) {
  entry[0] = key.family * 0x1p32 +
             (key.family == kCollider ? s->exchange->collider[key.couple.a].key : key.couple.a);
  entry[1] = key.couple.b;
}

static double worth_of(const PairList* list, int j) {
  const float* contact = list->contact + packed(j, kContactFields, 0);
  D3 force = field_load(contact, kContactLawful);
  if (d3_dot(force, force) == 0) return 0;
  double least = PAIR_OVER_INERTIA * list->fields[packed(j, kPairFields, kPairInertia)];
  return contact[packed(0, 0, kContactStiffness)] / least *
         (list->key[j].family == kCollider ? 2 * kWorthy : 1);
}

// The least power of two times kWorthy above which all pairs fit.
static double choose_threshold(const PairList* list, int room) {
  enum { kOctaves = 32 };
  int count[kOctaves] = {0}, octave = kOctaves;
  for (int j = 0; j < list->count; j++) {
    double worth = worth_of(list, j);
    if (worth >= kWorthy) count[ilogb(d_min(worth / kWorthy, 0x1p31))]++;
  }
  while (octave > 0 && count[octave - 1] <= room) room -= count[--octave];
  return octave == kOctaves ? INFINITY : ldexp(kWorthy, octave);
}

static int count_of(const VbdSolver* s) {
  return s->state->recall[0] > 0
             ? (int)d_min(s->state->recall[0], vbd_recall_room(s->mesh->nsource))
             : 0;
}

void recall_store(const VbdSolver* s) {
  const PairList* list = &s->pairs.list;
  double* entry = s->state->recall + 1;
  memset(entry, 0, sizeof(double) * kVbdRecallSize * (size_t)count_of(s));
  double threshold = choose_threshold(list, vbd_recall_room(s->mesh->nsource));
  int count = 0;
  for (int j = 0; j < list->count && s->converged; j++) {
    if (!(worth_of(list, j) >= threshold)) continue;
    const float* contact = list->contact + packed(j, kContactFields, 0);
    write_key(s, list->key[j], entry);
    entry[2] = contact[packed(0, 0, kContactStiffness)];
    d3_store(entry, 1, field_load(contact, kContactLawful));
    entry += kVbdRecallSize;
    count++;
  }
  s->state->recall[0] = count;
}

bool recall_find(const VbdSolver* s, PairKey key, double* stiffness, D3* force) {
  double wanted[2];
  write_key(s, key, wanted);
  for (int low = 0, high = count_of(s); low < high;) {
    int middle = (low + high) / 2;
    const double* entry = s->state->recall + 1 + (ptrdiff_t)middle * kVbdRecallSize;
    double order = entry[0] != wanted[0] ? entry[0] - wanted[0] : entry[1] - wanted[1];
    if (order == 0) {
      *stiffness = entry[2];
      *force = d3_load(entry, 1);
      return true;
    }
    if (order < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return false;
}
