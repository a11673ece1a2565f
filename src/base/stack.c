#include "base/stack.h"

#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define HAS_ASAN
#endif
#endif
#if defined(HAS_ASAN) || defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#else
#define __sanitizer_start_switch_fiber(saved, bottom, size) ((void)(saved), (void)(bottom), (void)(size))
#define __sanitizer_finish_switch_fiber(saved, bottom, size) ((void)(saved), (void)(bottom), (void)(size))
#endif

enum { GUARD = 1 << 16 };

typedef struct {
  void (*work)(void *data);
  void *data;
} Task;

/* makecontext passes only ints. */
static void start(unsigned high, unsigned low) {
  const Task *task = (const Task *)((uintptr_t)high << 32 | low);
  const void *outer = NULL;
  size_t outer_size = 0;
  __sanitizer_finish_switch_fiber(NULL, &outer, &outer_size);
  task->work(task->data);
  __sanitizer_start_switch_fiber(NULL, outer, outer_size);
}

/* AddressSanitizer prints a warning from swapcontext, and none from its two halves. */
static void switch_to(void *stack, size_t size, const Task *task) {
  ucontext_t outer;
  ucontext_t inner;
  void *saved = NULL;
  volatile bool started = false;
  getcontext(&inner);
  inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
  inner.uc_link = &outer;
  makecontext(&inner, (void (*)(void))start, 2, (unsigned)((uintptr_t)task >> 32), (unsigned)(uintptr_t)task);
  getcontext(&outer);
  if (!started) {
    started = true;
    __sanitizer_start_switch_fiber(&saved, stack, size);
    setcontext(&inner);
  }
  __sanitizer_finish_switch_fiber(saved, NULL, NULL);
}

bool stack_run(size_t size, void (*work)(void *data), void *data) {
  char *mapping =
      mmap(NULL, GUARD + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapping == MAP_FAILED)
    return false;
  const bool guarded = mprotect(mapping, GUARD, PROT_NONE) == 0;
  if (guarded)
    switch_to(mapping + GUARD, size, &(Task){work, data});
  munmap(mapping, GUARD + size);
  return guarded;
}
