// Times batches: beside the same worlds stepped alone, on one thread beside two, and on a GPU
// beside the CPU. Usage: mjvbd_bench_worlds models/bar.xml [cpu|gpu|throughput|garment]

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bench/scenes.h"

enum { kPads = 64, kPadSide = 6, kStepsPerTurn = 2, kPadSteps = kStepsPerTurn * kPads };

typedef struct {
  double wall, cpu;      // s
  int healthy, refined;  // worlds
} Cost;

static mjvbdBatch* make_batch(const mjModel* m, int nworld, mjvbdBatchOptions options) {
  char error[1024];
  require(m, "a model did not load");
  mjvbdBatch* batch = mjvbd_batch_make(m, nworld, &options, error, sizeof(error));
  require(batch, error);
  return batch;
}

// Takes one step a call, as a policy in the loop would.
static Cost time_steps(mjvbdBatch* batch, int steps) {
  Cost cost = {-seconds_on(CLOCK_MONOTONIC), -seconds_on(CLOCK_PROCESS_CPUTIME_ID), 0, 0};
  for (int step = 0; step < steps; step++)
    require(!mjvbd_batch_step(batch, NULL, 1), mjvbd_batch_error(batch));
  cost.wall += seconds_on(CLOCK_MONOTONIC);
  cost.cpu += seconds_on(CLOCK_PROCESS_CPUTIME_ID);
  mjvbdBatchInfo info;
  mjvbd_batch_info(batch, &info);
  for (int w = 0; w < info.nworld; w++) {
    mjvbdHealth health;
    mjvbdStats stats;
    mjvbd_batch_get_health(batch, &w, 1, &health);
    mjvbd_batch_get_stats(batch, &w, 1, &stats);
    cost.healthy += health.level == MJVBD_OK;
    cost.refined += stats.refined > 0;
  }
  return cost;
}

//---------------------------------- on the CPU ----------------------------------------------------

static mjvbdBatch* make_pads(mjModel** pads, int threads, mjvbdClock clock) {
  mjvbdBatch* batch =
      make_batch(pads[0], kPads, (mjvbdBatchOptions){.nthread = threads, .clock = clock});
  for (int w = 0; w < kPads; w++)
    require(!mjvbd_batch_set_model(batch, w, pads[w]), mjvbd_batch_error(batch));
  mjvbd_batch_reset(batch, NULL, 0, 0);
  return batch;
}

// The first step, which builds the solver, is not timed, as making a batch is not.
static double time_alone(const mjModel* m) {
  mjData* d = mj_makeData(m);
  mj_step(m, d);
  mj_resetDataKeyframe(m, d, 0);
  double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  for (int step = 0; step < kPadSteps; step++) mj_step(m, d);
  double cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
  mj_deleteData(d);
  return cpu;
}

// The runs take turns, so that a change in the machine's speed falls on all alike.
static void on_cpu(void) {
  enum { kOne, kShared, kTwo, kBatches };
  mjModel* pads[kPads];
  for (int w = 0; w < kPads; w++) require((pads[w] = scene_pad(w, kPadSide)), "a pad did not load");
  mjvbdBatch* batch[kBatches] = {make_pads(pads, 1, MJVBD_CLOCK_WORLD),
                                 make_pads(pads, 1, MJVBD_CLOCK_SHARED),
                                 make_pads(pads, 2, MJVBD_CLOCK_WORLD)};
  Cost cost[kBatches] = {0};
  double alone = 0;
  for (int w = 0; w < kPads; w++) {
    alone += time_alone(pads[w]);
    for (int k = 0; k < kBatches; k++) {
      Cost turn = time_steps(batch[k], kStepsPerTurn);
      cost[k] =
          (Cost){cost[k].wall + turn.wall, cost[k].cpu + turn.cpu, turn.healthy, turn.refined};
    }
  }
  printf("%d random boxes on pads, %d steps; %d ran a step again, %d are healthy\n", kPads,
         kPadSteps, cost[kOne].refined, cost[kOne].healthy);
  printf("  processor time over that of the worlds alone (%.2f s)\n", alone);
  printf("    one thread    %.2f\n    two threads   %.2f\n    shared clock  %.2f\n",
         cost[kOne].cpu / alone, cost[kTwo].cpu / alone, cost[kShared].cpu / alone);
  printf("  speed of two threads over one  %.2f\n", cost[kOne].wall / cost[kTwo].wall);
  for (int k = 0; k < kBatches; k++) mjvbd_batch_free(batch[k]);
  for (int w = 0; w < kPads; w++) mj_deleteModel(pads[w]);
}

//---------------------------------- on a GPU ------------------------------------------------------

// Steps are timed after as many again, in which the buffers grow.
static void compare(const char* name, const mjModel* m, int nworld, int steps) {
  Cost cost[2];
  mjvbdBatchInfo info;
  for (int gpu = 0; gpu < 2; gpu++) {
    mjvbdBatch* batch = make_batch(
        m, nworld, (mjvbdBatchOptions){.backend = gpu ? MJVBD_BACKEND_CUDA : MJVBD_BACKEND_CPU});
    mjvbd_batch_reset(batch, NULL, 0, m->nkey ? 0 : -1);
    mjvbd_batch_info(batch, &info);
    time_steps(batch, steps);
    cost[gpu] = time_steps(batch, steps);
    mjvbd_batch_free(batch);
  }
  printf("%s: %d x %d vertices, %d healthy, on %s\n", name, nworld, info.nvert, cost[1].healthy,
         info.device);
  printf("  %.3g ms a step, %.0f world-steps/s; %.2f times the CPU with %d threads\n",
         1e3 * cost[1].wall / steps, (double)nworld * steps / cost[1].wall,
         cost[0].wall / cost[1].wall, info.nthread);
  fflush(stdout);
}

// Returns false if there is none.
static bool on_gpu(const char* path, bool throughput, bool garment) {
  char error[1024];
  mjModel* bar = mj_loadXML(path, NULL, error, sizeof(error));
  require(bar, error);
  mjvbdBatch* probe = mjvbd_batch_make(bar, 1, &(mjvbdBatchOptions){.backend = MJVBD_BACKEND_CUDA},
                                       error, sizeof(error));
  if (!probe) {
    printf("No GPU was timed. %s\n", error);
    mj_deleteModel(bar);
    return false;
  }
  mjvbd_batch_free(probe);
  const int worlds[] = {1024, 1, 4, 16, 64, 256, 4096}, sides[] = {119, 317};
  for (size_t k = 0; throughput && k < sizeof(worlds) / sizeof(*worlds); k++)
    compare("sheets over a bar", bar, worlds[k], 200);
  for (int k = 0; garment && k < 2; k++) {
    mjModel* tube = scene_garment(sides[k]);
    compare("a garment in a gripper", tube, 1, k ? 3 : 40);
    mj_deleteModel(tube);
  }
  mj_deleteModel(bar);
  return true;
}

int main(int argc, char** argv) {
  const char* part = argc == 3 ? argv[2] : "";
  const bool cpu = argc == 2 || !strcmp(part, "cpu"), gpu = argc == 2 || !strcmp(part, "gpu"),
             throughput = gpu || !strcmp(part, "throughput"),
             garment = gpu || !strcmp(part, "garment");
  require(cpu || throughput || garment,
          "Usage: mjvbd_bench_worlds models/bar.xml [cpu|gpu|throughput|garment]");
  if (cpu) on_cpu();
  return !(throughput || garment) || on_gpu(argv[1], throughput, garment) || cpu ? EXIT_SUCCESS
                                                                                 : EXIT_FAILURE;
}
