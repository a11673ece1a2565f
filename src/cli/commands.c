/* The commands: each turns its arguments into the options of one operation. */
#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

/* The body of a command: loads the scripts among the operands, runs the operation and prints its report. */
#define RETURN_OPERATION(arguments, first_script, operation, options)                                                  \
  foible_context *context = NULL;                                                                                      \
  const int error = cli_open(arguments, first_script, &context);                                                       \
  if (error)                                                                                                           \
    return error;                                                                                                      \
  foible_report *report = NULL;                                                                                        \
  const foible_status status = operation(context, options, &report);                                                   \
  cli_close(context);                                                                                                  \
  return cli_finish(arguments, status, report)

static bool read_shard(const Arguments *arguments, foible_check_options *options) {
  if (!arguments->shard)
    return true;
  char *end = NULL;
  const unsigned long shard = strtoul(arguments->shard, &end, 10);
  const unsigned long count = *end == '/' ? strtoul(end + 1, &end, 10) : 0;
  options->shard = (unsigned)shard;
  options->shard_count = (unsigned)count;
  if (!*end && shard >= 1 && shard <= count && count <= UINT32_MAX)
    return true;
  return !cli_misuse(arguments, "--shard takes I/N with I from 1 to N, not `%s`", arguments->shard);
}

static int check(const Arguments *arguments) {
  foible_check_options options = {.version = FOIBLE_OPTIONS_VERSION,
                                  .backends = arguments->backends.items,
                                  .only = arguments->only.items,
                                  .against = arguments->against.items,
                                  .protocol = arguments->protocol,
                                  .cpu = arguments->cpu,
                                  .require_proved = arguments->require,
                                  .cross_check = arguments->cross_check,
                                  .emit_smt = arguments->emit_smt,
                                  .links = arguments->links.items};
  if (!read_shard(arguments, &options))
    return FOIBLE_USAGE;
  if (arguments->watch)
    return cli_watch(arguments, &options);
  RETURN_OPERATION(arguments, 0, foible_check, &options);
}

static int lower(const Arguments *arguments) {
  foible_lower_options options = {.version = FOIBLE_OPTIONS_VERSION,
                                  .only = arguments->only.items,
                                  .require_proved = arguments->require,
                                  .links = arguments->links.items,
                                  .llvm = arguments->llvm,
                                  .mailbox = arguments->mailbox};
  uint64_t first_site = 0;
  if (!cli_target(arguments, &options.target) || !cli_format(arguments, &options.format) ||
      !cli_number(arguments, "--first-site", arguments->first_site, 1, (1 << 24) - 1, &first_site))
    return FOIBLE_USAGE;
  options.first_site = (uint32_t)first_site;
  const int code = cli_lower_cached(arguments, &options);
  if (code >= 0)
    return code;
  RETURN_OPERATION(arguments, 0, foible_lower, &options);
}

static bool read_heap(const Arguments *arguments, uint64_t *bytes) {
  return cli_number(arguments, "--heap", arguments->heap, 1 << 10, 1 << 30, bytes);
}

static int apply(const Arguments *arguments) {
  if (!arguments->operands.count)
    return cli_misuse(arguments, "`apply` needs a module");
  foible_apply_options options = {.version = FOIBLE_OPTIONS_VERSION,
                                  .module = arguments->operands.items[0],
                                  .kernels = arguments->kernels.items,
                                  .each = arguments->each.items,
                                  .links = arguments->links.items,
                                  .bounded = arguments->bounded,
                                  .optimize = arguments->optimize,
                                  .reader = arguments->reader,
                                  .llvm = arguments->llvm,
                                  .mailbox = arguments->mailbox,
                                  .emulate = arguments->emulate,
                                  .require_proved = arguments->require};
  if (!cli_target(arguments, &options.target) || !cli_format(arguments, &options.format) ||
      !read_heap(arguments, &options.heap))
    return FOIBLE_USAGE;
  RETURN_OPERATION(arguments, 1, foible_apply, &options);
}

