// Drives the arm of models/fold.xml from its keyframe. Install it as mjcb_control.

#ifndef MJVBD_EXAMPLES_FOLD_CONTROLLER_H_
#define MJVBD_EXAMPLES_FOLD_CONTROLLER_H_

#include <mujoco/mujoco.h>

#define FOLD_SECONDS 5.0

void fold_controller(const mjModel* m, mjData* d);

#endif  // MJVBD_EXAMPLES_FOLD_CONTROLLER_H_
