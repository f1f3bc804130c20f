// Contact that involves several vertices: a vertex against a triangle, an edge against an edge, or
// an edge or a face against a collider.
//
// Candidates are the pairs that could come near in the next few substeps. They are only a cache: a
// continuous test of each along the substep's motion decides which become pairs, and any superset
// gives the same ones. A substep is accepted when that test finds nothing new.

#ifndef MJVBD_VBD_PAIRS_H_
#define MJVBD_VBD_PAIRS_H_

#include "vbd/dvec.h"
#include "vbd/mesh.h"
#include "vbd/shape.h"

// The two sides have the corners 0 | 1 2 3, except that two edges have 0 1 | 2 3. A collider is
// corner 0, as the vertex that never moves.
typedef enum { kVertexTriangle, kEdgeEdge, kColliderEdge, kColliderFace, kFamilies } Family;

// A pair has hit when it closes to this fraction of the lesser of its contact and start distances.
#define HIT_FRACTION 0.7f

// A pair is kept ready within this multiple of its contact distance.
#define PAIR_REACH 1.25f

// The least stiffness of a pair, over its inertia.
#define PAIR_OVER_INERTIA 8.f

// Fields of a candidate: what the last test found.
enum {
  kFoundKind,        // one of the following three
  kFoundStart,       // distance at the start of the substep
  kFoundEnd,         // at its end
  kFoundWeight,      // of corners 1 to 3 in the separation, at the hit or else at the end
  kFoundNormal = 6,  // the direction of that separation
  kFoundSlip = 9,    // with a collider: motion over it of a point that stands still
  kFoundGap = 12,    // and the distance at which that point would end
  kFoundFields,
};
enum { kFar, kNear, kHit };

// The features of a candidate or a pair; or a collider and a feature.
typedef struct {
  int a, b;
} Couple;

typedef struct {
  Arena arena;
  int count, room;
  Couple* couple;   // ascending                            (room x 1)
  int* vert;        // packed                               (room x 4)
  float* distance;  // of contact; less for rest neighbours (room x 1)
  float* same;      // 1 if both are of one deformable      (room x 1)
  float* found;     // packed                               (room x kFoundFields)
} Candidates;

// Fields of a pair, beside those of its contact.
enum {
  kPairWeight,       // of each corner in the separation; they sum to zero
  kPairInertia = 4,  // of the separation
  kPairSink,         // the depth at which it should carry its load, m
  kPairStiffest,     // N/m
  kPairBroken,       // its squared force error over its inertia, J
  kPairSunk,         // 1 if it was overshot
  kPairFields,
};

typedef struct {
  Family family;
  Couple couple;
} PairKey;

typedef struct {
  Arena arena;
  int count, room;
  PairKey* key;    // ascending                             (room x 1)
  int* vert;       // packed                                (room x 4)
  float* fields;   // packed                                (room x kPairFields)
  float* contact;  // packed                                (room x kContactFields)
} PairList;

// A vertex's motion in the frame of a collider.
typedef struct {
  D3 start, end;
  Plane plane;      // nearest to its start; only if it is beyond no side
  unsigned beyond;  // sides of the collider's box that it stays beyond
} Local;

typedef struct {
  // the motion for which the candidates are complete, give or take half the skin and a translation
  bool valid;
  double skin;
  double age, horizon;  // s
  D3* from;             //                                  (nvert x 1)
  float* place;         // records: `from`, about its mean  (nvert+1 x kQuad)
  float* ahead;         // records: motion over the horizon (nvert+1 x kQuad)
  VbdTouch* meet;       // as it was then                   (npart x npart)
  Candidates candidates[kFamilies];
  Local* local;  // (nvert x 1)

  int ntangle;     // edges through triangles at the start of the substep
  int crossed[2];  // deformables of the first
  bool* tangled;   // vertex is on one of them               (nvert x 1)
  PairList list, spare;

  // records of each corner of each pair, and the table through which vertices gather them
  Arena table_arena;
  int record_room, row_room;
  float* force;      //                                     (records x kQuad)
  float* stiffness;  //                                     (records x kBlockHead)
  Table corners;
  int* degree;  //                                          (nvert x 1)
} Pairs;

