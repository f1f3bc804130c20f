// A PNG of the scene, drawn by MuJoCo's renderer through EGL, which needs no display.

#include "cli/arguments.h"
#include "cli/output.h"

#ifdef MJVBD_PICTURES

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <png.h>
#include <stdlib.h>

enum { kMostDevices = 16, kSpareGeoms = 1000 };

static bool open_display(EGLDisplay display) {
  const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT,
                           EGL_NONE};
  EGLConfig config;
  EGLint count = 0;
  if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API) ||
      !eglChooseConfig(display, wanted, &config, 1, &count) || count == 0) {
    return false;
  }
  EGLContext context = eglCreateContext(display, config, EGL_NO_CONTEXT, NULL);
  return context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context);
}

// Makes a context current on the first device that can; the last is usually Mesa's software one.
bool picture_check(void) {
  if (eglGetCurrentContext()) return true;
  PFNEGLQUERYDEVICESEXTPROC list =
      (PFNEGLQUERYDEVICESEXTPROC)eglGetProcAddress("eglQueryDevicesEXT");
  EGLDeviceEXT devices[kMostDevices];
  EGLint count = 0;
  if (list) list(kMostDevices, devices, &count);
  for (int k = 0; k < count; k++) {
    if (open_display(eglGetPlatformDisplay(EGL_PLATFORM_DEVICE_EXT, devices[k], NULL))) return true;
  }
  return complain(
      "cannot draw: EGL has no OpenGL device; install Mesa (libegl-mesa0 and libgl1-mesa-dri), or "
      "write an .obj file");
}

// The model's first camera, or else a view of the deformables where they are now.
static mjvCamera choose_camera(const mjModel* m, const mjData* d) {
  mjvCamera camera;
  mjv_defaultFreeCamera(m, &camera);
  if (m->ncam > 0) {
    camera.type = mjCAMERA_FIXED;
    camera.fixedcamid = 0;
  } else if (m->nflexvert > 0) {
    double diagonal[3];
    for (int k = 0; k < 3; k++) {
      double low = d->flexvert_xpos[k], high = low;
      for (mjtSize v = 0; v < m->nflexvert; v++) {
        low = mju_min(low, d->flexvert_xpos[3 * v + k]);
        high = mju_max(high, d->flexvert_xpos[3 * v + k]);
      }
      camera.lookat[k] = (low + high) / 2;
      diagonal[k] = high - low;
    }
    camera.distance = 1.8 * mju_norm3(diagonal);
  }
  return camera;
}

static void draw(const mjModel* m, mjData* d, mjrRect frame, unsigned char* pixels) {
  mjvCamera camera = choose_camera(m, d);
  mjvOption option;
  mjvScene scene;
  mjrContext context;
  mjv_defaultOption(&option);
  mjv_defaultScene(&scene);
  mjr_defaultContext(&context);
  option.flags[mjVIS_FLEXEDGE] = 0;
  mjv_makeScene(m, &scene, (int)(m->ngeom + m->nsite + m->nwrap) + kSpareGeoms);
  mjr_makeContext(m, &context, mjFONTSCALE_100);
  mjr_setBuffer(mjFB_OFFSCREEN, &context);
  mjv_updateScene(m, d, &option, NULL, &camera, mjCAT_ALL, &scene);
  mjr_render(frame, &scene, &context);
  mjr_readPixels(pixels, NULL, frame, &context);
  mjr_freeContext(&context);
  mjv_freeScene(&scene);
}

bool picture_write(FILE* file, const mjModel* m, mjData* d) {
  mjrRect frame = {0, 0, m->vis.global.offwidth, m->vis.global.offheight};
  if (!picture_check()) return false;
  unsigned char* pixels = calloc((size_t)frame.width * (size_t)frame.height, 3);
  if (!pixels) return complain("out of memory for a %d x %d picture", frame.width, frame.height);
  draw(m, d, frame, pixels);

  // OpenGL's rows run upwards
  png_image image = {.version = PNG_IMAGE_VERSION,
                     .width = (png_uint_32)frame.width,
                     .height = (png_uint_32)frame.height,
                     .format = PNG_FORMAT_RGB};
  bool written = png_image_write_to_stdio(&image, file, 0, pixels, -3 * frame.width, NULL);
  free(pixels);
  return written || complain("cannot write the picture: %s", image.message);
}

#else

bool picture_check(void) {
  return complain("this build cannot draw; install libegl-dev and libpng-dev and build it again");
}

bool picture_write(FILE* file, const mjModel* m, mjData* d) {
  (void)file;
  (void)m;
  (void)d;
  return picture_check();
}

#endif
