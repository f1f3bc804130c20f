// mjvbd: cloth and soft bodies for MuJoCo.
//
// Loading the library, with mj_loadPluginLibrary or by linking to it, registers the plugins
// mjvbd.cloth, mjvbd.solid and mjvbd.health. After that mj_step simulates them, and their vertices
// are in mjData.flexvert_xpos. The functions here only look at a simulation.

#ifndef MJVBD_H_
#define MJVBD_H_

#include <mujoco/mujoco.h>

#define MJVBD_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

// How the solver has fared. A period is one mj_step. All of it is part of the simulation's state,
// and is cleared by a reset.
typedef struct {
  int deformables;       // in the model
  int vertices;          // in all of them
  int substeps;          // in the last period
  int sweeps;            // in the last period, discarded substeps included
  int contacts;          // that carried force at the end of the last period
  int crossings;         // edges found passing through triangles in the last period
  int missed;            // periods that ended above the tolerance
  double tolerance;      // in force
  double residual;       // of the last period
  double peak_residual;  // of any period
  double reserved[52];   // zero; later releases add fields here, so the size never changes
} mjvbdStats;

typedef enum {
  MJVBD_OK,
  MJVBD_DEGRADED,  // it runs on, but less accurately than asked
  MJVBD_INVALID,   // the deformables are frozen at their last good state
} mjvbdLevel;

typedef enum {
  MJVBD_MISSED,      // degraded: a substep ended above the tolerance
  MJVBD_SQUEEZED,    // degraded: a deformable was forced into a geom
  MJVBD_DROPPED,     // degraded: MuJoCo dropped contacts or constraints of its own
  MJVBD_NOT_FINITE,  // invalid: an input or the state is not finite
  MJVBD_BLOWN_UP,    // invalid: the motion blew up
  MJVBD_NO_MEMORY,   // invalid: an allocation failed
  MJVBD_TANGLED,     // degraded: surfaces intersect
  MJVBD_MAX_CAUSES = 16,
} mjvbdCause;

// Part of the simulation's state; a flag stays until a reset.
typedef struct {
  mjvbdLevel level;                     // the worst of the flags
  unsigned flags;                       // bit `cause` is set if it has occurred
  double first_time[MJVBD_MAX_CAUSES];  // of each cause whose bit is set, s
  double reserved[47];                  // zero; later releases add fields here
} mjvbdHealth;

// This library's version, such as "0.1.0".
MJVBD_API const char* mjvbd_version(void);

// The kernels that this processor runs: "avx2" or "portable". Results do not depend on them.
MJVBD_API const char* mjvbd_kernels(void);

// Fills `stats`, and returns the number of deformables. With none, `stats` is all zeros.
MJVBD_API int mjvbd_stats(const mjModel* m, const mjData* d, mjvbdStats* stats);

// Fills `health`, and returns its level. A model without deformables is OK.
MJVBD_API mjvbdLevel mjvbd_health(const mjModel* m, const mjData* d, mjvbdHealth* health);

// Returns the level, and writes it in words to `text`, with each cause, its time and what to do
// about it. The text is cut to `size` bytes, with its terminator; `text` may be NULL if `size` is
// 0.
MJVBD_API mjvbdLevel mjvbd_check(const mjModel* m, const mjData* d, char* text, int size);

// One word for a cause, such as "squeezed", or NULL if there is no such cause.
MJVBD_API const char* mjvbd_cause_name(int cause);

// Returns 1 if flex number `flex` is simulated by mjvbd, else 0.
MJVBD_API int mjvbd_is_deformable(const mjModel* m, int flex);

// The largest change of length, as a fraction of the rest length, among the edges of all
// deformables in flexvert_xpos.
MJVBD_API double mjvbd_peak_strain(const mjModel* m, const mjData* d);

#ifdef __cplusplus
}
#endif

#endif  // MJVBD_H_
