/* Reads the command line. Flags may stand anywhere, as `--flag value`, `--flag=value`, `-f value` or `-fvalue`. */
#include "cli/cli.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define AT(member) offsetof(Arguments, member)

// clang-format off
const Flag cli_flags[] = {
  {"--backend",  "-b", FLAG_LIST,   AT(backends),     "BACKEND",   "the back end to work for", false},
  {"--output",   "-o", FLAG_VALUE,  AT(output),       "OUT",       "the file to write; - is standard output", false},
  {"--format",   NULL, FLAG_VALUE,  AT(format),       "FORMAT",    "text, markdown or html (default: by OUT's suffix, or text)", false},
  {"--only",     NULL, FLAG_LIST,   AT(only),         "NAME",      "only the quirks of this name or * pattern", false},
  {"--against",  NULL, FLAG_LIST,   AT(against),      "MODULE",    "find the quirks that are stale or dead in this module", false},
  {"--require",  NULL, FLAG_VALUE,  AT(require),      "proved",    "make a claim that is only tested an error", false},
  {"--shard",    NULL, FLAG_VALUE,  AT(shard),        "I/N",       "check only part I, from 1, of N", false},
  {"--first-site", NULL, FLAG_VALUE, AT(first_site),  "N",         "number the throw sites from N, to link with other outputs", false},
  {"--llvm",     NULL, FLAG_VALUE,  AT(llvm),         "N",         "write IR that LLVM N reads, from 14 up; nvvm is NVIDIA's libNVVM", false},
  {"--mailbox",  NULL, FLAG_VALUE,  AT(mailbox),      "WHERE",     "global, or argument: a last parameter of each kernel", false},
  {"--emulate",  NULL, FLAG_VALUE,  AT(emulate),      "f64",       "compute it in software where the back end lacks it", false},
  {"--heap",     NULL, FLAG_VALUE,  AT(heap),         "BYTES",     "the size of the device's heap, if the module allocates (default: 8 MiB)", false},
  {"--kernel",   NULL, FLAG_LIST,   AT(kernels),      "NAME",      "make a kernel of this function", false},
  {"--each",     NULL, FLAG_LIST,   AT(each),         "NAME",      "the same, passing the thread's index as its first parameter", false},
  {"--link",     NULL, FLAG_LIST,   AT(links),        "MODULE",    "take the functions that are only declared from this one, such as libdevice", false},
  {"--bounded",  NULL, FLAG_SWITCH, AT(bounded),      NULL,        "give --each kernels a last u64 parameter: how many threads work", false},
  {"--optimize", NULL, FLAG_SWITCH, AT(optimize),     NULL,        "optimise .ll and .bc output too", false},
  {"--watch",    NULL, FLAG_SWITCH, AT(watch),        NULL,        "check again whenever a script is saved", false},
  {"--reader",   NULL, FLAG_SWITCH, AT(reader),       NULL,        "add a kernel that hands the exception to the host, as OpenCL needs", false},
  {"--threads",  NULL, FLAG_VALUE,  AT(threads),      "N",         "launch this many threads; X,Y,Z for more dimensions", false},
  {"--group-size", NULL, FLAG_VALUE, AT(group_size),  "N",         "the threads of one group (default: up to 256 that divide the launch)", false},
  {"--arg",      NULL, FLAG_LIST,   AT(args),         "ARG",       "the next argument: i32=5, f32[]=1,2.5,3, f32[8], f32[]=@FILE, {i32=5,f32=1} or shared:f32[8]", false},
  {"--simulate", NULL, FLAG_SWITCH, AT(simulate),     NULL,        "run the back end's code on the CPU", false},
  {"--repeat",   NULL, FLAG_VALUE,  AT(repeat),       "N",         "launch N times, and time each", false},
  {"--manifest", NULL, FLAG_VALUE,  AT(manifest),     "FILE",      "make the header for the output that has this manifest", false},
  {"--prefix",   NULL, FLAG_VALUE,  AT(prefix),       "NAME",      "start the header's names with this (default: quirks)", false},
  {"--host",     NULL, FLAG_VALUE,  AT(host),         "NAME",      "the reference function (default: src)", false},
  {"--device",   NULL, FLAG_VALUE,  AT(device),       "NAME",      "prove: the replacement (default: tgt); run: a device's number or name", false},
  {"--cross-check", NULL, FLAG_SWITCH, AT(cross_check), NULL,      "also run each proof method alone; a disagreement is an error", false},
  {"--emit-smt", NULL, FLAG_VALUE,  AT(emit_smt),     "DIR",       "write each claim there, as a .smt2 file for another solver", false},
  {"--unroll",   NULL, FLAG_VALUE,  AT(unroll),       "N",         "the loop bound for the proof", false},
  {"--to",       NULL, FLAG_VALUE,  AT(to),           "FORMAT",    "julia or c-header", false},
  {"--table",    NULL, FLAG_LIST,   AT(tables),       "TABLE",     "use this method table, such as CUDA.method_table", false},
  {"--reach",    NULL, FLAG_LIST,   AT(reach),        "CALL",      "find the uncovered throw helpers of a call, such as 'sqrt(::Float32)'", false},
  {"--type",     NULL, FLAG_LIST,   AT(types),        "TYPE",      "also try generic methods at this Julia type", false},
  {"--descend",  NULL, FLAG_VALUE,  AT(descend),      "CALL",      "show the calls under a Julia expression, and the overlays that cost a fold", false},
  {"--baseline", NULL, FLAG_VALUE,  AT(baseline),     "FILE",      "accept the findings that this earlier --json report has", false},
  {"--json",     NULL, FLAG_SWITCH, AT(json),         NULL,        "print the report as one JSON object", true},
  {"--define",   "-D", FLAG_LIST,   AT(definitions),  "KEY=VALUE", "set a version for `when`, or a value for q.definitions", true},
  {"--include",  "-I", FLAG_LIST,   AT(include_dirs), "DIR",       "let scripts require modules from this folder", true},
  {"--cpu",      NULL, FLAG_VALUE,  AT(cpu),          "CPU",       "compile for this processor, such as sm_80 or gfx1100", true},
  {"--protocol", NULL, FLAG_VALUE,  AT(protocol),     "NAME",      "report exceptions by this protocol", true},
  {"--with-std", NULL, FLAG_SWITCH, AT(with_std),     NULL,        "work on the shipped quirks as well as the scripts'", true},
  {"--no-std",   NULL, FLAG_SWITCH, AT(no_std),       NULL,        "leave out the shipped quirks", true},
  {"--limit",    NULL, FLAG_LIST,   AT(limits),       "NAME=N",    "set a limit of the sandbox, such as memory=1G", true},
  {"--no-sandbox", NULL, FLAG_SWITCH, AT(no_sandbox), NULL,        "trust the scripts with files, processes and no limits", true},
  {"--timeout",  NULL, FLAG_VALUE,  AT(timeout),      "SECONDS",   "the time that each claim, or each launch, may take", true},
  {"--cache",    NULL, FLAG_VALUE,  AT(cache),        "DIR",       "keep verdicts here (default: ~/.cache/foible)", true},
  {"--no-cache", NULL, FLAG_SWITCH, AT(no_cache),     NULL,        "neither read nor write the cache", true},
  {"--jobs",     "-j", FLAG_VALUE,  AT(jobs),         "N",         "use this many processors (default: all)", true},
  {"--depfile",  NULL, FLAG_VALUE,  AT(depfile),      "FILE",      "write the files that were read, as a Make rule", true},
  {"--sarif",    NULL, FLAG_VALUE,  AT(sarif),        "FILE",      "also write the diagnostics as SARIF", true},
  {"--junit",    NULL, FLAG_VALUE,  AT(junit),        "FILE",      "also write the verdicts and errors as JUnit XML", true},
  {"-Werror",    NULL, FLAG_SWITCH, AT(werror),       NULL,        "make warnings errors", true},
  {"--color",    NULL, FLAG_VALUE,  AT(color),        "WHEN",      "always (also a bare --color), never or auto", true},
  {"--help",     "-h", FLAG_SWITCH, AT(help),         NULL,        "print this help", true},
  {"--generate", NULL, FLAG_VALUE,  AT(generate),     "KIND",      "print the man page, or completions for bash, zsh or fish", true},
  {"--version",  NULL, FLAG_SWITCH, AT(version),      NULL,        "print the version", true},
  {0},
};
// clang-format on

