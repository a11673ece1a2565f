/* `:why` and `foible explain`. There is a block for each definition that wins somewhere. Back ends and signatures of
 * which the same would be said share one. */
#include "inspect/effects.h"

#include "base/embedded.h"
#include "check/needs.h"

#include <inttypes.h>

/* A winner, on the back ends that share its code and its rivals. */
typedef struct {
  Check check;
  Strings backends;
  Rows choice;
  const foible_verdict *verdict; /* or NULL */
} Case;

typedef VEC(Case) Cases;

static const char *definition_of(Arena *arena, const Quirk *quirk, const Quirk *winner) {
  const char *name = string_equal(quirk->name, winner->name) ? "" : arena_printf(arena, " `%s`", quirk->name);
  return arena_printf(arena, "the %s%s at %s", inspect_kind(quirk), name, inspect_origin(arena, quirk));
}

static const char *reason_it_loses(const Quirk *loser, const Quirk *winner, const Backend *backend) {
  if (loser->fallback != winner->fallback)
    return "a fallback yields to any other definition";
  if (loser->layer != winner->layer)
    return "scripts outrank the shipped library";
  if (select_rank(loser, backend) == select_rank(winner, backend))
    return "they have equal rank, which is the error `ambiguous`";
  const bool is_guarded = loser->when.versions.count || !select_device(loser, &(Backend){.name = ""});
  return is_guarded ? "the winner names a closer back end" : "a guarded definition outranks an unguarded one";
}

static Rows describe_choice(const Inspection *inspection, const Quirk *winner, const Selection *selection) {
  Arena *arena = inspection->job->arena;
  Rows rows = {0};
  ROW(arena, rows, "wins", definition_of(arena, winner, winner));
  EACH (other, inspection->program->quirks)
    if (*other != winner && select_device(*other, selection->backend) && select_winner(selection, *other) == winner)
      ROW(arena, rows, rows.count == 1 ? "shadows" : "",
          arena_printf(arena, "%s: %s", definition_of(arena, *other, winner),
                       reason_it_loses(*other, winner, selection->backend)));
  if (rows.count == 1)
    ROW(arena, rows, "shadows", "nothing: no other definition applies");
  Strings targets = strings_copy(arena, strings_terminated(arena, winner->symbols));
  if (winner->instruction)
    PUSH(arena, targets, arena_printf(arena, "the instruction %s", winner->instruction));
  ROW(arena, rows, "replaces", strings_join(arena, targets, ", "));
  return rows;
}

static const char *absence(Arena *arena, const Quirk *quirk, const Backend *backend) {
  const Guard *when = &quirk->when;
  if (!quirk->devices.count)
    return "it is Julia source, for `export` alone";
  if (!when->versions_hold)
    return arena_printf(arena, "it is for %s, and -D gives no such version", strings_join(arena, when->versions, ", "));
  EACH (lack, when->lacks)
    if (!backend_lacks(backend, *lack))
      return arena_printf(arena, "it is for back ends that lack %s", *lack);
  Strings names = when->backends;
  for (size_t i = 0; !when->backends.count && i < quirk->devices.count; i++)
    PUSH(arena, names, quirk->devices.items[i].backend);
  return arena_printf(arena, "it is for %s", strings_join(arena, names, ", "));
}

/* Strings under keys, in the order in which the keys came. */
typedef struct {
  Strings keys;
  Table lists;
} Groups;

/* NULL if the key was there already. */
static Strings *add_to_group(Arena *arena, Groups *groups, const char *key, const char *member) {
  Strings *list = table_get(&groups->lists, key);
  const bool is_new = !list;
  if (is_new) {
    table_put(arena, &groups->lists, key, list = NEW(arena, Strings));
    PUSH(arena, groups->keys, key);
  }
  if (!strings_contain(*list, member))
    PUSH(arena, *list, member);
  return is_new ? list : NULL;
}

static Cases find_cases(Inspection *inspection, Quirks named, Groups *absent) {
  Job *job = inspection->job;
  Arena *arena = job->arena;
  Groups groups = {0};
  Cases cases = {0};
  EACH (quirk, named)
    EACH (selection, inspection->selections) {
      const Backend *backend = (*selection)->backend;
      const Quirk *winner = select_winner(*selection, *quirk);
      Needs needs = winner ? needs_of(job, inspection->program, *selection, winner) : (Needs){0};
      if (!winner || needs.unmet || needs.failed) {
        const char *reason = !winner        ? absence(arena, *quirk, backend)
                             : needs.failed ? "it has an error"
                                            : arena_printf(arena, "it needs %s", needs.unmet);
        add_to_group(
            arena, absent,
            arena_printf(arena, "%s %s is not in force on \n: %s", (*quirk)->name, inspect_signature(*quirk), reason),
            backend->name);
        continue;
      }
      const Rows choice = describe_choice(inspection, winner, *selection);
      Text key = {.arena = arena};
      text_printf(&key, "%p %s", (const void *)winner, digest_of((Bytes[]){text_bytes(&needs.identity)}, 1).hex);
      inspect_columns(&key, "", choice);
      if (add_to_group(arena, &groups, text_string(&key), backend->name))
        PUSH(arena, cases, {.check = {.quirk = winner, .selection = *selection}, .choice = choice});
    }
  for (size_t i = 0; i < cases.count; i++)
    cases.items[i].backends = *(Strings *)table_get(&groups.lists, groups.keys.items[i]);
  return cases;
}

