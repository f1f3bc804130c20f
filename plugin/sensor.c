#include "plugin/sensor.h"

#include "plugin/mjvbd.h"

static int on_nstate(const mjModel* m, int instance) {
  (void)m;
  (void)instance;
  return 0;
}

// The level and the flags.
static int on_nsensordata(const mjModel* m, int instance, int sensor) {
  (void)m;
  (void)instance;
  (void)sensor;
  return 2;
}

static void on_compute(const mjModel* m, mjData* d, int instance, int capability) {
  (void)capability;
  mjvbdHealth health;
  mjvbd_health(m, d, &health);
  for (int id = 0; id < m->nsensor; id++) {
    if (m->sensor_plugin[id] != instance) continue;
    d->sensordata[m->sensor_adr[id]] = health.level;
    d->sensordata[m->sensor_adr[id] + 1] = health.flags;
  }
}

void sensor_install(mjpPlugin* plugin) {
  plugin->capabilityflags = mjPLUGIN_SENSOR;
  plugin->needstage = mjSTAGE_POS;
  plugin->nstate = on_nstate;
  plugin->nsensordata = on_nsensordata;
  plugin->compute = on_compute;
}
