/* conformance SCRIPT SAMPLES PATTERN -b BACKEND [--simulate]
 *
 * Takes the library's quirks that are in force on the back end and whose names match. SCRIPT has the references that
 * are written out. Writes its kernels in the current folder. Prints a line for each quirk: an outcome, its name, its
 * signature and the details, between tabs. tests/cli/conformance_test.lua decides what those lines must be. */
#include "conformance.h"

#include "api/core/context.h"
#include "api/core/report.h"
#include "base/file.h"
#include "base/json_value.h"
#include "check/needs.h"
#include "check/plan.h"
#include "script/script.h"
#include "llvm/module.h"

#include <stdio.h>
#include <stdlib.h>

/* A driver takes a second to start, and more than twice as long for a kernel of twice the size. */
enum { BATCH = 64 };

typedef struct {
  Bench bench;
  foible_context *context;
  unsigned samples;
  const char *pattern, *backend;
  bool simulate;
} Session;

static void print_line(const char *outcome, const Quirk *quirk, const char *details) {
  printf("%s\t%s\t%s\t%s\n", outcome, quirk->name, quirk->signature ? quirk->signature->text : "(...) -> never",
         details);
}

/* The mailbox holds one exception, so each row that throws has a launch of its own, beside rows that return. */
static Rows lay_out(Arena *arena, const Subject *subjects, size_t count) {
  Rows throwing = {0}, returning = {0}, rows = {0};
  for (uint32_t number = 1; number <= count; number++) {
    EACH (row, subjects[number - 1].throwing) {
      row->subject = number;
      PUSH(arena, throwing, *row);
    }
    EACH (row, subjects[number - 1].returning) {
      row->subject = number;
      PUSH(arena, returning, *row);
    }
  }
  size_t placed = 0;
  for (size_t launch = 0; launch < throwing.count || placed < returning.count; launch++)
    for (size_t thread = 0; thread < THREADS; thread++) {
      Row row = {0};
      if (launch < throwing.count && thread == launch % THREADS)
        row = throwing.items[launch];
      else if (placed < returning.count)
        row = returning.items[placed++];
      PUSH(arena, rows, row);
    }
  return rows;
}

static foible_report *launch(const Session *session, Arena *arena, const char *kernel, Rows rows) {
  if (file_write(arena, "kernel.ll", bytes_of(kernel)) ||
      file_write(arena, "rows", (Bytes){(const char *)rows.items, rows.count * sizeof(Row)})) {
    perror("conformance");
    exit(2);
  }
  const foible_run_options options = {
      .version = FOIBLE_OPTIONS_VERSION,
      .module = "kernel.ll",
      .target = {.backend = session->backend},
      .each = "k",
      .args = (const char *const[]){"u64[]=@rows", arena_printf(arena, "u64[%d]", THREADS), NULL},
      .threads = {THREADS},
      .simulate = session->simulate,
      .emulate = strstr(kernel, "double") ? "f64" : NULL,
      .repeat = (unsigned)(rows.count / THREADS),
      .seconds = 300};
  foible_report *report = NULL;
  foible_run(session->context, &options, &report);
  return report;
}

static const char *first_error(Arena *arena, const foible_report *report) {
  const foible_diagnostic *diagnostic;
  for (size_t i = 0; (diagnostic = foible_report_diagnostic(report, i)); i++)
    if (diagnostic->severity == FOIBLE_ERROR)
      return arena_printf(arena, "%s: %s", diagnostic->code, diagnostic->message);
  return NULL;
}

/* For each row, the type that was reported for its thread in its launch, or NULL. */
static const char **reported_types(Arena *arena, const foible_report *report, size_t rows) {
  const char **types = NEW_ARRAY(arena, const char *, rows);
  const JsonValue *launches = NULL;
  EACH (member, report->results.members)
    if (string_equal(member->key, "launches"))
      launches = json_value_parse(arena, bytes_of(member->json));
  size_t first = 0;
  for (const JsonValue *each = launches ? launches->first : NULL; each; each = each->next, first += THREADS) {
    const JsonValue *thrown = json_value_member(each, "exception", JSON_VALUE_OBJECT);
    const int64_t thread = json_value_count(thrown, "thread", THREADS - 1, -1);
    if (thread >= 0)
      types[first + (size_t)thread] = json_value_string(arena, thrown, "type");
  }
  return types;
}

/* Otherwise the back end's own instruction, or another quirk, would pass for this one. */
static bool was_applied(const foible_report *report, const Quirk *quirk) {
  const foible_verdict *verdict;
  for (size_t i = 0; (verdict = foible_report_verdict(report, i)); i++)
    if (string_equal(verdict->name, quirk->name) &&
        (!quirk->signature || string_equal(verdict->signature, quirk->signature->text)))
      return true;
  return false;
}

