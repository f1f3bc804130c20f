// Reads and writes the worlds of a batch, as arrays with a row for each.

#include "plugin/batch/batch.h"

// CUDA names that stream both by 0 and by this.
enum { kLegacyStream = 1 };

// The arguments of a call; each uses a few.
typedef struct {
  void* out;
  const mjtNum* in;
  mjtNum* vel;
  int signature, key;
  ptrdiff_t width;  // of a row
  mjvbdVisitor visitor;
  bool read;  // the device's vertices are in the rows already
} Rows;

static int for_worlds(mjvbdBatch* batch, const int* worlds, int count, WorldTask task, Rows rows) {
  if (!tasks_check(batch, worlds, &count)) return -1;
  tasks_run(batch, worlds, count, task, &rows);
  return tasks_report(batch, worlds, count);
}

static int change_worlds(mjvbdBatch* batch, const int* worlds, int count, WorldTask task,
                         Rows rows) {
  if (!tasks_check(batch, worlds, &count)) return -1;
  tasks_run(batch, worlds, count, task, &rows);
  return access_finish(batch, worlds, count);
}

static bool check_array(mjvbdBatch* batch, const void* array, const char* name) {
  return array ||
         refuse(&batch->fault, "%s is NULL; give an array with a row for each world", name);
}

//---------------------------------- vertices ------------------------------------------------------

// Whether the device's arrays are what there is to show of a world.
static bool is_on_device(const Member* member) {
  const double* header = member->cache.state.header;
  return member->cache.world->resident && state_has_vertices(header) &&
         !(health_flags(header) >> kCauseInput & 1);
}

// From the host's copy of the state. A world that has not stepped is at rest on its carriers.
static void write_vertices(Member* member, mjtNum* pos, mjtNum* vel) {
  const Scene* scene = &member->variant->scene;
  const State* state = &member->cache.state;
  bool stepped = state_has_vertices(state->header);
  if (!stepped) mj_kinematics(&member->variant->flexless, member->d);
  for (const Carrier* carrier = scene->carrier; pos && carrier < scene->carrier + scene->ncarrier;
       carrier++)
    world_vertices(member->d, carrier, state, pos + 3 * (ptrdiff_t)carrier->first);
  if (vel && stepped) mju_copy(vel, state->solver.vel, 3 * scene_vertices(scene));
  if (vel && !stepped) mju_zero(vel, 3 * scene_vertices(scene));
}

// Reads `count` worlds from the device, from `first` on.
static bool read_vertices(mjvbdBatch* batch, ptrdiff_t first, int count, mjtNum* pos, mjtNum* vel) {
  VbdDeviceArrays arrays = vbd_device_arrays(batch->device);
  ptrdiff_t width = 3 * (ptrdiff_t)batch->info.nvert;
  size_t bytes = sizeof(mjtNum) * (size_t)width * (size_t)count;
  return (!pos || vbd_device_read(batch->device, pos, arrays.pos + first * width, bytes)) &&
         (!vel || vbd_device_read(batch->device, vel, arrays.vel + first * width, bytes));
}

static void get_vertices(mjvbdBatch* batch, Member* member, int row, const void* argument) {
  const Rows* rows = argument;
  mjtNum* pos = rows->out ? (mjtNum*)rows->out + row * rows->width : NULL;
  mjtNum* vel = rows->vel ? rows->vel + row * rows->width : NULL;
  if (is_on_device(member)) {
    if (!rows->read && !read_vertices(batch, member - batch->member, 1, pos, vel))
      tasks_fail(batch, member, NULL);
  } else if (world_fetch(member->cache.world, &member->cache.state)) {
    write_vertices(member, pos, vel);
  } else {
    tasks_fail(batch, member, NULL);
  }
}

int mjvbd_batch_get_vertices(mjvbdBatch* batch, const int* worlds, int count, mjtNum* pos,
                             mjtNum* vel) {
  Rows rows = {.out = pos, .vel = vel, .width = 3 * (ptrdiff_t)batch->info.nvert};
  rows.read = batch->device && !worlds && read_vertices(batch, 0, batch->info.nworld, pos, vel);
  return for_worlds(batch, worlds, count, get_vertices, rows);
}

//---------------------------------- the device's arrays -------------------------------------------

