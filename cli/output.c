#include "cli/output.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/arguments.h"

static bool cannot_write(const char* path, int error) {
  return complain("cannot write '%s': %s", path, strerror(error));
}

// Opens a new file beside `path`, whose name it writes to `draft`.
static FILE* open_draft(const char* path, char draft[static PATH_MAX]) {
  errno = ENAMETOOLONG;
  bool fits = snprintf(draft, PATH_MAX, "%s.%d", path, (int)getpid()) < PATH_MAX;
  FILE* file = fits ? fopen(draft, "wbx") : NULL;
  if (!file) cannot_write(path, errno);
  return file;
}

bool output_check(const char* path) {
  struct stat status;
  if (!stat(path, &status) && S_ISDIR(status.st_mode)) return cannot_write(path, EISDIR);
  char draft[PATH_MAX];
  FILE* file = open_draft(path, draft);
  if (!file) return false;
  fclose(file);
  remove(draft);
  return !has_extension(path, ".png") || picture_check();
}

bool output_write(const char* path, const mjModel* m, mjData* d) {
  char draft[PATH_MAX];
  FILE* file = open_draft(path, draft);
  if (!file) return false;
  bool made = has_extension(path, ".png") ? picture_write(file, m, d) : obj_write(file, m, d);
  bool written = !ferror(file);
  written &= !fclose(file);
  if (made && written && !rename(draft, path)) return true;
  if (made) cannot_write(path, errno);
  remove(draft);
  return false;
}
