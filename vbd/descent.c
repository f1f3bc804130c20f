// Linearises the energy at the current offsets, and descends that model.

#include <string.h>

#include "vbd/solver.h"

// Far from the answer the model is rough, so a descent stops at this fraction of its squared error.
static const double kRoughness = 0.003;

// Limits on a solid's squared drift from its form, alone and times its stiffness ratio.
static const double kMostDrift = 0.01, kMostDriftStiffness = 0.25;

void evaluate_forces(const VbdSolver* s) {
  const VbdMesh* mesh = s->mesh;
  run_pass(s, s->kernels->triangle_forces, mesh->triangles.chunks);
  run_pass(s, s->kernels->tetrahedron_forces, mesh->tetrahedra.chunks);
  run_pass(s, s->kernels->hinge_angle, mesh->hinges.chunks);
  run_pass(s, s->kernels->hinge_forces, mesh->hinges.chunks);
  run_list_pass(s, s->kernels->pair_forces, s->pairs.list.count);
  run_vertex_pass(s, s->kernels->vertex_balance);
  total_by_part(s, kBalanceSums);
}

double stiffness_ratio(const VbdSolver* s, int p) {
  const Part* part = s->part + p;
  const MeshPart* shape = s->mesh->part + p;
  double stiffness =
      shape->stiffness * (part->lambda + 2 * part->mu) + shape->bending * part->bend / 2;
  return 1 + stiffness * (1 + part->viscosity) / (2 * part->inertia);
}

// Marks the solids that have left their form. A Hessian that is turned by an angle resists turning
// with the square of that angle times the stiffness, so stiff solids are allowed less.
static void choose_forms(const VbdSolver* s, bool exact) {
  const VbdMesh* mesh = s->mesh;
  for (int p = 0; p < mesh->npart; p++) s->part[p].reform = exact && s->part[p].solid;
  if (mesh->tetrahedra.count == 0) return;
  run_vertex_pass(s, s->kernels->vertex_drift);
  for (int c = 0; c < mesh->vertices.end; c++) {
    int p = mesh->chunk[c].part;
    double allowed = d_min(kMostDrift, kMostDriftStiffness / stiffness_ratio(s, p));
    s->part[p].reform |= *chunk_sum(s, c, 0) > allowed;
  }
  run_vertex_pass(s, s->kernels->vertex_reform);
}

void evaluate_hessian(const VbdSolver* s, bool exact) {
  choose_forms(s, exact);
  bool any = false;
  for (int p = 0; p < s->mesh->npart; p++) {
    Part* part = s->part + p;
    Kept* kept = s->kept + p;
    part->assemble = !kept->valid || part->reform || kept->mu != part->mu ||
                     kept->lambda != part->lambda || kept->viscosity != part->viscosity;
    *kept = (Kept){part->solid, part->mu, part->lambda, part->viscosity};
    part->reformed |= part->reform;
    any |= part->assemble;
  }
  if (!any) return;
  run_pass(s, s->kernels->triangle_blocks, s->mesh->triangles.chunks);
  run_pass(s, s->kernels->tetrahedron_blocks, s->mesh->tetrahedra.chunks);
  run_vertex_pass(s, s->kernels->vertex_row);
}

void total_by_part(const VbdSolver* s, int nsum) {
  memset(s->total, 0, (size_t)s->mesh->npart * kMomentumSums * sizeof(double));
  for (int c = 0; c < s->mesh->vertices.end; c++) {
    double* total = totals_of(s, s->mesh->chunk[c].part);
    for (int k = 0; k < nsum; k++) total[k] += *chunk_sum(s, c, k);
  }
}

static double grand_total(const VbdSolver* s) {
  double total = 0;
  for (int c = 0; c < s->mesh->vertices.end; c++) total += *chunk_sum(s, c, 0);
  return total;
}

static double forwards(const VbdSolver* s, PoolJob pass) {
  for (int c = 0; c < s->mesh->ncolour; c++) run_pass(s, pass, s->mesh->colour[c]);
  return grand_total(s);
}