// Sends the vertices of a world whose state the host has. A batch has no use for flexvert_xpos, so
// they pass through that.
static void upload(mjvbdBatch* batch, Member* member, int row, const void* argument) {
  (void)row;
  (void)argument;
  const ptrdiff_t width = 3 * (ptrdiff_t)batch->info.nvert,
                  first = (member - batch->member) * width;
  const size_t bytes = sizeof(mjtNum) * (size_t)width;
  VbdDeviceArrays arrays = vbd_device_arrays(batch->device);
  mjtNum* scratch = member->d->flexvert_xpos;
  write_vertices(member, scratch, NULL);
  member->uploaded = vbd_device_write(batch->device, arrays.pos + first, scratch, bytes);
  write_vertices(member, NULL, scratch);
  member->uploaded &= vbd_device_write(batch->device, arrays.vel + first, scratch, bytes);
  if (!member->uploaded) tasks_fail(batch, member, NULL);
}

// Updates the arrays for these worlds, in one copy from the first to the last.
static void expose(mjvbdBatch* batch, const int* worlds, int count) {
  int nstale = 0, first = batch->info.nworld, end = 0;
  for (int row = 0; row < count; row++) {
    int w = worlds ? worlds[row] : row;
    Member* member = batch->member + w;
    const double* header = member->cache.state.header;
    if (header[kHeaderVersion] == 0) world_evict(member->cache.world);
    if (!member->cache.world->resident && !member->uploaded) batch->active[nstale++] = w;
    batch->flags[w] = health_flags(header);
    batch->overflows[w] = header[kHeaderVersion] != 0 ? member->cache.world->overflows : 0;
    first = int_min(first, w);
    end = int_max(end, w + 1);
  }
  if (count == 0) return;
  vbd_device_await_readers(batch->device, batch->readers);
  tasks_run(batch, batch->active, nstale, upload, NULL);
  VbdDeviceArrays arrays = vbd_device_arrays(batch->device);
  size_t span = (size_t)(end - first);
  if (!vbd_device_write(batch->device, arrays.flags + first, batch->flags + first,
                        span * sizeof(unsigned)) ||
      !vbd_device_write(batch->device, arrays.overflows + first, batch->overflows + first,
                        span * sizeof(int)))
    tasks_fail(batch, batch->member + first, NULL);
}

int access_finish(mjvbdBatch* batch, const int* worlds, int count) {
  if (batch->exposed) expose(batch, worlds, count);
  return tasks_report(batch, worlds, count);
}

int mjvbd_batch_device_arrays(mjvbdBatch* batch, mjvbdDeviceArrays* arrays) {
  *arrays = (mjvbdDeviceArrays){0};
  if (!batch->device) {
    return refuse(&batch->fault,
                  "the batch is on the CPU, so it has no device arrays; use "
                  "mjvbd_batch_get_vertices") -
           1;
  }
  VbdDeviceArrays own = vbd_device_arrays(batch->device);
  *arrays = (mjvbdDeviceArrays){
      .pos = own.pos, .vel = own.vel, .flags = own.flags, .overflows = own.overflows};
  batch->exposed = true;
  return access_finish(batch, NULL, batch->info.nworld);
}

int mjvbd_batch_add_reader(mjvbdBatch* batch, const void* stream) {
  const VbdReaders readers =
      (uintptr_t)stream <= kLegacyStream ? kVbdReadersOnLegacyStream : kVbdReadersAnywhere;
  if (!batch->device)
    return REJECT(batch, "the batch is on the CPU, so it has no device arrays to read");
  if (readers > batch->readers) batch->readers = readers;
  return 0;
}

//---------------------------------- states --------------------------------------------------------

static void reset(mjvbdBatch* batch, Member* member, int row, const void* argument) {
  (void)batch;
  (void)row;
  mj_resetDataKeyframe(&member->variant->model, member->d, ((const Rows*)argument)->key);
  world_evict(member->cache.world);
  member->uploaded = member->cache.forced = false;
}

int mjvbd_batch_reset(mjvbdBatch* batch, const int* worlds, int count, int key) {
  int nkey = (int)batch->base->model.nkey;
  if (key < -1 || key >= nkey)
    return refuse(&batch->fault, "there is no keyframe %d; the model has %d, and -1 is for none",
                  key, nkey) -
           1;
  return change_worlds(batch, worlds, count, reset, (Rows){.key = key});
}

static void get_state(mjvbdBatch* batch, Member* member, int row, const void* argument) {
  const Rows* rows = argument;
  if (rows->signature & mjSTATE_PLUGIN && !world_fetch(member->cache.world, &member->cache.state))
    tasks_fail(batch, member, NULL);
  mj_getState(&member->variant->model, member->d, (mjtNum*)rows->out + row * rows->width,
              rows->signature);
}

