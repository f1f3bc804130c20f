// With no room for pairs, sheets do pass through each other, and the meter must see it.

#include <string.h>

#include "tests/layers.h"

// A sheet falls on one that is pinned all over.
static Sim fall(const char* pose, double memory, const char* meter) {
  Sim sim =
      LOAD(.mesh = NET, .keys = text("pin=%s", sequence(0, 1, 25)),
           .world = text(
               "<body name='top' %s><flexcomp name='top' " NET " radius='.001' rigid='true'>"
               "<contact contype='0' conaffinity='0'/></flexcomp><plugin instance='free'/></body>",
               pose),
           .extra = text("<extension><plugin plugin='mjvbd.cloth'><instance name='free'/></plugin>"
                         "</extension><custom><numeric name='mjvbd/memory' data='%g'/><text "
                         "name='mjvbd/meter' data='%s'/></custom>",
                         memory, meter));
  run(sim, 0.2);
  return sim;
}

#define FLAT "pos='0 0 .03'"
#define TILTED "pos='0 0 .05' euler='15 0 10'"

enum { kLost = 1 << MJVBD_LOST };

Test(meter, sees_flat_layers_swap_although_they_never_intersect) {
  Sim sim = fall(FLAT, 0, "report");
  cr_expect_lt(vertex(sim, 12).z, -0.1);
  cr_expect_eq(stats_of(sim).swaps, 50);
  cr_expect_eq(stats_of(sim).peak_crossings, 0);
  cr_expect_eq(health_of(sim).flags, kLost | 1 << MJVBD_CROSSED);
  cr_expect_eq(health_of(sim).level, MJVBD_DEGRADED);
}

Test(meter, sees_rims_hook_although_no_vertex_changes_sides) {
  Sim sim =
      LOAD(.mesh = "type='direct' dim='2' point='-.1 0 0 .1 0 0 0 0 -.1' element='0 1 2'",
           .keys = "pin=0 1 2",
           .extra = text("<extension><plugin plugin='mjvbd.cloth'><instance "
                         "name='free'/></plugin></extension>%s",
                         numeric_option("memory", 0)),
           .world =
               "<body name='top' pos='0 0 .01'><flexcomp name='top' type='direct' dim='2' "
               "point='0 -.1 0 0 .1 0 0 0 .1' element='0 1 2' radius='.001' rigid='true'>"
               "<contact contype='0' conaffinity='0'/></flexcomp><plugin instance='free'/></body>");
  run(sim, 0.1);
  cr_expect_eq(stats_of(sim).swaps, 0);
  cr_expect_eq(stats_of(sim).peak_crossings, 2);
  cr_expect_eq(health_of(sim).flags, kLost | 1 << MJVBD_PASSED);
}

Test(meter, freezes_the_world_before_the_crossing_and_names_both) {
  Sim sim = fall(TILTED, 0, "invalid");
  cr_expect_eq(health_of(sim).level, MJVBD_INVALID);
  cr_expect_eq(health_of(sim).flags, kLost | 1 << MJVBD_PASSED);
  cr_expect_eq(crossings(sim), 0);
  cr_expect_gt(vertex(sim, 12).z, 0);
  cr_expect(strstr(last_warning, "'top'") && strstr(last_warning, "'soft'"), "%s", last_warning);
}

Test(meter, is_quiet_when_there_is_room_or_it_is_off) {
  for (int k = 0; k < 2; k++) {
    Sim sim = fall(k ? FLAT : TILTED, 100, "invalid");
    cr_expect(healthy(sim));
    cr_expect_eq(stats_of(sim).swaps + stats_of(sim).peak_crossings, 0);
    cr_expect_gt(vertex(sim, 12).z, 0);
  }
  Sim sim = fall(FLAT, 0, "off");
  cr_expect_eq(health_of(sim).flags, kLost);
  cr_expect_eq(stats_of(sim).swaps, 0);
}

Test(meter, sees_pins_drag_one_sheet_through_another_but_not_teleport_it) {
  for (int jump = 0; jump < 2; jump++) {
    Sim sim = LOAD(.mesh = NET, .keys = text("pin=%s", sequence(0, 1, 25)),
                   .body = "mocap='true' pos='.01 .005 .1001'", .world = twin(0, NET, ""));
    for (int step = 0; step < 30; step++) {
      mj_step(sim.m, sim.d);
      sim.d->mocap_pos[2] = jump ? -0.1 : sim.d->mocap_pos[2] - 0.007;
    }
    cr_expect_eq(health_of(sim).flags, jump ? 0 : 1U << MJVBD_PASSED);
  }
}
