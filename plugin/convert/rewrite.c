// Carries out the plans. mjs_delete copies the whole spec for each body, which takes minutes for a
// fine cloth, and C cannot give an instance its keys. So those two edits are made in the text that
// MuJoCo writes, and the others in the spec before and after.

#include <stdlib.h>
#include <string.h>

#include "coupling/compat.h"
#include "plugin/convert/job.h"
#include "plugin/convert/legacy.h"
#include "plugin/convert/xml.h"
#include "plugin/kinds.h"
#include "plugin/sensor.h"

// A subtree whose other bodies have less than this share of its mass stands for its flex.
static const double kSlight = 0.01;

// What a sensor becomes.
typedef struct {
  const char* report;  // or NULL, if it stays
  int flex, vertex;
  char instance[240];
} NewSensor;

static NewSensor new_sensor_of(const Job* job, int sensor) {
  const mjModel* m = job->m;
  const int body = body_of(m, m->sensor_objtype[sensor], m->sensor_objid[sensor]);
  const Role* role = job->role + body;
  NewSensor replacement = {role->removed ? sensor_report(job, sensor) : NULL, role->flex,
                           role->vertex, ""};
  const Mesh* mesh = replacement.report && job->target[replacement.flex].rebuilt
                         ? &job->target[replacement.flex].mesh
                         : NULL;
  for (int v = 0; mesh && mesh->origin && v < mesh->nvert; v++) {
    if (mesh->origin[v] == role->vertex) replacement.vertex = v;
  }
  for (int f = 0;
       f < m->nflex && !replacement.report && m->sensor_type[sensor] == mjSENS_SUBTREECOM; f++) {
    double mass = 0;
    for (int b = 0; b < m->nbody && job->target[f].parent == body; b++)
      mass += job->target[f].converted && is_particle(job, b) && job->role[b].flex == f
                  ? m->body_mass[b]
                  : 0;
    if (mass > (1 - kSlight) * m->body_subtreemass[body])
      replacement = (NewSensor){"com", f, -1, ""};
  }
  if (replacement.report)
    snprintf(replacement.instance, sizeof(replacement.instance), "%s_sensor%d",
             job->target[replacement.flex].name, sensor);
  return replacement;
}

//---------------------------------- before the text -----------------------------------------------

static mjsBody* body_in(const Job* job, int body) {
  const char* name = mj_id2name(job->m, mjOBJ_BODY, body);
  if (name) return mjs_findBody(job->spec, name);
  mjsElement* element = mjs_firstElement(job->spec, mjOBJ_BODY);
  while (mjs_getId(element) != body) element = mjs_nextElement(job->spec, element);
  return mjs_asBody(element);
}

static void set_elements(mjsFlex* flex, const Mesh* mesh) {
  const int ncorner = (mesh->dim + 1) * mesh->nelem;
  flex->dim = mesh->dim;
  mjs_setInt(flex->elem, mesh->elem, ncorner);
  mjs_setFloat(flex->texcoord, mesh->texcoord, 2 * mesh->ntexcoord);
  mjs_setInt(flex->elemtexcoord, mesh->elemtexcoord, mesh->elemtexcoord ? ncorner : 0);
}

static void make_rigid(const Job* job, int f, mjsBody* parent) {
  const Target* target = job->target + f;
  mjsBody* carrier = mjs_addBody(parent, NULL);
  mjs_setName(carrier->element, target->name);
  mju_copy3(carrier->pos, target->pos);

  mjsFlex* flex = mjs_asFlex(element_at(job->spec, mjOBJ_FLEX, f));
  mjs_setStringVec(flex->vertbody, target->name);
  mjs_setDouble(flex->vert, target->mesh.vert, 3 * target->mesh.nvert);
  if (target->rebuilt) set_elements(flex, &target->mesh);
  if (flex->dim == 1) flex->radius = rod_radius(job->m, f);
  mjs_setStringVec(flex->nodebody, "");
  mjs_setDouble(flex->node, target->mesh.vert, 0);
  flex->contype = flex->conaffinity = flex->elastic2d = flex->order = 0;
  flex->young = flex->poisson = flex->damping = flex->edgestiffness = flex->edgedamping = 0;
  flex->thickness = -1;
  for (int k = 0; k < 3; k++) flex->cellcount[k] = 1;
  compat_flex_drop_extras(flex);
}

