#include "coupling/exchange.h"

#include <string.h>

#include "coupling/loads.h"
#include "coupling/poses.h"
#include "coupling/reach.h"
#include "vbd/dvec.h"

// The strong mode repeats an exchange until its drift is this fraction of what the clock aims for.
static const double kSettled = 0.02;
enum { kMostIterations = 5 };

// Drift is measured against no thinner a contact distance than this, m.
static const double kThinnest = 2e-4;

// One of the equal parts of a period.
typedef struct {
  Plan plan;
  int index, count;
  bool linked;  // some body is
  bool nested;  // MuJoCo steps again
} Part;

static VbdExchange exchange_of(World* world, const Step* step, const VbdMotion* motion,
                               const Links* links) {
  const mjModel* m = step->m;
  Colliders* colliders = &world->colliders;
  for (int c = 0; c < world->scene->ncarrier; c++) {
    const Carrier* carrier = world->scene->carrier + c;
    world->part[c] = (VbdPart){carrier->material, motion[carrier->body], carrier->start,
                               links && carrier->rest.tied ? links->of_body[carrier->body] : NULL};
  }
  for (int k = 0; k < colliders->count; k++) {
    int body = m->geom_bodyid[colliders->collider[k].key - 1];
    colliders->collider[k].motion = collider_motion(colliders, k, motion + body);
    colliders->collider[k].link = links ? links->of_body[body] : NULL;
  }
  VbdExchange exchange = {.duration = m->opt.timestep,
                          .air_density = m->opt.density,
                          .part = world->part,
                          .ncollider = colliders->count,
                          .collider = colliders->collider,
                          .touch = colliders->touch,
                          .meet = colliders->meet,
                          .rigid = links ? &links->rigid : NULL,
                          .options = step->options->solver};
  if (!(m->opt.disableflags & mjDSBL_GRAVITY)) mju_copy3(exchange.gravity, m->opt.gravity);
  mju_copy3(exchange.wind, m->opt.wind);
  return exchange;
}

VbdExchange exchange_whole(World* world, const Step* step) {
  return exchange_of(world, step, world->period, NULL);
}

static void add_report(VbdReport* sum, const VbdReport* part) {
  if (!sum->crossings && !sum->swaps) memcpy(sum->crossed, part->crossed, sizeof(sum->crossed));
  sum->outcome = mjMAX(sum->outcome, part->outcome);
  sum->residual = d_max(sum->residual, part->residual);
  sum->substeps += part->substeps;
  sum->sweeps += part->sweeps;
  sum->contacts = part->contacts;
  sum->squeezed |= part->squeezed;
  sum->lost |= part->lost;
  sum->crossings = mjMAX(sum->crossings, part->crossings);
  sum->swaps += part->swaps;
  sum->passed |= part->passed;
  sum->drift = d_max(sum->drift, part->drift);
  sum->work += part->work;
}

// Takes MuJoCo's step, or the one that it took, and writes the bodies' motion.
static bool predict(World* world, const Step* step, Part part) {
  const mjModel* m = step->m;
  memcpy(world->motion, world->period, sizeof(VbdMotion) * (size_t)m->nbody);
  if (!part.nested) return true;
  stepper_step(world->stepper, m, step->d, m->opt.timestep / part.count);
  if (mju_isBad(mju_L1(step->d->qpos, (int)m->nq) + mju_L1(step->d->qvel, (int)m->nv)))
    return false;
  for (ptrdiff_t b = 0; b < m->nbody && part.index; b++) {
    memcpy(&world->motion[b].from, step->state.pose + 7 * b, sizeof(VbdPose));
  }
  poses_end(m, step->d->qpos, world->period, (part.index + 1.0) / part.count, world->motion);
  return true;
}

// The solver knows the corrected poses only to first order.
static void seat_pins(const World* world, const State* state) {
  for (int c = 0; c < world->scene->ncarrier; c++) {
    const Carrier* carrier = world->scene->carrier + c;
    const VbdPose* pose = &world->motion[carrier->body].to;
    for (ptrdiff_t v = 0; v < carrier->rest.nvert && carrier->rest.tied; v++) {
      if (carrier->rest.pinned[v])
        mju_trnVecPose(state->solver.pos + 3 * (carrier->first + v), pose->pos, pose->quat,
                       carrier->start + 3 * v);
    }
  }
}

