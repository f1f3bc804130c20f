// mjvbd_recompile: carries the deformables' state from a model to its edited successor.

#include "plugin/recompile.h"

#include <string.h>

#include "coupling/edits.h"
#include "plugin/carriers.h"
#include "plugin/kinds.h"
#include "plugin/mjvbd.h"
#include "plugin/visit.h"

// The model and the state before the edit.
typedef struct {
  mjModel* m;
  Scene scene;
  State state;
} Past;

static int count_of(const mjModel* m, mjtObj type) {
  return (int)(type == mjOBJ_BODY ? m->nbody : m->ngeom);
}

// What a body or a geom has become, by its name; without one, only if their number has not changed.
static int successor(const Past* past, const mjModel* m, mjtObj type, int id) {
  if (id < 0 || id >= count_of(past->m, type)) return -1;
  const char* name = mj_id2name(past->m, type, id);
  if (name) return mj_name2id(m, type, name);
  return count_of(m, type) == count_of(past->m, type) ? id : -1;
}

// The deformable that one has become, if it still has the same number of vertices, or -1.
static int deformable_successor(const Past* past, const mjModel* m, const mjvbdDeformable* old,
                                mjvbdDeformable* now) {
  const char* name = mj_id2name(past->m, mjOBJ_FLEX, old->flex);
  int flex = name ? mj_name2id(m, mjOBJ_FLEX, name) : old->flex;
  int id = mjvbd_is_deformable(m, flex) ? carrier_number(m, rigid_flex_body(m, flex)) : -1;
  return id >= 0 && !mjvbd_deformable(m, id, now) && now->nvert == old->nvert &&
                 now->dim == old->dim
             ? id
             : -1;
}

static void carry_vertices(const Past* past, const Visit* visit, const mjvbdDeformable* old,
                           ptrdiff_t first) {
  state_copy_rows(kOfVertex, &visit->state, first, &past->state, old->first, old->nvert);

  // a slot of a geom that has gone gets a key that nothing has
  for (ptrdiff_t k = first * kVbdSlots; k < (first + old->nvert) * kVbdSlots; k++) {
    double* key = visit->state.solver.slot + k * kVbdSlotSize;
    if (!(*key > 0 && *key <= (double)past->m->ngeom)) continue;
    int geom = successor(past, visit->m, mjOBJ_GEOM, (int)*key - 1);
    *key = geom < 0 ? (double)visit->m->ngeom + 1 : geom + 1;
  }
}

// Whether a stitch of the old model joins the same two vertices as one of the new.
static bool is_same_stitch(const Past* past, const Visit* visit, VbdStitch old, VbdStitch now) {
  if (old.own != now.own || old.other != now.other) return false;
  const char* name = mj_id2name(past->m, mjOBJ_FLEX, past->scene.carrier[old.part].flex);
  return name &&
         mj_name2id(visit->m, mjOBJ_FLEX, name) == visit->cache->scene.carrier[now.part].flex;
}

static bool has_same_elements(const VbdRest* a, const VbdRest* b) {
  return a->dim == b->dim && a->nelem == b->nelem &&
         !memcmp(a->elem, b->elem, sizeof(int) * (size_t)(a->nelem * (a->dim + 1)));
}

// Plastic strains and stitches are kept if they are of the same vertices as before.
static void carry_internal(const Past* past, const Visit* visit, int from, int to) {
  const Carrier *old = past->scene.carrier + from, *now = visit->cache->scene.carrier + to;
  const int plastic = vbd_plastic_size(&old->rest), kept = vbd_plastic_size(&now->rest);
  if (plastic == kept && has_same_elements(&old->rest, &now->rest))
    state_copy_rows(kOfInternal, &visit->state, now->internal, &past->state, old->internal, kept);
  for (int k = 0; k < now->rest.nstitch; k++) {
    for (int tried = 0; tried < old->rest.nstitch; tried++) {
      const int j = (k + tried) % old->rest.nstitch;
      if (!is_same_stitch(past, visit, old->rest.stitch[j], now->rest.stitch[k])) continue;
      state_copy_rows(kOfInternal, &visit->state, stitch_place(now, k), &past->state,
                      stitch_place(old, j), 1);
      break;
    }
  }
  if (old->rest.ncavity && now->rest.ncavity)
    state_copy_rows(kOfInflatable, &visit->state, to, &past->state, from, 1);
}

// Returns the number of attachments that were lost.
static int carry_records(const Past* past, const Visit* visit, const mjvbdDeformable* old,
                         int first) {
  int lost = 0;
  for (int place = 0; place < past->state.rows[kOfRecord]; place++) {
    Attachment record = edits_read_record(&past->state, place);
    if (record.vertex < old->first || record.vertex >= old->first + old->nvert) continue;
    bool held = record.body != kReleased;
    record.vertex += first - old->first;
    record.body = successor(past, visit->m, mjOBJ_BODY, record.body);
    bool kept = (!held || record.body >= 0) && edits_spare_records(&visit->state) > 0;
    if (kept) edits_write_record(&visit->state, record);
    lost += !kept;
  }
  return lost;
}

