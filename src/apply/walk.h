/* What the files of `apply` share. */
#ifndef FOIBLE_APPLY_WALK_H
#define FOIBLE_APPLY_WALK_H

#include "apply/apply.h"
#include "apply/match.h"

/* One throw of the module. Its markers lead to `throw`, which is therefore first. */
typedef struct {
  Throw throw;
  bool settled_type, settled_reason; /* nothing that a caller shows can improve on them */
  bool fatal;                        /* it ends the program, so no `catch` sees it */
  uint64_t told;                     /* a bit for each parameter of its function that may bring a message or a place */
  Strings family;                    /* a C++ type and its bases; empty if they are not known */
} Site;

/* What is known of a function or a variable. The flags hold once the walk has left it. */
typedef struct {
  bool from_module, matched, visited, left;
  const Quirk *quirk;       /* that replaces it */
  LLVMValueRef replacement; /* the quirk's function; NULL if that has an error */
  Values callees;           /* of a function that was entered, as it was written */
  const Site *only;         /* the one throw that is all it does */
  LLVMValueRef last_throw;  /* if it never returns: a marker to stand for it where its arguments cannot be built */
  bool weighed, host_only;  /* whether it needs what the device lacks, once that has been asked */
  bool is_told;             /* one of its sites has `told` */
  bool throws;              /* it may */
} Symbol;

typedef struct {
  Device *device;
  const ApplyRequest *request;
  Arena *arena;
  Arena scratch; /* for one function at a time */
  Matcher *matcher;
  Table symbols;
  Values functions;     /* of the module, in the order in which they were reached */
  Values variables;     /* that were reached */
  Table thrown_objects; /* in the function at hand: the marker for each value that just one throw took first */
  Table copies;         /* of functions, by the original and what the copy is for */
  bool julia, catches, overlays_instructions;
} Walk;

Symbol *walk_symbol(Walk *walk, LLVMValueRef value);
void walk_add_function(Walk *walk, LLVMValueRef function);
/* Whether the function is of its language's own library. */
bool walk_is_library(Walk *walk, LLVMValueRef function);
/* The throw of a quirk whose symbol names this ready-made exception, or NULL. */
const Site *walk_site_of_object(Walk *walk, LLVMValueRef variable);
/* Tells the request's observer, if it has one. */
void walk_tell(const Walk *walk, ApplyEvent event);
/* Decides the claims that have not been yet, into the device's `decided`. */
void apply_decide(Device *device, const CheckOptions *checking, Quirks quirks);

/* load.c: reads and links the modules, and lists the entries. */
bool load_module(Walk *walk, const ApplyRequest *request);
/* Makes all but the entries internal, so that what is not reached goes. */
void load_close(Walk *walk);

/* retarget.c */
/* The attribute of a function from a library that was compiled for the device, in a module that was not. */
#define RETARGET_NATIVE "foible-native"
void retarget_function(Walk *walk, LLVMValueRef function);
/* Keeps a function that the host would define apart from a device's of the same name. */
void retarget_declaration(Walk *walk, LLVMValueRef function);
/* Keeps the offsets that the module's own data layout gives, where the device's would give others. */
void retarget_layout(Device *device, LLVMModuleRef module);

/* julia.c */
bool julia_wrote(LLVMModuleRef module);
/* Gives a module without Julia's address spaces, or NULL after an error. */
LLVMModuleRef julia_remove_spaces(Job *job, LLVMModuleRef module);
/* Removes what serves Julia's garbage collector and scheduler. */
void julia_clean(Arena *arena, LLVMBuilderRef builder, LLVMValueRef function);
/* Whether the function is one of the boxing wrappers that only Julia's runtime calls. */
bool julia_is_wrapper(LLVMValueRef function);
/* For a call that throws an object: the symbol of that object, its type or its constructor. Otherwise NULL. */
LLVMValueRef julia_thrown_symbol(LLVMModuleRef module, LLVMValueRef call);
/* The type that such a symbol names, or NULL. */
const char *julia_type_named_by(Arena *arena, LLVMValueRef symbol);

/* catch.c */
#define CATCH_TYPES "foible-catches"
/* Turns invokes into calls; those whose handler would change the result get the attribute CATCH_TYPES. */
bool catch_remove_invokes(Walk *walk, LLVMValueRef function);
/* Gives that attribute of `from`, if it has it, to the call that takes its place. */
void catch_inherit(Walk *walk, LLVMValueRef from, LLVMValueRef to);
/* Reports the calls with that attribute which can throw what it names. */
void catch_report(Walk *walk);
/* Whether the value is the memory for a C++ exception. */
bool catch_is_new_exception(LLVMValueRef value);
/* The type that a C++ typeinfo describes, or NULL. */
const char *catch_type_name(Arena *arena, LLVMValueRef typeinfo);
/* `typeinfo` may be NULL. */
Strings catch_family(Arena *arena, const char *type, LLVMValueRef typeinfo);

/* describe.c: the site of a call that only throws `thrown`. `doomed` holds the blocks that can only end in a throw. */
Site describe_site(Walk *walk, LLVMValueRef call, const Site *thrown, const ValueSet *doomed);
/* Adds to a site of a function what one call of that tells. False if it tells nothing. */
bool describe_from_caller(Walk *walk, LLVMValueRef call, Site *site);

/* unmerge.c: gives each throw that the optimiser merged into this block its own again. False if there are none. */
bool unmerge_block(Walk *walk, LLVMBasicBlockRef block);

/* cut.c: replaces throws by markers, cuts what only serves them, and fills in the function's Symbol. */
void cut_function(Walk *walk, LLVMValueRef function);
/* Sets `throws` from what the function now calls. */
void cut_note_throws(Walk *walk, LLVMValueRef function);
/* The marker that is all a function does, or NULL. */
LLVMValueRef cut_only_marker(LLVMValueRef function);
/* Builds a marker, but not its `unreachable`. */
LLVMValueRef cut_build_marker(Walk *walk, Site site);
Site cut_site_of(Walk *walk, LLVMValueRef marker);

/* slice.c: removes from the doomed blocks what the device cannot run, and then what has no effect. */
void slice_doomed(Walk *walk, LLVMValueRef function, const ValueSet *doomed);

/* copy.c: copies of a function, to be changed for some of its callers. */
bool copy_is_possible(LLVMValueRef function);
/* The copy has no debug information. Unless it is `exact`, it gives nothing and promises nothing. */
LLVMValueRef copy_function(Walk *walk, LLVMValueRef function, bool exact);
/* Builds a call of the copy before `call`. */
LLVMValueRef copy_call(Walk *walk, LLVMValueRef call, LLVMValueRef copy, Values arguments);

/* fold.c */
/* What was stored, if the value is loaded from a variable that is set once; or else the value itself. */
LLVMValueRef fold_value_of(LLVMValueRef value);
void fold_calls(Walk *walk, const CheckOptions *checking);

#endif
