/* Any OpenCL device that takes SPIR-V, through the loader. That is opened at run time, so the few functions that are
 * used are declared here. A host cannot read a program's variables, so a kernel of device/reader.c fetches the mailbox.
 */
#include "device/kernels/reader.h"
#include "run/drivers/launch.h"

#include <stdlib.h>

typedef int32_t Status;
typedef void *Handle;

enum {
  PLATFORM_NAME = 0x0902,
  DEVICE_NAME = 0x102b,
  DEVICE_IL_VERSION = 0x105b,
  PROGRAM_BUILD_LOG = 0x1183,
  MEMORY_USE_HOST = 1 << 3,
  MEMORY_COPY_HOST = 1 << 5,
  MAP_READ = 1 << 0,
  MOST_HANDLES = 64,
  TEXT_ROOM = 8192,
  ALIGNMENT = 128 /* of OpenCL's widest type */
};
#define ALL_DEVICES UINT32_MAX

#define EVENTS uint32_t, const Handle *, Handle *
#define OPENCL_FUNCTIONS(X)                                                                                            \
  X(Status, clGetPlatformIDs, uint32_t, Handle *, uint32_t *)                                                          \
  X(Status, clGetPlatformInfo, Handle, uint32_t, size_t, void *, size_t *)                                             \
  X(Status, clGetDeviceIDs, Handle, uint64_t, uint32_t, Handle *, uint32_t *)                                          \
  X(Status, clGetDeviceInfo, Handle, uint32_t, size_t, void *, size_t *)                                               \
  X(Handle, clCreateContext, const intptr_t *, uint32_t, const Handle *, void *, void *, Status *)                     \
  X(Handle, clCreateCommandQueueWithProperties, Handle, Handle, const uint64_t *, Status *)                            \
  X(Handle, clCreateProgramWithIL, Handle, const void *, size_t, Status *)                                             \
  X(Status, clBuildProgram, Handle, uint32_t, const Handle *, const char *, void *, void *)                            \
  X(Status, clGetProgramBuildInfo, Handle, Handle, uint32_t, size_t, void *, size_t *)                                 \
  X(Handle, clCreateKernel, Handle, const char *, Status *)                                                            \
  X(Handle, clCreateBuffer, Handle, uint64_t, size_t, void *, Status *)                                                \
  X(Status, clSetKernelArg, Handle, uint32_t, size_t, const void *)                                                    \
  X(Status, clEnqueueNDRangeKernel, Handle, Handle, uint32_t, const size_t *, const size_t *, const size_t *, EVENTS)  \
  X(Status, clEnqueueReadBuffer, Handle, Handle, uint32_t, size_t, size_t, void *, EVENTS)                             \
  X(Handle, clEnqueueMapBuffer, Handle, Handle, uint32_t, uint64_t, size_t, size_t, EVENTS, Status *)                  \
  X(Status, clFinish, Handle)

typedef struct {
#define X(Result, name, ...) Result (*name)(__VA_ARGS__);
  OPENCL_FUNCTIONS(X)
#undef X
  Handle device, context, queue, program, kernel, reader, report, mailbox, heap, *arrays;
  char *reported;
} OpenCl;

static void check(const Launch *launch, const char *function, Status status) {
  static const struct {
    Status status;
    const char *meaning;
  } meanings[] = {{-4, "CL_MEM_OBJECT_ALLOCATION_FAILURE"},
                  {-5, "CL_OUT_OF_RESOURCES, which is also how some devices report a kernel's fault"},
                  {-6, "CL_OUT_OF_HOST_MEMORY"},
                  {-30, "CL_INVALID_VALUE"},
                  {-36, "CL_INVALID_COMMAND_QUEUE, which is also how some devices report a kernel's fault"},
                  {-51, "CL_INVALID_ARG_SIZE"},
                  {-54, "CL_INVALID_WORK_GROUP_SIZE; try another --group-size"},
                  {-55, "CL_INVALID_WORK_ITEM_SIZE; try another --group-size"},
                  {-61, "CL_INVALID_BUFFER_SIZE"}};
  for (size_t i = 0; i < COUNT(meanings); i++)
    if (meanings[i].status == status)
      launch_fail(launch, FAILURE_REFUSED, "%s gives %s", function, meanings[i].meaning);
  if (status)
    launch_fail(launch, FAILURE_REFUSED, "%s gives OpenCL's error %d", function, status);
}

