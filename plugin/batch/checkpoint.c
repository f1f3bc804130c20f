// The vertices of a batch on a GPU are nowhere else. If it is lost, each world goes back to the
// last state that the host had whole.

#include "plugin/batch/batch.h"

// A fetch takes about as long as some tens of steps.
enum { kCheckpointSteps = 1000 };

bool checkpoint_update(Member* member) {
  Cache* cache = &member->cache;
  const mjModel* m = &member->variant->model;
  if (cache->world->resident && !cache->world->fetched && member->unsaved++ < kCheckpointSteps)
    return true;
  if (!world_fetch(cache->world, &cache->state)) return false;
  mj_getState(m, member->d, member->checkpoint, mjSTATE_INTEGRATION);
  member->unsaved = 1;
  return true;
}

void checkpoint_restore(Member* member) {
  mj_setState(&member->variant->model, member->d, member->checkpoint, mjSTATE_INTEGRATION);
  world_evict(member->cache.world);
}

bool checkpoint_recover(mjvbdBatch* batch) {
  if (!batch_is_lost(batch)) return false;
  bool restored = false;
  for (Member* member = batch->member; member < batch->member + batch->info.nworld; member++) {
    World* world = member->cache.world;
    if (!world) continue;
    if (world->resident && !world->fetched && state_has_vertices(member->cache.state.header)) {
      checkpoint_restore(member);
      restored = true;
    }
    world_evict(world);
  }
  return restored;
}
