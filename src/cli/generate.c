/* --generate: the manual page and the shells' completions, from the tables of commands and flags. */
#include "cli/cli.h"

#include <string.h>

/* What a flag's value may be: words, "/" for a folder, "." for a file, or NULL if there is nothing to offer. */
static const char *choices_of(const Flag *flag) {
  static const char *const choices[][2] = {
      {"BACKEND", "amdgpu cuda host metal oneapi opencl pocl"},
      {"--protocol", "site record packed mailbox print"},
      {"--limit", "memory= code= definitions= instructions= seconds= nesting= body="},
      {"--llvm", "14 15 16 17 18 19 20 21 22 nvvm"},
      {"--mailbox", "global argument"},
      {"--emulate", "f64"},
      {"--to", "julia c-header"},
      {"--generate", "man bash zsh fish"},
      {"WHEN", "always never auto"},
      {"proved", "proved"},
      {"DIR", "/"},
      {"FILE", "."},
      {"MODULE", "."},
      {"OUT", "."}};
  for (size_t i = 0; i < LENGTH(choices); i++)
    if (strcmp(choices[i][0], flag->name) == 0 || strcmp(choices[i][0], flag->value) == 0)
      return choices[i][1];
  return NULL;
}

/* Prints the text with a backslash before each of the `special` characters. */
static void put_escaped(const char *text, const char *special) {
  for (; *text; text++)
    printf("%s%c", strchr(special, *text) ? "\\" : "", *text);
}

/* ---- roff ---- */

static void put_roff(const char *before, const char *text, const char *after) {
  printf("%s\\&", before);
  put_escaped(text, "\\-");
  printf("%s", after);
}

static void put_roff_flags(const Command *command) {
  for (const Flag *flag = cli_flags; flag->name; flag++) {
    if (command ? flag->common || !cli_takes(command, flag) : !flag->common)
      continue;
    puts(".TP");
    if (flag->alias)
      put_roff("\\fB", flag->alias, "\\fR, ");
    put_roff("\\fB", flag->name, "\\fR");
    if (flag->value)
      put_roff(" \\fI", flag->value, "\\fR");
    put_roff("\n", flag->help, "\n");
  }
}

static void generate_man(void) {
  printf(".TH FOIBLE 1 \"\" \"Foible %s\" \"User Commands\"\n", foible_version());
  puts(".nh\n.ad l\n"
       ".SH NAME\nfoible \\- prove GPU quirks consistent, and lower them to LLVM IR\n"
       ".SH SYNOPSIS\n\\fBfoible\\fR \\fICOMMAND\\fR [\\fIARGUMENT\\fR...]\n"
       ".SH DESCRIPTION\n"
       "A quirk is a device replacement for a host function, written in Lua.\n"
       "Foible proves it consistent with the host's function or shows an input where it is not,\n"
       "and lowers it for each GPU back end.\nWith no script, a command works on the shipped library.\n"
       ".SH COMMANDS");
  for (const Command *command = cli_commands; command->name; command++) {
    put_roff(".SS ", command->name, "\n");
    put_roff("\\fBfoible ", command->name, "\\fR ");
    put_roff("", command->synopsis, "\n.PP\n");
    put_roff("", command->summary, ".\n");
    put_roff_flags(command);
  }
  puts(".SH OPTIONS\nEach command takes these.");
  put_roff_flags(NULL);
  puts(".SH EXIT STATUS\n.TP\n0\nAll is well.\n"
       ".TP\n1\nA finding: an error in a script or module, a refuted claim, a kernel that threw, a difference.\n"
       ".TP\n2\nWrong usage, an unreadable file or a missing driver.\n.TP\n130\nInterrupted.\n"
       ".SH ENVIRONMENT\n.TP\n.B FOIBLE_CACHE\n"
       "The cache, unless \\fB\\-\\-cache\\fR names one.\nFailing that it is $XDG_CACHE_HOME/foible, or "
       "$HOME/.cache/foible.\n.TP\n.B NO_COLOR\nTurns colour off.\n"
       ".SH FILES\nUnder the prefix, share/doc/foible holds the manual and the examples,\n"
       "and share/foible a copy of the built\\-in scripts to read.");
}

/* ---- Shells ---- */

