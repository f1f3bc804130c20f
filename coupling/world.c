#include "coupling/world.h"

#include <stdlib.h>
#include <string.h>

#include "coupling/colliders.h"
#include "coupling/health.h"
#include "coupling/poses.h"

struct World {
  Arena arena;
  const Scene* scene;
  VbdMesh* mesh;
  VbdSolver* solver;
  VbdPart* part;      //                                    (ncarrier x 1)
  VbdPose* last;      // of the bodies, from the state      (nbody x 1)
  VbdMotion* motion;  // of the bodies                      (nbody x 1)
  double* qpos;       // scratch                            (nq x 1)
  double* saved;      // the state at the start of a period
  int regrown;        // periods that were run again on larger buffers
  Colliders colliders;
  int dropped;  // MuJoCo's count of that warning, when it was last read
};

World* world_make(const mjModel* m, const Scene* scene) {
  World* world = calloc(1, sizeof(World));
  if (!world) return NULL;
  Arena* arena = &world->arena;
  world->scene = scene;
  world->part = ARENA_NEW(arena, VbdPart, scene->ncarrier);
  world->last = ARENA_NEW(arena, VbdPose, m->nbody);
  world->motion = ARENA_NEW(arena, VbdMotion, m->nbody);
  world->qpos = ARENA_NEW(arena, double, m->nq);
  world->saved = ARENA_NEW(arena, double, state_size(m, scene->ncarrier));
  world->colliders.collider = ARENA_NEW(arena, VbdCollider, m->ngeom);
  world->colliders.touch = ARENA_NEW(arena, VbdTouch, m->ngeom * scene->ncarrier);
  world->colliders.meet = ARENA_NEW(arena, VbdTouch, (size_t)scene->ncarrier * scene->ncarrier);
  VbdRest* rest = ARENA_NEW(arena, VbdRest, scene->ncarrier);
  if (!arena->failed) {
    for (int c = 0; c < scene->ncarrier; c++) rest[c] = scene->carrier[c].rest;
    world->mesh = vbd_mesh_make(rest, scene->ncarrier);
  }
  if (world->mesh) world->solver = vbd_solver_make(world->mesh);
  if (world->solver) return world;
  world_free(world);
  return NULL;
}

void world_free(World* world) {
  if (!world) return;
  vbd_solver_free(world->solver);
  vbd_mesh_free(world->mesh);
  arena_free(&world->arena);
  free(world);
}

// Writes `count` points of a frame in the world's.
static void place_points(double* out, const double* points, int count, const double* pos,
                         const double* quat) {
  for (ptrdiff_t v = 0; v < count; v++) mju_trnVecPose(out + 3 * v, pos, quat, points + 3 * v);
}

static void start_carrier(const Carrier* carrier, const VbdPose* pose, const VbdState* state) {
  place_points(state->pos + 3 * (ptrdiff_t)carrier->first, carrier->start, carrier->rest.nvert,
               pose->pos, pose->quat);
}

// Takes a deformable along when the body that it is pinned to teleports.
static void teleport_carrier(const Carrier* carrier, const VbdPose* from, const VbdPose* to,
                             const VbdState* state) {
  const double origin[3] = {0};
  VbdPose back;
  mju_negPose(back.pos, back.quat, from->pos, from->quat);
  VbdPose jump = pose_compose(to, back.pos, back.quat);
  double* arrays[] = {state->pos, state->vel, state->acc, state->inner};
  for (int k = 0; k < 4; k++) {
    double* array = arrays[k] + 3 * (ptrdiff_t)carrier->first;
    place_points(array, array, carrier->rest.nvert, k ? origin : jump.pos, jump.quat);
  }
}

// Follows the bodies through the period, and puts the deformables where it begins.
static void follow_bodies(World* world, const mjModel* m, const mjData* d, double teleport,
                          const State* state) {
  bool fresh = state->header[kHeaderVersion] == 0;
  memcpy(world->last, state->pose, (size_t)m->nbody * sizeof(VbdPose));
  poses_track(m, d, fresh ? NULL : world->last, teleport, world->qpos, world->motion);
  for (int c = 0; c < world->scene->ncarrier; c++) {
    const Carrier* carrier = world->scene->carrier + c;
    const VbdMotion* motion = world->motion + carrier->body;
    const VbdPose* last = world->last + carrier->body;
    world->part[c] = (VbdPart){carrier->material, *motion, carrier->start};
    if (fresh) {
      start_carrier(carrier, &motion->from, &state->solver);
    } else if (carrier->has_pins && poses_teleported(m, last, &motion->from, teleport)) {
      teleport_carrier(carrier, last, &motion->from, &state->solver);
      *state->solver.untangled = 0;
    }
  }
  for (ptrdiff_t b = 0; b < m->nbody; b++) {
    memcpy(state->pose + 7 * b, &world->motion[b].to, sizeof(VbdPose));
  }
  state->header[kHeaderVersion] = kStateVersion;
}

