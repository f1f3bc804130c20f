#include "plugin/convert/source.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "plugin/convert/legacy.h"

enum { kMaxFileBytes = 1 << 30 };

// A binary STL file is a header, a count, and then facets of a normal, three corners and a spare.
enum { kStlHeader = 80, kStlFacets = 84, kStlFacet = 50, kStlPoint = 12 };

typedef struct {
  size_t size;
  char bytes[];  // and then at least kStlFacets zeros
} Content;

bool source_is(const char* path, const char* extension) {
  const char* dot = strrchr(path, '.');
  return dot && !strcasecmp(dot, extension);
}

bool source_folder(const char* path, char folder[PATH_MAX]) {
  char given[PATH_MAX];
  const char* slash = strrchr(path, '/');
  snprintf(given, sizeof(given), "%.*s.", slash ? (int)(slash + 1 - path) : 0, path);
  return realpath(given, folder);
}

//---------------------------------- normalising files ---------------------------------------------

// Takes out a byte order mark, and makes every line end as on Unix.
static void normalise_text(Content* content) {
  size_t kept = 0;
  for (size_t k = strncmp(content->bytes, "\xEF\xBB\xBF", 3) ? 0 : 3; k < content->size; k++) {
    const char c = content->bytes[k];
    if (c != '\r' || content->bytes[k + 1] != '\n') content->bytes[kept++] = c == '\r' ? '\n' : c;
  }
  content->bytes[content->size = kept] = 0;
}

// A program that wrote in its user's locale leaves "1,5", of which MuJoCo would read the 1.
static void normalise_decimals(char* text) {
  for (size_t length; *(text += strspn(text, " \t\n")); text += length) {
    length = strcspn(text, " \t\n");
    char* comma = memchr(text, ',', length);
    if (comma && comma + 1 + strspn(comma + 1, "0123456789eE+-\r") == text + length &&
        text + strspn(text, "0123456789+-") == comma && isdigit((unsigned char)comma[1]))
      *comma = '.';
  }
}

// MuJoCo reads only the first object or group of an OBJ file, so they are made one.
static void merge_objects(char* text) {
  for (char* line = text; line; line = strchr(line, '\n')) {
    line += strspn(line, " \t\n");
    if ((*line == 'o' || *line == 'g') && isspace((unsigned char)line[1])) *line = '#';
  }
}

// MuJoCo reads only the binary form. It is shorter than the text, so it is written over it.
// Returns whether the file is whole.
static bool normalise_stl(Content* content) {
  uint32_t count = 0;
  if (content->size < kStlFacets) return false;
  memcpy(&count, content->bytes + kStlHeader, sizeof(count));
  if (content->size == kStlFacets + (size_t)count * kStlFacet) return true;
  if (!strcasestr(content->bytes, "endsolid")) return false;
  normalise_decimals(content->bytes);
  char* facets = calloc(content->size + kStlFacet, 1);
  size_t corners = 0;
  for (char* at = content->bytes; facets && (at = strstr(at, "vertex")); corners++) {
    float point[3];
    at += strlen("vertex");
    for (int k = 0; k < 3; k++) point[k] = strtof(at, &at);
    if ((corners / 3 + 1) * kStlFacet > content->size) break;
    memcpy(facets + corners / 3 * kStlFacet + (1 + corners % 3) * kStlPoint, point, kStlPoint);
  }
  if ((count = (uint32_t)(corners / 3))) {
    memcpy(content->bytes + kStlHeader, &count, sizeof(count));
    memcpy(content->bytes + kStlFacets, facets, (size_t)count * kStlFacet);
    content->size = kStlFacets + (size_t)count * kStlFacet;
  }
  free(facets);
  return true;
}

// The line after $MeshFormat has the version, and then 0 for text.
static bool is_text_msh(const Content* content) {
  const char* format = memmem(content->bytes, content->size < 20 ? content->size : 20, "Format", 6);
  const char* kind = format ? strchr(format, ' ') : NULL;
  return kind && kind[1] == '0';
}

