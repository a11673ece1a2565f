/* The shell's `:` commands. Most are a topic of foible_inspect. */
#include "cli/shell/shell.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

static void replace_string(char **string, const char *value) {
  char *copy = value ? cli_need(strdup(value)) : NULL;
  free(*string);
  *string = copy;
}

static foible_inspect_options question(const Shell *shell, foible_topic topic, Words operands) {
  struct winsize window = {0};
  (void)ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
  return (foible_inspect_options){.version = FOIBLE_OPTIONS_VERSION,
                                  .topic = topic,
                                  .target = {shell->backend, shell->arguments->cpu, shell->arguments->protocol},
                                  .name = operands.count ? operands.items[0] : NULL,
                                  .args = operands.count ? operands.items + 1 : NULL,
                                  .columns = window.ws_col};
}

/* Prints the answer and, if `path` is not NULL, writes its output there. False if that failed, or there is none. */
static bool answer(Shell *shell, const foible_inspect_options *options, const char *path) {
  foible_report *report = NULL;
  foible_status status = foible_inspect(shell->context, options, &report);
  if (path && status == FOIBLE_OK)
    status = foible_report_save(report, path, NULL);
  if (report && status != FOIBLE_CANCELLED)
    cli_print_answer(shell->arguments, report, options->topic);
  if (path && status == FOIBLE_OK)
    printf("wrote %s\n", path);
  const char *text =
      path || status > FOIBLE_FINDING ? NULL : foible_report_render(report, FOIBLE_RENDER_RESULTS, false);
  const bool answered = status == FOIBLE_OK || (text && *text);
  foible_report_free(report);
  shell_note(shell, status);
  return answered;
}

static void inspect(Shell *shell, const ShellCommand *command, Words operands) {
  const foible_inspect_options options = question(shell, command->topic, operands);
  answer(shell, &options, NULL);
}

static void plot(Shell *shell, const ShellCommand *command, Words operands) {
  const char *last = operands.items[operands.count - 1];
  const char *suffix = strrchr(last, '.');
  foible_inspect_options options = question(shell, command->topic, operands);
  options.svg = operands.count > 1 && suffix && strcmp(suffix, ".svg") == 0;
  operands.items[operands.count - 1] = options.svg ? NULL : last;
  answer(shell, &options, options.svg ? last : NULL);
  operands.items[operands.count - 1] = last;
}

/* With `changes`, only the verdicts that are new since the last check are listed. */
static void check_all(Shell *shell, const char *const *only, bool changes) {
  const char *const backends[] = {shell->backend, NULL};
  const foible_check_options options = {.version = FOIBLE_OPTIONS_VERSION, .backends = backends, .only = only};
  foible_report *report = NULL;
  const foible_status status = foible_check(shell->context, &options, &report);
  if (only || status > FOIBLE_FINDING) {
    shell_show(shell, status, report);
    return;
  }
  cli_print_changes(shell->arguments, report, changes ? shell->checked : NULL);
  foible_report_free(shell->checked);
  shell->checked = report;
  shell_note(shell, status);
}

static void check(Shell *shell, const ShellCommand *command, Words operands) {
  (void)command;
  if (!operands.count && cli_has_errors(shell->loaded))
    cli_print_diagnostics(shell->arguments, shell->loaded);
  check_all(shell, operands.items, false);
}

