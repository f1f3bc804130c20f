// What contacts, pairs and ties do to the links, and the links to them. They are few, so this runs
// the kernels' arithmetic one lane at a time.

#define VBD_LANES 1

#include "vbd/kernels/pair.h"

static D3 widen(V3 a) {
  return (D3){a.x, a.y, a.z};
}

static V3 narrow(D3 a) {
  return (V3){(float)a.x, (float)a.y, (float)a.z};
}

static V3 spring_times(const Bond* bond, V3 stretch) {
  return sym_times(get_sym(bond->contact, kContactSpring), stretch);
}

// How far the link's step moves the point of a bond.
static V3 ground_of(const VbdSolver* s, const Bond* bond) {
  return narrow(screw_at(s->rigid.link[bond->link].step, bond->lever));
}

static void push_link(const VbdSolver* s, const Bond* bond, V3 force) {
  screw_push(&s->rigid.link[bond->link].force, widen(force), bond->lever);
}

static void clear_forces(const VbdSolver* s) {
  for (int l = 0; l < s->rigid.nlink; l++) s->rigid.link[l].force = (Screw){0};
}

static void add3(float* item, int field, V3 a) {
  put3(item, field, add(get3(item, field), a));
}

// The vertices of a bond, and their weights. Returns how many there are.
static int corners_of(const VbdSolver* s, const Bond* bond, int* vert, float* weight) {
  vert[0] = bond->item;
  weight[0] = 1;
  for (int k = 0; k < 3 && bond->paired; k++) {
    vert[k] = s->pairs.list.vert[packed(bond->item, 4, k + 1)];
    weight[k] = get(pair_of(s, bond->item), kPairWeight + k + 1);
  }
  return bond->paired ? 3 : 1;
}

// Where the bond's point is after a fraction `t` of the current motion.
static D3 point_of(const VbdSolver* s, const Bond* bond, double t) {
  int vert[3];
  float weight[3];
  int count = corners_of(s, bond, vert, weight);
  D3 point = position_at(s, vert[0], t), origin = point;
  for (int k = 1; k < count; k++) {
    point = d3_step(point, d3_sub(position_at(s, vert[k], t), origin), weight[k]);
  }
  return point;
}

// Visits every contact, tie and pair with a collider. Those of one vertex come together.
static void visit_all(VbdSolver* s, void (*visit)(VbdSolver* s, Bond bond, void* context),
                      void* context) {
  for (int i = 0; i < s->mesh->nvert; i++) {
    for (int row = s->contact_start[i / kPacket]; row < s->contact_start[i / kPacket + 1]; row++) {
      float* contact = contact_of(s, row, i);
      if (get(contact, kContactSource) == 0) break;
      visit(s, (Bond){.contact = contact, .item = i}, context);
    }
  }
  const PairList* list = &s->pairs.list;
  for (int j = list->count - 1; j >= 0 && list->key[j].family == kCollider; j--) {
    visit(s, (Bond){.contact = pair_contact(s, j), .item = j, .paired = true}, context);
  }
}

static void list_bond(VbdSolver* s, Bond bond, void* context) {
  (void)context;
  int source = (int)get(bond.contact, kContactSource);
  const VbdLink* link =
      source > 0 ? s->exchange->collider[source - 1].link : s->exchange->part[-source - 1].link;
  if (!link) return;
  bond.link = (int)(link - s->exchange->rigid->link);
  bond.lever = d3_sub(point_of(s, &bond, 1), rigid_origin(s, bond.link));
  push_link(s, &bond, negate(get3(bond.contact, kContactForce)));
  if (!bond.paired) s->part[part_of(s, bond.item)].joined = true;
  s->rigid.bond[s->rigid.nbond++] = bond;
}

void bonds_list(VbdSolver* s) {
  s->rigid.nbond = 0;
  clear_forces(s);
  visit_all(s, list_bond, NULL);
}

// The force on a bond when its link moves along axis k of six.
static V3 unit_response(const Bond* bond, int k) {
  double unit[6] = {0};
  unit[k] = 1;
  return spring_times(bond,
                      narrow(screw_at((Screw){d3_load(unit, 0), d3_load(unit, 1)}, bond->lever)));
}

// Adds the stiffness that the link of `a` feels when that of `b` moves and their vertex follows.
static void add_stiffness(const VbdSolver* s, const Bond* a, const Bond* b, double* block) {
  for (int k = 0; k < 6; k++) {
    V3 pulled = unit_response(b, k), force = a == b ? pulled : zero3();
    if (!a->paired) {
      V3 follows = solve(get_sym(descent_of(s, a->item), kDescentFactors), pulled);
      force = sub(force, spring_times(a, follows));
    }
    double wrench[6];
    d3_store(wrench, 0, widen(force));
    d3_store(wrench, 1, d3_cross(a->lever, widen(force)));
    for (int j = 0; j < 6; j++) block[6 * j + k] += wrench[j];
  }
}

