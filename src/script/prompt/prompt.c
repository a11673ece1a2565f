/* Each entry is a chunk of its own, so Lua would forget its locals. Instead it is compiled as
 *
 *   local a, b; return function(...) ENTRY return { c = function() return c end } end
 *
 * where a and b are earlier locals that it mentions, and c is one that it declares. Each closure in that table holds
 * its local as an upvalue, which is joined to that of every later entry that mentions the name. */
#include "script/prompt/entry.h"
#include "script/script.h"

#include "script/forms/define.h"
#include "script/sandbox/sandbox.h"

#define LOCALS "foible.locals" /* in the registry: those closures, by name */

enum { MOST_FIELDS_SHOWN = 12 };

/* The two that can be run come first. */
typedef enum { FORM_EXPRESSION, FORM_STATEMENTS, FORM_UNFINISHED, FORM_WRONG } EntryForm;

/* Pops what Lua made of the text. */
static EntryForm try_form(lua_State *L, Bytes text, EntryForm form) {
  const int status = luaL_loadbufferx(L, text.data, text.size, "=entry", "t");
  if (status == LUA_ERRMEM)
    lua_error(L);
  if (status != LUA_OK)
    form = lua_isstring(L, -1) && string_ends(lua_tostring(L, -1), "<eof>") ? FORM_UNFINISHED : FORM_WRONG;
  lua_pop(L, 1);
  return form;
}

static EntryForm form_of(lua_State *L, Arena *arena, Bytes text) {
  Text returned = {.arena = arena};
  text_puts(&returned, "return ");
  text_add(&returned, text.data, text.size);
  const EntryForm expression = try_form(L, text_bytes(&returned), FORM_EXPRESSION);
  const EntryForm statements = try_form(L, text, FORM_STATEMENTS);
  if (expression == FORM_EXPRESSION)
    return expression;
  return statements == FORM_WRONG ? expression : statements;
}

/* Pushes the table of kept locals, which starts with `q`. */
static void push_locals(lua_State *L) {
  if (luaL_getsubtable(L, LUA_REGISTRYINDEX, LOCALS))
    return;
  if (luaL_loadstring(L, "local q = require('foible') return function() return q end") != LUA_OK)
    lua_error(L);
  lua_call(L, 0, 1);
  lua_setfield(L, -2, "q");
}

/* The entries share one text, so that their lines count on and a place in any of them can be quoted. */
static Source *append_source(struct Prompt *prompt, const char *name, unsigned line, Bytes text) {
  Text *all = &prompt->text;
  const char *old_data = all->data;
  const size_t old_size = all->size;
  for (size_t next = prompt->source ? prompt->source->lines.count : 1; next < line; next++)
    text_puts(all, "\n");
  const size_t start = all->size;
  text_add(all, text.data, text.size);
  text_puts(all, text.size && text.data[text.size - 1] == '\n' ? "" : "\n");
  const size_t known = all->data == old_data ? old_size : 0;
  Source *source = source_new(all->arena, name, (Bytes){all->data + known, all->size - known});
  if (known) {
    const Source added = *source;
    source->lines = prompt->source->lines;
    for (size_t i = 1; i < added.lines.count; i++)
      PUSH(all->arena, source->lines, added.lines.items[i]);
  }
  source->text = text_bytes(all);
  source->entry_start = start;
  return (Source *)(prompt->source = source);
}

typedef struct {
  Source *source;
  PromptEntry entry;
  const char *values;
} Running;

static void wrap(lua_State *L, Running *running, EntryForm form, int locals) {
  Arena *arena = state_of(L)->program->arena;
  Source *source = running->source;
  const Outline *outline = &running->entry.outline;
  Text opening = {.arena = arena};
  Text closing = {.arena = arena};
  if (form <= FORM_STATEMENTS) {
    EACH (name, outline->mentioned) {
      if (lua_getfield(L, locals, *name) != LUA_TNIL)
        text_printf(&opening, "local %s; ", *name);
      lua_pop(L, 1);
    }
    text_printf(&opening, "return function(...) %s", form == FORM_EXPRESSION ? "return " : "");
    if (!running->entry.is_expression) {
      text_puts(&closing, ";return {");
      EACH (name, outline->locals)
        text_printf(&closing, "%s = function() return %s end, ", *name, *name);
      text_puts(&closing, "}");
    }
    text_puts(&closing, " end");
    source->closing = text_string(&closing);
  }
  for (int line = source_place(source, source->text.data + source->entry_start).line; line > 1; line--)
    text_puts(&opening, "\n");
  source->opening = text_string(&opening);
}

