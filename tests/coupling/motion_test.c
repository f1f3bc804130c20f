// Geoms and carriers that move.

#include <string.h>

#include "tests/support.h"

#define TRAY "<body mocap='true'><geom type='box' size='.3 .3 .01' pos='0 0 -.011'/></body>"

static double smooth(double t) {
  return t * t * (3 - 2 * t);
}

Test(motion, a_mocap_tray_carries_and_turns_its_cloth) {
  Sim sim = LOAD(.world = TRAY);
  run(sim, 0.05);
  for (int k = 1; k <= 500; k++) {
    sim.d->mocap_pos[1] = 0.3 * smooth(k / 500.0);
    mju_axisAngle2Quat(sim.d->mocap_quat, (double[]){0, 0, 1}, M_PI / 2 * smooth(k / 500.0));
    mj_step(sim.m, sim.d);
  }
  run(sim, 0.05);
  EXPECT_NEAR(d3_norm(d3_sub(vertex(sim, 0), (D3){0.07, 0.23, 0})), 0, 1e-4);
}

Test(motion, a_tray_that_teleports_leaves_its_cloth_at_rest) {
  Sim sim = LOAD(.world = TRAY);
  run(sim, 0.05);
  sim.d->mocap_pos[2] = 1;
  run(sim, 0.01);
  EXPECT_NEAR(mean_vertex(sim).z, 0, 0.001);

  // the same jump is a blow when the limit is raised
  sim = LOAD(.world = TRAY, .extra = numeric_option("teleport", 1000));
  run(sim, 0.05);
  sim.d->mocap_pos[2] = 1;
  run(sim, 0.002);
  EXPECT_NEAR(mean_vertex(sim).z, 1, 0.002);
}

Test(motion, a_conveyor_brings_cloth_to_its_speed) {
  Sim sim =
      LOAD(.world = "<geom type='box' size='1 1 .01' pos='0 0 -.011' surfacevel='.3 0 0 0 0 0'/>");
  run(sim, 0.2);
  double before = mean_vertex(sim).x;
  run(sim, 0.1);
  EXPECT_NEAR(mean_vertex(sim).x - before, 0.03, 1e-5);
}

Test(motion, a_moving_body_pushes_cloth_under_every_integrator) {
  for (int integrator = 0; integrator < 4 + (mj_version() >= 4000000); integrator++) {
    Sim sim = LOAD(.world =
                       "<body gravcomp='1' pos='0 0 -.02'><joint type='slide'/>"
                       "<geom type='box' size='.2 .2 .01'/></body>");
    sim.m->opt.integrator = integrator;
    sim.d->qvel[0] = 0.5;
    run(sim, 0.2);
    EXPECT_NEAR(lowest(sim), sim.d->geom_xpos[2] + 0.011, 1e-6);

    // the plate has taken the sheet along, and the sheet's weight has slowed both
    double plate = sim.m->body_mass[1], sheet = 0.2 * 0.14 * 0.14;
    EXPECT_NEAR((plate + sheet) * sim.d->qvel[0], plate * 0.5 - sheet * GRAVITY * 0.2, 1e-5);
  }
}

Test(motion, pins_ride_on_a_chain_of_every_kind_of_joint) {
  const char* xml = setup_xml((Setup){
      .keys = "pin=0 7",
      .body = "pos='.1 0 0' euler='5 10 20'",
      .option = WEIGHTLESS,
      .inside =
          "<joint type='slide' axis='1 2 0' ref='.3'/><joint pos='.1 .2 0' axis='0 1 1' ref='20'/>"
          "<joint type='ball' pos='0 .1 .1'/><geom size='.1' contype='0' conaffinity='0'/>",
      .world = "<body pos='0 1 1'><freejoint/><geom size='.1' contype='0' conaffinity='0'/>"});
  int open = (int)(strstr(xml, "</worldbody>") - xml);
  Sim sim = load_xml(text("%.*s</body>%s", open, xml, xml + open));
  for (int k = 0; k < sim.m->nv; k++) sim.d->qvel[k] = 1 - 0.2 * k;
  run(sim, 0.3);
  D3 pinned = vertex(sim, 7);
  cr_expect_lt(mjvbd_peak_strain(sim.m, sim.d), 0.01);
  mj_flex(sim.m, sim.d);
  EXPECT_NEAR(d3_norm(d3_sub(pinned, vertex(sim, 7))), 0, 1e-12);
}

Test(motion, pinned_cloth_goes_along_when_its_carrier_teleports) {
  Sim sim = LOAD(.keys = "pin=0 7", .body = "mocap='true'"), still = another(sim);
  run(sim, 0.1);
  sim.d->mocap_pos[0] = 5;
  run(sim, 0.02);
  run(still, 0.12);
  EXPECT_NEAR(d3_norm(d3_sub(d3_sub(vertex(sim, 60), vertex(still, 60)), (D3){5, 0, 0})), 0, 1e-5);
}
