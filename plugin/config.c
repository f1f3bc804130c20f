#include "plugin/config.h"

#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char kSpace[] = " \t\r\n";

// The most of a bad value that a message quotes.
enum { kQuoted = 40 };

// A key that holds one number. The limits keep every product of them within a float's range.
typedef struct {
  const char* key;
  double fallback, low, high;
  const char* unit;
} Quantity;

static const Quantity kMass = {"mass", 0, 1e-9, 1e9, " kg"};
static const Quantity kClothDensity = {"density", 0.2, 1e-6, 1e6, " kg/m^2"};
static const Quantity kSolidDensity = {"density", 1000, 1e-3, 1e9, " kg/m^3"};
static const Quantity kStretch = {"stretch", 1000, 1e-6, 1e7, " N/m"};
static const Quantity kBend = {"bend", 2e-6, 0, 1e6, " N m"};
static const Quantity kYoung = {"young", 1e5, 1e-3, 1e10, " Pa"};
static const Quantity kClothPoisson = {"poisson", 0.3, 0, 0.5, ""};
static const Quantity kSolidPoisson = {"poisson", 0.3, 0, 0.499, ""};
static const Quantity kDamping = {"damping", 0.001, 0, 10, " s"};

typedef struct {
  const mjModel* m;
  int instance;
  locale_t locale;  // "C", whatever the host program has set
  Fault* fault;
} Reader;

// The words of one value.
typedef struct {
  const char* key;
  const char* word;
  int length;  // of the word; 0 at the end
} Words;

static void next_word(Words* words) {
  words->word += words->length;
  words->word += strspn(words->word, kSpace);
  words->length = (int)strcspn(words->word, kSpace);
}

static Words words_of(const Reader* reader, const char* key) {
  const char* text = mj_getPluginConfig(reader->m, reader->instance, key);
  Words words = {key, text ? text : "", 0};
  next_word(&words);
  return words;
}

static int quoted(const Words* words) {
  return mjMIN(words->length, kQuoted);
}

// Reads a decimal number and moves on.
static bool take_number(const Reader* reader, Words* words, double* value) {
  char* end = NULL;
  *value = strtod_l(words->word, &end, reader->locale);
  if (end != words->word + words->length || !isfinite(*value) ||
      (int)strspn(words->word, "0123456789+-.eE") != words->length) {
    bool comma = memchr(words->word, ',', (size_t)words->length);
    return refuse(reader->fault, "key '%s' has '%.*s', which is not a finite number; %s",
                  words->key, quoted(words), words->word,
                  comma ? "write decimals with a point, and separate numbers with spaces"
                        : "write a plain number in SI units, such as 0.5 or 2e-6");
  }
  next_word(words);
  return true;
}

static bool at_end(const Reader* reader, const Words* words) {
  return !words->length || refuse(reader->fault, "key '%s' takes one value; remove '%.*s'",
                                  words->key, quoted(words), words->word);
}

static bool read_quantity(const Reader* reader, const Quantity* quantity, double* value) {
  Words words = words_of(reader, quantity->key);
  *value = quantity->fallback;
  if (!words.length) return true;
  if (!take_number(reader, &words, value) || !at_end(reader, &words)) return false;
  return (*value >= quantity->low && *value <= quantity->high) ||
         refuse(reader->fault, "key '%s' is %g; set it between %g and %g%s", quantity->key, *value,
                quantity->low, quantity->high, quantity->unit);
}

static bool read_density(const Reader* reader, bool cloth, double measure, double* density) {
  const Quantity* quantity = cloth ? &kClothDensity : &kSolidDensity;
  double mass = 0;
  if (!read_quantity(reader, &kMass, &mass) || !read_quantity(reader, quantity, density)) {
    return false;
  }
  if (mass == 0) return true;
  if (words_of(reader, "density").length) {
    return refuse(reader->fault, "keys 'mass' and 'density' are both set; remove one of them");
  }
  *density = mass / measure;
  return (*density >= quantity->low && *density <= quantity->high) ||
         refuse(reader->fault,
                "key 'mass' is %g, which makes the density %g%s, not between %g and %g; check the "
                "mass, and that the mesh is in metres",
                mass, *density, quantity->unit, quantity->low, quantity->high);
}

