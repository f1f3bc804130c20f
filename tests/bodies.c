#include "tests/bodies.h"

#include <string.h>

const char* ball(double mass, double height) {
  return text(
      "<body name='ball' pos='.004 .003 %g'><freejoint/><geom size='.03' mass='%g'/></body>",
      height, mass);
}

Sim hammock(double mass, double height, const char* option, const char* extra) {
  return LOAD(.keys = "mass=.03;" HEM, .world = ball(mass, height), .option = option,
              .extra = extra);
}

static const char* finger(const char* name, int side) {
  return text(
      "<body pos='0 %g 0' gravcomp='1'><joint name='%s' type='slide' axis='0 %d 0' damping='40'/>"
      "<geom type='box' size='.015 .003 .015' mass='.02' friction='.5'/></body>",
      side * 0.006, name, -side);
}

Sim pinch(const char* option, const char* extra) {
  return LOAD(.keys = "mass=.03", .body = "pos='0 0 -.06' euler='90 0 0'",
              .option = text(WEIGHTLESS " %s", option),
              .world = text("<body gravcomp='1'><joint name='lift' type='slide'/>"
                            "<inertial pos='0 0 0' mass='.5' diaginertia='1 1 1'/>%s%s</body>",
                            finger("left", 1), finger("right", -1)),
              .extra = text("<equality><joint joint1='left' joint2='right'/></equality><actuator>"
                            "<motor joint='left'/><motor joint='right'/>"
                            "<position joint='lift' kp='2000' kv='50'/></actuator>%s",
                            extra));
}

void set_option(Sim sim, const char* name, double value) {
  int id = mj_name2id(sim.m, mjOBJ_NUMERIC, text("mjvbd/%s", name));
  cr_assert_geq(id, 0);
  sim.m->numeric_data[sim.m->numeric_adr[id]] = value;
}

int escalations(Sim sim) {
  mjvbdStats stats = stats_of(sim);
  int count = 0;
  for (int trip = 0; trip < MJVBD_OVERFLOW; trip++) count += stats.rollbacks[trip];
  return count;
}

bool same_motion(Sim a, Sim b) {
  mj_forward(a.m, a.d);
  mj_forward(b.m, b.d);
  return !memcmp(a.d->qpos, b.d->qpos, sizeof(mjtNum) * a.m->nq) &&
         !memcmp(a.d->qvel, b.d->qvel, sizeof(mjtNum) * a.m->nv) &&
         !memcmp(a.d->flexvert_xpos, b.d->flexvert_xpos, sizeof(mjtNum) * 3 * a.m->nflexvert);
}
