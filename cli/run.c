#include "cli/run.h"

#include <math.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "cli/trace.h"

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void draw_progress(double done, double seconds) {
  static const char kFull[] = "##############################";
  const int width = (int)sizeof(kFull) - 1;
  fprintf(stderr, "\r[%-*.*s] %3.0f%%  %.2f of %g s", width, (int)(done * width), kFull, 100 * done,
          done * seconds, seconds);
}

static bool went_bad(const mjData* d) {
  return d->warning[mjWARN_BADQPOS].number || d->warning[mjWARN_BADQVEL].number ||
         d->warning[mjWARN_BADQACC].number;
}

static void measure_step(const mjModel* m, const mjData* d, Run* run, FILE* trace) {
  mjvbdStats before = run->stats;
  const mjvbdStats* stats = &run->stats;
  mjvbd_stats(m, d, &run->stats);
  mjvbd_health(m, d, &run->health);
  run->substeps += stats->substeps;
  run->sweeps += stats->sweeps;
  run->rigid_steps += stats->rigid_steps;
  run->exchange += stats->exchange;
  if (run->steps == 1 || stats->exchange < run->least_exchange)
    run->least_exchange = stats->exchange;
  if (stats->rung > run->peak_rung) run->peak_rung = stats->rung;
  run->peak_strain = fmax(run->peak_strain, mjvbd_peak_strain(m, d));
  run->unstable = went_bad(d);
  if (trace) trace_row(trace, d->time, &before, stats, run->health.level);
}

Run run_model(const mjModel* m, mjData* d, double seconds, FILE* trace) {
  const bool terminal = isatty(STDERR_FILENO);
  const double steps = ceil(seconds / m->opt.timestep - 1e-6);
  Run run = {.arena = (double)d->narena};
  if (trace) trace_header(trace);
  for (double drawn = 0;
       (double)run.steps < steps && !run.unstable && run.health.level != MJVBD_INVALID;) {
    double start = now();
    mj_step(m, d);
    run.wall_seconds += now() - start;
    run.steps++;

    measure_step(m, d, &run, trace);
    if (terminal && start - drawn > 0.1) {
      draw_progress((double)run.steps / steps, seconds);
      drawn = start;
    }
  }
  if (terminal) fputs("\r\033[K", stderr);

  // mj_step leaves the positions of the step's start
  mj_forward(m, d);
  mjvbd_stats(m, d, &run.stats);
  run.peak_strain = fmax(run.peak_strain, mjvbd_peak_strain(m, d));
  mjvbd_check(m, d, run.diagnosis, sizeof(run.diagnosis));
  run.seconds = (double)run.steps * m->opt.timestep;
  run.substeps /= fmax(1, (double)run.steps);
  run.sweeps /= fmax(1, (double)run.steps);
  run.rigid_steps /= fmax(1, (double)run.steps);
  run.exchange /= fmax(1, (double)run.steps);
  return run;
}
