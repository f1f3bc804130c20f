// What a step would cost a GPU, counted on the emulated device, and estimates from those counts.
// Usage: mjvbd_gpu_cost MODELS device|host, with tests/emulator on the library path. `device` needs
// MJVBD_EMULATOR_COUNTS.

#include <dlfcn.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bench/scenes.h"
#include "tests/emulator/emulator.h"
#include "vbd/device/launch.h"

// An H100 SXM, by its data sheet. The times after that are assumptions.
enum { kProcessors = 132, kServeWarps = 8, kGoalWorlds = 1024 };
static const double kClock = 1.7e9, kBandwidth = 3.35e12, kAccessesPerCycle = 32;
static const double kCyclesPerAccess = 30, kMissRate = 0.25;
static const double kStageTime = 0.1e-6, kBarrierTime = 1.5e-6, kLaunchTime = 2.5e-6;

static Emulator* emulator;

static mjSpec* parse(const char* folder, const char* name) {
  char path[4096], error[1024];
  snprintf(path, sizeof(path), "%s/%s.xml", folder, name);
  mjSpec* spec = mj_parseXML(path, NULL, error, sizeof(error));
  require(spec, error);
  return spec;
}

static mjModel* compile(mjSpec* spec) {
  mjModel* m = mj_compile(spec, NULL);
  require(m, mjs_getError(spec));
  mj_deleteSpec(spec);
  return m;
}

// A batch on the device whose worlds have taken `steps`, most of them on the CPU.
static mjvbdBatch* warmed_batch(const mjModel* m, int nworld, int steps) {
  char error[1024];
  require(m, "a model did not load");
  const mjvbdBatchOptions options = {.nthread = 1, .backend = MJVBD_BACKEND_CUDA};
  mjvbdBatch* batch = mjvbd_batch_make(m, nworld, &options, error, sizeof(error));
  require(batch, error);
  mjData* d = mj_makeData(m);
  mjtNum* state = malloc(sizeof(mjtNum) * (size_t)mj_stateSize(m, mjSTATE_INTEGRATION));
  require(state, "out of memory");
  mj_resetDataKeyframe(m, d, 0);
  for (int step = 0; step < steps - 2; step++) mj_step(m, d);
  mj_getState(m, d, state, mjSTATE_INTEGRATION);
  for (int w = 0; w < nworld; w++) mjvbd_batch_set_state(batch, &w, 1, state, mjSTATE_INTEGRATION);
  require(!mjvbd_batch_step(batch, NULL, 2), mjvbd_batch_error(batch));
  free(state);
  mj_deleteData(d);
  return batch;
}

//---------------------------------- the device ----------------------------------------------------

// Means over world-steps.
typedef struct {
  double stages, serial_stages, barriers, launches, waits;
  double accesses, bytes, path, inner_path, serial_path, reduction_path;
} Cost;

static Cost count_steps(mjModel* m, int nworld, int processors, int warming, int steps) {
  emulator->processors = processors;
  mjvbdBatch* batch = warmed_batch(m, nworld, warming);
  emulator->counts = (Counts){0};
  emulator->launches = emulator->waits = 0;
  require(!mjvbd_batch_step(batch, NULL, steps), mjvbd_batch_error(batch));
  mjvbd_batch_free(batch);
  mj_deleteModel(m);
  const Counts c = emulator->counts;
  const double each = 1.0 / (nworld * steps), halves = nworld > 1 ? 2 : 1;
  return (Cost){each * (double)c.stages,
                each * (double)c.serial_stages,
                each * (double)c.barriers,
                (double)emulator->launches / halves / steps,
                (double)emulator->waits / halves / steps,
                each * (double)(c.inner_accesses + c.serve_accesses),
                each * (double)c.global_bytes,
                each * (double)c.path,
                each * (double)c.inner_path,
                each * (double)c.serial_path,
                each * (double)c.reduction_path};
}

// Prints the three bounds on a step of `nworld` worlds, and the rate that the largest allows.
static void estimate(const char* name, Cost cost, int nworld) {
  const double inner_waves = ceil((double)nworld / (kProcessors * kInnerBlocks)),
               serve_waves = ceil((double)nworld / (kProcessors * kServeWarps));
  const double path = inner_waves * cost.inner_path + serve_waves * (cost.path - cost.inner_path);
  const double latency = path * kCyclesPerAccess / kClock + inner_waves * cost.stages * kStageTime +
                         cost.barriers * kBarrierTime + cost.launches * kLaunchTime;
  const double issue = nworld * cost.accesses / (kProcessors * kAccessesPerCycle * kClock);
  const double memory = nworld * cost.bytes * kMissRate / kBandwidth;
  const double step = fmax(latency, fmax(issue, memory));
  printf("| %s | %.2f | %.2f | %.2f | %.0f |\n", name, 1e3 * issue, 1e3 * memory, 1e3 * latency,
         nworld / step);
}