// MuJoCo steps under the last loads, the solver finds the true ones, and the bodies are corrected.
static VbdReport exchange_once(World* world, const Step* step, Part part, Attempt* attempt) {
  const mjModel* m = step->m;
  Prediction prediction = {m->opt.timestep / part.count,
                           part.nested ? stepper_integrator(m) : m->opt.integrator, world->linked,
                           world->motion, loads_are_applied(m) ? step->state.load : NULL};
  if (!predict(world, step, part)) return (VbdReport){.outcome = kVbdDiverged};
  if (part.linked && !links_build(&world->links, m, step->d, &prediction))
    return (VbdReport){.outcome = kVbdNoMemory};

  VbdExchange exchange =
      exchange_of(world, step, world->motion, part.linked ? &world->links : NULL);
  exchange.duration = prediction.duration;
  schedule_substeps(part.plan, m->opt.timestep, &exchange);
  attempt->planned_substeps = part.count * vbd_substeps(&exchange);
  VbdReport report = vbd_advance(world->solver, &exchange, &step->state.solver);
  if (report.outcome > kVbdMissed) return report;

  if (part.linked && links_correct(&world->links, m, step->d, world->scratch)) {
    poses_end(m, step->d->qpos, world->period, (part.index + 1.0) / part.count, world->motion);
    seat_pins(world, &step->state);
  }
  for (ptrdiff_t b = 0; b < m->nbody; b++)
    memcpy(step->state.pose + 7 * b, &world->motion[b].to, sizeof(VbdPose));
  attempt->unseen |= loads_record(world, step);
  return report;
}

static double thickness_of(const World* world, const mjModel* m) {
  double thickness = INFINITY;
  for (int c = 0; c < world->scene->ncarrier; c++) {
    int flex = world->scene->carrier[c].flex;
    thickness = d_min(thickness, m->flex_radius[flex] + m->flex_margin[flex]);
  }
  return d_max(thickness, kThinnest);
}

// Repeats the exchange under the loads that it found, until MuJoCo's own step bears them.
static VbdReport exchange_iterated(World* world, const Step* step, Part part, Attempt* attempt) {
  const State* state = &step->state;
  const int nload = 6 * (int)step->m->nbody;
  double settled = kSettled * step->options->rules.drift * thickness_of(world, step->m);
  mju_copy(world->midway, state->header, state->size);
  snapshot_take(&world->stepper->middle, step->m, step->d);
  for (int iteration = 1, sweeps = 0;; iteration++) {
    VbdReport report = exchange_once(world, step, part, attempt);
    sweeps = report.sweeps += sweeps;
    if (report.outcome > kVbdMissed || report.drift <= settled || iteration == kMostIterations)
      return report;
    mju_copy(world->midway + (state->load - state->header), state->load, nload);
    mju_copy(state->header, world->midway, state->size);
    snapshot_restore(&world->stepper->middle, step->m, step->d);
    attempt->rigid_steps++;
  }
}

static void rewind_bodies(const World* world, const Step* step) {
  snapshot_restore(&world->stepper->start, step->m, step->d);
  for (int b = 0; b < step->m->nbody; b++) {
    if (world->linked[b]) stepper_wake(step->m, step->d, step->m->body_treeid[b]);
  }
}

static double moving_mass(const World* world, const mjModel* m) {
  double mass = 0;
  for (int b = 0; b < m->nbody; b++) mass += world->linked[b] * m->body_mass[b];
  for (int c = 0; c < world->scene->ncarrier; c++) {
    mass += vbd_measure(world->mesh, c) * world->scene->carrier[c].material.density;
  }
  return mass;
}

Attempt exchange_attempt(World* world, const Step* step, Plan plan) {
  Part part = {.plan = plan,
               .linked = reach_find(world, step, step->repeatable ? plan.level : 0) > 0};
  part.nested = part.linked && step->repeatable && (plan.level > 0 || plan.strong);
  part.count = part.nested ? 1 << plan.level : 1;
  if (part.nested) rewind_bodies(world, step);

  Attempt attempt = {.rigid_steps = part.count};
  bool iterated = part.nested && plan.strong && loads_are_applied(step->m);
  for (; part.index < part.count && attempt.report.outcome <= kVbdMissed; part.index++) {
    VbdReport report = (iterated ? exchange_iterated : exchange_once)(world, step, part, &attempt);
    add_report(&attempt.report, &report);
  }
  attempt.drift = attempt.report.drift / thickness_of(world, step->m);
  attempt.energy = part.linked ? attempt.report.work / moving_mass(world, step->m) : 0;
  return attempt;
}
