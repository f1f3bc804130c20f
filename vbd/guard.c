// The last defence against crossing, for a substep that is kept although it did not converge.
//
// The vertices of each pair that still hits join a zone, and a zone moves as one, by its mean
// displacement (the impact zones of Provot 1997, without their rotation). That keeps its momentum,
// and nothing within it can cross. Zones grow until no pair hits. Colliders have no say in this,
// and pins keep their own paths.

#include "vbd/solver.h"

enum { kMostGrowths = 100 };

static int root_of(Zone* zones, int i) {
  while (zones[i].parent != i) i = zones[i].parent = zones[zones[i].parent].parent;
  return i;
}

// Sets `*grew` if a zone did.
static void join_hit(VbdSolver* s, Family family, int i, void* grew) {
  int vert[4];
  for (int k = 0; k < 4; k++) vert[k] = s->search.tested.vert[packed(i, 4, k)];
  if (found_field(s, i, kFoundKind) != kHit || !tangles_allow(s, vert, 1 + (int)family, 4)) return;
  Zone* zone = s->zones + root_of(s->zones, vert[0]);
  for (int k = 1; k < 4; k++) {
    Zone* other = s->zones + root_of(s->zones, vert[k]);
    if (other == zone) continue;
    other->parent = zone->parent;
    zone->mass += other->mass;
    zone->momentum = d3_add(zone->momentum, other->momentum);
    zone->joined = *(bool*)grew = true;
  }
}

static void move_zones(const VbdSolver* s, Zone* zones) {
  for (int i = 0; i < s->mesh->nvert; i++) {
    const Zone* zone = zones + root_of(zones, i);
    if (!zone->joined || is_pinned(s, i)) continue;
    D3 moved = d3_scale(zone->momentum, 1 / zone->mass);
    D3 coast = d3_scale(d3_load(s->state->vel, s->mesh->source[i]), s->h);
    write_record(s->moved, i, moved);
    field_store(s->motion + packed(i, kMotionFields, 0), kMotionOffset, d3_sub(moved, coast));
  }
}

void guard_crossings(VbdSolver* s) {
  if (!pairs_enabled(s)) return;
  for (int i = 0; i < s->mesh->nvert; i++) {
    const float* vert = s->mesh->vert + packed(i, kVertFields, 0);
    double mass = vert[packed(0, 0, kVertMeasure)] * s->part[part_of(s, i)].inertia;

    // a pin outweighs the rest of its zone
    if (is_pinned(s, i)) mass *= 1e12;
    s->zones[i] = (Zone){i, false, mass, d3_scale(read_record(s->moved, i), mass)};
  }
  for (int growth = 0; growth < kMostGrowths; growth++) {
    bool grew = false;
    candidates_test(s, join_hit, &grew);
    if (!grew) break;
    move_zones(s, s->zones);
  }
}
