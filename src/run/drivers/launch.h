/* Launching a compiled kernel. A driver runs in a child, so its failures, and the kernel's, become diagnostics. */
#ifndef FOIBLE_RUN_DRIVERS_LAUNCH_H
#define FOIBLE_RUN_DRIVERS_LAUNCH_H

#include "device/device.h"
#include "run/drivers/argument.h"

enum { DIMENSIONS = 3 };

typedef struct {
  uint32_t group_size[DIMENSIONS], group_count[DIMENSIONS];
} Grid;

typedef struct {
  Device *device;
  const struct Driver *driver;
  const char *kernel;
  KernelArguments arguments;
  Grid grid;
  uint64_t threads;        /* an --each kernel's grid may have more, which do nothing */
  const char *device_name; /* a number from 0, or part of a name; or NULL */
  unsigned repeat, jobs;
  double seconds; /* for each launch */

  /* What the driver's `compile` leaves. */
  Bytes image;
  bool has_barriers, has_shared;
  bool hides_llvm; /* from the driver: see isolate.c */

  /* In the child. */
  const Caller *caller;
  void *state;
  _Atomic uint64_t *allocated; /* of a simulated device's own heap */
} Launch;

/* All but `compile` run in the child, and end it through launch_fail if they fail. */
typedef struct Driver {
  const char *name;
  foible_format format;
  size_t alignment; /* of arrays in the host's memory */
  /* Takes a prepared device to `image`. False after an error. */
  bool (*compile)(Launch *launch);
  void (*open)(Launch *launch);
  /* Launches once, and waits. */
  void (*run)(Launch *launch);
  /* Copies the mailbox and zeroes it. */
  void (*take)(Launch *launch, char *mailbox);
  /* The string that this part of the last mailbox points to. */
  const char *(*text)(Launch *launch, PartName part, uint64_t address);
  /* Brings the arrays back; may be NULL. */
  void (*finish)(Launch *launch);
  /* The name of the device's processor, as --cpu takes it; may be NULL. It has a child of its own. */
  const char *(*processor)(Launch *launch);
} Driver;

extern const Driver driver_jit, driver_opencl, driver_cuda;

/* What one launch left. */
typedef struct {
  double seconds, cpu_seconds;
  Bytes mailbox;
  const char *printed;
  struct {
    uint64_t address;
    const char *text;
  } texts[2];
} Outcome;

typedef struct {
  const char *device; /* its name */
  VEC(Outcome) list;
  const char *printed; /* by them all; also after a failure */
} Outcomes;

/* Has the output be for the processor of the device that is to run it, if the driver tells and LLVM knows that. */
void launch_follow_device(Launch *launch);
/* Afterwards the arguments' data is what the kernel left. False after an error. */
bool launch_all(Launch *launch, Outcomes *outcomes);

/* For drivers. */
typedef enum {
  FAILURE_MISSING, /* no driver, or no device */
  FAILURE_REFUSED, /* it will not take the module or the launch */
  FAILURE_BARRIER, /* simulated threads wait for one that never comes */
  FAILURE_CRASHED
} Failure;
_Noreturn void launch_fail(const Launch *launch, Failure failure, const char *format, ...) PRINTF_LIKE(3, 4);
void launch_announce(const Launch *launch, const char *device);
/* Opens a library, and fills `functions` with the addresses of `names`. */
void launch_load(const Launch *launch, const char *library, const char *const *names, size_t count, void *functions);
/* Whether the user asked for this device, or for none. */
bool launch_wants(const Launch *launch, size_t index, const char *name);

/* isolate.c: after this the process cannot call LLVM. */
void isolate_llvm(void);

static inline Arena *launch_arena(const Launch *launch) { return launch->device->job->arena; }
/* Where the heap and the mailbox are among the kernel's arguments, if they are: after those given, and any count of
 * threads. */
static inline size_t launch_heap_index(const Launch *launch) {
  return launch->arguments.count + (launch->device->bounded && device_has_grid(launch->device));
}
static inline size_t launch_mailbox_index(const Launch *launch) {
  return launch_heap_index(launch) + (launch->device->heap == HEAP_ARGUMENT);
}
static inline size_t launch_mailbox_size(const Launch *launch) {
  return launch->device->protocol->layout ? launch->device->protocol->layout->size : 0;
}

#endif
