/* A device's `printf` takes less than C's: its format must be a constant, it knows fewer lengths, and OpenCL's takes
 * only literals for a %s. So each call gets a format of its own, with all that is known written into it. Where a string
 * is one of several constants, there is a call for each. */
#include "device/printf/printf.h"
#include "llvm/origin.h"

#include <stdlib.h>

enum { MOST_VARIANTS = 64, MOST_VALUES = 32, WIDEST_FIELD = 4096 };

/* A function that prints. `format` stands for one that it does not take; `stream` counts its parameters from 1. */
static const struct {
  const char *name, *format;
  unsigned first, stream;
} PRINTERS[] = {{"printf", NULL, 0, 0},        {"__printf_chk", NULL, 1, 0}, {"fprintf", NULL, 1, 1},
                {"__fprintf_chk", NULL, 2, 1}, {"puts", "%s\n", 0, 0},       {"fputs", "%s", 0, 2},
                {"putchar", "%c", 0, 0},       {"putc", "%c", 0, 2},         {"fputc", "%c", 0, 2},
                {"fwrite", "%s", 0, 4},        {"fflush", "", 0, 1}};

typedef struct {
  Device *device;
  Arena *arena;
  LLVMValueRef call;
  size_t variants;
  const char *problem;
} Adapter;

/* What is still to be read, and what has been made of the rest. */
typedef struct {
  const char *format; /* NULL until it is known */
  Values given;
  const char *made;
  Values values;
} Progress;

/* One conversion, such as %-8.3lx. */
typedef struct {
  const char *flags, *length;
  long width, precision; /* -1 if there is none */
  char letter;
} Conversion;

static void adapt_rest(Adapter *a, Progress p);

static void refuse(Adapter *a, const char *problem) { a->problem = a->problem ? a->problem : problem; }

static LLVMValueRef take(Adapter *a, Progress *p) {
  if (!p->given.count) {
    refuse(a, "has fewer arguments than its format asks for");
    return device_i32(a->device, 0);
  }
  p->given.count--;
  return *p->given.items++;
}

static long read_count(Adapter *a, Progress *p) {
  if (*p->format != '*') {
    char *end = NULL;
    const long count = strtol(p->format, &end, 10);
    p->format = end;
    return count;
  }
  p->format++;
  LLVMValueRef count = LLVMIsAConstantInt(edit_stored_value(take(a, p)));
  if (!count)
    refuse(a, "has a `*` whose value is not a constant");
  return count ? (long)LLVMConstIntGetSExtValue(count) : 0;
}

static const char *read_run(Adapter *a, Progress *p, const char *letters) {
  const size_t length = strspn(p->format, letters);
  p->format += length;
  return arena_copy(a->arena, p->format - length, length);
}

/* After the `%`. */
static Conversion read_conversion(Adapter *a, Progress *p) {
  Conversion c = {.flags = read_run(a, p, "-+ #0"), .width = -1, .precision = -1};
  if (*p->format && strchr("*123456789", *p->format)) {
    const long width = read_count(a, p);
    c.flags = width < 0 ? arena_printf(a->arena, "%s-", c.flags) : c.flags;
    c.width = labs(width);
  }
  if (*p->format == '.') {
    p->format++;
    c.precision = *p->format && strchr("*0123456789", *p->format) ? read_count(a, p) : 0;
  }
  c.length = read_run(a, p, a->device->foreign ? "hlLqjzt" : "hlv123468"); /* OpenCL has vectors */
  c.letter = *p->format;
  p->format += c.letter != 0;
  if (c.width > WIDEST_FIELD || c.precision > WIDEST_FIELD)
    refuse(a, "has a width or a precision of more than 4096");
  return c;
}

static Progress with_value(Adapter *a, Progress p, Conversion c, const char *length, LLVMValueRef value) {
  const char *width = c.width > 0 ? arena_printf(a->arena, "%ld", c.width) : "";
  const char *precision = c.precision >= 0 ? arena_printf(a->arena, ".%ld", c.precision) : "";
  p.made = arena_printf(a->arena, "%s%%%s%s%s%s%c", p.made, c.flags, width, precision, length, c.letter);
  p.values.capacity = p.values.count; /* another variant may share them */
  PUSH(a->arena, p.values, value);
  return p;
}

