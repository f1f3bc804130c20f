// Reads the <custom> entries named mjvbd/...

#ifndef MJVBD_PLUGIN_OPTIONS_H_
#define MJVBD_PLUGIN_OPTIONS_H_

#include "coupling/scene.h"
#include "plugin/fault.h"

// Cheap enough to call at every step, so that edits of numeric_data take effect.
bool options_read(const mjModel* m, Options* options, Fault* fault);

#endif  // MJVBD_PLUGIN_OPTIONS_H_
