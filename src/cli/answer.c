/* `foible explain`, and the printing that it shares with the shell and with `check --watch`. */
#include "cli/cli.h"

#include <ctype.h>
#include <string.h>

bool cli_has_errors(const foible_report *report) {
  const foible_diagnostic *diagnostic = NULL;
  for (size_t i = 0; (diagnostic = foible_report_diagnostic(report, i)); i++)
    if (diagnostic->severity == FOIBLE_ERROR)
      return true;
  return false;
}

static const char *rendered(foible_report *report, foible_rendering rendering, bool color) {
  const char *text = foible_report_render(report, rendering, color);
  return text ? text : "";
}

void cli_print_diagnostics(const Arguments *arguments, foible_report *report) {
  (void)fflush(stdout);
  (void)fputs(rendered(report, FOIBLE_RENDER_DIAGNOSTICS, cli_colors(arguments, stderr)), stderr);
}

/* The colour of the word that starts a column at `at`, or NULL. */
static const char *style_at(const char *at, size_t *length) {
  static const char *const styles[][2] = {{"proved", "1;32"},  {"same", "1;32"},      {"folded", "1;32"},
                                          {"tested", "1;33"},  {"cut", "1;33"},       {"refuted", "1;31"},
                                          {"illegal", "1;31"}, {"different", "1;31"}, {"replaced", "1;36"}};
  for (size_t i = 0; i < LENGTH(styles); i++) {
    *length = strlen(styles[i][0]);
    if (strncmp(at, styles[i][0], *length) == 0 && !isalnum((unsigned char)at[*length]) && at[*length] != '_')
      return styles[i][1];
  }
  return NULL;
}

void cli_print_answer(const Arguments *arguments, foible_report *report, foible_topic topic) {
  const bool is_code = topic == FOIBLE_INSPECT_IR || topic == FOIBLE_INSPECT_ASM;
  const bool colors = !is_code && cli_colors(arguments, stdout);
  cli_print_diagnostics(arguments, report);
  const char *text = rendered(report, FOIBLE_RENDER_RESULTS, false);
  const char *printed = text;
  for (const char *at = text; colors && (at = strstr(at, "  ")); at++) {
    size_t length = 0;
    const char *style = style_at(at + 2, &length);
    if (style) {
      printf("%.*s\033[%sm%.*s\033[0m", (int)(at + 2 - printed), printed, style, (int)length, at + 2);
      printed = at + 2 + length;
    }
  }
  (void)fputs(printed, stdout);
  (void)fflush(stdout);
}

static bool is_same_list(const char *const *a, const char *const *b) {
  while (*a && *b && strcmp(*a, *b) == 0)
    a++, b++;
  return !*a && !*b;
}

/* Looks first where the last one was found, since two reports are mostly in one order. */
static bool was_reported(const foible_report *earlier, const foible_verdict *verdict, size_t *hint) {
  for (size_t pass = 0; pass < 2; pass++) {
    const foible_verdict *old = NULL;
    for (size_t i = pass ? 0 : *hint; (old = foible_report_verdict(earlier, i)); i++)
      if (strcmp(old->name, verdict->name) == 0 && strcmp(old->signature, verdict->signature) == 0 &&
          strcmp(old->verdict, verdict->verdict) == 0 && is_same_list(old->backends, verdict->backends)) {
        *hint = i;
        return true;
      }
  }
  return false;
}

/* A claim that two sides only throw is settled without the prover, and so without its cache. */
static bool was_decided_anew(const foible_verdict *verdict) {
  return verdict->method && !verdict->cached && strcmp(verdict->method, "throws") != 0;
}

static const char *next_line(const char *at) {
  at += strcspn(at, "\n");
  return at + (*at != '\0');
}

void cli_print_changes(const Arguments *arguments, foible_report *report, const foible_report *earlier) {
  cli_print_diagnostics(arguments, report);
  /* Each verdict is a line, and the indented lines after it. */
  const char *at = rendered(report, FOIBLE_RENDER_RESULTS, cli_colors(arguments, stdout));
  const foible_verdict *verdict = NULL;
  size_t count = 0;
  size_t shown = 0;
  for (size_t hint = 0; (verdict = foible_report_verdict(report, count)); count++) {
    const char *end = next_line(at);
    while (*end == ' ')
      end = next_line(end);
    const bool shows = was_decided_anew(verdict) || !was_reported(earlier, verdict, &hint);
    (void)fwrite(at, 1, shows ? (size_t)(end - at) : 0, stdout);
    shown += shows;
    at = end;
  }
  (void)fputs(at, stdout);
  if (earlier && count)
    printf("%zu checked again, %zu unchanged\n", shown, count - shown);
  (void)fflush(stdout);
}

int cli_explain(const Arguments *arguments) {
  if (!arguments->operands.count || arguments->backends.count > 1)
    return cli_misuse(arguments, arguments->operands.count ? "`explain` takes one back end, or none for all"
                                                           : "`explain` needs a quirk's name or a diagnostic's code");
  const foible_inspect_options options = {
      .version = FOIBLE_OPTIONS_VERSION,
      .topic = FOIBLE_INSPECT_EXPLAIN,
      .target = {arguments->backends.count ? arguments->backends.items[0] : NULL, arguments->cpu, arguments->protocol},
      .name = arguments->operands.items[0]};
  foible_context *context = NULL;
  const int error = cli_open(arguments, 1, &context);
  if (error)
    return error;
  foible_report *report = NULL;
  const foible_status status = foible_inspect(context, &options, &report);
  cli_close(context);
  if (arguments->json || cli_report_flag(arguments) || status > FOIBLE_USAGE)
    return cli_finish(arguments, status, report);
  cli_print_answer(arguments, report, options.topic);
  foible_report_free(report);
  return (int)status;
}
