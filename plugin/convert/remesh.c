#include "plugin/convert/remesh.h"

#include <string.h>

// Edges are kept between these multiples of their target.
static const double kMinEdge = 0.8, kMaxEdge = 4.0 / 3;

// To be rid of one under the first of these, another may grow to the second.
static const double kTooShort = 0.5, kMaxEdgeRelaxed = 1.6;

// A sliver has an edge or a height under this share of its longest edge, and under twice that share
// of the median edge.
static const double kSliver = 0.125;

// Its removal changes the shape by at most this share of the mesh's size. The long, thin triangles
// of a drawing's curved face are that face, and stay.
static const double kMaxDeviation = 1e-3;

// Cosines: faces that meet more sharply are a fold; a line of features that turns more has a
// corner; no edit turns a face further.
static const double kFold = 0.5, kCorner = 0.94, kMaxTurn = 0.8;

// A vertex with more neighbours is not collapsed.
enum { kMaxSweeps = 200, kMaxValence = 256 };

typedef struct {
  Mesh* mesh;
  double target;  // of edges; 0 if only slivers are to go
  double median;
  double tolerance;  // of the shape, when a sliver goes

  // in this sweep
  int *start, *around;  // the elements of each vertex
  bool* stale;          // some of those have changed, so its list is not to be read
} Remesher;

// The elements that have an edge. Only the first two are kept.
typedef struct {
  int count, elem[2];
} Sides;

//---------------------------------- queries -------------------------------------------------------

static int corner_at(const Mesh* mesh, int e, int v) {
  for (int k = 0; k <= mesh->dim; k++) {
    if (corners_of(mesh, e)[k] == v) return k;
  }
  return -1;
}

static int valence_of(const Remesher* r, int v) {
  return r->start[v + 1] - r->start[v];
}

static bool is_listed(const Remesher* r, int a, int b) {
  return !r->stale[a] || !r->stale[b];
}

// The end of a listed edge whose elements are to be searched.
static int listed_end(const Remesher* r, int a, int b) {
  return r->stale[a] || (!r->stale[b] && valence_of(r, b) < valence_of(r, a)) ? b : a;
}

static Sides sides_of(const Remesher* r, int a, int b) {
  Sides sides = {0};
  const int end = listed_end(r, a, b);
  for (int k = r->start[end]; k < r->start[end + 1]; k++) {
    if (corner_at(r->mesh, r->around[k], a + b - end) >= 0 && sides.count++ < 2)
      sides.elem[sides.count - 1] = r->around[k];
  }
  return sides;
}

static int apex_of(const Mesh* mesh, int e, int a, int b) {
  return corners_of(mesh, e)[3 - corner_at(mesh, e, a) - corner_at(mesh, e, b)];
}

// Twice its area over its longest edge.
static double height_of(const Mesh* mesh, int a, int b, int c) {
  return d3_norm(normal_of(mesh, a, b, c)) /
         d_max(distance_between(mesh, a, b),
               d_max(distance_between(mesh, b, c), distance_between(mesh, c, a)));
}

static int* texcoord_at(const Mesh* mesh, int e, int v) {
  return mesh->elemtexcoord + 3 * (ptrdiff_t)e + corner_at(mesh, e, v);
}

static bool same_texcoord(const Mesh* mesh, int first, int second, int v) {
  if (!mesh->elemtexcoord) return true;
  const float *a = mesh->texcoord + 2L * *texcoord_at(mesh, first, v),
              *b = mesh->texcoord + 2L * *texcoord_at(mesh, second, v);
  return a[0] == b[0] && a[1] == b[1];
}

static bool is_sliver(const Remesher* r, double size, double longest) {
  return size < kSliver * d_min(longest, 2 * r->median);
}

// A border, a seam of the texture, or a fold. A sliver's normal says nothing.
static bool is_feature(const Remesher* r, int a, int b) {
  const Mesh* mesh = r->mesh;
  const Sides sides = sides_of(r, a, b);
  const int first = sides.elem[0], second = sides.elem[1];
  if (sides.count != 2 || !same_texcoord(mesh, first, second, a) ||
      !same_texcoord(mesh, first, second, b))
    return true;
  const int c = apex_of(mesh, first, a, b), d = apex_of(mesh, second, a, b);
  return d3_dot(d3_unit(normal_of(mesh, a, b, c)), d3_unit(normal_of(mesh, b, a, d))) < kFold &&
         !is_sliver(r, d_min(height_of(mesh, a, b, c), height_of(mesh, a, b, d)),
                    distance_between(mesh, a, b));
}

