// Tracks, the boxes of features, and the walk through their trees. See search.h.

#ifndef MJVBD_VBD_KERNELS_TREE_H_
#define MJVBD_VBD_KERNELS_TREE_H_

#include <stdint.h>

#include "vbd/kernels/access.h"

// Padding, and vertices of no element, are on no surface.
KERNEL Mask is_used(const VbdSolver* s, int i) {
  return vertex_field(s, i, kVertMeasure) > 0.f;
}

KERNEL V3 place_about(const VbdSolver* s, int i, const float* centre) {
  return add(sub(unpack(read_raw(s->high, i)), splat3(centre)), unpack(read_raw(s->low, i)));
}

KERNEL void vertex_mean(const VbdSolver* s, const Part* part, int i, Lane* sum) {
  (void)part;
  V3 place = unpack(read_raw(s->high, i)), moved = unpack(read_raw(s->moved, i));
  Lane terms[kMeanSums] = {place.x, place.y, place.z, moved.x, moved.y, moved.z, splat(1)};
  for (int k = 0; k < kMeanSums; k++) sum[k] += pick(is_used(s, i), terms[k], splat(0));
}

KERNEL void vertex_track(const VbdSolver* s, const Part* part, int i, Lane* largest) {
  (void)part;
  const Track* track = s->search.track;
  V3 place = place_about(s, i, track->centre);
  V3 pace = sub(unpack(read_raw(s->moved, i)), splat3(track->drift));
  write3(track->place, i, place);
  write3(track->pace, i, pace);
  largest[0] = most(largest[0], pick(is_used(s, i), dot(place, place), splat(0)));
  largest[1] = most(largest[1], pick(is_used(s, i), dot(pace, pace), splat(0)));
}

KERNEL void extend_box(Lane* box, Mask used, V3 point) {
  Lane side[kBoxFields] = {-point.x, -point.y, -point.z, point.x, point.y, point.z};
  for (int k = 0; k < kBoxFields; k++) box[k] = pick(used, most(box[k], side[k]), box[k]);
}

// The boxes of how far the vertices are off the track, at the start and at the end.
KERNEL void vertex_stray(const VbdSolver* s, const Part* part, int i, Lane* boxes) {
  (void)part;
  const Track* track = s->search.track;
  V3 gone = sub(place_about(s, i, track->centre), unpack(read_raw(track->place, i)));
  V3 pace = unpack(read_raw(track->pace, i)), moved = unpack(read_raw(s->moved, i));
  extend_box(boxes, is_used(s, i), step(gone, pace, splat(-s->search.paces[0])));
  extend_box(boxes + kBoxFields, is_used(s, i),
             step(add(gone, moved), pace, splat(-s->search.paces[1])));
}

KERNEL Quads quads_step(Quads a, Quads b, float t) {
  return (Quads){a.x + t * b.x, a.y + t * b.y, a.z + t * b.z, a.w + t * b.w};
}

KERNEL Quads quads_least(Quads a, Quads b) {
  return (Quads){least(a.x, b.x), least(a.y, b.y), least(a.z, b.z), least(a.w, b.w)};
}

KERNEL Quads quads_most(Quads a, Quads b) {
  return (Quads){most(a.x, b.x), most(a.y, b.y), most(a.z, b.z), most(a.w, b.w)};
}

KERNEL void feature_box(const VbdSolver* s, int i) {
  const Search* search = &s->search;
  Quads low = quads_zero(), high = low;
  for (int k = 0; k <= (int)search->kind; k++) {
    const int* vert = s->mesh->surface.corner[search->kind] + packed(i, 3, k);
    Quads place = fetch(search->track->place, vert, kQuad);
    Quads pace = fetch(search->track->pace, vert, kQuad);
    Quads from = quads_step(place, pace, search->paces[0]);
    Quads to = quads_step(place, pace, search->paces[1]);
    low = quads_least(quads_least(from, to), k ? low : to);
    high = quads_most(quads_most(from, to), k ? high : to);
  }
  float* box = search->tree[search->kind].box[0] + packed(i, kBoxFields, 0);
  V3 margin = {splat(search->margin), splat(search->margin), splat(search->margin)};
  put3(box, 0, sub(margin, unpack(low)));
  put3(box, 3, add(margin, unpack(high)));
}