static bool read_material(const Reader* reader, bool cloth, double measure, VbdMaterial* material) {
  return read_density(reader, cloth, measure, &material->density) &&
         read_quantity(reader, cloth ? &kStretch : &kYoung, &material->modulus) &&
         read_quantity(reader, cloth ? &kClothPoisson : &kSolidPoisson, &material->poisson) &&
         read_quantity(reader, &kDamping, &material->damping) &&
         (!cloth || read_quantity(reader, &kBend, &material->bend));
}

static bool read_mask(const Reader* reader, const char* key, int* mask) {
  Words words = words_of(reader, key);
  double value = 1;
  if (words.length && (!take_number(reader, &words, &value) || !at_end(reader, &words))) {
    return false;
  }
  if (value != floor(value) || value < INT_MIN || value > INT_MAX) {
    return refuse(
        reader->fault,
        "key '%s' is %.15g; set it to an integer from 0 to 2147483647, or to -1 for all bits", key,
        value);
  }
  *mask = (int)value;
  return true;
}

static bool word_is(const Words* words, const char* text) {
  return (size_t)words->length == strlen(text) && !strncmp(words->word, text, strlen(text));
}

static bool read_switch(const Reader* reader, const char* key, bool* on) {
  Words words = words_of(reader, key);
  *on = !word_is(&words, "false");
  if (*on && words.length && !word_is(&words, "true")) {
    return refuse(reader->fault, "key '%s' is '%.*s'; set it to true or false", key, quoted(&words),
                  words.word);
  }
  next_word(&words);
  return at_end(reader, &words);
}

static bool read_pins(const Reader* reader, Carrier* carrier, bool* pinned) {
  for (Words words = words_of(reader, "pin"); words.length;) {
    double index = 0;
    if (!take_number(reader, &words, &index)) return false;
    if (index != floor(index) || index < 0 || index >= carrier->rest.nvert) {
      return refuse(reader->fault, "key 'pin' has %.15g; use vertex indices from 0 to %d", index,
                    carrier->rest.nvert - 1);
    }
    pinned[(int)index] = carrier->has_pins = true;
  }
  return true;
}

// Leaves `start` as it is if the key is not set.
static bool read_start(const Reader* reader, int nvert, double* start) {
  int count = 0;
  for (Words words = words_of(reader, "start"); words.length; count++) {
    double value = 0;
    if (!take_number(reader, &words, &value)) return false;
    if (mju_isBad(value)) {
      return refuse(reader->fault, "key 'start' has %g; give positions in metres, under %g", value,
                    mjMAXVAL);
    }
    if (count < 3 * nvert) start[count] = value;
  }
  return count == 0 || count == 3 * nvert ||
         refuse(reader->fault,
                "key 'start' has %d numbers; give x y z for each of the %d vertices, %d in all",
                count, nvert, 3 * nvert);
}

bool config_read(const mjModel* m, double measure, Arena* arena, Carrier* carrier, Fault* fault) {
  VbdRest* rest = &carrier->rest;
  bool* pinned = ARENA_NEW(arena, bool, rest->nvert);
  double* start = ARENA_NEW(arena, double, 3 * rest->nvert);
  locale_t locale = arena->failed ? (locale_t)0 : newlocale(LC_ALL_MASK, "C", (locale_t)0);
  if (!locale) return refuse(fault, "out of memory");
  mju_copy(start, rest->vert, 3 * rest->nvert);

  Reader reader = {m, m->body_plugin[carrier->body], locale, fault};
  bool read = read_material(&reader, rest->dim == 2, measure, &carrier->material) &&
              read_pins(&reader, carrier, pinned) && read_start(&reader, rest->nvert, start) &&
              read_switch(&reader, "selfcontact", &carrier->selfcontact) &&
              read_mask(&reader, "contype", &carrier->contype) &&
              read_mask(&reader, "conaffinity", &carrier->conaffinity);
  freelocale(locale);
  rest->pinned = pinned;
  rest->tied = carrier->has_pins && m->body_treeid[carrier->body] >= 0;
  rest->poisson = carrier->material.poisson;
  carrier->start = start;
  return read;
}
