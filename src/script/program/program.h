/* What scripts define: quirks, back ends, protocols and exception types. Plain data, with no Lua in it. */
#ifndef FOIBLE_SCRIPT_PROGRAM_PROGRAM_H
#define FOIBLE_SCRIPT_PROGRAM_PROGRAM_H

#include "base/diag.h"
#include "script/program/type.h"

typedef enum {
  IMPL_LUA,
  IMPL_THROWS, /* q.always_throws */
  IMPL_LLVM,
  IMPL_LIBM,
  IMPL_EXACT,
  IMPL_INSTRUCTION, /* the host side of a quirk with `instruction` */
  IMPL_INTRINSIC,
  IMPL_EXTERN,
  IMPL_ASM
} ImplKind;

/* One side of a quirk, or a piece of code that a back end or protocol supplies. */
typedef struct Impl {
  ImplKind kind;
  Place place;
  const Signature *signature; /* NULL if it only throws, whatever its arguments */
  const char *name;           /* the symbol, intrinsic or instruction; the text of q.asm */
  const char *path;           /* of q.llvm */
  const char *constraints;    /* of q.asm */
  const struct Quirk *quirk;  /* whose it is, or NULL */
  int closure;                /* of IMPL_LUA: its reference in Lua's registry */
  int earlier;                /* of one that waits for a name: a table of what it had read at its definition, or 0 */
  struct Function *typed;     /* of IMPL_LUA, once body_of has been asked */
} Impl;

typedef struct {
  const char *backend; /* NULL: any */
  Impl *impl;
} DeviceImpl;

typedef enum { LAYER_LIBRARY, LAYER_USER } Layer;
typedef enum { INLINE_DEFAULT, INLINE_ALWAYS, INLINE_NEVER } Inlining;

typedef struct {
  Strings backends;
  Strings lacks;
  Strings inexact;
  Strings versions; /* as written: "julia <1.11" */
  bool versions_hold;
  bool awaits_julia; /* they would hold but for a guard on `julia`, whose version was not given */
} Guard;

/* A definition's `julia` field. All but `methods` may be NULL. */
typedef struct {
  Strings methods;  /* a function's name, or a whole signature */
  const char *body; /* Julia source, exported in place of the device side */
  const char *helpers, *macros, *import, *condition, *why;
  Strings lacks; /* it is exported only to back ends that lack these types */
} JuliaMethod;

/* A claim on what a vendor's library makes of a quirk, which has no effect on any output. */
typedef struct {
  const char *backend;
  const struct Quirk *claim; /* the quirk, with the fields of the bound */
} Bound;

/* Files of the library that are loaded only on demand. quirks/parts.lua says what the fields mean. */
typedef struct {
  Strings files, symbols, types, completes, calls, yields;
  bool is_late, is_loaded;
} LibraryPart;

typedef struct Quirk {
  const char *name;
  Layer layer;
  const LibraryPart *part; /* that defines it, or NULL */
  Place place;
  Notes trace;                /* the calls that led to `place`, innermost first */
  const Signature *signature; /* NULL: it only throws, and fits any function */
  Impl *host;                 /* NULL for a device function, or an overlay that names none */
  VEC(DeviceImpl) devices;
  Impl *assume;
  bool trust;              /* `assume` is not checked where the quirk is used */
  Strings symbols;         /* names and `*` patterns; by default the name alone, and none with `instruction` */
  bool has_symbol;         /* `symbol` was given */
  const char *instruction; /* or NULL */
  bool noreturn, fallback; /* it replaces only what never returns; only what nothing else defines */
  Guard when;
  bool consistent, device_only, has_ulp;
  uint64_t ulp;
  Impl *allows; /* of a bound that has no `host`: (result, arguments...) -> bool */
  VEC(Bound) bounds;
  bool is_bound;
  Inlining inlining;
  unsigned unroll;
  bool named_by_results;         /* another has the same name and parameters */
  bool broken;                   /* its definition had an error; it is left out of everything */
  const struct Quirk *successor; /* what a redefinition put in its place, or NULL */
  const JuliaMethod *julia;      /* or NULL; with a `body`, there may be no device side, and then it applies nowhere */
} Quirk;

typedef VEC(const Quirk *) Quirks;

/* q.model: what a piece of outside code does. Its result is that of `means`, or any other within both of the bounds
 * that are given. */
typedef struct {
  const Impl *code; /* with a signature */
  const char *name; /* the code's, on one line */
  const char *source;
  Guard when;
  Strings processors; /* patterns for those that it holds on; none for all */
  bool is_shipped;
  Impl *means;
  unsigned ulp;  /* 0 if there is no such bound */
  Impl *allows;  /* (result, arguments...) -> bool, or NULL */
  size_t number; /* in the order of definition */
} CodeModel;

/* What a back end supplies. Bodies call them as q.local_id(dimension) and so on. The order counts: those before
 * HOOK_BARRIER take a dimension, and those before HOOK_STOP are open to bodies. */