void bonds_condense(VbdSolver* s, void (*join)(VbdSolver* s, int a, int b, const double* block)) {
  const Rigid* rigid = &s->rigid;
  clear_forces(s);
  for (int l = 0; l < rigid->nlink; l++)
    memset(rigid->link[l].stiffness, 0, sizeof(rigid->link[l].stiffness));
  const Bond *first = rigid->bond, *end = rigid->bond + rigid->nbond;
  for (const Bond* a = rigid->bond; a < end; a++) {
    if (a->paired) {
      add_stiffness(s, a, a, rigid->link[a->link].stiffness);
      continue;
    }
    push_link(s, a, spring_times(a, unpack(read_raw(s->forward, a->item))));
    if (first->item != a->item) first = a;
    for (const Bond* b = first; b < end && !b->paired && b->item == a->item; b++) {
      double block[36] = {0};
      add_stiffness(s, a, b, a->link == b->link ? rigid->link[a->link].stiffness : block);
      if (a->link != b->link) join(s, a->link, b->link, block);
    }
  }
}

void bonds_pull(const VbdSolver* s) {
  const Bond *first = s->rigid.bond, *end = first + s->rigid.nbond;
  for (const Bond* bond = first; bond < end && !bond->paired; bond++) {
    float* descent = descent_of(s, bond->item);
    if (bond == first || bond[-1].item != bond->item) put3(descent, kDescentPull, zero3());
    add3(descent, kDescentPull, negate(spring_times(bond, ground_of(s, bond))));
  }
}

void bonds_respond(const VbdSolver* s) {
  for (int b = s->rigid.nbond - 1; b >= 0 && s->rigid.bond[b].paired; b--) {
    const Bond* bond = s->rigid.bond + b;
    V3 stretch = sub(ground_of(s, bond), separation_of(s, bond->item, s->backward));
    spread_force(s, bond->item, spring_times(bond, stretch));
  }
}

void bonds_resist(const VbdSolver* s) {
  clear_forces(s);
  for (const Bond* bond = s->rigid.bond; bond < s->rigid.bond + s->rigid.nbond; bond++) {
    V3 yield = bond->paired ? negate(separation_of(s, bond->item, s->backward))
                            : unpack(read_raw(s->forward, bond->item));
    push_link(s, bond, spring_times(bond, add(ground_of(s, bond), yield)));
  }
}

void bonds_move(VbdSolver* s) {
  clear_forces(s);
  s->rigid.work = 0;
  for (const Bond* bond = s->rigid.bond; bond < s->rigid.bond + s->rigid.nbond; bond++) {
    float* contact = bond->contact;
    V3 ground = ground_of(s, bond), pulled = spring_times(bond, ground);
    add3(contact, kContactForce, pulled);
    add3(contact, kContactSlip, negate(ground));
    put(contact, kContactGap,
        get(contact, kContactGap) - dot(get3(contact, kContactNormal), ground));

    int vert[3];
    float weight[3];
    V3 change = zero3();
    for (int k = corners_of(s, bond, vert, weight) - 1; k >= 0; k--) {
      float share = weight[k] * vertex_field(s, vert[k], kVertFree);
      add3(system_of(s, vert[k]), kSystemForce, scale(pulled, share));
      add3(system_of(s, vert[k]), kSystemOuter, scale(pulled, share));
      change = step(change, get3(descent_of(s, vert[k]), kDescentChange), share);
    }
    V3 force = sub(get3(contact, kContactForce), spring_times(bond, change));
    V3 moved = bond->paired ? separation_of(s, bond->item, s->moved)
                            : get3(motion_of(s, bond->item), kMotionOffset);
    push_link(s, bond, negate(force));
    float work = dot(force, add(get3(contact, kContactSlip), add(moved, change)));
    if (get(contact, kContactFriction) >= 0)
      s->rigid.work += most(work - root(dot(force, force)) *
                                       (get(contact, kContactGive) + get(contact, kContactPile)),
                            0);
  }
}

typedef struct {
  void (*take)(void* context, const VbdLoad* load);
  void* context;
} Taker;

static void report_load(VbdSolver* s, Bond bond, void* context) {
  const Taker* taker = context;
  V3 force = get3(bond.contact, kContactLawful);
  if (dot(force, force) == 0) return;
  int source = (int)get(bond.contact, kContactSource);
  VbdLoad load = {
      .collider = source > 0 ? source - 1 : -1,
      .part = part_of(s, bond.paired ? s->pairs.list.vert[packed(bond.item, 4, 1)] : bond.item)};
  d3_store(load.point, 0, point_of(s, &bond, 0));
  d3_store(load.normal, 0, widen(get3(bond.contact, kContactNormal)));
  d3_store(load.force, 0, widen(negate(force)));
  taker->take(taker->context, &load);
}

void vbd_loads(VbdSolver* solver, void (*take)(void* context, const VbdLoad* load), void* context) {
  visit_all(solver, report_load, &(Taker){take, context});
}
