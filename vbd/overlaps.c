// Overlapping boxes, through a hashed grid.

#include <stdint.h>
#include <stdlib.h>

#include "vbd/pairs.h"

// The largest box spans at most this many cells each way.
static const double kMostCells = 12;

typedef float Corner __attribute__((vector_size(16)));
typedef int64_t Halves __attribute__((vector_size(16)));

typedef struct {
  Corner low, high;
  int id;
  uint32_t cell;  // walk_code of the cell in which this copy lies
} Entry;

static Entry entry_of(const Box* b, int id, uint32_t cell) {
  return (Entry){{b->low[0], b->low[1], b->low[2]}, {b->high[0], b->high[1], b->high[2]}, id, cell};
}

typedef struct {
  float inverse;  // of the cell size
  uint32_t mask;
  int* start;  // of each bucket
  Entry* entry;
} Grid;

// Rounds down, and keeps far coordinates within an int.
static int cell_of(const Grid* grid, float x) {
  return (int)(d_clamp(x * grid->inverse, -1e9, 1e9) + 1e9);
}

static uint32_t hash_cell(int x, int y, int z) {
  return (uint32_t)x * 73856093U + (uint32_t)y * 19349663U + (uint32_t)z * 83492791U;
}

// The cells of a box, one at a time.
typedef struct {
  int low[3], high[3], at[3];
} Walk;

static Walk walk_of(const Grid* grid, const Box* box) {
  Walk walk;
  for (int k = 0; k < 3; k++) {
    walk.at[k] = walk.low[k] = cell_of(grid, box->low[k]);
    walk.high[k] = cell_of(grid, box->high[k]);
  }
  return walk;
}

static bool walk_on(Walk* walk) {
  for (int k = 0; k < 3; k++) {
    if (walk->at[k]++ < walk->high[k]) return true;
    walk->at[k] = walk->low[k];
  }
  return false;
}

// The low three bits say along which axes this is the box's first cell.
static uint32_t walk_code(const Walk* w) {
  return hash_cell(w->at[0], w->at[1], w->at[2]) << 3 | (w->at[0] == w->low[0]) |
         (w->at[1] == w->low[1]) << 1 | (w->at[2] == w->low[2]) << 2;
}

static double side_of(const Box* box) {
  double side = 0;
  for (int k = 0; k < 3; k++) side = d_max(side, box->high[k] - box->low[k]);
  return side;
}

static bool fill_grid(Arena* arena, Grid* grid, const Box* boxes, int count) {
  for (grid->mask = 1; grid->mask < 2U * count;) grid->mask = 2 * grid->mask + 1;
  int* start = grid->start = ARENA_NEW(arena, int, grid->mask + 3);
  if (!start) return false;
  for (int i = 0; i < count; i++) {
    Walk walk = walk_of(grid, boxes + i);
    do {
      start[(walk_code(&walk) >> 3 & grid->mask) + 2]++;
    } while (walk_on(&walk));
  }
  for (uint32_t k = 0; k <= grid->mask; k++) start[k + 2] += start[k + 1];
  grid->entry = ARENA_NEW(arena, Entry, start[grid->mask + 2]);
  for (int i = 0; i < count && grid->entry; i++) {
    Walk walk = walk_of(grid, boxes + i);
    do {
      uint32_t code = walk_code(&walk);
      grid->entry[start[(code >> 3 & grid->mask) + 1]++] = entry_of(boxes + i, i, code);
    } while (walk_on(&walk));
  }
  return grid->entry;
}

// Lists the boxes after `least` that overlap `box`. Two boxes share many cells, and count only in
// the first of them.
static int query(const Grid* grid, const Box* box, int least, int* hits) {
  const Entry own = entry_of(box, 0, 0);
  int count = 0;
  Walk walk = walk_of(grid, box);
  do {
    uint32_t code = walk_code(&walk);
    const int* start = grid->start + (code >> 3 & grid->mask);
    for (int k = start[1] - 1; k >= start[0] && grid->entry[k].id > least; k--) {
      const Entry* e = grid->entry + k;
      Halves apart = (Halves)((e->low > own.high) | (own.low > e->high));
      hits[count] = e->id;
      count += !(apart[0] | apart[1]) & ((e->cell ^ code) < 8) & (((e->cell | code) & 7) == 7);
    }
  } while (walk_on(&walk));
  return count;
}

static bool reserve(Couples* out, int more) {
  if (out->count + more <= out->room) return true;
  if (out->count > INT32_MAX / 16 - more) return false;
  int room = 2 * (out->count + more);
  Couple* grown = realloc(out->couple, (size_t)room * sizeof(Couple));
  if (!grown) return false;
  out->couple = grown;
  out->room = room;
  return true;
}

bool find_overlaps(const Box* first, int nfirst, const Box* second, int nsecond,
                   bool (*wanted)(const void* context, Couple couple), const void* context,
                   Couples* out) {
  double mean = 0, largest = 0;
  for (int i = 0; i < nsecond; i++) mean += side_of(second + i) / nsecond;
  for (int i = 0; i < nsecond; i++) largest = d_max(largest, side_of(second + i));
  Grid grid = {.inverse = (float)(1 / d_max(1.5 * mean, largest / kMostCells))};
  Arena arena = {0};
  int* hits = ARENA_NEW(&arena, int, nsecond + 1);
  bool good = hits && fill_grid(&arena, &grid, second, nsecond);
  for (int a = 0; good && a < nfirst; a++) {
    int count = query(&grid, first + a, first == second ? a : -1, hits);
    good = reserve(out, count);
    for (int k = 0; good && k < count; k++) {
      Couple couple = {a, hits[k]};
      if (wanted(context, couple)) out->couple[out->count++] = couple;
    }
  }
  arena_free(&arena);
  return good;
}
