// The vertices, edges and triangles with which deformables touch each other.

#include "vbd/build.h"
#include "vbd/dvec.h"

// The faces of a solid that only one tetrahedron has, wound to look outwards.
static int list_shell(Builder* b, const VbdRest* rest, int* out) {
  Keyed* face = ARENA_NEW(&b->scratch, Keyed, 4 * (size_t)rest->nelem);
  if (!face) return 0;
  for (int f = 0; f < 4 * rest->nelem; f++) {
    uint64_t low = UINT64_MAX, high = 0, sum = 0;
    for (int k = 1; k < 4; k++) {
      uint64_t v = (uint64_t)rest->elem[f - f % 4 + (f + k) % 4];
      low = v < low ? v : low;
      high = v > high ? v : high;
      sum += v;
    }
    face[f] = (Keyed){low << 42 | high << 21 | (sum - low - high), f};
  }
  sort_keyed(face, 4 * rest->nelem);

  int count = 0;
  for (int k = 0; k < 4 * rest->nelem; k++) {
    if (k > 0 && face[k - 1].key == face[k].key) continue;
    if (k + 1 < 4 * rest->nelem && face[k + 1].key == face[k].key) continue;
    int v[4];
    D3 x[4];
    for (int j = 0, f = face[k].id; j < 4; j++) {
      v[j] = rest->elem[f - f % 4 + (f + j) % 4];
      x[j] = d3_sub(d3_load(rest->vert, v[j]), d3_load(rest->vert, v[0]));
    }
    bool outward = d3_dot(x[1], d3_cross(x[2], x[3])) > 0;
    out[count++] = v[1];
    out[count++] = v[outward ? 2 : 3];
    out[count++] = v[outward ? 3 : 2];
  }
  return count / 3;
}

// Adds the edges and vertices of triangles from `first` on, once each.
static void list_rims(Builder* b, int part, int first) {
  Surface* surface = &b->mesh->surface;
  int nside = 3 * (surface->count[kTriangles] - first);
  Keyed* side = ARENA_NEW(&b->scratch, Keyed, nside);
  bool* seen = ARENA_NEW(&b->scratch, bool, b->rest[part].nvert);
  if (b->scratch.failed) return;
  for (int k = 0; k < nside; k++) {
    const int* vert = surface->feature[kTriangles][first + k / 3].vert;
    int v = vert[k % 3], w = vert[(k + 1) % 3];
    side[k] = (Keyed){(uint64_t)(v < w ? v : w), v < w ? w : v};
    bool* known = seen + b->mesh->source[v] - b->mesh->part[part].first;
    if (!*known) surface->feature[kPoints][surface->count[kPoints]++] = (Feature){{v, v, v}, part};
    *known = true;
  }
  sort_keyed(side, nside);
  for (int k = 0; k < nside; k++) {
    if (k > 0 && side[k].key == side[k - 1].key && side[k].id == side[k - 1].id) continue;
    int v = (int)side[k].key, w = side[k].id;
    surface->feature[kEdges][surface->count[kEdges]++] = (Feature){{v, w, w}, part};
    int first_vert = b->mesh->part[part].first;
    surface->edge += d3_norm(d3_sub(d3_load(b->rest[part].vert, b->mesh->source[v] - first_vert),
                                    d3_load(b->rest[part].vert, b->mesh->source[w] - first_vert)));
  }
}

static void add_part(Builder* b, int p) {
  const VbdRest* rest = b->rest + p;
  Surface* surface = &b->mesh->surface;
  const int* place = b->place + b->mesh->part[p].first;
  int* shell = rest->dim == 3 ? ARENA_NEW(&b->scratch, int, 12 * (size_t)rest->nelem) : NULL;
  if (b->scratch.failed) return;
  int count = shell ? list_shell(b, rest, shell) : rest->nelem, first = surface->count[kTriangles];
  for (const int* v = shell ? shell : rest->elem; count > 0; count--, v += 3) {
    surface->feature[kTriangles][surface->count[kTriangles]++] =
        (Feature){{place[v[0]], place[v[1]], place[v[2]]}, p};
  }
  list_rims(b, p, first);
  for (int v = 0; v < rest->nvert; v++) {
    for (int k = 0; k < 3; k++) {
      surface->rest[(ptrdiff_t)kQuad * place[v] + k] =
          (float)(rest->vert[3 * v + k] - rest->vert[k]);
    }
  }
}

bool build_surface(Builder* b) {
  VbdMesh* mesh = b->mesh;
  Surface* surface = &mesh->surface;
  size_t most = (size_t)mesh->triangles.count + 4 * (size_t)mesh->tetrahedra.count;
  surface->feature[kPoints] = ARENA_NEW(&mesh->arena, Feature, b->nvert);
  surface->feature[kEdges] = ARENA_NEW(&mesh->arena, Feature, b->adjacent_start[b->nvert] / 2);
  surface->feature[kTriangles] = ARENA_NEW(&mesh->arena, Feature, most);
  surface->rest = ARENA_NEW(&mesh->arena, float, kQuad*(mesh->nvert + 1));
  for (int p = 0; p < mesh->npart && !mesh->arena.failed && !b->scratch.failed; p++) add_part(b, p);
  surface->edge /= d_max(surface->count[kEdges], 1);
  return !mesh->arena.failed && !b->scratch.failed;
}
