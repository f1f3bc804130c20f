// Wraps each kernel in a loop over chunks. This file is compiled once for each lane width.

#include "vbd/kernels/bending.h"
#include "vbd/kernels/contact.h"
#include "vbd/kernels/cull.h"
#include "vbd/kernels/membrane.h"
#include "vbd/kernels/solid.h"
#include "vbd/kernels/sweep.h"
#include "vbd/kernels/tree.h"
#include "vbd/kernels/vertex.h"

// Adds the lanes of a packet in a fixed order.
KERNEL float fold_sum(const float* a) {
  return ((a[0] + a[4]) + (a[2] + a[6])) + ((a[1] + a[5]) + (a[3] + a[7]));
}

KERNEL float fold_max(const float* a) {
  float largest = a[0];
  for (int k = 1; k < kPacket; k++) largest = a[k] > largest ? a[k] : largest;
  return largest;
}

#define SUM_START 0
#define SUM_FOLD fold_sum
#define MAX_START (-1e30f)
#define MAX_FOLD fold_max

#define PLAIN_PASS(name)                                             \
  static void name##_pass(const void* context, int begin, int end) { \
    const VbdSolver* s = context;                                    \
    for (int c = begin; c < end; c++) {                              \
      const Chunk chunk = s->mesh->chunk[c];                         \
      const Part part = s->part[chunk.part];                         \
      for (int i = chunk.begin; i < chunk.end; i += VBD_LANES) {     \
        name(s, &part, i);                                           \
      }                                                              \
    }                                                                \
  }

// Each lane of a packet keeps its own sum through the chunk, whatever the lane width.
#define REDUCING_PASS(name, nsum, kind)                                             \
  static void name##_pass(const void* context, int begin, int end) {                \
    const VbdSolver* s = context;                                                   \
    for (int c = begin; c < end; c++) {                                             \
      const Chunk chunk = s->mesh->chunk[c];                                        \
      const Part part = s->part[chunk.part];                                        \
      float lanes[nsum][kPacket];                                                   \
      for (int lane = 0; lane < kPacket; lane += VBD_LANES) {                       \
        Lane sum[nsum];                                                             \
        for (int k = 0; k < (nsum); k++) sum[k] = splat(kind##_START);              \
        for (int i = chunk.begin + lane; i < chunk.end; i += kPacket) {             \
          name(s, &part, i, sum);                                                   \
        }                                                                           \
        for (int k = 0; k < (nsum); k++) store(lanes[k] + lane, sum[k]);            \
      }                                                                             \
      for (int k = 0; k < (nsum); k++) *chunk_sum(s, c, k) = kind##_FOLD(lanes[k]); \
    }                                                                               \
  }

#define LISTED_PASS(name)                                                              \
  static void name##_pass(const void* context, int begin, int end) {                   \
    for (int i = begin * kPacket; i < end * kPacket; i += VBD_LANES) name(context, i); \
  }

VBD_PASSES(PLAIN_PASS, REDUCING_PASS, LISTED_PASS)

#define PLAIN_ENTRY(name) .name = name##_pass,
#define REDUCING_ENTRY(name, nsum, kind) .name = name##_pass,
#define ENTRIES find_overlaps, VBD_PASSES(PLAIN_ENTRY, REDUCING_ENTRY, PLAIN_ENTRY)

#if VBD_LANES == 8
const Kernels kAvx2Kernels = {"avx2", ENTRIES};
#elif VBD_LANES == 4
const Kernels kPortableKernels = {"portable", ENTRIES};
#else
const Kernels kScalarKernels = {"scalar", ENTRIES};
#endif
