// What MuJoCo calls.

#ifndef MJVBD_PLUGIN_CALLBACKS_H_
#define MJVBD_PLUGIN_CALLBACKS_H_

#include "coupling/compat.h"

// Sets the capabilities and the callbacks of a plugin.
void callbacks_install(mjpPlugin* plugin);

#endif  // MJVBD_PLUGIN_CALLBACKS_H_
