/* Drives the command through a pseudo-terminal. Each step waits for output, never for a time. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MILLISECONDS = 120000 };

#define CTRL_C "\003"
#define CTRL_D "\004"
#define CTRL_U "\025"
#define UP "\033[A"
#define TWICE(factor)                                                                                                  \
  "q.override('twice', { sig = q.fn({ q.i8 }, q.i8), host = function(x) return x + x end, "                            \
  "device = function(x) return x * " #factor " end })\n"

typedef struct {
  char folder[32], command[PATH_MAX];
  pid_t pid;
  int master;
  char output[1 << 18];
  size_t size, seen; /* what has been read, and how much of it has been matched */
} Terminal;

static const char *path_of(const Terminal *terminal, const char *name, char path[PATH_MAX]) {
  snprintf(path, PATH_MAX, "%s/%s", terminal->folder, name);
  return path;
}

/* By renaming, as editors save. */
static void save(const Terminal *terminal, const char *name, const char *text) {
  char draft[PATH_MAX];
  char path[PATH_MAX];
  const int file = open(path_of(terminal, "draft", draft), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  assert_int_equal(write(file, text, strlen(text)), strlen(text));
  close(file);
  assert_int_equal(rename(draft, path_of(terminal, name, path)), 0);
}

static void start(Terminal *terminal, bool color, const char *const *args) {
  terminal->size = terminal->seen = 0;
  terminal->output[0] = '\0';
  terminal->pid = forkpty(&terminal->master, NULL, NULL, &(struct winsize){.ws_row = 50, .ws_col = 200});
  assert_true(terminal->pid >= 0);
  if (terminal->pid)
    return;
  static const char *const homes[] = {"HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "FOIBLE_CACHE"};
  for (size_t i = 0; i < sizeof homes / sizeof *homes; i++)
    setenv(homes[i], terminal->folder, 1);
  setenv("TERM", "xterm", 1);
  setenv("NO_COLOR", color ? "" : "1", 1);
  unsetenv("FOIBLE_HISTORY");
  unsetenv("EDITRC");
  if (chdir(terminal->folder) == 0)
    execv(terminal->command, (char *const *)args);
  _exit(127);
}
#define START(terminal, ...) start(terminal, false, (const char *const[]){"foible", __VA_ARGS__, NULL})

/* False at the end of the output. */
static bool read_more(Terminal *terminal) {
  if (poll(&(struct pollfd){terminal->master, POLLIN, 0}, 1, PATIENCE_MILLISECONDS) != 1)
    return false;
  const ssize_t count =
      read(terminal->master, terminal->output + terminal->size, sizeof terminal->output - terminal->size - 1);
  terminal->size += count > 0 ? (size_t)count : 0;
  terminal->output[terminal->size] = '\0';
  return count > 0;
}

static void expect(Terminal *terminal, const char *text) {
  const char *found = NULL;
  while (!(found = strstr(terminal->output + terminal->seen, text)))
    if (!read_more(terminal)) {
      fprintf(stderr, "%s\n", terminal->output + terminal->seen);
      fail_msg("\"%s\" did not come", text);
    }
  terminal->seen = (size_t)(found - terminal->output) + strlen(text);
}

static void type(const Terminal *terminal, const char *keys) {
  assert_int_equal(write(terminal->master, keys, strlen(keys)), strlen(keys));
}

/* libedit prints the prompt before it takes the terminal, and control keys mean something else until it has. */
static void answer(Terminal *terminal, const char *prompt, const char *keys) {
  expect(terminal, prompt);
  struct termios modes;
  for (int waited = 0; tcgetattr(terminal->master, &modes) == 0 && (modes.c_lflag & ICANON); waited++) {
    assert_true(waited < PATIENCE_MILLISECONDS);
    poll(NULL, 0, 1);
  }
  type(terminal, keys);
}

static void enter(Terminal *terminal, const char *keys) { answer(terminal, "foible> ", keys); }

static void expect_exit(Terminal *terminal, int code) {
  while (read_more(terminal))
    continue;
  close(terminal->master);
  int status = 0;
  waitpid(terminal->pid, &status, 0);
  terminal->pid = 0;
  if (!WIFEXITED(status) || WEXITSTATUS(status) != code) {
    fprintf(stderr, "%s\n", terminal->output + terminal->seen);
    fail_msg("the wait status is %#x, not an exit with %d", (unsigned)status, code);
  }
}

static void leave_unsaved(Terminal *terminal) {
  enter(terminal, CTRL_D);
  expect(terminal, "is not saved");
  enter(terminal, CTRL_D);
  expect_exit(terminal, 0);
}

static void a_bare_command_opens_the_shell(void **state) {
  Terminal *terminal = *state;
  start(terminal, false, (const char *const[]){"foible", NULL});
  enter(terminal, "6 * 7\n");
  expect(terminal, "42");
  enter(terminal, "error('no')\n");
  expect(terminal, "prompt:2:1: error[script]: no");
  enter(terminal, "help\n");
  expect(terminal, ":reload");
  enter(terminal, "local open = {\n");
  answer(terminal, "......> ", ":backend\n");
  expect(terminal, "error[syntax]");
  expect(terminal, "[all]");
  enter(terminal, CTRL_D);
  expect_exit(terminal, 0);
}

static void a_definition_spans_lines(void **state) {
  Terminal *terminal = *state;
  START(terminal, "shell");
  enter(terminal, "q.override('twice', {\n");
  answer(terminal, "......> ", "\tsig = q.fn({ q.i8 }, q.i8),\n");
  answer(terminal, "......> ", "\thost = function(x) return x + x end,\n");
  answer(terminal, "......> ", "\tdevice = function(x) return x * 3 end,\n");
  answer(terminal, "......> ", "})\n");
  expect(terminal, "prompt:1:1: error[inconsistent]");
  enter(terminal, ":trace twice\n");
  expect(terminal, "4 | device = function(x) return x * 3 end,");
  enter(terminal, "q.override('lost', {\n");
  answer(terminal, "......> ", "sig =" CTRL_C);
  expect(terminal, "the entry is dropped");
  enter(terminal, TWICE(2));
  expect(terminal, "proved    twice");
  leave_unsaved(terminal);
}

static void names_complete(void **state) {
  Terminal *terminal = *state;
  save(terminal, "some_script.lua", "local q = require('foible')\n" TWICE(2));
  START(terminal, "shell");
  enter(terminal, ":lo\tsome_\t\n");
  expect(terminal, "proved    twice");
  enter(terminal, ":ca\ttwi\t21\n");
  expect(terminal, "42 (0x2a)");
  enter(terminal, "local long_name = q.popc\t\n");
  enter(terminal, "tostring(long_n\t):upper()\n");
  expect(terminal, "\"POPCOUNT\"");
  enter(terminal, "q.over\t");
  expect(terminal, "q.overlay");
  expect(terminal, "q.override");
  enter(terminal, CTRL_U ":ba\tcu\t\n");
  answer(terminal, "cuda> ", ":ir twice dev\t\n");
  expect(terminal, "on cuda: device");
  answer(terminal, "cuda> ", ":quit\n");
  expect_exit(terminal, 0);
}

static void history_holds_whole_entries_and_lasts(void **state) {
  Terminal *terminal = *state;
  START(terminal, "shell");
  enter(terminal, "count = 1000 +\n");
  answer(terminal, "......> ", "(count or 1)\n");
  enter(terminal, UP "\n");
  enter(terminal, "count\n");
  expect(terminal, "2001");
  enter(terminal, CTRL_D);
  expect_exit(terminal, 0);
  START(terminal, "shell");
  enter(terminal, UP UP "\n");
  enter(terminal, "count + 1\n");
  expect(terminal, "1002");
  enter(terminal, CTRL_D);
  expect_exit(terminal, 0);
}

/* To decide the claim is to invert a hash. */
static void ctrl_c_ends_a_proof_and_loses_nothing(void **state) {
  Terminal *terminal = *state;
  START(terminal, "shell", "--timeout", "1000", "-j", "1");
  enter(terminal, TWICE(2));
  enter(terminal, "local function mix(x) local h = x for _ = 1, 12 do h = (h ~ h >> 29) * 0xbf58476d1ce4e5b9 + x end "
                  "return h end\n");
  enter(terminal, "q.override('hard', { sig = q.fn({ q.u64 }, q.bool), host = function() return false end, "
                  "device = function(x) return mix(x) == 12345 end })\n");
  expect(terminal, "] 0/1");
  type(terminal, CTRL_C);
  expect(terminal, "interrupted");
  expect(terminal, "it is defined, but not checked");
  enter(terminal, ":list\n");
  expect(terminal, "twice  (i8) -> i8");
  expect(terminal, "hard   (u64) -> bool");
  enter(terminal, "half a line" CTRL_C);
  enter(terminal, ":check twice\n");
  expect(terminal, "proved    twice");
  leave_unsaved(terminal);
}

static void colour_yields_to_no_color(void **state) {
  Terminal *terminal = *state;
  for (int color = 0; color < 2; color++) {
    start(terminal, color, (const char *const[]){"foible", "shell", NULL});
    enter(terminal, TWICE(2));
    enter(terminal, ":call twice 1\n");
    leave_unsaved(terminal);
    assert_int_equal(strstr(terminal->output, "\033[1;32mproved") != NULL, color);
    assert_int_equal(strstr(terminal->output, "\033[1;32msame") != NULL, color);
    assert_int_equal(strstr(terminal->output, "\033[0m") != NULL, color);
  }
}

#define MAIN "local q = require('foible')\nrequire('part')\n"
#define PART "local q = require('foible')\n"
#define OTHER                                                                                                          \
  "q.override('other', { sig = q.fn({ q.u8 }, q.u8), host = function(x) return x // 2 end, "                           \
  "device = function(x) return x >> 1 end })\n"

static void reload_checks_what_changed(void **state) {
  Terminal *terminal = *state;
  save(terminal, "main.lua", PART OTHER TWICE(3));
  START(terminal, "shell");
  enter(terminal, ":load main.lua\n");
  expect(terminal, "1 proved, 1 refuted");
  save(terminal, "main.lua", PART OTHER TWICE(2));
  enter(terminal, ":reload\n");
  expect(terminal, "1 checked again, 1 unchanged");
  save(terminal, "main.lua", PART "oops(");
  enter(terminal, ":reload\n");
  expect(terminal, "error[syntax]");
  expect(terminal, "nothing was changed");
  enter(terminal, ":check\n");
  expect(terminal, "2 proved");
  enter(terminal, CTRL_D);
  expect_exit(terminal, 0);
}

static void watch_checks_what_a_save_changed(void **state) {
  Terminal *terminal = *state;
  save(terminal, "main.lua", MAIN OTHER);
  START(terminal, "check", "--watch", "main.lua");
  expect(terminal, "module 'part' is not in");
  expect(terminal, "waiting for a change");
  save(terminal, "part.lua", PART TWICE(3));
  expect(terminal, "1 proved, 1 refuted");
  expect(terminal, "waiting for a change");
  save(terminal, "part.lua", PART "oops(");
  expect(terminal, "error[syntax]");
  expect(terminal, "waiting for a change");
  const size_t before = terminal->seen;
  save(terminal, "part.lua", PART TWICE(2));
  expect(terminal, "proved    twice");
  expect(terminal, "1 checked again, 1 unchanged");
  assert_null(strstr(terminal->output + before, "proved    other"));
  expect(terminal, "waiting for a change");
  type(terminal, CTRL_C);
  expect_exit(terminal, 130);
}

static int set_up(void **state) {
  Terminal *terminal = *state = calloc(1, sizeof *terminal);
  const char *command = getenv("FOIBLE");
  if (!terminal)
    return 1;
  strcpy(terminal->folder, "/tmp/foible-terminal-XXXXXX");
  return !mkdtemp(terminal->folder) || !realpath(command ? command : "build/foible", terminal->command);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

static int tear_down(void **state) {
  Terminal *terminal = *state;
  if (terminal->pid > 0) {
    kill(terminal->pid, SIGKILL);
    waitpid(terminal->pid, NULL, 0);
    close(terminal->master);
  }
  nftw(terminal->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  free(terminal);
  return 0;
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
  const struct CMUnitTest tests[] = {
      TEST(a_bare_command_opens_the_shell),
      TEST(a_definition_spans_lines),
      TEST(names_complete),
      TEST(history_holds_whole_entries_and_lasts),
      TEST(ctrl_c_ends_a_proof_and_loses_nothing),
      TEST(colour_yields_to_no_color),
      TEST(reload_checks_what_changed),
      TEST(watch_checks_what_a_save_changed),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
