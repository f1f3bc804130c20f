#include "coupling/world.h"

#include <stdlib.h>
#include <string.h>

#include "coupling/health.h"
#include "coupling/poses.h"

World* world_make(const mjModel* m, const Scene* scene, Stepper* stepper) {
  World* world = calloc(1, sizeof(World));
  if (!world) return NULL;
  Arena* arena = &world->arena;
  world->scene = scene;
  world->part = ARENA_NEW(arena, VbdPart, scene->ncarrier);
  world->last = ARENA_NEW(arena, VbdPose, m->nbody);
  world->motion = ARENA_NEW(arena, VbdMotion, m->nbody);
  world->stepper = stepper;
  world->period = ARENA_NEW(arena, VbdMotion, m->nbody);
  world->linked = ARENA_NEW(arena, bool, m->nbody);
  world->near = ARENA_NEW(arena, bool, m->ngeom);
  world->load = ARENA_NEW(arena, double, 6 * m->nbody);
  world->scratch = ARENA_NEW(arena, double, m->nq + m->nv);
  world->midway = ARENA_NEW(arena, double, m->nv ? state_size(m, scene->ncarrier) : 0);
  world->colliders.local = ARENA_NEW(arena, VbdPose, m->ngeom);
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
  arena_free(&world->links.arena);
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

void world_follow(World* world, const Step* step) {
  const mjModel* m = step->m;
  const State* state = &step->state;
  double teleport = step->options->teleport;
  bool fresh = state->header[kHeaderVersion] == 0;
  memcpy(world->last, state->pose, (size_t)m->nbody * sizeof(VbdPose));
  poses_track(m, step->d, fresh ? NULL : world->last, teleport, world->scratch, world->period);
  for (int c = 0; c < world->scene->ncarrier; c++) {
    const Carrier* carrier = world->scene->carrier + c;
    const VbdMotion* motion = world->period + carrier->body;
    const VbdPose* last = world->last + carrier->body;
    if (fresh) {
      start_carrier(carrier, &motion->from, &state->solver);
    } else if (carrier->has_pins && poses_teleported(m, last, &motion->from, teleport)) {
      teleport_carrier(carrier, last, &motion->from, &state->solver);
      *state->solver.untangled = 0;
    }
  }
  state->header[kHeaderVersion] = kStateVersion;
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
