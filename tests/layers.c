#include "tests/layers.h"

const char* twin(int id, const char* mesh, const char* pose) {
  return text(
      "<body name='twin%d' %s><flexcomp name='twin%d' %s radius='.001' rigid='true'>"
      "<contact contype='0' conaffinity='0' friction='.4'/></flexcomp>"
      "<plugin instance='stuff'/></body>",
      id, pose, id, mesh);
}

static double volume(D3 a, D3 b, D3 c, D3 d) {
  return d3_dot(d3_sub(d, a), d3_cross(d3_sub(b, a), d3_sub(c, a)));
}

static bool passes_through(D3 p, D3 q, const D3* t) {
  if (volume(t[0], t[1], t[2], p) * volume(t[0], t[1], t[2], q) > -1e-26) return false;
  double a = volume(p, q, t[0], t[1]), b = volume(p, q, t[1], t[2]), c = volume(p, q, t[2], t[0]);
  return a * b > 0 && b * c > 0;
}

int crossings(Sim sim) {
  const mjModel* m = sim.m;
  int count = 0;
  for (int k = 0; k < m->nflex * m->nflex; k++) {
    int f = k / (int)m->nflex, g = k % (int)m->nflex;
    for (int t = 0; t < m->flex_elemnum[g]; t++) {
      const int* v = m->flex_elem + m->flex_elemdataadr[g] + 3 * t;
      D3 corner[3];
      for (int j = 0; j < 3; j++) corner[j] = vertex(sim, m->flex_vertadr[g] + v[j]);
      for (int e = 0; e < m->flex_edgenum[f]; e++) {
        const int* end = m->flex_edge + 2 * (m->flex_edgeadr[f] + e);
        count += passes_through(vertex(sim, m->flex_vertadr[f] + end[0]),
                                vertex(sim, m->flex_vertadr[f] + end[1]), corner);
      }
    }
  }
  return count;
}

int run_watching(Sim sim, double seconds) {
  int most = 0;
  for (int k = 0; k < 10; k++) {
    run(sim, seconds / 10);
    int now = crossings(sim);
    most = now > most ? now : most;
  }
  return most;
}

bool healthy(Sim sim) {
  return mjvbd_check(sim.m, sim.d, NULL, 0) == MJVBD_OK;
}

mjvbdHealth health_of(Sim sim) {
  mjvbdHealth health;
  mjvbd_health(sim.m, sim.d, &health);
  return health;
}
