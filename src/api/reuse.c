/* The scripts have just been loaded, and in the sandbox what they define follows from their text and the options. So
 * the key is those, the modules that they name, and the programs that do the work. An entry is named by the question
 * and the scripts' paths alone, so an edit replaces it and the cache does not grow. It starts with a digest of the key
 * and the rest, which a stale or torn entry fails. */
#include "api/reuse.h"

#include "base/embedded.h"
#include "base/file.h"
#include "script/state.h"

#include <gnu/libc-version.h>
#include <llvm-c/Core.h>

#define FOLDER "results-1"
enum { LARGEST_FILE = 256 << 20 };

static void put_options(Text *name, const foible_context *context) {
  const foible_options *options = &context->options;
  wire_put_list(name, options->definitions);
  wire_put_list(name, options->include_dirs);
  wire_put_list(name, options->limits);
  wire_put_list(name, strings_terminated(name->arena, context->program->script->roots));
  wire_put(name, options->no_std);
  text_add(name, &options->timeout, sizeof options->timeout);
}

static bool put_modules(Text *key, const Program *program) {
  Table seen = {0};
  EACH (quirk, program->quirks) {
    const Impl *host = (*quirk)->host;
    Bytes module;
    if (!host || host->kind != IMPL_LLVM || table_get(&seen, host->path))
      continue;
    if (file_read(key->arena, host->path, LARGEST_FILE, &module))
      return false;
    table_put(key->arena, &seen, host->path, key);
    text_puts(key, digest_of(&module, 1).hex);
  }
  return true;
}

bool reuse_open(Arena *arena, const foible_context *context, Bytes question, Reuse *reuse) {
  if (!context->options.cache_dir || context->options.no_sandbox || context->diags.errors)
    return false;
  Text key = {.arena = arena};
  wire_put_bytes(&key, question);
  put_options(&key, context);
  const Digest name = digest_of((Bytes[]){text_bytes(&key)}, 1);
  unsigned llvm[3];
  LLVMGetVersion(&llvm[0], &llvm[1], &llvm[2]);
  text_printf(&key, "%s %u.%u.%u %s", embedded_build_id, llvm[0], llvm[1], llvm[2], gnu_get_libc_version());
  wire_put(&key, context->diags.list.count); /* the scripts' may have been taken */
  const Script *script = context->program->script;
  for (size_t i = script->library_sources; i < script->sources.count; i++) {
    wire_put_string(&key, script->sources.items[i]->name);
    wire_put_bytes(&key, script->sources.items[i]->text);
  }
  if (!put_modules(&key, context->program))
    return false;
  *reuse = (Reuse){arena_printf(arena, "%s/" FOLDER "/%s", context->options.cache_dir, name.hex),
                   digest_of((Bytes[]){text_bytes(&key)}, 1)};
  return true;
}

static Digest seal_of(const Reuse *reuse, Bytes results) {
  return digest_of((Bytes[]){bytes_of(reuse->key.hex), results}, 2);
}

bool reuse_load(Arena *arena, const Reuse *reuse, Bytes *results) {
  const size_t seal = strlen(reuse->key.hex);
  Bytes file;
  if (file_read(arena, reuse->path, LARGEST_FILE, &file) || file.size < seal)
    return false;
  *results = (Bytes){file.data + seal, file.size - seal};
  return memcmp(file.data, seal_of(reuse, *results).hex, seal) == 0;
}

void reuse_store(Arena *arena, const Reuse *reuse, Bytes results) {
  Text file = {.arena = arena};
  text_puts(&file, seal_of(reuse, results).hex);
  text_add(&file, results.data, results.size);
  if (file.size <= LARGEST_FILE && !file_make_folder(arena, file_beside(arena, reuse->path, "")))
    file_write(arena, reuse->path, text_bytes(&file));
}
