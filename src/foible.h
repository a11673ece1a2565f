/* Foible: device replacements for host functions, proved consistent and lowered to LLVM IR.
 *
 * Make a context, load scripts into it, then ask for an operation. Each operation gives a report: diagnostics,
 * verdicts and output. Conventions:
 *
 * - A function that can fail returns a foible_status. The library never exits, aborts or prints.
 * - What comes back through an out-parameter is yours to free. What a getter returns is borrowed from its owner.
 * - An options struct starts with `version`: set it to FOIBLE_OPTIONS_VERSION and zero what you do not need.
 *   Lists in options end with NULL, and a NULL list is empty. A later release only adds members at the end, under a
 *   higher version, and reads no more of a struct than its `version` has; so old callers need no rebuild. A version
 *   that the library does not know yet is FOIBLE_USAGE.
 * - Records that a report lends may also gain members at their end, so reach each through its getter.
 * - A context serves one thread at a time, foible_cancel aside. Contexts share nothing.
 * - Operations fork: LLVM, solvers, drivers and compiled code run in a child process, whose death is a diagnostic.
 *   The library waits for its own children alone, and sets no signal handler and no locale in your process.
 * - Scripts run in your process, in a sandbox, on a stack of the library's own; 64 KiB of yours is enough.
 */
#ifndef FOIBLE_H
#define FOIBLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define FOIBLE_API __attribute__((visibility("default")))
#define FOIBLE_VERSION "0.1.0"
#define FOIBLE_OPTIONS_VERSION 2

/* The version of the library that is linked, which may be newer than FOIBLE_VERSION. */
FOIBLE_API const char *foible_version(void);

/* The first three are also the command's exit codes. A greater one is worse. */
typedef enum {
  FOIBLE_OK = 0,
  FOIBLE_FINDING = 1,   /* an error in a script or module, a refuted claim, a kernel that threw, a difference */
  FOIBLE_USAGE = 2,     /* a wrong argument, an unreadable file, a missing driver */
  FOIBLE_NO_MEMORY = 3, /* no report is made */
  FOIBLE_CANCELLED = 4
} foible_status;

/* ---- Reports ---- */

typedef struct foible_report foible_report;

/* Lines and columns count from 1, columns in characters. What is not known is NULL or 0. */
typedef struct {
  const char *file;
  int line, column;
} foible_place;

typedef struct {
  const char *message;
  foible_place place;
} foible_note;

typedef enum { FOIBLE_ERROR, FOIBLE_WARNING, FOIBLE_NOTE } foible_severity;

typedef struct {
  foible_severity severity;
  const char *code; /* "type", "inconsistent", ... */
  const char *message;
  foible_place place;
  const char *detail; /* lines that belong under the source line, or NULL */
  const char *help;   /* what to do, or NULL */
  const foible_note *notes;
  size_t note_count;
} foible_diagnostic;

/* Values are their bits in hexadecimal; a side that throws reads "throws TYPE". */
typedef struct {
  const char *const *args; /* ends with NULL */
  const char *host, *device;
} foible_counterexample;

/* Something that a verdict rests on. */
typedef struct {
  /* "assume": `name` is the source of a precondition. "claim": it is a quirk that replaces an instruction of the device
   * side. "subnormals": it is a back end that may flush them. "model": it is what a trusted model stands for.
   * "call": it is a function that is only declared, and is taken to be the same on both sides. */
  const char *kind, *name;
} foible_given;

/* One definition at one signature, on the back ends that share its code. */
typedef struct {
  const char *name;
  const char *signature;
  const char *const *backends; /* ends with NULL */
  foible_place place;
  const char *verdict; /* "proved", "tested", "refuted" or "unclaimed"; from an audit, also "undecided" */
  const char *method;  /* what decided it, or NULL */
  const char *reason;  /* why a claim has no proof, or NULL */
  const char *assume;  /* the precondition's source, or NULL */
  const char *caveat;  /* what it depends on that one of its back ends cannot promise, or NULL */
  uint64_t inputs;     /* how many inputs were run */
  bool cached;         /* taken from the cache or from the shipped verdicts */
  const foible_counterexample *counterexample; /* of a refuted claim */
  const foible_counterexample *worst;          /* of a `ulp` claim: where the error is largest, or NULL */
  uint64_t worst_ulp;
  const char *key; /* of a claim of the library: names its content among the shipped verdicts; or NULL */
  const foible_given *given;
  size_t given_count;
  const char *const *decided_by; /* after a cross-check, the methods that give this verdict alone; else NULL */
} foible_verdict;

