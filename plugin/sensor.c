#include "plugin/sensor.h"

#include "plugin/mjvbd.h"

static int on_nstate(const mjModel* m, int instance) {
  (void)m;
  (void)instance;
  return 0;
}

// The level and the flags; three watermarks of each buffer; MuJoCo's three peaks.
static int on_nsensordata(const mjModel* m, int instance, int sensor) {
  (void)m;
  (void)instance;
  (void)sensor;
  return 2 + 3 * MJVBD_NUM_BUFFERS + 3;
}

static void on_compute(const mjModel* m, mjData* d, int instance, int capability) {
  (void)capability;
  mjvbdHealth health;
  mjvbd_health(m, d, &health);
  for (int id = 0; id < m->nsensor; id++) {
    if (m->sensor_plugin[id] != instance) continue;
    mjtNum* out = d->sensordata + m->sensor_adr[id];
    *out++ = health.level;
    *out++ = health.flags;
    for (int buffer = 0; buffer < MJVBD_NUM_BUFFERS; buffer++) {
      *out++ = health.watermark[buffer].capacity;
      *out++ = health.watermark[buffer].stored;
      *out++ = health.watermark[buffer].requested;
    }
    *out++ = health.mujoco_contacts;
    *out++ = health.mujoco_constraints;
    *out = health.mujoco_arena;
  }
}

void sensor_install(mjpPlugin* plugin) {
  plugin->capabilityflags = mjPLUGIN_SENSOR;
  plugin->needstage = mjSTAGE_POS;
  plugin->nstate = on_nstate;
  plugin->nsensordata = on_nsensordata;
  plugin->compute = on_compute;
}
