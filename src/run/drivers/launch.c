/* The child that runs a kernel, and its supervision. Arrays live in memory that both processes share, each ending at
 * pages that cannot be touched, so a kernel on the CPU that runs off one is caught, and the error can say which. */
#include "run/drivers/launch.h"

#include "device/target/target.h"
#include "run/drivers/threads.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { TAG_DEVICE, TAG_STARTED, TAG_OUTCOME, TAG_FAILURE, TAG_FAULT, TAG_PROCESSOR };
enum { GUARD = 16 << 20, CANARY = 0xa5, PATIENCE = 120 }; /* seconds for all that is not the kernel */

/* Printed after each launch, to tell their output apart. */
static const char separator[] = "\0foible\0";

typedef struct {
  int signal;
  uintptr_t address;
  int64_t thread;
} Fault;

/* ---- In the child ---- */

void launch_fail(const Launch *launch, Failure failure, const char *format, ...) {
  Text wire = {.arena = launch_arena(launch)};
  va_list args;
  va_start(args, format);
  wire_put(&wire, failure);
  wire_put_string(&wire, arena_vprintf(wire.arena, format, args));
  va_end(args);
  child_send(launch->caller, TAG_FAILURE, text_bytes(&wire));
  _exit(1);
}

void launch_announce(const Launch *launch, const char *device) {
  child_send(launch->caller, TAG_DEVICE, bytes_of(device));
}

void launch_load(const Launch *launch, const char *library, const char *const *names, size_t count, void *functions) {
  void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  if (!handle)
    launch_fail(launch, FAILURE_MISSING, "its driver cannot be loaded: %s", dlerror());
  for (size_t i = 0; i < count; i++) {
    void *function = dlsym(handle, names[i]);
    if (!function)
      launch_fail(launch, FAILURE_MISSING, "%s is too old: it has no %s", library, names[i]);
    memcpy((char *)functions + i * sizeof function, (const void *)&function, sizeof function);
  }
}

bool launch_wants(const Launch *launch, size_t index, const char *name) {
  const char *wanted = launch->device_name;
  if (wanted && !wanted[strspn(wanted, "0123456789")])
    return strtoull(wanted, NULL, 10) == index;
  return !wanted || strcasestr(name, wanted);
}

/* Set in the child alone: a signal handler can reach it in no other way. */
static const Caller *_Atomic faults_go_to;

static void on_fault(int number, siginfo_t *info, void *context) {
  (void)context;
  const Caller *caller = atomic_exchange(&faults_go_to, NULL);
  const Fault fault = {number, (uintptr_t)info->si_addr, threads_current()};
  while (!caller) /* another thread is reporting */
    pause();
  child_send(caller, TAG_FAULT, (Bytes){(const char *)&fault, sizeof fault});
  _exit(1);
}

/* Before the driver opens, so that its own handlers win: PoCL has one that steps over a division by zero. */
static void catch_faults(const Caller *caller) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
  faults_go_to = caller;
  for (size_t i = 0; i < COUNT(faults); i++)
    sigaction(faults[i], &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK}, NULL);
}

