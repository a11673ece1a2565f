/* A module on its way to one back end, and what every step of the device stage asks about it. */
#ifndef FOIBLE_DEVICE_TARGET_STATE_H
#define FOIBLE_DEVICE_TARGET_STATE_H

#include "check/check.h"
#include "ir/lower.h"
#include "ir/throw.h"
#include "llvm/graph.h"
#include <llvm-c/TargetMachine.h>
#include <llvm/Config/llvm-config.h>

#define DEVICE_MAILBOX "foible_exception"
/* A hook may call this, () -> u64. It is the index that the caller gave to an --each kernel. */
#define DEVICE_THREAD "foible_thread_index"
/* A hook may call DEVICE_INPUT "NAME", (u32 dimension) -> u32. It reads a parameter that the kernel gains. */
#define DEVICE_INPUT "foible_input_"
/* Likewise () -> pointer, where the mailbox is an argument. */
#define DEVICE_MAILBOX_INPUT DEVICE_INPUT "mailbox"

/* The attribute that marks inline assembly which was written for another machine. */
#define DEVICE_HOST_ASSEMBLY "foible-host-assembly"
/* The attribute of a function that moves, as a whole, a type that the device lays out differently. It names the type.
 */
#define DEVICE_HOST_LAYOUT "foible-host-layout"

/* The attribute of a call on the way to a throw that could not be cut. It says why. */
#define DEVICE_UNCUT "foible-uncut"
/* Such a call has this too if it gives a handler the exception. */
#define DEVICE_READS_CAUGHT "foible-reads-caught"

/* The attribute of a parameter that says what it points to, where pointers have types. */
#define DEVICE_POINTEE "foible-pointee"

/* The attribute of a parameter that is an integer in the module, and a pointer to a launch. */
#define DEVICE_ADDRESS "foible-address"

enum { DIALECT_NVVM = 7 }; /* NVIDIA's libNVVM reads a part of that version's IR */

typedef enum { ENTRY_FUNCTION, ENTRY_KERNEL, ENTRY_EACH } EntryKind;

/* Where the heap is: in the device's own, in the variable HEAP_VARIABLE, or in a buffer that each kernel takes. */
typedef enum { HEAP_NONE, HEAP_OWN, HEAP_GLOBAL, HEAP_ARGUMENT } HeapPlace;
#define HEAP_VARIABLE "foible_heap"
#define HEAP_INPUT DEVICE_INPUT "heap"

/* A function that the output exports. It goes by name, since the steps replace functions and even the module. */
typedef struct {
  const char *name;
  EntryKind kind;
  Place place;
  /* Of a kernel, after device_prepare: the type of the arguments that a launch gives, before the back end's own
   * conventions. It has neither the index of an --each kernel nor the count of a bounded one. */
  LLVMTypeRef launch;
  bool regroups; /* its barriers are to become one: see throws/regroup.c */
} Entry;

typedef struct {
  Job *job;
  const Program *program;
  const Backend *backend;
  const Protocol *protocol;
  Selection *selection;
  foible_format format;
  const char *triple, *cpu, *features, *layout;
  bool is_cpu_chosen;           /* by the user, rather than by default */
  LLVMTargetMachineRef machine; /* NULL where LLVM has no such target */
  unsigned dialect;             /* the version of LLVM that is to read the output */
  bool passes_mailbox;          /* each kernel takes it as an argument, and there is no global */
  uint64_t heap_size;
  LLVMContextRef context;
  LLVMBuilderRef builder;
  LLVMModuleRef module;
  Lowering *lowering;

  /* For the caller to set. */
  VEC(Entry) entries;
  Strings links; /* the module's path, then those of its libraries, which is how its symbols rank */
  Table altered; /* by name, their functions in which a quirk changes what a call or an instruction does */
  Values held;   /* functions that only the replacement of an instruction may come to call; external until then */
  /* By name, the module's own functions, if it is not foreign or a user's quirk has an `instruction`. */
  Table front_end;
  bool foreign;    /* the module was compiled for another machine, so address space 0 may point anywhere */
  bool linkable;   /* it may call what it does not define */
  bool bounded;    /* an --each kernel of a grid takes a last u64: threads from that index on do nothing */
  bool has_reader; /* it gains the kernel of device/kernels/reader.h */
  bool decodes;    /* the caller will run it, and read its mailbox by `sites` */
  bool optimize;   /* machine code always is, as is a module that is legal only then */
  bool assembly;   /* device_emit gives the target's assembly, whatever the format */

  uint32_t skipped_sites; /* the numbers of its throw sites start after this */

  /* A marker that takes an argument stands for the throw of that index here: attributes would cost much more. */
  VEC(const Throw *) throws;
  VEC(foible_site) sites;
  LLVMValueRef stop;    /* within device_complete: a function that runs the back end's `stop`, if one may be needed */
  LLVMValueRef barrier; /* likewise its `barrier`, if a kernel regroups */
  HeapPlace heap;       /* after device_prepare */
  Table site_at;        /* by marker, between device_prepare and device_complete: its place in `sites`, from 1 */
  Quirks used;          /* whose device sides are in the module */
  Table used_at;
  Verdicts verdicts; /* on those that have been validated */
  Table decided;     /* the Verdict of each */
  struct Problems *suspected;
  bool inferred; /* address spaces are final */
} Device;

