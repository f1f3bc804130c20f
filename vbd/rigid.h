// The rigid bodies as one more block of the solve.
//
// They have already moved, under the loads of the last exchange. The unknown is the change of their
// velocity that the difference between those loads and the true ones has made since the exchange
// began. A bond is a contact, a pair or a tie that acts on a link.

#ifndef MJVBD_VBD_RIGID_H_
#define MJVBD_VBD_RIGID_H_

#include "vbd/dvec.h"
#include "vbd/envelope.h"

// A force and a torque, or a translation and a turn, at the origin of a link.
typedef struct {
  D3 linear, angular;
} Screw;

typedef struct {
  Screw from, to;  // how far it is off its predicted pose at the ends of the substep
  Screw sought;    // `to`, when contacts were sought
  Screw step;      // in a sweep
  Screw force;     // of its bonds
  double stiffness[36];
  double compliance[36];  // change of velocity per impulse
} Link;

typedef struct {
  float* contact;
  int item;  // a vertex, or a pair
  bool paired;
  int link;
  D3 lever;
} Bond;

typedef struct {
  Arena arena;
  int ndof, nlink;  // 0 if there are no rigid bodies
  int dof_room, link_room, row_room;
  Link* link;         //                                    (nlink x 1)
  signed char* mode;  // of a row: -1 low, 0 between, 1 high (nrow x 1)
  Envelope metric;    // with the rows that are between their bounds, factorised
  Envelope diagonal;  // of the sweeps, factorised

  // by degree of freedom
  double* impulse;   // of the substeps so far, less that of the assumed loads
  double* velocity;  // the unknown
  double* force;     // unbalanced; in a descent, as kDescentForce and the fields after it
  double *search, *step, *product, *change, *scratch;

  int nbond;
  Bond* bond;
  double work;  // of the bonds in this substep, J
} Rigid;

static inline D3 screw_at(Screw motion, D3 lever) {
  return d3_add(motion.linear, d3_cross(motion.angular, lever));
}

static inline void screw_push(Screw* wrench, D3 force, D3 lever) {
  wrench->linear = d3_add(wrench->linear, force);
  wrench->angular = d3_add(wrench->angular, d3_cross(lever, force));
}

//---------------------------------- rigid.c -------------------------------------------------------

// Starts an exchange. Returns false when memory runs out.
bool rigid_prepare(VbdSolver* s);

// Starts a substep.
void rigid_load(VbdSolver* s);

// The frame of a motion that a link may carry, at the start or at the end of the substep.
Frame rigid_frame(const VbdSolver* s, const VbdMotion* motion, const VbdLink* link, bool end);

// The origin of a link at the end of the substep.
D3 rigid_origin(const VbdSolver* s, int link);

// The inverse of the mass that a link shows to a push at a point.
double rigid_mobility(const VbdSolver* s, const VbdLink* link, D3 point, D3 direction);

// Evaluates the forces. Returns the squared imbalance, J. With `bold`, rows may change their mode.
double rigid_balance(VbdSolver* s, bool bold);

// The block's part in each pass of kernels/sweep.h, as the last colour. They return their sums.
double rigid_sweep_begin(VbdSolver* s);
void rigid_sweep_backward(VbdSolver* s);
double rigid_sweep_forward(VbdSolver* s);
double rigid_sweep_step(VbdSolver* s);
void rigid_sweep_finish(VbdSolver* s);

// Applies the round's change, before the vertices apply theirs. Returns the squared force error of
// the rows, J.
double rigid_apply(VbdSolver* s);

// Whether a link has left the region in which contacts were sought.
bool rigid_is_astray(const VbdSolver* s);

void rigid_commit(VbdSolver* s, VbdReport* report);

//---------------------------------- bonds.c -------------------------------------------------------

// Lists the bonds, and sums their forces on each link.
void bonds_list(VbdSolver* s);

// Sums each link's stiffness with its vertices free to follow, and in its force what the forward
// pass has done to them. What joins two links goes to `join`.
void bonds_condense(VbdSolver* s, void (*join)(VbdSolver* s, int a, int b, const double* block));

// Tells the vertices of the links' steps.
void bonds_pull(const VbdSolver* s);

// Adds the links' steps to the pairs' response.
void bonds_respond(const VbdSolver* s);

// Sums, in each link's force, the resistance of its bonds to the sweep's displacement.
void bonds_resist(const VbdSolver* s);

// Moves the bonds by the links' steps, and sums the forces that the round leaves on each link.
void bonds_move(VbdSolver* s);

#endif  // MJVBD_VBD_RIGID_H_
