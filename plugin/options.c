#include "plugin/options.h"

#include <math.h>
#include <string.h>

static const char kPrefix[] = "mjvbd/";

enum { kTolerance, kSubsteps, kIterations, kThreads, kTeleport, kNumNumeric };

static const struct {
  const char* name;
  double fallback, low, high;
  bool whole;
} kNumeric[kNumNumeric] = {
    [kTolerance] = {"mjvbd/tolerance", 0.025, 1e-4, 1, false},
    [kSubsteps] = {"mjvbd/substeps", 0, 0, 10000, true},
    [kIterations] = {"mjvbd/iterations", 0, 0, 100000, true},
    [kThreads] = {"mjvbd/threads", 1, 1, 256, true},
    [kTeleport] = {"mjvbd/teleport", 50, 0, 1e9, false},
};

static const char kBackend[] = "mjvbd/backend";

static bool is_ours(const char* name) {
  return !strncmp(name, kPrefix, sizeof(kPrefix) - 1);
}

static bool refuse_unknown(const char* element, const char* name, Fault* fault) {
  return refuse(fault,
                "<%s name=\"%.60s\"> is not an option; use <numeric> for mjvbd/tolerance, "
                "mjvbd/substeps, mjvbd/iterations, mjvbd/threads or mjvbd/teleport, and <text> "
                "for mjvbd/backend",
                element, name);
}

static bool read_numeric(const mjModel* m, int id, double* values, Fault* fault) {
  const char* name = m->names + m->name_numericadr[id];
  if (!is_ours(name)) return true;
  int k = 0;
  while (k < kNumNumeric && strcmp(name, kNumeric[k].name) != 0) k++;
  if (k == kNumNumeric) return refuse_unknown("numeric", name, fault);
  if (m->numeric_size[id] != 1) {
    return refuse(fault, "option '%s' has %d numbers; give it one", name, m->numeric_size[id]);
  }
  double value = values[k] = m->numeric_data[m->numeric_adr[id]];
  return (value >= kNumeric[k].low && value <= kNumeric[k].high &&
          (!kNumeric[k].whole || value == floor(value))) ||
         refuse(fault, "option '%s' is %g; set it to a %snumber between %g and %g", name, value,
                kNumeric[k].whole ? "whole " : "", kNumeric[k].low, kNumeric[k].high);
}

static bool read_text(const mjModel* m, int id, Fault* fault) {
  const char* name = m->names + m->name_textadr[id];
  const char* value = m->text_data + m->text_adr[id];
  if (!is_ours(name)) return true;
  if (strcmp(name, kBackend) != 0) return refuse_unknown("text", name, fault);
  return !strcmp(value, "cpu") ||
         refuse(fault, "option '%s' is '%.40s'; set it to cpu, the only back end", name, value);
}

bool options_read(const mjModel* m, Options* options, Fault* fault) {
  double values[kNumNumeric];
  for (int k = 0; k < kNumNumeric; k++) values[k] = kNumeric[k].fallback;
  *fault->subject = 0;
  for (int id = 0; id < m->nnumeric; id++) {
    if (!read_numeric(m, id, values, fault)) return false;
  }
  for (int id = 0; id < m->ntext; id++) {
    if (!read_text(m, id, fault)) return false;
  }
  for (int id = 0; id < m->ntuple; id++) {
    const char* name = m->names + m->name_tupleadr[id];
    if (is_ours(name)) return refuse_unknown("tuple", name, fault);
  }
  *options = (Options){.solver = {.tolerance = values[kTolerance],
                                  .substeps = (int)values[kSubsteps],
                                  .sweeps = (int)values[kIterations],
                                  .threads = (int)values[kThreads]},
                       .teleport = values[kTeleport]};
  return true;
}
