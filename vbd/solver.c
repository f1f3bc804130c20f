// The solver's life, and how an exchange is cut into substeps.

#include "vbd/solver.h"

#include <stdlib.h>

// However long an exchange is, it starts with no more substeps than this.
enum { kMostSubsteps = 10000 };

static const Kernels* choose_kernels(void) {
#ifdef VBD_HAVE_AVX2
  if (__builtin_cpu_supports("avx2")) return &kAvx2Kernels;
#endif
  return &kPortableKernels;
}

static float* floats(VbdSolver* s, int count, int each) {
  return arena_alloc(&s->arena, (size_t)count * (size_t)each, sizeof(float));
}

VbdSolver* vbd_solver_make(const VbdMesh* mesh) {
  VbdSolver* s = calloc(1, sizeof(VbdSolver));
  if (!s) return NULL;
  int nvert = mesh->nvert;
  s->mesh = mesh;
  s->kernels = choose_kernels();
  s->part = ARENA_NEW(&s->arena, Part, mesh->npart);
  s->kept = ARENA_NEW(&s->arena, Kept, mesh->npart);
  s->total = ARENA_NEW(&s->arena, double, kMomentumSums * mesh->npart);
  s->contact_start = ARENA_NEW(&s->arena, int, nvert / kPacket + 1);
  s->sum = floats(s, mesh->vertices.end, kMostSums);
  s->motion = floats(s, nvert, kMotionFields);
  s->system = floats(s, nvert, kSystemFields);
  s->descent = floats(s, nvert, kDescentFields);
  s->matrix = floats(s, mesh->neighbours.start[2 * nvert / kPacket], 9 * kPacket);
  s->high = floats(s, nvert + 1, kQuad);
  s->low = floats(s, nvert + 1, kQuad);
  s->moved = floats(s, nvert + 1, kQuad);
  s->form = floats(s, nvert + 1, kQuad);
  s->forward = floats(s, nvert + 1, kQuad);
  s->backward = floats(s, nvert + 1, kQuad);
  s->corner = floats(s, mesh->ncorner, kQuad);
  s->block = floats(s, mesh->nblock, kBlockHead);
  s->block_tail = floats(s, mesh->nblock, 1);
  s->bend = floats(s, mesh->hinges.count, kBendFields);
  s->angle = floats(s, mesh->hinges.count, 1);
  search_make(&s->search, &s->arena, mesh);
  s->candidates.track = track_make(&s->arena, mesh);
  s->candidates.passed = couples_make(&s->arena, kBatch);
  s->candidates.meet = ARENA_NEW(&s->arena, VbdTouch, (size_t)mesh->npart * mesh->npart);
  s->meter.track = track_make(&s->arena, mesh);
  s->carrier = ARENA_NEW(&s->arena, Frame, mesh->npart);
  s->zones = ARENA_NEW(&s->arena, Zone, nvert);
  s->pairs.corners.start = ARENA_NEW(&s->arena, int, nvert / kPacket + 1);
  s->pairs.tangled = ARENA_NEW(&s->arena, unsigned, nvert);
  s->pairs.crushed = ARENA_NEW(&s->arena, bool, nvert);
  s->pairs.local = ARENA_NEW(&s->arena, Local, nvert);
  s->pairs.degree = ARENA_NEW(&s->arena, int, nvert);
  if (!s->arena.failed) return s;
  vbd_solver_free(s);
  return NULL;
}

void vbd_solver_free(VbdSolver* solver) {
  if (!solver) return;
  pool_free(solver->pool);
  arena_free(&solver->rigid.arena);
  buffers_free(&solver->buffers);
  arena_free(&solver->collider_arena);
  arena_free(&solver->arena);
  free(solver);
}

const char* vbd_kernels(void) {
  return choose_kernels()->name;
}

// Takes the substep from..to, in halves if it fails whole. Returns false if the state is stuck.
// NOLINTNEXTLINE(misc-no-recursion): each level halves the span
static bool advance_span(VbdSolver* s, double from, double to, int halvings, VbdReport* report) {
  const VbdOptions* options = &s->exchange->options;
  bool final = (to - from) * s->exchange->duration < 1.99 * s->exchange->shortest;
  bool fixed = options->substeps || options->sweeps;
  VbdReport attempt = substep_solve(s, from, to, final || fixed);
  report->sweeps += attempt.sweeps;

  // once the shortest substep has missed, the rest of the exchange is not worth many more halvings
  bool hopeless = report->outcome == kVbdMissed && halvings > 1;
  if (!final &&
      (attempt.outcome == kVbdDiverged || (attempt.outcome == kVbdMissed && !fixed && !hopeless))) {
    double middle = (from + to) / 2;
    return advance_span(s, from, middle, halvings + 1, report) &&
           advance_span(s, middle, to, halvings + 1, report);
  }
  if (attempt.outcome == kVbdMissed) guard_crossings(s);
  if (attempt.outcome <= kVbdMissed) {
    report->lost |= s->lost;
    if (meter_read(s, report) && options->meter == kVbdMeterInvalid) attempt.outcome = kVbdPassed;
  }
  if (attempt.outcome > report->outcome) report->outcome = attempt.outcome;
  if (attempt.outcome > kVbdMissed) return false;
  substep_commit(s, report);
  report->residual = d_max(report->residual, attempt.residual);
  report->substeps++;
  s->candidates.age += s->h;
  return true;
}

// A thread with less than two chunks of each colour costs more than it saves.
static int useful_threads(const VbdMesh* mesh, int threads) {
  int most = mesh->vertices.end / (2 * mesh->ncolour);
  return threads < most ? threads : most;
}

int vbd_substeps(const VbdExchange* exchange) {
  return (int)d_clamp(ceil(exchange->duration / exchange->longest - 1e-9), 1, kMostSubsteps);
}

VbdReport vbd_advance(VbdSolver* solver, const VbdExchange* exchange, const VbdState* state) {
  solver->exchange = exchange;
  solver->state = state;
  solver->pool = pool_fit(solver->pool, useful_threads(solver->mesh, exchange->options.threads));
  if (!detect_prepare(solver) || !rigid_prepare(solver))
    return (VbdReport){.outcome = kVbdNoMemory};

  int count = vbd_substeps(exchange);
  VbdReport report = {.outcome = kVbdConverged};
  for (int k = 0; k < count; k++) {
    if (!advance_span(solver, (double)k / count, (double)(k + 1) / count, 0, &report)) break;
  }
  return report;
}
