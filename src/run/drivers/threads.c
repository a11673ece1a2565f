/* Each processor takes whole groups in turn. With no barrier, a group's threads run one after another. With barriers
 * or warps each has a stack of its own and runs until it has to wait, round after round. Shared variables exist once,
 * so a module that has them gets one processor. */
#include "run/drivers/threads.h"

#include "run/drivers/waiting.h"

#include <inttypes.h>
#include <malloc.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK = 1 << 20, STACK_GUARD = 1 << 16, SIGNAL_STACK = 1 << 16, HIDDEN_ARGUMENTS = 256 };

/* AddressSanitizer cannot follow a change of stack. */
#define SWITCHES_STACKS __attribute__((no_sanitize("address"), noinline))

typedef struct {
  ucontext_t context;
  char *stack;
} Fiber;

typedef struct {
  const Launch *launch;
  const Grid *grid;
  ThreadBody body;
  void *const *arguments;
  uint32_t group_threads;
  uint64_t groups, threads; /* those from this index on are not started */
  atomic_uint_fast64_t next_group;
  struct {
    uint32_t group_count[DIMENSIONS];
    uint16_t group_size[DIMENSIONS], remainder[DIMENSIONS];
    uint64_t reserved[2], offset[DIMENSIONS];
    uint16_t dimensions;
    char rest[HIDDEN_ARGUMENTS];
  } described; /* as a kernel's hidden arguments begin under HSA */
  struct {
    uint16_t header, dimensions, group_size[DIMENSIONS], reserved;
    uint32_t size[DIMENSIONS];
    char rest[HIDDEN_ARGUMENTS];
  } packet;       /* and its dispatch packet */
  bool needs_all; /* a barrier waits for a thread that has ended too */
  atomic_bool is_stuck;
  Deadlock deadlock; /* set by the one that finds the launch stuck, as is: */
  uint64_t stuck_group;
} Work;

typedef struct {
  Work *work;
  pthread_t thread;
  char *signal_stack;
  uint32_t group[DIMENSIONS], local[DIMENSIONS];
  Fiber *fibers; /* NULL with no barriers */
  Waiter *waiters;
  uint32_t running; /* its place in both */
  ucontext_t scheduler;
  jmp_buf stopped;
  void *locals; /* the thread-local variables of the thread that is running */
} Processor;

/* Hooks take no context. */
static _Thread_local Processor *here;

static uint64_t index_of(const Processor *processor) {
  const Grid *grid = processor->work->grid;
  uint64_t index = 0;
  for (int d = DIMENSIONS - 1; d >= 0; d--)
    index = (index * grid->group_count[d] + processor->group[d]) * grid->group_size[d] + processor->local[d];
  return index;
}

int64_t threads_current(void) { return here ? (int64_t)index_of(here) : -1; }

static void run_thread(const Processor *processor) {
  const uint64_t index = index_of(processor);
  if (index < processor->work->threads)
    processor->work->body(index, processor->work->arguments);
}

/* Steps through positions with x fastest. False when it comes round to the first. */
static bool advance(uint32_t *position, const uint32_t *extent) {
  for (int d = 0; d < DIMENSIONS; d++) {
    if (++position[d] < extent[d])
      return true;
    position[d] = 0;
  }
  return false;
}

/* As swapcontext, at which AddressSanitizer prints a warning. */
SWITCHES_STACKS static void switch_to(ucontext_t *from, const ucontext_t *to) {
  volatile bool back = false;
  getcontext(from);
  if (!back) {
    back = true;
    setcontext(to);
  }
}

static uint32_t local_id(uint32_t d) { return d < DIMENSIONS ? here->local[d] : 0; }
static uint32_t group_id(uint32_t d) { return d < DIMENSIONS ? here->group[d] : 0; }
static uint32_t group_size(uint32_t d) { return d < DIMENSIONS ? here->work->grid->group_size[d] : 1; }
static uint32_t group_count(uint32_t d) { return d < DIMENSIONS ? here->work->grid->group_count[d] : 1; }
static void **locals(void) { return &here->locals; }
static const void *described_grid(bool is_fifth) {
  static const uint64_t earlier[7];
  return is_fifth ? (const void *)&here->work->described : earlier;
}
static const void *described_packet(void) { return &here->work->packet; }

SWITCHES_STACKS static void barrier(void) {
  here->waiters[here->running].state = THREAD_AT_BARRIER;
  switch_to(&here->fibers[here->running].context, &here->scheduler);
}