/* N, X,Y or X,Y,Z */
static bool read_extent(const Arguments *arguments, const char *flag, const char *text, uint64_t most,
                        uint64_t *extent) {
  char words[3][64] = {{0}};
  size_t count = 0;
  for (const char *at = text; at; count++) {
    const size_t length = strcspn(at, ",");
    if (count == LENGTH(words) || length >= sizeof words[0])
      return !cli_misuse(arguments, "%s takes N, X,Y or X,Y,Z, not `%s`", flag, text);
    memcpy(words[count], at, length);
    if (!cli_number(arguments, flag, words[count], 1, most, &extent[count]))
      return false;
    at = at[length] ? at + length + 1 : NULL;
  }
  return true;
}

static int run(const Arguments *arguments) {
  if (!arguments->operands.count)
    return cli_misuse(arguments, "`run` needs a module");
  if (arguments->kernels.count + arguments->each.count != 1)
    return cli_misuse(arguments, "`run` needs one kernel, given with --kernel or --each");
  if (!arguments->threads)
    return cli_misuse(arguments, "`run` needs a number of threads, given with --threads");
  foible_run_options options = {.version = FOIBLE_OPTIONS_VERSION,
                                .module = arguments->operands.items[0],
                                .kernel = arguments->kernels.count ? arguments->kernels.items[0] : NULL,
                                .each = arguments->each.count ? arguments->each.items[0] : NULL,
                                .links = arguments->links.items,
                                .args = arguments->args.items,
                                .simulate = arguments->simulate,
                                .llvm = arguments->llvm,
                                .mailbox = arguments->mailbox,
                                .emulate = arguments->emulate,
                                .device = arguments->device,
                                .require_proved = arguments->require};
  uint64_t group_size[LENGTH(options.group_size)] = {0};
  uint64_t repeat = 0;
  if (!cli_target(arguments, &options.target) || !read_heap(arguments, &options.heap) ||
      !read_extent(arguments, "--threads", arguments->threads, (uint64_t)1 << 40, options.threads) ||
      !read_extent(arguments, "--group-size", arguments->group_size, 4096, group_size) ||
      !cli_number(arguments, "--repeat", arguments->repeat, 1, 1000000, &repeat))
    return FOIBLE_USAGE;
  for (size_t d = 0; d < LENGTH(group_size); d++)
    options.group_size[d] = (uint32_t)group_size[d];
  options.repeat = (unsigned)repeat;
  RETURN_OPERATION(arguments, 1, foible_run, &options);
}

static int throws(const Arguments *arguments) {
  const foible_throws_options options = {FOIBLE_OPTIONS_VERSION, arguments->backends.items, arguments->protocol,
                                         arguments->only.items, arguments->cpu};
  RETURN_OPERATION(arguments, 0, foible_throws, &options);
}

static int diff(const Arguments *arguments) {
  if (arguments->operands.count != 2)
    return cli_misuse(arguments, "`diff` needs two scripts, the old and the new");
  Arguments old = *arguments;
  old.operands.count = 1;
  foible_context *before = NULL;
  foible_context *after = NULL;
  int code = cli_open(&old, 0, &before);
  if (code)
    return code;
  code = cli_open(arguments, 1, &after);
  if (!code) {
    const foible_diff_options options = {FOIBLE_OPTIONS_VERSION, arguments->backends.items, arguments->protocol,
                                         arguments->cpu};
    foible_report *report = NULL;
    const foible_status status = foible_diff(before, after, &options, &report);
    cli_close(after);
    code = cli_finish(arguments, status, report);
  }
  cli_close(before);
  return code;
}