bool cli_takes(const Command *command, const Flag *flag) {
  const size_t length = strlen(flag->name);
  for (const char *at = strstr(command->flags, flag->name); at; at = strstr(at + 1, flag->name))
    if (at[length] == ' ' || !at[length])
      return true;
  return flag->common;
}

const char *cli_report_flag(const Arguments *arguments) {
  return arguments->depfile ? "--depfile" : arguments->sarif ? "--sarif" : arguments->junit ? "--junit" : NULL;
}

static bool add_word(Words *words, const char *word) {
  const char **items = (const char **)realloc((void *)words->items, (words->count + 2) * sizeof *items);
  if (!items)
    return false;
  items[words->count++] = word;
  items[words->count] = NULL;
  words->items = items;
  return true;
}

/* Sets `*attached` to the value that is part of the word, if there is one. */
static const Flag *find_flag(const char *word, const char **attached) {
  for (const Flag *flag = cli_flags; flag->name; flag++) {
    const size_t length = strlen(flag->name);
    if (strncmp(word, flag->name, length) == 0 && (!word[length] || word[length] == '=')) {
      *attached = word[length] ? word + length + 1 : NULL;
      return flag;
    }
    if (flag->alias && strncmp(word, flag->alias, 2) == 0 && (!word[2] || flag->kind != FLAG_SWITCH)) {
      *attached = word[2] ? word + 2 : NULL;
      return flag;
    }
  }
  return NULL;
}