static void set_state(mjvbdBatch* batch, Member* member, int row, const void* argument) {
  const Rows* rows = argument;
  (void)batch;
  mj_setState(&member->variant->model, member->d, rows->in + row * rows->width, rows->signature);
  if (rows->signature & mjSTATE_PLUGIN) world_evict(member->cache.world);
  member->uploaded = false;
}

static bool check_state(mjvbdBatch* batch, const void* state, Rows* rows) {
  if (rows->signature < 0 || rows->signature >= 1 << mjNSTATE)
    return refuse(&batch->fault, "the signature is %d; give bits of mjtState", rows->signature);
  rows->width = mj_stateSize(&batch->base->model, rows->signature);
  return check_array(batch, state, "state");
}

int mjvbd_batch_get_state(mjvbdBatch* batch, const int* worlds, int count, mjtNum* state,
                          int signature) {
  Rows rows = {.out = state, .signature = signature};
  return check_state(batch, state, &rows) ? for_worlds(batch, worlds, count, get_state, rows) : -1;
}

int mjvbd_batch_set_state(mjvbdBatch* batch, const int* worlds, int count, const mjtNum* state,
                          int signature) {
  Rows rows = {.in = state, .signature = signature};
  return check_state(batch, state, &rows) ? change_worlds(batch, worlds, count, set_state, rows)
                                          : -1;
}

static void visit(mjvbdBatch* batch, Member* member, int row, const void* argument) {
  const Rows* rows = argument;
  (void)row;
  member->uploaded = false;
  rows->visitor(&member->variant->model, member->d, (int)(member - batch->member), rows->out);
}

int mjvbd_batch_visit(mjvbdBatch* batch, const int* worlds, int count, mjvbdVisitor visitor,
                      void* context) {
  if (!visitor) return REJECT(batch, "the visitor is NULL");
  return change_worlds(batch, worlds, count, visit, (Rows){.out = context, .visitor = visitor});
}

//---------------------------------- sensors, health and statistics --------------------------------

static void forward(mjvbdBatch* batch, Member* member, int row, const void* argument) {
  (void)batch;
  (void)row;
  (void)argument;
  if (!member_is_aborted(member)) mj_forward(&member->variant->flexless, member->d);
}

int mjvbd_batch_forward(mjvbdBatch* batch, const int* worlds, int count) {
  return change_worlds(batch, worlds, count, forward, (Rows){0});
}

static void get_sensors(mjvbdBatch* batch, Member* member, int row, const void* argument) {
  const int width = batch->info.nsensordata;
  mju_copy((mjtNum*)((const Rows*)argument)->out + (ptrdiff_t)row * width, member->d->sensordata,
           width);
}

static void get_health(mjvbdBatch* batch, Member* member, int row, const void* argument) {
  mjvbdHealth* health = (mjvbdHealth*)((const Rows*)argument)->out + row;
  mjvbd_health(&member->variant->model, member->d, health);

  // the state has no such flag, so that it goes on elsewhere as if nothing had happened
  if (!batch_is_lost(batch)) return;
  health->level = MJVBD_INVALID;
  health->flags |= 1U << MJVBD_NO_DEVICE;
  health->first_time[MJVBD_NO_DEVICE] = member->d->time;
}

static void get_stats(mjvbdBatch* batch, Member* member, int row, const void* argument) {
  (void)batch;
  mjvbd_stats(&member->variant->model, member->d, (mjvbdStats*)((const Rows*)argument)->out + row);
}

static int read_rows(mjvbdBatch* batch, const int* worlds, int count, WorldTask task, void* out,
                     const char* name) {
  return check_array(batch, out, name) ? for_worlds(batch, worlds, count, task, (Rows){.out = out})
                                       : -1;
}

int mjvbd_batch_get_sensors(mjvbdBatch* batch, const int* worlds, int count, mjtNum* sensordata) {
  return read_rows(batch, worlds, count, get_sensors, sensordata, "sensordata");
}

int mjvbd_batch_get_health(mjvbdBatch* batch, const int* worlds, int count, mjvbdHealth* health) {
  return read_rows(batch, worlds, count, get_health, health, "health");
}

int mjvbd_batch_get_stats(mjvbdBatch* batch, const int* worlds, int count, mjvbdStats* stats) {
  return read_rows(batch, worlds, count, get_stats, stats, "stats");
}

int mjvbd_batch_world(const mjData* d) {
  const Cache* cache = cache_current();
  const Member* member = (const Member*)cache;
  return cache && member->d == d && cache->world ? cache->world->placement.index : -1;
}