/* With a NULL conversion, the text is the format. */
static Progress with_text(Adapter *a, Progress p, const Conversion *c, LLVMValueRef pointer) {
  const char *text = LLVMIsNull(pointer) ? "(null)" : edit_constant_string(pointer);
  if (!c) {
    p.format = text;
    return p;
  }
  const int width = c->width < 0 ? 0 : (int)(strchr(c->flags, '-') ? -c->width : c->width);
  Text made = {.arena = a->arena};
  text_puts(&made, p.made);
  printf_add_text(&made, arena_printf(a->arena, "%*.*s", width, (int)c->precision, text));
  p.made = text_string(&made);
  return p;
}

/* Goes on once for each text, under a test of the pointer, and leaves the builder where those ways join. */
static void adapt_each_text(Adapter *a, Progress p, const Conversion *c, LLVMValueRef pointer, Values texts) {
  LLVMBuilderRef b = a->device->builder;
  LLVMContextRef context = a->device->context;
  LLVMValueRef function = edit_function_of(a->call);
  LLVMBasicBlockRef after = LLVMAppendBasicBlockInContext(context, function, "");
  for (size_t i = 0; i < texts.count; i++) {
    LLVMBasicBlockRef other = i + 1 < texts.count ? LLVMAppendBasicBlockInContext(context, function, "") : after;
    if (other != after) {
      LLVMBasicBlockRef same = LLVMAppendBasicBlockInContext(context, function, "");
      LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntEQ, pointer, texts.items[i], ""), same, other);
      LLVMPositionBuilderAtEnd(b, same);
    }
    adapt_rest(a, with_text(a, p, c, texts.items[i]));
    LLVMBuildBr(b, after);
    LLVMPositionBuilderAtEnd(b, other);
  }
}

static bool takes_any_string(const Device *device) { return string_equal(device->backend->printf, "vprintf"); }

static void adapt_string(Adapter *a, Progress p, const Conversion *c) {
  LLVMValueRef pointer = take(a, &p);
  const bool is_pointer = edit_is_pointer(LLVMTypeOf(pointer));
  const Values texts = is_pointer ? printf_texts_of(a->arena, pointer) : (Values){0};
  if (c && is_pointer && texts.count != 1 && takes_any_string(a->device))
    adapt_rest(a, with_value(a, p, *c, "", pointer));
  else if (texts.count)
    adapt_each_text(a, p, c, pointer, texts);
  else
    refuse(a, c ? "has a string for a `%s` that may not be a constant" : "has a format that may not be a constant");
}

/* A long has 64 bits on every device, and what is shorter than an int is cut down here. */
static Progress with_integer(Adapter *a, Progress p, Conversion c, LLVMValueRef value) {
  LLVMBuilderRef b = a->device->builder;
  const unsigned bits = !*c.length ? 32 : *c.length != 'h' ? 64 : c.length[1] ? 8 : 16;
  const bool is_signed = c.letter == 'd' || c.letter == 'i';
  if (edit_width(LLVMTypeOf(value)) < bits) {
    refuse(a, arena_printf(a->arena, "has an argument that does not suit `%%%s%c`", c.length, c.letter));
    return p;
  }
  value = LLVMBuildIntCast2(b, value, LLVMIntTypeInContext(a->device->context, bits), is_signed, "");
  value = bits < 32 ? LLVMBuildIntCast2(b, value, LLVMInt32TypeInContext(a->device->context), is_signed, "") : value;
  return with_value(a, p, c, bits == 64 ? "l" : "", value);
}

static bool is_widened(LLVMValueRef value) {
  if (LLVMIsASelectInst(value))
    return is_widened(LLVMGetOperand(value, 1)) && is_widened(LLVMGetOperand(value, 2));
  const double known = LLVMIsAConstantFP(value) ? LLVMConstRealGetDouble(value, &(LLVMBool){0}) : 0;
  return LLVMIsAConstantFP(value) ? (float)known == known : LLVMIsAFPExtInst(value) != NULL;
}

static LLVMValueRef narrowed(const Device *device, LLVMValueRef value) {
  if (LLVMIsASelectInst(value)) {
    LLVMValueRef first = narrowed(device, LLVMGetOperand(value, 1)),
                 second = narrowed(device, LLVMGetOperand(value, 2));
    return LLVMBuildSelect(device->builder, LLVMGetOperand(value, 0), first, second, "");
  }
  return LLVMBuildFPCast(device->builder, LLVMIsAFPExtInst(value) ? LLVMGetOperand(value, 0) : value,
                         LLVMFloatTypeInContext(device->context), "");
}

