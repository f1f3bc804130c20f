// The sensor plugin mjvbd.health.

#ifndef MJVBD_PLUGIN_SENSOR_H_
#define MJVBD_PLUGIN_SENSOR_H_

#include "coupling/compat.h"

#define HEALTH_PLUGIN "mjvbd.health"

// Sets the capabilities and the callbacks of the plugin.
void sensor_install(mjpPlugin* plugin);

#endif  // MJVBD_PLUGIN_SENSOR_H_
