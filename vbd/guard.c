// The last defence against crossing, for a substep that is kept although it did not converge.
//
// The vertices of each pair that still hits join a zone, and a zone moves as one, by its mean
// displacement (the impact zones of Provot 1997, without their rotation). That keeps its momentum,
// and nothing within it can cross. Zones grow until no pair hits. Colliders have no say in this,
// and pins keep their own paths.

#include "vbd/solver.h"

enum { kMostGrowths = 100 };

typedef struct {
  int parent;   // itself at the root
  bool joined;  // has other vertices
  double mass;  // at the root, as are the rest
  D3 momentum;
} Zone;

static int root_of(Zone* zones, int i) {
  while (zones[i].parent != i) i = zones[i].parent = zones[zones[i].parent].parent;
  return i;
}

// Returns whether any zone grew.
static bool join_hits(const VbdSolver* s, Family family, Zone* zones) {
  const Candidates* list = s->pairs.candidates + family;
  bool grew = false;
  for (int i = 0; i < list->count; i++) {
    if (list->found[packed(i, kFoundFields, kFoundKind)] != kHit || !pairs_allow(s, family, i))
      continue;
    Zone* zone = zones + root_of(zones, list->vert[packed(i, 4, 0)]);
    for (int k = 1; k < 4; k++) {
      Zone* other = zones + root_of(zones, list->vert[packed(i, 4, k)]);
      if (other == zone) continue;
      other->parent = zone->parent;
      zone->mass += other->mass;
      zone->momentum = d3_add(zone->momentum, other->momentum);
      zone->joined = grew = true;
    }
  }
  return grew;
}

static void move_zones(const VbdSolver* s, Zone* zones) {
  for (int i = 0; i < s->mesh->nvert; i++) {
    const Zone* zone = zones + root_of(zones, i);
    if (!zone->joined || s->mesh->vert[packed(i, kVertFields, kVertFree)] == 0) continue;
    D3 moved = d3_scale(zone->momentum, 1 / zone->mass);
    D3 coast = d3_scale(d3_load(s->state->vel, s->mesh->source[i]), s->h);
    write_record(s->moved, i, moved);
    field_store(s->motion + packed(i, kMotionFields, 0), kMotionOffset, d3_sub(moved, coast));
  }
}

bool guard_crossings(VbdSolver* s) {
  if (!pairs_enabled(s)) return true;
  const VbdMesh* mesh = s->mesh;
  Arena arena = {0};
  Zone* zones = ARENA_NEW(&arena, Zone, mesh->nvert);
  for (int i = 0; zones && i < mesh->nvert; i++) {
    const float* vert = mesh->vert + packed(i, kVertFields, 0);
    double mass = vert[packed(0, 0, kVertMeasure)] *
                  s->part[mesh->chunk[mesh->packet_chunk[i / kPacket]].part].inertia;

    // a pin outweighs the rest of its zone
    if (vert[packed(0, 0, kVertFree)] == 0) mass *= 1e12;
    zones[i] = (Zone){i, false, mass, d3_scale(read_record(s->moved, i), mass)};
  }
  bool good = zones;
  for (int growth = 0; good && growth < kMostGrowths; growth++) {
    good = pairs_test_surfaces(s);
    bool grew = good && join_hits(s, kVertexTriangle, zones);
    if (!(good && join_hits(s, kEdgeEdge, zones)) && !grew) break;
    move_zones(s, zones);
  }
  arena_free(&arena);
  return good;
}
