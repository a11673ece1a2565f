/* The command: a client of foible.h. A command is a row of commands.c, and a flag a row of flags.c. */
#ifndef FOIBLE_CLI_CLI_H
#define FOIBLE_CLI_CLI_H

#include "foible.h"

#include <stdio.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))

enum { EXIT_INTERRUPTED = 130 };

/* Words of the command line. A NULL follows them; `items` is NULL while there are none. */
typedef struct {
  const char **items;
  size_t count;
} Words;

typedef struct {
  const struct Command *command;
  Words operands;
  Words tables, reach, types;
  const char *to, *descend, *baseline;
  Words backends, only, against, definitions, include_dirs, limits;
  Words kernels, each, links;
  bool bounded, optimize, reader;
  Words args;
  const char *threads, *group_size, *repeat, *manifest, *prefix;
  bool simulate;
  const char *output, *cpu, *protocol, *require, *shard, *format, *host, *device, *unroll, *first_site;
  const char *llvm, *mailbox, *emulate, *heap;
  const char *emit_smt;
  bool cross_check;
  const char *timeout, *cache, *jobs, *depfile, *sarif, *junit, *generate, *color;
  bool json, no_std, with_std, no_sandbox, no_cache, werror, watch, help, version;
} Arguments;

typedef struct Command {
  const char *name, *synopsis, *summary;
  const char *flags; /* those that it takes beside the common ones, each between spaces */
  int (*run)(const Arguments *arguments);
} Command;

typedef enum { FLAG_SWITCH, FLAG_VALUE, FLAG_LIST } FlagKind;

typedef struct {
  const char *name, *alias; /* "--backend", "-b" */
  FlagKind kind;
  size_t offset; /* in Arguments */
  const char *value, *help;
  bool common;
} Flag;

/* Each ends with a row that has no name. */
extern const Command cli_commands[];
extern const Flag cli_flags[];

/* flags.c. Gives 0, or the exit code of an error that it has reported. */
int cli_parse(const Command *commands, int argc, char **argv, Arguments *arguments);
void cli_release(Arguments *arguments);
bool cli_takes(const Command *command, const Flag *flag);
/* One of the given flags that write a file about a whole run, or NULL. */
const char *cli_report_flag(const Arguments *arguments);

/* misuse.c */
/* Reports wrong usage, as JSON too if that was asked for. Gives the exit code. */
int cli_misuse(const Arguments *arguments, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Reads a flag's value as a whole number from `least` to `most`; leaves `*number` alone if `text` is NULL. */
bool cli_number(const Arguments *arguments, const char *flag, const char *text, uint64_t least, uint64_t most,
                uint64_t *number);

/* words.c */
/* Ends the process if `block` is NULL. */
void *cli_need(void *block);
/* Adds a copy. */
void words_push(Words *words, const char *word, size_t length);
/* Frees the words from `count` on. */
void words_truncate(Words *words, size_t count);

/* generate.c */
int cli_generate(const Arguments *arguments);

/* help.c */
int cli_help(const Command *command, FILE *stream);

/* session.c. Makes a context from the common flags, and loads the operands from `first_script` on. Gives 0, or an exit
 * code. Ctrl-C cancels the context until it is closed. */
int cli_open(const Arguments *arguments, size_t first_script, foible_context **context);
void cli_close(foible_context *context);
/* Finishes `lower` from the cache and gives its exit code, or gives -1. */
int cli_lower_cached(const Arguments *arguments, const foible_lower_options *lowering);
/* Has Ctrl-C cancel this context, which may be NULL, instead. */
void cli_interrupt(foible_context *context);
/* Saves the output and the depfile, prints the report and frees it. Gives the exit code. */
int cli_finish(const Arguments *arguments, foible_status status, foible_report *report);
bool cli_colors(const Arguments *arguments, FILE *stream);
/* The one -b, with --cpu and --protocol. False after reporting misuse. */
bool cli_target(const Arguments *arguments, foible_target *target);
/* Whether there is an -o that can be written. False after reporting misuse. */
bool cli_output(const Arguments *arguments);
/* The format that the suffix of -o picks. False after reporting misuse. */
bool cli_format(const Arguments *arguments, foible_format *format);

/* answer.c */
int cli_explain(const Arguments *arguments);
bool cli_has_errors(const foible_report *report);
void cli_print_diagnostics(const Arguments *arguments, foible_report *report);
/* Prints a report of foible_inspect. */
void cli_print_answer(const Arguments *arguments, foible_report *report, foible_topic topic);
/* Prints a report of foible_check, less the verdicts that stand as they were in `earlier`, which may be NULL. */
void cli_print_changes(const Arguments *arguments, foible_report *report, const foible_report *earlier);

/* init.c, shell.c and watch.c */
int cli_init(const Arguments *arguments);
int cli_shell(const Arguments *arguments);
int cli_watch(const Arguments *arguments, const foible_check_options *options);

#endif
