/* A function's blocks. */
#include "device/print/printer.h"
#include "llvm/bridge.h"

#include <llvm-c/DebugInfo.h>

/* "TYPE VALUE" for the pointer as one to `pointee`. The cast that this takes is printed at once. */
static const char *pointing_to(Printer *p, LLVMValueRef pointer, const char *pointee) {
  if (!p->is_typed || !pointee || string_equal(pointee, "i8"))
    return say_string(p, "%o", pointer);
  if (LLVMIsAGlobalValue(pointer) && string_equal(say_held(p, pointer), pointee))
    return say_typed_symbol(p, pointer);
  const char *type = say_pointer(p, pointee, LLVMTypeOf(pointer));
  const char *from = say_string(p, "%o", pointer); /* which takes a number, if its block is yet to be printed */
  say(p, "  %%.%u = bitcast %s to %s\n", ++p->next_local, from, type);
  return say_string(p, "%s %%.%u", type, p->next_local);
}

static const char *address_of(Printer *p, LLVMValueRef at, unsigned operand, LLVMTypeRef accessed) {
  return pointing_to(p, LLVMGetOperand(at, operand), say_type(p, accessed));
}

static void begin(Printer *p, LLVMValueRef at) { say(p, edit_is_void(LLVMTypeOf(at)) ? "  " : "  %v = ", at); }

/* For an instruction whose result points to `type`, and so needs end_pointer too. Gives its temporary, or 0. */
static unsigned begin_pointer(Printer *p, LLVMValueRef at, LLVMTypeRef type) {
  if (!p->is_typed || edit_width(type) == 8) {
    begin(p, at);
    return 0;
  }
  say(p, "  %%.%u = ", ++p->next_local);
  return p->next_local;
}

static void end_pointer(Printer *p, LLVMValueRef at, LLVMTypeRef type, unsigned temporary) {
  if (temporary)
    say(p, "\n  %v = bitcast %s %%.%u to %t", at, say_pointer(p, say_type(p, type), LLVMTypeOf(at)), temporary,
        LLVMTypeOf(at));
}

static void print_flags(Printer *p, LLVMValueRef at) {
  static const struct {
    LLVMFastMathFlags flag;
    const char *name;
  } fast[] = {{LLVMFastMathAllowReassoc, " reassoc"}, {LLVMFastMathNoNaNs, " nnan"},
              {LLVMFastMathNoInfs, " ninf"},          {LLVMFastMathNoSignedZeros, " nsz"},
              {LLVMFastMathAllowReciprocal, " arcp"}, {LLVMFastMathAllowContract, " contract"},
              {LLVMFastMathApproxFunc, " afn"}};
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(at);
  if (opcode == LLVMAdd || opcode == LLVMSub || opcode == LLVMMul || opcode == LLVMShl)
    say(p, "%s%s", LLVMGetNUW(at) ? " nuw" : "", LLVMGetNSW(at) ? " nsw" : "");
  if (opcode == LLVMUDiv || opcode == LLVMSDiv || opcode == LLVMLShr || opcode == LLVMAShr)
    say(p, LLVMGetExact(at) ? " exact" : "");
  /* Other instructions, and calls that give a struct, came to take these later. */
  const bool is_arithmetic = LLVMIsABinaryOperator(at) || opcode == LLVMFCmp || opcode == LLVMFNeg ||
                             (opcode == LLVMCall && !edit_element_count(LLVMTypeOf(at)));
  for (size_t i = 0; is_arithmetic && LLVMCanValueUseFastMathFlags(at) && i < COUNT(fast); i++)
    say(p, LLVMGetFastMathFlags(at) & fast[i].flag ? fast[i].name : "");
}

static void print_operands(Printer *p, LLVMValueRef at, int first) {
  for (int i = first; i < LLVMGetNumOperands(at); i++)
    say(p, i ? ", %o" : " %o", LLVMGetOperand(at, (unsigned)i));
}

/* ---- Memory ---- */

static const char *ordering_name(LLVMAtomicOrdering ordering) {
  static const char *const names[] = {"",         " unordered", " monotonic", "",
                                      " acquire", " release",   " acq_rel",   " seq_cst"};
  return names[ordering];
}

