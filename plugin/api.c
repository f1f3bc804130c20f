// The functions of mjvbd.h.

#include "coupling/state.h"
#include "plugin/kinds.h"
#include "plugin/mjvbd.h"
#include "plugin/options.h"
#include "vbd/dvec.h"

const char* mjvbd_version(void) {
  return MJVBD_VERSION;
}

const char* mjvbd_kernels(void) {
  return vbd_kernels();
}

int mjvbd_is_deformable(const mjModel* m, int flex) {
  return flex >= 0 && flex < m->nflex && is_carrier(m, rigid_flex_body(m, flex));
}

// A count from the state, which a caller may have overwritten with anything.
static int as_count(double value) {
  return value > 0 ? (int)d_min(value, 2e9) : 0;
}

int mjvbd_stats(const mjModel* m, const mjData* d, mjvbdStats* stats) {
  *stats = (mjvbdStats){.deformables = count_carriers(m)};
  if (!stats->deformables) return 0;
  for (int f = 0; f < m->nflex; f++) {
    if (mjvbd_is_deformable(m, f)) stats->vertices += m->flex_vertnum[f];
  }
  Options options;
  Fault fault;
  if (options_read(m, &options, &fault)) stats->tolerance = options.solver.tolerance;

  const double* header = d->plugin_state + m->plugin_stateadr[leader_of(m)];
  stats->substeps = as_count(header[kHeaderSubsteps]);
  stats->sweeps = as_count(header[kHeaderSweeps]);
  stats->contacts = as_count(header[kHeaderContacts]);
  stats->missed = as_count(header[kHeaderMissed]);
  stats->frozen = header[kHeaderFrozen] != 0;
  stats->residual = header[kHeaderResidual];
  stats->peak_residual = header[kHeaderPeakResidual];
  stats->missed_at = header[kHeaderMissedAt];
  stats->frozen_at = header[kHeaderFrozenAt];
  return stats->deformables;
}

static double edge_length(const double* vert, const int* edge) {
  return d3_norm(d3_sub(d3_load(vert, edge[0]), d3_load(vert, edge[1])));
}

double mjvbd_peak_strain(const mjModel* m, const mjData* d) {
  double peak = 0;
  for (int f = 0; f < m->nflex; f++) {
    if (!mjvbd_is_deformable(m, f)) continue;
    ptrdiff_t first = 3 * (ptrdiff_t)m->flex_vertadr[f];
    for (ptrdiff_t e = m->flex_edgeadr[f]; e < m->flex_edgeadr[f] + m->flex_edgenum[f]; e++) {
      const int* edge = m->flex_edge + 2 * e;
      double ratio =
          edge_length(d->flexvert_xpos + first, edge) / edge_length(m->flex_vert + first, edge);
      peak = d_max(peak, fabs(ratio - 1));
    }
  }
  return peak;
}