// Frees the old content. Returns NULL if the upgrade fails.
static Content* upgrade_content(Source* source, Content* old) {
  char* text = upgrade_mjcf(&source->upgrade, old->bytes);
  Content* content = text ? calloc(1, sizeof(Content) + strlen(text) + kStlFacets) : NULL;
  if (content) memcpy(content->bytes, text, (content->size = strlen(text)) + 1);
  if (content && strstr(text, "mujoco.elasticity.")) legacy_register();
  free(text);
  free(old);
  return content;
}

static Content* normalise(Source* source, const char* path, Content* content) {
  // the objects of a model's own meshes stay as MuJoCo has always read them
  const bool input = !strcmp(path, source->path);
  if (source_is(path, ".obj") || (source_is(path, ".msh") && is_text_msh(content))) {
    normalise_text(content);
    normalise_decimals(content->bytes);
  }
  if (input && source_is(path, ".obj")) merge_objects(content->bytes);
  if (input && source_is(path, ".stl") && !normalise_stl(content))
    source->upgrade.failed = !refuse(&source->fault,
                                     "it is cut short, or is not STL: it has neither 'endsolid' "
                                     "nor as many facets as its header counts");
  return source_is(path, ".xml") ? upgrade_content(source, content) : content;
}

static bool check_size(const char* path, off_t size, Fault* fault) {
  return size <= kMaxFileBytes || refuse(fault, "'%.300s' has %.0f MiB, over the limit of %d MiB",
                                         path, ceil((double)size / (1 << 20)), kMaxFileBytes >> 20);
}

//---------------------------------- the provider --------------------------------------------------

static int on_open(mjResource* resource) {
  Source* source = (Source*)resource->provider;
  struct stat status, output;
  FILE* file = fopen(resource->name, "rb");
  Content* content = NULL;
  if (file && !fstat(fileno(file), &status) && S_ISREG(status.st_mode)) {
    source->upgrade.failed |= !check_size(resource->name, status.st_size, &source->fault);
    if (!source->upgrade.failed)
      content = calloc(1, sizeof(Content) + (size_t)status.st_size + kStlFacets);
  }
  if (content) {
    content->size = fread(content->bytes, 1, (size_t)status.st_size, file);
    source->read_output |= source->output && !stat(source->output, &output) &&
                           output.st_dev == status.st_dev && output.st_ino == status.st_ino;
    content = normalise(source, resource->name, content);
  }
  if (file) fclose(file);
  resource->data = content;
  return content != NULL;
}

static int on_read(mjResource* resource, const void** buffer) {
  const Content* content = resource->data;
  *buffer = content->bytes;
  return (int)content->size;
}

static void on_close(mjResource* resource) {
  free(resource->data);
  resource->data = NULL;
}

static int on_mount(mjResource* resource) {
  (void)resource;
  return 1;
}

bool source_open(Source* source, const char* input, const char* output, FILE* report,
                 Fault* fault) {
  *source =
      (Source){.provider = {.open = on_open, .read = on_read, .close = on_close, .mount = on_mount},
               .output = output,
               .upgrade = {.folder = source->folder, .report = report, .fault = &source->fault}};
  struct stat status;
  char folder[PATH_MAX];
  const char* slash = strrchr(input, '/');
  if (stat(input, &status) || !source_folder(input, folder))
    return refuse(fault, "%s", strerror(errno));
  if (S_ISDIR(status.st_mode)) return refuse(fault, "%s", strerror(EISDIR));
  if (!check_size(input, status.st_size, fault)) return false;
  memcpy(source->folder, folder, sizeof(folder));
  if (snprintf(source->path, PATH_MAX, "%s/%s", folder[1] ? folder : "",
               slash ? slash + 1 : input) >= PATH_MAX)
    return refuse(fault, "%s", strerror(ENAMETOOLONG));

  // MuJoCo takes no mount at the root, so it is at the path's first part
  snprintf(folder, sizeof(folder), "%.*s", (int)strcspn(source->path + 1, "/") + 1, source->path);
  mj_defaultVFS(&source->vfs);
  mj_mountVFS(&source->vfs, folder, &source->provider);
  return true;
}

void source_close(Source* source) {
  mj_deleteVFS(&source->vfs);
  free(source->upgrade.overrides);
}