SWITCHES_STACKS static const Meeting *wait_as(ThreadState state, uint32_t width, uint64_t lanes, uint32_t purpose,
                                              uint64_t value) {
  Waiter *waiter = &here->waiters[here->running];
  waiter->state = state;
  waiter->width = width >= 1 && width <= MOST_LANES ? width : MOST_LANES;
  waiter->lanes = lanes;
  waiter->purpose = purpose;
  waiter->value = value;
  switch_to(&here->fibers[here->running].context, &here->scheduler);
  return &waiter->met;
}

SWITCHES_STACKS static const Meeting *meet(uint32_t width, uint64_t lanes, uint32_t purpose, uint64_t value) {
  return wait_as(THREAD_MEETS, width, lanes, purpose, value);
}

SWITCHES_STACKS static const Meeting *converge(uint32_t width, uint32_t turn, uint64_t value) {
  return wait_as(THREAD_CONVERGES, width, 0, turn, value);
}

SWITCHES_STACKS static void stop(void) {
  if (!here->fibers)
    _longjmp(here->stopped, 1);
  here->waiters[here->running].state = THREAD_ENDED;
  setcontext(&here->scheduler);
}

SWITCHES_STACKS static void start_fiber(void) {
  run_thread(here);
  stop();
}

/* Takes the next value from a buffer in which each is aligned to its size. */
static const void *next_value(const char **values, size_t size) {
  const char *at = *values + -(uintptr_t)*values % size;
  *values = at + size;
  return at;
}

/* printf, with the values packed in a buffer as a GPU's library takes them. */
static int packed_printf(const char *format, const char *values) {
  flockfile(stdout);
  while (*format) {
    size_t length = *format == '%' ? 1 + strspn(format + 1, "-+ #.0123456789hlz") : 0;
    char one[32] = "";
    const bool converts = length && length + 1 < sizeof one && format[length];
    const int letter = converts ? format[length] : 0;
    length = converts ? length + 1 : 1;
    memcpy(one, format, length);
    if (!letter || !strchr("diouxXcspaAeEfFgG", letter))
      (void)fputs(letter == '%' ? "%" : one, stdout);
    else if (strchr("aAeEfFgG", letter))
      printf(one, *(const double *)next_value(&values, sizeof(double)));
    else if (strchr("sp", letter))
      printf(one, *(const char *const *)next_value(&values, sizeof(char *)));
    else if (strpbrk(one, "lz"))
      printf(one, *(const int64_t *)next_value(&values, sizeof(int64_t)));
    else
      printf(one, *(const int *)next_value(&values, sizeof(int)));
    format += length;
  }
  funlockfile(stdout);
  return 0;
}

/* A device's own heap, which has a size. */
static void *limited_malloc(size_t size) {
  const Launch *launch = here->work->launch;
  void *block = size <= launch->device->heap_size ? malloc(size) : NULL;
  const size_t taken = malloc_usable_size(block);
  if (atomic_fetch_add(launch->allocated, taken) + taken <= launch->device->heap_size)
    return block;
  *launch->allocated -= taken;
  free(block);
  return NULL;
}

static void limited_free(void *block) {
  *here->work->launch->allocated -= malloc_usable_size(block);
  free(block);
}

#define EXPORT(function) {#function, (void (*)(void))(function)}
const ThreadsExport threads_exports[] = {EXPORT(local_id),
                                         EXPORT(group_id),
                                         EXPORT(group_size),
                                         EXPORT(group_count),
                                         EXPORT(barrier),
                                         EXPORT(meet),
                                         EXPORT(converge),
                                         {"packet", (void (*)(void))described_packet},
                                         EXPORT(stop),
                                         EXPORT(locals),
                                         {"grid", (void (*)(void))described_grid},
                                         {"vprintf", (void (*)(void))packed_printf},
                                         {"malloc", (void (*)(void))limited_malloc},
                                         {"free", (void (*)(void))limited_free},
                                         {0}};

static void run_in_turn(Processor *processor) {
  const Work *work = processor->work;
  if (_setjmp(processor->stopped) && !advance(processor->local, work->grid->group_size))
    return;
  do
    run_thread(processor);
  while (advance(processor->local, work->grid->group_size));
}

static void reset_fiber(Fiber *fiber) {
  getcontext(&fiber->context);
  fiber->context.uc_stack = (stack_t){.ss_sp = fiber->stack, .ss_size = STACK};
  makecontext(&fiber->context, start_fiber, 0);
}

/* False if its threads wait for each other for ever. */
static bool run_in_rounds(Processor *processor, Deadlock *deadlock) {
  const Work *work = processor->work;
  for (uint32_t i = 0; i < work->group_threads; i++) {
    reset_fiber(&processor->fibers[i]);
    processor->waiters[i].state = THREAD_RUNS;
  }
  uint32_t live = work->group_threads;
  do
    for (uint32_t i = 0; i < work->group_threads; i++, advance(processor->local, work->grid->group_size)) {
      if (processor->waiters[i].state != THREAD_RUNS)
        continue;
      processor->running = i;
      switch_to(&processor->scheduler, &processor->fibers[i].context);
      live -= processor->waiters[i].state == THREAD_ENDED;
    }
  while (live && waiting_release(processor->waiters, work->group_threads, work->needs_all, deadlock));
  return !live;
}