static void delete_references(Job* job) {
  const mjModel* m = job->m;
  for (int k = (int)m->neq - 1; k >= 0; k--) {
    int body[2];
    equality_bodies(m, k, body);
    if ((job->role[body[0]].removed || job->role[body[1]].removed) &&
        mj_id2name(m, mjOBJ_EQUALITY, k))
      report_change(job, "equality '%s' is now in the key 'pin' or 'attach', and not in eq_active",
                    name_of(m, mjOBJ_EQUALITY, k));
    if (compat_equality_is_of_flex(m->eq_type[k])
            ? job->target[m->eq_obj1id[k]].converted
            : job->role[body[0]].removed || job->role[body[1]].removed)
      mjs_delete(job->spec, element_at(job->spec, mjOBJ_EQUALITY, k));
  }

  // these never had an effect on a flex
  for (mjsElement *next, *element = mjs_firstElement(job->spec, mjOBJ_EXCLUDE); element;
       element = next) {
    next = mjs_nextElement(job->spec, element);
    const mjsExclude* exclude = mjs_asExclude(element);
    if (job->role[mj_name2id(m, mjOBJ_BODY, mjs_getString(exclude->bodyname1))].removed ||
        job->role[mj_name2id(m, mjOBJ_BODY, mjs_getString(exclude->bodyname2))].removed)
      mjs_delete(job->spec, element);
  }
  for (mjsElement* key; (key = mjs_firstElement(job->spec, mjOBJ_KEY));) {
    if (mjs_delete(job->spec, key)) break;
  }
}

// Whether masses come from settings that MuJoCo may not write.
static bool masses_are_derived(const mjSpec* spec) {
  bool derived = false;
  for (mjsElement* e = mjs_firstElement(spec, mjOBJ_GEOM); e; e = mjs_nextElement(spec, e)) {
    const mjsCompiler* compiler = mjs_getCompiler(e);
    const int group = mjs_asGeom(e)->group;
    derived |= group < compiler->inertiagrouprange[0] || group > compiler->inertiagrouprange[1] ||
               compiler->inertiafromgeom != mjINERTIAFROMGEOM_AUTO;
  }
  return derived;
}

// Turns settotalmass off, since some versions write the masses before it and some after. Returns
// the factor that it stood for.
static double take_mass_scale(Job* job) {
  if (job->spec->compiler.settotalmass <= 0) return 1;
  job->spec->compiler.settotalmass = -1;
  job->spec->compiler.saveinertial = true;
  const int integrator = job->spec->option.integrator;
  job->spec->option.integrator = job->m->opt.integrator;
  mjModel* plain = mj_compile(job->spec, job->vfs);
  job->spec->option.integrator = integrator;
  const double scale = plain ? mj_getTotalmass(job->m) / mj_getTotalmass(plain) : 1;
  mj_deleteModel(plain);
  return scale;
}

static void scale_masses(mjSpec* spec, double scale) {
  for (mjsElement* e = mjs_firstElement(spec, mjOBJ_BODY); e; e = mjs_nextElement(spec, e)) {
    mjsBody* body = mjs_asBody(e);
    body->mass *= scale;
    mju_scl3(body->inertia, body->inertia, scale);
    mju_scl(body->fullinertia, body->fullinertia, scale, 6);
  }
}

