/* Julia takes the place of a child process and keeps its socket: it answers in that child's frames, each a JSON object.
 * Requests are strings that end in NUL, and a list is its length and then its items. */
#include "julia/helper.h"

#include "base/digest.h"
#include "base/embedded.h"
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { TAG_NOT_STARTED = 1 };

/* In the order in which they are loaded. */
static const char *const parts[] = {"channel", "compiler", "compile",  "stand_ins", "load",    "types", "trial",
                                    "replay",  "sample",   "overlays", "reach",     "descend", "serve"};

static const char *helper_source(Arena *arena) {
  Text source = {.arena = arena};
  text_puts(&source, "module FoibleAudit\n");
  for (size_t i = 0; i < COUNT(parts); i++)
    text_puts(&source, embedded_find(arena_printf(arena, "julia/audit/%s.jl", parts[i]))->content.data);
  text_puts(&source, "end\n");
  return text_string(&source);
}

/* The folder that is both the helper's package and Julia's depot for it, or "" if there is to be none. Precompiling
 * costs as much as three audits without it, so it waits until a cache is seen to last: for its second audit. */
static const char *install(Arena *arena, const char *cache_dir, const char *source) {
  if (!cache_dir)
    return "";
  const char *folder = arena_printf(arena, "%s/julia/%.16s", cache_dir, digest_of((Bytes[]){bytes_of(source)}, 1).hex);
  const char *package = arena_printf(arena, "%s/FoibleAudit.jl", folder);
  const bool seen = access(package, F_OK) == 0;
  if (file_make_folder(arena, folder) || file_write(arena, package, bytes_of(source)) || !seen)
    return "";
  char *absolute = realpath(folder, NULL);
  arena_defer(arena, free, absolute);
  return absolute ? absolute : "";
}

static void become_julia(const Caller *caller, void *data) {
  const Helper *helper = data;
  /* Most of Julia's time goes into compiling code that runs once, so it is not optimised. */
  const char *words[] = {helper->program,
                         "--startup-file=no",
                         "--history-file=no",
                         "--color=no",
                         "-O0",
                         "-g0",
                         "-e",
                         embedded_find("julia/start.jl")->content.data,
                         NULL};
  const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
  if (nothing >= 0)
    dup2(nothing, STDIN_FILENO);
  fcntl(caller->socket, F_SETFD, 0);
  execvp(words[0], (char *const *)words);
  child_send(caller, TAG_NOT_STARTED, bytes_of(file_error(helper->job->arena, errno)));
}

bool helper_start(Job *job, const char *cache_dir, Helper *helper) {
  const char *named = getenv("JULIA");
  *helper = (Helper){.job = job, .program = named && *named ? named : "julia"};
  helper->child = child_start(job->arena, become_julia, helper, (ChildLimits){0});
  const Message *greeting = helper_hear(helper, HELPER_PATIENCE);
  const char *version = helper_string(greeting, "version");
  Diagnostic *error = NULL;
  if (!version)
    error = diag_misuse(job->diags, "usage", NULL, "`audit` needs Julia, but `%s` %s", helper->program,
                        helper->failure ? helper->failure : "is some other program");
  else if (!string_starts(version, "1.10.") && !string_starts(version, "1.11.") && !string_starts(version, "1.12."))
    error = diag_misuse(job->diags, "usage", NULL,
                        "`audit` works inside the compiler of Julia 1.10 to 1.12, but `%s` is %s", helper->program,
                        version);
  if (error) {
    error->help = "install Julia 1.10, 1.11 or 1.12, and put `julia` on PATH or its path in $JULIA";
    return false;
  }
  const char *source = helper_source(job->arena);
  helper_tell(helper, install(job->arena, cache_dir, source));
  helper_tell(helper, source);
  return true;
}

void helper_tell(const Helper *helper, const char *string) {
  child_tell(helper->child, (Bytes){string, strlen(string) + 1});
}

