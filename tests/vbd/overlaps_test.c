#include <criterion/criterion.h>
#include <stdlib.h>

#include "tests/rig.h"

enum { kBoxes = 300 };

static bool all(const void* context, Couple couple) {
  (void)context;
  (void)couple;
  return true;
}

static bool overlap(const Box* a, const Box* b) {
  bool meets = true;
  for (int k = 0; k < 3; k++) meets &= a->low[k] <= b->high[k] && b->low[k] <= a->high[k];
  return meets;
}

Test(overlaps, are_those_of_brute_force_for_boxes_of_any_size) {
  for (uint64_t trial = 0, seed = 1; trial < 6; trial++) {
    static Box boxes[2][kBoxes];
    for (int k = 0; k < 2 * kBoxes; k++) {
      D3 centre = noise3(&seed),
         half = d3_scale(d3_abs(noise3(&seed)), 0.03 * pow(30, noise(&seed)));
      boxes[k % 2][k / 2] = box_between(d3_sub(centre, half), d3_add(centre, half), 0);
    }
    const Box* second = boxes[trial % 2];
    Couples found = {0};
    cr_assert(find_overlaps(boxes[0], kBoxes, second, kBoxes, all, NULL, &found));
    char times[kBoxes][kBoxes] = {{0}};
    for (int k = 0; k < found.count; k++) times[found.couple[k].a][found.couple[k].b]++;
    int wrong = 0;
    for (int k = 0; k < kBoxes * kBoxes; k++) {
      int a = k / kBoxes, b = k % kBoxes;
      wrong += times[a][b] != (overlap(boxes[0] + a, second + b) && (trial % 2 || a < b));
    }
    cr_expect_eq(wrong, 0);
    cr_expect_gt(found.count, 100);
    free(found.couple);
  }
}