// An attached vertex ignores geoms, so the body that it keeps gets a ball to meet them with.
static void add_ball(const Job* job, int body) {
  const mjModel* m = job->m;
  const ptrdiff_t f = job->role[body].flex;
  mjsGeom* ball = mjs_addGeom(body_in(job, body), NULL);
  ball->type = mjGEOM_SPHERE;
  ball->size[0] = mju_max(m->flex_radius[f], 1e-4);
  mju_zero3(ball->pos);
  ball->mass = ball->rgba[3] = 0;
  ball->contype = m->flex_contype[f];
  ball->conaffinity = m->flex_conaffinity[f];
  ball->condim = m->flex_condim[f];
  ball->priority = m->flex_priority[f];
  mju_copy3(ball->friction, m->flex_friction + 3 * f);
  mju_copy(ball->solref, m->flex_solref + mjNREF * f, mjNREF);
  mju_copy(ball->solimp, m->flex_solimp + mjNIMP * f, mjNIMP);
}

static void exclude_own_flex(const Job* job, int body) {
  const mjModel* m = job->m;
  const int f = job->role[body].flex;
  mjsExclude* exclude = mjs_addExclude(job->spec);
  mjs_setString(exclude->bodyname1, job->target[f].name);
  mjs_setString(exclude->bodyname2, name_of(m, mjOBJ_BODY, body));
}

static bool prepare_spec(Job* job) {
  const mjModel* m = job->m;
  mjsBody** parent = ARENA_NEW(&job->arena, mjsBody*, m->nflex);
  if (!parent) return refuse(job->fault, "out of memory");
  for (int f = 0; f < m->nflex; f++) parent[f] = body_in(job, job->target[f].parent);
  for (int f = 0; f < m->nflex; f++) {
    if (job->target[f].converted) make_rigid(job, f, parent[f]);
  }
  job->spec->compiler.saveinertial |= masses_are_derived(job->spec);
  delete_references(job);
  for (int body = 1; body < m->nbody; body++) {
    const Role* role = job->role + body;
    if (!is_particle(job, body) || !job->target[role->flex].converted || role->removed) continue;
    if (!m->body_geomnum[body]) add_ball(job, body);
    if (mj_id2name(m, mjOBJ_BODY, body)) exclude_own_flex(job, body);
  }
  return true;
}

//---------------------------------- the text ------------------------------------------------------

static void write_vertices(FILE* out, const Target* target, int body) {
  for (int v = 0, count = 0; v < target->mesh.nvert; v++) {
    if (target->mesh.vertbody[v] == body) fprintf(out, count++ ? " %d" : "%d", v);
  }
}

static void write_attachments(FILE* out, const mjModel* m, const Target* target) {
  fputs("<config key=\"pin\" value=\"", out);
  write_vertices(out, target, target->parent);
  fputs("\"/><config key=\"attach\" value=\"", out);
  for (int v = 0, clauses = 0; v < target->mesh.nvert; v++) {
    const int body = target->mesh.vertbody[v];
    if (body == kFree || body == target->parent) continue;
    int first = 0;
    while (target->mesh.vertbody[first] != body) first++;
    if (first < v) continue;
    fputs(clauses++ ? "; " : "", out);
    xml_escape(out, name_of(m, mjOBJ_BODY, body));
    fputs(": ", out);
    write_vertices(out, target, body);
  }
  fputs("\"/>", out);
}

static void write_number(FILE* out, const char* key, double value) {
  fprintf(out, "<config key=\"%s\" value=\"%.10g\"/>", key, value);
}

static void open_instance(FILE* out, const char* plugin, const char* name) {
  fprintf(out, "<plugin plugin=\"%s\"><instance name=\"", plugin);
  xml_escape(out, name);
  fputs("\">", out);
}

static void write_instance(FILE* out, const Job* job, int f) {
  const mjModel* m = job->m;
  const Target* target = job->target + f;
  const bool cloth = target->mesh.dim == 2;
  open_instance(out, kinds[!cloth].name, target->name);
  write_number(out, target->mass ? "mass" : "density",
               target->mass ? target->mass : target->material.density);
  write_number(out, cloth ? "stretch" : "young", target->material.modulus);
  if (target->mesh.dim < 3) write_number(out, "bend", target->material.bend);
  if (target->material.twist > 0) write_number(out, "twist", target->material.twist);
  write_number(out, "poisson", target->material.poisson);
  write_number(out, "damping", target->material.damping);
  if (m->flex_contype[f] != 1) write_number(out, "contype", m->flex_contype[f]);
  if (m->flex_conaffinity[f] != 1) write_number(out, "conaffinity", m->flex_conaffinity[f]);
  if (m->flex_selfcollide[f] == mjFLEXSELF_NONE || !(m->flex_contype[f] & m->flex_conaffinity[f]))
    fputs("<config key=\"selfcontact\" value=\"false\"/>", out);
  write_attachments(out, m, target);
  fputs("</instance></plugin>\n", out);
}