void helper_tell_list(const Helper *helper, Strings strings) {
  helper_tell(helper, arena_printf(helper->job->arena, "%zu", strings.count));
  EACH (string, strings)
    helper_tell(helper, *string);
}

/* A file may be of any package, unless one is named. */
void helper_assign(const Helper *helper, const Program *program, const HelperTask *task) {
  Arena *arena = helper->job->arena;
  Strings descent = {0}, emission = {0}, throw_macros = {0}, stand_ins = {0};
  strings_add_once(arena, &descent, task->descend);
  strings_add_once(arena, &emission, task->emit);
  strings_add_once(arena, &throw_macros, "@gputhrow");
  EACH (package, program->julia_packages) {
    strings_add_once(arena, &throw_macros, (*package)->throw_macro);
    if (!task->package || task->package == *package)
      strings_add_once(arena, &stand_ins, (*package)->stand_ins);
  }
  const Strings lists[] = {task->files, task->tables, task->reach,  task->types, task->only,
                           descent,     emission,     throw_macros, stand_ins};
  for (size_t i = 0; i < COUNT(lists); i++)
    helper_tell_list(helper, lists[i]);
  helper_tell(helper, !task->package || task->package->consistent ? "claims" : "plain");
}

/* With the arena, so that reading a member takes no more than the message. */
struct Message {
  Arena *arena;
  const JsonValue *value;
};

static const Message *wrap(Arena *arena, const JsonValue *value) {
  return arena_copy(arena, &(Message){arena, value}, sizeof(Message));
}

const Message *helper_hear(Helper *helper, double seconds) {
  if (helper->failure)
    return NULL;
  Arena *arena = helper->job->arena;
  const ChildEvent event = child_wait(&helper->child, 1, helper->job->caller, seconds);
  const char *text = event.kind == CHILD_MESSAGE ? arena_copy(arena, event.payload.data, event.payload.size) : NULL;
  const JsonValue *message = text ? json_value_parse(arena, bytes_of(text)) : NULL;
  if (text && event.tag == TAG_NOT_STARTED)
    helper->failure = arena_printf(arena, "cannot be run: %s", text);
  else if (event.kind == CHILD_IDLE)
    helper->failure = arena_printf(arena, "gave no answer within %g s", seconds);
  else if (!message)
    helper->failure = text ? "gave an answer that is not JSON" : child_failure(helper->child);
  if (helper->failure)
    child_kill(helper->child);
  return helper->failure ? NULL : wrap(arena, message);
}

const char *helper_string(const Message *message, const char *key) {
  if (!message)
    return NULL;
  return json_value_text(message->arena, key ? json_value_get(message->value, key) : message->value);
}

bool helper_truth(const Message *message, const char *key) { return string_equal(helper_string(message, key), "true"); }

Place helper_place(const Message *message) {
  return (Place){helper_string(message, "file"), (int)json_value_count(message->value, "line", INT32_MAX, 0),
                 (int)json_value_count(message->value, "column", INT32_MAX, 0)};
}

const Message *helper_item(const Message *message, const char *key, size_t index) {
  const JsonValue *list = json_value_member(message->value, key, JSON_VALUE_ARRAY);
  const JsonValue *item = list ? list->first : NULL;
  for (; item && index; index--)
    item = item->next;
  return item ? wrap(message->arena, item) : NULL;
}

void helper_report(Diags *diags, const Message *message) {
  const char *severity = helper_string(message, "severity");
  const bool warns = string_equal(severity, "warning");
  Diagnostic *diagnostic = diag_add(diags, warns ? FOIBLE_WARNING : FOIBLE_ERROR, helper_string(message, "code"),
                                    helper_place(message), "%s", helper_string(message, "message"));
  diags->misused |= string_equal(severity, "misuse");
  diagnostic->detail = helper_string(message, "detail");
  diagnostic->help = helper_string(message, "help");
  const Message *note = NULL;
  for (size_t i = 0; (note = helper_item(message, "notes", i)); i++)
    diag_note(diags, diagnostic, helper_place(note), "%s", helper_string(note, "message"));
}