/* Whether a module with this triple was compiled for the device. */
bool device_is_native(const Device *device, const char *triple);
/* Brings the selection up to date with the program and the back end. */
void device_select(Device *device);
/* A lowering into the module as it now is. */
Lowering *device_lowering(Device *device);
/* Adds the quirks that a lowering has reached to `used`. */
void device_use(Device *device, Quirks quirks);

/* The number of an NVIDIA processor, such as 80 for sm_80; or 0. */
unsigned device_sm(const Device *device);
/* Whether kernels are launched over a grid, rather than called once for each thread. */
static inline bool device_has_grid(const Device *device) { return device->backend->kernels; }
static inline LLVMValueRef device_function(const Device *device, const Entry *entry) {
  return LLVMGetNamedFunction(device->module, entry->name);
}
static inline bool device_writes_machine_code(const Device *device) {
  return device->format != FOIBLE_FORMAT_LL && device->format != FOIBLE_FORMAT_BC;
}
static inline bool device_is(const Device *device, const char *architecture) {
  return string_starts(device->triple, architecture);
}
static inline bool device_has_older_dialect(const Device *device) { return device->dialect < LLVM_VERSION_MAJOR; }
/* "LLVM 14" or "libNVVM" */
const char *device_dialect_name(const Device *device);
/* Whether kernels have a parameter for the mailbox. */
static inline bool device_has_mailbox_parameter(const Device *device) {
  return device->passes_mailbox && device->protocol->layout;
}
/* Whether a throw passes up to the entry by returning, rather than running the back end's `stop` where it is. */
static inline bool device_throws_return(const Device *device) {
  return !device->backend->hooks[HOOK_STOP] || device->backend->stops_others;
}
/* Whether an entry is no kernel, so that code which Foible does not see may call it. */
bool device_exports_functions(const Device *device);
Values device_entry_functions(const Device *device);
/* Runs LLVM's verifier. `when` ends the sentence of the error. */
bool device_verify(Device *device, const char *when);
/* Runs a pipeline as `opt -passes` spells it. */
bool device_run_passes(Device *device, const char *pipeline);
static inline LLVMValueRef device_i32(const Device *device, uint64_t value) {
  return LLVMConstInt(LLVMInt32TypeInContext(device->context), value, false);
}

/* Calls a function that the device's compiler knows by its name, and declares it by the types of the arguments. */
LLVMValueRef device_call(Device *device, const char *name, LLVMTypeRef result, Values arguments);
/* The same for an intrinsic, by its name without types. */
LLVMValueRef device_call_intrinsic(Device *device, const char *name, LLVMTypeRef result, Values arguments);
/* Builds a marker for `throw`, which must last, but not its `unreachable`. */
LLVMValueRef device_build_marker(Device *device, const Throw *throw);
/* The throw that such a marker was built for; NULL for a marker of a script. */
const Throw *device_marked_throw(const Device *device, LLVMValueRef marker);
static inline foible_site *device_site_of(const Device *device, LLVMValueRef marker) {
  return &device->sites.items[(uintptr_t)table_get_at(&device->site_at, marker) - 1];
}
/* The functions that hold a throw marker. */
ValueSet device_throwers(const Device *device);
/* Drops what functions and their calls promise about memory and returning, for when their bodies gain effects. */
void device_forget_effects(const ValueSet *functions);

#endif
