// Collects what the narrow phases find, as far as there is room. Past the cap on memory, it keeps
// the closest.

#include "vbd/solver.h"

enum { kBins = 256 };

// The finds of one family that are not yet pairs. Those in bins before `cut` are kept, and the
// first `quota` of that bin.
typedef struct {
  int old, fresh;  // pairs, and such finds
  int bin[kBins];
  int cut, quota;
} Sieve;

struct Harvest {
  Sieve sieve[kFamilies];
  int room;
  int next;  // pair that the finds have come to
  bool broken;
};

static int compare_keys(PairKey a, PairKey b) {
  if (a.family != b.family) return (int)a.family - (int)b.family;
  return a.couple.a != b.couple.a ? a.couple.a - b.couple.a : a.couple.b - b.couple.b;
}

static bool can_respond(const VbdSolver* s, const Find* find) {
  bool collider = find->key.family == kCollider;
  double mobility = 0;
  for (int k = collider; k < 4; k++) {
    mobility += is_pinned(s, find->vert[k]) ? 0 : find->weight[k] * find->weight[k];
  }
  return mobility > 1e-3 &&
         (collider || tangles_allow(s, find->vert, 1 + (int)find->key.family, 4));
}

// Hits come first, by where they started, and then the rest, by where they end.
static int bin_of(const Find* find) {
  double share = find->hit ? find->start / (find->start + find->distance)
                           : 1 + find->end / (PAIR_REACH * find->distance);
  return (int)d_clamp(share * kBins / 2, 0, kBins - 1);
}

void finds_offer(VbdSolver* s, Harvest* harvest, Find* find) {
  Pairs* pairs = &s->pairs;
  const PairList* list = &pairs->list;
  if (!can_respond(s, find)) return;
  while (harvest->next < list->count && compare_keys(list->key[harvest->next], find->key) < 0)
    harvest->next++;
  find->before = harvest->next;
  find->known = find->before < list->count && compare_keys(list->key[find->before], find->key) == 0;
  if (!find->known) {
    Sieve* sieve = harvest->sieve + find->key.family;
    int bin = bin_of(find);
    sieve->fresh++;
    sieve->bin[bin]++;
    if (bin > sieve->cut || (bin == sieve->cut && sieve->quota-- <= 0)) return;
    harvest->broken |= find->hit || find->end < (1 - PAIR_SINK) * aim_of(find, s->h);
  } else {
    harvest->broken |= find->hit && !is_yielding(find, list, find->before);
  }
  if (pairs->nfind < harvest->room) pairs->finds[pairs->nfind++] = *find;
}

static void offer_candidate(VbdSolver* s, Family family, int i, void* harvest) {
  const Couples* tested = &s->search.tested;
  Find find = {.key = {family, tested->couple[i]},
               .hit = found_field(s, i, kFoundKind) == kHit,
               .distance = tested->distance[i],
               .start = found_field(s, i, kFoundStart),
               .end = found_field(s, i, kFoundEnd)};
  for (int k = 0; k < 4; k++) find.vert[k] = tested->vert[packed(i, 4, k)];
  for (int k = 0; k < 3; k++) {
    find.weight[k + 1] = found_field(s, i, kFoundWeight + k);
    find.normal[k] = found_field(s, i, kFoundNormal + k);
  }
  find.weight[0] = -find.weight[1] - find.weight[2] - find.weight[3];
  finds_offer(s, harvest, &find);
}

static void reap(VbdSolver* s, Harvest* harvest) {
  s->pairs.nfind = harvest->next = 0;
  harvest->broken = false;
  candidates_test(s, offer_candidate, harvest);
  snags_find(s, harvest);
}

// Asks for room. Returns whether some finds must be left out, and sets the sieves for that.
static bool ration(VbdSolver* s, Harvest* harvest) {
  bool short_of_room = false;
  for (int family = 0; family < kFamilies; family++) {
    Sieve* sieve = harvest->sieve + family;
    int room = buffers_request(s, (VbdBuffer)family, sieve->old + sieve->fresh) - sieve->old;
    if (room == sieve->fresh) continue;
    short_of_room = true;
    for (sieve->cut = 0; room >= sieve->bin[sieve->cut]; sieve->cut++)
      room -= sieve->bin[sieve->cut];
    sieve->quota = room;
  }
  return short_of_room;
}

bool finds_collect(VbdSolver* s, bool first) {
  Harvest harvest = {0};
  for (int family = 0; family < kFamilies; family++) {
    harvest.sieve[family].cut = kBins;
    harvest.room += s->buffers.capacity[family];
  }
  for (int j = 0; j < s->pairs.list.count; j++) harvest.sieve[s->pairs.list.key[j].family].old++;
  reap(s, &harvest);
  if (!first && !harvest.broken) return false;
  if (ration(s, &harvest) && !s->overflow) reap(s, &harvest);
  return !s->overflow && s->pairs.nfind > 0 && (first || harvest.broken);
}