static bool is_color_choice(const char *word) {
  return word && (strcmp(word, "always") == 0 || strcmp(word, "never") == 0 || strcmp(word, "auto") == 0);
}

/* Reads the flag at `**next`, and moves past its value. */
static int read_flag(Arguments *arguments, char ***next, bool *given) {
  const char *word = *(*next)++;
  const char *value = NULL;
  const Flag *flag = find_flag(word, &value);
  if (!flag)
    return cli_misuse(arguments, "there is no flag `%s`", word);
  given[flag - cli_flags] = true;
  char *member = (char *)arguments + flag->offset;
  if (flag->kind == FLAG_SWITCH) {
    *(bool *)member = true;
    return value ? cli_misuse(arguments, "%s takes no value", flag->name) : 0;
  }
  const bool is_color = flag->offset == AT(color);
  if (!value)
    value = is_color && !is_color_choice(**next) ? "always" : **next ? *(*next)++ : NULL;
  if (!value || !*value || (is_color && !is_color_choice(value)))
    return cli_misuse(arguments, "%s needs a value: %s", word, is_color ? flag->help : flag->value);
  if (flag->kind == FLAG_LIST)
    return add_word((Words *)member, value) ? 0 : FOIBLE_USAGE;
  *(const char **)member = value;
  return 0;
}

static int read_operand(const Command *commands, Arguments *arguments, const char *word) {
  if (arguments->command)
    return add_word(&arguments->operands, word) ? 0 : FOIBLE_USAGE;
  if (strcmp(word, "help") == 0) {
    arguments->help = true;
    return 0;
  }
  for (const Command *command = commands; command->name; command++)
    if (strcmp(command->name, word) == 0)
      arguments->command = command;
  return arguments->command ? 0 : cli_misuse(arguments, "there is no command `%s`", word);
}

/* Gives the last name of the path, or NULL if its folder is missing. */
static const char *find_folder(const char *path, struct stat *status) {
  const char *slash = strrchr(path, '/');
  const char *name = slash ? slash + 1 : path;
  char folder[PATH_MAX];
  (void)snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
  return stat(folder, status) == 0 ? name : NULL;
}

/* The file need not exist yet. One such as /dev/null can take any number of outputs. */
static bool is_one_file(const char *a, const char *b) {
  struct stat first;
  struct stat second;
  if (stat(a, &first) == 0 && !S_ISREG(first.st_mode))
    return false;
  a = find_folder(a, &first);
  b = find_folder(b, &second);
  return a && b && strcmp(a, b) == 0 && first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static int check_outputs(const Arguments *arguments) {
  static const char *const flags[] = {"-o", "the manifest of -o", "--depfile", "--sarif", "--junit"};
  const char *output = arguments->output && strcmp(arguments->output, "-") != 0 ? arguments->output : NULL;
  char manifest[PATH_MAX];
  (void)snprintf(manifest, sizeof manifest, "%s.manifest.json", output ? output : "");
  const char *const paths[] = {output, output ? manifest : NULL, arguments->depfile, arguments->sarif,
                               arguments->junit};
  for (size_t i = 0; i < LENGTH(paths); i++) {
    if (paths[i] && strcmp(paths[i], "-") == 0)
      return cli_misuse(arguments, "%s needs a file; only -o takes `-` for standard output", flags[i]);
    for (size_t j = 0; j < i; j++)
      if (paths[i] && paths[j] && is_one_file(paths[i], paths[j]))
        return cli_misuse(arguments, "%s and %s would both write `%s`", flags[j], flags[i], paths[i]);
  }
  return 0;
}

int cli_parse(const Command *commands, int argc, char **argv, Arguments *arguments) {
  *arguments = (Arguments){0};
  for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) /* so that an earlier mistake is reported as JSON too */
    arguments->json |= strcmp(argv[i], "--json") == 0;
  bool given[LENGTH(cli_flags)] = {0};
  bool flags_ended = false;
  int error = 0;
  for (char **next = argv + (argc > 0); *next && !error;) {
    const char *word = *next;
    if (flags_ended || word[0] != '-' || !word[1])
      error = read_operand(commands, arguments, *next++);
    else if (strcmp(word, "--") == 0)
      flags_ended = *next++;
    else
      error = read_flag(arguments, &next, given);
  }
  for (const Flag *flag = cli_flags; flag->name && arguments->command && !error; flag++)
    if (given[flag - cli_flags] && !cli_takes(arguments->command, flag))
      error = cli_misuse(arguments, "`%s` does not take %s", arguments->command->name,
                         flag->alias ? flag->alias : flag->name);
  if (!error && arguments->require && strcmp(arguments->require, "proved") != 0)
    error = cli_misuse(arguments, "--require takes `proved`, not `%s`", arguments->require);
  return error ? error : check_outputs(arguments);
}

void cli_release(Arguments *arguments) {
  free((void *)arguments->operands.items);
  for (const Flag *flag = cli_flags; flag->name; flag++)
    if (flag->kind == FLAG_LIST)
      free((void *)((Words *)((char *)arguments + flag->offset))->items);
}