static int export(const Arguments *arguments) {
  foible_export_options options = {.version = FOIBLE_OPTIONS_VERSION,
                                   .to = arguments->to,
                                   .target.protocol = arguments->protocol,
                                   .only = arguments->only.items,
                                   .manifest = arguments->manifest,
                                   .prefix = arguments->prefix,
                                   .require_proved = arguments->require};
  if (((arguments->backends.count || !arguments->manifest) && !cli_target(arguments, &options.target)) ||
      !cli_output(arguments))
    return FOIBLE_USAGE;
  RETURN_OPERATION(arguments, 0, foible_export, &options);
}

static int prove(const Arguments *arguments) {
  uint64_t unroll = 0;
  if (arguments->operands.count != 1)
    return cli_misuse(arguments, "`prove` needs one module");
  if (!cli_number(arguments, "--unroll", arguments->unroll, 1, 1 << 16, &unroll))
    return FOIBLE_USAGE;
  const foible_prove_options options = {.version = FOIBLE_OPTIONS_VERSION,
                                        .module = arguments->operands.items[0],
                                        .host = arguments->host,
                                        .device = arguments->device,
                                        .unroll = (unsigned)unroll,
                                        .require_proved = arguments->require,
                                        .cross_check = arguments->cross_check,
                                        .emit_smt = arguments->emit_smt};
  RETURN_OPERATION(arguments, 1, foible_prove, &options);
}

/* By --format, or else by the suffix of -o. False after reporting misuse. */
static bool read_matrix_format(const Arguments *arguments, foible_matrix_format *format) {
  static const char *const names[][2] = {[FOIBLE_MATRIX_TEXT] = {"text", ".txt"},
                                         [FOIBLE_MATRIX_MARKDOWN] = {"markdown", ".md"},
                                         [FOIBLE_MATRIX_HTML] = {"html", ".html"}};
  const char *path = arguments->output && strcmp(arguments->output, "-") != 0 ? arguments->output : NULL;
  const char *word = arguments->format ? arguments->format : path ? strrchr(path, '.') : "text";
  for (size_t i = FOIBLE_MATRIX_TEXT; i < LENGTH(names) && word; i++)
    if (strcmp(word, names[i][0]) == 0 || strcmp(word, names[i][1]) == 0 || strcmp(word, names[i][1] + 1) == 0) {
      *format = path || i != FOIBLE_MATRIX_TEXT ? (foible_matrix_format)i : FOIBLE_MATRIX_NONE;
      return path || !*format || !arguments->json ||
             !cli_misuse(arguments, "--json and --format both need standard output");
    }
  return !(arguments->format
               ? cli_misuse(arguments, "--format takes text, markdown or html, not `%s`; JSON is --json", word)
               : cli_misuse(arguments, "the suffix of `%s` is none of .txt .md .html; give --format", path));
}

static int matrix(const Arguments *arguments) {
  foible_matrix_options options = {.version = FOIBLE_OPTIONS_VERSION,
                                   .backends = arguments->backends.items,
                                   .only = arguments->only.items,
                                   .protocol = arguments->protocol,
                                   .cpu = arguments->cpu};
  if (!read_matrix_format(arguments, &options.format))
    return FOIBLE_USAGE;
  Arguments directed = *arguments;
  directed.output = arguments->output ? arguments->output : "-";
  RETURN_OPERATION(&directed, 0, foible_matrix, &options);
}

static int audit(const Arguments *arguments) {
  if (arguments->backends.count > 1)
    return cli_misuse(arguments, "`audit` takes one back end at most");
  const foible_audit_options options = {.version = FOIBLE_OPTIONS_VERSION,
                                        .files = arguments->operands.items,
                                        .tables = arguments->tables.items,
                                        .reach = arguments->reach.items,
                                        .types = arguments->types.items,
                                        .only = arguments->only.items,
                                        .backend = arguments->backends.count ? arguments->backends.items[0] : NULL,
                                        .require_proved = arguments->require,
                                        .links = arguments->links.items,
                                        .descend = arguments->descend,
                                        .baseline = arguments->baseline};
  RETURN_OPERATION(arguments, arguments->operands.count, foible_audit, &options);
}