static void join_locals(lua_State *L, int function, int locals) {
  const char *name = NULL;
  for (int i = 1; (name = lua_getupvalue(L, function, i)); i++) {
    if (lua_getfield(L, locals, name) == LUA_TFUNCTION)
      lua_upvaluejoin(L, function, i, -1, 1);
    lua_pop(L, 2);
  }
}

/* Pops a value. */
static void put_value(lua_State *L, Text *text) {
  const int type = lua_type(L, -1);
  if (type == LUA_TTABLE || type == LUA_TFUNCTION)
    text_puts(text, type == LUA_TTABLE ? "{...}" : "function");
  else
    text_printf(text, type == LUA_TSTRING ? "\"%s\"" : "%s", sandbox_tostring(L, -1));
  lua_pop(L, type == LUA_TTABLE || type == LUA_TFUNCTION ? 1 : 2);
}

static void put_table(lua_State *L, int table, Text *text) {
  const Strings keys = state_keys(L, table, text->arena);
  const size_t length = lua_rawlen(L, table);
  text_puts(text, "{");
  for (size_t i = 0; i < length + keys.count; i++) {
    text_puts(text, i ? ", " : " ");
    if (i == MOST_FIELDS_SHOWN) {
      text_puts(text, "...");
      break;
    }
    if (i < length) {
      lua_pushinteger(L, (lua_Integer)i + 1);
    } else {
      text_printf(text, "%s = ", keys.items[i - length]);
      lua_pushstring(L, keys.items[i - length]);
    }
    lua_rawget(L, table);
    put_value(L, text);
  }
  text_puts(text, length + keys.count ? " }" : "}");
}

static const char *spell_values(lua_State *L, int first) {
  Text text = {.arena = state_of(L)->program->arena};
  luaL_checkstack(L, LUA_MINSTACK, NULL);
  for (int i = first, last = lua_gettop(L); i <= last; i++) {
    if (lua_istable(L, i)) {
      put_table(L, i, &text);
    } else {
      lua_pushvalue(L, i);
      put_value(L, &text);
    }
    text_puts(&text, i < last ? ", " : "\n");
  }
  return text.data;
}

/* The new locals wait in the registry until the entry is known to be kept. */
static void run_entry(lua_State *L, void *data) {
  enum { KEPT = 1, FUNCTION };
  Running *running = data;
  const EntryForm form = form_of(L, state_of(L)->program->arena, running->entry.text);
  running->entry.is_expression = form == FORM_EXPRESSION || running->entry.outline.returns;
  push_locals(L);
  wrap(L, running, form, KEPT);
  state_push_source(L, running->source);
  lua_call(L, 0, 1);
  join_locals(L, FUNCTION, KEPT);
  lua_call(L, 0, LUA_MULTRET);
  if (running->entry.is_expression) {
    running->values = spell_values(L, FUNCTION);
    lua_newtable(L);
  }
  lua_setfield(L, LUA_REGISTRYINDEX, LOCALS ".new");
}

static void keep_locals(lua_State *L, void *data) {
  (void)data;
  push_locals(L);
  lua_getfield(L, LUA_REGISTRYINDEX, LOCALS ".new");
  for (lua_pushnil(L); lua_next(L, 2); lua_rawset(L, 1)) {
    lua_pushvalue(L, -2);
    lua_insert(L, -2);
  }
}

/* A global may still hold a quirk of the failed entry, so those are marked. */
static void roll_back(Program *program, const Program *before) {
  for (size_t i = before->quirks.count; i < program->quirks.count; i++)
    program->quirks.items[i]->broken = true;
  program->script->quirks_checked = program->quirks.count = before->quirks.count;
  program->backends.count = before->backends.count;
  program->protocols.count = before->protocols.count;
  program->exceptions.count = before->exceptions.count;
  program->runtimes.count = before->runtimes.count;
}

