#include "plugin/convert/mesh.h"

#include <stdlib.h>
#include <string.h>

#include "plugin/carriers.h"

double mesh_bounds(const Mesh* mesh, double low[3], double high[3]) {
  for (int k = 0; k < 3 * mesh->nvert; k++) {
    low[k % 3] = k < 3 ? mesh->vert[k] : fmin(low[k % 3], mesh->vert[k]);
    high[k % 3] = k < 3 ? mesh->vert[k] : fmax(high[k % 3], mesh->vert[k]);
  }
  return mju_dist3(low, high);
}

static int compare_lengths(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

// Each element gives another of its edges than the last did.
double mesh_median_edge(const Mesh* mesh) {
  double* lengths = calloc((size_t)mesh->nelem + 1, sizeof(double));
  if (!lengths) return 0;
  for (int e = 0, width = mesh->dim + 1; e < mesh->nelem; e++)
    lengths[e] = distance_between(mesh, corners_of(mesh, e)[e % width],
                                  corners_of(mesh, e)[(e + 1) % width]);
  qsort(lengths, (size_t)mesh->nelem, sizeof(double), compare_lengths);
  const double median = lengths[mesh->nelem / 2];
  free(lengths);
  return median;
}

static D3 triangle_normal(const Mesh* mesh, int e) {
  const int* corner = corners_of(mesh, e);
  return normal_of(mesh, corner[0], corner[1], corner[2]);
}

double mesh_area(const Mesh* mesh) {
  double area = 0;
  for (int e = 0; e < mesh->nelem; e++) area += d3_norm(triangle_normal(mesh, e)) / 2;
  return area;
}

double mesh_volume_per_area(const Mesh* mesh) {
  double volume = 0;
  for (int e = 0; e < mesh->nelem; e++)
    volume += d3_dot(point_of(mesh, *corners_of(mesh, e)), triangle_normal(mesh, e)) / 6;
  return fabs(volume) / mesh_area(mesh);
}

static void drop_elements(Mesh* mesh) {
  const ptrdiff_t width = mesh->dim + 1;
  int kept = 0;
  for (int e = 0; e < mesh->nelem; e++) {
    if (*corners_of(mesh, e) < 0) continue;
    memmove(corners_of(mesh, kept), corners_of(mesh, e), sizeof(int) * (size_t)width);
    if (mesh->elemtexcoord)
      memmove(mesh->elemtexcoord + width * kept, mesh->elemtexcoord + width * e,
              sizeof(int) * (size_t)width);
    kept++;
  }
  mesh->nelem = kept;
}

int mesh_compact(Mesh* mesh, int* scratch) {
  drop_elements(mesh);
  const int ncorner = (mesh->dim + 1) * mesh->nelem, before = mesh->nvert;
  int* place = scratch;
  for (int v = 0; v < before; v++) place[v] = mesh->origin && mesh->origin[v] >= 0;
  for (int k = 0; k < ncorner; k++) place[mesh->elem[k]] = 1;
  mesh->nvert = 0;
  for (int v = 0; v < before; v++) {
    if (!place[v]) continue;
    place[v] = mesh->nvert++;
    d3_store(mesh->vert, place[v], point_of(mesh, v));
    if (mesh->vertbody) mesh->vertbody[place[v]] = mesh->vertbody[v];
    if (mesh->origin) mesh->origin[place[v]] = mesh->origin[v];
  }
  for (int k = 0; k < ncorner; k++) mesh->elem[k] = place[mesh->elem[k]];
  return before - mesh->nvert;
}

bool mesh_check_size(double nvert, double nelem, Fault* fault) {
  const bool vertices = nvert > kMaxVertices;
  return (!vertices && nelem <= kMaxElements) ||
         refuse(fault,
                "the mesh comes to %.0f %s, over the limit of %d; give a coarser one, a longer "
                "edge to remesh to, or a scale if it is not in metres",
                vertices ? nvert : nelem, vertices ? "vertices" : "elements",
                vertices ? kMaxVertices : kMaxElements);
}

void* copy_items(Arena* arena, const void* items, int count, int capacity, size_t size) {
  void* copy = arena_alloc(arena, (size_t)capacity, size);
  return copy && count > 0 ? memcpy(copy, items, size * (size_t)count) : copy;
}

bool mesh_fill(Mesh* mesh, const mjvbdConvertOptions* options, Arena* arena, Fault* fault) {
  const mjvbdMesh input = {mesh->dim, mesh->nvert, mesh->nelem, mesh->vert, mesh->elem};
  mjvbdMesh solid = {0};
  if (options->fill(&input, options->edge, &solid, options->context) || solid.dim != 3 ||
      solid.nvert < 4 || solid.nelem < 1)
    return refuse(fault, "it could not be filled with tetrahedra; give a closed surface");
  if (!mesh_check_size(solid.nvert, solid.nelem, fault)) return false;
  *mesh =
      (Mesh){.dim = 3,
             .nvert = solid.nvert,
             .nelem = solid.nelem,
             .vert = copy_items(arena, solid.vert, solid.nvert, solid.nvert, 3 * sizeof(double)),
             .elem = copy_items(arena, solid.elem, solid.nelem, solid.nelem, 4 * sizeof(int))};
  return !arena->failed || refuse(fault, "out of memory");
}
