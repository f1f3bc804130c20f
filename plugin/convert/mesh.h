// A mesh that is being converted.

#ifndef MJVBD_PLUGIN_CONVERT_MESH_H_
#define MJVBD_PLUGIN_CONVERT_MESH_H_

#include "plugin/fault.h"
#include "plugin/mjvbd.h"
#include "vbd/exec/arena.h"
#include "vbd/math/dvec.h"

enum { kFree = -1 };

// The arrays belong to an arena.
typedef struct {
  int dim, nvert, nelem, ntexcoord;
  double* vert;       //                                        (nvert x 3)
  int* elem;          //                                        (nelem x dim+1)
  float* texcoord;    //                                        (ntexcoord x 2)
  int* elemtexcoord;  // of each corner, so seams need no vertices of their own; or NULL

  // of a flex; otherwise NULL
  int* vertbody;  // the body that each vertex rides on, or kFree (nvert x 1)
  int* origin;    // its number in the flex, if something refers to it; else -1 (nvert x 1)
} Mesh;

static inline int* corners_of(const Mesh* mesh, int e) {
  return mesh->elem + (ptrdiff_t)(mesh->dim + 1) * e;
}

static inline D3 point_of(const Mesh* mesh, int v) {
  return d3_load(mesh->vert, v);
}

static inline double distance_between(const Mesh* mesh, int a, int b) {
  return d3_norm(d3_sub(point_of(mesh, a), point_of(mesh, b)));
}

// Its length is twice the triangle's area.
static inline D3 normal_of(const Mesh* mesh, int a, int b, int c) {
  return d3_cross(d3_sub(point_of(mesh, b), point_of(mesh, a)),
                  d3_sub(point_of(mesh, c), point_of(mesh, a)));
}

// Returns the length of the box's diagonal.
double mesh_bounds(const Mesh* mesh, double low[3], double high[3]);

// Returns 0 when memory runs out.
double mesh_median_edge(const Mesh* mesh);

// Of triangles.
double mesh_area(const Mesh* mesh);

// The volume within a closed surface, over its area.
double mesh_volume_per_area(const Mesh* mesh);

// Drops the elements whose first corner is -1, and then the vertices that are unused. The others
// keep their order. `scratch` has a number for each vertex. Returns how many vertices went.
int mesh_compact(Mesh* mesh, int* scratch);

// Refuses counts that are over the limits.
bool mesh_check_size(double nvert, double nelem, Fault* fault);

// Replaces it by the tetrahedra that the caller's mesher makes. None is attached.
bool mesh_fill(Mesh* mesh, const mjvbdConvertOptions* options, Arena* arena, Fault* fault);

// A copy of `count` items with space for `capacity`, or NULL.
void* copy_items(Arena* arena, const void* items, int count, int capacity, size_t size);

#endif  // MJVBD_PLUGIN_CONVERT_MESH_H_