// Lists a vertex's neighbours. Returns their count, or -1 if they are too many.
static int list_ring(const Remesher* r, int v, int* ring) {
  int count = 0;
  for (int k = r->start[v]; k < r->start[v + 1]; k++) {
    for (int c = 0; c <= r->mesh->dim; c++) {
      const int other = corners_of(r->mesh, r->around[k])[c];
      int j = 0;
      while (j < count && ring[j] != other) j++;
      if (j == kMaxValence) return -1;
      if (j == count && other != v) ring[count++] = other;
    }
  }
  return count;
}

static void mark_stale(const Remesher* r, int e) {
  for (int k = 0; k <= r->mesh->dim; k++) r->stale[corners_of(r->mesh, e)[k]] = true;
}

//---------------------------------- collapses -----------------------------------------------------

// Whether `a` may go along the features that it is on, and the cloth keep its topology.
static bool keeps_cloth(const Remesher* r, int a, int b, bool sliver) {
  const Mesh* mesh = r->mesh;
  const double longest =
      r->target *
      (distance_between(mesh, a, b) < kTooShort * r->target ? kMaxEdgeRelaxed : kMaxEdge);
  int ring[kMaxValence], features = 0, behind = a, common = 0;
  const int count = list_ring(r, a, ring), sides = sides_of(r, a, b).count;
  for (int k = 0; k < count; k++) {
    if (ring[k] == b) continue;
    if (!sliver && distance_between(mesh, ring[k], b) > longest) return false;
    common += sides_of(r, b, ring[k]).count > 0;
    if (is_feature(r, a, ring[k]) && ++features) behind = ring[k];
  }
  if (count < 0 || common != sides || valence_of(r, a) == sides) return false;
  if (features == 0) return true;
  const double straight = d3_dot(d3_unit(d3_sub(point_of(mesh, a), point_of(mesh, behind))),
                                 d3_unit(d3_sub(point_of(mesh, b), point_of(mesh, a))));
  if (!is_feature(r, a, b)) return false;
  if (!sliver) return features == 1 && straight > kCorner;
  return distance_between(mesh, a, b) < r->tolerance ||
         (features == 1 && straight > 0 && height_of(mesh, behind, a, b) < r->tolerance);
}

static double volume_of(const Mesh* mesh, const int* corner) {
  return d3_dot(normal_of(mesh, corner[0], corner[1], corner[2]),
                d3_sub(point_of(mesh, corner[3]), point_of(mesh, corner[0])));
}

// Whether the elements that stay keep their sides, and a solid its volume.
static bool keeps_shape(const Remesher* r, int a, int b, bool sliver) {
  const Mesh* mesh = r->mesh;
  double before = 0, after = 0;
  for (int k = r->start[a]; k < r->start[a + 1]; k++) {
    const int e = r->around[k], *old = corners_of(mesh, e);
    int moved[4] = {0};
    for (int c = 0; c <= mesh->dim; c++) moved[c] = old[c] == a ? b : old[c];
    if (mesh->dim == 3) before += volume_of(mesh, old);
    if (corner_at(mesh, e, b) >= 0) continue;
    if (mesh->dim == 3) {
      after += volume_of(mesh, moved);
      if (volume_of(mesh, moved) < volume_of(mesh, old) / 2) return false;
      continue;
    }
    const D3 normal = d3_unit(normal_of(mesh, moved[0], moved[1], moved[2]));
    if (d3_dot(d3_unit(normal_of(mesh, old[0], old[1], old[2])), normal) < kMaxTurn ||
        height_of(mesh, moved[0], moved[1], moved[2]) <
            height_of(mesh, old[0], old[1], old[2]) / 3 ||
        (sliver &&
         fabs(d3_dot(normal, d3_sub(point_of(mesh, a), point_of(mesh, b)))) > r->tolerance))
      return false;
  }

  // the volumes are sixfold, and their sum to the 2/3 is about the area that can move
  return fabs(after - before) <= d_min(kSliver * before, r->tolerance * pow(before, 2.0 / 3));
}

// A corner takes the texture coordinate that `b` has on its own side of any seam.
static void move_texcoords(const Remesher* r, int a, int b) {
  const Mesh* mesh = r->mesh;
  const Sides sides = sides_of(r, a, b);
  for (int k = r->start[a]; k < r->start[a + 1]; k++) {
    const int e = r->around[k];
    for (int j = 0; j < mjMIN(sides.count, 2) && corner_at(mesh, e, b) < 0; j++) {
      if (!same_texcoord(mesh, e, sides.elem[j], a)) continue;
      *texcoord_at(mesh, e, a) = *texcoord_at(mesh, sides.elem[j], b);
      break;
    }
  }
}

