// The ladder, as a table of what each verdict does to each rung.

#include "coupling/ladder.h"

#include <criterion/criterion.h>

#define QUIET(seconds) \
  { seconds, 0, false, false }
#define CURED(level) \
  { 0.01, level, true, false }
#define UNCURED(level) \
  { 0.01, level, true, true }

static const struct {
  const char* name;
  Ladder before;
  Verdict verdict;
  Ladder after;
  bool exhausted;
} kCases[] = {
    {"calm stays calm", {kRungCalm, 0, 0}, QUIET(5), {kRungCalm, 0, 0}, false},
    {"a first trip sets no floor", {kRungCalm, 0, 0}, CURED(2), {kRungWatch, 0, 0}, false},
    {"unless it is not cured", {kRungCalm, 0, 0}, UNCURED(2), {kRungFloor, 2, 0}, false},
    {"the window runs", {kRungWatch, 0, 0.25}, QUIET(0.5), {kRungWatch, 0, 0.75}, false},
    {"and ends", {kRungWatch, 0, 0.75}, QUIET(0.25), {kRungCalm, 0, 0}, false},
    {"a trip within it sets a floor", {kRungWatch, 0, 0.75}, CURED(1), {kRungFloor, 1, 0}, false},
    {"even if it is not cured", {kRungWatch, 0, 0}, UNCURED(2), {kRungFloor, 2, 0}, false},
    {"a floor lasts", {kRungFloor, 3, 0}, QUIET(0.5), {kRungFloor, 3, 0.5}, false},
    {"for one window", {kRungFloor, 3, 0.5}, QUIET(0.5), {kRungWatch, 0, 0}, false},
    {"a trip on it is strong", {kRungFloor, 3, 0.5}, CURED(4), {kRungStrong, 4, 0}, false},
    {"and not yet the end", {kRungFloor, 3, 0}, UNCURED(5), {kRungStrong, 5, 0}, false},
    {"no trip lowers the floor", {kRungStrong, 4, 0.5}, CURED(2), {kRungStrong, 4, 0}, false},
    {"the top", {kRungStrong, 6, 0.5}, UNCURED(6), {kRungStrong, 6, 0}, true},
    {"one rung down at a time", {kRungStrong, 4, 0}, QUIET(9), {kRungFloor, 4, 0}, false},
};

Test(ladder, follows_its_table) {
  for (size_t k = 0; k < sizeof(kCases) / sizeof(*kCases); k++) {
    Ladder after = ladder_step(kCases[k].before, kCases[k].verdict, 1), wanted = kCases[k].after;
    cr_expect(
        after.rung == wanted.rung && after.floor == wanted.floor && after.quiet == wanted.quiet,
        "%s: rung %d, floor %d, quiet %g", kCases[k].name, after.rung, after.floor, after.quiet);
    cr_expect_eq(ladder_is_exhausted(kCases[k].before, kCases[k].verdict), kCases[k].exhausted,
                 "%s", kCases[k].name);
  }
}

Test(ladder, refines_twice_at_most_and_never_past_the_finest_level) {
  const int cases[][4] = {{0, 0, 6, 1}, {1, 5, 6, 1}, {2, 2, 6, 0}, {0, 6, 6, 0}, {0, 0, 0, 0}};
  for (size_t k = 0; k < sizeof(cases) / sizeof(*cases); k++) {
    cr_expect_eq(ladder_refines(cases[k][0], cases[k][1], cases[k][2]), cases[k][3], "case %zu", k);
  }
}