static void backwards(const VbdSolver* s, PoolJob pass) {
  for (int c = s->mesh->ncolour - 1; c >= 0; c--) run_pass(s, pass, s->mesh->colour[c]);
}

// Writes the hinges' response to the displacement in s->backward.
static void apply_bending(const VbdSolver* s) {
  if (!s->stiff_bending) return;
  run_pass(s, s->kernels->hinge_turn, s->mesh->hinges.chunks);
  run_pass(s, s->kernels->hinge_forces, s->mesh->hinges.chunks);
}

Descent descend(VbdSolver* s, double target, int budget) {
  const Kernels* kernels = s->kernels;

  // The squared error is between 1 and `ratio` times the swept residual, as it is rough or smooth.
  // What conjugate gradients leave is spread over all scales, which puts it near the mean.
  double smoothness = 1;
  for (int p = 0; p < s->mesh->npart; p++)
    smoothness = d_max(smoothness, sqrt(stiffness_ratio(s, p)));
  double residual = forwards(s, kernels->sweep_begin), gained = 0;
  residual += rigid_sweep_begin(s);
  Descent result = {1, residual * smoothness};
  s->beta = 0;
  while (result.sweeps < budget && residual > 0) {
    rigid_sweep_backward(s);
    backwards(s, kernels->sweep_backward);
    apply_bending(s);
    run_list_pass(s, kernels->pair_response, s->pairs.list.count);
    bonds_respond(s);
    double curvature = forwards(s, kernels->sweep_forward), before = residual;
    curvature += rigid_sweep_forward(s);
    if (!(curvature > 0)) break;
    s->alpha = (float)(residual / curvature);
    run_vertex_pass(s, kernels->sweep_step);
    residual = grand_total(s) + rigid_sweep_step(s);
    s->beta = (float)(residual / before);

    // the first step mostly relaxes stiff contacts, which says nothing of the motion at large
    if (result.sweeps++ > 1) gained += s->alpha * before;
    result.left = residual * smoothness;
    if (result.left <= d_max(target, kRoughness * gained)) break;
  }
  rigid_sweep_finish(s);
  backwards(s, kernels->sweep_finish);
  return result;
}

void restore_momentum(const VbdSolver* s) {
  run_vertex_pass(s, s->kernels->vertex_momentum);
  total_by_part(s, kMomentumSums);
  for (int p = 0; p < s->mesh->npart; p++) {
    s->part[p].shift[0] = s->part[p].shift[1] = s->part[p].shift[2] = 0;
    if (s->mesh->part[p].pinned || s->part[p].joined) continue;
    const double* t = totals_of(s, p);
    D3 force = d3_load(t, 0), x = {t[3], t[6], t[7]}, y = {t[6], t[4], t[8]},
       z = {t[7], t[8], t[5]};
    double det = d3_dot(x, d3_cross(y, z));
    s->part[p].shift[0] = (float)(d3_dot(force, d3_cross(y, z)) / det);
    s->part[p].shift[1] = (float)(d3_dot(force, d3_cross(z, x)) / det);
    s->part[p].shift[2] = (float)(d3_dot(force, d3_cross(x, y)) / det);
  }
}

bool follow_pairs(const VbdSolver* s, double* broken) {
  const PairList* list = &s->pairs.list;
  if (list->count == 0) return false;
  run_list_pass(s, s->kernels->pair_response, list->count);
  run_vertex_pass(s, s->kernels->vertex_follow_pairs);
  run_list_pass(s, s->kernels->pair_update, list->count);
  bool sunk = false;
  for (int i = 0; i < list->count; i++) {
    *broken += list->fields[packed(i, kPairFields, kPairBroken)];
    sunk |= list->fields[packed(i, kPairFields, kPairSunk)] != 0;
  }
  return sunk;
}

void carry_leftover(const VbdSolver* s) {
  if (s->descended) apply_bending(s);
  run_vertex_pass(s, s->kernels->vertex_leftover);
}