static uint64_t nanoseconds(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void launch_once(Launch *launch) {
  Text wire = {.arena = launch_arena(launch)};
  child_send(launch->caller, TAG_STARTED, (Bytes){0});
  const uint64_t start = nanoseconds(CLOCK_MONOTONIC);
  const uint64_t used = nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
  launch->driver->run(launch);
  wire_put(&wire, nanoseconds(CLOCK_MONOTONIC) - start);
  wire_put(&wire, nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - used);
  const size_t size = launch_mailbox_size(launch);
  char *mailbox = arena_alloc(wire.arena, size + 1, 1);
  if (size)
    launch->driver->take(launch, mailbox);
  wire_put_bytes(&wire, (Bytes){mailbox, size});
  for (PartName name = PART_TYPE; name <= PART_REASON; name++) {
    const ProtocolPart *part = &launch->device->protocol->parts[name];
    uint64_t address = 0;
    if (part->kind == PART_POINTER)
      memcpy(&address, mailbox + part->offset, sizeof address);
    wire_put(&wire, address);
    wire_put_string(&wire, address ? launch->driver->text(launch, name, address) : NULL);
  }
  (void)fwrite(separator, 1, sizeof separator, stdout);
  (void)fflush(stdout);
  child_send(launch->caller, TAG_OUTCOME, text_bytes(&wire));
}

static void launch_in_child(const Caller *caller, void *data) {
  Launch *launch = data;
  launch->caller = caller;
  (void)setvbuf(stdout, NULL, _IOLBF, BUFSIZ); /* what a kernel printed before it crashed is worth the most */
  catch_faults(caller);
  if (launch->hides_llvm)
    isolate_llvm();
  launch->driver->open(launch);
  for (unsigned i = 0; i < launch->repeat; i++)
    launch_once(launch);
  if (launch->driver->finish)
    launch->driver->finish(launch);
}

static void ask_in_child(const Caller *caller, void *data) {
  Launch *launch = data;
  launch->caller = caller;
  child_send(caller, TAG_PROCESSOR, bytes_of(launch->driver->processor(launch)));
}

/* ---- In the worker ---- */

/* If this fails so will the launch, which says why. */
void launch_follow_device(Launch *launch) {
  Device *device = launch->device;
  if (!launch->driver->processor || device->is_cpu_chosen)
    return;
  Arena *arena = launch_arena(launch);
  Bytes name;
  const Child *child =
      child_run(arena, device->job->caller, ask_in_child, launch, (ChildLimits){.seconds = PATIENCE}, &name);
  if (child_state(child) == CHILD_DONE)
    target_prefer(device, arena_copy(arena, name.data, name.size));
}

static size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

/* What alignment leaves between an array's end and its guard. */
static size_t slack_of(const Launch *launch, const Argument *array) {
  return round_up(argument_size(array), launch->driver->alignment) - argument_size(array);
}

static void share(const Launch *launch, Argument *array) {
  const size_t size = argument_size(array);
  const size_t slack = slack_of(launch, array);
  const size_t room = round_up(size + slack + 1, (size_t)sysconf(_SC_PAGESIZE));
  char *start = mmap(NULL, room + 2 * (size_t)GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED ||
      mmap(start + GUARD, room, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
    heap_fail(launch_arena(launch)->heap);
  memset(start + GUARD, CANARY, room - size - slack);
  array->data = memcpy(start + GUARD + room - slack - size, array->data, size);
  memset(array->data + size, CANARY, slack);
}

/* "element 9 of argument 2 (i32, 4 elements)", or NULL if the address is near no array. */
static const char *describe_address(const Launch *launch, uintptr_t address) {
  EACH (array, launch->arguments) {
    const intptr_t offset = (intptr_t)(address - (uintptr_t)array->data);
    const intptr_t size = (intptr_t)array->type->size;
    if (array->is_array && offset >= -GUARD && offset < (intptr_t)argument_size(array) + GUARD)
      return arena_printf(launch_arena(launch), "element %" PRIdPTR " of argument %td, which is %s[%zu]",
                          (offset - (offset < 0 ? size - 1 : 0)) / size, array - launch->arguments.items + 1,
                          array->type->name, array->count);
  }
  return NULL;
}

static Diagnostic *report_crash(const Launch *launch, const char *how) {
  return diag_error(launch->device->job->diags, "crash", launch->device->entries.items[0].place, "`%s` crashed%s",
                    launch->kernel, how);
}

static const char check_lengths[] = "check the arrays' lengths against --threads, and the kernel's indexing";

static void report_fault(const Launch *launch, Fault fault, bool running) {
  if (!running) {
    diag_error(launch->device->job->diags, "driver", (Place){0}, "the %s driver crashed with SIG%s before `%s` ran",
               launch->driver->name, sigabbrev_np(fault.signal), launch->kernel);
    return;
  }
  Text how = {.arena = launch_arena(launch)};
  const bool of_memory = fault.signal == SIGSEGV || fault.signal == SIGBUS;
  const char *array = describe_address(launch, fault.address);
  if (fault.thread >= 0)
    text_printf(&how, " in thread %" PRId64, fault.thread);
  text_printf(&how, " with SIG%s: ", sigabbrev_np(fault.signal));
  if (!of_memory)
    text_puts(&how,
              fault.signal == SIGFPE ? "an integer division by zero, or one that overflows" : "it reached a trap");
  else if (array)
    text_printf(&how, "it touched %s", array);
  else
    text_puts(&how, fault.address < GUARD ? "it followed a null or small pointer"
                                          : "it followed a bad pointer, or ran out of stack");
  report_crash(launch, text_string(&how))->help =
      of_memory ? check_lengths : "test for the case in the kernel, and throw";
}

/* The guards lie on page boundaries; a write between one of them and the array shows only afterwards. */
static void check_canaries(const Launch *launch, const Argument *array) {
  const char *end = array->data + argument_size(array);
  const char *first = array->data - ((uintptr_t)array->data - 1) % (size_t)sysconf(_SC_PAGESIZE) - 1;
  for (const char *at = first; at < end + slack_of(launch, array); at++) {
    at = at == array->data ? end : at;
    if (at < end + slack_of(launch, array) && (unsigned char)*at != CANARY) {
      report_crash(launch,
                   arena_printf(launch_arena(launch), ": it wrote to %s", describe_address(launch, (uintptr_t)at)))
          ->help = check_lengths;
      return;
    }
  }
}

static void report_failure(const Launch *launch, WireReader *reader) {
  Diags *diags = launch->device->job->diags;
  const char *backend = launch->device->backend->name;
  const Failure failure = (Failure)wire_get(reader);
  const char *message = wire_get_string(reader);
  const size_t line = strcspn(message, "\n");
  Diagnostic *error = NULL;
  if (failure == FAILURE_CRASHED) {
    report_crash(launch, arena_printf(diags->arena, ": %s", message))->help = check_lengths;
    return;
  }
  if (failure == FAILURE_BARRIER) {
    error =
        diag_error(diags, "barrier", launch->device->entries.items[0].place, "in `%s`, %s", launch->kernel, message);
    diag_help(diags, error, "that is undefined on %s: have all those threads reach the same point", backend);
  } else if (failure == FAILURE_MISSING) {
    error = diag_misuse(diags, "driver", NULL, "cannot run on %s: %.*s", backend, (int)line, message);
    error->help = "install the driver, or add --simulate to run this back end's code on the CPU";
  } else {
    error = diag_error(diags, "driver", (Place){0}, "cannot run `%s` on %s: %.*s", launch->kernel, backend, (int)line,
                       message);
  }
  error->detail = message[line] ? message + line + 1 : NULL;
}

static Outcome read_outcome(WireReader *reader) {
  Outcome outcome = {.seconds = (double)wire_get(reader) / 1e9, .printed = ""};
  outcome.cpu_seconds = (double)wire_get(reader) / 1e9;
  outcome.mailbox = wire_get_bytes(reader);
  for (size_t i = 0; i < COUNT(outcome.texts); i++) {
    outcome.texts[i].address = wire_get(reader);
    outcome.texts[i].text = wire_get_string(reader);
  }
  return outcome;
}

static void receive(const Launch *launch, ChildEvent event, bool running, Outcomes *outcomes) {
  Arena *arena = launch_arena(launch);
  WireReader reader = {.arena = arena, .rest = event.payload};
  if (event.tag == TAG_DEVICE)
    outcomes->device = arena_copy(arena, event.payload.data, event.payload.size);
  else if (event.tag == TAG_OUTCOME)
    PUSH(arena, outcomes->list, read_outcome(&reader));
  else if (event.tag == TAG_FAILURE)
    report_failure(launch, &reader);
  else if (event.tag == TAG_FAULT)
    report_fault(launch, *(const Fault *)arena_copy(arena, event.payload.data, sizeof(Fault)), running);
}

static void deal_out_printed(Arena *arena, Bytes rest, Outcomes *outcomes) {
  Text all = {.arena = arena};
  for (size_t i = 0; rest.size; i++) {
    const char *end = memmem(rest.data, rest.size, separator, sizeof separator);
    const size_t size = end ? (size_t)(end - rest.data) : rest.size;
    const char *printed = arena_copy(arena, rest.data, size);
    if (i < outcomes->list.count)
      outcomes->list.items[i].printed = printed;
    text_puts(&all, printed);
    rest = end ? (Bytes){end + sizeof separator, rest.size - size - sizeof separator} : (Bytes){0};
  }
  outcomes->printed = text_string(&all);
}

static void report_end(const Launch *launch, const Child *child, bool running) {
  Diags *diags = launch->device->job->diags;
  if (child_state(child) == CHILD_KILLED && running)
    diag_help(diags,
              diag_error(diags, "limit", launch->device->entries.items[0].place, "`%s` did not end within %g s",
                         launch->kernel, launch->seconds),
              "look for a loop that never ends; if it only needs longer, raise --timeout");
  else if (child_state(child) == CHILD_KILLED)
    diag_error(diags, "limit", (Place){0}, "the %s driver did not answer within %d s", launch->driver->name, PATIENCE);
  else if (child_state(child) != CHILD_DONE && running)
    report_crash(launch, arena_printf(diags->arena, ": its process %s", child_failure(child)));
  else if (child_state(child) != CHILD_DONE)
    diag_error(diags, "driver", (Place){0}, "the process of the %s driver %s", launch->driver->name,
               child_failure(child));
}

bool launch_all(Launch *launch, Outcomes *outcomes) {
  Job *job = launch->device->job;
  const size_t errors = job->diags->errors;
  EACH (argument, launch->arguments)
    if (argument->is_array)
      share(launch, argument);
  Child *child = child_start(job->arena, launch_in_child, launch, (ChildLimits){0});
  bool running = false;
  for (;;) {
    const ChildEvent event = child_wait(&child, 1, job->caller, running ? launch->seconds : PATIENCE);
    if (event.kind != CHILD_MESSAGE)
      break;
    if (event.tag == TAG_FAILURE && launch->hides_llvm && !outcomes->device) {
      /* A driver that links the very LLVM that Foible does cannot load without it. */
      launch->hides_llvm = false;
      child_kill(child);
      child = child_start(job->arena, launch_in_child, launch, (ChildLimits){0});
    } else {
      receive(launch, event, running, outcomes);
    }
    running = event.tag == TAG_STARTED;
  }
  child_kill(child);
  deal_out_printed(job->arena, child_output(child), outcomes);
  if (job->diags->errors == errors)
    report_end(launch, child, running);
  EACH (argument, launch->arguments)
    if (argument->is_array && job->diags->errors == errors)
      check_canaries(launch, argument);
  return job->diags->errors == errors;
}