static void print_ordering(Printer *p, LLVMValueRef at) {
  Bytes scope = {0};
  scope.data = bridge_scope_name(at, &scope.size);
  say(p, scope.size ? " syncscope(%q)" : "", scope);
  if (LLVMIsAAtomicCmpXchgInst(at))
    say(p, "%s%s", ordering_name(LLVMGetCmpXchgSuccessOrdering(at)), ordering_name(LLVMGetCmpXchgFailureOrdering(at)));
  else
    say(p, ordering_name(LLVMGetOrdering(at)));
}

static void print_access(Printer *p, LLVMValueRef at) {
  static const char *const updates[] = {
      "xchg", "add",  "sub",  "and",  "nand",      "or",        "xor",       "max",      "min",      "umax",    "umin",
      "fadd", "fsub", "fmax", "fmin", "uinc_wrap", "udec_wrap", "usub_cond", "usub_sat", "fmaximum", "fminimum"};
  const bool loads = LLVMIsALoadInst(at), stores = LLVMIsAStoreInst(at);
  LLVMValueRef value = loads ? at : LLVMGetOperand(at, !stores);
  const char *address = address_of(p, at, stores, LLVMTypeOf(value));
  const char *atomic = LLVMIsAtomic(at) ? " atomic" : "", *is_volatile = LLVMGetVolatile(at) ? " volatile" : "";
  begin(p, at);
  if (loads)
    say(p, "load%s%s %t, %s", atomic, is_volatile, LLVMTypeOf(at), address);
  else if (stores)
    say(p, "store%s%s %o, %s", atomic, is_volatile, value, address);
  else if (LLVMIsAAtomicRMWInst(at))
    say(p, "atomicrmw%s %s %s, %o", is_volatile, updates[LLVMGetAtomicRMWBinOp(at)], address, value);
  else
    say(p, "cmpxchg%s%s %s, %o, %o", LLVMGetWeak(at) ? " weak" : "", is_volatile, address, value,
        LLVMGetOperand(at, 2));
  if (LLVMIsAtomic(at))
    print_ordering(p, at);
  if (loads || stores || p->version != DIALECT_NVVM)
    say(p, ", align %u", LLVMGetAlignment(at));
}

static void print_alloca(Printer *p, LLVMValueRef at) {
  LLVMValueRef count = LLVMGetOperand(at, 0);
  const unsigned temporary = begin_pointer(p, at, LLVMGetAllocatedType(at)),
                 space = LLVMGetPointerAddressSpace(LLVMTypeOf(at));
  say(p, "alloca %t", LLVMGetAllocatedType(at));
  say(p, LLVMIsAConstantInt(count) && LLVMConstIntGetZExtValue(count) == 1 ? "" : ", %o", count);
  say(p, space ? ", align %u, addrspace(%u)" : ", align %u", LLVMGetAlignment(at), space);
  end_pointer(p, at, LLVMGetAllocatedType(at), temporary);
}

static void print_step(Printer *p, LLVMValueRef at) {
  LLVMTypeRef source = LLVMGetGEPSourceElementType(at), reached = say_stepped_type(at);
  const char *base = address_of(p, at, 0, source);
  const unsigned temporary = begin_pointer(p, at, reached);
  say(p, "getelementptr %s%t, %s", LLVMIsInBounds(at) ? "inbounds " : "", source, base);
  print_operands(p, at, 1);
  end_pointer(p, at, reached, temporary);
}

/* ---- Calls ---- */

static const char *callee_of(Printer *p, LLVMValueRef call, const char *signature) {
  LLVMValueRef callee = LLVMGetCalledValue(call);
  if (!p->is_typed || LLVMIsAInlineAsm(callee))
    return say_string(p, "%v", callee);
  if (LLVMIsAFunction(callee) && string_equal(say_held(p, callee), signature))
    return say_symbol(p, callee);
  return strrchr(pointing_to(p, callee, signature), ' ') + 1;
}

