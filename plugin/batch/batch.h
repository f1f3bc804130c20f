// Many worlds of one model. See mjvbd.h.

#ifndef MJVBD_PLUGIN_BATCH_BATCH_H_
#define MJVBD_PLUGIN_BATCH_BATCH_H_

#include "coupling/health.h"
#include "plugin/batch/variant.h"
#include "plugin/cache.h"
#include "plugin/mjvbd.h"
#include "vbd/exec/pool.h"

enum { kFewWorlds = 64 };

// One world.
typedef struct {
  Cache cache;  // first, so that it leads back here; its scene is the variant's
  const Variant* variant;
  Variant* own_variant;  // or NULL
  Options options;
  mjData* d;
  bool uploaded;  // the device's arrays have the vertices that it will start from

  // in mjvbd_batch_step
  int steps;    // still to begin
  Pause pause;  // of its period; kPauseDone between them
  Period period;
  unsigned flags;  // before that

  // on a device, a whole state to go back to if that is lost
  mjtNum* checkpoint;
  int unsaved;  // steps since

  // what it has to tell the caller's thread; each is NULL or the first since the last call
  char *warning, *error;
  bool failed;
  bool listed;  // among the worlds of a call
} Member;

struct mjvbdBatch {
  Variant* base;
  World* prototype;  // has what the worlds share, and never steps
  VbdDevice* device;
  mjvbdBatchInfo info;
  Pool* pool;
  Member* member;  //                                       (nworld x 1)
  int* active;     // the worlds that have work in a round  (nworld x 1)

  bool exposed;  // the caller has the device's arrays, so they are kept current
  VbdReaders readers;
  unsigned* flags;  // on their way there                   (nworld x 1)
  int* overflows;   // likewise

  int warnings;  // that have been passed on
  Fault fault;
};

static inline bool member_is_aborted(const Member* member) {
  return health_flags(member->cache.state.header) >> kCauseAborted & 1;
}

// Writes why a call is refused, and is its status.
#define REJECT(batch, ...) (refuse(&(batch)->fault, __VA_ARGS__), -1)

static inline bool batch_is_lost(const mjvbdBatch* batch) {
  return batch->device && vbd_device_is_lost(batch->device);
}

// Does something for the world in row `row` of a call.
typedef void (*WorldTask)(mjvbdBatch* batch, Member* member, int row, const void* argument);

//---------------------------------- tasks.c -------------------------------------------------------

// Checks a list of worlds. NULL is all of them, and then sets the count.
bool tasks_check(mjvbdBatch* batch, const int* worlds, int* count);

// Runs a task for each listed world, on the batch's threads. An error of MuJoCo's aborts that world
// alone, and its messages wait for tasks_report.
void tasks_run(mjvbdBatch* batch, const int* worlds, int count, WorldTask task,
               const void* argument);

// Notes that the member's part of the call has failed; for a `reason` of NULL, that the device has.
void tasks_fail(mjvbdBatch* batch, Member* member, const char* reason);

// Passes on the worlds' warnings. Returns 0, or -1 with the first one's error in the batch's fault.
int tasks_report(mjvbdBatch* batch, const int* worlds, int count);

//---------------------------------- access.c ------------------------------------------------------

// Ends a call that may have changed worlds: updates the device's arrays, and reports.
int access_finish(mjvbdBatch* batch, const int* worlds, int count);

//---------------------------------- checkpoint.c --------------------------------------------------

// Before a step on a device. It saves the world's state if that is cheap, or overdue. Returns false
// if it cannot.
bool checkpoint_update(Member* member);

// Takes a world back to the state that was saved.
void checkpoint_restore(Member* member);

// If the device is lost, makes every world whole without it. Returns whether any went back.
bool checkpoint_recover(mjvbdBatch* batch);

#endif  // MJVBD_PLUGIN_BATCH_BATCH_H_