static void decide(Inspection *inspection, Cases cases) {
  Job *job = inspection->job;
  Checks checks = {0};
  EACH (each, cases)
    EACH (selection, inspection->selections)
      if (strings_contain(each->backends, (*selection)->backend->name))
        PUSH(job->arena, checks, {.quirk = each->check.quirk, .selection = *selection});
  check_quirks(job, inspection->program, inspection->checking, checks, &inspection->verdicts);
  EACH (each, cases)
    EACH (verdict, inspection->verdicts)
      if (string_equal(verdict->name, each->check.quirk->name) &&
          string_equal(verdict->signature, inspect_signature(each->check.quirk)) &&
          strings_contain(strings_copy(job->arena, verdict->backends), each->backends.items[0]))
        each->verdict = verdict;
}

enum { THROWS, READS, WRITES, TERMINATES, DEVICE_ONLY, EFFECT_COUNT };

typedef struct {
  const char *cells[EFFECT_COUNT];
  bool throws, always_throws;
} Column;

static Column describe_side(const Inspection *inspection, const Check *check, Part part) {
  Arena *arena = inspection->job->arena;
  const Quirk *quirk = check->quirk;
  Effects effects;
  if (part == PART_HOST && quirk->device_only)
    return (Column){{"always", "no", "no", "yes", "no"}, true, true};
  if (part == PART_HOST && quirk->host && quirk->host->kind == IMPL_THROWS)
    return (Column){{"always", "may", "may, to build the exception", "yes", "no"}, true, true};
  if ((part == PART_HOST && !quirk->host) || !effects_of(inspection, check, part, &effects))
    return (Column){{"unknown", "unknown", "unknown", "unknown", "no"}, false, false};
  const bool throws = effects.thrown.count;
  const char *otherwise = effects.opaque ? "unknown" : "no";
  const char *types = strings_join(arena, effects.thrown, ", ");
  const char *device_only = quirk->device_only && !effects.device_only ? "declared so" : effects.device_only;
  return (Column){{throws           ? arena_printf(arena, "%s: %s", effects.returns ? "may" : "always", types)
                   : effects.opaque ? arena_printf(arena, "unknown: it uses %s", effects.opaque)
                                    : "never",
                   effects.reads ? "yes" : otherwise,
                   effects.writes                                     ? "yes"
                   : throws && part == PART_DEVICE && !effects.opaque ? "only to report a throw"
                                                                      : otherwise,
                   effects.loops    ? "if its loops end"
                   : effects.opaque ? "unknown"
                                    : "yes",
                   device_only ? arena_printf(arena, "yes: %s", device_only) : "no"},
                  throws,
                  throws && !effects.returns};
}

static void add_effects(Arena *arena, const Column sides[], Rows *rows) {
  static const char *const labels[] = {"  throws", "  reads memory", "  writes memory", "  terminates",
                                       "  device only"};
  ROW(arena, *rows, "effects", sides_names[PART_HOST], sides_names[PART_DEVICE]);
  for (size_t i = 0; i < EFFECT_COUNT; i++)
    ROW(arena, *rows, labels[i], sides[PART_HOST].cells[i], sides[PART_DEVICE].cells[i]);
}

static bool holds(const foible_verdict *verdict) {
  return verdict && (string_equal(verdict->verdict, "proved") || string_equal(verdict->verdict, "tested"));
}

static void add_meaning(Arena *arena, const Case *each, const Column sides[], Rows *rows) {
  const Quirk *quirk = each->check.quirk;
  if (!quirk_claims(quirk)) {
    ROW(arena, *rows, "claim", quirk->device_only ? "none: its host side only throws" : "none: the sides may differ");
  } else if (holds(each->verdict) && sides[PART_HOST].always_throws && sides[PART_DEVICE].always_throws) {
    ROW(arena, *rows, "claim", "both sides always throw. Their effects differ, and this is consistent:");
    ROW(arena, *rows, "", "the exception, and what is done on the way to it, need not be the same");
  } else {
    ROW(arena, *rows, "claim",
        arena_printf(arena, "%s%s",
                     quirk->has_ulp ? arena_printf(arena, "results within %" PRIu64 " ulp of the host's", quirk->ulp)
                                    : "the same bits as the host",
                     sides[PART_HOST].throws ? ", and a throw where it throws" : ""));
  }
  if (each->verdict && each->verdict->assume)
    ROW(arena, *rows, "", arena_printf(arena, "assuming %s", each->verdict->assume));
}

