// The broad phase between surfaces.
//
// Features are numbered so that neighbours are adjacent. Each packet of them is then a leaf, and
// each packet of leaves a branch, of a tree that never changes shape and needs no memory of its own
// beyond its boxes. What a search finds passes through one small batch, however much it is.

#ifndef MJVBD_VBD_SEARCH_H_
#define MJVBD_VBD_SEARCH_H_

#include "vbd/dvec.h"
#include "vbd/mesh.h"

enum { kBatch = 1024, kMostLevels = 9 };

// Fields of a box: minus its low corner, then its high one. An empty box has EMPTY_SIDE in all.
enum { kBoxFields = 6 };
#define EMPTY_SIDE (-1e30f)

// Two features; or a collider and a feature.
typedef struct {
  int a, b;
} Couple;

// Couples, with what kernels need of them.
typedef struct {
  int count;
  Couple* couple;   // ascending                            (room x 1)
  int* vert;        // packed                               (room x 4)
  float* distance;  // of contact; less for rest neighbours (room x 1)
} Couples;

// Where the vertices were at one substep, and how they then moved. Only their relative motion
// matters, so both are taken about their means.
typedef struct {
  float centre[3], drift[3];
  double extent;   // furthest place
  double fastest;  // longest pace
  float* place;    // records                               (nvert+1 x kQuad)
  float* pace;     // records: motion in one substep        (nvert+1 x kQuad)
} Track;

// Item j of a level is the box of packet j of the level below. Level 0 has the features.
typedef struct {
  int nlevel;
  int count[kMostLevels];
  float* box[kMostLevels];  // packed                       (count x kBoxFields)
} Tree;

// Takes the full batch, which is then emptied.
typedef void (*Flush)(VbdSolver* s, void* context);

typedef struct {
  Tree tree[kFeatureKinds];
  int* leaves;  // that one leaf overlaps                   (most packets x 1)
  Couples batch;
  float* same;   // 1 if both are of one deformable         (kBatch x 1)
  float* found;  // packed; results of a kernel             (kBatch x kFoundFields)

  // arguments of the kernel that is running
  const Track* track;
  float paces[2];  // along it, at the start and at the end
  float margin;
  FeatureKind kind;
  Couples tested;
} Search;

void search_make(Search* search, Arena* arena, const VbdMesh* mesh);
Couples couples_make(Arena* arena, int room);
Track track_make(Arena* arena, const VbdMesh* mesh);

// Records the current motion.
void track_record(VbdSolver* s, Track* track);

// A bound on how far any two vertices, at any time of the current motion, are off their relative
// place on the track. The motion's ends are compared with the track after `from` and `to` paces.
double track_stray(VbdSolver* s, const Track* track, double from, double to);

// Fits a tree to its features' motion along a track, widened by a margin.
void search_fit(VbdSolver* s, FeatureKind kind, const Track* track, double from, double to,
                double margin);

// Finds the couples of features whose boxes overlap and that share no vertex, in ascending order.
// Within one tree, a < b.
void search_run(VbdSolver* s, FeatureKind first, FeatureKind second, Flush flush, void* context);

// Writes the corners of vertex-triangle or edge-edge couples, and the contact distances of their
// deformables. The last packet is padded with couples that cannot touch.
void search_describe(VbdSolver* s, FeatureKind first, FeatureKind second);

// Appends couple `i` of `from`, and pads its packet likewise if it is the first there.
void couples_append(Couples* to, const Couples* from, int i);

#endif  // MJVBD_VBD_SEARCH_H_