static void print_call(Printer *p, LLVMValueRef call) {
  static const char *const tails[] = {"", "tail ", "musttail ", "notail "};
  const unsigned count = LLVMGetNumArgOperands(call);
  const char **casts = NEW_ARRAY(&p->scratch, const char *, count);
  for (unsigned i = 0; i < count; i++) {
    const char *pointee = edit_is_pointer(LLVMTypeOf(LLVMGetOperand(call, i))) ? say_pointee(p, call, i) : NULL;
    if (!pointee || string_equal(pointee, "i8"))
      continue;
    say(p, "  %%.%u = bitcast %o to %s\n", ++p->next_local, LLVMGetOperand(call, i),
        say_pointer(p, pointee, LLVMTypeOf(LLVMGetOperand(call, i))));
    casts[i] = say_string(p, "%%.%u", p->next_local);
  }
  const char *signature = say_signature(p, call), *callee = callee_of(p, call, signature);
  /* An `assume` only promises what its bundles say. */
  if (LLVMGetNumOperandBundles(call) && !string_equal(edit_callee_name(call), "llvm.assume"))
    p->refused = "a call with an operand bundle";
  begin(p, call);
  say(p, "%scall", tails[LLVMGetTailCallKind(call)]);
  print_flags(p, call);
  attributes_print_convention(p, LLVMGetInstructionCallConv(call));
  attributes_print(p, call, LLVMAttributeReturnIndex);
  const bool is_variadic = LLVMIsFunctionVarArg(LLVMGetCalledFunctionType(call));
  say(p, " %s %s(", is_variadic ? signature : say_type(p, LLVMTypeOf(call)), callee);
  for (unsigned i = 0; i < count; i++) {
    LLVMValueRef argument = LLVMGetOperand(call, i);
    LLVMTypeRef type = LLVMTypeOf(argument);
    say(p, i ? ", %s" : "%s", casts[i] ? say_pointer(p, say_pointee(p, call, i), type) : say_type(p, type));
    attributes_print(p, call, i + 1);
    if (casts[i])
      say(p, " %s", casts[i]);
    else
      say(p, " %v", argument);
  }
  say(p, ")");
  attributes_print(p, call, MODULE_FUNCTION_INDEX);
}

/* ---- The rest ---- */

static LLVMValueRef successor(LLVMValueRef at, unsigned index) {
  return LLVMBasicBlockAsValue(LLVMGetSuccessor(at, index));
}

static void print_switch(Printer *p, LLVMValueRef at) {
  say(p, "switch %o, %o [\n", LLVMGetOperand(at, 0), successor(at, 0));
  for (unsigned i = 1; i < LLVMGetNumSuccessors(at); i++)
    say(p, "    %o, %o\n", LLVMGetSwitchCaseValue(at, i), successor(at, i));
  say(p, "  ]");
}

static void print_comparison(Printer *p, LLVMValueRef at) {
  static const char *const of_integers[] = {"eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"};
  static const char *const of_floats[] = {"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
                                          "uno",   "ueq", "ugt", "uge", "ult", "ule", "une", "true"};
  say(p, LLVMIsAICmpInst(at) ? "icmp" : "fcmp");
  print_flags(p, at);
  say(p, " %s %o, %v",
      LLVMIsAICmpInst(at) ? of_integers[LLVMGetICmpPredicate(at) - LLVMIntEQ] : of_floats[LLVMGetFCmpPredicate(at)],
      LLVMGetOperand(at, 0), LLVMGetOperand(at, 1));
}

static void print_shuffle(Printer *p, LLVMValueRef at) {
  say(p, "shufflevector %o, %o, <%u x i32> <", LLVMGetOperand(at, 0), LLVMGetOperand(at, 1),
      LLVMGetNumMaskElements(at));
  for (unsigned i = 0; i < LLVMGetNumMaskElements(at); i++) {
    say(p, i ? ", " : "");
    say(p, LLVMGetMaskValue(at, i) == LLVMGetUndefMaskElem() ? "i32 undef" : "i32 %u",
        (unsigned)LLVMGetMaskValue(at, i));
  }
  say(p, ">");
}