// Merges `a` into `b`.
static bool collapse(const Remesher* r, int a, int b, bool sliver) {
  Mesh* mesh = r->mesh;
  if (r->stale[a] || r->stale[b] || valence_of(r, a) > kMaxValence ||
      (mesh->origin && mesh->origin[a] >= 0) || (mesh->dim == 2 && !keeps_cloth(r, a, b, sliver)) ||
      !keeps_shape(r, a, b, sliver))
    return false;
  if (mesh->elemtexcoord) move_texcoords(r, a, b);
  for (int k = r->start[a]; k < r->start[a + 1]; k++) {
    const int e = r->around[k];
    mark_stale(r, e);
    if (corner_at(mesh, e, b) < 0) {
      corners_of(mesh, e)[corner_at(mesh, e, a)] = b;
    } else {
      for (int c = 0; c <= mesh->dim; c++) corners_of(mesh, e)[c] = -1;
    }
  }
  return true;
}

//---------------------------------- splits and flips ----------------------------------------------

// Corner `k` of element `e` becomes vertex `v`.
static void set_corner(Mesh* mesh, int e, int k, int v, int texcoord) {
  corners_of(mesh, e)[k] = v;
  if (mesh->elemtexcoord) mesh->elemtexcoord[3 * (ptrdiff_t)e + k] = texcoord;
}

static void split_triangle(Mesh* mesh, int e, int a, int b, int middle) {
  const int added = mesh->nelem++, texcoord = mesh->ntexcoord;
  const int at_a = corner_at(mesh, e, a), at_b = corner_at(mesh, e, b);
  for (int k = 0; k < 3; k++)
    set_corner(mesh, added, k, corners_of(mesh, e)[k],
               mesh->elemtexcoord ? mesh->elemtexcoord[3L * e + k] : 0);
  for (int k = 0; k < 2 && mesh->elemtexcoord; k++)
    mesh->texcoord[2L * texcoord + k] = (mesh->texcoord[2L * *texcoord_at(mesh, e, a) + k] +
                                         mesh->texcoord[2L * *texcoord_at(mesh, e, b) + k]) /
                                        2;
  mesh->ntexcoord += mesh->elemtexcoord != NULL;
  set_corner(mesh, e, at_a, middle, texcoord);
  set_corner(mesh, added, at_b, middle, texcoord);
}

// A vertex between two that one body holds is held too.
static bool split(const Remesher* r, int a, int b) {
  Mesh* mesh = r->mesh;
  if (!is_listed(r, a, b)) return false;
  const int end = listed_end(r, a, b), middle = mesh->nvert++;
  d3_store(mesh->vert, middle, d3_scale(d3_add(point_of(mesh, a), point_of(mesh, b)), 0.5));
  if (mesh->vertbody)
    mesh->vertbody[middle] = mesh->vertbody[a] == mesh->vertbody[b] ? mesh->vertbody[a] : kFree;
  if (mesh->origin) mesh->origin[middle] = -1;
  for (int k = r->start[end]; k < r->start[end + 1]; k++) {
    if (corner_at(mesh, r->around[k], a + b - end) < 0) continue;
    mark_stale(r, r->around[k]);
    split_triangle(mesh, r->around[k], a, b, middle);
  }
  r->stale[middle] = true;
  return true;
}

