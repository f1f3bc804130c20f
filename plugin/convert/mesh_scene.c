#include "plugin/convert/mesh_scene.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/convert/gmsh.h"
#include "plugin/convert/remesh.h"
#include "plugin/convert/repair.h"
#include "plugin/convert/untangle.h"
#include "plugin/convert/xml.h"
#include "plugin/materials.h"
#include "vbd/math/dvec.h"

// Of the mesh's size: the height that it falls from, and its radius.
static const double kDrop = 0.05, kRadius = 0.0015;

// A solid is made stiff enough that its own weight squashes it by no more than this.
static const double kSag = 0.05, kGravity = 9.81;

// Outside these sizes a mesh is probably not in metres.
static const double kMinSize = 0.005, kMaxSize = 3;

bool is_mesh_file(const char* path) {
  return source_is(path, ".obj") || source_is(path, ".stl") || source_is(path, ".msh");
}

//---------------------------------- reading -------------------------------------------------------

static void* copy_of(Arena* arena, const void* vector, size_t size, int* count) {
  const CompatVector items = compat_vector(vector, size);
  void* copy = arena_alloc(arena, (size_t)items.count, size);
  if (copy && items.count) memcpy(copy, items.data, size * (size_t)items.count);
  *count = copy ? items.count : 0;
  return copy;
}

static void copy_surface(const mjsMesh* read, Arena* arena, Mesh* mesh) {
  int numbers, corners, uvs, uv_corners;
  const float* vert = copy_of(arena, read->uservert, sizeof(float), &numbers);
  mesh->vert = ARENA_NEW(arena, double, numbers);
  mesh->elem = copy_of(arena, read->userface, sizeof(int), &corners);
  mesh->texcoord = copy_of(arena, read->usertexcoord, sizeof(float), &uvs);
  mesh->elemtexcoord = copy_of(arena, read->userfacetexcoord, sizeof(int), &uv_corners);
  if (arena->failed) return;
  mju_f2n(mesh->vert, vert, numbers);
  mesh->dim = 2;
  mesh->nvert = numbers / 3;
  mesh->nelem = corners / 3;
  mesh->ntexcoord = uvs / 2;
  if (uv_corners != corners || uvs == 0) mesh->elemtexcoord = NULL;

  // a face may have none
  for (int k = 0; k < corners && mesh->elemtexcoord; k++) {
    if (mesh->elemtexcoord[k] < 0 || mesh->elemtexcoord[k] >= uvs / 2) mesh->elemtexcoord[k] = 0;
  }
}

static bool read_surface(Source* source, Arena* arena, Mesh* mesh, Fault* fault) {
  char error[500] = "MuJoCo cannot read it";
  mjResource* resource = mju_openResource("", source->path, &source->vfs, error, sizeof(error));
  const char* type = source_is(source->path, ".obj") ? "model/obj" : "model/stl";
  mjSpec* spec =
      resource ? compat_decode(resource, type, &source->vfs, error, sizeof(error)) : NULL;
  mju_closeResource(resource);
  mjsElement* element = spec ? mjs_firstElement(spec, mjOBJ_MESH) : NULL;
  if (element) copy_surface(mjs_asMesh(element), arena, mesh);
  mj_deleteSpec(spec);
  return element || refuse(fault, "%s", *error ? error : "MuJoCo cannot read it");
}

static bool read_gmsh(Source* source, Arena* arena, Mesh* mesh, Fault* fault) {
  char error[500] = "";
  mjResource* resource = mju_openResource("", source->path, &source->vfs, error, sizeof(error));
  const void* bytes = NULL;
  const int size = resource ? mju_readResource(resource, &bytes) : -1;
  const bool good =
      size >= 0 ? gmsh_read(bytes, (size_t)size, arena, mesh, fault) : refuse(fault, "%s", error);
  mju_closeResource(resource);
  return good;
}

//---------------------------------- writing -------------------------------------------------------

static double radius_of(const Mesh* mesh) {
  double low[3], high[3];
  return kRadius * mesh_bounds(mesh, low, high);
}

static void write_indices(FILE* out, const char* attribute, const Mesh* mesh, const int* index) {
  fprintf(out, "\n          %s=\"", attribute);
  for (int k = 0; k < (mesh->dim + 1) * mesh->nelem; k++)
    fprintf(out, k % 24 ? " %d" : "\n            %d", index[k]);
  fputc('"', out);
}

