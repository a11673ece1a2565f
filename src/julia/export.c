/* The file has four parts: what the package's conventions need, the operations and helpers that translated bodies
 * call, and the methods. A plain overlay names the table itself, so it stays plain whatever @device_override means. */
#include "julia/export.h"

#include "julia/bodies.h"
#include "julia/operations.h"
#include "julia/package.h"
#include "julia/plan.h"
#include "julia/reword.h"
#include "julia/translate.h"

enum { COMMENT_WIDTH = 110 };

typedef struct {
  Arena *arena;
  Translation translation;
  Strings imports, sources; /* each is written once */
  Text methods;
  const char *condition; /* of the `@static if` that is open */
  const Quirk *described;
  Table reworded;
  Table throwers; /* the name of each shared throw, by its code */
  Strings thrower_names;
} File;

/* Each line of `lines`, moved `depth` steps to the right. */
static void put_lines(Text *text, const char *lines, int depth) {
  while (*lines) {
    const int length = (int)strcspn(lines, "\n");
    text_printf(text, "%*s%.*s\n", length ? 4 * depth : 0, "", length, lines);
    lines += length + (lines[length] == '\n');
  }
}

/* Only printable ASCII is kept, so nothing in it can end the comment or upset Julia's parser. */
static void put_comment(Text *text, const char *words) {
  while (*words) {
    size_t length = strlen(words);
    for (size_t at = COMMENT_WIDTH; length > COMMENT_WIDTH && at > 0; at--)
      length = words[at] == ' ' ? at : length;
    text_puts(text, "# ");
    for (size_t i = 0; i < length; i++)
      text_add(text, words[i] >= ' ' && words[i] <= '~' ? words + i : "?", 1);
    text_puts(text, "\n");
    words += length + (words[length] == ' ');
  }
}

static void set_condition(File *file, const char *condition) {
  if (string_equal(condition, file->condition))
    return;
  if (file->condition) {
    file->methods.size--; /* the blank line after its last method */
    text_puts(&file->methods, "end\n\n");
  }
  if (condition)
    text_printf(&file->methods, "@static if %s\n", condition);
  file->condition = condition;
}

/* @device_function also defines the host's method, so it is not for a function of another module. */
static const char *declaration(const File *file, const Exported *export) {
  const JuliaPackage *package = file->translation.package;
  if (export->quirk->device_only && !strchr(export->method.function, '.'))
    return "@device_function";
  if (export->plain)
    return arena_printf(file->arena, "Base.Experimental.@overlay %s", package->table);
  return package->consistent ? "@device_override" : "@device_override @foible_consistent";
}

static bool only_throws(const Exported *export) {
  return !export->julia->body && (!export->quirk->signature || export->quirk->signature->never);
}

static const char *inlining(const Exported *export) {
  if (export->quirk->inlining == INLINE_ALWAYS)
    return " @inline";
  return export->quirk->inlining == INLINE_NEVER || only_throws(export) ? " @noinline" : "";
}

/* Julia compiles a method again for each list of argument types, and reporting an exception takes some 50 instructions.
 * So a lone throw goes into a function of no arguments, which they share. Gives the call of that, or NULL. */
static const char *shared_throw(File *file, const Exported *export, const char *code) {
  const bool is_lone = string_starts(code, "    @gputhrow ") && !strchr(code, '\n')[1];
  if (!only_throws(export) || !is_lone || export->quirk->inlining == INLINE_NEVER)
    return NULL;
  char *name = table_get(&file->throwers, code);
  if (!name) {
    const char *word = export->method.name;
    name = arena_printf(file->arena, "foible_only_%.*s", (int)strspn(word, "abcdefghijklmnopqrstuvwxyz_"), word);
    while (strings_contain(file->thrower_names, name))
      name = arena_printf(file->arena, "%s_", name);
    PUSH(file->arena, file->thrower_names, name);
    table_put(file->arena, &file->throwers, code, name);
    strings_add_once(file->arena, &file->sources,
                     arena_printf(file->arena, "@noinline %s() = %.*s", name, (int)strlen(code) - 5, code + 4));
  }
  return arena_printf(file->arena, "    %s()\n", name);
}

static void put_reason(File *file, Text *text, const Exported *export) {
  const bool is_described =
      file->described && string_equal(file->described->name, export->quirk->name) && export->julia->body;
  file->described = export->quirk;
  if (export->julia->why && !is_described)
    put_comment(text, export->julia->why);
  if (export->plain && !export->quirk->device_only)
    put_comment(text, arena_printf(file->arena, "A plain overlay: %s.", export->plain));
  else if (export->is_unproved)
    put_comment(text, "Declared consistent without a proof: `foible audit` finds no difference from Julia's method.");
}

static int count_lines(const char *text) {
  int count = 0;
  for (; *text; text++)
    count += *text == '\n';
  return count;
}