// Flips an edge if that makes its triangles Delaunay, and they keep their sides.
static bool flip(const Remesher* r, int a, int b) {
  Mesh* mesh = r->mesh;
  if (!is_listed(r, a, b) || is_feature(r, a, b)) return false;
  const Sides sides = sides_of(r, a, b);
  const int first = sides.elem[0], second = sides.elem[1];
  const int c = apex_of(mesh, first, a, b), d = apex_of(mesh, second, a, b);
  if (c == d || !is_listed(r, c, d) || sides_of(r, c, d).count) return false;
  const D3 at_c = normal_of(mesh, a, b, c), at_d = normal_of(mesh, b, a, d),
           mean = d3_unit(d3_add(at_c, at_d));
  const double cotangents = d3_dot(d3_sub(point_of(mesh, a), point_of(mesh, c)),
                                   d3_sub(point_of(mesh, b), point_of(mesh, c))) /
                                d3_norm(at_c) +
                            d3_dot(d3_sub(point_of(mesh, a), point_of(mesh, d)),
                                   d3_sub(point_of(mesh, b), point_of(mesh, d))) /
                                d3_norm(at_d);
  if (!(cotangents < -0.01) || d3_dot(d3_unit(normal_of(mesh, a, d, c)), mean) < kCorner ||
      d3_dot(d3_unit(normal_of(mesh, b, c, d)), mean) < kCorner)
    return false;
  mark_stale(r, first);
  mark_stale(r, second);
  const int of_c = mesh->elemtexcoord ? *texcoord_at(mesh, first, c) : 0,
            of_d = mesh->elemtexcoord ? *texcoord_at(mesh, second, d) : 0;
  set_corner(mesh, first, corner_at(mesh, first, b), d, of_d);
  set_corner(mesh, second, corner_at(mesh, second, a), c, of_c);
  return true;
}

//---------------------------------- sweeps --------------------------------------------------------

// An element's shortest and longest edges.
typedef struct {
  int shortest[2], longest[2];
  double min, max;
} Extremes;

static Extremes extremes_of(const Mesh* mesh, int e) {
  const int* corner = corners_of(mesh, e);
  Extremes x = {.min = INFINITY};
  for (int k = 1; k <= mesh->dim; k++) {
    for (int j = 0; j < k; j++) {
      const double length = distance_between(mesh, corner[j], corner[k]);
      const int ends[2] = {corner[j], corner[k]};
      if (length < x.min) memcpy(x.shortest, ends, sizeof(ends));
      if (length > x.max) memcpy(x.longest, ends, sizeof(ends));
      x.min = d_min(length, x.min);
      x.max = d_max(length, x.max);
    }
  }
  return x;
}

// Returns whether it has changed the mesh.
typedef bool (*Edit)(const Remesher* r, int e, Extremes x);

static bool collapse_either(const Remesher* r, const int* ends, bool sliver) {
  return collapse(r, ends[1], ends[0], sliver) || collapse(r, ends[0], ends[1], sliver);
}

static bool split_long(const Remesher* r, int e, Extremes x) {
  (void)e;
  return x.max > kMaxEdge * r->target && split(r, x.longest[0], x.longest[1]);
}

static bool collapse_short(const Remesher* r, int e, Extremes x) {
  (void)e;
  return x.min < kMinEdge * r->target && collapse_either(r, x.shortest, false);
}

static bool flip_long(const Remesher* r, int e, Extremes x) {
  (void)e;
  return flip(r, x.longest[0], x.longest[1]);
}

// A needle is collapsed. A cap is flipped, or on a border dropped.
static bool remove_sliver(const Remesher* r, int e, Extremes x) {
  const Mesh* mesh = r->mesh;
  int* corner = corners_of(mesh, e);
  if (is_sliver(r, x.min, x.max) && collapse_either(r, x.shortest, true)) return true;
  const double height = height_of(mesh, corner[0], corner[1], corner[2]);
  const int a = x.longest[0], b = x.longest[1];
  if (mesh->dim == 3 || !is_sliver(r, height, x.max) || !is_listed(r, a, b)) return false;
  if (sides_of(r, a, b).count > 1) return flip(r, a, b);
  const int apex = apex_of(mesh, e, a, b);
  int ring[kMaxValence];
  if (r->stale[apex] || height > r->tolerance || is_sliver(r, x.min, x.max) ||
      list_ring(r, apex, ring) != valence_of(r, apex))
    return false;
  mark_stale(r, e);
  corner[0] = corner[1] = corner[2] = -1;
  return true;
}

static void list_elements(Remesher* r) {
  const Mesh* mesh = r->mesh;
  const int width = mesh->dim + 1;
  for (int k = 0; k < width * mesh->nelem; k++) r->start[mesh->elem[k] + 2]++;
  for (int v = 0; v < mesh->nvert; v++) r->start[v + 2] += r->start[v + 1];
  for (int k = 0; k < width * mesh->nelem; k++)
    r->around[r->start[mesh->elem[k] + 1]++] = k / width;
}

