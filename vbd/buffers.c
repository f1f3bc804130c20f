#include <string.h>

#include "vbd/solver.h"

// A buffer that was fuller than this grows to kGrowth times its need.
static const double kFull = 0.75, kGrowth = 2;

// Keeps every index within an int.
enum { kMostItems = 1 << 24 };

// A pair is in two lists, has a record and at worst a whole row of the table for each corner, and
// has been a find.
enum {
  kListBytes = sizeof(PairKey) + 4 * sizeof(int) + (kPairFields + kContactFields) * sizeof(float),
  kCornerBytes = (kQuad + kBlockHead) * sizeof(float) + kPacket * sizeof(int),
  kPairBytes = 2 * kListBytes + 4 * kCornerBytes + sizeof(Find),
};

static const struct {
  int bytes;       // of an item
  int unit;        // in which items come
  double first;    // items per surface vertex at the start
  double crowded;  // and in a heap
} kKinds[kVbdBuffers] = {
    [kVbdVertexTriangle] = {kPairBytes, 1, 0.25, 10},
    [kVbdEdgeEdge] = {kPairBytes, 1, 0.25, 5},
    [kVbdFaceGeom] = {kPairBytes + sizeof(Bond), 1, 0.125, 0.5},
    [kVbdVertexGeom] = {kContactFields * sizeof(float) + sizeof(Bond), kPacket, 1, 2},
    [kVbdCandidates] = {sizeof(Couple) + 4 * sizeof(int) + sizeof(float), kPacket, 8, 150},
};

// The largest size of a buffer that is no more than `items`.
static int size_within(VbdBuffer buffer, double items) {
  return (int)d_clamp(items, 0, kMostItems) / kKinds[buffer].unit * kKinds[buffer].unit;
}

static double bytes_of(const int* sizes, int count) {
  double bytes = 0;
  for (int b = 0; b < count; b++) bytes += (double)sizes[b] * kKinds[b].bytes;
  return bytes;
}

static void raise_to(int* mark, int value) {
  if (value > *mark) *mark = value;
}

int buffers_request(VbdSolver* s, VbdBuffer buffer, int need) {
  Buffers* buffers = &s->buffers;
  double spare = s->exchange->options.memory - bytes_of(buffers->granted, kVbdCandidates);
  int most = size_within(buffer, buffers->granted[buffer] + d_max(spare, 0) / kKinds[buffer].bytes);
  int grant = need < most ? need : most;
  raise_to(buffers->requested + buffer, need);
  raise_to(buffers->granted + buffer, grant);
  s->lost |= grant < need;
  s->overflow |= grant > buffers->capacity[buffer];
  if (grant <= buffers->capacity[buffer]) raise_to(buffers->stored + buffer, grant);
  return grant;
}

void buffers_note(VbdSolver* s, VbdBuffer buffer, int need) {
  Buffers* buffers = &s->buffers;
  raise_to(buffers->requested + buffer, need);
  raise_to(buffers->granted + buffer, need);
  if (need <= buffers->capacity[buffer]) raise_to(buffers->stored + buffer, need);
}

static int first_size(const VbdSolver* s, const VbdOptions* options, VbdBuffer buffer) {
  if (options->capacity) return size_within(buffer, options->capacity[buffer]);
  return size_within(buffer, kKinds[buffer].first * whole_packets(s->mesh->surface.count[kPoints]));
}

// Brings the sizes under the cap. Each keeps what it was granted, and they share the rest in
// proportion to their wishes. Candidates, which are only a cache, come last.
static void obey_cap(const int* granted, double cap, int* sizes) {
  double least = bytes_of(granted, kVbdCandidates), wished = bytes_of(sizes, kVbdCandidates);
  for (int b = 0; b < kVbdCandidates && wished > d_max(cap, least); b++) {
    double share = d_max(cap - least, 0) / (wished - least);
    sizes[b] = size_within(b, granted[b] + share * (sizes[b] - granted[b]));
  }
  double left = (cap - bytes_of(sizes, kVbdCandidates)) / kKinds[kVbdCandidates].bytes;
  sizes[kVbdCandidates] = size_within(kVbdCandidates, d_min(sizes[kVbdCandidates], left));
}

static PairList make_list(Arena* arena, size_t room) {
  return (PairList){.key = ARENA_NEW(arena, PairKey, room),
                    .vert = ARENA_NEW(arena, int, 4 * room),
                    .fields = ARENA_NEW(arena, float, kPairFields* room),
                    .contact = ARENA_NEW(arena, float, kContactFields* room)};
}