static const char *folding(const Case *each, const Column *host) {
  const Quirk *quirk = each->check.quirk;
  if (quirk->device_only)
    return "never: its host side only throws";
  if (!quirk->consistent)
    return quirk->has_ulp ? "never: the host's result may differ"
                          : "never, nor is a function that calls it: it claims nothing";
  if (!holds(each->verdict))
    return "no: its claim does not hold, so `lower`, `apply` and `run` refuse it";
  if (!string_equal(each->verdict->verdict, "proved"))
    return "no: its claim is tested, and only a proved one is relied on";
  if (!quirk->signature || host->always_throws)
    return "not itself, as it only throws; a function that calls it is, where its arguments are constants";
  if (strstr(quirk->signature->text, "ptr(") || strstr(quirk->signature->text, "cstring"))
    return "no: only calls that take and give numbers are";
  return quirk->assume ? "yes, where the arguments are constants that satisfy `assume`: the host side gives the result"
                       : "yes, where the arguments are constants: the host side gives the result";
}

static const char *inlining(const Inspection *inspection, const Check *check, const Column *device) {
  const Inlining choice = check->quirk->inlining;
  if (choice != INLINE_DEFAULT)
    return choice == INLINE_ALWAYS ? "always, as its `inline` says" : "never, as its `inline` says";
  if (device->always_throws)
    return "no: it only throws, so it is cold and out of line; in a module, each call becomes a throw site";
  return effects_inlined(inspection, check)
             ? "yes, by LLVM's choice: it is small enough"
             : "by LLVM's choice, only where it has one caller: it is large or recursive";
}

static const char *describe_method(const char *method) {
  static const char *const meanings[][2] = {{"throws", "neither side has a path that returns"},
                                            {"identical", "both sides are the same code"},
                                            {"exhaustive", "by running every input"},
                                            {"sampling", "by running chosen inputs"},
                                            {"climbing", "by a search for the largest error"},
                                            {"rewriting", "both sides simplify to the same"},
                                            {"solver", "by a SAT solver"},
                                            {"integer", "in linear integer arithmetic"},
                                            {"polynomial", "both sides are the same polynomial, case by case"},
                                            {"diagram", "by a binary decision diagram"},
                                            {"merging", "by proving parts of the two sides equal"},
                                            {"cases", "for one exponent, length or shift count at a time"}};
  for (size_t i = 0; i < COUNT(meanings); i++)
    if (string_equal(meanings[i][0], method))
      return meanings[i][1];
  return NULL;
}

static const char *describe_verdict(Arena *arena, const foible_verdict *verdict) {
  if (!verdict)
    return "none, for the error above";
  Text text = {.arena = arena};
  text_puts(&text, verdict->verdict);
  if (verdict->method)
    text_printf(&text, " [%s]", verdict->method);
  if (string_equal(verdict->verdict, "tested"))
    text_printf(&text, ": on %" PRIu64 " inputs; no proof: %s", verdict->inputs,
                verdict->reason ? verdict->reason : "none was found");
  else if (verdict->counterexample)
    text_printf(&text, ": at (%s) the host gives %s, and the device %s",
                strings_join(arena, strings_copy(arena, verdict->counterexample->args), ", "),
                verdict->counterexample->host, verdict->counterexample->device);
  else if (describe_method(verdict->method))
    text_printf(&text, ": %s", describe_method(verdict->method));
  if (verdict->worst)
    text_printf(&text, "; the largest error found is %" PRIu64 " ulp", verdict->worst_ulp);
  const char *given = check_spell_given(arena, verdict);
  if (given)
    text_printf(&text, "; given %s", given);
  if (verdict->caveat)
    text_printf(&text, "; %s", verdict->caveat);
  return text_string(&text);
}

/* All of a block but its title and verdicts. */
static Rows describe_case(const Inspection *inspection, const Case *each) {
  Arena *arena = inspection->job->arena;
  const Column sides[] = {describe_side(inspection, &each->check, PART_HOST),
                          describe_side(inspection, &each->check, PART_DEVICE)};
  Rows rows = {0};
  EACH (row, each->choice)
    PUSH(arena, rows, *row);
  add_effects(arena, sides, &rows);
  ROW(arena, rows, "folded", folding(each, &sides[PART_HOST]));
  ROW(arena, rows, "inlined", inlining(inspection, &each->check, &sides[PART_DEVICE]));
  add_meaning(arena, each, sides, &rows);
  return rows;
}

