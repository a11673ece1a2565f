#include "fuzz.h"

static const struct {
  const char *name;
  void (*run)(Job *job, Bytes input);
} targets[] = {{"script", fuzz_script}, {"body", fuzz_body},         {"pattern", fuzz_pattern},   {"wire", fuzz_wire},
               {"flags", fuzz_flags},   {"argument", fuzz_argument}, {"manifest", fuzz_manifest}, {"words", fuzz_words},
               {"entry", fuzz_entry},   {"value", fuzz_value},       {"method", fuzz_method}};

foible_context *fuzz_context(void) {
  const char *const limits[] = {"instructions=200K", "memory=2M", "code=4M", "definitions=200", "body=5000", NULL};
  const foible_options options = {.version = FOIBLE_OPTIONS_VERSION,
                                  .definitions = (const char *[]){"julia=1.12.5", NULL},
                                  .no_std = true,
                                  .limits = limits};
  foible_context *context = NULL;
  fuzz_require(foible_new(&context, &options) == FOIBLE_OK, "no context");
  return context;
}

static void give_up(void *unused) {
  (void)unused;
  fuzz_require(false, "a reader asked for more memory than there is");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  size_t chosen = 0;
  while (chosen < COUNT(targets) && !string_equal(targets[chosen].name, getenv("FOIBLE_FUZZ")))
    chosen++;
  fuzz_require(chosen < COUNT(targets), "FOIBLE_FUZZ names no target");
  Heap heap = heap_make(NULL);
  heap.trap = (Trap){give_up, NULL};
  Arena arena = arena_make(&heap);
  Diags diags = {.arena = &arena};
  Job job = {.arena = &arena, .diags = &diags, .caller = &(Caller){.socket = -1}};
  targets[chosen].run(&job, (Bytes){arena_copy(&arena, data, size), size});
  arena_free(&arena);
  return 0;
}