/* What of a throw reaches the host, whole. */
enum {
  FOIBLE_KEEPS_TYPE = 1,
  FOIBLE_KEEPS_REASON = 2,
  FOIBLE_KEEPS_THREAD = 4,
  FOIBLE_KEEPS_GROUP = 8,
  FOIBLE_KEEPS_PLACE = 16
};

/* One q.throw, or one throw of a module, on one back end. */
typedef struct {
  uint32_t number; /* what the `site` protocol stores, from 1 or `first_site` */
  const char *quirk, *backend, *type, *reason;
  int64_t code; /* of the type under the protocol, or -1 where the protocol has no codes */
  foible_place place;
  const char *protocol;
  unsigned keeps; /* FOIBLE_KEEPS_ flags */
} foible_site;

/* An exception, as far as its protocol keeps it: the rest is NULL, 0 or, for the signed 64-bit members, -1. */
typedef struct {
  const char *type; /* "Unknown" if it is not kept */
  const char *reason;
  foible_place place;
  uint32_t site;
  int64_t code;
  int64_t thread;             /* in the whole launch, from 0, with x varying fastest */
  int64_t local[3], group[3]; /* from 0 */
} foible_thrown;

/* An array argument, after a run. */
typedef struct {
  const char *type; /* of its elements: "i32" */
  const void *data;
  size_t count, size; /* elements, and bytes */
} foible_buffer;

/* Here, as in each function that frees or gets, the object may be NULL. */
FOIBLE_API void foible_report_free(foible_report *report);

/* These give NULL past the last one. */
FOIBLE_API const foible_diagnostic *foible_report_diagnostic(const foible_report *report, size_t index);
FOIBLE_API const foible_verdict *foible_report_verdict(const foible_report *report, size_t index);
FOIBLE_API const foible_site *foible_report_site(const foible_report *report, size_t index);
FOIBLE_API const foible_buffer *foible_report_buffer(const foible_report *report, size_t index);
/* What a run threw, or NULL. */
FOIBLE_API const foible_thrown *foible_report_thrown(const foible_report *report);
/* The files that the result was made from. */
FOIBLE_API const char *foible_report_dependency(const foible_report *report, size_t index);

/* What the operation made, or NULL if it failed or makes nothing. A NUL follows the `size` bytes. */
FOIBLE_API const char *foible_report_output(const foible_report *report, size_t *size);
/* The JSON manifest of the output's throw sites, or NULL. */
FOIBLE_API const char *foible_report_manifest(const foible_report *report);

typedef enum {
  FOIBLE_RENDER_JSON,        /* the whole report, as `--json` prints it */
  FOIBLE_RENDER_RESULTS,     /* the results, for people */
  FOIBLE_RENDER_DIAGNOSTICS, /* the diagnostics with their source lines, for people */
  FOIBLE_RENDER_SARIF,       /* the diagnostics, as SARIF 2.1.0 */
  FOIBLE_RENDER_JUNIT        /* the verdicts and errors, as JUnit XML */
} foible_rendering;

/* The text lives as long as the report. `color` adds a terminal's escapes to what is for people. Gives NULL if memory
 * ran out. */
FOIBLE_API const char *foible_report_render(foible_report *report, foible_rendering rendering, bool color);

/* Writes the output to `path`, the manifest to `path`.manifest.json and, unless it is NULL, a Make rule to `depfile`.
 * Each file is replaced whole or not at all, and is not touched if it is unchanged. A failure is added to the report.
 */
FOIBLE_API foible_status foible_report_save(foible_report *report, const char *path, const char *depfile);
/* Writes a rendering to `path` in the same way, whatever the operation's status was. */
FOIBLE_API foible_status foible_report_save_rendering(foible_report *report, foible_rendering rendering,
                                                      const char *path);

/* ---- Contexts ---- */

typedef struct foible_context foible_context;

/* Behaves like realloc, and frees when `new_size` is 0. Blocks are aligned as malloc's are. It is also called in forked
 * children, so a lock in it needs pthread_atfork. It serves scripts, definitions and reports, and must outlive them;
 * LLVM, Z3 and the JSON library use malloc. */
typedef struct {
  void *(*resize)(void *user, void *block, size_t old_size, size_t new_size);
  void *user;
} foible_allocator;

