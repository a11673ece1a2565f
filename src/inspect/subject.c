/* Which definitions a name stands for, and `:list`. */
#include "inspect/inspect.h"

#include "body/body.h"

Strings inspect_quirk_names(const Program *program, Arena *arena) {
  Strings names = {0};
  Table seen = {0};
  EACH (quirk, program->quirks)
    if (!table_get(&seen, (*quirk)->name)) {
      table_put(arena, &seen, (*quirk)->name, *quirk);
      PUSH(arena, names, (*quirk)->name);
    }
  return names;
}

typedef struct {
  Arena *arena;
  const Table *targets; /* by name, which a redefinition keeps */
  Table seen;
  VEC(const Function *) functions;
  bool found;
} Search;

static void add_function(Search *search, const Function *function) {
  if (!function || function->failed || table_get_at(&search->seen, function))
    return;
  table_put_at(search->arena, &search->seen, function, search);
  PUSH(search->arena, search->functions, function);
}

static void add_sides(Search *search, const Quirk *quirk) {
  add_function(search, quirk->host ? quirk->host->typed : NULL);
  add_function(search, quirk->assume ? quirk->assume->typed : NULL);
  EACH (device, quirk->devices)
    add_function(search, device->impl->typed);
}

static void follow(const Expr *expr, void *data) {
  Search *search = data;
  if (expr->kind == EXPR_CALL)
    add_function(search, expr->function);
  if (expr->kind != EXPR_QUIRK)
    return;
  search->found |= table_get(search->targets, expr->quirk->name) != NULL;
  add_sides(search, expr->quirk);
}

Quirks inspect_with_callers(Job *job, const Program *program, Quirks quirks) {
  Table members = {0};
  Table names = {0};
  EACH (quirk, quirks) {
    table_put_at(job->arena, &members, *quirk, job);
    table_put(job->arena, &names, (*quirk)->name, job);
  }
  Quirks found = {0};
  EACH (quirk, program->quirks) {
    Search search = {.arena = job->arena, .targets = &names, .found = table_get_at(&members, *quirk)};
    if ((*quirk)->layer == LAYER_USER)
      add_sides(&search, *quirk);
    for (size_t i = 0; i < search.functions.count && !search.found; i++)
      body_walk(search.functions.items[i], follow, &search);
    if (search.found && !(*quirk)->broken)
      PUSH(job->arena, found, *quirk);
  }
  return found;
}

static bool has_name(Arena *arena, const Quirk *quirk, const char *name) {
  return string_matches(quirk->name, name) || string_matches(quirk_lowered_name(quirk, arena), name);
}

static bool has_symbol(Arena *arena, const Quirk *quirk, const char *name) {
  (void)arena;
  EACH (symbol, quirk->symbols)
    if (string_matches(name, *symbol))
      return true;
  return string_equal(quirk->instruction, name);
}

static Quirks find(const Inspection *inspection, bool (*test)(Arena *, const Quirk *, const char *), Layer layer) {
  Arena *arena = inspection->job->arena;
  const char *name = inspection->options->name ? inspection->options->name : "*";
  Quirks found = {0};
  EACH (quirk, inspection->program->quirks)
    if ((*quirk)->layer == layer && !(*quirk)->broken && test(arena, *quirk, name))
      PUSH(arena, found, *quirk);
  Quirks firm = {0};
  EACH (quirk, found)
    if (test != has_symbol || !(*quirk)->fallback)
      PUSH(arena, firm, *quirk);
  return firm.count ? firm : found;
}

Quirks inspect_matches(const Inspection *inspection) {
  Quirks found = find(inspection, has_name, LAYER_USER);
  found = found.count ? found : find(inspection, has_name, LAYER_LIBRARY);
  found = found.count ? found : find(inspection, has_symbol, LAYER_USER);
  return found.count ? found : find(inspection, has_symbol, LAYER_LIBRARY);
}

Quirks inspect_named(Inspection *inspection) {
  Job *job = inspection->job;
  const char *name = inspection->options->name;
  const Quirks found = name ? inspect_matches(inspection) : (Quirks){0};
  if (!name)
    diag_misuse(job->diags, "usage", NULL, "no quirk was named");
  else if (!found.count && !job->diags->errors)
    diag_suggest(job->diags, diag_misuse(job->diags, "usage", NULL, "no quirk is named `%s`", name), name,
                 inspect_quirk_names(inspection->program, job->arena));
  return found;
}