// Edits no element twice. Returns the number of edits, or -1 when memory runs out.
static int sweep(Remesher* r, Edit edit) {
  Mesh* mesh = r->mesh;
  Arena arena = {0};
  r->start = ARENA_NEW(&arena, int, 2L * mesh->nvert + 2);
  r->around = ARENA_NEW(&arena, int, (mesh->dim + 1L) * mesh->nelem);
  r->stale = ARENA_NEW(&arena, bool, 2L * mesh->nvert);
  int edits = arena.failed ? -1 : 0;
  if (!arena.failed) list_elements(r);
  for (int e = 0, end = mesh->nelem; edits >= 0 && e < end; e++) {
    edits += *corners_of(mesh, e) >= 0 && edit(r, e, extremes_of(mesh, e));
  }
  if (edits > 0) mesh_compact(mesh, r->start);
  arena_free(&arena);
  return edits;
}

// Moves the mesh to `arena`, with space for a sweep that at most doubles it.
static bool reserve(Mesh* mesh, Arena* arena) {
  const int nvert = mesh->nvert, nelem = mesh->nelem;
  mesh->vert = copy_items(arena, mesh->vert, nvert, 2 * nvert, 3 * sizeof(double));
  mesh->elem = copy_items(arena, mesh->elem, nelem, 2 * nelem, 3 * sizeof(int));
  if (mesh->vertbody)
    mesh->vertbody = copy_items(arena, mesh->vertbody, nvert, 2 * nvert, sizeof(int));
  if (mesh->origin) mesh->origin = copy_items(arena, mesh->origin, nvert, 2 * nvert, sizeof(int));
  if (mesh->elemtexcoord) {
    mesh->elemtexcoord = copy_items(arena, mesh->elemtexcoord, nelem, 2 * nelem, 3 * sizeof(int));
    mesh->texcoord = copy_items(arena, mesh->texcoord, mesh->ntexcoord, mesh->ntexcoord + nelem,
                                2 * sizeof(float));
  }
  return !arena->failed;
}

// Sweeps until nothing changes. Returns as `sweep` does.
static int repeat(Remesher* r, Edit edit, int max_sweeps) {
  int total = 0;
  for (int k = 0, edits = 1; k < max_sweeps && edits > 0; k++, total += edits) {
    if ((edits = sweep(r, edit)) < 0) return -1;
  }
  return total;
}

static double tolerance_of(const Mesh* mesh) {
  double low[3], high[3];
  return kMaxDeviation * mesh_bounds(mesh, low, high);
}

bool remesh_slivers(Mesh* mesh, int* count, Fault* fault) {
  Remesher r = {.mesh = mesh, .median = mesh_median_edge(mesh), .tolerance = tolerance_of(mesh)};
  const int edits = repeat(&r, remove_sliver, kMaxSweeps);
  *count += edits;
  return edits >= 0 || refuse(fault, "out of memory");
}

int remesh_count_slivers(const Mesh* mesh) {
  int count = 0;
  for (int e = 0; e < mesh->nelem; e++) {
    const int* corner = corners_of(mesh, e);
    const Extremes x = extremes_of(mesh, e);
    count += d_min(x.min, height_of(mesh, corner[0], corner[1], corner[2])) < kSliver * x.max;
  }
  return count;
}

// Flips between the splits keep long thin triangles from multiplying.
static bool refine(Remesher* r, Arena* own) {
  for (int k = 0, edits = 1; k < kMaxSweeps && edits > 0; k++) {
    Arena larger = {0};
    const bool moved = reserve(r->mesh, &larger);
    arena_free(own);
    *own = larger;
    if (!moved || (edits = sweep(r, split_long)) < 0 || repeat(r, flip_long, 2) < 0) return false;
  }
  return true;
}

bool remesh_cloth(Mesh* mesh, double edge, Arena* arena, Fault* fault) {
  enum { kRounds = 3 };
  const double triangles = mesh_area(mesh) / (sqrt(3) / 4 * edge * edge);
  if (!mesh_check_size(triangles / 2, triangles, fault)) return false;
  Remesher r = {.mesh = mesh,
                .target = edge,
                .median = edge,
                .tolerance = d_max(tolerance_of(mesh), kSliver * edge)};
  Arena own = {0};
  bool good = true;
  for (int round = 0; good && round < kRounds; round++)
    good = refine(&r, &own) && repeat(&r, collapse_short, kMaxSweeps) >= 0 &&
           repeat(&r, flip_long, kMaxSweeps) >= 0;
  good = good && repeat(&r, collapse_short, kMaxSweeps) >= 0 &&
         repeat(&r, remove_sliver, kMaxSweeps) >= 0 && reserve(mesh, arena);
  arena_free(&own);
  return good || refuse(fault, "out of memory");
}
