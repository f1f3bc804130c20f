#include "plugin/convert/untangle.h"

#include <stdio.h>
#include <string.h>

#include "coupling/compat.h"
#include "vbd/math/disjoint_sets.h"

// The solver nudges at a fixed speed, so the trial's mesh has this median edge, m.
static const double kTrialEdge = 0.01;

// The trial ends after this many steps, or when that many have brought no gain.
enum { kMaxSteps = 400, kPatience = 40 };

// So soft that small steps are few, and that a nudge moves only what is near.
static const char kTrial[] =
    "<mujoco><extension><plugin plugin='mjvbd.%s'><instance name='a'><config key='%s'/></instance>"
    "</plugin></extension><option gravity='0 0 0' timestep='.0025'/><size memory='256M'/><custom>"
    "<text name='mjvbd/meter' data='report'/></custom><worldbody><body name='a'><plugin "
    "instance='a'/></body></worldbody></mujoco>";

static void ignore(const mjLogMessage* message) {
  (void)message;
}

static mjModel* compile_trial(const Mesh* mesh, double scale, double radius, double* scratch,
                              Fault* fault) {
  char xml[sizeof(kTrial) + 64];
  snprintf(xml, sizeof(xml), kTrial, mesh->dim == 2 ? "cloth" : "solid",
           mesh->dim == 2 ? "stretch' value='10" : "young' value='1e4");
  mjSpec* spec = mj_parseXMLString(xml, NULL, NULL, 0);
  if (!spec) return refuse(fault, "out of memory"), NULL;
  mjsFlex* flex = mjs_addFlex(spec);
  mju_scl(scratch, mesh->vert, scale, 3 * mesh->nvert);
  mjs_setStringVec(flex->vertbody, "a");
  mjs_setDouble(flex->vert, scratch, 3 * mesh->nvert);
  mjs_setInt(flex->elem, mesh->elem, (mesh->dim + 1) * mesh->nelem);
  flex->dim = mesh->dim;
  flex->radius = scale * radius;
  flex->contype = flex->conaffinity = 0;
  flex->friction[0] = 0;
  mjModel* m = mj_compile(spec, NULL);
  if (!m) refuse(fault, "%.700s", mjs_getError(spec));
  mj_deleteSpec(spec);
  return m;
}

static int step_and_count(const mjModel* m, mjData* d) {
  mjvbdStats stats;
  mj_step(m, d);
  mjvbd_stats(m, d, &stats);
  return stats.crossings;
}

// Gives the mesh the shape that has the fewest crossings, and returns their number.
static int nudge(const mjModel* m, mjData* d, Mesh* mesh, double scale, int fewest) {
  for (int step = 0, gained_at = 0; fewest > 0 && step < kMaxSteps && step < gained_at + kPatience;
       step++) {
    const int count = step_and_count(m, d);
    if (count >= fewest || mjvbd_get_vertices(m, d, 0, NULL, 0, mesh->vert, NULL)) continue;
    mju_scl(mesh->vert, mesh->vert, 1 / scale, 3 * mesh->nvert);
    fewest = count;
    gained_at = step;
  }
  return fewest;
}

// Returns the crossings of the mesh as it is, or -1. With `after`, it goes on to nudge them.
static int run_trial(Mesh* mesh, double radius, double* scratch, int* after, Fault* fault) {
  const double scale = kTrialEdge / mesh_median_edge(mesh);
  const mjfLogHandler handler = compat_set_thread_handler(ignore);
  mjModel* m = compile_trial(mesh, scale, radius, scratch, fault);
  mjData* d = m ? mj_makeData(m) : NULL;
  if (m && !d) refuse(fault, "out of memory");
  const int found = d ? step_and_count(m, d) : -1;
  if (d && after) *after = nudge(m, d, mesh, scale, found);
  mj_deleteData(d);
  mj_deleteModel(m);
  compat_set_thread_handler(handler);
  return found;
}

//---------------------------------- whole pieces --------------------------------------------------

// Connected vertices. The lowest of them has their box.
typedef struct {
  D3 low, high;
  double lift;
} Piece;

static void find_pieces(const Mesh* mesh, int* parent, Piece* pieces) {
  for (int v = 0; v < mesh->nvert; v++) parent[v] = v;
  for (int k = 0, width = mesh->dim + 1; k < width * mesh->nelem; k++)
    join_sets(parent, mesh->elem[k], *corners_of(mesh, k / width));
  for (int v = 0; v < mesh->nvert; v++) {
    const D3 point = point_of(mesh, v);
    pieces[v] = (Piece){point, point, 0};
    Piece* piece = pieces + find_set(parent, v);
    piece->low = d3_min(piece->low, point);
    piece->high = d3_max(piece->high, point);
  }
}

static bool overlap(const Piece* a, const Piece* b, double gap) {
  const D3 apart = d3_max(d3_sub(a->low, b->high), d3_sub(b->low, a->high));
  return apart.x < gap && apart.y < gap;
}

// Stacks the pieces that lie over each other. Returns whether there are several, and few enough.
static bool stack_pieces(Mesh* mesh, double gap, int* parent, Piece* pieces) {
  enum { kMaxPieces = 1000 };
  int roots[kMaxPieces], count = 0;
  find_pieces(mesh, parent, pieces);
  for (int v = 0; v < mesh->nvert; v++) {
    if (parent[v] != v) continue;
    if (count == kMaxPieces) return false;
    for (int k = 0; k < count; k++) {
      const Piece* under = pieces + roots[k];
      if (overlap(under, pieces + v, gap))
        pieces[v].lift = d_max(pieces[v].lift, under->high.z + under->lift + gap - pieces[v].low.z);
    }
    roots[count++] = v;
  }
  for (int v = 0; v < mesh->nvert; v++) mesh->vert[3L * v + 2] += pieces[find_set(parent, v)].lift;
  return count > 1;
}

bool untangle_mesh(Mesh* mesh, double radius, Arena* arena, Crossings* crossings, Fault* fault) {
  double* scratch = ARENA_NEW(arena, double, 3 * mesh->nvert);
  int* parent = ARENA_NEW(arena, int, mesh->nvert);
  Piece* pieces = ARENA_NEW(arena, Piece, mesh->nvert);
  Mesh stacked = *mesh;
  stacked.vert = copy_items(arena, mesh->vert, mesh->nvert, mesh->nvert, 3 * sizeof(double));
  if (arena->failed) return refuse(fault, "out of memory");
  crossings->found = run_trial(mesh, radius, scratch, &crossings->after_nudging, fault);
  crossings->left = crossings->after_nudging;
  if (crossings->found < 0) return false;
  int left = 0;
  if (crossings->left == 0 || !stack_pieces(&stacked, 4 * radius, parent, pieces) ||
      run_trial(&stacked, radius, scratch, &left, fault) < 0 || left >= crossings->left)
    return true;
  crossings->left = left;
  *mesh = stacked;
  return true;
}
