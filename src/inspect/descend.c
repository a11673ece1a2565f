/* `:descend`: one function's calls, numbered, with a few levels of the calls under those that are kept. */
#include "inspect/calls.h"

#include "body/body.h"

#include <stdlib.h>

enum { DEEPEST = 4, MOST_NESTED_ROWS = 60, LONGEST_NAME = 48 };

typedef struct {
  Arena *arena;
  Rows rows;
  Table opened;
  size_t nested;
} Tree;

static bool is_listed(const Call *call) { return !call->is_minor || call->fate >= FATE_REPLACED; }

static const char *remark_on(Arena *arena, const Call *call) {
  const Quirk *quirk = call->callee->quirk;
  if (call->fate == FATE_REPLACED)
    return arena_printf(arena, "by `%s`%s%s", quirk->name, call->remark ? "; " : "", call->remark ? call->remark : "");
  if (call->remark)
    return call->remark;
  if (call->fate == FATE_CUT)
    return "it only serves a throw, or is never reached";
  return call->callee->has_body ? "" : "left to the back end";
}

static const char *short_place(Arena *arena, Place place) {
  const char *slash = place.file ? strrchr(place.file, '/') : NULL;
  return place.file && place.line ? arena_printf(arena, "%s:%d", slash ? slash + 1 : place.file, place.line) : "";
}

/* A long name loses the arguments of its templates and then, if need be, its start. */
static const char *short_name(Arena *arena, const char *name) {
  if (strlen(name) <= LONGEST_NAME)
    return name;
  Text text = {.arena = arena};
  int depth = 0;
  for (const char *at = name; *at; at++) {
    const bool opens = *at == '<' && at > name && at[1] != '<' && at[-1] != '<' && at[1] != '=';
    if (!depth)
      text_add(&text, opens ? "<...>" : at, opens ? strlen("<...>") : 1);
    depth += opens - (depth && *at == '>');
  }
  name = depth ? name : text_string(&text);
  const size_t length = strlen(name);
  return length > LONGEST_NAME ? arena_printf(arena, "...%s", name + length - LONGEST_NAME + strlen("...")) : name;
}

static void add_calls(Tree *tree, const Routine *routine, int depth) {
  static const char *const fates[] = {"cut", "kept", "replaced", "folded", "illegal"};
  Arena *arena = tree->arena;
  size_t number = 0;
  table_put_at(arena, &tree->opened, routine, tree);
  EACH (at, routine->calls) {
    const Call *call = *at;
    if (!is_listed(call))
      continue;
    if (depth && (depth == DEEPEST || ++tree->nested > MOST_NESTED_ROWS)) {
      ROW(arena, tree->rows, "", arena_printf(arena, "%*s...", 2 * depth, ""));
      return;
    }
    ROW(arena, tree->rows, depth ? "" : arena_printf(arena, "%zu", ++number),
        arena_printf(arena, "%*s%s", 2 * depth, "", short_name(arena, call->callee->name)),
        short_place(arena, call->place), fates[call->fate], remark_on(arena, call));
    if ((call->fate == FATE_KEPT || call->fate == FATE_ILLEGAL) && !table_get_at(&tree->opened, call->callee))
      add_calls(tree, call->callee, depth + 1);
  }
}

static const Call *numbered_call(const Routine *routine, const char *text) {
  char *end = NULL;
  unsigned long number = strtoul(text, &end, 10);
  EACH (call, routine->calls)
    if (!*end && is_listed(*call) && !--number)
      return *call;
  return NULL;
}

static void show_replacement(Text *text, const Quirk *quirk, const Backend *backend) {
  const Impl *impl = select_device(quirk, backend);
  const Function *body = impl->typed;
  text_printf(text, "  the %s `%s` at %s stands in for it%s%s\n", inspect_kind(quirk), quirk->name,
              inspect_origin(text->arena, quirk), body ? ":" : ", as ", body ? "" : impl->name);
  const int last = body ? source_place(body->source, body->end).line : 0;
  for (int line = body ? source_place(body->source, body->start).line : 1; line <= last; line++) {
    const Bytes code = source_line(body->source, line);
    text_printf(text, "%5d | %.*s\n", line, (int)code.size, code.data);
  }
}

void inspect_descend(Inspection *inspection) {
  Job *job = inspection->job;
  if (!inspection->options->module || !inspection->selections.count) {
    diag_misuse(job->diags, "usage", NULL, "no module was given");
    return;
  }
  const Selection *selection = inspection->selections.items[0];
  const Routine *routine = calls_follow(inspection, selection);
  if (!routine)
    return;
  Strings path = {0};
  PUSH(job->arena, path, short_name(job->arena, routine->name));
  EACH (step, inspection->args) {
    const Call *call = numbered_call(routine, *step);
    if (!call) {
      diag_misuse(job->diags, "usage", NULL, "`%s` has no call number %s", routine->name, *step);
      return;
    }
    routine = call->callee;
    PUSH(job->arena, path, short_name(job->arena, routine->name));
  }
  Text *text = &inspection->text;
  text_printf(text, "%s, on %s\n", strings_join(job->arena, path, " > "), selection->backend->name);
  if (routine->problem)
    text_printf(text, "  illegal: it %s\n", routine->problem);
  Tree tree = {.arena = job->arena};
  add_calls(&tree, routine, 0);
  if (routine->quirk) {
    show_replacement(text, routine->quirk, selection->backend);
    text_puts(text, tree.rows.count ? "  so its own calls go:\n" : "");
  } else if (!tree.rows.count) {
    text_puts(text, routine->has_body ? "  it calls nothing\n" : "  the module does not define it\n");
  }
  inspect_columns(text, "  ", tree.rows);
}