static void write_flex(FILE* out, const Mesh* mesh, const char* name) {
  fprintf(out,
          "  <deformable>\n"
          "    <flex name=\"%s\" body=\"%s\" dim=\"%d\" radius=\"%.2g\" rgba=\".85 .4 .3 1\"\n"
          "          vertex=\"",
          name, name, mesh->dim, radius_of(mesh));
  for (int k = 0; k < 3 * mesh->nvert; k++)
    fprintf(out, k % 6 ? " %.9g" : "\n            %.9g", mesh->vert[k]);
  fputc('"', out);
  write_indices(out, "element", mesh, mesh->elem);
  if (mesh->elemtexcoord) {
    fputs("\n          texcoord=\"", out);
    for (int k = 0; k < 2 * mesh->ntexcoord; k++)
      fprintf(out, k % 8 ? " %.6g" : "\n            %.6g", mesh->texcoord[k]);
    fputc('"', out);
    write_indices(out, "elemtexcoord", mesh, mesh->elemtexcoord);
  }
  fputs(
      ">\n      <contact contype=\"0\" conaffinity=\"0\" friction=\"0.5\"/>\n    </flex>\n"
      "  </deformable>\n",
      out);
}

static void write_plugin(FILE* out, int dim, const char* name, double size) {
  const VbdMaterial* usual = material_card("", 0, 3);
  fprintf(out,
          "  <extension>\n    <plugin plugin=\"mjvbd.%s\">\n      <instance name=\"%s\">\n        ",
          dim == 2 ? "cloth" : "solid", name);
  if (dim == 2) {
    fputs("<config key=\"fabric\" value=\"cotton\"/>", out);
  } else {
    VbdMaterial material = *usual;
    material.modulus = fmax(usual->modulus, usual->density * kGravity * size / kSag);
    fprintf(out, "<config key=\"young\" value=\"%.2g\"/>", material_clamp(material, 3).modulus);
  }
  fputs("\n      </instance>\n    </plugin>\n  </extension>\n", out);
}

// The mesh keeps its own coordinates, and its carrier puts it above the middle of the floor.
static void write_scene(FILE* out, const Mesh* mesh, const char* name) {
  double low[3], high[3];
  const double size = mesh_bounds(mesh, low, high);
  fprintf(out, "<mujoco model=\"%s\">\n", name);
  write_plugin(out, mesh->dim, name, size);
  fprintf(out,
          "  <statistic center=\"0 0 %.3g\" extent=\"%.3g\"/>\n"
          "  <visual>\n    <headlight ambient=\".4 .4 .4\" diffuse=\".3 .3 .3\"/>\n  </visual>\n"
          "  <worldbody>\n"
          "    <light type=\"directional\" dir=\"-.3 .5 -1\" diffuse=\".5 .5 .5\"/>\n"
          "    <geom name=\"floor\" type=\"plane\" size=\"0 0 1\" friction=\"0.5\" "
          "rgba=\".6 .63 .67 1\"/>\n"
          "    <body name=\"%s\" pos=\"%.9g %.9g %.9g\">\n"
          "      <plugin instance=\"%s\"/>\n    </body>\n  </worldbody>\n",
          (high[2] - low[2]) / 2, size, name, 0 - (low[0] + high[0]) / 2,
          0 - (low[1] + high[1]) / 2, kDrop * size - low[2], name);
  write_flex(out, mesh, name);
  fputs("</mujoco>\n", out);
}

// The file's name, in characters that need no escape.
static void name_mesh(const char* path, char name[64]) {
  const char* start = strrchr(path, '/') + 1;
  snprintf(name, 64, "%.*s", (int)(strrchr(path, '.') - start), start);
  for (char* c = name; *c; c++) *c = isalnum((unsigned char)*c) ? *c : '_';
  if (!*name || !strcmp(name, "world")) snprintf(name, 64, "mesh");
}