static void make_pairs(Pairs* pairs, Arena* arena, int count) {
  size_t room = (size_t)whole_packets(count), nrecord = kPacket + 4 * room;
  arena_free(arena);
  pairs->list = make_list(arena, room);
  pairs->spare = make_list(arena, room);
  pairs->finds = ARENA_NEW(arena, Find, room);
  pairs->force = ARENA_NEW(arena, float, nrecord* kQuad);
  pairs->stiffness = ARENA_NEW(arena, float, nrecord* kBlockHead);
  pairs->corners.index = ARENA_NEW(arena, int, 4 * room * kPacket);
}

static int pairs_of(const int* sizes) {
  return sizes[kVbdVertexTriangle] + sizes[kVbdEdgeEdge] + sizes[kVbdFaceGeom];
}

static bool resize(VbdSolver* s, const int* sizes) {
  Buffers* buffers = &s->buffers;
  if (!buffers->sized || pairs_of(sizes) != pairs_of(buffers->capacity)) {
    make_pairs(&s->pairs, &buffers->pairs, pairs_of(sizes));
  }
  if (!buffers->sized || sizes[kVbdVertexGeom] != buffers->capacity[kVbdVertexGeom] ||
      sizes[kVbdFaceGeom] != buffers->capacity[kVbdFaceGeom]) {
    arena_free(&buffers->contacts);
    s->rigid.bond =
        ARENA_NEW(&buffers->contacts, Bond, sizes[kVbdVertexGeom] + sizes[kVbdFaceGeom]);
    s->contact =
        ARENA_NEW(&buffers->contacts, float, (size_t)sizes[kVbdVertexGeom] * kContactFields);
  }
  if (!buffers->sized || sizes[kVbdCandidates] != buffers->capacity[kVbdCandidates]) {
    arena_free(&buffers->candidates);
    s->candidates.cache = couples_make(&buffers->candidates, sizes[kVbdCandidates]);
    s->candidates.valid = false;
  }
  buffers->sized =
      !buffers->pairs.failed && !buffers->contacts.failed && !buffers->candidates.failed;
  for (int b = 0; b < kVbdBuffers; b++) buffers->capacity[b] = buffers->sized ? sizes[b] : 0;
  return buffers->sized;
}

bool vbd_fit(VbdSolver* solver, const VbdOptions* options) {
  Buffers* buffers = &solver->buffers;
  int sizes[kVbdBuffers];
  for (int b = 0; b < kVbdBuffers; b++) {
    sizes[b] = buffers->sized ? buffers->capacity[b] : first_size(solver, options, b);
    if (buffers->granted[b] > kFull * sizes[b])
      sizes[b] = size_within(b, kGrowth * buffers->granted[b]);
  }
  obey_cap(buffers->granted, options->memory, sizes);
  memset(buffers->granted, 0, sizeof(buffers->granted));
  return resize(solver, sizes);
}

VbdMark vbd_mark(const VbdSolver* solver, VbdBuffer buffer) {
  const Buffers* buffers = &solver->buffers;
  return (VbdMark){buffers->capacity[buffer], buffers->stored[buffer], buffers->requested[buffer],
                   kKinds[buffer].bytes};
}

void vbd_clear_marks(VbdSolver* solver) {
  memset(solver->buffers.stored, 0, sizeof(solver->buffers.stored));
  memset(solver->buffers.requested, 0, sizeof(solver->buffers.requested));
}

VbdMemory vbd_memory(const VbdSolver* solver, const VbdOptions* options) {
  const int none[kVbdBuffers] = {0};
  int first[kVbdBuffers], crowded[kVbdBuffers];
  for (int b = 0; b < kVbdBuffers; b++) {
    first[b] = crowded[b] = first_size(solver, options, b);
    double need = kKinds[b].crowded * solver->mesh->surface.count[kPoints];
    raise_to(crowded + b, size_within(b, kGrowth * need));
  }
  obey_cap(none, options->memory, first);
  obey_cap(none, options->memory, crowded);
  return (VbdMemory){(double)(solver->mesh->arena.bytes + solver->arena.bytes),
                     bytes_of(first, kVbdBuffers),
                     d_max(bytes_of(first, kVbdBuffers), bytes_of(crowded, kVbdBuffers))};
}

void buffers_free(Buffers* buffers) {
  arena_free(&buffers->pairs);
  arena_free(&buffers->contacts);
  arena_free(&buffers->candidates);
}