static void count_device(const char* models) {
  // five worlds on one multiprocessor get the teams that a thousand get on an H100
  const Cost small = count_steps(compile(parse(models, "bar")), 5, 1, 240, 4);
  const Cost shirt = count_steps(compile(parse(models, "shirt")), 1, kProcessors, 50, 2);
  const Cost held = count_steps(scene_garment(119), 1, kProcessors, 40, 2);
  const Cost costs[] = {small, shirt, held};
  const char* names[] = {"`bar`, one of 1,024", "`shirt`, lying", "14,161 vertices in a gripper"};
  puts(
      "| In one step of | Stages | With one thread at work | Path in those | Path in narrow "
      "reductions | "
      "Grid barriers and launches | Waits of the host |\n|---|---|---|---|---|---|---|");
  for (int k = 0; k < 3; k++) {
    const Cost c = costs[k];
    printf("| %s | %.0f | %.0f | %.0f %% | %.1f %% | %.0f | %.1f |\n", names[k], c.stages,
           c.serial_stages, 100 * c.serial_path / c.path, 100 * c.reduction_path / c.path,
           c.barriers + c.launches, c.waits);
  }
  printf(
      "\nEstimates for an H100, not measurements: %d multiprocessors at %.1f GHz, each issuing "
      "%.0f accesses a\n"
      "cycle; %.2f TB/s, reached by %.0f %% of global accesses; %.0f cycles for an access on the "
      "path,\n"
      "%.1f us for a stage, %.1f us for a grid barrier and %.1f us for a launch. The host is left "
      "out.\n\n",
      kProcessors, kClock / 1e9, kAccessesPerCycle, kBandwidth / 1e12, 100 * kMissRate,
      kCyclesPerAccess, 1e6 * kStageTime, 1e6 * kBarrierTime, 1e6 * kLaunchTime);
  puts(
      "| A step's bound, ms | Issue | Bandwidth | Latency | World-steps/s "
      "|\n|---|---|---|---|---|");
  for (int k = 0; k < 3; k++) estimate(names[k], costs[k], k ? 1 : kGoalWorlds);
}

//---------------------------------- the host ------------------------------------------------------

enum { kHostWorlds = 128, kHostSteps = 6 };

static mjModel* bodies_alone(mjSpec* spec) {
  for (mjsElement* flex; (flex = mjs_firstElement(spec, mjOBJ_FLEX));) mjs_delete(spec, flex);
  for (mjsElement* each = mjs_firstElement(spec, mjOBJ_BODY); each;
       each = mjs_nextElement(spec, each))
    mjs_asBody(each)->plugin.active = false;
  for (mjsElement* plugin; (plugin = mjs_firstElement(spec, mjOBJ_PLUGIN));)
    mjs_delete(spec, plugin);
  return compile(spec);
}

// Processor time for a world-step, s: the batch's, and that of as many mjData of the bodies alone.
// They take turns, so that the emulated device leaves both with cold caches.
static void time_host(mjvbdBatch* batch, const mjModel* bodies, int warming, double cpu[2]) {
  mjData* d[kHostWorlds];
  for (int w = 0; w < kHostWorlds; w++) {
    mj_resetDataKeyframe(bodies, d[w] = mj_makeData(bodies), 0);
    for (int step = 0; step < warming; step++) mj_step(bodies, d[w]);
  }
  for (int step = 0; step < kHostSteps; step++) {
    const double start = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    require(!mjvbd_batch_step(batch, NULL, 1), mjvbd_batch_error(batch));
    const double middle = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    for (int w = 0; w < kHostWorlds; w++) mj_step(bodies, d[w]);
    cpu[0] += (middle - start) / (kHostWorlds * kHostSteps);
    cpu[1] += (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - middle) / (kHostWorlds * kHostSteps);
  }
  for (int w = 0; w < kHostWorlds; w++) mj_deleteData(d[w]);
}

// The emulated device is another process, so its time is not counted.
static void count_host(const char* models, const char* name, int warming) {
  mjModel* m = compile(parse(models, name));
  emulator->allocations = 0;
  mjvbdBatch* batch = warmed_batch(m, kHostWorlds, warming);
  mjModel* bodies = bodies_alone(parse(models, name));
  double cpu[2] = {0};
  time_host(batch, bodies, warming, cpu);
  mj_deleteModel(bodies);
  emulator->waits = emulator->overlaps = 0;
  require(!mjvbd_batch_step(batch, NULL, kHostSteps), mjvbd_batch_error(batch));
  const Emulator slabs = *emulator;
  mjvbd_batch_free(batch);

  // without slabs, the driver sees the bytes that are in use
  double bytes[2];
  setenv("MJVBD_CUDA_SLABS", "off", 1);
  for (int k = 0; k < 2; k++) {
    batch = warmed_batch(m, k + 1, warming);
    bytes[k] = (double)emulator->bytes;
    mjvbd_batch_free(batch);
  }
  unsetenv("MJVBD_CUDA_SLABS");
  mj_deleteModel(m);
  printf("| `%s` | %ld | %.0f | %.0f %% | %.1f | %.1f |\n", name, slabs.allocations,
         (bytes[1] - bytes[0]) / 1e3, 100.0 * (double)slabs.overlaps / (double)slabs.waits,
         1e6 * cpu[1], 1e6 * (cpu[0] - cpu[1]));
}

int main(int argc, char** argv) {
  require(argc == 3, "Usage: mjvbd_gpu_cost MODELS device|host");
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  emulator = driver ? dlsym(driver, "emulator") : NULL;
  require(emulator, "the emulated driver is not on the library path");
  if (!strcmp(argv[2], "device")) {
    count_device(argv[1]);
    return EXIT_SUCCESS;
  }
  printf(
      "| %d worlds of | Allocations | KB for each | Waits that the other half covers | MuJoCo "
      "alone, us a step | The plugin's, us |\n"
      "|---|---|---|---|---|---|\n",
      kHostWorlds);
  count_host(argv[1], "bar", 240);
  count_host(argv[1], "fold", 20);
  count_host(argv[1], "grasp", 300);
  return EXIT_SUCCESS;
}