static int emit(const Arguments *arguments) {
  if (arguments->operands.count != 2 || arguments->tables.count > 1)
    return cli_misuse(arguments, "`emit` needs a Julia file and a call, and takes one table at most");
  if (!cli_output(arguments))
    return FOIBLE_USAGE;
  const foible_emit_options options = {FOIBLE_OPTIONS_VERSION, arguments->operands.items[0],
                                       arguments->operands.items[1],
                                       arguments->tables.count ? arguments->tables.items[0] : NULL};
  RETURN_OPERATION(arguments, arguments->operands.count, foible_emit, &options);
}

const Command cli_commands[] = {
    {"check", "[SCRIPT...] [-b BACKEND]... [--against MODULE]... [--require proved] [--only NAME] [--shard I/N]",
     "Prove each quirk consistent with its host function, or show where it is not",
     "--backend --against --link --require --only --shard --watch --cross-check --emit-smt", check},
    {"lower", "[SCRIPT...] -b BACKEND -o OUT", "Compile quirks to .ll .bc .ptx .hsaco .spv or .o, as OUT's suffix says",
     "--backend --output --link --require --only --first-site --llvm --mailbox", lower},
    {"apply", "MODULE [SCRIPT...] -b BACKEND -o OUT [--kernel NAME]... [--each NAME]... [--link MODULE]...",
     "Put the quirks into a front end's module, and compile it for a device",
     "--backend --output --kernel --each --link --bounded --optimize --reader --require --llvm --mailbox --emulate "
     "--heap",
     apply},
    {"run", "MODULE [SCRIPT...] -b BACKEND (--kernel NAME | --each NAME) --threads N [--arg ARG]... [--simulate]",
     "Launch a kernel of a front end's module, and show its arrays and what it threw",
     "--backend --kernel --each --link --threads --group-size --arg --simulate --device --repeat --require --llvm "
     "--mailbox --emulate --heap",
     run},
    {"throws", "[SCRIPT...] [-b BACKEND]...", "List every throw site: type, reason, code, and what the back end keeps",
     "--backend --only", throws},
    {"diff", "OLD NEW [-b BACKEND]...", "Show the sites, codes, verdicts and coverage that a change of script changes",
     "--backend", diff},
    {"prove", "MODULE [--host src] [--device tgt] [--unroll N]",
     "Decide whether one function of an LLVM module is consistent with another",
     "--host --device --unroll --require --cross-check --emit-smt", prove},
    {"matrix", "[SCRIPT...] [-b BACKEND]... [--only NAME] [--format text|markdown|html] [-o OUT]",
     "Tabulate quirks by back ends: where each applies, and its verdict", "--backend --only --format --output", matrix},
    {"explain", "NAME|CODE [SCRIPT...] [-b BACKEND]", "Say why a quirk holds and is chosen, or what a diagnostic means",
     "--backend", cli_explain},
    {"init", "[DIR]", "Write a starter script and editor settings", "", cli_init},
    {"shell", "[SCRIPT...] [-b BACKEND]", "Define, check and explore quirks at a prompt", "--backend", cli_shell},
    {"export", "[SCRIPT...] --to julia|c-header -b BACKEND -o OUT",
     "Write a back end's quirks as Julia, or a C header that decodes their exceptions",
     "--to --backend --output --require --only --manifest --prefix", export},
    {"audit", "FILE.jl... [--table TABLE]... [--reach CALL]... [--type TYPE]... [-b BACKEND] [--only NAME]",
     "Check the overlays that Julia code defines; this runs that code",
     "--table --reach --type --backend --only --require --link --descend --baseline", audit},
    {"emit", "FILE.jl CALL -o OUT [--table TABLE]",
     "Compile a Julia function, with all that it calls, to a module for apply", "--output --table", emit},
    {0},
};