/* Called on the thread of the operation, which it may cancel. `label` names a claim, and may be NULL. */
typedef void (*foible_progress)(void *user, size_t done, size_t total, const char *label);

typedef struct {
  unsigned version;
  foible_allocator allocator;      /* default: the C library's */
  const char *const *definitions;  /* "key=value": what `when` guards and q.definitions see */
  const char *const *include_dirs; /* where `require` looks after the script's own folder */
  bool no_std;                     /* leave out the shipped quirks; back ends and protocols stay */
  bool warnings_are_errors;        /* as -Werror */
  double timeout;                  /* seconds for each claim; 0 is the default */
  unsigned jobs;                   /* 0 is one for each processor */
  const char *cache_dir;           /* where verdicts and lowered output are kept; NULL or "" keeps none */
  foible_progress progress;
  void *progress_user;
  bool with_std;             /* operations work on the shipped quirks too, even where scripts are loaded */
  const char *const *limits; /* on scripts, as "name=amount": memory, code, definitions, instructions, seconds,
                                nesting, body. A wrong one is reported by each operation. */
  bool no_sandbox;           /* trust the scripts: they get `io` and `os`, read any file and have no default limits */
} foible_options;

/* `options` may be NULL, and is copied. */
FOIBLE_API foible_status foible_new(foible_context **out, const foible_options *options);
FOIBLE_API void foible_free(foible_context *context);

/* Runs a script. Its diagnostics open the report of each later operation. `name` stands for the path of a script in
 * memory. After FOIBLE_NO_MEMORY from a load, operations on the context give the same. */
FOIBLE_API foible_status foible_load_file(foible_context *context, const char *path);
FOIBLE_API foible_status foible_load_string(foible_context *context, const char *name, const char *text, size_t size);

/* Ends the running operation, or else the next one, with FOIBLE_CANCELLED. Safe in a signal handler and from any
 * thread. */
FOIBLE_API void foible_cancel(foible_context *context);

/* ---- Operations ----
 * With no script loaded they work on the shipped library. `*out` is set to a report whatever the status, except that
 * it is NULL with FOIBLE_NO_MEMORY. A report may outlive its context. */

/* A back end, with what overrides its script. */
typedef struct {
  const char *backend;
  const char *cpu;      /* NULL: the back end's own */
  const char *protocol; /* NULL: the back end's own */
} foible_target;

typedef enum {
  FOIBLE_FORMAT_LL,    /* LLVM IR as text */
  FOIBLE_FORMAT_BC,    /* LLVM bitcode */
  FOIBLE_FORMAT_PTX,   /* for NVIDIA */
  FOIBLE_FORMAT_HSACO, /* a linked code object for AMD, which takes ld.lld */
  FOIBLE_FORMAT_SPV,   /* SPIR-V */
  FOIBLE_FORMAT_OBJECT /* an object file */
} foible_format;

typedef struct {
  unsigned version;
  const char *const *backends; /* default: all */
  const char *const *only;     /* names or `*` patterns of the quirks to check; default: all */
  const char *const *against;  /* paths of modules to find stale and dead quirks with */
  bool require_proved;         /* a claim that is only tested is an error */
  unsigned shard, shard_count; /* check part `shard`, from 1, of `shard_count`; 0 is all */
  const char *protocol;        /* no verdict depends on it, but one that is named has to exist */
  const char *cpu;             /* likewise, for one of the back ends */
  /* From version 2. */
  bool cross_check;         /* also run each proof method alone; it is an error if they disagree */
  const char *emit_smt;     /* a folder to write each claim to, as SMT-LIB; or NULL */
  const char *const *links; /* paths of modules that define what device sides call with q.extern */
} foible_check_options;

/* Decides every claim. `options` may be NULL. */
FOIBLE_API foible_status foible_check(foible_context *context, const foible_check_options *options,
                                      foible_report **out);

typedef struct {
  unsigned version;
  foible_target target;
  foible_format format;
  const char *const *only; /* as for foible_check */
  bool require_proved;
  /* The number of the first throw site; 0 means 1. Outputs that are linked together share one mailbox, so each needs
   * numbers of its own. */
  uint32_t first_site;
  /* From version 2. */
  const char *const *links;   /* as for foible_check; what the output calls in them becomes part of it */
  const char *llvm, *mailbox; /* as for foible_apply */
} foible_lower_options;

