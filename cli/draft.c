#include "cli/draft.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/arguments.h"

static bool cannot_write(const char* path, int error) {
  return complain("cannot write '%s': %s", path, strerror(error));
}

bool draft_open(Draft* draft, const char* path) {
  struct stat status;
  if (!stat(path, &status) && S_ISDIR(status.st_mode)) return cannot_write(path, EISDIR);
  errno = ENAMETOOLONG;
  bool fits = snprintf(draft->name, PATH_MAX, "%s.%d", path, (int)getpid()) < PATH_MAX;
  draft->path = path;
  draft->file = fits ? fopen(draft->name, "wbx") : NULL;
  return draft->file || cannot_write(path, errno);
}

bool draft_finish(Draft* draft) {
  bool written = !ferror(draft->file);
  written &= !fclose(draft->file);
  if (written && !rename(draft->name, draft->path)) return true;
  cannot_write(draft->path, errno);
  remove(draft->name);
  return false;
}

void draft_discard(Draft* draft) {
  fclose(draft->file);
  remove(draft->name);
}