static void carry_bodies(const Past* past, const Visit* visit) {
  for (ptrdiff_t b = 0; b < past->m->nbody; b++) {
    ptrdiff_t replacement = successor(past, visit->m, mjOBJ_BODY, (int)b);
    if (replacement >= 0) state_copy_rows(kOfBody, &visit->state, replacement, &past->state, b, 1);
  }
}

static bool carry(const Past* past, const Visit* visit) {
  const State* state = &visit->state;
  const bool begun = state_has_vertices(past->state.header);
  if (begun && !visit_take_vertices(visit)) return false;
  if (begun) carry_bodies(past, visit);
  state_copy_rows(kOfWorld, state, 0, &past->state, 0, 1);
  int kept = 0, lost = 0;
  for (int c = 0; c < count_carriers(past->m); c++) {
    mjvbdDeformable old, now;
    mjvbd_deformable(past->m, c, &old);
    ptrdiff_t replacement = deformable_successor(past, visit->m, &old, &now);
    if (replacement < 0) continue;
    kept++;
    carry_vertices(past, visit, &old, now.first);
    state_copy_rows(kOfCarrier, state, replacement, &past->state, c, 1);
    carry_internal(past, visit, c, (int)replacement);
    lost += carry_records(past, visit, &old, now.first);
  }

  // a new deformable may start through an old one
  if (kept < visit->cache->scene.ncarrier) *state->solver.checked = 0;
  if (lost)
    mju_warning("mjvbd: %d attachments were dropped, since their bodies are gone or have no name",
                lost);
  return true;
}

static bool check_copied(const mjSpec* spec, const mjSpec* copy, mjtObj type, Fault* fault) {
  const mjsElement* twin = mjs_firstElement(copy, type);
  for (mjsElement* own = mjs_firstElement(spec, type); own; own = mjs_nextElement(spec, own)) {
    const char* name = mjs_getString(mjs_getName(own));
    if (!twin || (*name && !mjs_findElement(copy, type, name)))
      return refuse(fault, "the %s '%.100s' names something that the model does not have",
                    mju_type2Str(type), name);
    twin = mjs_nextElement(copy, twin);
  }
  return true;
}

mjSpec* copy_whole(const mjSpec* spec, Fault* fault) {
  static const mjtObj kTypes[] = {mjOBJ_FLEX,     mjOBJ_SKIN,     mjOBJ_PAIR,
                                  mjOBJ_EXCLUDE,  mjOBJ_EQUALITY, mjOBJ_TENDON,
                                  mjOBJ_ACTUATOR, mjOBJ_SENSOR,   mjOBJ_TUPLE};
  mjSpec* copy = mj_copySpec(spec);
  bool whole = copy || refuse(fault, "%.700s", mjs_getError((mjSpec*)spec));
  for (size_t k = 0; k < sizeof(kTypes) / sizeof(*kTypes) && whole; k++)
    whole = check_copied(spec, copy, kTypes[k], fault);
  if (whole) return copy;
  mj_deleteSpec(copy);
  return NULL;
}

// mj_recompile deletes the model and the data if it fails, so the spec is tried first.
static bool compiles(const mjSpec* spec, const mjVFS* vfs) {
  mjSpec* copy = copy_whole(spec, visit_fault());
  if (!copy) return false;
  mjModel* trial = mj_compile(copy, vfs);
  bool good =
      trial || refuse(visit_fault(), "the spec does not compile: %.700s", mjs_getError(copy));
  mj_deleteModel(trial);
  mj_deleteSpec(copy);
  return good;
}

int mjvbd_recompile(mjSpec* spec, const mjVFS* vfs, mjModel* m, mjData* d) {
  Visit visit = {0};
  const int count = count_carriers(m);
  if (!compiles(spec, vfs) ||
      (count && !visit_open_to_change(&visit, m, d, kEveryDeformable, true)))
    return -1;
  Arena arena = {0};
  double* numbers = ARENA_NEW(&arena, double, visit.state.size);
  if (!numbers) return REFUSE_CALL("out of memory");
  Past past = {.m = mj_copyModel(NULL, m)};
  if (count) {
    past.state = state_view(
        m, count, memcpy(numbers, visit.state.header, sizeof(double) * (size_t)visit.state.size),
        visit.state.size);
  }
  bool good =
      (!count || carriers_read(m, &past.scene, visit_fault())) &&
      (!mj_recompile(spec, vfs, m, d) || refuse(visit_fault(), "%.700s", mjs_getError(spec)));
  if (good && count && count_carriers(m))
    good = visit_open(&visit, m, d, kEveryDeformable, true) && carry(&past, &visit);
  mj_deleteModel(past.m);
  arena_free(&past.scene.arena);
  arena_free(&arena);
  return good ? 0 : -1;
}
