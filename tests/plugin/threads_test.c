#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support.h"

static Sim drape(int threads) {
  return LOAD(.mesh = "type='grid' dim='2' count='40 40 1' spacing='.008 .008 .008'",
              .body = "pos='0 0 .055'", .world = "<geom size='.05'/>",
              .extra = numeric_option("threads", threads));
}

static void* run_on_thread(void* sim) {
  run(*(Sim*)sim, 0.06);
  return NULL;
}

Test(threads, several_mjdata_step_at_once_with_the_same_bits) {
  Sim serial = drape(1), shared = drape(2);
  Sim sims[3] = {shared, another(shared), another(shared)};
  pthread_t threads[3];
  for (int k = 0; k < 3; k++)
    cr_assert(!pthread_create(threads + k, NULL, run_on_thread, sims + k));
  run_on_thread(&serial);
  for (int k = 0; k < 3; k++) {
    pthread_join(threads[k], NULL);
    cr_expect(same_state(serial, sims[k]));
  }
  cr_expect_gt(stats_of(serial).contacts, 0);
}

Test(threads, both_sides_of_a_fork_keep_working) {
  Sim serial = drape(1), threaded = drape(3);
  run(serial, 0.06);
  run(threaded, 0.03);
  pid_t child = fork();
  run(threaded, 0.03);
  bool same = same_state(serial, threaded);
  if (child == 0) _exit(!same);
  int status = -1;
  waitpid(child, &status, 0);
  cr_expect(same);
  cr_expect_eq(status, 0);
}
