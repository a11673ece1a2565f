/* What the files of `apply` share. */
#ifndef FOIBLE_APPLY_WALK_WALK_H
#define FOIBLE_APPLY_WALK_WALK_H

#include "apply/walk/match.h"
#include "apply/walk/request.h"
#include "device/target/state.h"
#include "script/program/runtime.h"

/* One throw of the module. Its markers lead to `throw`, which is therefore first. */
typedef struct {
  Throw throw;
  bool settled_type, settled_reason; /* nothing that a caller shows can improve on them */
  bool fatal;                        /* it ends the program, so no cleanup runs and no `catch` sees it */
  Role role;                         /* of the runtime's function that throws */
  const Runtime *runtime;            /* what the scripts say of that, or NULL */
  LLVMValueRef destructor;           /* of the exception, or NULL */
  uint64_t told;                     /* a bit for each parameter of `teller` that may bring a message or a place */
  LLVMValueRef teller;
  Strings family;  /* a C++ type and its bases; empty if they are not known */
  bool is_tangled; /* one of those bases may be private or ambiguous, and then no `catch` of it takes this */
} Site;

/* How much it would show if an instruction, or all of a function, were left out. Of several, the greatest counts. */
typedef enum {
  EFFECT_NONE,
  EFFECT_OPTIONAL, /* it prints or waits: it is kept if the device can run it */
  EFFECT_ACTS      /* it throws, writes what outlives the throw, or is not known to do neither */
} Effect;

typedef struct {
  Effect effect;
  bool reads, writes; /* memory other than its own variables */
} Summary;

/* What is known of a function or a variable. The flags hold once the walk has left it. */
typedef struct {
  bool from_module, matched, visited, left;
  const Quirk *quirk;       /* that replaces it */
  LLVMValueRef replacement; /* the quirk's function; NULL if that has an error */
  Values callees;           /* of a function that was entered, as it was written */
  const Site *only;         /* the one throw that is all it does */
  bool never_returns;       /* it can only throw */
  bool is_told;             /* one of its sites has `told` */
  bool throws;              /* it, or what it calls directly, has a throw */
  bool may_unwind;          /* it is not known that each of its throws is fatal */

  /* These are worked out when doomed code first asks. */
  bool weighed, host_only; /* whether it needs what the device lacks */
  bool screened, looked_up;
  const Runtime *runtime; /* what the scripts say of it, or NULL */
  const Summary *summary;
  bool judged, acts;   /* whether it may have an effect when the runtime calls it back */
  bool writes_nothing; /* nor do the callbacks that it leads to have a plain write of what outlives them */
} Symbol;

/* The clauses of a landing pad: typeinfos, null pointers for `...`, and arrays for exception specifications. */
typedef VEC(Values) Pads;

/* A handler that another throw may leave, which destroys the exception that it caught. */
typedef struct {
  LLVMValueRef function;
  Place place;
  const char *types;   /* that it takes, as in GUARD_CATCHES */
  Site tried;          /* what one call of its `try` shows of a throw that this makes itself */
  LLVMValueRef callee; /* of that call; NULL if it goes through a pointer */
  Values leavers;      /* the callees within the handler, likewise */
} Handler;

typedef struct {
  Device *device;
  const ApplyRequest *request;
  Arena *arena;
  Arena scratch; /* for one function at a time */
  Matcher *matcher;
  Table symbols;
  Values functions; /* of the module, in the order in which they were reached */
  Values variables; /* that were reached */
  Pads pads;        /* by the argument of a selector */
  VEC(Handler) handlers;
  Table clause_numbers; /* what a selector gives for each typeinfo */
  ValueSet spoiled;     /* the module's variables that have lost a write, and must not be read */
  bool julia, catches, overlays_instructions;
} Walk;

Symbol *walk_symbol(Walk *walk, LLVMValueRef value);
void walk_add_function(Walk *walk, LLVMValueRef function);
/* A copy of a function that the walk has left, to be changed for some of its callers. */
LLVMValueRef walk_copy(Walk *walk, LLVMValueRef function);
/* Tells the request's observer, if it has one. */
void walk_tell(const Walk *walk, ApplyEvent event);
/* Decides the claims that have not been yet, into the device's `decided`. */
void walk_decide(Device *device, const CheckOptions *checking, Quirks quirks);
/* Where a replaced function is exported or its address is taken, one with its type stands in. That only calls the old
 * one, and so comes to call the quirk as any other caller does. */
LLVMValueRef walk_stand_in(Walk *walk, LLVMValueRef function);

#endif
