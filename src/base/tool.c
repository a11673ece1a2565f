#include "base/tool.h"

#include "base/file.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LARGEST_OUTPUT = 1 << 30 };

typedef struct {
  const char *const *programs;
  const char **words;         /* the first is left for the program */
  const char *input, *output; /* paths, since a child keeps none of its parent's descriptors */
} Command;

/* Answers only if there is no such program. */
static void run_in_child(const Caller *caller, void *data) {
  const Command *command = data;
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, command->input, O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, command->output, O_WRONLY, 0);
  for (const char *const *program = command->programs; *program; program++) {
    pid_t process = 0;
    int status = 0;
    command->words[0] = *program;
    if (posix_spawnp(&process, *program, &files, NULL, (char *const *)command->words, environ))
      continue;
    if (waitpid(process, &status, 0) < 0 || status)
      _exit(1);
    return;
  }
  child_send(caller, 0, bytes_of("missing"));
}

static const char *path_of(Arena *arena, int file) { return arena_printf(arena, "/proc/%d/fd/%d", getpid(), file); }

ToolOutcome tool_run(Job *job, const char *const *programs, const char *const *arguments, Bytes input, Bytes *output) {
  Arena *arena = job->arena;
  const Strings rest = strings_copy(arena, arguments);
  const int from = memfd_create("input", MFD_CLOEXEC), to = memfd_create("output", MFD_CLOEXEC);
  Command command = {programs, NEW_ARRAY(arena, const char *, rest.count + 2), path_of(arena, from),
                     path_of(arena, to)};
  for (size_t i = 0; i < rest.count; i++)
    command.words[i + 1] = rest.items[i];
  ToolOutcome outcome = TOOL_FAILED;
  *output = bytes_of("its files cannot be made");
  if (from >= 0 && to >= 0 && write(from, input.data, input.size) == (ssize_t)input.size) {
    Bytes reply = {0};
    const Child *child = child_run(arena, job->caller, run_in_child, &command, (ChildLimits){0}, &reply);
    const Bytes said = child_output(child);
    if (reply.size)
      outcome = TOOL_MISSING;
    else if (child_state(child) == CHILD_DONE && !file_read(arena, command.output, LARGEST_OUTPUT, output))
      outcome = TOOL_DONE;
    else
      *output = (Bytes){arena_copy(arena, said.data, said.size), said.size};
  }
  close(from);
  close(to);
  return outcome;
}