static void judge_batch(Arena *arena, const Subject *subjects, size_t count, Rows rows, const foible_report *report) {
  const char **types = reported_types(arena, report, rows.count);
  const Row *after = arena_copy(arena, foible_report_buffer(report, 0)->data, rows.count * sizeof(Row));
  for (uint32_t number = 1; number <= count; number++) {
    const Subject *subject = &subjects[number - 1];
    const char *first = NULL;
    size_t wrong = 0;
    for (size_t i = 0; i < rows.count; i++) {
      if (rows.items[i].subject != number)
        continue;
      const char *why = reference_judge(arena, subject, &rows.items[i], &after[i], types[i]);
      wrong += why != NULL;
      first = first ? first : why;
    }
    if (!was_applied(report, subject->quirk))
      print_line("error", subject->quirk, "the kernel does not reach it");
    else if (wrong)
      print_line("differs", subject->quirk, arena_printf(arena, "on %zu inputs; %s", wrong, first));
    else
      print_line("agrees", subject->quirk,
                 arena_printf(arena, "%zu returned, %zu threw", subject->returning.count, subject->throwing.count));
  }
}

/* A kernel that cannot be run is halved, until the quirk at fault is alone. */
static void run_batch(const Session *session, const Subject *subjects, size_t count) {
  Arena arena = arena_make(session->bench.job->arena->heap);
  const Rows rows = lay_out(&arena, subjects, count);
  foible_report *report = launch(session, &arena, kernel_build(&session->bench, subjects, count), rows);
  const char *error = first_error(&arena, report);
  if (!error) {
    judge_batch(&arena, subjects, count, rows, report);
  } else if (count == 1) {
    print_line("error", subjects->quirk, error);
  } else {
    run_batch(session, subjects, count / 2);
    run_batch(session, subjects + count / 2, count - count / 2);
  }
  foible_report_free(report);
  arena_free(&arena);
}

static void run_all(const Session *session, Checks checks) {
  const Bench *bench = &session->bench;
  Subject *batch = NEW_ARRAY(bench->job->arena, Subject, BATCH);
  size_t count = 0;
  EACH (check, checks) {
    const Quirk *quirk = check->quirk;
    if (quirk->layer != LAYER_LIBRARY || !string_matches(quirk->name, session->pattern))
      continue;
    if (needs_linking(bench->job, bench->program, bench->selection, quirk))
      print_line("vendor", quirk, "it calls the vendor's library");
    else if (quirk->part && string_starts(quirk->part->files.items[0], "quirks/heap/"))
      print_line("heap", quirk, "it means something only beside other calls");
    else if (!reference_prepare(bench, quirk, session->samples, &batch[count]))
      print_line("unknown", quirk, "it has no reference that can be run");
    else if (!batch[count].returning.count && !batch[count].throwing.count)
      print_line("error", quirk, "no input is left");
    else
      count++;
    if (count == BATCH) {
      run_batch(session, batch, count);
      count = 0;
    }
  }
  if (count)
    run_batch(session, batch, count);
}

static void work(void *data) {
  Session *session = data;
  Arena *arena = &session->context->arena;
  const Program *program = session->context->program;
  Job job = {.arena = arena, .diags = &session->context->diags};
  script_load_parts(program, NULL, job.diags);
  const Selections selections = plan_backends(&job, program, (const char *const[]){session->backend, "host", NULL});
  if (job.diags->errors)
    return;
  Quirks quirks = {0};
  EACH (quirk, program->quirks)
    if ((*quirk)->layer == LAYER_LIBRARY)
      PUSH(arena, quirks, *quirk);
  session->bench =
      (Bench){&job, program, selections.items[0], selections.items[selections.count - 1], module_context(&job)};
  run_all(session, plan_checks(&job, program, quirks, (Selections){selections.items, 1, 0}, true));
  session->bench.job = NULL;
}

int main(int count, char **words) {
  if (count < 6) {
    fputs("usage: conformance SCRIPT SAMPLES PATTERN -b BACKEND [--simulate]\n", stderr);
    return 2;
  }
  Session session = {.samples = (unsigned)strtoul(words[2], NULL, 10),
                     .pattern = words[3],
                     .backend = words[5],
                     .simulate = count > 6};
  setvbuf(stdout, NULL, _IOLBF, 0);
  const foible_options options = {.version = FOIBLE_OPTIONS_VERSION, .jobs = 1};
  if (foible_new(&session.context, &options) != FOIBLE_OK)
    return 2;
  bool failed =
      foible_load_file(session.context, words[1]) != FOIBLE_OK || !context_try(session.context, work, &session);
  EACH (diagnostic, session.context->diags.list)
    fprintf(stderr, "%s: %s\n", (*diagnostic)->code, (*diagnostic)->message);
  failed |= session.context->diags.errors > 0;
  foible_free(session.context);
  return failed;
}
