/* The driver for this machine's processors: links the object that run/simulate.c made into the launch's child. */
#include "run/drivers/simulate.h"
#include "run/drivers/threads.h"

#include <dlfcn.h>
#include <llvm-c/LLJIT.h>

typedef struct {
  LLVMOrcLLJITRef jit;
  ThreadBody body;
  char *mailbox;
  void **arguments;
} Jit;

static void check(const Launch *launch, LLVMErrorRef error) {
  if (error)
    launch_fail(launch, FAILURE_REFUSED, "it cannot be linked into a process\n%s", LLVMGetErrorMessage(error));
}

static void on_link_error(void *launch, LLVMErrorRef error) { check(launch, error); }

static void *address_of(const Launch *launch, const char *name) {
  LLVMOrcExecutorAddress address = 0;
  check(launch, LLVMOrcLLJITLookup(((Jit *)launch->state)->jit, &address, name));
  return (void *)(uintptr_t)address;
}

static void define_exports(const Launch *launch, LLVMOrcLLJITRef jit) {
  for (const ThreadsExport *export = threads_exports; export->name; export++) {
    const char *name = arena_printf(launch_arena(launch), THREADS_PREFIX "%s", export->name);
    LLVMOrcCSymbolMapPair pair = {LLVMOrcLLJITMangleAndIntern(jit, name),
                                  {(uintptr_t)export->function, {LLVMJITSymbolGenericFlagsCallable, 0}}};
    check(launch, LLVMOrcJITDylibDefine(LLVMOrcLLJITGetMainJITDylib(jit), LLVMOrcAbsoluteSymbols(&pair, 1)));
  }
}

static void open_jit(Launch *launch) {
  Arena *arena = launch_arena(launch);
  Jit *state = launch->state = NEW(arena, Jit);
  /* Code generation calls these for halves, wide division and the like. */
  dlopen("libgcc_s.so.1", RTLD_NOW | RTLD_GLOBAL);
  dlopen("libm.so.6", RTLD_NOW | RTLD_GLOBAL);
  check(launch, LLVMOrcCreateLLJIT(&state->jit, NULL));
  LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(state->jit), on_link_error, launch);
  define_exports(launch, state->jit);
  LLVMMemoryBufferRef object =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(launch->image.data, launch->image.size, "kernel");
  check(launch, LLVMOrcLLJITAddObjectFile(state->jit, LLVMOrcLLJITGetMainJITDylib(state->jit), object));
  state->body = (ThreadBody)address_of(launch, SIMULATE_ENTRY);
  if (launch_mailbox_size(launch))
    state->mailbox = launch->device->passes_mailbox ? arena_alloc(arena, launch_mailbox_size(launch), 1)
                                                    : address_of(launch, DEVICE_MAILBOX);
  state->arguments = NEW_ARRAY(arena, void *, launch->arguments.count + 3);
  for (size_t i = 0; i < launch->arguments.count; i++)
    state->arguments[i] = launch->arguments.items[i].data;
  state->arguments[launch->arguments.count] = &launch->threads;
  if (launch->device->heap == HEAP_ARGUMENT)
    state->arguments[launch_heap_index(launch)] = arena_alloc(arena, launch->device->heap_size, 1);
  launch->allocated = NEW(arena, _Atomic uint64_t);
  state->arguments[launch_mailbox_index(launch)] = state->mailbox;
  launch_announce(launch, device_has_grid(launch->device) ? "simulated" : "host");
}

static void run_threads(Launch *launch) {
  const Jit *state = launch->state;
  const char *deadlock = NULL;
  if (!threads_run(launch, state->body, state->arguments, &deadlock))
    launch_fail(launch, FAILURE_REFUSED, "there is no room for its threads' stacks; try a smaller --group-size");
  if (deadlock)
    launch_fail(launch, FAILURE_BARRIER, "%s", deadlock);
}

static void take_mailbox(Launch *launch, char *mailbox) {
  const Jit *state = launch->state;
  memcpy(mailbox, state->mailbox, launch_mailbox_size(launch));
  memset(state->mailbox, 0, launch_mailbox_size(launch));
}

static const char *text_at(Launch *launch, PartName part, uint64_t address) {
  (void)launch;
  (void)part;
  return (const char *)(uintptr_t)address;
}

const Driver driver_jit = {
    "jit", FOIBLE_FORMAT_BC, 1, simulate_compile, open_jit, run_threads, take_mailbox, text_at, NULL, NULL};
