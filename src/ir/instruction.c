#include "ir/instruction.h"

#define PLAIN(opcode, name, operands) [LLVM##opcode] = {name, LLVM##opcode, operands, 0}
static const Instruction BY_OPCODE[INSTRUCTION_OPCODES] = {PLAIN(FNeg, "fneg", 1),
                                                           PLAIN(Add, "add", 2),
                                                           PLAIN(FAdd, "fadd", 2),
                                                           PLAIN(Sub, "sub", 2),
                                                           PLAIN(FSub, "fsub", 2),
                                                           PLAIN(Mul, "mul", 2),
                                                           PLAIN(FMul, "fmul", 2),
                                                           PLAIN(UDiv, "udiv", 2),
                                                           PLAIN(SDiv, "sdiv", 2),
                                                           PLAIN(FDiv, "fdiv", 2),
                                                           PLAIN(URem, "urem", 2),
                                                           PLAIN(SRem, "srem", 2),
                                                           PLAIN(FRem, "frem", 2),
                                                           PLAIN(Shl, "shl", 2),
                                                           PLAIN(LShr, "lshr", 2),
                                                           PLAIN(AShr, "ashr", 2),
                                                           PLAIN(And, "and", 2),
                                                           PLAIN(Or, "or", 2),
                                                           PLAIN(Xor, "xor", 2),
                                                           PLAIN(Trunc, "trunc", 1),
                                                           PLAIN(ZExt, "zext", 1),
                                                           PLAIN(SExt, "sext", 1),
                                                           PLAIN(FPToUI, "fptoui", 1),
                                                           PLAIN(FPToSI, "fptosi", 1),
                                                           PLAIN(UIToFP, "uitofp", 1),
                                                           PLAIN(SIToFP, "sitofp", 1),
                                                           PLAIN(FPExt, "fpext", 1),
                                                           PLAIN(FPTrunc, "fptrunc", 1),
                                                           PLAIN(Load, "load atomic", 1),
                                                           PLAIN(Store, "store atomic", 2),
                                                           PLAIN(AtomicCmpXchg, "cmpxchg", 3)};

#define ICMP(predicate, name) {"icmp " name, LLVMICmp, 2, LLVMInt##predicate}
#define FCMP(predicate, name) {"fcmp " name, LLVMFCmp, 2, LLVMReal##predicate}
#define UPDATE(operation, name) {"atomicrmw " name, LLVMAtomicRMW, 2, LLVMAtomicRMWBinOp##operation}
static const Instruction BY_VARIANT[] = {ICMP(EQ, "eq"),
                                         ICMP(NE, "ne"),
                                         ICMP(UGT, "ugt"),
                                         ICMP(UGE, "uge"),
                                         ICMP(ULT, "ult"),
                                         ICMP(ULE, "ule"),
                                         ICMP(SGT, "sgt"),
                                         ICMP(SGE, "sge"),
                                         ICMP(SLT, "slt"),
                                         ICMP(SLE, "sle"),
                                         FCMP(OEQ, "oeq"),
                                         FCMP(OGT, "ogt"),
                                         FCMP(OGE, "oge"),
                                         FCMP(OLT, "olt"),
                                         FCMP(OLE, "ole"),
                                         FCMP(ONE, "one"),
                                         FCMP(ORD, "ord"),
                                         FCMP(UNO, "uno"),
                                         FCMP(UEQ, "ueq"),
                                         FCMP(UGT, "ugt"),
                                         FCMP(UGE, "uge"),
                                         FCMP(ULT, "ult"),
                                         FCMP(ULE, "ule"),
                                         FCMP(UNE, "une"),
                                         UPDATE(Xchg, "xchg"),
                                         UPDATE(Add, "add"),
                                         UPDATE(Sub, "sub"),
                                         UPDATE(And, "and"),
                                         UPDATE(Nand, "nand"),
                                         UPDATE(Or, "or"),
                                         UPDATE(Xor, "xor"),
                                         UPDATE(Max, "max"),
                                         UPDATE(Min, "min"),
                                         UPDATE(UMax, "umax"),
                                         UPDATE(UMin, "umin"),
                                         UPDATE(FAdd, "fadd"),
                                         UPDATE(FSub, "fsub"),
                                         UPDATE(FMax, "fmax"),
                                         UPDATE(FMin, "fmin"),
                                         UPDATE(FMaximum, "fmaximum"),
                                         UPDATE(FMinimum, "fminimum"),
                                         UPDATE(UIncWrap, "uinc_wrap"),
                                         UPDATE(UDecWrap, "udec_wrap"),
                                         UPDATE(USubCond, "usub_cond"),
                                         UPDATE(USubSat, "usub_sat")};