static void write_extension(FILE* out, const Job* job) {
  fputs("<extension>\n", out);
  for (int f = 0; f < job->m->nflex; f++) {
    if (job->target[f].converted) write_instance(out, job, f);
  }
  for (int sensor = 0; sensor < job->m->nsensor; sensor++) {
    const NewSensor replacement = new_sensor_of(job, sensor);
    if (!replacement.report) continue;
    open_instance(out, SENSOR_PLUGIN, replacement.instance);
    fprintf(out, "<config key=\"report\" value=\"%s\"/>", replacement.report);
    if (replacement.vertex >= 0) write_number(out, "vertex", replacement.vertex);
    fputs("</instance></plugin>\n", out);
  }
  fputs("</extension>\n", out);
}

// If the element at `tag` is to go, its closing tag; it never holds another of its kind.
static const char* closing_of(const Job* job, const char* tag) {
  static const char kBody[] = "<body name=\"", kPlugin[] = "<plugin plugin=\"";
  char name[1024];
  if (!strncmp(tag, kPlugin, strlen(kPlugin))) {
    tag += strlen(kPlugin);
    return legacy_is_named(tag, strcspn(tag, "\"")) ? "</plugin>" : NULL;
  }
  if (strncmp(tag, kBody, strlen(kBody)) != 0) return NULL;
  xml_unescape(tag + strlen(kBody), name, sizeof(name));
  const int body = mj_name2id(job->m, mjOBJ_BODY, name);
  return body >= 0 && job->role[body].removed ? "</body>" : NULL;
}

static char* edit_text(Job* job, const char* xml) {
  char* text = NULL;
  size_t size = 0;
  FILE* out = open_memstream(&text, &size);
  if (!out) return refuse(job->fault, "out of memory"), NULL;
  for (const char* at = xml; *at; at++) {
    const char* closing = *at == '<' ? closing_of(job, at) : NULL;
    const char* end = closing ? strchr(at, '>') : NULL;
    if (end && end[-1] != '/' && (end = strstr(at, closing))) end += strlen(closing) - 1;
    if (end) {
      at = end;
      continue;
    }
    if (!strncmp(at, "</mujoco>", strlen("</mujoco>"))) write_extension(out, job);
    fputc(*at, out);
  }
  return xml_finish(out, &text, job->fault);
}

//---------------------------------- after the text ------------------------------------------------

static void use_instance(mjSpec* spec, mjsPlugin* plugin, const char* name) {
  plugin->element = mjs_findElement(spec, mjOBJ_PLUGIN, name);
  plugin->active = true;
  mjs_setString(plugin->name, name);
}

static bool is_in_subtree(const mjModel* m, int body, int root) {
  while (body > root) body = m->body_parentid[body];
  return body == root;
}

static void replace_sensor(Job* job, mjSpec* spec, int id) {
  const mjModel* m = job->m;
  const NewSensor replacement = new_sensor_of(job, id);
  if (replacement.report) {
    mjsSensor* sensor = mjs_asSensor(element_at(spec, mjOBJ_SENSOR, id));
    sensor->type = mjSENS_PLUGIN;
    sensor->objtype = mjOBJ_BODY;
    mjs_setString(sensor->objname, job->target[replacement.flex].name);
    use_instance(spec, &sensor->plugin, replacement.instance);
    return;
  }
  const int type = m->sensor_type[id];
  if (type == mjSENS_CONTACT && job->result->converted)
    report_change(job, "contact sensor '%s' does not see deformables",
                  name_of(m, mjOBJ_SENSOR, id));
  if (type != mjSENS_SUBTREECOM && type != mjSENS_SUBTREELINVEL && type != mjSENS_SUBTREEANGMOM)
    return;
  for (int f = 0; f < m->nflex; f++) {
    if (job->target[f].converted && is_in_subtree(m, job->target[f].parent, m->sensor_objid[id]))
      report_change(job, "sensor '%s' no longer takes in flex '%s'", name_of(m, mjOBJ_SENSOR, id),
                    name_of(m, mjOBJ_FLEX, f));
  }
}