/* A device without f64 takes a float as it is. */
static Progress with_real(Adapter *a, Progress p, Conversion c, LLVMValueRef value) {
  if (LLVMGetTypeKind(LLVMTypeOf(value)) != LLVMDoubleTypeKind)
    refuse(a, arena_printf(a->arena, "has an argument for `%%%s%c` that is not a double", c.length, c.letter));
  if (a->problem || !strings_contain(a->device->backend->lacks, "f64"))
    return with_value(a, p, c, "", value);
  if (is_widened(value))
    return with_value(a, p, c, "", narrowed(a->device, value));
  refuse(a, "prints an f64, where only an f32 can be printed");
  return p;
}

/* OpenCL's %v4d prints the lanes with commas between. Spelled out so, it suits a simulation's `printf` too. */
static Progress with_lanes(Adapter *a, Progress p, Conversion c, LLVMValueRef vector) {
  Device *device = a->device;
  LLVMTypeRef widest = strings_contain(device->backend->lacks, "f64") ? LLVMFloatTypeInContext(device->context)
                                                                      : LLVMDoubleTypeInContext(device->context);
  const unsigned long lanes = strtoul(c.length + 1, NULL, 10);
  if (!lanes || lanes > edit_element_count(LLVMTypeOf(vector)))
    refuse(a, arena_printf(a->arena, "has an argument that does not suit `%%%s%c`", c.length, c.letter));
  for (unsigned i = 0; i < lanes && !a->problem; i++) {
    LLVMValueRef lane = LLVMBuildExtractElement(device->builder, vector, device_i32(device, i), "");
    const unsigned bits = edit_width(LLVMTypeOf(lane));
    p.made = i ? arena_printf(a->arena, "%s,", p.made) : p.made;
    c.length = bits == 8 ? "hh" : bits == 16 ? "h" : bits == 32 ? "" : "l";
    if (LLVMGetTypeKind(LLVMTypeOf(lane)) == LLVMIntegerTypeKind)
      p = with_integer(a, p, c, lane);
    else
      p = with_value(a, p, c, "", LLVMBuildFPCast(device->builder, lane, widest, ""));
  }
  return p;
}

static Progress with_number(Adapter *a, Progress p, Conversion c) {
  LLVMValueRef value = take(a, &p);
  if (*c.length == 'v' && edit_is_vector(LLVMTypeOf(value)))
    return with_lanes(a, p, c, value);
  if (!a->device->foreign && !takes_any_string(a->device)) /* it is the device's own format already */
    return with_value(a, p, c, c.length, value);
  if (c.letter == 'p' && edit_is_pointer(LLVMTypeOf(value))) {
    c = (Conversion){arena_printf(a->arena, "%s#", c.flags), "l", c.width, c.precision, 'x'};
    value = LLVMBuildPtrToInt(a->device->builder, value, LLVMInt64TypeInContext(a->device->context), "");
  }
  if (c.letter && (strchr("diouxX", c.letter) || (c.letter == 'c' && !*c.length)))
    return with_integer(a, p, c, value);
  if (c.letter && strchr("aAeEfFgG", c.letter))
    return with_real(a, p, c, value);
  a->problem = arena_printf(a->arena, "has the conversion `%%%s%.1s`", c.length, (char[]){c.letter, 0});
  return p;
}

static void adapt_rest(Adapter *a, Progress p) {
  if (!p.format && !a->problem) {
    adapt_string(a, p, NULL);
    return;
  }
  while (!a->problem && *p.format) {
    const size_t plain = string_starts(p.format, "%%") ? 2 : strcspn(p.format, "%");
    p.made = arena_printf(a->arena, "%s%.*s", p.made, (int)plain, p.format);
    p.format += plain ? plain : 1;
    const Conversion c = plain ? (Conversion){0} : read_conversion(a, &p);
    if (c.letter == 's' && !*c.length) {
      adapt_string(a, p, &c);
      return;
    }
    p = plain ? p : with_number(a, p, c);
  }
  if (++a->variants > MOST_VARIANTS)
    refuse(a, "may print more than 64 combinations of strings");
  if (p.values.count > MOST_VALUES && takes_any_string(a->device))
    refuse(a, "has more than 32 values");
  if (!a->problem && *p.made)
    printf_build(a->device, p.made, p.values);
}

static bool is_standard_output(LLVMValueRef stream) {
  LLVMValueRef variable = LLVMIsALoadInst(stream) ? LLVMIsAGlobalVariable(LLVMGetOperand(stream, 0)) : NULL;
  return variable && LLVMIsDeclaration(variable) && string_equal(module_name_of(variable), "stdout");
}