/* Gives the method's head. */
static const char *put_translated(File *file, Text *body, const Exported *export) {
  Translation *translation = &file->translation;
  const Backend *backend = translation->selection->backend;
  Impl *device = select_device(export->quirk, backend);
  const Translated translated = translate_device(translation, device);
  const MethodHead head =
      method_head(translation->job->diags, backend, export->quirk, &export->method, translated.params);
  if (head.arguments)
    text_printf(body, "    local result = %s(%s)\n    return %s\n",
                translate_as_helper(translation, export->quirk, device), head.arguments, head.returned);
  else
    text_puts(body, translated.statements);
  return head.head;
}

static void put_method(File *file, Exported *export) {
  const JuliaMethod *julia = export->julia;
  const char *head = export->method.text;
  Text body = {.arena = file->arena};
  if (julia->body)
    put_lines(&body, julia->body, 1);
  else
    head = put_translated(file, &body, export);
  const Strings names = {(const char *[]){export->quirk->name, export->method.name, export->method.function}, 3, 0};
  const char *code = reword(file->arena, file->translation.package, names, text_string(&body), &file->reworded);
  strings_add_once(file->arena, &file->imports, julia->import);
  if (julia->helpers)
    strings_add_once(file->arena, &file->sources,
                     reword(file->arena, file->translation.package, names, julia->helpers, &file->reworded));
  const char *call = shared_throw(file, export, code);
  Text text = {.arena = file->arena};
  put_reason(file, &text, export);
  text_printf(&text, "%s%s%s%s function %s\n%send\n\n", declaration(file, export), call ? " @inline" : inlining(export),
              julia->macros ? " " : "", julia->macros ? julia->macros : "", head, call ? call : code);
  set_condition(file, export->condition);
  export->first_line = count_lines(text_string(&file->methods)) + 1;
  export->last_line = export->first_line + count_lines(text_string(&text)) - 2;
  put_lines(&file->methods, text_string(&text), export->condition != NULL);
}

static void put_opening(const File *file, Text *text) {
  const JuliaPackage *package = file->translation.package;
  put_comment(text, arena_printf(file->arena,
                                 "The quirks of %s, generated by `foible export --to julia -b %s`. Edit the scripts, "
                                 "not this file.",
                                 package->name, file->translation.selection->backend->name));
  text_puts(text, "#\n");
  put_comment(text, "Unless its comment says otherwise, each @device_override is proved consistent with its script's "
                    "reference, or with Julia's method at a sample of types. `foible audit` compares this file with "
                    "Julia's own methods: run it for each version of Julia that you support.");
  text_puts(text, "\n");
  EACH (import, file->imports)
    text_printf(text, "import %s\n\n", *import);
  if (!package->gputhrow)
    return;
  text_puts(text, "if !isdefined(@__MODULE__, Symbol(\"@gputhrow\"))\n    macro gputhrow(type, reason)\n");
  put_lines(text, package->gputhrow, 2);
  text_puts(text, "    end\nend\n\n");
}

static void put_section(Text *text, const char *title, const char *code) {
  if (*code)
    text_printf(text, "## %s\n\n%s", title, code);
}

static const char *write_file(Job *job, const Program *program, const Selection *selection, const JuliaPackage *package,
                              Exports exports) {
  Arena *arena = job->arena;
  File file = {.arena = arena,
               .translation = {.job = job, .program = program, .selection = selection, .package = package},
               .methods.arena = arena};
  EACH (export, exports)
    if (!export->julia->body || export->quirk->layer == LAYER_USER)
      strings_add_once(arena, &file.translation.overlaid, export->method.name);
  EACH (export, exports)
    put_method(&file, export);
  set_condition(&file, NULL);
  Text helpers = {.arena = arena};
  EACH (source, file.sources) {
    put_lines(&helpers, *source, 0);
    text_puts(&helpers, "\n");
  }
  text_puts(&helpers, reword(arena, package, (Strings){0}, translate_helpers(&file.translation), &file.reworded));
  EACH (rewording, package->reasons)
    if (!table_get(&file.reworded, rewording->key))
      diag_warning(job->diags, "dead", package->place, "`reasons` has `%s`, which names no throw in the file",
                   rewording->key);
  const char *code = arena_printf(arena, "%s%s", text_string(&helpers), text_string(&file.methods));
  Text text = {.arena = arena};
  put_opening(&file, &text);
  put_section(&text, "Operations", operations_for(arena, code));
  put_section(&text, "Helpers", text_string(&helpers));
  put_section(&text, "Overlays", text_string(&file.methods));
  const int before = count_lines(text_string(&text)) - count_lines(text_string(&file.methods));
  EACH (export, exports) {
    export->first_line += before;
    export->last_line += before;
  }
  return arena_copy(arena, text.data, text.size - 1);
}

const char *export_julia(Job *job, const Program *program, const char *backend_name, const CheckOptions *options,
                         Verdicts *verdicts) {
  const JuliaPackage *package = package_require(program, backend_name, job->diags);
  if (!package)
    return "";
  const Selection *selection = select_all(program, program_backend(program, backend_name), job->arena, job->diags);
  const Exports exports = plan_exports(job, program, selection, package, options, verdicts);
  const char *text = write_file(job, program, selection, package, exports);
  const bool has_changed =
      !job->diags->errors && bodies_decide(job, program, options, package, backend_name, text, exports, verdicts);
  return has_changed ? write_file(job, program, selection, package, exports) : text;
}