static void put_blocks(Inspection *inspection, Cases cases) {
  Arena *arena = inspection->job->arena;
  Rows *bodies = NEW_ARRAY(arena, Rows, cases.count);
  Strings keys = {0};
  EACH (each, cases) {
    Text key = {.arena = arena};
    text_printf(&key, "%s on %s", each->check.quirk->name, strings_join(arena, each->backends, ", "));
    inspect_columns(&key, "\n", bodies[keys.count] = describe_case(inspection, each));
    PUSH(arena, keys, text_string(&key));
  }
  for (size_t i = 0; i < cases.count; i++) {
    if (strings_contain((Strings){keys.items, i, 0}, keys.items[i]))
      continue;
    Cases alike = {0};
    for (size_t j = i; j < cases.count; j++)
      if (string_equal(keys.items[i], keys.items[j]))
        PUSH(arena, alike, cases.items[j]);
    EACH (each, alike)
      ROW(arena, bodies[i], each == alike.items ? "verdict" : "",
          arena_printf(arena, "%s%s%s", describe_verdict(arena, each->verdict), alike.count > 1 ? ", for " : "",
                       alike.count > 1 ? inspect_signature(each->check.quirk) : ""));
    const Quirk *quirk = alike.items->check.quirk;
    text_printf(&inspection->text, "%s%s%s%s on %s\n", i ? "\n" : "", quirk->name, alike.count > 1 ? "" : " ",
                alike.count > 1 ? "" : inspect_signature(quirk), strings_join(arena, alike.items->backends, ", "));
    inspect_columns(&inspection->text, "  ", bodies[i]);
  }
}

void inspect_why(Inspection *inspection) {
  Arena *arena = inspection->job->arena;
  Groups absent = {0};
  const Cases cases = find_cases(inspection, inspect_named(inspection), &absent);
  decide(inspection, cases);
  put_blocks(inspection, cases);
  text_puts(&inspection->text, cases.count && absent.keys.count ? "\n" : "");
  EACH (key, absent.keys) {
    const char *gap = strrchr(*key, '\n');
    text_printf(&inspection->text, "%.*s%s%s\n", (int)(gap - *key), *key,
                strings_join(arena, *(Strings *)table_get(&absent.lists, *key), ", "), gap + 1);
  }
}

#define PAGES "docs/diagnostics/"

/* A page as plain text: without its heading's mark, and with its examples indented rather than fenced. */
static void put_page(Text *text, const char *page) {
  bool fenced = false;
  for (size_t length = 0; *page; page += length + (page[length] == '\n')) {
    length = strcspn(page, "\n");
    const char *line = arena_copy(text->arena, page, length);
    const char *file = strstr(line, " file=");
    const char *status = fenced && string_starts(line, "$ ") ? strstr(line, " # exit ") : NULL;
    const bool is_fence = string_starts(line, "```");
    fenced ^= is_fence;
    if (is_fence && file)
      text_printf(text, "  %s:\n", file + strlen(" file="));
    else if (!is_fence)
      text_printf(text, "%s%.*s\n", fenced && length ? "    " : "", (int)(status ? (size_t)(status - line) : length),
                  line + (!fenced && *line == '#' ? strspn(line, "# ") : 0));
  }
}

void inspect_explain(Inspection *inspection) {
  Job *job = inspection->job;
  const char *name = inspection->options->name ? inspection->options->name : "";
  const EmbeddedFile *page = embedded_find(arena_printf(job->arena, PAGES "%s.md", name));
  const Quirks quirks = inspect_matches(inspection);
  if (quirks.count && (!page || quirks.items[0]->layer == LAYER_USER)) {
    inspect_why(inspection);
  } else if (page) {
    put_page(&inspection->text, page->content.data);
  } else if (!job->diags->errors) {
    Strings known = inspect_quirk_names(inspection->program, job->arena);
    for (const EmbeddedFile *file = embedded_files; file->path; file++)
      if (string_starts(file->path, PAGES))
        PUSH(job->arena, known,
             arena_copy(job->arena, file->path + strlen(PAGES), strlen(file->path) - strlen(PAGES ".md")));
    Diagnostic *error = diag_misuse(job->diags, "usage", NULL, "`%s` is neither a quirk nor a diagnostic's code", name);
    diag_suggest(job->diags, error, name, known);
    if (!error->help)
      error->help = "a quirk of your own needs its script, as in `foible explain NAME quirks.lua`";
  }
}
