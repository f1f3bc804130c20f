#include "coupling/period.h"

#include "coupling/exchange.h"
#include "coupling/health.h"
#include "coupling/loads.h"
#include "coupling/reach.h"

static void record(double* header, const VbdReport* report, double time) {
  header[kHeaderResidual] = report->residual;
  header[kHeaderPeakResidual] = mju_max(header[kHeaderPeakResidual], report->residual);
  header[kHeaderSubsteps] = report->substeps;
  header[kHeaderSweeps] = report->sweeps;
  header[kHeaderContacts] = report->contacts;
  header[kHeaderMissed] += report->outcome == kVbdMissed;
  header[kHeaderCrossings] = report->crossings;
  header[kHeaderPeakCrossings] = mju_max(header[kHeaderPeakCrossings], report->crossings);
  header[kHeaderSwaps] += report->swaps;
  if (report->lost) health_raise(header, kCauseLost, time);
  if (report->passed) {
    health_raise(header, report->outcome == kVbdPassed ? kCausePassed : kCauseCrossed, time);
  } else if (report->crossings) {
    health_raise(header, kCauseTangled, time);
  }
  if (report->squeezed) health_raise(header, kCauseSqueezed, time);
  if (report->outcome == kVbdMissed) health_raise(header, kCauseMissed, time);
  if (report->outcome == kVbdDiverged) health_raise(header, kCauseBlownUp, time);
  if (report->outcome == kVbdNoMemory) health_raise(header, kCauseMemory, time);
}

// MuJoCo's counts of warnings outlive mj_setState, so only a rise since the last period counts.
static bool mujoco_dropped(World* world, const mjData* d, bool fresh) {
  int before = fresh ? 0 : world->dropped;
  world->dropped = d->warning[mjWARN_CONTACTFULL].number + d->warning[mjWARN_CNSTRFULL].number;
  return world->dropped > before;
}

// Whether all that drives the deformables is a usable number. MuJoCo checks qpos only at the next
// step.
static bool inputs_are_finite(const mjModel* m, const mjData* d) {
  int nmocap = (int)m->nmocap, ngeom = (int)m->ngeom;
  return !mju_isBad(mju_L1(d->qpos, (int)m->nq) + mju_L1(d->qvel, (int)m->nv) +
                    mju_L1(d->mocap_pos, 3 * nmocap) + mju_L1(d->mocap_quat, 4 * nmocap) +
                    mju_L1(d->geom_xpos, 3 * ngeom) + mju_L1(d->geom_xmat, 9 * ngeom) +
                    mju_L1(m->geom_size, 3 * ngeom) + mju_L1(m->opt.gravity, 3) +
                    mju_L1(m->opt.wind, 3) + m->opt.density);
}

static void roll_back(const World* world, const Step* step) {
  mju_copy(step->state.header, world->saved, step->state.size);
  snapshot_restore(&world->stepper->end, step->m, step->d);
}

// Makes the attempt, again from its start for as long as it overflows a buffer.
static Attempt attempt_whole(World* world, const Step* step, Plan plan) {
  while (vbd_fit(world->solver, &step->options->solver)) {
    Attempt attempt = exchange_attempt(world, step, plan);
    if (attempt.report.outcome != kVbdOverflow) return attempt;
    world->overflows++;
    roll_back(world, step);
  }
  return (Attempt){.report.outcome = kVbdNoMemory};
}

static Plan plan_period(World* world, const Step* step) {
  double approach = 0;
  if (reach_find(world, step, 0)) {
    VbdExchange exchange = exchange_whole(world, step);
    approach = vbd_approach(world->solver, &exchange, &step->state.solver, world->near);
  }
  return schedule_plan(step->state.header, &step->options->rules, step->m->opt.timestep, approach);
}

// Refines the period while it trips, as far as the ladder allows.
static VbdReport run_period(World* world, const Step* step) {
  const Rules* rules = &step->options->rules;
  double* header = step->state.header;
  Plan plan = plan_period(world, step);
  mju_copy(world->saved, header, step->state.size);

  int rollbacks[kTripNone] = {0}, refinements = 0;
  Attempt attempt = attempt_whole(world, step, plan);
  Trip trip = schedule_judge(&attempt, plan, step->options);
  for (; trip != kTripNone && ladder_refines(refinements, plan.level, rules->finest);
       refinements++) {
    rollbacks[trip]++;
    roll_back(world, step);
    plan.level++;
    attempt = attempt_whole(world, step, plan);
    trip = schedule_judge(&attempt, plan, step->options);
  }

  for (int k = 0; k < kTripNone; k++) header[kHeaderRollbacks + k] += rollbacks[k];
  header[kHeaderRefined] += refinements > 0;
  Verdict verdict = {step->m->opt.timestep, plan.level, refinements > 0 || trip != kTripNone,
                     trip != kTripNone};
  if (!schedule_record(header, rules, plan, &attempt, verdict) && trip != kTripResidual) {
    health_raise(header, kCauseExhausted, step->d->time);
  }
  if (!vbd_fit(world->solver, &step->options->solver)) attempt.report.outcome = kVbdNoMemory;
  return attempt.report;
}

static VbdEmbedded begin_run(World* world, const Step* step) {
  vbd_clear_marks(world->solver);
  world->overflows = 0;
  VbdExchange exchange = exchange_whole(world, step);
  VbdEmbedded embedded = vbd_embedded(world->solver, &exchange, &step->state.solver);
  step->state.header[kHeaderEmbedded] = embedded.triangles;
  return embedded;
}

Findings period_advance(World* world, const mjModel* m, mjData* d, const Options* options,
                        const State* state) {
  const Step step = {m, d, options, *state, stepper_note_end(world->stepper, m, d)};
  double* header = state->header;
  bool fresh = header[kHeaderVersion] == 0;
  Findings findings = {0};
  loads_sense_delayed(m, d, state, d->time - m->opt.timestep);
  if (!inputs_are_finite(m, d)) {
    health_raise(header, kCauseInput, d->time);
    return findings;
  }
  world_follow(world, &step);
  colliders_gather(m, d, world->scene, &world->colliders);
  if (fresh) findings.embedded = begin_run(world, &step);
  findings.report = run_period(world, &step);
  if (mujoco_dropped(world, d, fresh)) health_raise(header, kCauseDropped, d->time);

  // frozen deformables leave the bodies as MuJoCo moved them
  if (findings.report.outcome > kVbdMissed) snapshot_restore(&world->stepper->end, m, d);

  // the solver writes only finite numbers, so any other came from the caller
  if (findings.report.outcome == kVbdDiverged && !isfinite(mju_sum(header, state->size))) {
    health_raise(header, kCauseInput, d->time);
  } else {
    record(header, &findings.report, d->time);
  }
  return findings;
}
