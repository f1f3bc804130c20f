#include "vbd/solver.h"

// Relative error of a place on a track.
static const double kRounding = 1e-6;

static void make_tree(Tree* tree, Arena* arena, int count) {
  for (; tree->nlevel < 2 || tree->count[tree->nlevel - 1] > kPacket; tree->nlevel++) {
    int size = kBoxFields * whole_packets(count + !count);
    float* box = tree->box[tree->nlevel] = ARENA_NEW(arena, float, size);
    for (int k = 0; box && k < size; k++) box[k] = EMPTY_SIDE;
    tree->count[tree->nlevel] = count;
    count = whole_packets(count) / kPacket;
  }
}

Couples couples_make(Arena* arena, int room) {
  return (Couples){.couple = ARENA_NEW(arena, Couple, room),
                   .vert = ARENA_NEW(arena, int, 4 * (size_t)room),
                   .distance = ARENA_NEW(arena, float, room)};
}

Track track_make(Arena* arena, const VbdMesh* mesh) {
  size_t size = kQuad * ((size_t)mesh->nvert + 1);
  return (Track){.place = ARENA_NEW(arena, float, size), .pace = ARENA_NEW(arena, float, size)};
}

void search_make(Search* search, Arena* arena, const VbdMesh* mesh) {
  const int* count = mesh->surface.count;
  for (int kind = 0; kind < kFeatureKinds; kind++)
    make_tree(search->tree + kind, arena, count[kind]);
  search->leaves = ARENA_NEW(arena, int, (count[kEdges] + count[kTriangles]) / kPacket + 1);
  search->batch = couples_make(arena, kBatch);
  search->same = ARENA_NEW(arena, float, kBatch);
  search->found = ARENA_NEW(arena, float, kBatch* kFoundFields);
}

// The largest of one result of the last vertex pass.
static double largest(const VbdSolver* s, int k) {
  double most = EMPTY_SIDE;
  for (int c = 0; c < s->mesh->vertices.end; c++) most = d_max(most, *chunk_sum(s, c, k));
  return most;
}

void track_record(VbdSolver* s, Track* track) {
  double sum[kMeanSums] = {0};
  run_vertex_pass(s, s->kernels->vertex_mean);
  for (int k = 0; k < kMeanSums; k++) {
    for (int c = 0; c < s->mesh->vertices.end; c++) sum[k] += *chunk_sum(s, c, k);
  }
  for (int k = 0; k < 3; k++) {
    track->centre[k] = (float)(sum[k] / sum[6]);
    track->drift[k] = (float)(sum[3 + k] / sum[6]);
  }
  s->search.track = track;
  run_vertex_pass(s, s->kernels->vertex_track);
  track->extent = sqrt(largest(s, 0));
  track->fastest = sqrt(largest(s, 1));
}

static void follow(VbdSolver* s, const Track* track, double from, double to) {
  s->search.track = track;
  s->search.paces[0] = (float)from;
  s->search.paces[1] = (float)to;
}

double track_stray(VbdSolver* s, const Track* track, double from, double to) {
  follow(s, track, from, to);
  run_vertex_pass(s, s->kernels->vertex_stray);
  double stray = 0, size = track->extent + to * track->fastest;
  for (int end = 0; end < 2 * kBoxFields; end += kBoxFields) {
    double side[kBoxFields];
    for (int k = 0; k < kBoxFields; k++) side[k] = largest(s, end + k);
    double diagonal = d3_norm(d3_add(d3_load(side, 0), d3_load(side, 1)));
    stray = d_max(stray, diagonal + kRounding * (size + d3_norm(d3_load(side, 0))));
  }
  return stray;
}

static void fit_level(Tree* tree, int level) {
  const float* below = tree->box[level - 1];
  for (int j = 0; j < tree->count[level]; j++) {
    for (int k = 0; k < kBoxFields; k++, below += kPacket) {
      float half[4];
      for (int i = 0; i < 4; i++) half[i] = below[i] > below[i + 4] ? below[i] : below[i + 4];
      for (int i = 0; i < 2; i++) half[i] = half[i] > half[i + 2] ? half[i] : half[i + 2];
      tree->box[level][packed(j, kBoxFields, k)] = half[0] > half[1] ? half[0] : half[1];
    }
  }
}

void search_fit(VbdSolver* s, FeatureKind kind, const Track* track, double from, double to,
                double margin) {
  Tree* tree = s->search.tree + kind;
  follow(s, track, from, to);
  s->search.kind = kind;
  s->search.margin = (float)(margin + kRounding * (track->extent + to * track->fastest));
  run_list_pass(s, s->kernels->feature_box, tree->count[0]);
  for (int i = tree->count[0]; i < whole_packets(tree->count[0]); i++) {
    for (int k = 0; k < kBoxFields; k++) tree->box[0][packed(i, kBoxFields, k)] = EMPTY_SIDE;
  }
  for (int level = 1; level < tree->nlevel; level++) fit_level(tree, level);
}

void search_run(VbdSolver* s, FeatureKind first, FeatureKind second, Flush flush, void* context) {
  s->kernels->overlaps(s, first, second, flush, context);
}

void search_describe(VbdSolver* s, FeatureKind first, FeatureKind second) {
  Couples* batch = &s->search.batch;
  for (int i = 0; i < whole_packets(batch->count); i++) {
    Couple couple = batch->couple[i < batch->count ? i : 0];
    const Feature* a = s->mesh->surface.feature[first] + couple.a;
    const Feature* b = s->mesh->surface.feature[second] + couple.b;
    int* vert = batch->vert + packed(i, 4, 0);
    vert[0] = a->vert[0];
    vert[kPacket] = first == kEdges ? a->vert[1] : b->vert[0];
    vert[2L * kPacket] = b->vert[first != kEdges];
    vert[3L * kPacket] = b->vert[2];
    const VbdTouch* meet = meet_of(s, a->part, b->part);
    batch->distance[i] = i < batch->count ? (float)distance_of(s, meet) : 0;
    s->search.same[i] = a->part == b->part;
  }
  s->search.tested = *batch;
}

void couples_append(Couples* to, const Couples* from, int i) {
  int j = to->count++;
  for (int lane = j % kPacket ? j : j + kPacket - 1; lane >= j; lane--) {
    for (int k = 0; k < 4; k++) to->vert[packed(lane, 4, k)] = from->vert[packed(i, 4, k)];
    to->distance[lane] = 0;
  }
  to->couple[j] = from->couple[i];
  to->distance[j] = from->distance[i];
}
