/* A stand-in for libcuda.so.1, written from the driver's reference. It is compiled against NVIDIA's cuda.h, so its
 * exported names, signatures and constants are the real ones, and it refuses what the reference says the driver does.
 * Its addresses cannot be followed from the host. It cannot run PTX: it saves it, and acts as `twice` of kernels.c
 * would. MOCK_FAIL=FUNCTION:CODE makes a call fail, and FUNCTION:crash crash. */
#include <cuda.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CONTEXT ((CUcontext)0x10)
#define MODULE ((CUmodule)0x20)
#define KERNEL ((CUfunction)0x30)
#define REQUIRE(condition, error)                                                                                      \
  if (!(condition))                                                                                                    \
  return error
#define ENTER(ready, error)                                                                                            \
  REQUIRE(!injected(__func__), injected(__func__));                                                                    \
  REQUIRE(ready, error)
#define ENTER_CONTEXT ENTER(current, CUDA_ERROR_INVALID_CONTEXT)

static int initialized, retained, current, launched, block_count;
static char *ptx;
static CUdeviceptr mailbox;
static struct {
  char *bytes;
  size_t size;
} blocks[32];

static CUresult injected(const char *function) {
  const char *wanted = getenv("MOCK_FAIL");
  const size_t length = strlen(function);
  if (!wanted || strncmp(wanted, function, length) != 0 || wanted[length] != ':')
    return 0;
  return strcmp(wanted + length + 1, "crash") ? atoi(wanted + length + 1) : raise(SIGSEGV);
}

static CUdeviceptr allocate(const void *content, size_t size) {
  blocks[++block_count].bytes = calloc(size, 1);
  blocks[block_count].size = size;
  if (content)
    memcpy(blocks[block_count].bytes, content, size);
  return (CUdeviceptr)block_count << 56;
}

