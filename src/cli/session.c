/* What the commands share: a context made from the common flags, and the way that a report is saved and printed. */
#include "cli/cli.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_JOBS = 256, BAR_WIDTH = 24, LONGEST_TIMEOUT = 1000000 };

/* A signal handler can reach the context in no other way. */
static foible_context *_Atomic interruptible;

static void interrupt(int number) {
  (void)number;
  foible_cancel(interruptible); // NOLINT(bugprone-signal-handler): it only stores to an atomic flag
}

static bool is_terminal(FILE *stream) {
  const char *term = getenv("TERM");
  return isatty(fileno(stream)) && !(term && strcmp(term, "dumb") == 0);
}

bool cli_colors(const Arguments *arguments, FILE *stream) {
  if (arguments->color && strcmp(arguments->color, "auto") != 0)
    return strcmp(arguments->color, "always") == 0;
  const char *refused = getenv("NO_COLOR");
  return is_terminal(stream) && !(refused && *refused);
}

static void show_progress(void *user, size_t done, size_t total, const char *label) {
  (void)user;
  (void)fputs("\r\033[K", stderr);
  if (done >= total)
    return;
  const int filled = (int)(done * BAR_WIDTH / total);
  (void)fprintf(stderr, "[%.*s%*s] %zu/%zu ", filled, "========================", BAR_WIDTH - filled, "", done, total);
  for (int i = 0; label && label[i] && i < 40; i++)
    (void)fputc(label[i] >= ' ' && label[i] <= '~' ? label[i] : '?', stderr);
}

static const char *cache_folder(const Arguments *arguments, char *buffer, size_t size) {
  static const char *const homes[][2] = {
      {"FOIBLE_CACHE", ""}, {"XDG_CACHE_HOME", "/foible"}, {"HOME", "/.cache/foible"}};
  if (arguments->no_cache || arguments->cache)
    return arguments->no_cache ? NULL : arguments->cache;
  for (size_t i = 0; i < LENGTH(homes); i++) {
    const char *home = getenv(homes[i][0]);
    if (home && *home && (size_t)snprintf(buffer, size, "%s%s", home, homes[i][1]) < size)
      return buffer;
  }
  return NULL;
}

static int exit_code(const Arguments *arguments, foible_status status) {
  if (status == FOIBLE_NO_MEMORY)
    return cli_misuse(&(Arguments){.json = arguments->json}, "memory ran out");
  return status == FOIBLE_CANCELLED ? EXIT_INTERRUPTED : (int)status;
}

static bool read_options(const Arguments *arguments, char cache[PATH_MAX], foible_options *options) {
  *options = (foible_options){.version = FOIBLE_OPTIONS_VERSION,
                              .definitions = arguments->definitions.items,
                              .include_dirs = arguments->include_dirs.items,
                              .no_std = arguments->no_std,
                              .with_std = arguments->with_std,
                              .limits = arguments->limits.items,
                              .no_sandbox = arguments->no_sandbox,
                              .warnings_are_errors = arguments->werror,
                              .cache_dir = cache_folder(arguments, cache, PATH_MAX),
                              .progress = is_terminal(stderr) ? show_progress : NULL};
  uint64_t jobs = 0;
  char *end = NULL;
  options->timeout = arguments->timeout ? strtod(arguments->timeout, &end) : 0;
  if (end && (*end || !(options->timeout > 0 && options->timeout <= LONGEST_TIMEOUT)))
    return !cli_misuse(arguments, "--timeout takes a number of seconds above 0, not `%s`", arguments->timeout);
  for (size_t i = 0; i < arguments->definitions.count; i++) {
    const char *definition = arguments->definitions.items[i];
    if (!strchr(definition, '=') || definition[0] == '=')
      return !cli_misuse(arguments, "-D takes KEY=VALUE, not `%s`", definition);
  }
  const bool valid = cli_number(arguments, "-j", arguments->jobs, 1, MOST_JOBS, &jobs);
  options->jobs = (unsigned)jobs;
  return valid;
}

int cli_lower_cached(const Arguments *arguments, const foible_lower_options *lowering) {
  char cache[PATH_MAX];
  foible_options options;
  foible_report *report = NULL;
  if (!read_options(arguments, cache, &options))
    return FOIBLE_USAGE;
  return foible_lower_cached(&options, arguments->operands.items, lowering, &report)
             ? cli_finish(arguments, FOIBLE_OK, report)
             : -1;
}

