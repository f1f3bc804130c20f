#include "cli/series.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/interrupt.h"
#include "cli/messages.h"

enum { kFramesPerSecond = 30 };

// VTK's numbers for a line, a triangle and a tetrahedron.
static const int kCellTypes[] = {[1] = 3, [2] = 5, [3] = 10};

// All deformables, as one grid.
typedef struct {
  size_t nvert, nelem, ncorner;
  double *pos, *vel, *strain, *stress;
  double *corner, *end, *type, *deformable;
} Frame;

static void add_deformable(Frame* frame, const mjModel* m, int id, const mjvbdDeformable* own) {
  const int* elem = m->flex_elem + m->flex_elemdataadr[own->flex];
  for (int e = 0; e < m->flex_elemnum[own->flex]; e++, frame->nelem++) {
    for (int k = 0; k <= own->dim; k++) frame->corner[frame->ncorner++] = own->first + *elem++;
    frame->end[frame->nelem] = (double)frame->ncorner;
    frame->type[frame->nelem] = kCellTypes[own->dim];
    frame->deformable[frame->nelem] = id;
  }
  frame->nvert += (size_t)own->nvert;
}

// The caller frees `pos`, which holds all of the arrays.
static bool read_frame(const mjModel* m, mjData* d, Frame* frame) {
  const size_t nvert = (size_t)m->nflexvert, nelem = (size_t)m->nflexelem;
  double* numbers = calloc(6 * nvert + 25 * nelem + 1, sizeof(double));
  *frame = (Frame){.pos = numbers};
  if (!numbers) return print_error("out of memory");
  frame->vel = numbers + 3 * nvert;
  frame->strain = frame->vel + 3 * nvert;
  frame->stress = frame->strain + 9 * nelem;
  frame->corner = frame->stress + 9 * nelem;
  frame->end = frame->corner + 4 * nelem;
  frame->type = frame->end + nelem;
  frame->deformable = frame->type + nelem;
  mjvbdDeformable own;
  for (int id = 0; !mjvbd_deformable(m, id, &own); id++) {
    if (mjvbd_get_vertices(m, d, id, NULL, 0, frame->pos + 3 * frame->nvert,
                           frame->vel + 3 * frame->nvert) ||
        mjvbd_get_stress(m, d, id, frame->strain + 9 * frame->nelem,
                         frame->stress + 9 * frame->nelem) < 0)
      return print_error("%s", mjvbd_error());
    add_deformable(frame, m, id, &own);
  }
  return true;
}

static void write_array(FILE* file, const char* name, const char* type, size_t width, size_t count,
                        const double* values) {
  fprintf(file, "<DataArray Name=\"%s\" type=\"%s\" NumberOfComponents=\"%zu\" format=\"ascii\">\n",
          name, type, width);
  for (size_t k = 0; k < width * count; k++)
    fprintf(file, k % 9 == 8 ? "%.8g\n" : "%.8g ", values[k]);
  fputs("\n</DataArray>\n", file);
}

static void write_frame(FILE* file, const Frame* f) {
  fprintf(file,
          "<VTKFile type=\"UnstructuredGrid\" version=\"0.1\" "
          "byte_order=\"LittleEndian\">\n<UnstructuredGrid>\n"
          "<Piece NumberOfPoints=\"%zu\" NumberOfCells=\"%zu\">\n<Points>\n",
          f->nvert, f->nelem);
  write_array(file, "position", "Float32", 3, f->nvert, f->pos);
  fputs("</Points>\n<Cells>\n", file);
  write_array(file, "connectivity", "Int32", 1, f->ncorner, f->corner);
  write_array(file, "offsets", "Int32", 1, f->nelem, f->end);
  write_array(file, "types", "UInt8", 1, f->nelem, f->type);
  fputs("</Cells>\n<PointData>\n", file);
  write_array(file, "velocity", "Float32", 3, f->nvert, f->vel);
  fputs("</PointData>\n<CellData>\n", file);
  write_array(file, "strain", "Float32", 9, f->nelem, f->strain);
  write_array(file, "stress", "Float32", 9, f->nelem, f->stress);
  write_array(file, "deformable", "Int32", 1, f->nelem, f->deformable);
  fputs("</CellData>\n</Piece>\n</UnstructuredGrid>\n</VTKFile>\n", file);
}

static void list_frame(FILE* list, const char* path, double time) {
  const char* slash = strrchr(path, '/');
  fprintf(list, "<DataSet timestep=\"%.9g\" file=\"", time);
  for (const char* c = slash ? slash + 1 : path; *c; c++)
    fprintf(list, strchr("&<>\"\t\n", *c) ? "&#%d;" : "%c", *c);
  fputs("\"/>\n", list);
}

bool series_open(Series* series, const char* path) {
  *series = (Series){0};
  if (!temp_file_open(&series->temporary, path)) return false;
  fputs("<VTKFile type=\"Collection\" version=\"0.1\">\n<Collection>\n", series->temporary.file);
  return true;
}

// A frame has a temporary name until the series is complete.
typedef struct {
  char final[PATH_MAX], temporary[PATH_MAX + 16];
} FramePath;

static FramePath path_of(const Series* series, int frame) {
  FramePath path;
  const char* list = series->temporary.path;
  snprintf(path.final, sizeof(path.final), "%.*s_%04d.vtu", (int)(strrchr(list, '.') - list), list,
           frame);
  snprintf(path.temporary, sizeof(path.temporary), "%s.%d", path.final, (int)getpid());
  return path;
}

void series_add(Series* series, const mjModel* m, mjData* d) {
  const int due = (int)((d->time + m->opt.timestep / 2) * kFramesPerSecond) + 1;
  if (series->due >= due || series->failed) return;
  series->due = due;
  const FramePath path = path_of(series, series->frames++);
  Frame frame;
  TempFile temporary;
  series->failed = !read_frame(m, d, &frame) || !temp_file_open(&temporary, path.temporary);
  if (!series->failed) {
    write_frame(temporary.file, &frame);
    list_frame(series->temporary.file, path.final, d->time);
    series->failed = !temp_file_finish(&temporary);
  }
  free(frame.pos);
}

bool series_finish(Series* series) {
  fputs("</Collection>\n</VTKFile>\n", series->temporary.file);
  bool good = !series->failed && !interrupt_is_pending();
  for (int k = 0; k < series->frames; k++) {
    const FramePath path = path_of(series, k);
    if (good && rename(path.temporary, path.final))
      good = print_error("cannot write '%s': %s", path.final, strerror(errno));
    if (!good) remove(path.temporary);
  }
  if (good) return temp_file_finish(&series->temporary);
  temp_file_discard(&series->temporary);
  return false;
}
