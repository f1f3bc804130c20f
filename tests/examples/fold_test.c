// The arm of models/fold.xml, under its controller.

#include "examples/fold_controller.h"
#include "tests/layers.h"

Test(fold, the_towel_ends_folded_in_half_and_uncrossed) {
  char error[1024];
  mjModel* m = mj_loadXML(SOURCE_DIR "/models/fold.xml", NULL, error, sizeof(error));
  cr_assert_not_null(m, "%s", error);
  Sim sim = {m, mj_makeData(m)};
  mj_resetDataKeyframe(m, sim.d, 0);
  mjcb_control = fold_controller;
  run(sim, FOLD_SECONDS);

  // the middle of the far hem lies on the near one, and the fold is half a towel from both
  EXPECT_NEAR(vertex(sim, 23 * 24 + 12).x, vertex(sim, 12).x, 0.04);
  EXPECT_NEAR(vertex(sim, 12 * 24 + 12).x - vertex(sim, 12).x, 0.15, 0.03);
  for (int v = 0; v < m->nflexvert; v++) cr_expect_lt(vertex(sim, v).z, 0.13);
  cr_expect(crossings(sim) == 0 && healthy(sim), "%s", last_warning);
  mj_deleteData(sim.d);
  mj_deleteModel(m);
}
