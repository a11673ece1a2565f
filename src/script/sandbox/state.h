/* The Lua state behind a Program, and how C code reports to a script's author. */
#ifndef FOIBLE_SCRIPT_SANDBOX_STATE_H
#define FOIBLE_SCRIPT_SANDBOX_STATE_H

#include "script/sandbox/options.h"

#include <lauxlib.h>
#include <lua.h>

/* What a script was given, or looked for. */
typedef struct {
  const char *path; /* NULL for a script in memory */
  Bytes content;    /* NULL data if there was no such file */
} ScriptInput;

struct Script {
  Program *program;
  Diags *diags;
  ScriptOptions options;
  lua_State *main;
  lua_State *running; /* the coroutine that last called into C */
  struct Sandbox *sandbox;
  bool out_of_memory;
  Layer layer;             /* of what is being defined */
  const LibraryPart *part; /* that is being loaded, or NULL */
  const char *folder;      /* of the script that is being loaded, with its slash */
  Strings roots;           /* the scripts that the caller has loaded */
  size_t strings_loaded;
  lua_Integer values_shown; /* by `tostring`, which numbers them */
  VEC(Source *) sources;
  Table sources_by_name;
  Table short_names; /* of the files that were read: by path, the name below the folder that they were found in */
  Table identities;  /* of the same, by path: file_identity */
  Strings dependencies;
  VEC(ScriptInput) inputs;
  bool met_obstacle; /* a file was there and could not be read, so `inputs` do not tell all */
  Table syntaxes;    /* of the functions that have been parsed, by where they start */
  Place body_place;  /* of the call in a body that is running a constructor */
  VEC(Impl *) postponed;
  bool cut_short;            /* while those are compiled: an error ended the script */
  size_t quirks_checked;     /* for names of back ends, which may be defined later in their script */
  size_t backends_checked;   /* likewise, for names of protocols */
  VEC(size_t) redefinitions; /* how many quirks there were at each q.redefine() of the running script */
  VEC(Quirk *) replaced;     /* what those have taken out of the program */
  struct Prompt *prompt;
};

/* Every C function that Lua calls starts with this. */
static inline Script *state_of(lua_State *L) {
  Script *script = *(Script **)lua_getextraspace(L);
  script->running = L;
  return script;
}

/* Runs `work` where it may use Lua. A Lua error in it is reported to `diags`, and gives false. */
bool state_protect(Script *script, Diags *diags, void (*work)(lua_State *L, void *data), void *data);

/* Where a script made the call that is running, and the calls that led there. `trace` may be NULL. */
Place state_caller(lua_State *L, Notes *trace);
/* Reports an error at state_caller, and carries on. */
Diagnostic *state_error(lua_State *L, const char *code, const char *format, ...) PRINTF_LIKE(3, 4);
/* Ends the script, whose error has been reported. */
int state_abandon(lua_State *L);

/* Pushes the table with weak keys that the registry holds under `key`, making it if need be. */
void state_push_weak_table(lua_State *L, const void *key);
/* Pushes the source's function, or reports why there is none and ends the script. */
void state_push_source(lua_State *L, Source *source);

/* q.macro(name, fn) */
int state_macro(lua_State *L);
/* If a macro is on top of the stack, replaces it by its function. */
void state_unwrap_macro(lua_State *L);
/* The table's string keys, sorted. */
Strings state_keys(lua_State *L, int index, Arena *arena);
/* Lua's message without the "file:line: " that starts it. */
const char *state_bare_message(const char *message);

#endif