/* Validates the definitions and compiles them into one module for a back end. */
FOIBLE_API foible_status foible_lower(foible_context *context, const foible_lower_options *options,
                                      foible_report **out);
/* A short cut for builds, which makes no context and runs no script. If the cache holds what foible_lower gave a
 * context of these `settings` for these script files, and nothing that it was made from has changed, gives true and
 * that report. Otherwise `*out` is NULL. */
FOIBLE_API bool foible_lower_cached(const foible_options *settings, const char *const *scripts,
                                    const foible_lower_options *options, foible_report **out);

typedef struct {
  unsigned version;
  foible_target target;
  foible_format format;
  const char *module;         /* the path of a .ll or .bc file */
  const char *const *kernels; /* functions to make kernels of; with none here or in `each`, every export is kept */
  const char *const *each;    /* the same, for functions whose first parameter is the thread's index */
  const char *const *links;   /* paths of modules that define what it calls */
  bool bounded;               /* each of `each` gains a last u64 parameter: threads from that index on do nothing */
  bool optimize;              /* optimise IR and bitcode too, as machine code always is */
  bool require_proved;
  const void *module_data; /* if not NULL, the module's bitcode or text; `module` then only names it */
  size_t module_size;
  bool reader; /* add the kernel foible_take_exception, for a host that cannot read the device's variables */
  /* From version 2. NULL is the back end's own. */
  const char *llvm;    /* who is to read a .ll or .bc: a version of LLVM from "14" to "22", or "nvvm" */
  const char *mailbox; /* "global", or "argument": each kernel takes its address as a last parameter */
  const char *emulate; /* "f64": compute it in software if the back end lacks it */
  uint64_t heap;       /* the bytes of the device's heap; 0 is 8 MiB */
} foible_apply_options;

/* Puts the quirks into a front end's module, and compiles it for a back end. */
FOIBLE_API foible_status foible_apply(foible_context *context, const foible_apply_options *options,
                                      foible_report **out);

typedef struct {
  unsigned version;
  const char *module;        /* the path of a .ll or .bc file */
  const char *host, *device; /* its two functions; default: "src" and "tgt" */
  unsigned unroll;           /* the loop bound; 0 lets Foible find one */
  bool require_proved;
  /* From version 2, as for foible_check. */
  bool cross_check;
  const char *emit_smt;
} foible_prove_options;

/* Decides whether one function of an LLVM module is consistent with another. */
FOIBLE_API foible_status foible_prove(foible_context *context, const foible_prove_options *options,
                                      foible_report **out);

typedef enum {
  FOIBLE_MATRIX_NONE, /* no output: FOIBLE_RENDER_RESULTS gives the table */
  FOIBLE_MATRIX_TEXT,
  FOIBLE_MATRIX_MARKDOWN,
  FOIBLE_MATRIX_HTML /* one page that needs no other file */
} foible_matrix_format;

typedef struct {
  unsigned version;
  const char *const *backends; /* default: all */
  const char *const *only;     /* as for foible_check */
  foible_matrix_format format;
  const char *protocol, *cpu; /* as for foible_check */
} foible_matrix_options;

/* Tabulates quirks by back ends, with their verdicts. Refuted claims make the status FOIBLE_FINDING, but are part of
 * the table, so the output is made all the same. `options` may be NULL. */
FOIBLE_API foible_status foible_matrix(foible_context *context, const foible_matrix_options *options,
                                       foible_report **out);
/* ---- Prompts and editors ---- */

typedef struct {
  unsigned version;
  const char *text; /* Lua statements, or expressions whose values become the report's results */
  size_t size;
  const char *name;    /* stands for a path in places */
  unsigned line;       /* where the text starts, if that is past the end of the last entry */
  const char *backend; /* where to check what it defines; default: all */
  bool unchecked;      /* only define */
} foible_enter_options;

/* Runs one entry typed at a prompt, then checks the quirks that it defined and those that call what it replaced. An
 * entry sees `q` and the top-level locals of earlier entries, and starts with an implied q.redefine(). One that has an
 * error or is cancelled while it runs defines nothing. Its diagnostics are in this report alone. `*defined`, unless it
 * is NULL, says whether the entry was kept. */
FOIBLE_API foible_status foible_enter(foible_context *context, const foible_enter_options *options, bool *defined,
                                      foible_report **out);