static void generate_bash(void) {
  printf("_foible() {\n  local word=$2 flag=$3 command= each words='");
  for (const Command *command = cli_commands; command->name; command++)
    printf(" %s", command->name);
  puts(" '\n  COMPREPLY=()\n  [[ $flag != = ]] || flag=${COMP_WORDS[COMP_CWORD - 2]}\n"
       "  for each in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
       "    [[ $command || $words != *\" $each \"* ]] || command=$each\n  done\n  case $flag in");
  for (const Flag *flag = cli_flags; flag->name; flag++) {
    if (!flag->value)
      continue;
    const char *choices = choices_of(flag) ? choices_of(flag) : "";
    printf("  %s%s%s) ", flag->name, flag->alias ? " | " : "", flag->alias ? flag->alias : "");
    if (choices[0] == '/' || choices[0] == '.')
      printf("compopt -o %s 2>/dev/null; return 0 ;;\n", choices[0] == '/' ? "dirnames" : "default");
    else
      printf("words='%s'%s ;;\n", choices, strchr(choices, '=') ? "; compopt -o nospace 2>/dev/null" : "");
  }
  puts("  *)\n    case $command:$word in");
  for (const Command *command = cli_commands;; command++) {
    printf("    %s:-*) words='", command->name ? command->name : "");
    for (const Flag *flag = cli_flags; flag->name; flag++)
      if (command->name ? cli_takes(command, flag) : flag->common)
        printf("%s ", flag->name);
    puts("' ;;");
    if (!command->name)
      break;
  }
  puts("    :*) ;;\n    *) compopt -o default 2>/dev/null; return 0 ;;\n    esac\n    ;;\n  esac\n"
       "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\ncomplete -F _foible foible");
}

static void put_zsh_flag(const Flag *flag, const char *name) {
  printf(" \\\n    \"%s%s%s[", flag->kind == FLAG_LIST ? "*" : "", name,
         !flag->value     ? ""
         : name[1] == '-' ? "="
                          : "+");
  put_escaped(flag->help, "\"\\$`[]");
  const char *choices = flag->value ? choices_of(flag) : NULL;
  if (!flag->value)
    printf("]\"");
  else if (!choices || choices[0] == '/' || choices[0] == '.')
    printf("]:%s:%s\"", flag->value, !choices ? " " : choices[0] == '/' ? "_directories" : "_files");
  else
    printf("]:%s:(%s)\"", flag->value, choices);
}

static void generate_zsh(void) {
  puts("#compdef foible\nif ((CURRENT == 2)); then\n  local -a all=(");
  for (const Command *command = cli_commands; command->name; command++) {
    printf("    \"%s:", command->name);
    put_escaped(command->summary, "\"\\$`");
    puts("\"");
  }
  puts("  )\n  _describe command all\n  return\nfi\nshift words\n((CURRENT--))\ncase $words[1] in");
  for (const Command *command = cli_commands; command->name; command++) {
    printf("%s)\n  _arguments '*:file:_files'", command->name);
    for (const Flag *flag = cli_flags; flag->name; flag++) {
      if (cli_takes(command, flag))
        put_zsh_flag(flag, flag->name);
      if (cli_takes(command, flag) && flag->alias)
        put_zsh_flag(flag, flag->alias);
    }
    puts("\n  ;;");
  }
  puts("esac");
}

static void end_fish_line(const char *description) {
  printf(" -d '");
  put_escaped(description, "'\\");
  puts("'");
}

static void generate_fish(void) {
  for (const Command *command = cli_commands; command->name; command++) {
    printf("complete -c foible -n __fish_use_subcommand -f -a %s", command->name);
    end_fish_line(command->summary);
  }
  for (const Flag *flag = cli_flags; flag->name; flag++) {
    printf("complete -c foible %s %s", flag->name[1] == '-' ? "-l" : "-o", flag->name + strspn(flag->name, "-"));
    if (flag->alias)
      printf(" -s %s", flag->alias + 1);
    if (!flag->common) {
      printf(" -n '__fish_seen_subcommand_from");
      for (const Command *command = cli_commands; command->name; command++)
        if (cli_takes(command, flag))
          printf(" %s", command->name);
      printf("'");
    }
    const char *choices = flag->value ? choices_of(flag) : NULL;
    if (flag->value && choices && choices[0] != '.')
      printf(" -x -a '%s'", choices[0] == '/' ? "(__fish_complete_directories)" : choices);
    else if (flag->value)
      printf(choices ? " -r" : " -x");
    end_fish_line(flag->help);
  }
}

int cli_generate(const Arguments *arguments) {
  static const struct {
    const char *name;
    void (*generate)(void);
  } kinds[] = {{"man", generate_man}, {"bash", generate_bash}, {"zsh", generate_zsh}, {"fish", generate_fish}};
  for (size_t i = 0; i < LENGTH(kinds); i++)
    if (strcmp(kinds[i].name, arguments->generate) == 0) {
      kinds[i].generate();
      return 0;
    }
  return cli_misuse(arguments, "--generate takes man, bash, zsh or fish, not `%s`", arguments->generate);
}
