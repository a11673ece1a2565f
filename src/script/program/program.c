#include "script/program/program.h"

const char *const program_reach_names[REACH_COUNT + 1] = {"system", "device", "group"};

const char *const program_hook_names[HOOK_COUNT] = {"local_id",    "group_id", "group_size",
                                                    "group_count", "barrier",  "stop"};

#define RETURN_LAST_NAMED(list, wanted)                                                                                \
  for (size_t i = (list).count; i-- > 0;)                                                                              \
    if (string_equal((list).items[i]->name, wanted))                                                                   \
      return (list).items[i];                                                                                          \
  return NULL

const Backend *program_backend(const Program *program, const char *name) { RETURN_LAST_NAMED(program->backends, name); }

const Protocol *program_protocol(const Program *program, const char *name) {
  RETURN_LAST_NAMED(program->protocols, name);
}

const Exception *program_exception(const Program *program, const char *name) {
  RETURN_LAST_NAMED(program->exceptions, name);
}

bool program_provides(const Program *program, const char *name) {
  EACH (backend, program->backends)
    if (strings_match((*backend)->provides, name))
      return true;
  return false;
}

Strings program_backend_names(const Program *program, Arena *arena) {
  Strings names = {0};
  EACH (backend, program->backends)
    if (!(*backend)->abstract && program_backend(program, (*backend)->name) == *backend)
      PUSH(arena, names, (*backend)->name);
  strings_sort(names);
  return names;
}

Strings program_protocol_names(const Program *program, Arena *arena) {
  Strings names = {0};
  EACH (protocol, program->protocols)
    PUSH(arena, names, (*protocol)->name);
  return names;
}

const Protocol *program_require_protocol(const Program *program, const char *name, Diags *diags) {
  const Protocol *protocol = program_protocol(program, name);
  if (protocol)
    return protocol;
  diag_suggest(diags, diag_misuse(diags, "usage", NULL, "there is no protocol `%s`", name), name,
               program_protocol_names(program, diags->arena));
  return NULL;
}

const Backend *program_require_backend(const Program *program, const char *name, Diags *diags) {
  const Backend *backend = name ? program_backend(program, name) : NULL;
  if (backend && !backend->abstract)
    return backend;
  Diagnostic *error = !name     ? diag_misuse(diags, "usage", NULL, "no back end was given")
                      : backend ? diag_misuse(diags, "usage", NULL, "back end `%s` exists only to be extended", name)
                                : diag_misuse(diags, "usage", NULL, "there is no back end `%s`", name);
  diag_suggest(diags, error, name ? name : "", program_backend_names(program, diags->arena));
  return NULL;
}

/* "ptr(f32, global)" becomes "_ptr_f32_global". */
static void put_words(Text *text, const char *name) {
  static const char separators[] = "(){}:, ";
  for (name += strspn(name, separators); *name; name += strspn(name, separators)) {
    const size_t length = strcspn(name, separators);
    text_puts(text, "_");
    text_add(text, name, length);
    name += length;
  }
}

const char *quirk_lowered_name(const Quirk *quirk, Arena *arena) {
  if (quirk->has_symbol && quirk->symbols.count == 1 && !strchr(quirk->symbols.items[0], '*'))
    return quirk->symbols.items[0];
  Text text = {.arena = arena};
  text_puts(&text, quirk->name);
  if (quirk->signature)
    EACH (param, quirk->signature->params)
      put_words(&text, (*param)->name);
  if (quirk->named_by_results)
    EACH (result, quirk->signature->results)
      put_words(&text, (*result)->name);
  return text_string(&text);
}
