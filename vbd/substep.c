// One backward-Euler substep: linearise, descend, update the contacts, and repeat until nothing
// changes any more.

#include "vbd/solver.h"


// Rounds (linearisations) before a substep is given up, and sweeps in one round.
enum { kRounds = 12, kPatientRounds = 40, kSweepsPerRound = 2000 };

// Errors are judged against gravity plus the deformable's own acceleration plus this, m/s^2.
static const double kLeastAcceleration = 0.1;

// Relative precision of a position that has passed through a few float operations.
static const double kPrecision = 3e-7;

// The squared offset, weighted by inertia, that a residual of 1 stands for.
static double scale_of(const VbdSolver* s, int p, double moved) {
  const MeshPart* part = s->mesh->part + p;
  double inertia = part->measure * s->part[p].inertia;
  double steady = (d3_norm(d3_load(s->exchange->gravity, 0)) + kLeastAcceleration) * s->h * s->h;
  double noise = kPrecision * (part->length + sqrt(moved / inertia));
  double scale =
      steady + sqrt(totals_of(s, p)[kSumSize] / inertia) + noise / s->exchange->options.tolerance;
  return inertia * scale * scale;
}

// What the forces say before a descent.
typedef struct {
  double scale;      // the smallest of any deformable
  double imbalance;  // an upper bound on the residual
} Balance;

static Balance judge_balance(const VbdSolver* s) {
  Balance balance = {INFINITY, 0};
  for (int p = 0; p < s->mesh->npart; p++) {
    if (s->mesh->part[p].measure == 0) continue;
    double scale = scale_of(s, p, 0);
    balance.scale = d_min(balance.scale, scale);
    double imbalance = sqrt(totals_of(s, p)[kSumImbalance] / scale);
    balance.imbalance = d_max(balance.imbalance, isfinite(imbalance) ? imbalance : INFINITY);
  }
  return balance;
}

// What applying a descent did.
typedef struct {
  double change;  // to the accelerations, as a residual
  double broken;  // error of the contact forces, as a residual
  bool astray;    // a vertex left the region in which contacts were sought
  bool finite;
} Progress;

static Progress apply_change(const VbdSolver* s) {
  run_pass(s, s->kernels->vertex_apply, s->mesh->vertices);
  total_by_part(s, kApplySums);
  Progress progress = {.finite = true};
  for (int p = 0; p < s->mesh->npart; p++) {
    const double* total = totals_of(s, p);
    progress.finite &= isfinite(total[kSumMoved] + total[kSumBroken] + total[kSumSize]) != 0;
    if (s->mesh->part[p].measure == 0) continue;
    double scale = scale_of(s, p, total[kSumMoved]);
    progress.change = d_max(progress.change, sqrt(total[kSumChange] / scale));
    progress.broken = d_max(progress.broken, sqrt(total[kSumBroken] / scale));
    progress.astray |= total[kSumAstray] > 0 && s->exchange->ncollider > 0;
  }
  return progress;
}

static void begin_elements(const VbdSolver* s) {
  run_pass(s, s->kernels->hinge_begin, s->mesh->hinges.chunks);
  if (s->exchange->air_density > 0) {
    run_pass(s, s->kernels->triangle_air, s->mesh->triangles.chunks);
    run_pass(s, s->kernels->vertex_air, s->mesh->vertices);
  }
}

VbdReport substep_solve(VbdSolver* s, double from, double to, bool patient) {
  const VbdOptions* options = &s->exchange->options;
  VbdReport report = {.outcome = kVbdMissed};
  substep_load(s, from, to);
  begin_elements(s);
  bool seek = true;
  for (int round = 0; round < (patient ? kPatientRounds : kRounds); round++) {
    if (seek && !detect_contacts(s)) return (VbdReport){.outcome = kVbdNoMemory};
    evaluate_forces(s);
    Balance balance = judge_balance(s);

    if (!isfinite(balance.imbalance)) return (VbdReport){.outcome = kVbdDiverged, .sweeps = report.sweeps};
    Descent descent = {0};
    double aim = P("AIM", 0.2) * options->tolerance;
    if (balance.imbalance > P("SKIP", 0.1) * options->tolerance) {
      evaluate_hessian(s, round >= P("EX",4));
      int budget = options->sweeps ? options->sweeps - report.sweeps : kSweepsPerRound;
      descent = descend(s, aim * aim * balance.scale, budget);
      report.sweeps += descent.sweeps;
    }
    restore_momentum(s);
    Progress progress = apply_change(s);
    if (!progress.finite) return (VbdReport){.outcome = kVbdDiverged, .sweeps = report.sweeps};
    seek = progress.astray;
    if (P("TRACE", 0)) printf("h %.2g round %d imb %.3g sweeps %d left %.3g change %.3g broken %.3g astray %d trend %.2f\n", s->h, round, balance.imbalance, descent.sweeps, sqrt(descent.left / balance.scale), progress.change, progress.broken, seek, s->state->trend[0]);

    report.residual =
        d_max(d_max(progress.change, progress.broken), sqrt(descent.left / balance.scale));
    if (report.residual <= options->tolerance && !seek) {
      report.outcome = kVbdConverged;
      break;
    }
    if (options->sweeps && report.sweeps >= options->sweeps) break;
  }
  return report;
}
