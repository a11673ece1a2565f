/* --help, from the tables of commands and flags. */
#include "cli/cli.h"

static void list_flags(FILE *stream, const Command *command, bool common) {
  for (const Flag *flag = cli_flags; flag->name; flag++) {
    if (flag->common != common || (!common && !cli_takes(command, flag)))
      continue;
    char spelling[64];
    (void)snprintf(spelling, sizeof spelling, "%s%s%s %s", flag->alias ? flag->alias : "", flag->alias ? ", " : "",
                   flag->name, flag->value ? flag->value : "");
    (void)fprintf(stream, "  %-24s %s\n", spelling, flag->help);
  }
}

int cli_help(const Command *command, FILE *stream) {
  if (command) {
    (void)fprintf(stream, "usage: foible %s %s\n\n%s.\n\n", command->name, command->synopsis, command->summary);
    list_flags(stream, command, false);
  } else {
    (void)fputs("usage: foible COMMAND [ARGUMENT...]\n\n"
                "Proves device replacements for host functions consistent, and lowers them for GPU back ends.\n\n",
                stream);
    for (const Command *each = cli_commands; each->name; each++)
      (void)fprintf(stream, "  %-8s %s\n", each->name, each->summary);
    (void)fputs("\n`foible COMMAND --help` says more. With no script, a command works on the shipped library.\n",
                stream);
  }
  (void)fputs("\nCommon flags:\n", stream);
  list_flags(stream, command, true);
  (void)fputs("\nExit status: 0 if all is well, 1 for a finding, 2 for wrong usage or an unreadable file.\n", stream);
  return 0;
}
