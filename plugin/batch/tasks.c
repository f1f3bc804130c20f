// Runs work for many worlds at once, and brings their messages back to the caller's thread.

#include <setjmp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "plugin/batch/batch.h"

// Thousands of worlds would drown the log, and their health is there to be read.
enum { kMaxWarnings = 20 };

// Each thread takes about this many turns at the list, which evens out uneven worlds.
enum { kTurns = 128 };

typedef struct {
  mjvbdBatch* batch;
  const int* worlds;
  int count;
  WorldTask task;
  const void* argument;
  atomic_int* next;
} Call;

typedef struct {
  Member* member;
  jmp_buf escape;
} ErrorScope;

static _Thread_local ErrorScope* error_scope;

bool tasks_check(mjvbdBatch* batch, const int* worlds, int* count) {
  const int nworld = batch->info.nworld;
  if (!worlds) *count = nworld;
  if (*count < 0) return refuse(&batch->fault, "the count of worlds is %d; give 0 or more", *count);
  int k = 0;
  while (worlds && k < *count && worlds[k] >= 0 && worlds[k] < nworld &&
         !batch->member[worlds[k]].listed)
    batch->member[worlds[k++]].listed = true;
  for (int j = 0; j < k; j++) batch->member[worlds[j]].listed = false;
  if (!worlds || k == *count) return true;
  if (worlds[k] >= 0 && worlds[k] < nworld)
    return refuse(&batch->fault, "world %d is listed twice; list each once", worlds[k]);
  return refuse(&batch->fault, "there is no world %d; the batch has 0 to %d", worlds[k],
                nworld - 1);
}

void tasks_fail(mjvbdBatch* batch, Member* member, const char* reason) {
  char error[kVbdErrorSize];
  if (!reason) vbd_device_error(batch->device, error);
  if (!member->error) member->error = strdup(reason ? reason : error);
  member->failed = true;
}

static void on_message(const mjLogMessage* message) {
  Member* member = error_scope->member;
  if (message->level == mjLOG_ERROR) {
    tasks_fail(NULL, member, message->subject);
    longjmp(error_scope->escape, 1);
  }
  if (message->level == mjLOG_WARNING && !member->warning)
    member->warning = strdup(message->subject);
}

// The error has left MuJoCo's stack in use, and maybe a period half done.
static void abort_world(Member* member) {
  member->steps = 0;
  member->pause = kPauseDone;
  if (!member->d || !member->cache.world) return;
  member->d->pstack = member->d->pbase = 0;
  member->cache.stepper.inside = member->cache.world->measured = false;
  health_raise(member->cache.state.header, kCauseAborted, member->d->time);
}

static void run_in_error_scope(const Call* call, int row) {
  ErrorScope own = {.member = call->batch->member + (call->worlds ? call->worlds[row] : row)};
  ErrorScope* outer = error_scope;
  Cache* current = cache_set_current(&own.member->cache);
  error_scope = &own;
  mjfLogHandler handler = compat_set_thread_handler(on_message);
  if (setjmp(own.escape)) {
    abort_world(error_scope->member);
  } else {
    call->task(call->batch, own.member, row, call->argument);
  }
  compat_set_thread_handler(handler);
  error_scope = outer;
  cache_set_current(current);
}

static void take_turns(const void* context, int begin, int end) {
  const Call* call = context;
  const int turn = call->count / (kTurns * call->batch->info.nthread) + 1;
  (void)begin;
  (void)end;
  for (int first; (first = atomic_fetch_add(call->next, turn)) < call->count;) {
    for (int row = first; row < first + turn && row < call->count; row++)
      run_in_error_scope(call, row);
  }
}

void tasks_run(mjvbdBatch* batch, const int* worlds, int count, WorldTask task,
               const void* argument) {
  atomic_int next = 0;
  Call call = {batch, worlds, count, task, argument, &next};
  batch->pool = pool_fit(batch->pool, int_min(batch->info.nthread, batch->info.nworld));
  pool_run_all(count > 1 ? batch->pool : NULL, take_turns, &call);
}

static void pass_on(mjvbdBatch* batch, int world, const char* warning) {
  static const char kOurs[] = "mjvbd: ";
  if (batch->warnings > kMaxWarnings) return;
  if (batch->warnings++ == kMaxWarnings) {
    mju_warning("mjvbd: this batch gives no more warnings; read its worlds' health");
    return;
  }
  bool ours = !strncmp(warning, kOurs, sizeof(kOurs) - 1);
  mju_warning("mjvbd: world %d: %s", world, ours ? warning + sizeof(kOurs) - 1 : warning);
}

static void report_loss(mjvbdBatch* batch) {
  char error[kVbdErrorSize];
  vbd_device_error(batch->device, error);
  refuse(&batch->fault,
         "the GPU is lost: %s. Each world is back at its last checkpoint; get "
         "those states, and set them in a batch on the CPU or in a new process",
         error);
}

int tasks_report(mjvbdBatch* batch, const int* worlds, int count) {
  int status = 0;
  for (int row = 0; row < count; row++) {
    int world = worlds ? worlds[row] : row;
    Member* member = batch->member + world;
    if (!member->warning && !member->failed) continue;
    if (member->warning) pass_on(batch, world, member->warning);
    if (member->failed && status == 0) {
      refuse(&batch->fault, "world %d: %.700s", world,
             member->error ? member->error : "out of memory");
      status = -1;
    }
    free(member->warning);
    free(member->error);
    member->warning = member->error = NULL;
    member->failed = false;
  }
  if (checkpoint_recover(batch)) status = -1;
  if (status && batch_is_lost(batch)) report_loss(batch);
  return status;
}
