/* Attributes. Later versions still read each of these, and convert it. */
#include "device/print/printer.h"

static const char OF_NVVM[] =
    "align alignstack alwaysinline builtin byval captures cold convergent dereferenceable dereferenceable_or_null "
    "inlinehint inreg memory minsize naked nest noalias nobuiltin noduplicate noimplicitfloat noinline norecurse "
    "noredzone noreturn nounwind optnone optsize readnone readonly returned returns_twice signext sret strictfp "
    "swifterror swiftself writeonly zeroext";
static const char OF_14[] = "byref elementtype hot immarg inalloca mustprogress nofree nomerge nonlazybind nonnull "
                            "nosync noundef null_pointer_is_valid sanitize_address sanitize_memory sanitize_thread "
                            "speculatable ssp sspreq sspstrong swiftasync uwtable willreturn";

static void admit(Printer *p, const char *names) {
  for (size_t length = 0; *names; names += length + (names[length] != 0)) {
    length = strcspn(names, " ");
    p->attribute_names[LLVMGetEnumAttributeKindForName(names, length)] = arena_copy(p->arena, names, length);
  }
}

void attributes_begin(Printer *p) {
  p->attribute_names = NEW_ARRAY(p->arena, const char *, LLVMGetLastEnumAttributeKind() + 1);
  admit(p, OF_NVVM);
  if (p->version != DIALECT_NVVM)
    admit(p, OF_14);
}

/* It has two bits for each kind of memory, reading and then writing, and the arguments' come first. */
static void print_memory(Printer *p, uint64_t effects) {
  const uint64_t reads = effects & UINT64_MAX / 3, writes = effects - reads;
  say(p, !effects ? " readnone" : !writes ? " readonly" : !reads ? " writeonly" : "");
  say(p, effects && effects <= 3 ? " argmemonly" : "");
}

static void print_string(Printer *p, LLVMAttributeRef attribute) {
  unsigned sizes[2] = {0};
  const char *key = LLVMGetStringAttributeKind(attribute, &sizes[0]),
             *value = LLVMGetStringAttributeValue(attribute, &sizes[1]);
  /* What this LLVM has inferred is about the code that it would generate itself. */
  if (string_starts(key, "foible-") || strings_match(p->device->backend->inferred, key) ||
      (string_equal(key, "frame-pointer") && !string_has_word("all non-leaf none", value)))
    return;
  say(p, sizes[1] ? " %q=%q" : " %q", (Bytes){key, sizes[0]}, (Bytes){value, sizes[1]});
}

static void print_one(Printer *p, LLVMAttributeRef attribute, bool in_group) {
  if (LLVMIsStringAttribute(attribute)) {
    print_string(p, attribute);
    return;
  }
  const char *name = p->attribute_names[LLVMGetEnumAttributeKind(attribute)];
  if (!name)
    return;
  if (LLVMIsTypeAttribute(attribute)) {
    say(p, p->version == DIALECT_NVVM ? " %s" : " %s(%t)", name, LLVMGetTypeAttributeValue(attribute));
    return;
  }
  const uint64_t value = LLVMGetEnumAttributeValue(attribute);
  if (string_equal(name, "memory"))
    print_memory(p, value);
  else if (string_equal(name, "captures"))
    say(p, value ? "" : " nocapture");
  else if (string_starts(name, "align") || string_starts(name, "dereferenceable"))
    text_printf(p->out,
                in_group                      ? " %s=%llu"
                : string_equal(name, "align") ? " %s %llu"
                                              : " %s(%llu)",
                name, (unsigned long long)value);
  else
    say(p, " %s", name);
}

void attributes_print(Printer *p, LLVMValueRef holder, LLVMAttributeIndex index) {
  const bool is_function = LLVMIsAFunction(holder), in_group = index == MODULE_FUNCTION_INDEX;
  const unsigned count = (is_function ? LLVMGetAttributeCountAtIndex : LLVMGetCallSiteAttributeCount)(holder, index);
  if (!count)
    return;
  LLVMAttributeRef *attributes = NEW_ARRAY(&p->scratch, LLVMAttributeRef, count);
  (is_function ? LLVMGetAttributesAtIndex : LLVMGetCallSiteAttributes)(holder, index, attributes);
  if (!in_group) {
    for (unsigned i = 0; i < count; i++)
      print_one(p, attributes[i], false);
    return;
  }
  /* LLVM keeps one copy of each attribute, so equal lists have equal addresses. */
  void **group = table_slot(p->arena, &p->group_numbers, (Bytes){(const char *)attributes, count * sizeof *attributes});
  if (!*group) {
    Text text = {.arena = &p->scratch}, *out = p->out;
    p->out = &text;
    for (unsigned i = 0; i < count; i++)
      print_one(p, attributes[i], true);
    p->out = out;
    *group = text.size ? arena_printf(p->arena, " #%zu", p->group_numbers.count - 1) : "";
    if (text.size)
      text_printf(&p->groups, "attributes%s = {%s }\n", (const char *)*group, text.data);
  }
  say(p, "%s", (const char *)*group);
}

void attributes_print_convention(Printer *p, unsigned convention) {
  static const char *const names[] = {[LLVMCCallConv] = "",
                                      [LLVMFastCallConv] = " fastcc",
                                      [LLVMPTXKernelCallConv] = " ptx_kernel",
                                      [LLVMSPIRFUNCCallConv] = " spir_func",
                                      [LLVMSPIRKERNELCallConv] = " spir_kernel",
                                      [LLVMAMDGPUKERNELCallConv] = " amdgpu_kernel"};
  if (convention < COUNT(names) && names[convention])
    say(p, names[convention]);
  else
    say(p, " cc %u", convention);
}
