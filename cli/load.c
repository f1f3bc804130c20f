#include "cli/load.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

// MuJoCo's own plugins, such as its SDF shapes, lie near its library.
void load_bundled_plugins(void) {
  static const char* const kFolders[] = {"plugin", "../bin/mujoco_plugin"};
  Dl_info info;
  if (!dladdr(mj_versionString(), &info) || !strrchr(info.dli_fname, '/')) return;
  int length = (int)(strrchr(info.dli_fname, '/') - info.dli_fname);
  for (size_t k = 0; k < sizeof(kFolders) / sizeof(*kFolders); k++) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof(folder), "%.*s/%s", length, info.dli_fname, kFolders[k]);
    mj_loadAllPluginLibraries(folder, NULL);
  }
}

static mjSpec* read_converted(const char* path, const mjvbdConvertOptions* options, char* error,
                              int size) {
  mjvbdConversion conversion;
  if (mjvbd_convert_with(path, NULL, options, &conversion)) {
    snprintf(error, (size_t)size, "%s", mjvbd_error());
    return NULL;
  }
  fputs(conversion.report, stderr);
  mjSpec* spec = conversion.spec;
  conversion.spec = NULL;
  mjvbd_conversion_free(&conversion);
  return spec;
}

static mjModel* load_edited(const char* path, const Arguments* arguments, char* error, int size) {
  mjSpec* spec = arguments->convert ? read_converted(path, &arguments->conversion, error, size)
                                    : mj_parseXML(path, NULL, error, size);
  if (!spec) return NULL;

  // with --backend, the model's own choice must not keep it from compiling
  mjsElement* option = mjs_findElement(spec, mjOBJ_TEXT, "mjvbd/backend");
  if (option && arguments->batch.backend) mjs_setString(mjs_asText(option)->data, "cpu");
  mjModel* m = mj_compile(spec, NULL);
  if (!m) snprintf(error, (size_t)size, "%s", mjs_getError(spec));
  mj_deleteSpec(spec);
  return m;
}

// Why the file is no model, or NULL.
static const char* why_not_a_model(const char* path, bool convert) {
  struct stat status;
  if (stat(path, &status)) return strerror(errno);
  if (S_ISDIR(status.st_mode)) return strerror(EISDIR);
  static const char* const kMeshes[] = {".obj", ".stl", ".msh",  ".ply", ".vtk",
                                        ".vtu", ".vtp", ".gltf", ".glb"};
  for (size_t k = 0; k < sizeof(kMeshes) / sizeof(*kMeshes) && !convert; k++) {
    if (has_extension(path, kMeshes[k])) return "it is a mesh; add --convert";
  }
  return NULL;
}

mjModel* load_model(const char* path, const void* context, char* error, int size) {
  const Arguments* arguments = context;
  const char* reason = why_not_a_model(path, arguments->convert);
  snprintf(error, (size_t)size, "%s",
           reason ? reason
                  : "an MJB file opens only in the MuJoCo that saved it, with the plugin "
                    "libraries loaded in the same order (here, mjvbd first); run the XML instead");
  if (reason) return NULL;
  mjModel* m = has_extension(path, ".mjb") && !arguments->convert ? mj_loadModel(path, NULL)
               : arguments->convert || arguments->batch.backend
                   ? load_edited(path, arguments, error, size)
                   : mj_loadXML(path, NULL, error, size);
  if (!m || m->opt.timestep > 0) return m;
  snprintf(error, (size_t)size, "its timestep is %g; make it positive", m->opt.timestep);
  mj_deleteModel(m);
  return NULL;
}