/* Whether the text is the start of an entry that needs more lines. */
FOIBLE_API bool foible_is_unfinished(foible_context *context, const char *text, size_t size);
/* Moves the diagnostics of the scripts loaded so far into a report, so that they open no later one. */
FOIBLE_API foible_status foible_take_diagnostics(foible_context *context, foible_report **out);

typedef enum {
  FOIBLE_NAMES_QUIRKS,
  FOIBLE_NAMES_BACKENDS,
  FOIBLE_NAMES_LUA /* what an entry can name; after a prefix such as "q.f", the fields of that table */
} foible_name_kind;

/* Calls `visit` with each name that starts with `prefix`, once and in order. */
FOIBLE_API foible_status foible_names(foible_context *context, foible_name_kind kind, const char *prefix,
                                      void (*visit)(void *user, const char *name), void *user);

/* A file that is built into the library, by its path in the source tree, or NULL: the editor's annotations are
 * "lua/meta/foible.lua", and the page of a diagnostic is "docs/diagnostics/CODE.md". */
FOIBLE_API const char *foible_built_in_file(const char *path);

typedef enum {
  FOIBLE_INSPECT_LIST,      /* the definitions that `name` matches; with no name, those that foible_check would take */
  FOIBLE_INSPECT_WHY,       /* which definition wins, its effects and verdict, and what becomes of its calls */
  FOIBLE_INSPECT_EXPLAIN,   /* the same or, if `name` is a diagnostic's code, its page */
  FOIBLE_INSPECT_CALL,      /* both sides' results for `args` */
  FOIBLE_INSPECT_TRACE,     /* both sides' locals for `args`, or else for a counterexample */
  FOIBLE_INSPECT_PLOT,      /* the error in ulps; in `args`, FROM..TO is the range of the one that varies */
  FOIBLE_INSPECT_IR,        /* `args` may name a stage */
  FOIBLE_INSPECT_ASM,       /* the back end's assembly */
  FOIBLE_INSPECT_DESCEND,   /* the calls under the kernel `name` of `module`; `args` number the calls to step into */
  FOIBLE_INSPECT_TRANSCRIPT /* the entries that were kept, as a script: the report's output */
} foible_topic;

typedef struct {
  unsigned version;
  foible_topic topic;
  foible_target target;    /* with no back end, one is chosen where the quirk is in force */
  const char *name;        /* a quirk's name, lowered name or symbol, or a `*` pattern */
  const char *const *args; /* as the shell's commands take them */
  const char *module;      /* the path of a .ll or .bc file */
  unsigned columns;        /* the width of a plot in characters; 0 is 80 */
  bool svg;                /* a plot is also drawn as the report's output */
} foible_inspect_options;

/* Answers a question about a quirk. The answer is for people: FOIBLE_RENDER_RESULTS gives it, and its wording may
 * change. */
FOIBLE_API foible_status foible_inspect(foible_context *context, const foible_inspect_options *options,
                                        foible_report **out);

typedef struct {
  unsigned version;
  foible_target target;
  const char *to; /* "julia" or "c-header" */
  bool require_proved;
  /* For a header: */
  const char *const *only; /* as for foible_lower */
  const char *manifest;    /* the path of a manifest to describe, in place of the scripts and `target` */
  const char *prefix;      /* of its names; default: "quirks" */
} foible_export_options;

/* Writes source code for another tool chain. */
FOIBLE_API foible_status foible_export(foible_context *context, const foible_export_options *options,
                                       foible_report **out);

typedef struct {
  unsigned version;
  const char *const *files;  /* Julia source; may be empty if `tables` is not */
  const char *const *tables; /* Julia expressions for method tables; default: those that each file defines */
  const char *const *reach;  /* calls such as "sqrt(::Float32)", whose throw helpers must all have overlays */
  const char *const *types;  /* Julia types to try generic methods at, beside the usual ones */
  const char *const *only;   /* names or `*` patterns of the functions to audit; default: all */
  const char *backend;       /* whose @device_override to stand in for; NULL: one that claims consistency */
  bool require_proved;
  const char *const *links; /* modules that define what an overlay calls with `ccall`; from version 2, as are: */
  const char *descend;      /* an expression: in place of the audit, explain its calls and what keeps it from folding */
  const char *baseline;     /* the path of an earlier report in JSON, whose findings become notes */
} foible_audit_options;

