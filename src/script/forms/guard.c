/* Any key but `backend`, `lacks` and `inexact` names a version, which the user gives as -D key=1.2.3. A guard on a
 * version that was not given does not hold. */
#include "script/forms/guard.h"

#include <stdlib.h>

#define DIGITS "0123456789"

static const char *const fixed_keys[] = {"backend", "lacks", "inexact", NULL};

/* Compares only the parts that `bound` has, so 1.11.4 equals 1.11. What follows the numbers, as "-rc1", is ignored. */
static int order_against(const char *version, const char *bound) {
  for (;;) {
    char *version_end = NULL;
    char *bound_end = NULL;
    const unsigned long have = strtoul(version, &version_end, 10);
    const unsigned long want = strtoul(bound, &bound_end, 10);
    if (have != want || *bound_end != '.')
      return (have > want) - (have < want);
    version = *version_end == '.' ? version_end + 1 : "";
    bound = bound_end + 1;
  }
}

/* range ::= bound {[','] bound}     bound ::= ['<' | '<=' | '>' | '>=' | '=' | '==' | '~='] number {'.' number}
 * Gives false if it is malformed. */
static bool in_range(const char *version, const char *range, bool *holds) {
  static const struct {
    const char *spelling;
    bool below, at, above;
  } relations[] = {{"<=", true, true, false}, {">=", false, true, true}, {"==", false, true, false},
                   {"~=", true, false, true}, {"<", true, false, false}, {">", false, false, true},
                   {"=", false, true, false}, {"", false, true, false}};
  do {
    range += strspn(range, " ");
    size_t i = 0;
    while (!string_starts(range, relations[i].spelling))
      i++;
    range += strlen(relations[i].spelling);
    range += strspn(range, " ");
    const size_t length = strspn(range, DIGITS ".");
    if (!strspn(range, DIGITS) || range[length - 1] == '.')
      return false;
    const int order = version ? order_against(version, range) : 0;
    *holds &= version && (order < 0 ? relations[i].below : order > 0 ? relations[i].above : relations[i].at);
    range += length + strspn(range + length, ", ");
  } while (*range);
  return true;
}

/* The least version in a range is 0, one of its bounds, or the next after one. */
bool guard_ranges_meet(Arena *arena, const char *a, const char *b) {
  const char *range = arena_printf(arena, "%s, %s, >=0", a, b);
  for (const char *at = range; (at = strpbrk(at, DIGITS)); at += strspn(at, DIGITS ".")) {
    const char *bound = arena_copy(arena, at, strspn(at, DIGITS "."));
    const char *last = strrchr(bound, '.') ? strrchr(bound, '.') + 1 : bound;
    for (unsigned long step = 0; step < 2; step++) {
      const char *version = arena_printf(arena, "%.*s%lu", (int)(last - bound), bound, strtoul(last, NULL, 10) + step);
      bool holds = true;
      if (in_range(version, range, &holds) && holds)
        return true;
    }
  }
  return false;
}

static const char *defined_value(const Form *form, const char *key) {
  const char *value = NULL;
  EACH (definition, form->program->script->options.definitions)
    if (string_starts(*definition, key) && (*definition)[strlen(key)] == '=')
      value = *definition + strlen(key) + 1;
  return value;
}

static void note_missing_version(const Form *when, const char *key) {
  Diagnostic *note = diag_add(when->diags, FOIBLE_NOTE, "dead", when->place,
                              "`%s` is left out: no version of %s was given", when->name, key);
  diag_notes(when->diags, note, when->trace);
  diag_help(when->diags, note, "give one with -D %s=VERSION", key);
}

static void read_version(Form *when, const char *key, Guard *guard) {
  Diags *diags = when->diags;
  const char *version = defined_value(when, key);
  lua_getfield(when->L, when->table, key);
  const char *range = lua_type(when->L, -1) == LUA_TSTRING ? lua_tostring(when->L, -1) : "";
  bool holds = true;
  if (in_range(version, range, &holds)) {
    guard->versions_hold &= holds;
    guard->awaits_julia &= holds || (!version && string_equal(key, "julia"));
    PUSH(when->program->arena, guard->versions, arena_printf(when->program->arena, "%s %s", key, range));
    if (version && !strspn(version, DIGITS))
      diag_help(diags, diag_misuse(diags, "usage", NULL, "-D %s=%s is not a version", key, version),
                "give numbers with dots between them, as in -D %s=1.12.5", key);
    else if (!version && when->program->script->layer == LAYER_USER)
      note_missing_version(when, key);
  } else {
    const char *nearest = strings_nearest(strings_copy(diags->arena, fixed_keys), key);
    const bool meant_range =
        !nearest && (version || strpbrk(range, "<>=" DIGITS) || lua_isnumber(when->L, -1) || lua_istable(when->L, -1));
    Diagnostic *error = meant_range ? form_error(when, "type", key, "`%s` is not a range of versions", key)
                                    : form_error(when, "unknown-field", key, "`when` has no field `%s`", key);
    if (nearest)
      diag_help(diags, error, "did you mean `%s`?", nearest);
    else
      diag_help(diags, error,
                "a guard has `backend`, `lacks`, `inexact`, and ranges such as julia = \">=1.10, <1.12\"");
  }
  lua_pop(when->L, 1);
}

Guard guard_read(Form *form) {
  Guard guard = {.versions_hold = true};
  if (!form_push(form, "when"))
    return guard;
  if (lua_istable(form->L, -1) && !lua_rawlen(form->L, -1)) {
    Form when = *form;
    when.table = lua_gettop(form->L);
    guard.backends = form_strings(&when, "backend", guard.backends);
    guard.lacks = form_lacks(&when, "lacks", guard.lacks);
    guard.inexact = form_strings(&when, "inexact", guard.inexact);
    const Strings keys = state_keys(form->L, when.table, form->diags->arena);
    if (strings_contain(keys, "backend") && !guard.backends.count)
      guard.versions_hold = false; /* an empty list names no back end */
    guard.awaits_julia = guard.versions_hold;
    const Strings fixed = strings_copy(form->diags->arena, fixed_keys);
    EACH (key, keys)
      if (!strings_contain(fixed, *key))
        read_version(&when, *key, &guard);
    guard.awaits_julia &= !guard.versions_hold;
    form->failed |= when.failed;
  } else {
    form_wrong(form, "when", "data, so that overlap can be checked: { backend = \"cuda\", lacks = \"f64\" }");
  }
  lua_pop(form->L, 1);
  return guard;
}