static VbdExchange exchange_of(const World* world, const mjModel* m, const Options* options) {
  VbdExchange exchange = {.duration = m->opt.timestep,
                          .air_density = m->opt.density,
                          .part = world->part,
                          .ncollider = world->colliders.count,
                          .collider = world->colliders.collider,
                          .touch = world->colliders.touch,
                          .meet = world->colliders.meet,
                          .options = options->solver};
  if (!(m->opt.disableflags & mjDSBL_GRAVITY)) mju_copy3(exchange.gravity, m->opt.gravity);
  mju_copy3(exchange.wind, m->opt.wind);
  return exchange;
}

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

// Runs the exchange, again from its start as long as it overflows a buffer.
static VbdReport advance_whole(World* world, const VbdExchange* exchange, const State* state) {
  mju_copy(world->saved, state->header, state->size);
  VbdReport report = {.outcome = kVbdOverflow};
  for (int attempt = 0; vbd_fit(world->solver, &exchange->options); attempt++) {
    if (report.outcome != kVbdOverflow) return report;
    if (attempt) mju_copy(state->header, world->saved, state->size);
    world->regrown += attempt > 0;
    report = vbd_advance(world->solver, exchange, &state->solver);
  }
  mju_copy(state->header, world->saved, state->size);
  return (VbdReport){.outcome = kVbdNoMemory};
}

Findings world_advance(World* world, const mjModel* m, const mjData* d, const Options* options,
                       const State* state) {
  double* header = state->header;
  bool fresh = header[kHeaderVersion] == 0;
  Findings findings = {0};
  if (mujoco_dropped(world, d, fresh)) health_raise(header, kCauseDropped, d->time);
  if (!inputs_are_finite(m, d)) {
    health_raise(header, kCauseInput, d->time);
    return findings;
  }
  follow_bodies(world, m, d, options->teleport, state);
  colliders_gather(m, d, world->scene, world->motion, &world->colliders);
  VbdExchange exchange = exchange_of(world, m, options);
  if (fresh) {
    vbd_clear_marks(world->solver);
    world->regrown = 0;
    findings.embedded = vbd_embedded(world->solver, &exchange, &state->solver);
    header[kHeaderEmbedded] = findings.embedded.triangles;
  }
  findings.report = advance_whole(world, &exchange, state);

  // the solver writes only finite numbers, so any other came from the caller
  if (findings.report.outcome == kVbdDiverged && !isfinite(mju_sum(header, state->size))) {
    health_raise(header, kCauseInput, d->time);
  } else {
    record(header, &findings.report, d->time);
  }
  return findings;
}

VbdMark world_mark(const World* world, VbdBuffer buffer) {
  return vbd_mark(world->solver, buffer);
}

int world_regrown(const World* world) {
  return world->regrown;
}

VbdMemory world_memory(const World* world, const Options* options) {
  VbdMemory memory = vbd_memory(world->solver, &options->solver);
  memory.fixed += (double)(world->arena.bytes + world->scene->arena.bytes);
  return memory;
}

void world_publish(const mjModel* m, mjData* d, const Scene* scene, const State* state) {
  for (int c = 0; c < scene->ncarrier; c++) {
    const Carrier* carrier = scene->carrier + c;
    ptrdiff_t body = carrier->body;
    double* out = d->flexvert_xpos + 3 * (ptrdiff_t)m->flex_vertadr[carrier->flex];
    const double* pos = state->solver.pos + 3 * (ptrdiff_t)carrier->first;
    int count = 3 * carrier->rest.nvert;
    bool damaged = health_flags(state->header) >> kCauseInput & 1 && !isfinite(mju_sum(pos, count));
    if (state->header[kHeaderVersion] == kStateVersion && !damaged) {
      mju_copy(out, pos, count);
    } else {
      place_points(out, carrier->start, carrier->rest.nvert, d->xpos + 3 * body,
                   d->xquat + 4 * body);
    }
  }
}
