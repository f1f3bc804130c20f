// Folds a towel with the arm of models/fold.xml, and says how it went.

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "examples/fold_controller.h"
#include "plugin/mjvbd.h"

int main(int argc, char** argv) {
  char text[4096] = "usage: mjvbd_fold models/fold.xml";
  mjModel* m = argc == 2 ? mj_loadXML(argv[1], NULL, text, sizeof(text)) : NULL;
  if (!m || m->nu != 4 || m->nkey != 1) {
    fprintf(stderr, "%s\n", m ? "this is not the arm of models/fold.xml" : text);
    mj_deleteModel(m);
    return EXIT_FAILURE;
  }
  mjData* d = mj_makeData(m);
  mj_resetDataKeyframe(m, d, 0);
  mjcb_control = fold_controller;

  clock_t start = clock();
  while (d->time < FOLD_SECONDS) mj_step(m, d);
  double spent = (double)(clock() - start) / CLOCKS_PER_SEC;

  mjvbdStats stats;
  mjvbd_stats(m, d, &stats);
  mjvbdLevel level = mjvbd_check(m, d, text, sizeof(text));
  printf("real-time factor %.2f, %d refined periods, %d crossings, health %s\n", d->time / spent,
         stats.refined, stats.peak_crossings, text);
  mj_deleteData(d);
  mj_deleteModel(m);
  return level == MJVBD_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
