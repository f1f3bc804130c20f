// One implicit substep: linearise, descend, update the contacts, and repeat until nothing
// changes any more.

#include "vbd/solver.h"

// Rounds (linearisations) before a substep is given up, and sweeps in one round.
enum { kRounds = 12, kPatientRounds = 40, kSweepsPerRound = 2000 };

// Rounds before contacts turn cautious, and between renewals of a solid's Hessian.
enum { kBoldRounds = 3, kRoundsPerForm = 4 };

// A descent aims for this fraction of the tolerance, since its errors tend to repeat.
static const double kAim = 0.4;

// The error that a round leaves, as a fraction of what it changed. Against tightly converged
// solves of the same substeps, this overstates the typical error by about half.
static const double kContraction = 0.25;

// A deformable whose mean speed is over this has blown up, m/s.
static const double kBlownUp = 1e4;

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
  bool sane;      // finite, and not blown up
} Progress;

static Progress apply_change(const VbdSolver* s) {
  run_pass(s, s->kernels->vertex_apply, s->mesh->vertices);
  total_by_part(s, kApplySums);
  Progress progress = {.sane = true};
  for (int p = 0; p < s->mesh->npart; p++) {
    const double* total = totals_of(s, p);
    double inertia = s->mesh->part[p].measure * s->part[p].inertia, far = kBlownUp * s->h;
    progress.sane &= total[kSumMoved] <= inertia * far * far && isfinite(total[kSumBroken]);
    if (inertia == 0) continue;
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

// Linearises, descends and applies the result. Adds to the report's sweeps and sets its residual.
static Progress take_round(VbdSolver* s, int round, VbdReport* report) {
  const VbdOptions* options = &s->exchange->options;
  evaluate_forces(s);
  Balance balance = judge_balance(s);
  if (!isfinite(balance.imbalance)) return (Progress){.sane = false};

  // in free flight and at rest, the first guess is often good enough
  double aim = kAim * options->tolerance, left = balance.imbalance;
  if (left > aim) {
    evaluate_hessian(s, round % kRoundsPerForm == kRoundsPerForm - 1);
    int budget = options->sweeps ? options->sweeps - report->sweeps : kSweepsPerRound;
    Descent descent = descend(s, aim * aim * balance.scale, budget);
    report->sweeps += descent.sweeps;
    left = sqrt(descent.left / balance.scale);
  }
  restore_momentum(s);
  Progress progress = apply_change(s);
  report->residual = d_max(left, kContraction * d_max(progress.change, progress.broken));
  progress.sane &= isfinite(report->residual) != 0;
  return progress;
}

VbdReport substep_solve(VbdSolver* s, double from, double to, bool patient) {
  const VbdOptions* options = &s->exchange->options;
  VbdReport report = {.outcome = kVbdMissed};
  substep_load(s, from, to);
  begin_elements(s);
  bool seek = true;
  for (int round = 0; round < (patient ? kPatientRounds : kRounds); round++) {
    s->cautious = round >= kBoldRounds;
    if (seek && !detect_contacts(s)) return (VbdReport){.outcome = kVbdNoMemory};
    Progress progress = take_round(s, round, &report);
    seek = progress.astray;
    if (!progress.sane) report.outcome = kVbdDiverged;
    if (progress.sane && report.residual <= options->tolerance && !seek) {
      report.outcome = kVbdConverged;
    }
    if (report.outcome != kVbdMissed || (options->sweeps && report.sweeps >= options->sweeps))
      break;
  }
  return report;
}