enum { ROWS = INSTRUCTION_OPCODES + COUNT(BY_VARIANT) };

static Instruction row(size_t index) {
  return index < INSTRUCTION_OPCODES ? BY_OPCODE[index] : BY_VARIANT[index - INSTRUCTION_OPCODES];
}

Instruction instruction_named(const char *name) {
  for (size_t i = 0; i < ROWS; i++)
    if (string_equal(row(i).name, name))
      return row(i);
  return (Instruction){0};
}

Strings instruction_names(Arena *arena) {
  Strings names = {0};
  for (size_t i = 0; i < ROWS; i++)
    if (row(i).name)
      PUSH(arena, names, row(i).name);
  return names;
}

LLVMValueRef instruction_build(LLVMBuilderRef builder, Instruction instruction, LLVMValueRef *operands,
                               LLVMTypeRef result) {
  const LLVMAtomicOrdering strongest = LLVMAtomicOrderingSequentiallyConsistent;
  switch (instruction.opcode) {
  case LLVMFNeg:
    return LLVMBuildFNeg(builder, operands[0], "");
  case LLVMICmp:
    return LLVMBuildICmp(builder, instruction.variant, operands[0], operands[1], "");
  case LLVMFCmp:
    return LLVMBuildFCmp(builder, instruction.variant, operands[0], operands[1], "");
  case LLVMAtomicRMW:
    return LLVMBuildAtomicRMW(builder, instruction.variant, operands[0], operands[1], strongest, false);
  case LLVMAtomicCmpXchg:
    return LLVMBuildAtomicCmpXchg(builder, operands[0], operands[1], operands[2], strongest, strongest, false);
  case LLVMLoad:
  case LLVMStore: {
    LLVMValueRef access = instruction.opcode == LLVMLoad ? LLVMBuildLoad2(builder, result, operands[0], "")
                                                         : LLVMBuildStore(builder, operands[1], operands[0]);
    LLVMSetOrdering(access, strongest);
    return access;
  }
  default:
    return instruction.operands == 1 ? LLVMBuildCast(builder, instruction.opcode, operands[0], result, "")
                                     : LLVMBuildBinOp(builder, instruction.opcode, operands[0], operands[1], "");
  }
}

static const char *variant_name(LLVMOpcode opcode, unsigned variant) {
  for (size_t i = 0; i < COUNT(BY_VARIANT); i++)
    if (BY_VARIANT[i].opcode == opcode && BY_VARIANT[i].variant == variant)
      return BY_VARIANT[i].name;
  return NULL;
}

static const char *name_of(LLVMValueRef instruction) {
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(instruction);
  switch (opcode) {
  case LLVMCall:
    return LLVMIsAIntrinsicInst(instruction) ? module_name_of(module_callee(instruction)) : NULL;
  case LLVMICmp:
    return variant_name(opcode, LLVMGetICmpPredicate(instruction));
  case LLVMFCmp:
    return variant_name(opcode, LLVMGetFCmpPredicate(instruction));
  case LLVMAtomicRMW:
    return variant_name(opcode, LLVMGetAtomicRMWBinOp(instruction));
  case LLVMLoad:
  case LLVMStore:
    return LLVMIsAtomic(instruction) ? BY_OPCODE[opcode].name : NULL;
  default:
    return opcode < COUNT(BY_OPCODE) ? BY_OPCODE[opcode].name : NULL;
  }
}

