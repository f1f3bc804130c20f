// Scenes in which bodies and deformables push each other.

#ifndef MJVBD_TESTS_BODIES_H_
#define MJVBD_TESTS_BODIES_H_

#include "tests/layers.h"

// The rim of SHEET, as a key.
#define HEM "pin=0 1 2 3 4 5 6 7 8 15 16 23 24 31 32 39 40 47 48 55 56 57 58 59 60 61 62 63"

// A free ball of radius 3 cm, a little off the z axis.
const char* ball(double mass, double height);

// A hammock of 30 g, and a ball that falls into it. `extra` has more sections.
Sim hammock(double mass, double height, const char* option, const char* extra);

// A weightless 30 g sheet between two fingers. Controls: the force of each, and the hand's height.
Sim pinch(const char* option, const char* extra);

// Sets an option that the model declares.
void set_option(Sim sim, const char* name, double value);

// Rollbacks, less those for an overflow.
int escalations(Sim sim);

// Whether the bodies and the vertices have the same bits.
bool same_motion(Sim a, Sim b);

#endif  // MJVBD_TESTS_BODIES_H_