/* Runs the entry and checks its definitions, but replaces nothing yet. */
static bool try_entry(Script *script, Running *running) {
  const size_t errors = script->diags->errors;
  script->folder = "";
  if (!strings_contain(script->roots, running->source->name)) /* so that it may read what is in the working folder */
    PUSH(script->program->arena, script->roots, running->source->name);
  sandbox_begin(script, running->source->name);
  const bool reached = state_protect(script, script->diags, run_entry, running);
  script->redefinitions.count = 0;
  define_finish(script, reached);
  sandbox_begin(script, NULL);
  return reached && script->diags->errors == errors && state_protect(script, script->diags, keep_locals, NULL);
}

Entered prompt_enter(Program *program, const char *name, unsigned line, Bytes text) {
  Arena *arena = program->arena;
  Script *script = program->script;
  if (!script->prompt)
    script->prompt = arena_copy(arena, &(struct Prompt){.text.arena = arena}, sizeof(struct Prompt));
  /* Now, since what an entry loads would count as its own, and be undone with it. */
  script_load_parts(program, NULL, script->diags);
  const Program before = *program;
  text.data = arena_copy(arena, text.data, text.size);
  Running running = {.source = append_source(script->prompt, name, line, text),
                     .entry = {.text = text, .outline = transcript_outline(arena, text)}};
  if (!try_entry(script, &running)) {
    roll_back(program, &before);
    return (Entered){0};
  }
  PromptEntry *entry = &running.entry;
  for (size_t i = before.quirks.count; i < program->quirks.count; i++)
    PUSH(arena, entry->defined, program->quirks.items[i]);
  entry->defines_more =
      program->backends.count > before.backends.count || program->protocols.count > before.protocols.count ||
      program->exceptions.count > before.exceptions.count || program->runtimes.count > before.runtimes.count;
  const size_t replaced_before = script->replaced.count;
  if (entry->defined.count) {
    program->has_scripts = true;
    PUSH(arena, script->redefinitions, before.quirks.count);
    define_finish(script, true);
  }
  for (size_t i = replaced_before; i < script->replaced.count; i++)
    PUSH(arena, entry->replaced, script->replaced.items[i]);
  /* A question, such as `q.i8.max`, is no part of a script. */
  const bool defines = entry->defined.count || entry->defines_more;
  if (defines || !running.values)
    PUSH(arena, script->prompt->entries, *entry);
  return (Entered){true, entry->defined, entry->replaced, defines ? NULL : running.values};
}

typedef struct {
  Arena *arena;
  Bytes text;
  EntryForm form;
  Strings names;
} Question;

static void find_form(lua_State *L, void *data) {
  Question *question = data;
  question->form = form_of(L, question->arena, question->text);
}

/* A mistake within a definition waits for its end, so that the lines after it are not taken for entries. */
bool prompt_is_unfinished(Program *program, Arena *arena, Bytes text) {
  if (transcript_is_open(arena, text))
    return true;
  Question question = {.arena = arena, .text = text};
  state_protect(program->script, &(Diags){.arena = arena}, find_form, &question);
  return question.form == FORM_UNFINISHED;
}

/* No code of a script runs here: tables are read raw. */
static void find_names(lua_State *L, void *data) {
  Question *question = data;
  Arena *arena = question->arena;
  const char *path = question->text.data;
  push_locals(L);
  lua_pushglobaltable(L);
  if (!*path)
    question->names = state_keys(L, 1, arena);
  for (const char *at = path; *at && lua_istable(L, -1); at += *at == '.') {
    const char *key = arena_copy(arena, at, strcspn(at, "."));
    lua_pushstring(L, key);
    lua_rawget(L, 2);
    lua_replace(L, 2);
    if (at == path && lua_getfield(L, 1, key) == LUA_TFUNCTION && lua_getupvalue(L, -1, 1))
      lua_replace(L, 2);
    lua_settop(L, 2);
    at += strlen(key);
  }
  const Strings keys = lua_istable(L, 2) ? state_keys(L, 2, arena) : (Strings){0};
  EACH (key, keys)
    PUSH(arena, question->names, *path ? arena_printf(arena, "%s.%s", path, *key) : *key);
}

Strings prompt_names(Program *program, Arena *arena, const char *path) {
  Question question = {.arena = arena, .text = bytes_of(path)};
  state_protect(program->script, &(Diags){.arena = arena}, find_names, &question);
  return question.names;
}