static void *run_groups(void *data) {
  Processor *processor = here = data;
  Work *work = processor->work;
  stack_t before;
  sigaltstack(&(stack_t){.ss_sp = processor->signal_stack, .ss_size = SIGNAL_STACK}, &before);
  for (uint64_t next = work->next_group++; next < work->groups && !work->is_stuck; next = work->next_group++) {
    uint64_t group = next;
    for (int d = 0; d < DIMENSIONS; group /= work->grid->group_count[d++])
      processor->group[d] = (uint32_t)(group % work->grid->group_count[d]);
    Deadlock deadlock;
    if (!processor->fibers) {
      run_in_turn(processor);
    } else if (!run_in_rounds(processor, &deadlock) && !atomic_exchange(&work->is_stuck, true)) {
      work->deadlock = deadlock;
      work->stuck_group = next;
    }
  }
  sigaltstack(&before, NULL);
  here = NULL;
  return NULL;
}

static void unmap_stack(void *stack) { munmap(stack, STACK_GUARD + STACK); }

static bool give_fibers(Arena *arena, Processor *processor) {
  processor->fibers = NEW_ARRAY(arena, Fiber, processor->work->group_threads);
  processor->waiters = NEW_ARRAY(arena, Waiter, processor->work->group_threads);
  for (uint32_t i = 0; i < processor->work->group_threads; i++) {
    char *stack = mmap(NULL, STACK_GUARD + STACK, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED)
      return false;
    arena_defer(arena, unmap_stack, stack);
    mprotect(stack, STACK_GUARD, PROT_NONE);
    processor->fibers[i].stack = stack + STACK_GUARD;
  }
  return true;
}

static const char *describe_deadlock(Arena *arena, const Work *work) {
  const Deadlock *deadlock = &work->deadlock;
  const char *who = arena_printf(arena, "thread %" PRIu32 " of group %" PRIu64, deadlock->waiter, work->stuck_group);
  if (deadlock->waiter == deadlock->missing)
    return arena_printf(arena, "%s is not among the lanes that it names", who);
  return arena_printf(arena, "%s waits %s for thread %" PRIu32 ", which %s", who,
                      deadlock->at_barrier ? "at a barrier" : "in its warp", deadlock->missing,
                      deadlock->has_ended ? "has returned" : "waits elsewhere");
}

bool threads_run(const Launch *launch, ThreadBody body, void *const *arguments, const char **deadlock) {
  const Grid *grid = &launch->grid;
  Work work = {.launch = launch, .grid = grid, .body = body, .arguments = arguments, .group_threads = 1, .groups = 1};
  for (int d = 0; d < DIMENSIONS; d++) {
    work.group_threads *= grid->group_size[d];
    work.groups *= grid->group_count[d];
    work.described.group_count[d] = grid->group_count[d];
    work.described.group_size[d] = (uint16_t)grid->group_size[d];
    work.packet.group_size[d] = work.described.group_size[d];
    work.packet.size[d] = grid->group_count[d] * grid->group_size[d];
    if (!d || work.packet.size[d] > 1)
      work.packet.dimensions = work.described.dimensions = (uint16_t)(d + 1);
  }
  /* Where the hardware can end a thread, it also stops waiting for one that has returned. */
  work.needs_all = device_has_grid(launch->device) && !launch->device->backend->hooks[HOOK_STOP];
  /* A kernel for a grid tests the bound itself. */
  work.threads = device_has_grid(launch->device) ? UINT64_MAX : launch->threads;
  const size_t wanted = launch->has_shared ? 1 : launch->jobs < work.groups ? launch->jobs : work.groups;
  Arena arena = arena_make(launch_arena(launch)->heap);
  Processor *processors = NEW_ARRAY(&arena, Processor, wanted);
  size_t started = 0;
  for (Processor *next = processors; started < wanted; started++, next++) {
    next->work = &work;
    next->signal_stack = arena_alloc(&arena, SIGNAL_STACK, 1);
    if ((launch->has_barriers && !give_fibers(&arena, next)) || pthread_create(&next->thread, NULL, run_groups, next))
      break;
  }
  for (size_t i = 0; i < started; i++)
    pthread_join(processors[i].thread, NULL);
  arena_free(&arena);
  *deadlock = work.is_stuck ? describe_deadlock(launch_arena(launch), &work) : NULL;
  return started;
}