static LLVMTypeRef scalar_of(LLVMTypeRef type) { return edit_is_vector(type) ? LLVMGetElementType(type) : type; }

static unsigned operand_count(LLVMValueRef instruction) {
  return LLVMIsACallInst(instruction) ? LLVMGetNumArgOperands(instruction) : (unsigned)LLVMGetNumOperands(instruction);
}

static LLVMValueRef operand_of(LLVMValueRef instruction, unsigned index) {
  return LLVMGetOperand(instruction, LLVMIsAStoreInst(instruction) ? !index : index);
}

/* The type of a function of the first `count` operands or, `by_lanes`, of one lane of each. */
static LLVMTypeRef type_of(Arena *arena, LLVMValueRef instruction, unsigned count, bool by_lanes) {
  by_lanes &= edit_is_vector(LLVMTypeOf(instruction)) && !LLVMIsAtomic(instruction);
  LLVMTypeRef *types = NEW_ARRAY(arena, LLVMTypeRef, count + 1);
  for (unsigned i = 0; i <= count; i++) {
    types[i] = LLVMTypeOf(i < count ? operand_of(instruction, i) : instruction);
    types[i] = by_lanes ? scalar_of(types[i]) : types[i];
  }
  return LLVMFunctionType(types[count], types, count, false);
}

const char *instruction_describe(Arena *arena, LLVMValueRef instruction, LLVMTypeRef *type) {
  const char *name = name_of(instruction);
  if (name && type)
    *type = type_of(arena, instruction, operand_count(instruction), true);
  return name;
}

/* "llvm.sqrt" names "llvm.sqrt.f32", but "llvm.sadd" does not name "llvm.sadd.sat.i32". */
bool instruction_matches(const char *described, const char *wanted) {
  if (!string_starts(described, wanted) || !strchr(".", described[strlen(wanted)]))
    return false;
  return LLVMLookupIntrinsicID(described, strlen(described)) == LLVMLookupIntrinsicID(wanted, strlen(wanted));
}

/* Flags that end an intrinsic's operands, as in llvm.ctlz, only allow poison; a quirk need not take them. */
bool instruction_fits(Arena *arena, LLVMValueRef instruction, LLVMTypeRef type) {
  const unsigned count = LLVMCountParamTypes(type);
  for (unsigned i = count; i < operand_count(instruction); i++)
    if (!LLVMIsACallInst(instruction) || !module_has_attribute(module_callee(instruction), i + 1, "immarg"))
      return false;
  return count <= operand_count(instruction) &&
         type_of(arena, instruction, count, !edit_is_vector(LLVMGetReturnType(type))) == type;
}

LLVMValueRef instruction_build_calls(Arena *arena, LLVMBuilderRef builder, LLVMValueRef function, Values operands,
                                     LLVMTypeRef result) {
  const unsigned count = LLVMCountParams(function);
  const Values arguments = {NEW_ARRAY(arena, LLVMValueRef, count), count, 0};
  const bool vector = edit_is_vector(result) && LLVMGetReturnType(LLVMGlobalGetValueType(function)) != result;
  LLVMValueRef whole = vector ? LLVMGetPoison(result) : NULL;
  for (unsigned lane = 0; lane < (vector ? LLVMGetVectorSize(result) : 1); lane++) {
    LLVMValueRef index = LLVMConstInt(LLVMInt32TypeInContext(LLVMGetTypeContext(result)), lane, false);
    for (unsigned i = 0; i < count; i++) {
      const bool lanes = vector && edit_is_vector(LLVMTypeOf(operands.items[i]));
      arguments.items[i] = lanes ? LLVMBuildExtractElement(builder, operands.items[i], index, "") : operands.items[i];
    }
    LLVMValueRef call = edit_call(builder, function, arguments);
    whole = vector ? LLVMBuildInsertElement(builder, whole, call, index, "") : call;
  }
  return whole;
}

Values instruction_operands(Arena *arena, LLVMValueRef instruction) {
  Values operands = {0};
  for (unsigned i = 0; i < operand_count(instruction); i++)
    PUSH(arena, operands, operand_of(instruction, i));
  return operands;
}