static inline bool has_collider(Family family) {
  return family >= kColliderEdge;
}

static inline const Feature* first_of(const Surface* surface, Family family, Couple couple) {
  return surface->feature[family == kEdgeEdge ? kEdges : kPoints] + couple.a;
}

static inline const Feature* second_of(const Surface* surface, Family family, Couple couple) {
  return surface->feature[family == kEdgeEdge || family == kColliderEdge ? kEdges : kTriangles] +
         couple.b;
}

// The record of a corner of pair `i`; the first packet of records stays zero.
static inline ptrdiff_t pair_record(int i, int corner) {
  return kPacket + packed(i, 4, corner);
}

// The slot key under which a vertex remembers the force of other surfaces on one of its sides.
enum { kSurfaceKey = -1 };

//---------------------------------- overlaps.c ----------------------------------------------------

typedef struct {
  float low[3], high[3];
} Box;

// Widened by a margin, and by more than rounding takes away.
static inline Box box_between(D3 low, D3 high, double margin) {
  D3 size = d3_max(d3_abs(low), d3_abs(high));
  double pad = margin + 1e-6 * (size.x + size.y + size.z);
  return (Box){{(float)(low.x - pad), (float)(low.y - pad), (float)(low.z - pad)},
               {(float)(high.x + pad), (float)(high.y + pad), (float)(high.z + pad)}};
}

typedef struct {
  int count, room;
  Couple* couple;  // from malloc
} Couples;

// Appends every overlapping pair of a box of `first` and one of `second`, once, by ascending a.
// If the two are one array, a < b. Pairs that `wanted` rejects are left out.
bool find_overlaps(const Box* first, int nfirst, const Box* second, int nsecond,
                   bool (*wanted)(const void* context, Couple couple), const void* context,
                   Couples* out);

//---------------------------------- candidates.c --------------------------------------------------

// Makes the candidates complete for the current motion. Returns false when memory runs out.
bool candidates_update(VbdSolver* s);

// Makes room for `count` candidates, and keeps those that there are.
bool candidates_reserve(Candidates* list, int count);

//---------------------------------- snags.c -------------------------------------------------------

// Tests edges and faces against the colliders, which detect_contacts has placed. Returns false when
// memory runs out.
bool snags_find(VbdSolver* s);

//---------------------------------- tangles.c -----------------------------------------------------

// Counts the edges that pass through triangles at the start of the substep, and marks their
// vertices. Returns -1 when memory runs out.
int tangles_find(VbdSolver* s);

//---------------------------------- pairs.c -------------------------------------------------------

typedef enum { kPairsHold, kPairsChanged, kPairsNoMemory } PairsOutcome;

// Whether any two surfaces can touch.
bool pairs_enabled(const VbdSolver* s);

// Runs the narrow phase between surfaces on the current motion. Returns false when memory runs out.
bool pairs_test_surfaces(VbdSolver* s);

// Whether candidate `i` between surfaces may collide: not in a tangle, nor within a collapsed
// solid.
bool pairs_allow(const VbdSolver* s, Family family, int i);

// Tests the current motion. If it breaks a contact, or this is the `first` test of the substep,
// adds what it found to the pairs.
PairsOutcome pairs_find(VbdSolver* s, bool first);

// Sums the forces of a vertex's pairs on each of its two sides.
void pairs_sum_sides(const VbdSolver* s, int i, D3* sides);

void pairs_free(Pairs* pairs);

//---------------------------------- guard.c -------------------------------------------------------

// Changes the current motion so that no two surfaces cross. Returns false when memory runs out.
bool guard_crossings(VbdSolver* s);

#endif  // MJVBD_VBD_PAIRS_H_
