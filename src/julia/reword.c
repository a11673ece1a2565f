#include "julia/reword.h"

#include "julia/spell.h"

/* Just past the string literal that follows, after any of these separators; or NULL. */
static const char *past_literal(const char **start, const char *separators) {
  const char *at = *start += strspn(*start, separators);
  if (*at != '"' || string_starts(at, "\"\"\""))
    return NULL;
  for (at++; *at && *at != '"'; at++)
    at += at[0] == '\\' && at[1];
  return *at ? at + 1 : NULL;
}

static const Rewording *choose(Arena *arena, const JuliaPackage *package, Strings names, const char *literal) {
  const Rewording *by_name = NULL, *by_text = NULL;
  EACH (rewording, package->reasons) {
    by_name = strings_contain(names, rewording->key) ? rewording : by_name;
    by_text = string_equal(spell_string(arena, rewording->key), literal) ? rewording : by_text;
  }
  return by_text ? by_text : by_name;
}

const char *reword(Arena *arena, const JuliaPackage *package, Strings names, const char *code, Table *used) {
  static const char macro[] = "@gputhrow";
  Text text = {.arena = arena};
  for (const char *at = code; (at = strstr(at, macro));) {
    at += strlen(macro);
    const char *reason = past_literal(&at, " ("), *end = reason ? past_literal(&reason, " ,") : NULL;
    const Rewording *chosen =
        end ? choose(arena, package, names, arena_copy(arena, reason, (size_t)(end - reason))) : NULL;
    if (!chosen)
      continue;
    table_put(arena, used, chosen->key, (void *)chosen);
    text_add(&text, code, (size_t)(reason - code));
    text_puts(&text, spell_string(arena, chosen->reason));
    code = at = end;
  }
  text_puts(&text, code);
  return text_string(&text);
}