/* The winner for the quirk on each back end that supports it. */
static Checks places_of(const Inspection *inspection, const Quirk *quirk) {
  Job *job = inspection->job;
  Checks own = {0};
  Checks others = {0};
  EACH (selection, inspection->selections) {
    const Quirk *winner = select_winner(*selection, quirk);
    if (winner && check_supported(job, inspection->program, *selection, winner, inspection->options->target.backend))
      PUSH(job->arena, *(winner == quirk ? &own : &others), {.quirk = winner, .selection = *selection});
  }
  return own.count ? own : others;
}

static Check choose_place(const Inspection *inspection, Checks places, bool refuted) {
  Job quiet = *inspection->job;
  quiet.diags = &(Diags){.arena = quiet.arena};
  if (refuted)
    check_quirks(&quiet, inspection->program, inspection->checking, places, &(Verdicts){0});
  EACH (place, places)
    if (place->verdict && place->verdict->kind == VERDICT_REFUTED)
      return *place;
  return places.items[0];
}

Checks inspect_subjects(Inspection *inspection, bool refuted) {
  Job *job = inspection->job;
  const Quirks named = inspect_named(inspection);
  /* That some widths of a generic are not supported matters only if none is. */
  Diags *diags = job->diags;
  Diags reasons = {.arena = job->arena};
  job->diags = &reasons;
  Checks subjects = {0};
  Table taken = {0};
  EACH (quirk, named) {
    const Checks places = places_of(inspection, *quirk);
    if (places.count && !table_get_at(&taken, places.items[0].quirk)) {
      table_put_at(job->arena, &taken, places.items[0].quirk, job);
      PUSH(job->arena, subjects, choose_place(inspection, places, refuted));
    }
  }
  job->diags = diags;
  if (subjects.count || !named.count)
    return subjects;
  EACH (reason, reasons.list)
    diag_copy(diags, *reason);
  const char *backend = inspection->options->target.backend;
  if (!diags->errors)
    diag_help(diags,
              diag_error(diags, "unsupported", named.items[0]->place, "`%s` is not in force on %s",
                         named.items[0]->name, backend ? backend : "any back end"),
              "`:why %s` says what keeps it out", named.items[0]->name);
  return subjects;
}

const char *inspect_kind(const Quirk *quirk) {
  return quirk->device_only ? "device function" : quirk->consistent ? "override" : "overlay";
}

const char *inspect_signature(const Quirk *quirk) {
  return quirk->signature ? quirk->signature->text : "(...) -> never";
}

const char *inspect_title(Arena *arena, const Check *check) {
  return arena_printf(arena, "%s %s on %s", check->quirk->name, inspect_signature(check->quirk),
                      check->selection->backend->name);
}

const char *inspect_origin(Arena *arena, const Quirk *quirk) {
  const Place place = quirk->trace.count ? quirk->trace.items[quirk->trace.count - 1].place : quirk->place;
  return arena_printf(arena, "%s:%d", place.file ? place.file : "?", place.line);
}

static const char *reach_of(const Inspection *inspection, const Quirk *quirk) {
  Arena *arena = inspection->job->arena;
  Strings wins = {0};
  bool applies = false;
  EACH (selection, inspection->selections) {
    applies |= select_device(quirk, (*selection)->backend) != NULL;
    if (select_winner(*selection, quirk) == quirk)
      PUSH(arena, wins, (*selection)->backend->name);
  }
  if (!wins.count)
    return applies ? "shadowed" : "does not apply";
  return wins.count == inspection->selections.count ? ""
                                                    : arena_printf(arena, "on %s", strings_join(arena, wins, ", "));
}

void inspect_list(Inspection *inspection) {
  Arena *arena = inspection->job->arena;
  const char *pattern = inspection->options->name;
  Quirks quirks = pattern ? inspect_named(inspection) : inspect_matches(inspection);
  const Quirks shipped = find(inspection, has_name, LAYER_LIBRARY);
  if (pattern && quirks.count && quirks.items[0]->layer == LAYER_USER)
    EACH (quirk, shipped)
      PUSH(arena, quirks, *quirk);
  Rows rows = {0};
  EACH (quirk, quirks)
    ROW(arena, rows, (*quirk)->name, inspect_signature(*quirk), inspect_kind(*quirk), inspect_origin(arena, *quirk),
        reach_of(inspection, *quirk));
  inspect_columns(&inspection->text, "", rows);
  if (!pattern && !quirks.count)
    text_puts(&inspection->text, "nothing is defined\n");
}