static bool is_same_file(const char *a, const char *b) {
  struct stat first;
  struct stat second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

/* Also :reload, which adds no file. */
static void load(Shell *shell, const ShellCommand *command, Words operands) {
  (void)command;
  const size_t loaded = shell->files.count;
  for (size_t i = 0; i < operands.count; i++) {
    bool known = false;
    for (size_t j = 0; j < shell->files.count; j++)
      known |= is_same_file(shell->files.items[j], operands.items[i]);
    if (!known)
      words_push(&shell->files, operands.items[i], strlen(operands.items[i]));
  }
  if (!shell_rebuild(shell)) {
    words_truncate(&shell->files, loaded);
    puts("nothing was changed");
  } else if (shell->files.count) {
    check_all(shell, NULL, true);
  } else {
    puts("no file is loaded");
  }
}

static void reset(Shell *shell, const ShellCommand *command, Words operands) {
  (void)command, (void)operands;
  const size_t count = shell->entry_count;
  shell->entry_count = 0;
  const bool rebuilt = shell_rebuild(shell);
  shell->entry_count = count;
  if (rebuilt)
    shell_forget_entries(shell);
  puts(rebuilt ? "what was typed is forgotten" : "nothing was changed");
}

static void add_name(void *words, const char *name) { words_push(words, name, strlen(name)); }

static void list_backends(Shell *shell, FILE *stream) {
  Words names = {0};
  foible_names(shell->context, FOIBLE_NAMES_BACKENDS, "", add_name, &names);
  add_name(&names, "all");
  for (size_t i = 0; i < names.count; i++) {
    const bool current = strcmp(names.items[i], shell->backend ? shell->backend : "all") == 0;
    (void)fprintf(stream, current ? "[%s]%s" : "%s%s", names.items[i], i + 1 < names.count ? " " : "\n");
  }
  words_truncate(&names, 0);
}

bool shell_choose(Shell *shell, const char *backend) {
  Words names = {0};
  foible_names(shell->context, FOIBLE_NAMES_BACKENDS, backend, add_name, &names);
  const bool exists = names.count && strcmp(names.items[0], backend) == 0;
  words_truncate(&names, 0);
  if (exists || strcmp(backend, "all") == 0) {
    replace_string(&shell->backend, exists ? backend : NULL);
    return true;
  }
  shell_complain(shell, "there is no back end `%s`", backend);
  (void)fputs("  help: choose from ", stderr);
  list_backends(shell, stderr);
  return false;
}

static void backend(Shell *shell, const ShellCommand *command, Words operands) {
  (void)command;
  if (operands.count)
    shell_choose(shell, operands.items[0]);
  else
    list_backends(shell, stdout);
}

static void save(Shell *shell, const ShellCommand *command, Words operands) {
  const char *path = operands.count ? operands.items[0] : shell->saved_as;
  const bool forced = strchr(command->name, '!');
  if (!path) {
    shell_complain(shell, "`:%s` needs a file", command->name);
  } else if (!forced && access(path, F_OK) == 0 && !(shell->saved_as && is_same_file(path, shell->saved_as))) {
    shell_complain(shell, "%s exists\n  help: `:save! %s` writes over it", path, path);
  } else {
    const foible_inspect_options options = question(shell, command->topic, (Words){0});
    if (!answer(shell, &options, path))
      return;
    replace_string(&shell->saved_as, path);
    shell->unsaved = false;
  }
}

static bool show_descent(Shell *shell, Words descent) {
  foible_inspect_options options =
      question(shell, FOIBLE_INSPECT_DESCEND, (Words){descent.items + 1, descent.count - 1});
  options.module = descent.items[0];
  options.name = *options.name ? options.name : NULL;
  return answer(shell, &options, NULL);
}

static bool is_descending(Shell *shell) {
  if (!shell->descent.count)
    shell_complain(shell, "no module is open\n  help: :descend MODULE KERNEL");
  return shell->descent.count;
}

/* The words after the file are one expression. */
static void descend_julia(Shell *shell, Words operands) {
  char *call = NULL;
  size_t size = 0;
  FILE *stream = cli_need(open_memstream(&call, &size));
  for (size_t i = 1; i < operands.count; i++)
    (void)fprintf(stream, i > 1 ? " %s" : "%s", operands.items[i]);
  (void)fclose(stream);
  const foible_audit_options options = {.version = FOIBLE_OPTIONS_VERSION,
                                        .files = (const char *[]){operands.items[0], NULL},
                                        .backend = shell->backend,
                                        .descend = call};
  foible_report *report = NULL;
  const foible_status status = foible_audit(shell->context, &options, &report);
  shell_show(shell, status, report);
  free(call);
}

static void descend(Shell *shell, const ShellCommand *command, Words operands) {
  (void)command;
  if (!operands.count) {
    if (is_descending(shell))
      show_descent(shell, shell->descent);
    return;
  }
  const char *suffix = strrchr(operands.items[0], '.');
  const bool is_julia = suffix && strcmp(suffix, ".jl") == 0;
  if (is_julia ? operands.count < 2 : operands.count > 2) {
    shell_complain(shell, "write `:descend MODULE [KERNEL]` or `:descend FILE.jl CALL`");
    return;
  }
  if (is_julia) {
    descend_julia(shell, operands);
    return;
  }
  Words descent = {0};
  add_name(&descent, operands.items[0]);
  add_name(&descent, operands.count > 1 ? operands.items[1] : "");
  if (show_descent(shell, descent)) {
    const Words old = shell->descent;
    shell->descent = descent;
    descent = old;
    (void)fputs(shell->interactive ? "Type a call's number to step into it, and .. to step out.\n" : "", stdout);
  }
  words_truncate(&descent, 0);
}

static void step_in(Shell *shell, const ShellCommand *command, Words operands) {
  (void)command;
  if (!is_descending(shell))
    return;
  const size_t depth = shell->descent.count;
  for (size_t i = 0; i < operands.count; i++)
    add_name(&shell->descent, operands.items[i]);
  if (!show_descent(shell, shell->descent))
    words_truncate(&shell->descent, depth);
}

static void step_out(Shell *shell, const ShellCommand *command, Words operands) {
  (void)command, (void)operands;
  if (!is_descending(shell))
    return;
  words_truncate(&shell->descent, shell->descent.count > 2 ? shell->descent.count - 1 : 0);
  if (shell->descent.count)
    show_descent(shell, shell->descent);
  else
    puts("left the module");
}

static void quit(Shell *shell, const ShellCommand *command, Words operands) {
  (void)command, (void)operands;
  shell->done = !shell->interactive || !shell->unsaved;
  shell->unsaved = false;
  if (!shell->done)
    puts("What you defined is not saved. Use :save FILE, or quit again to leave it.");
}

static void help(Shell *shell, const ShellCommand *command, Words operands) {
  (void)command;
  const char *name = operands.count ? operands.items[0] + (operands.items[0][0] == ':') : NULL;
  const ShellCommand *wanted = name ? shell_find_command(name, strlen(name)) : NULL;
  if (name && !wanted) {
    const foible_inspect_options options = question(shell, FOIBLE_INSPECT_EXPLAIN, operands);
    answer(shell, &options, NULL);
    return;
  }
  for (const ShellCommand *each = shell_commands; each->name; each++)
    if (!wanted || each == wanted)
      printf("  :%s %-*s %s\n", each->name, 31 - (int)strlen(each->name), each->synopsis, each->summary);
  if (!wanted)
    puts("\nAnything else is Lua. A quirk that it defines replaces the one of that name, signature and `when`, and is\n"
         "checked at once. A value is 5, -0.0, 0x3f800000, max, nan, f32=1.5 to pick a type, or [1, 2] for a pointer.\n"
         "Tab completes, and Ctrl-C stops what is running.");
}

#define MANY SIZE_MAX

// clang-format off
const ShellCommand shell_commands[] = {
  {"load",    "FILE...",                 "load scripts, and check them", 1, MANY, TAKES_FILE, load, 0},
  {"reload",  "",                        "read them again, and check what changed", 0, 0, TAKES_NOTHING, load, 0},
  {"list",    "[PATTERN]",               "list the definitions", 0, 1, TAKES_QUIRK, inspect, FOIBLE_INSPECT_LIST},
  {"backend", "[NAME|all]",              "choose the back end, or list them", 0, 1, TAKES_BACKEND, backend, 0},
  {"check",   "[NAME...]",               "check these quirks, or all", 0, MANY, TAKES_QUIRK, check, 0},
  {"why",     "NAME",                    "what wins, its effects, verdict and folding", 1, 1, TAKES_QUIRK, inspect, FOIBLE_INSPECT_WHY},
  {"call",    "NAME VALUE...",           "run both sides", 1, MANY, TAKES_QUIRK, inspect, FOIBLE_INSPECT_CALL},
  {"trace",   "NAME [VALUE...]",         "show the locals; by default, of a counterexample", 1, MANY, TAKES_QUIRK, inspect, FOIBLE_INSPECT_TRACE},
  {"plot",    "NAME [FROM..TO] [OUT.svg]", "draw the error in ulps", 1, MANY, TAKES_QUIRK, plot, FOIBLE_INSPECT_PLOT},
  {"ir",      "NAME [STAGE]",            "LLVM IR: host, device, claim, lowered, optimized", 1, 2, TAKES_QUIRK, inspect, FOIBLE_INSPECT_IR},
  {"asm",     "NAME",                    "the back end's assembly", 1, 1, TAKES_QUIRK, inspect, FOIBLE_INSPECT_ASM},
  {"descend", "[MODULE [KERNEL]]",       "show what becomes of a kernel's calls; also FILE.jl CALL", 0, MANY, TAKES_FILE, descend, 0},
  {"into",    "NUMBER...",               "step into a call; also just its number", 1, MANY, TAKES_NOTHING, step_in, 0},
  {"out",     "",                        "step out of it; also ..", 0, 0, TAKES_NOTHING, step_out, 0},
  {"save",    "[FILE]",                  "write what was typed as a script", 0, 1, TAKES_FILE, save, FOIBLE_INSPECT_TRANSCRIPT},
  {"save!",   "FILE",                    "the same, over a file that exists", 1, 1, TAKES_FILE, save, FOIBLE_INSPECT_TRANSCRIPT},
  {"reset",   "",                        "forget what was typed", 0, 0, TAKES_NOTHING, reset, 0},
  {"help",    "[COMMAND|CODE]",          "this list, or what a diagnostic means", 0, 1, TAKES_COMMAND, help, 0},
  {"quit",    "",                        "leave; also Ctrl-D", 0, 0, TAKES_NOTHING, quit, 0},
  {0},
};
// clang-format on

/* A start that several share goes to the first of them, so nothing is lost by one: :r is :reload, not :reset. */
const ShellCommand *shell_find_command(const char *name, size_t length) {
  if (length == strlen("exit") && strncmp(name, "exit", length) == 0)
    name = "quit";
  for (const ShellCommand *command = shell_commands; command->name && length; command++)
    if (strncmp(command->name, name, length) == 0)
      return command;
  return NULL;
}

void shell_command(Shell *shell, const char *line) {
  const size_t length = strcspn(++line, " \t\r\n");
  const ShellCommand *command = *line == '?' ? shell_find_command("help", 4) : shell_find_command(line, length);
  if (!command) {
    shell_complain(shell, "there is no command `:%.*s`\n  help: :help lists them", (int)length, line);
    return;
  }
  Words operands = {0};
  if (!shell_split(line + length, command->first == TAKES_QUIRK, &operands))
    shell_complain(shell, "a quote is not closed");
  else if (operands.count < command->least || operands.count > command->most)
    shell_complain(shell, "write `:%s%s%s`", command->name, *command->synopsis ? " " : "", command->synopsis);
  else
    command->run(shell, command, operands);
  words_truncate(&operands, 0);
}