/* One that needs no cast of a pointer. */
static void print_plain(Printer *p, LLVMValueRef at) {
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(at);
  begin(p, at);
  switch (opcode) {
  case LLVMRet:
    say(p, LLVMGetNumOperands(at) ? "ret" : "ret void");
    print_operands(p, at, 0);
    break;
  case LLVMBr:
    if (LLVMIsConditional(at))
      say(p, "br %o, %o, %o", LLVMGetCondition(at), successor(at, 0), successor(at, 1));
    else
      say(p, "br %o", successor(at, 0));
    break;
  case LLVMSwitch:
    print_switch(p, at);
    break;
  case LLVMPHI:
    say(p, "phi %t", LLVMTypeOf(at));
    for (unsigned i = 0; i < LLVMCountIncoming(at); i++)
      say(p, "%s [ %v, %v ]", i ? "," : "", LLVMGetIncomingValue(at, i),
          LLVMBasicBlockAsValue(LLVMGetIncomingBlock(at, i)));
    break;
  case LLVMICmp:
  case LLVMFCmp:
    print_comparison(p, at);
    break;
  case LLVMFence:
    say(p, "fence");
    print_ordering(p, at);
    break;
  case LLVMVAArg:
    say(p, "va_arg %o, %t", LLVMGetOperand(at, 0), LLVMTypeOf(at));
    break;
  case LLVMShuffleVector:
    print_shuffle(p, at);
    break;
  case LLVMExtractValue:
  case LLVMInsertValue:
    say(p, bridge_opcode_name(at));
    print_operands(p, at, 0);
    for (unsigned i = 0; i < LLVMGetNumIndices(at); i++)
      say(p, ", %u", LLVMGetIndices(at)[i]);
    break;
  default:
    say(p, say_opcode(p, opcode));
    print_flags(p, at);
    if (LLVMIsABinaryOperator(at))
      say(p, " %o, %v", LLVMGetOperand(at, 0), LLVMGetOperand(at, 1));
    else
      print_operands(p, at, 0);
    say(p, LLVMIsACastInst(at) ? " to %t" : "", LLVMTypeOf(at));
  }
}

/* These have kept their form and their meaning. A broken `range` or `nonnull` used to be undefined behaviour. */
static void print_attachments(Printer *p, LLVMValueRef at) {
  static const char *const kept[] = {"tbaa", "fpmath", "nontemporal", "invariant.load", "llvm.loop", "srcloc"};
  for (size_t i = 0; LLVMHasMetadata(at) && i < COUNT(kept); i++) {
    LLVMValueRef node =
        LLVMGetMetadata(at, LLVMGetMDKindIDInContext(p->device->context, kept[i], (unsigned)strlen(kept[i])));
    if (node)
      say(p, ", !%s %v", kept[i], node);
  }
}

static void print_instruction(Printer *p, LLVMValueRef at) {
  switch (LLVMGetInstructionOpcode(at)) {
  case LLVMLoad:
  case LLVMStore:
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
    print_access(p, at);
    break;
  case LLVMAlloca:
    print_alloca(p, at);
    break;
  case LLVMGetElementPtr:
    print_step(p, at);
    break;
  case LLVMCall:
    print_call(p, at);
    break;
  default:
    print_plain(p, at);
  }
  print_attachments(p, at);
  say(p, "\n");
}

/* A parameter with a pointee of its own is declared as "%.0.INDEX", and its name goes to a cast of that. */
void instruction_print_all(Printer *p, LLVMValueRef function) {
  EACH_BLOCK (block, function) {
    const bool is_first = block == LLVMGetFirstBasicBlock(function);
    say(p, is_first ? "%s:\n" : "\n%s:\n", say_string(p, "%v", LLVMBasicBlockAsValue(block)) + 1);
    for (unsigned i = 0; is_first && i < LLVMCountParams(function); i++) {
      LLVMValueRef param = LLVMGetParam(function, i);
      const char *pointee = say_pointee(p, function, i);
      if (pointee)
        say(p, "  %v = bitcast %s %%.0.%u to %t\n", param, say_pointer(p, pointee, LLVMTypeOf(param)), i,
            LLVMTypeOf(param));
    }
    EACH_IN_BLOCK (at, block)
      print_instruction(p, at);
  }
}