// Box `i` of a level in every lane, with its corners swapped, so that overlap is a sum of fields.
KERNEL void probe_of(const float* level, int i, Lane* probe) {
  for (int k = 0; k < kBoxFields; k++) probe[k] = splat(level[packed(i, kBoxFields, (k + 3) % 6)]);
}

// A bit for each box of a packet that the probe overlaps.
KERNEL unsigned overlapping(const float* level, int packet, const Lane* probe) {
  unsigned result = 0;
  for (int lane = 0; lane < kPacket; lane += VBD_LANES) {
    const float* box = level + (ptrdiff_t)packet * kPacket * kBoxFields + lane;
    Lane depth = get(box, 0) + probe[0];
    for (int k = 1; k < kBoxFields; k++) depth = least(depth, get(box, k) + probe[k]);
    result |= bits(depth >= 0.f) << lane;
  }
  return result;
}

// A bit for each feature of a packet that has one of the first two vertices of `feature`.
KERNEL unsigned sharing(const int* corner, int packet, const Feature* feature) {
  unsigned result = 0;
  for (int lane = 0; lane < kPacket; lane += VBD_LANES) {
    const int* vert = corner + (ptrdiff_t)packet * kPacket * 3 + lane;
    Mask a = indices(vert), b = indices(vert + kPacket), c = indices(vert + 2L * kPacket);
    int v = feature->vert[0], w = feature->vert[1];
    result |= bits((a == v) | (b == v) | (c == v) | (a == w) | (b == w) | (c == w)) << lane;
  }
  return result;
}

// Lists, in order, the leaves from `least` on that the probe overlaps.
KERNEL int list_leaves(const Tree* tree, const Lane* probe, int least, int* leaves) {
  unsigned open[kMostLevels];
  int count = 0, level = tree->nlevel - 1, packet = 0;
  open[level] = overlapping(tree->box[level], 0, probe);
  while (level < tree->nlevel) {
    if (!open[level]) {
      level++;
      packet /= kPacket;
      continue;
    }
    int item = packet * kPacket + __builtin_ctz(open[level]);
    open[level] &= open[level] - 1;
    if (level == 1) {
      leaves[count] = item;
      count += item >= least;
    } else if (item >= least >> 3 * (level - 1)) {
      packet = item;
      level--;
      open[level] = overlapping(tree->box[level], packet, probe);
    }
  }
  return count;
}

// A byte for each of up to eight leaves, with a bit for each feature there that goes with `a`.
// Branches on so few bits would be mispredicted, which costs more than all the tests.
KERNEL uint64_t partners(const VbdSolver* s, FeatureKind first, FeatureKind second, int a,
                         const int* leaves, int nleaf) {
  const Surface* surface = &s->mesh->surface;
  Lane probe[kBoxFields];
  probe_of(s->search.tree[first].box[0], a, probe);
  uint64_t hits = 0;
  for (int k = 0; k < nleaf; k++) {
    uint64_t byte = overlapping(s->search.tree[second].box[0], leaves[k], probe) &
                    ~sharing(surface->corner[second], leaves[k], surface->feature[first] + a);
    hits |= byte << k * kPacket;
  }
  return first == second && leaves[0] == a / kPacket ? hits & UINT64_MAX << a % kPacket : hits;
}

static void find_overlaps(VbdSolver* s, FeatureKind first, FeatureKind second, Flush flush,
                          void* context) {
  const Tree* own = s->search.tree + first;
  Couple* out = s->search.batch.couple;
  int* leaves = s->search.leaves;
  int count = 0, nleaf = 0;
  for (int a = 0; a < own->count[0]; a++) {
    if (a % kPacket == 0) {
      Lane probe[kBoxFields];
      probe_of(own->box[1], a / kPacket, probe);
      nleaf =
          list_leaves(s->search.tree + second, probe, first == second ? a / kPacket : 0, leaves);
    }
    for (int k = 0; k < nleaf; k += kPacket) {
      uint64_t hits =
          partners(s, first, second, a, leaves + k, nleaf - k < kPacket ? nleaf - k : kPacket);
      for (; hits; hits &= hits - 1) {
        int bit = __builtin_ctzll(hits);
        out[count++] = (Couple){a, leaves[k + (bit >> 3)] * kPacket + (bit & 7)};
      }
      if (count <= kBatch - kPacket * kPacket) continue;
      s->search.batch.count = count;
      flush(s, context);
      count = 0;
    }
  }
  s->search.batch.count = count;
  if (count) flush(s, context);
}

#endif  // MJVBD_VBD_KERNELS_TREE_H_