/* A compiler makes such a call of an `fputs` or an `fprintf`. */
static bool writes_whole_text(LLVMValueRef call) {
  const char *text = edit_constant_string(LLVMGetOperand(call, 0));
  LLVMValueRef size = LLVMIsAConstantInt(LLVMGetOperand(call, 1)), count = LLVMIsAConstantInt(LLVMGetOperand(call, 2));
  return text && size && count && LLVMConstIntGetZExtValue(size) * LLVMConstIntGetZExtValue(count) == strlen(text);
}

/* Gives what is wrong with it, or NULL. */
static const char *adapt(Device *device, LLVMValueRef call, const char *format, unsigned first) {
  Adapter a = {device, device->job->arena, call, 0, NULL};
  if (LLVMGetFirstUse(call) && (device->foreign || takes_any_string(device)))
    return "has its result used, which on a device is not the number of characters";
  if (string_equal(edit_callee_name(call), "fwrite") && !writes_whole_text(call))
    return "writes something other than a whole constant string";
  const Values arguments = edit_arguments(a.arena, call);
  edit_split_before(device->builder, call);
  adapt_rest(&a, (Progress){format, {arguments.items + first, arguments.count - first, 0}, "", {0}});
  LLVMBuildBr(device->builder, LLVMGetInstructionParent(call));
  return a.problem;
}

static void report(Device *device, LLVMValueRef call, const char *name, const char *problem) {
  Diags *diags = device->job->diags;
  LLVMValueRef holder = edit_function_of(call);
  Diagnostic *error =
      diag_error(diags, "unsupported", origin_place(diags->arena, call), "`%s` cannot print on %s: a call of `%s` %s",
                 origin_name(diags->arena, holder), device->backend->name, name, problem);
  const Table reach = graph_reach(diags->arena, device_entry_functions(device));
  origin_add_chain(diags, error, &reach, holder, call);
  error->help = "print constant text and numbers, or store what is to be printed for the host to read";
}

/* OpenCL's own call is already as its driver wants it, but for strings and vectors. */
static bool is_to_adapt(const Device *device, LLVMValueRef call) {
  if (edit_get_string(device->job->arena, call, DEVICE_UNCUT))
    return false;
  bool is_plain = true;
  for (unsigned i = 1; i < LLVMGetNumArgOperands(call); i++)
    is_plain &=
        !edit_is_pointer(LLVMTypeOf(LLVMGetOperand(call, i))) && !edit_is_vector(LLVMTypeOf(LLVMGetOperand(call, i)));
  return device->foreign || takes_any_string(device) || (!is_plain && !LLVMGetFirstUse(call));
}

/* `apply` has renamed a host's function that has the name of the device's own. */
static LLVMValueRef declaration_of(const Device *device, const char *name) {
  const bool is_renamed = device->foreign && string_equal(name, device->backend->printf);
  return LLVMGetNamedFunction(device->module, is_renamed ? arena_printf(device->job->arena, "%s.host", name) : name);
}

bool printf_is_printer(const char *name) {
  for (size_t i = 0; i < COUNT(PRINTERS); i++)
    if (string_equal(name, PRINTERS[i].name))
      return true;
  return false;
}

bool printf_adapt_all(Device *device) {
  if (!device->backend->printf || !device_has_grid(device))
    return true;
  Arena *arena = device->job->arena;
  const size_t errors = device->job->diags->errors;
  bool changed = false;
  for (size_t i = 0; i < COUNT(PRINTERS); i++) {
    LLVMValueRef function = declaration_of(device, PRINTERS[i].name);
    if (!function || !LLVMIsDeclaration(function))
      continue;
    const Values calls = edit_calls(arena, function);
    const unsigned stream = PRINTERS[i].stream;
    EACH (call, calls) {
      const unsigned count = LLVMGetNumArgOperands(*call);
      if (count <= PRINTERS[i].first || count < stream || !is_to_adapt(device, *call) ||
          (stream && !is_standard_output(LLVMGetOperand(*call, stream - 1))))
        continue;
      const char *problem = adapt(device, *call, PRINTERS[i].format, PRINTERS[i].first);
      if (problem)
        report(device, *call, PRINTERS[i].name, problem);
      edit_replace(*call, NULL);
      changed = true;
    }
  }
  return device->job->diags->errors == errors && (!changed || device_run_passes(device, "function(dce),globaldce"));
}
