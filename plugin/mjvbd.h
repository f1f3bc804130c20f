// mjvbd: cloth and soft bodies for MuJoCo.
//
// Loading the library, with mj_loadPluginLibrary or by linking to it, registers the plugins
// mjvbd.cloth and mjvbd.solid. After that mj_step simulates them, and their vertices are in
// mjData.flexvert_xpos. The functions here only look at a simulation.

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
  int missed;            // periods that ended above the tolerance
  int frozen;            // 1 if the deformables have stopped at their last good state
  double tolerance;      // in force
  double residual;       // of the last period
  double peak_residual;  // of any period
  double missed_at;      // time of the first miss, s
  double frozen_at;      // time of the freeze, s
  double reserved[52];   // zero; later releases add fields here, so the size never changes
} mjvbdStats;

// This library's version, such as "0.1.0".
MJVBD_API const char* mjvbd_version(void);

// The kernels that this processor runs: "avx2" or "portable". Results do not depend on them.
MJVBD_API const char* mjvbd_kernels(void);

// Fills `stats`, and returns the number of deformables. With none, `stats` is all zeros.
MJVBD_API int mjvbd_stats(const mjModel* m, const mjData* d, mjvbdStats* stats);

// Returns 1 if flex number `flex` is simulated by mjvbd, else 0.
MJVBD_API int mjvbd_is_deformable(const mjModel* m, int flex);

// The largest change of length, as a fraction of the rest length, among the edges of all
// deformables in flexvert_xpos.
MJVBD_API double mjvbd_peak_strain(const mjModel* m, const mjData* d);

#ifdef __cplusplus
}
#endif

#endif  // MJVBD_H_
