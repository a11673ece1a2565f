/* The CUDA driver, which compiles PTX itself. It is opened at run time, so the few functions that are used are declared
 * here, under the names that the library exports for them. */
#include "run/drivers/launch.h"

#define LIBRARY "libcuda.so.1"

typedef int Result;
typedef uint64_t DevicePointer;
typedef void *Handle;

enum { JIT_ERROR_LOG = 5, JIT_ERROR_LOG_SIZE = 6, LOG_ROOM = 4096, NAME_ROOM = 256, LONGEST_TEXT = 1 << 16 };
/* The results from the one to the other mean that the kernel faulted, but for a launch that asks for too much. */
enum { FIRST_FAULT = 700, OUT_OF_RESOURCES = 701, LAST_FAULT = 719 };

#define CUDA_FUNCTIONS(X)                                                                                              \
  X(cuInit, unsigned)                                                                                                  \
  X(cuGetErrorName, Result, const char **)                                                                             \
  X(cuGetErrorString, Result, const char **)                                                                           \
  X(cuDeviceGetCount, int *)                                                                                           \
  X(cuDeviceGet, int *, int)                                                                                           \
  X(cuDeviceGetName, char *, int, int)                                                                                 \
  X(cuDeviceGetAttribute, int *, int, int)                                                                             \
  X(cuDevicePrimaryCtxRetain, Handle *, int)                                                                           \
  X(cuCtxSetCurrent, Handle)                                                                                           \
  X(cuCtxSynchronize, void)                                                                                            \
  X(cuModuleLoadDataEx, Handle *, const void *, unsigned, int *, void **)                                              \
  X(cuModuleGetFunction, Handle *, Handle, const char *)                                                               \
  X(cuModuleGetGlobal_v2, DevicePointer *, size_t *, Handle, const char *)                                             \
  X(cuMemAlloc_v2, DevicePointer *, size_t)                                                                            \
  X(cuMemcpyHtoD_v2, DevicePointer, const void *, size_t)                                                              \
  X(cuMemcpyDtoH_v2, void *, DevicePointer, size_t)                                                                    \
  X(cuLaunchKernel, Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle, void **,     \
    void **)

typedef struct {
#define X(name, ...) Result (*name)(__VA_ARGS__);
  CUDA_FUNCTIONS(X)
#undef X
  Handle module, kernel;
  DevicePointer mailbox, heap, *arrays;
  void **arguments;
} Cuda;

static const char *describe(const Launch *launch, Result result) {
  const Cuda *cuda = launch->state;
  const char *name = NULL;
  const char *meaning = NULL;
  if (cuda->cuGetErrorName(result, &name) || cuda->cuGetErrorString(result, &meaning))
    return arena_printf(launch_arena(launch), "error %d", result);
  return arena_printf(launch_arena(launch), "%s (%s)", name, meaning);
}

static void check(const Launch *launch, Failure failure, const char *function, Result result) {
  const bool faulted = result >= FIRST_FAULT && result <= LAST_FAULT && result != OUT_OF_RESOURCES;
  if (result)
    launch_fail(launch, faulted ? FAILURE_CRASHED : failure, "%s gives %s", function, describe(launch, result));
}

#define CALL(function, ...) check(launch, FAILURE_REFUSED, #function, cuda->function(__VA_ARGS__))

/* Loads the driver. */
static int find_device(Launch *launch) {
#define X(name, ...) #name,
  static const char *const functions[] = {CUDA_FUNCTIONS(X)};
#undef X
  Cuda *cuda = launch->state = NEW(launch_arena(launch), Cuda);
  launch_load(launch, LIBRARY, functions, COUNT(functions), cuda);
  int count = 0;
  Strings names = {0};
  check(launch, FAILURE_MISSING, "cuInit", cuda->cuInit(0));
  CALL(cuDeviceGetCount, &count);
  for (int i = 0; i < count; i++) {
    int device = 0;
    char name[NAME_ROOM] = "";
    CALL(cuDeviceGet, &device, i);
    CALL(cuDeviceGetName, name, sizeof name - 1, device);
    PUSH(launch_arena(launch), names, arena_printf(launch_arena(launch), "\ndevice %d: %s", i, name));
    if (!launch_wants(launch, (size_t)i, name))
      continue;
    launch_announce(launch, name);
    return device;
  }
  launch_fail(launch, FAILURE_MISSING, "the driver has no %sdevice%s", count ? "such " : "",
              strings_join(launch_arena(launch), names, ""));
}

static const char *name_processor(Launch *launch) {
  enum { MAJOR_CAPABILITY = 75, MINOR_CAPABILITY = 76 };
  const int device = find_device(launch);
  const Cuda *cuda = launch->state;
  int major = 0, minor = 0;
  CALL(cuDeviceGetAttribute, &major, MAJOR_CAPABILITY, device);
  CALL(cuDeviceGetAttribute, &minor, MINOR_CAPABILITY, device);
  return arena_printf(launch_arena(launch), "sm_%d%d", major, minor);
}

static void load_module(const Launch *launch, Cuda *cuda) {
  char log[LOG_ROOM] = "";
  int options[] = {JIT_ERROR_LOG, JIT_ERROR_LOG_SIZE};
  void *values[] = {log, (void *)(sizeof log - 1)};
  const char *ptx = arena_copy(launch_arena(launch), launch->image.data, launch->image.size);
  const Result result = cuda->cuModuleLoadDataEx(&cuda->module, ptx, COUNT(options), options, values);
  if (result)
    launch_fail(launch, FAILURE_REFUSED, "the driver refuses the PTX for %s: %s\n%s\n--cpu chooses another processor",
                launch->device->cpu, describe(launch, result), log);
  CALL(cuModuleGetFunction, &cuda->kernel, cuda->module, launch->device->entries.items[0].name);
}