// Copies the entries of the bodies that stay. Returns whether any other was off its default.
static bool carry_row(const Job* job, mjDoubleVec* target, const mjtNum* row, bool positions,
                      double* scratch) {
  const mjModel* m = job->m;
  const int* start = positions ? m->jnt_qposadr : m->jnt_dofadr;
  const int size = (int)(positions ? m->nq : m->nv);
  int count = 0;
  bool lost = false;
  for (int joint = 0; joint < m->njnt; joint++) {
    for (int k = start[joint]; k < (joint + 1 < m->njnt ? start[joint + 1] : size); k++) {
      if (job->role[m->jnt_bodyid[joint]].removed) {
        lost |= row[k] != (positions ? m->qpos0[k] : 0);
      } else {
        scratch[count++] = row[k];
      }
    }
  }
  mjs_setDouble(target, scratch, count);
  return lost;
}

static void carry_key(Job* job, mjSpec* spec, ptrdiff_t id, double* scratch) {
  const mjModel* m = job->m;
  mjsKey* key = mjs_addKey(spec);
  const char* name = mj_id2name(m, mjOBJ_KEY, (int)id);
  if (name) mjs_setName(key->element, name);
  key->time = m->key_time[id];
  bool lost = carry_row(job, key->qpos, m->key_qpos + id * m->nq, true, scratch);
  lost |= carry_row(job, key->qvel, m->key_qvel + id * m->nv, false, scratch);
  mjs_setDouble(key->act, m->key_act + id * m->na, (int)m->na);
  mjs_setDouble(key->ctrl, m->key_ctrl + id * m->nu, (int)m->nu);
  mjs_setDouble(key->mpos, m->key_mpos + id * 3 * m->nmocap, 3 * (int)m->nmocap);
  mjs_setDouble(key->mquat, m->key_mquat + id * 4 * m->nmocap, 4 * (int)m->nmocap);
  if (lost)
    report_change(job, "keyframe '%s' no longer moves any vertex; see the key 'start'",
                  name_of(m, mjOBJ_KEY, (int)id));
}

static void complete_spec(Job* job, mjSpec* spec, double* scratch) {
  const mjModel* m = job->m;
  for (int f = 0; f < m->nflex; f++) {
    const char* name = job->target[f].name;
    if (job->target[f].converted) use_instance(spec, &mjs_findBody(spec, name)->plugin, name);
  }
  for (int sensor = 0; sensor < m->nsensor; sensor++) replace_sensor(job, spec, sensor);
  for (int key = 0; key < m->nkey; key++) carry_key(job, spec, key, scratch);
}

mjSpec* rewrite_model(Job* job) {
  double* scratch = ARENA_NEW(&job->arena, double, job->m->nq);
  if (!scratch) return refuse(job->fault, "out of memory"), NULL;
  const double scale = take_mass_scale(job);
  char* before = prepare_spec(job) ? xml_of(job->spec, job->vfs, job->fault) : NULL;
  char* after = before ? edit_text(job, before) : NULL;
  char error[700];
  mjSpec* spec = after ? mj_parseXMLString(after, job->vfs, error, sizeof(error)) : NULL;
  if (after && !spec) refuse(job->fault, "MuJoCo cannot read what it wrote: %s", error);
  free(before);
  free(after);
  if (!spec) return NULL;
  scale_masses(spec, scale);
  complete_spec(job, spec, scratch);
  return spec;
}