#define CALL(function, ...) check(launch, #function, cl->function(__VA_ARGS__))
#define MAKE(handle, function, ...)                                                                                    \
  do {                                                                                                                 \
    Status status_ = 0;                                                                                                \
    (handle) = cl->function(__VA_ARGS__, &status_);                                                                    \
    check(launch, #function, status_);                                                                                 \
  } while (0)

static const char *info(const Launch *launch, __typeof__(((OpenCl *)0)->clGetDeviceInfo) get, Handle of,
                        uint32_t what) {
  char *text = arena_alloc(launch_arena(launch), TEXT_ROOM, 1);
  return get(of, what, TEXT_ROOM - 1, text, NULL) ? "" : text;
}

/* The first device that fits. --device overrides the back end's choice of platform. */
static Handle choose_device(const Launch *launch, const OpenCl *cl) {
  Arena *arena = launch_arena(launch);
  const char *wanted = launch->device_name ? NULL : launch->device->backend->platform;
  Handle platforms[MOST_HANDLES];
  uint32_t platform_count = 0;
  Strings seen = {0};
  if (cl->clGetPlatformIDs(MOST_HANDLES, platforms, &platform_count) || !platform_count)
    launch_fail(launch, FAILURE_MISSING, "the OpenCL loader finds no driver; OCL_ICD_VENDORS tells it where to look");
  for (uint32_t i = 0; i < platform_count && i < MOST_HANDLES; i++) {
    const char *platform = info(launch, cl->clGetPlatformInfo, platforms[i], PLATFORM_NAME);
    Handle devices[MOST_HANDLES];
    uint32_t count = 0;
    if (cl->clGetDeviceIDs(platforms[i], ALL_DEVICES, MOST_HANDLES, devices, &count))
      continue;
    for (uint32_t j = 0; j < count && j < MOST_HANDLES; j++) {
      const char *name =
          arena_printf(arena, "%s (%s)", info(launch, cl->clGetDeviceInfo, devices[j], DEVICE_NAME), platform);
      const bool able = strstr(info(launch, cl->clGetDeviceInfo, devices[j], DEVICE_IL_VERSION), "SPIR-V");
      if (able && launch_wants(launch, seen.count, name) && (!wanted || string_matches(platform, wanted))) {
        launch_announce(launch, name);
        return devices[j];
      }
      PUSH(arena, seen, arena_printf(arena, "\ndevice %zu: %s%s", seen.count, name, able ? "" : ", without SPIR-V"));
    }
  }
  launch_fail(launch, FAILURE_MISSING, "no OpenCL device%s takes SPIR-V%s",
              wanted                ? arena_printf(arena, " of the platform `%s`", wanted)
              : launch->device_name ? arena_printf(arena, " that is `%s`", launch->device_name)
                                    : "",
              strings_join(arena, seen, ""));
}

static void build_program(const Launch *launch, OpenCl *cl) {
  MAKE(cl->program, clCreateProgramWithIL, cl->context, launch->image.data, launch->image.size);
  if (cl->clBuildProgram(cl->program, 1, &cl->device, "", NULL, NULL)) {
    size_t size = 0;
    cl->clGetProgramBuildInfo(cl->program, cl->device, PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = arena_alloc(launch_arena(launch), size + 1, 1);
    cl->clGetProgramBuildInfo(cl->program, cl->device, PROGRAM_BUILD_LOG, size, log, NULL);
    launch_fail(launch, FAILURE_REFUSED, "the driver cannot build the module\n%.*s", TEXT_ROOM, log);
  }
  MAKE(cl->kernel, clCreateKernel, cl->program, launch->device->entries.items[0].name);
  if (!launch_mailbox_size(launch))
    return;
  const size_t size = reader_size(launch->device);
  cl->reported = arena_alloc(launch_arena(launch), size, 1);
  MAKE(cl->reader, clCreateKernel, cl->program, READER_KERNEL);
  MAKE(cl->report, clCreateBuffer, cl->context, 0, size, NULL);
  CALL(clSetKernelArg, cl->reader, 0, sizeof cl->report, (const void *)&cl->report);
  if (!launch->device->passes_mailbox)
    return;
  MAKE(cl->mailbox, clCreateBuffer, cl->context, MEMORY_COPY_HOST, launch_mailbox_size(launch),
       cl->reported); /* zeros */
  CALL(clSetKernelArg, cl->reader, 1, sizeof cl->mailbox, (const void *)&cl->mailbox);
  CALL(clSetKernelArg, cl->kernel, (uint32_t)launch_mailbox_index(launch), sizeof cl->mailbox,
       (const void *)&cl->mailbox);
}

/* A device on the CPU then works in the arrays themselves, between their guards. */
static void set_arguments(const Launch *launch, OpenCl *cl) {
  const uint32_t count = (uint32_t)launch->arguments.count;
  cl->arrays = NEW_ARRAY(launch_arena(launch), Handle, count);
  for (uint32_t i = 0; i < count; i++) {
    const Argument *argument = &launch->arguments.items[i];
    if (argument->is_shared) {
      CALL(clSetKernelArg, cl->kernel, i, argument_size(argument), NULL);
      continue;
    }
    if (argument->is_array && argument->count)
      MAKE(cl->arrays[i], clCreateBuffer, cl->context, MEMORY_USE_HOST, argument_size(argument), argument->data);
    if (argument->is_array)
      CALL(clSetKernelArg, cl->kernel, i, sizeof(Handle), (const void *)&cl->arrays[i]);
    else
      CALL(clSetKernelArg, cl->kernel, i, argument_size(argument), argument->data);
  }
  if (launch->device->bounded)
    CALL(clSetKernelArg, cl->kernel, count, sizeof launch->threads, &launch->threads);
  if (launch->device->heap != HEAP_ARGUMENT)
    return;
  const size_t size = launch->device->heap_size;
  MAKE(cl->heap, clCreateBuffer, cl->context, MEMORY_COPY_HOST, size, arena_alloc(launch_arena(launch), size, 1));
  CALL(clSetKernelArg, cl->kernel, (uint32_t)launch_heap_index(launch), sizeof cl->heap, (const void *)&cl->heap);
}

/* PoCL 7.1's default way to run a group loses stores in some kernels that have barriers. Its other way gets those
 * right, but not every kernel that was made a loop around one barrier. This process is the launch's own, and a
 * setting of the user's stays. */
static void choose_pocl_method(const Device *device) {
  if (device->entries.items[0].regroups)
    return;
  EACH_FUNCTION (function, device->module)
    if (LLVMGetFirstUse(function) && strings_match(device->backend->group_barriers, module_name_of(function)))
      setenv("POCL_WORK_GROUP_METHOD", "cbs", false);
}

static void open_opencl(Launch *launch) {
#define X(Result, name, ...) #name,
  static const char *const names[] = {OPENCL_FUNCTIONS(X)};
#undef X
  OpenCl *cl = launch->state = NEW(launch_arena(launch), OpenCl);
  choose_pocl_method(launch->device);
  launch_load(launch, "libOpenCL.so.1", names, COUNT(names), cl);
  cl->device = choose_device(launch, cl);
  MAKE(cl->context, clCreateContext, NULL, 1, &cl->device, NULL, NULL);
  MAKE(cl->queue, clCreateCommandQueueWithProperties, cl->context, cl->device, NULL);
  build_program(launch, cl);
  set_arguments(launch, cl);
}

static void run_kernel(Launch *launch) {
  const OpenCl *cl = launch->state;
  size_t global[DIMENSIONS];
  size_t local[DIMENSIONS];
  uint32_t used = 1;
  for (uint32_t d = 0; d < DIMENSIONS; d++) {
    local[d] = launch->grid.group_size[d];
    global[d] = local[d] * launch->grid.group_count[d];
    used = global[d] > 1 ? d + 1 : used;
  }
  CALL(clEnqueueNDRangeKernel, cl->queue, cl->kernel, used, NULL, global, local, 0, NULL, NULL);
  CALL(clFinish, cl->queue);
}

static void take_mailbox(Launch *launch, char *mailbox) {
  const OpenCl *cl = launch->state;
  const size_t one = 1;
  CALL(clEnqueueNDRangeKernel, cl->queue, cl->reader, 1, NULL, &one, &one, 0, NULL, NULL);
  CALL(clEnqueueReadBuffer, cl->queue, cl->report, true, 0, reader_size(launch->device), cl->reported, 0, NULL, NULL);
  memcpy(mailbox, cl->reported, launch_mailbox_size(launch));
}

static const char *fetched_text(Launch *launch, PartName part, uint64_t address) {
  (void)address;
  return ((const OpenCl *)launch->state)->reported + reader_text_offset(launch->device, part);
}

/* Mapping a buffer brings the host's memory up to date. */
static void fetch_arrays(Launch *launch) {
  const OpenCl *cl = launch->state;
  for (size_t i = 0; i < launch->arguments.count; i++) {
    Argument *array = &launch->arguments.items[i];
    if (cl->arrays[i])
      MAKE(array->data, clEnqueueMapBuffer, cl->queue, cl->arrays[i], true, MAP_READ, 0, argument_size(array), 0, NULL,
           NULL);
  }
}

static bool compile(Launch *launch) {
  launch->device->has_reader = launch->hides_llvm = true;
  return device_complete(launch->device) && device_emit(launch->device, &launch->image);
}

const Driver driver_opencl = {"opencl",   FOIBLE_FORMAT_SPV, ALIGNMENT,    compile,      open_opencl,
                              run_kernel, take_mailbox,      fetched_text, fetch_arrays, NULL};