static void clear_mailbox(const Launch *launch, const Cuda *cuda) {
  const size_t size = launch_mailbox_size(launch);
  CALL(cuMemcpyHtoD_v2, cuda->mailbox, arena_alloc(launch_arena(launch), size, 1), size);
}

static void find_mailbox(const Launch *launch, Cuda *cuda) {
  if (!launch->device->passes_mailbox) {
    CALL(cuModuleGetGlobal_v2, &cuda->mailbox, &(size_t){0}, cuda->module, DEVICE_MAILBOX);
    return;
  }
  CALL(cuMemAlloc_v2, &cuda->mailbox, launch_mailbox_size(launch));
  clear_mailbox(launch, cuda);
}

static void make_heap(const Launch *launch, Cuda *cuda) {
  enum { HEAP_SIZE_LIMIT = 2 };
  const size_t size = launch->device->heap_size;
  if (launch->device->heap == HEAP_OWN || LLVMGetNamedFunction(launch->device->module, "malloc")) {
    Result (*set_limit)(int, size_t) = NULL;
    launch_load(launch, LIBRARY, (const char *[]){"cuCtxSetLimit"}, 1, (void *)&set_limit);
    check(launch, FAILURE_REFUSED, "cuCtxSetLimit", set_limit(HEAP_SIZE_LIMIT, size));
  } else if (launch->device->heap == HEAP_ARGUMENT) {
    CALL(cuMemAlloc_v2, &cuda->heap, size);
    CALL(cuMemcpyHtoD_v2, cuda->heap, arena_alloc(launch_arena(launch), size, 1), size);
  }
}

static void open_cuda(Launch *launch) {
  Arena *arena = launch_arena(launch);
  const int device = find_device(launch);
  Cuda *cuda = launch->state;
  Handle context = NULL;
  CALL(cuDevicePrimaryCtxRetain, &context, device);
  CALL(cuCtxSetCurrent, context);
  make_heap(launch, cuda);
  load_module(launch, cuda);
  if (launch_mailbox_size(launch))
    find_mailbox(launch, cuda);
  const size_t count = launch->arguments.count;
  cuda->arrays = NEW_ARRAY(arena, DevicePointer, count);
  cuda->arguments = NEW_ARRAY(arena, void *, count + 3);
  for (size_t i = 0; i < count; i++) {
    const Argument *argument = &launch->arguments.items[i];
    if (argument->is_shared)
      launch_fail(launch, FAILURE_REFUSED, "a CUDA kernel cannot take shared memory as an argument");
    cuda->arguments[i] = argument->is_array ? (void *)&cuda->arrays[i] : argument->data;
    if (argument->is_array && argument->count) {
      CALL(cuMemAlloc_v2, &cuda->arrays[i], argument_size(argument));
      CALL(cuMemcpyHtoD_v2, cuda->arrays[i], argument->data, argument_size(argument));
    }
  }
  cuda->arguments[count] = &launch->threads;
  cuda->arguments[launch_heap_index(launch)] = launch->device->heap == HEAP_ARGUMENT ? (void *)&cuda->heap : NULL;
  cuda->arguments[launch_mailbox_index(launch)] = &cuda->mailbox;
}

static void run_kernel(Launch *launch) {
  const Cuda *cuda = launch->state;
  const uint32_t *count = launch->grid.group_count;
  const uint32_t *size = launch->grid.group_size;
  CALL(cuLaunchKernel, cuda->kernel, count[0], count[1], count[2], size[0], size[1], size[2], 0, NULL, cuda->arguments,
       NULL);
  check(launch, FAILURE_REFUSED, "cuCtxSynchronize", cuda->cuCtxSynchronize());
}

static void take_mailbox(Launch *launch, char *mailbox) {
  const Cuda *cuda = launch->state;
  CALL(cuMemcpyDtoH_v2, mailbox, cuda->mailbox, launch_mailbox_size(launch));
  clear_mailbox(launch, cuda);
}

/* A byte at a time, since the driver refuses a copy that runs past the end of an allocation. */
static const char *fetch_text(Launch *launch, PartName part, uint64_t address) {
  (void)part;
  const Cuda *cuda = launch->state;
  Text text = {.arena = launch_arena(launch)};
  for (char byte = 0; text.size < LONGEST_TEXT; text_add(&text, &byte, 1)) {
    CALL(cuMemcpyDtoH_v2, &byte, address + text.size, 1);
    if (!byte)
      break;
  }
  return text_string(&text);
}

static void fetch_arrays(Launch *launch) {
  const Cuda *cuda = launch->state;
  for (size_t i = 0; i < launch->arguments.count; i++)
    if (cuda->arrays[i])
      CALL(cuMemcpyDtoH_v2, launch->arguments.items[i].data, cuda->arrays[i],
           argument_size(&launch->arguments.items[i]));
}

static bool compile(Launch *launch) {
  return device_complete(launch->device) && device_emit(launch->device, &launch->image);
}

const Driver driver_cuda = {"cuda",     FOIBLE_FORMAT_PTX, 1,          compile,      open_cuda,
                            run_kernel, take_mailbox,      fetch_text, fetch_arrays, name_processor};