typedef enum {
  HOOK_LOCAL_ID, /* these four are (u32 dimension) -> u32, counted from 0 */
  HOOK_GROUP_ID,
  HOOK_GROUP_SIZE,
  HOOK_GROUP_COUNT,
  HOOK_BARRIER, /* () */
  HOOK_STOP,    /* (); NULL where a thread stops by returning */
  HOOK_COUNT
} Hook;

extern const char *const program_hook_names[HOOK_COUNT];

/* Valid IR that a code generator or a driver gets wrong, and that is therefore rewritten or never made. */
typedef enum {
  AVOID_JUMP_TABLES,
  AVOID_ODD_INTEGERS,
  AVOID_AGGREGATE_VALUES,
  AVOID_NESTED_STRUCTS,
  AVOID_SIGNED_BOOLEANS,
  AVOID_NARROWING_MASKS,
  AVOID_ABS,
  AVOID_MEMMOVE,
  AVOID_WEAK_SYMBOLS,
  AVOID_GLOBAL_STRINGS,
  AVOID_ARRAY_FORMATS,
  AVOID_WIDE_ATOMICS,
  AVOID_IDS_IN_CALLS,
  AVOID_COUNT
} Avoid;

/* A vendor's bitcode library, for the error that asks for it. */
typedef struct {
  const char *name;
  Strings symbols; /* patterns */
} VendorLibrary;

/* What is called in place of something that a simulation, or the tools that read an output, do not have. */
typedef struct {
  const char *name;   /* a pattern of symbols, or of the text of inline assembly */
  const char *symbol; /* a function that takes the same arguments; or NULL, and: */
  const Impl *impl;   /* with no signature: it gets that of the call */
  unsigned before;    /* it is only for versions of LLVM before this one; 0 for all */
} StandIn;

typedef VEC(StandIn) StandIns; /* the last that matches wins */

/* Whom an atomic or a fence orders memory for. */
typedef enum { REACH_SYSTEM, REACH_DEVICE, REACH_GROUP, REACH_COUNT } Reach;

extern const char *const program_reach_names[REACH_COUNT + 1];

typedef struct {
  const char *name;
  int64_t value;
} ModuleFlag;

/* A vendor's library asks for its options by calling `function` with their names. */
typedef struct {
  const char *function, *name;
  int64_t value;
  const char *source; /* in place of `value`: "cpu", or the name of a flag of the module; or NULL */
  bool is_default;    /* the compiler answers so by itself, so only a proof or a simulation has to */
} Setting;

/* Fields that a script leaves out are those of the back end that it extends. */
typedef struct Backend {
  const char *name;
  Place place;
  const struct Backend *extends;
  bool abstract; /* it exists to be extended */
  const char *triple, *cpu, *features, *protocol;
  Strings lacks;    /* scalar types: "f64", "i128" */
  Strings emulates; /* the floats that it computes in software */
  Strings inexact;  /* what it cannot promise: "subnormals", "division", "sqrt", "rem", "contraction" */
  unsigned spaces[SPACE_COUNT];
  int64_t generic; /* the address space that can point into the others, or -1 */
  bool avoids[AVOID_COUNT];
  Impl *hooks[HOOK_COUNT];
  bool stops_others;      /* HOOK_STOP ends other threads with the one that runs it */
  const char *layout;     /* where LLVM has no such target to ask */
  const char *kernels;    /* their convention; NULL where a kernel is a function that is called once for each thread */
  const char *convention; /* of other functions; NULL is C's */
  const char *passes;     /* run after the optimiser, or NULL */
  int64_t level;          /* at which LLVM's code generator optimises */
  Strings formats, flags; /* the suffixes of its machine code, and options for LLVM */
  /* Patterns; each list adds to that of the back end that it extends. */
  Strings accepts;        /* other triples that it takes as its own */
  Strings provides;       /* symbols that the device defines */
  Strings rejects;        /* intrinsics, types and constructs that it cannot have, unless it provides them */
  Strings barriers;       /* functions in which a group's threads wait for each other */
  Strings group_barriers; /* those of them that do nothing else, and wait for the whole group */
  Strings modes;          /* features, each a pattern, on which all the code of an output must agree */
  Strings inferred; /* attributes that an optimiser derives from a function's code, and that added code makes false */
  bool mixes_processors; /* code that was compiled for one of its processors can go into an output for another */
  VEC(Setting) settings; /* the last for a name wins */
  VEC(VendorLibrary) libraries;
  const char *printf;              /* how it prints: "printf", "vprintf" (the values in a buffer), or NULL */
  const char *driver;              /* what `run` launches it with, or NULL */
  const char *platform;            /* a pattern for the name of its OpenCL platform, or NULL */
  StandIns stand_ins, substitutes; /* for a simulation, and for intrinsics in an output */
  const char *llvm;                /* the default of --llvm, or NULL */
  Strings intrinsics;              /* patterns for all of LLVM's that its tools take; none for no such limit */
  Strings capabilities;            /* patterns for those of SPIR-V that its drivers have; none for no such limit */
  VEC(ModuleFlag) module_flags;    /* for a module that has none of that name; the last for a name wins */
  const char *scopes[REACH_COUNT]; /* LLVM's names; NULL is the system's scope */
  bool has_variables;              /* that belong to a program, and that it may write */
} Backend;