int cli_open(const Arguments *arguments, size_t first_script, foible_context **context) {
  char cache[PATH_MAX];
  foible_options options;
  *context = NULL;
  if (!read_options(arguments, cache, &options))
    return FOIBLE_USAGE;
  (void)signal(SIGINT, SIG_IGN);
  foible_status status = foible_new(context, &options);
  interruptible = *context;
  sigaction(SIGINT, &(struct sigaction){.sa_handler = interrupt}, NULL);
  /* A script's own errors come with the report. */
  for (size_t i = first_script; i < arguments->operands.count && status < FOIBLE_NO_MEMORY; i++)
    status = foible_load_file(*context, arguments->operands.items[i]);
  if (status == FOIBLE_CANCELLED)
    foible_cancel(*context); /* so that the operation reports it */
  if (status != FOIBLE_NO_MEMORY)
    return 0;
  cli_close(*context);
  return exit_code(arguments, status);
}

void cli_interrupt(foible_context *context) { interruptible = context; }

void cli_close(foible_context *context) {
  interruptible = NULL;
  foible_free(context);
}

static bool print(foible_report *report, foible_rendering rendering, bool color, FILE *stream) {
  const char *text = foible_report_render(report, rendering, color);
  if (text)
    (void)fputs(text, stream);
  (void)fflush(stream);
  return text;
}

static bool to_standard_output(const Arguments *arguments) {
  return arguments->output && strcmp(arguments->output, "-") == 0;
}

static foible_status save_rendering(foible_report *report, foible_rendering rendering, const char *path,
                                    foible_status status) {
  const foible_status saved = path ? foible_report_save_rendering(report, rendering, path) : FOIBLE_OK;
  return saved == FOIBLE_OK ? status : saved;
}

static foible_status save_renderings(const Arguments *arguments, foible_report *report, foible_status status) {
  status = save_rendering(report, FOIBLE_RENDER_SARIF, arguments->sarif, status);
  return save_rendering(report, FOIBLE_RENDER_JUNIT, arguments->junit, status);
}

int cli_finish(const Arguments *arguments, foible_status status, foible_report *report) {
  if (!report)
    return exit_code(arguments, status);
  if (status == FOIBLE_CANCELLED && is_terminal(stderr))
    show_progress(NULL, 0, 0, NULL);
  const char *path = to_standard_output(arguments) ? NULL : arguments->output;
  size_t size = 0;
  const char *output = foible_report_output(report, &size);
  status = save_renderings(arguments, report, status); /* first, so that their failure leaves the output as it was */
  const bool made = status == FOIBLE_OK || (status == FOIBLE_FINDING && output);
  const foible_status saved =
      made && (path || arguments->depfile) ? foible_report_save(report, path, arguments->depfile) : FOIBLE_OK;
  status = saved ? save_renderings(arguments, report, saved) : status;
  const bool printed = arguments->json
                           ? print(report, FOIBLE_RENDER_JSON, false, stdout)
                           : print(report, FOIBLE_RENDER_DIAGNOSTICS, cli_colors(arguments, stderr), stderr) &&
                                 print(report, FOIBLE_RENDER_RESULTS, cli_colors(arguments, stdout), stdout);
  if (output && made && !saved && to_standard_output(arguments))
    (void)fwrite(output, 1, size, stdout);
  foible_report_free(report);
  return exit_code(arguments, printed ? status : FOIBLE_NO_MEMORY);
}

bool cli_target(const Arguments *arguments, foible_target *target) {
  if (arguments->backends.count != 1)
    return !cli_misuse(arguments, "`%s` needs one back end, given with -b", arguments->command->name);
  *target = (foible_target){arguments->backends.items[0], arguments->cpu, arguments->protocol};
  return true;
}

bool cli_output(const Arguments *arguments) {
  if (!arguments->output)
    return !cli_misuse(arguments, "`%s` needs an output file, given with -o", arguments->command->name);
  if (to_standard_output(arguments) && arguments->json)
    return !cli_misuse(arguments, "--json and `-o -` both need standard output");
  return true;
}

bool cli_format(const Arguments *arguments, foible_format *format) {
  static const char *const suffixes[] = {[FOIBLE_FORMAT_LL] = ".ll",   [FOIBLE_FORMAT_BC] = ".bc",
                                         [FOIBLE_FORMAT_PTX] = ".ptx", [FOIBLE_FORMAT_HSACO] = ".hsaco",
                                         [FOIBLE_FORMAT_SPV] = ".spv", [FOIBLE_FORMAT_OBJECT] = ".o"};
  if (!cli_output(arguments))
    return false;
  const char *suffix = to_standard_output(arguments) ? ".ll" : strrchr(arguments->output, '.');
  for (size_t i = 0; i < LENGTH(suffixes) && suffix; i++)
    if (strcmp(suffix, suffixes[i]) == 0) {
      *format = (foible_format)i;
      return true;
    }
  return !cli_misuse(arguments, "the suffix of `%s` is none of .ll .bc .ptx .hsaco .spv .o", arguments->output);
}
