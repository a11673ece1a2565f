/* Writes a report's files. All are staged before any is put in place, so a failure changes none of them. */
#include "api/core/report.h"

#include "base/file.h"

#include <sys/stat.h>

typedef struct {
  foible_report *report;
  const char *path, *depfile;
  Bytes content;
  const char *manifest;
  bool saved;
} Saving;

typedef struct {
  const char *path;
  Bytes content;
  StagedFile *staged;
} Output;

/* Spells a path as Make and Ninja read it. Make takes backslashes off a semicolon twice. Ninja has no spelling for one:
 * it finds no such file, and so runs the command again. */
static void put_path(Text *rule, const char *path) {
  for (size_t backslashes = 0; *path; path++) {
    for (size_t i = 0; i <= backslashes && strchr(" \t#:;", *path); i++)
      text_puts(rule, *path == ';' ? "\\\\\\" : "\\");
    backslashes = *path == '\\' ? backslashes + 1 : 0;
    text_puts(rule, *path == '$' ? "$" : "");
    text_add(rule, path, 1);
  }
}

/* The two have no escape for `=` in common. But Make takes a rule's paths for an assignment only where the first has
 * one, so a harmless one goes before that. */
static bool make_rule(foible_report *report, const char *target, Bytes *content) {
  Text rule = {.arena = &report->arena};
  put_path(&rule, target);
  text_puts(&rule, ":");
  if (report->dependencies.count && strchr(report->dependencies.items[0], '='))
    text_puts(&rule, " /dev/null");
  EACH (dependency, report->dependencies) {
    text_puts(&rule, " ");
    put_path(&rule, *dependency);
  }
  if (strpbrk(text_string(&rule), "\r\n")) {
    diag_misuse(&report->diags, "io", NULL, "a depfile cannot name a path that has a line break in it");
    return false;
  }
  text_puts(&rule, "\n");
  *content = text_bytes(&rule);
  return true;
}

static bool is_an_input(const foible_report *report, const char *path) {
  struct stat output;
  struct stat input;
  if (stat(path, &output) == 0 && S_ISREG(output.st_mode))
    EACH (dependency, report->dependencies)
      if (stat(*dependency, &input) == 0 && !string_equal(*dependency, report->results.rewrites) &&
          input.st_dev == output.st_dev && input.st_ino == output.st_ino)
        return true;
  return false;
}

static void save(void *data) {
  Saving *saving = data;
  foible_report *report = saving->report;
  Arena *arena = &report->arena;
  VEC(Output) outputs = {0};
  Bytes rule;
  if (saving->depfile && !make_rule(report, saving->path ? saving->path : saving->depfile, &rule))
    return;
  if (saving->path && saving->manifest)
    PUSH(arena, outputs, {arena_printf(arena, "%s.manifest.json", saving->path), bytes_of(saving->manifest), NULL});
  if (saving->depfile)
    PUSH(arena, outputs, {saving->depfile, rule, NULL});
  if (saving->path)
    PUSH(arena, outputs, {saving->path, saving->content, NULL});
  /* The main output is staged first, so that an error names it, and is put in place last. */
  for (int committing = 0; committing < 2; committing++)
    for (size_t i = 0; i < outputs.count; i++) {
      Output *output = &outputs.items[committing ? i : outputs.count - 1 - i];
      if (!committing && is_an_input(report, output->path)) {
        diag_misuse(&report->diags, "usage", output->path, "this would write over a script or other input");
        return;
      }
      const int error =
          committing ? file_commit(output->staged) : file_stage(arena, output->path, output->content, &output->staged);
      if (error) {
        diag_misuse(&report->diags, "io", output->path, "cannot write the file: %s", file_error(arena, error));
        return;
      }
    }
  saving->saved = true;
}

static foible_status try_to_save(Saving saving) {
  return !heap_try(&saving.report->heap, save, &saving) ? FOIBLE_NO_MEMORY : saving.saved ? FOIBLE_OK : FOIBLE_USAGE;
}

foible_status foible_report_save(foible_report *report, const char *path, const char *depfile) {
  if (!report || (path && !report->results.output.data))
    return FOIBLE_USAGE;
  return try_to_save((Saving){report, path, depfile, report->results.output, report->results.manifest, false});
}

foible_status foible_report_save_rendering(foible_report *report, foible_rendering rendering, const char *path) {
  if (!report || !path || (unsigned)rendering > FOIBLE_RENDER_JUNIT)
    return FOIBLE_USAGE;
  const char *text = foible_report_render(report, rendering, false);
  return text ? try_to_save((Saving){.report = report, .path = path, .content = bytes_of(text)}) : FOIBLE_NO_MEMORY;
}