typedef struct {
  const char *type;
  int64_t code;
} ProtocolCode;

/* What the host can find in a mailbox. The two texts, PART_TYPE and PART_REASON, are neighbours, and loops run over
 * them. */
typedef enum {
  PART_THROWN,
  PART_SITE,
  PART_CODE,
  PART_TYPE,
  PART_REASON,
  PART_THREAD,
  PART_LOCAL_X,
  PART_LOCAL_Y,
  PART_LOCAL_Z,
  PART_GROUP_X,
  PART_GROUP_Y,
  PART_GROUP_Z,
  PART_COUNT
} PartName;

typedef struct {
  enum { PART_ABSENT, PART_NUMBER, PART_TEXT, PART_POINTER } kind;
  size_t offset, size;
  unsigned shift, bits, from; /* of a number: which bits of the field, and what it counts from */
} ProtocolPart;

typedef struct {
  const char *name;
  Place place;
  const Type *layout; /* of the mailbox, or NULL if there is none */
  /* (mailbox: ptr(layout, "global"), site: u32, code: u32, type: cstring, reason: cstring). With `prints`,
   * it gives whether this thread is to print. */
  Impl *report;
  Impl *narrow_report; /* the same without atomics of 64 bits, or NULL */
  VEC(ProtocolCode) codes;
  int64_t unknown; /* the code of a type that has none, or -1 */
  ProtocolPart parts[PART_COUNT];
  const char *prints; /* a line with placeholders, or NULL */
} Protocol;

/* A package's own text for the throws of a quirk or a method, or for those that have a certain text. */
typedef struct {
  const char *key, *reason;
} Rewording;

/* The conventions of the Julia package that a back end stands for. */
typedef struct {
  const char *backend, *name;
  const char *table;       /* its method table, as its quirks.jl can spell it */
  bool consistent;         /* its @device_override makes a consistent overlay */
  const char *throw_macro; /* what its hand-written quirks throw with, if that is not @gputhrow */
  const char *gputhrow;    /* the body of a macro gputhrow(type, reason), or NULL if the package has one */
  const char *stand_ins;   /* Julia source for what its files expect of it, or NULL */
  Strings omits;           /* patterns for the library's quirks and methods that it does without */
  VEC(Rewording) reasons;  /* the last for a key wins */
  Place place;
  Strings lacks;                /* modules that it cannot import */
  const char *hooks[HOOK_STOP]; /* Julia expressions of `dimension`; any may be NULL */
} JuliaPackage;

typedef struct Exception {
  const char *name;
  Place place;
  const struct Exception *like;
} Exception;

typedef struct {
  Arena *arena;
  TypePool types;
  VEC(Quirk *) quirks; /* in the order of definition, as are the others */
  VEC(Backend *) backends;
  VEC(Protocol *) protocols;
  VEC(Exception *) exceptions;
  VEC(JuliaPackage *) julia_packages;
  VEC(struct Runtime *) runtimes;
  VEC(CodeModel *) models;
  VEC(LibraryPart *) parts;
  VEC(const Impl *) imports; /* each q.llvm */
  bool has_scripts;          /* the user has loaded some */
  struct Script *script;
} Program;

/* NULL if there is none. The last definition of a name wins. */
const Backend *program_backend(const Program *program, const char *name);
const Protocol *program_protocol(const Program *program, const char *name);
const Exception *program_exception(const Program *program, const char *name);
/* Whether some back end lists the symbol in its `provides`. */
bool program_provides(const Program *program, const char *name);
/* Of those that are not abstract, sorted. */
Strings program_backend_names(const Program *program, Arena *arena);
Strings program_protocol_names(const Program *program, Arena *arena);
/* For a name that the caller gave: reports misuse, with a suggestion, if there is no such back end. */
const Backend *program_require_backend(const Program *program, const char *name, Diags *diags);
const Protocol *program_require_protocol(const Program *program, const char *name, Diags *diags);

/* LLVM's number for the space of a pointer type. */
static inline unsigned backend_space(const Backend *backend, unsigned space) {
  return space < SPACE_COUNT ? backend->spaces[space] : space - SPACE_COUNT;
}

static inline bool backend_lacks(const Backend *backend, const char *type) {
  return strings_contain(backend->lacks, type) || strings_contain(backend->emulates, type);
}

static inline bool quirk_claims(const Quirk *quirk) { return quirk->consistent || quirk->has_ulp || quirk->allows; }
static inline bool quirk_is_checked(const Quirk *quirk) { return quirk->assume && !quirk->trust; }
/* What `lower` calls it: its plain `symbol`, or else NAME_TYPES. The types are those of its parameters, and of its
 * results too if only they tell it from another. */
const char *quirk_lowered_name(const Quirk *quirk, Arena *arena);

#endif