static int report_repairs(FILE* report, const Repairs* repairs, const Crossings* crossings) {
  const struct {
    int count;
    const char *verb, *what;
  } lines[] = {{repairs->welded, "welded", "repeated vertices"},
               {repairs->degenerate, "dropped", "degenerate elements"},
               {repairs->repeated, "dropped", "repeated elements"},
               {repairs->flipped, "flipped", "inverted tetrahedra"},
               {repairs->unused, "dropped", "unused vertices"},
               {repairs->slivers, "removed", "slivers"},
               {crossings->found - crossings->after_nudging, "nudged apart", "crossings"},
               {crossings->after_nudging - crossings->left, "lifted pieces clear of", "crossings"}};
  int kinds = 0;
  for (size_t k = 0; k < sizeof(lines) / sizeof(*lines); k++) {
    if (lines[k].count)
      fprintf(report, "  %s %d %s\n", lines[k].verb, lines[k].count, lines[k].what);
    kinds += lines[k].count > 0;
  }
  if (crossings->left)
    fprintf(report,
            "  %d edges still pass through triangles, so it will be flagged as tangled; move those "
            "parts apart\n",
            crossings->left);
  return kinds + (crossings->left > 0);
}

static void report_slivers(FILE* report, const Mesh* mesh) {
  const int count = remesh_count_slivers(mesh);
  if (count)
    fprintf(report, "  %d slivers stay, since they give it its shape; %s would replace them\n",
            count, mesh->dim == 2 ? "--edge" : "--fill");
}

static char* describe(const Mesh* mesh, const char* name, FILE* report, Fault* fault) {
  double low[3], high[3];
  const double size = mesh_bounds(mesh, low, high);
  fprintf(report, "mesh '%s': %s with %d vertices and %d %s, %.3g x %.3g x %.3g m%s\n", name,
          mesh->dim == 2 ? "cloth" : "a solid", mesh->nvert, mesh->nelem,
          mesh->dim == 2 ? "triangles" : "tetrahedra", high[0] - low[0], high[1] - low[1],
          high[2] - low[2],
          size < kMinSize || size > kMaxSize ? "; if it is not in metres, give a scale" : "");
  char* xml = NULL;
  size_t length = 0;
  FILE* out = open_memstream(&xml, &length);
  if (!out) return refuse(fault, "out of memory"), NULL;
  write_scene(out, mesh, name);
  return xml_finish(out, &xml, fault);
}

// Fills or remeshes it, if the options say so.
static bool rebuild(Mesh* mesh, const mjvbdConvertOptions* options, Arena* arena, Fault* fault) {
  Repairs its_own = {0};
  if (options->fill)
    return mesh_fill(mesh, options, arena, fault) && repair_mesh(mesh, arena, &its_own, fault);
  if (options->edge == 0) return true;
  return mesh->dim == 2 ? remesh_cloth(mesh, options->edge, arena, fault)
                        : refuse(fault,
                                 "a solid is remeshed by filling it again; add --fill, in the "
                                 "Python package's command");
}

char* mesh_scene_make(Source* source, const mjvbdConvertOptions* options, FILE* report,
                      mjvbdConversion* result, Fault* fault) {
  Arena arena = {0};
  Mesh mesh = {0};
  Repairs repairs = {0};
  Crossings crossings = {0};
  char name[64], *xml = NULL;
  name_mesh(source->path, name);
  bool good =
      (source_is(source->path, ".msh") ? read_gmsh : read_surface)(source, &arena, &mesh, fault) &&
      (!arena.failed || refuse(fault, "out of memory"));
  if (good && options->scale != 0) mju_scl(mesh.vert, mesh.vert, options->scale, 3 * mesh.nvert);
  good = good && repair_mesh(&mesh, &arena, &repairs, fault);
  const Mesh read = mesh;
  if (good && rebuild(&mesh, options, &arena, fault) &&
      mesh_check_size(mesh.nvert, mesh.nelem, fault) &&
      untangle_mesh(&mesh, radius_of(&mesh), &arena, &crossings, fault)) {
    xml = describe(&mesh, name, report, fault);
    result->converted = 1;
    result->changes = report_repairs(report, &repairs, &crossings);
    if (options->fill || options->edge != 0) {
      result->changes++;
      fprintf(report, "  %s its %d vertices and %d elements, to a median edge of %.3g m\n",
              options->fill ? "filled" : "remeshed", read.nvert, read.nelem,
              mesh_median_edge(&mesh));
    } else {
      report_slivers(report, &mesh);
    }
  }
  arena_free(&arena);
  return xml;
}