/* Checks the overlays that Julia code defines. This runs that code, in $JULIA or else `julia`, with no sandbox. */
FOIBLE_API foible_status foible_audit(foible_context *context, const foible_audit_options *options,
                                      foible_report **out);

typedef struct {
  unsigned version;
  const char *file;  /* Julia source */
  const char *call;  /* such as "kernel(::Int, ::Ptr{Int32})" */
  const char *table; /* a Julia expression for the method table; default: the one that the file defines, if any */
} foible_emit_options;

/* Compiles a Julia function, with all that it calls, to the text of a module for foible_apply. It runs Julia as
 * foible_audit does. */
FOIBLE_API foible_status foible_emit(foible_context *context, const foible_emit_options *options, foible_report **out);

typedef struct {
  unsigned version;
  const char *module;
  foible_target target;
  const char *kernel, *each; /* one of them */
  const char *const *links;
  const char *const *args; /* as --arg spells them: "i32=5", "f32[]=1,2.5", "f32[8]" */
  uint64_t threads[3];     /* in x, y and z; a 0 after the first counts as 1 */
  uint32_t group_size[3];  /* all 0: Foible chooses */
  bool simulate;
  const char *device; /* its number, or part of its name; NULL: the first that fits */
  unsigned repeat;    /* launch this many times, and list each launch in the report; 0 is once */
  double seconds;     /* that a launch may take; 0 is the context's timeout or, with none, 20 */
  bool require_proved;
  /* From version 2. */
  const char *llvm, *mailbox; /* as for foible_apply; `llvm` is for the host and for simulations */
  const char *emulate;
  uint64_t heap;
} foible_run_options;

/* Applies the quirks to a module and launches one kernel of it. A throw is FOIBLE_FINDING, with no diagnostic. */
FOIBLE_API foible_status foible_run(foible_context *context, const foible_run_options *options, foible_report **out);

typedef struct {
  unsigned version;
  const char *const *backends; /* default: all */
  const char *protocol;        /* NULL: each back end's own */
  const char *const *only;     /* as for foible_check */
  const char *cpu;             /* as for foible_check */
} foible_throws_options;

/* Lists the throw sites, numbered as foible_lower numbers them. `options` may be NULL. */
FOIBLE_API foible_status foible_throws(foible_context *context, const foible_throws_options *options,
                                       foible_report **out);

typedef struct {
  unsigned version;
  const char *const *backends; /* default: all that either context has */
  const char *protocol;        /* NULL: each back end's own */
  const char *cpu;             /* as for foible_check */
} foible_diff_options;

/* Compares the sites, codes, verdicts and coverage of two contexts' scripts; a difference is FOIBLE_FINDING. It is an
 * operation of `after`, and only reads `before`. `options` may be NULL. */
FOIBLE_API foible_status foible_diff(foible_context *before, foible_context *after, const foible_diff_options *options,
                                     foible_report **out);

/* ---- Decoding ----
 * For a program that launches kernels itself. These do not fork, and threads may share a decoder. */

typedef struct foible_decoder foible_decoder;

/* What only the launcher knows. Zero what the protocol has no use for. */
typedef struct {
  unsigned version;
  uint32_t group_size[3], group_count[3];               /* to turn a position into a thread's index */
  const char *(*text_at)(void *user, uint64_t address); /* fetches a string that the mailbox points to */
  void *user;
  const char *printed; /* what the launch printed */
} foible_launch;

/* Takes the text of a manifest. With FOIBLE_USAGE, `*problem` is static text that says what is wrong with it;
 * `problem` may be NULL. */
FOIBLE_API foible_status foible_decoder_new(foible_decoder **out, const char *manifest, size_t size,
                                            const char **problem);
FOIBLE_API void foible_decoder_free(foible_decoder *decoder);
/* The bytes of the mailbox. Zero them between launches. */
FOIBLE_API size_t foible_decoder_mailbox_size(const foible_decoder *decoder);

/* FOIBLE_OK if no thread threw, FOIBLE_FINDING if one did, and FOIBLE_USAGE for a mailbox that is too short or is
 * another module's. `launch` may be NULL, and so may `mailbox` under a protocol that prints. The strings of `*thrown`
 * are borrowed from the decoder, the mailbox or `text_at`. */
FOIBLE_API foible_status foible_decode(const foible_decoder *decoder, const void *mailbox, size_t size,
                                       const foible_launch *launch, foible_thrown *thrown);

#ifdef __cplusplus
}
#endif
#endif