static void *resolve(CUdeviceptr address, size_t size) {
  const size_t block = address >> 56, offset = address << 8 >> 8;
  return block && block <= (size_t)block_count && offset + size <= blocks[block].size ? blocks[block].bytes + offset
                                                                                      : NULL;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
  switch (error) {
#define NAMED(error)                                                                                                   \
  case error:                                                                                                          \
    *name = #error;                                                                                                    \
    return CUDA_SUCCESS
    NAMED(CUDA_ERROR_NO_DEVICE);
    NAMED(CUDA_ERROR_OUT_OF_MEMORY);
    NAMED(CUDA_ERROR_INVALID_PTX);
    NAMED(CUDA_ERROR_INVALID_VALUE);
    NAMED(CUDA_ERROR_ILLEGAL_ADDRESS);
    NAMED(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  default:
    *name = NULL;
    return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuGetErrorString(CUresult error, const char **text) {
  *text = "as the mock says";
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
  ENTER(flags == 0, CUDA_ERROR_INVALID_VALUE);
  initialized = 1;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  ENTER(initialized, CUDA_ERROR_NOT_INITIALIZED);
  *count = 2;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  ENTER(initialized && ordinal >= 0 && ordinal < 2, CUDA_ERROR_INVALID_DEVICE);
  *device = 100 + ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int room, CUdevice device) {
  ENTER(device >= 100, CUDA_ERROR_INVALID_DEVICE);
  snprintf(name, room, "Mock %s", device == 100 ? "Alpha" : "Beta");
  return CUDA_SUCCESS;
}

/* Alpha is an sm_90, and Beta an sm_75. */
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  ENTER(device >= 100, CUDA_ERROR_INVALID_DEVICE);
  const int is_major = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
  REQUIRE(is_major || attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, CUDA_ERROR_INVALID_VALUE);
  *value = device == 100 ? 9 * is_major : 5 + 2 * is_major;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  ENTER(device >= 100, CUDA_ERROR_INVALID_DEVICE);
  retained = 1;
  *context = CONTEXT;
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
  ENTER(retained && context == CONTEXT, CUDA_ERROR_INVALID_CONTEXT);
  current = 1;
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count, CUjit_option *options, void **values) {
  char *log = NULL;
  size_t room = 0;
  for (unsigned i = 0; i < count; i++) {
    REQUIRE(options[i] == CU_JIT_ERROR_LOG_BUFFER || options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
            CUDA_ERROR_INVALID_VALUE);
    if (options[i] == CU_JIT_ERROR_LOG_BUFFER)
      log = values[i];
    else
      room = (unsigned)(uintptr_t)values[i];
  }
  snprintf(log, room, "%s", injected(__func__) ? "line 5: the mock dislikes it" : "");
  ENTER_CONTEXT;
  ptx = strdup(image);
  FILE *saved = fopen("loaded.ptx", "w");
  fputs(ptx, saved);
  fclose(saved);
  *module = MODULE;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  char entry[256];
  snprintf(entry, sizeof entry, ".entry %s(", name);
  ENTER(module == MODULE && strstr(ptx, entry), CUDA_ERROR_NOT_FOUND);
  *function = KERNEL;
  return CUDA_SUCCESS;
}

static int is_record(void) { return strstr(ptx, "foible_exception[48]") || strstr(ptx, "foible_exception[6]"); }

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name) {
  ENTER(module == MODULE && strstr(ptx, name), CUDA_ERROR_NOT_FOUND);
  *size = is_record() ? 48 : 8;
  *address = mailbox = allocate(NULL, *size);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
  ENTER_CONTEXT;
  REQUIRE(size, CUDA_ERROR_INVALID_VALUE);
  *address = allocate(NULL, size);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size) {
  ENTER_CONTEXT;
  REQUIRE(resolve(to, size), CUDA_ERROR_INVALID_VALUE);
  memcpy(resolve(to, size), from, size);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t size) {
  ENTER_CONTEXT;
  REQUIRE(resolve(from, size), CUDA_ERROR_INVALID_VALUE);
  memcpy(to, resolve(from, size), size);
  return CUDA_SUCCESS;
}

static void throw_in(uint64_t thread, unsigned block_size) {
  uint64_t *words = resolve(mailbox, 8);
  if (*words)
    return;
  if (!is_record()) {
    *words = (uint64_t)1 << 40 | thread;
    return;
  }
  const uint32_t head[] = {1, 2, thread % block_size + 1, 1, 1, thread / block_size + 1, 1, 1};
  memcpy(words, head, sizeof head);
  words[4] = allocate("DomainError", sizeof "DomainError");
  words[5] = allocate("a negative number", sizeof "a negative number");
}

/* A thread that throws clears its input, so that a second launch does not. */
CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                        unsigned bz, unsigned shared, CUstream stream, void **params, void **extra) {
  ENTER_CONTEXT;
  REQUIRE(function == KERNEL && params && !extra && !shared && !stream, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(gx && gy == 1 && gz == 1 && bx && bx <= 1024 && by == 1 && bz == 1, CUDA_ERROR_INVALID_VALUE);
  const int passes_mailbox = !strstr(ptx, "foible_exception");
  const int is_bounded = strstr(ptx, passes_mailbox ? "twice_param_3" : "twice_param_2") != NULL;
  const uint64_t threads = is_bounded ? *(uint64_t *)params[2] : (uint64_t)gx * bx;
  if (passes_mailbox)
    mailbox = *(CUdeviceptr *)params[2 + is_bounded];
  int32_t *in = resolve(*(CUdeviceptr *)params[0], threads * 4), *out = resolve(*(CUdeviceptr *)params[1], threads * 4);
  launched = in && out ? CUDA_SUCCESS : CUDA_ERROR_ILLEGAL_ADDRESS;
  for (uint64_t i = 0; i < threads && in && out; i++)
    if (in[i] < 0) {
      throw_in(i, bx);
      in[i] = 0;
    } else {
      out[i] = in[i] * 2;
    }
  return CUDA_SUCCESS;
}

/* A kernel's fault shows here, not at its launch. */
CUresult cuCtxSynchronize(void) {
  ENTER_CONTEXT;
  return launched;
}
