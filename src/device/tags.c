/* Pointers that may be in one of several address spaces, on a back end with no generic one. The optimiser makes them
 * even of `c ? table[i] : buffer[i]`. Each is followed by a tag that says which space it is in, and each access through
 * it chooses by the tag. A pointer that goes through memory has nowhere to keep one, and is left to be reported. */
#include "device/steps.h"

typedef struct {
  LLVMValueRef tag, address; /* the address has the type of a global pointer, whatever it is */
} Tagged;

typedef struct {
  Device *device;
  Arena *arena;
  const Flow *flow;
  LLVMTypeRef word, global;
  Table tagged;
} Tagger;

static bool is_mixed(const Tagger *t, LLVMValueRef value) {
  const unsigned spaces = edit_is_pointer(LLVMTypeOf(value)) ? flow_spaces(t->flow, value) : 0;
  return spaces & (spaces - 1);
}

/* Whether the pointer is made by offsets and choices alone from ones whose spaces are known. */
static bool is_traceable(const Tagger *t, LLVMValueRef pointer) {
  ValueSet web = {0};
  graph_add(t->arena, &web, pointer);
  for (size_t next = 0; next < web.list.count; next++) {
    LLVMValueRef at = web.list.items[next];
    if (!LLVMIsAGetElementPtrInst(at) && !LLVMIsAPHINode(at) && !LLVMIsASelectInst(at))
      return false;
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(at); i++)
      if (is_mixed(t, LLVMGetOperand(at, i)))
        graph_add(t->arena, &web, LLVMGetOperand(at, i));
  }
  return true;
}

static LLVMValueRef reinterpret(const Tagger *t, LLVMValueRef pointer, LLVMTypeRef type) {
  LLVMBuilderRef builder = t->device->builder;
  return LLVMBuildIntToPtr(builder, LLVMBuildPtrToInt(builder, pointer, t->word, ""), type, "");
}

static Tagged tagged_of(Tagger *t, LLVMValueRef pointer, LLVMValueRef user);

static Tagged remember(Tagger *t, LLVMValueRef pointer, Tagged tagged) {
  table_put_at(t->arena, &t->tagged, pointer, arena_copy(t->arena, &tagged, sizeof tagged));
  return tagged;
}

static Tagged tag_phi(Tagger *t, LLVMValueRef phi) {
  LLVMBuilderRef builder = t->device->builder;
  edit_before(builder, phi);
  LLVMValueRef tag = LLVMBuildPhi(builder, t->word, "");
  const Tagged made = remember(t, phi, (Tagged){tag, LLVMBuildPhi(builder, t->global, "")});
  Table by_block = {0};
  for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
    LLVMBasicBlockRef from = LLVMGetIncomingBlock(phi, i);
    Tagged *incoming = table_get_at(&by_block, from);
    if (!incoming) {
      incoming = NEW(t->arena, Tagged);
      *incoming = tagged_of(t, LLVMGetIncomingValue(phi, i), LLVMGetBasicBlockTerminator(from));
      table_put_at(t->arena, &by_block, from, incoming);
    }
    LLVMAddIncoming(made.tag, &incoming->tag, &from, 1);
    LLVMAddIncoming(made.address, &incoming->address, &from, 1);
  }
  return made;
}

/* What it builds for a pointer of one space goes before `user`. */
static Tagged tagged_of(Tagger *t, LLVMValueRef pointer, LLVMValueRef user) {
  LLVMBuilderRef builder = t->device->builder;
  const Tagged *known = table_get_at(&t->tagged, pointer);
  if (known)
    return *known;
  if (!is_mixed(t, pointer)) {
    const unsigned spaces = flow_spaces(t->flow, pointer);
    edit_before(builder, user);
    pointer = LLVMIsAConstant(pointer) ? spaces_uncast_constant(t->arena, pointer) : pointer;
    return (Tagged){LLVMConstInt(t->word, spaces, false), reinterpret(t, pointer, t->global)};
  }
  if (LLVMIsAPHINode(pointer))
    return tag_phi(t, pointer);
  const bool selects = LLVMIsASelectInst(pointer);
  Tagged made = tagged_of(t, LLVMGetOperand(pointer, selects), pointer);
  const Tagged other = selects ? tagged_of(t, LLVMGetOperand(pointer, 2), pointer) : made;
  edit_before(builder, pointer);
  if (selects) {
    made.tag = LLVMBuildSelect(builder, LLVMGetOperand(pointer, 0), made.tag, other.tag, "");
    made.address = LLVMBuildSelect(builder, LLVMGetOperand(pointer, 0), made.address, other.address, "");
    return remember(t, pointer, made);
  }
  Values indices = {0};
  for (unsigned i = 1; i <= LLVMGetNumIndices(pointer); i++)
    PUSH(t->arena, indices, LLVMGetOperand(pointer, i));
  made.address = LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(pointer), made.address, indices.items,
                               (unsigned)indices.count, "");
  return remember(t, pointer, made);
}

/* Does the access once for each space. Inference then gives each copy its own. */
static void choose(Tagger *t, LLVMValueRef access, unsigned operand, Tagged tagged) {
  Device *device = t->device;
  LLVMBuilderRef builder = device->builder;
  unsigned spaces = flow_spaces(t->flow, LLVMGetOperand(access, operand));
  if (!LLVMIsALoadInst(access) && !(LLVMIsAMemIntrinsic(access) && operand == 1))
    spaces &= ~(1U << device->backend->spaces[SPACE_CONSTANT]);
  edit_split_before(builder, access);
  LLVMBasicBlockRef head = LLVMGetInsertBlock(builder), join = LLVMGetInstructionParent(access);
  edit_before(builder, access);
  LLVMValueRef result = edit_is_void(LLVMTypeOf(access)) ? NULL : LLVMBuildPhi(builder, LLVMTypeOf(access), "");
  LLVMValueRef choice = NULL;
  for (; spaces; spaces &= spaces - 1) {
    const unsigned space = (unsigned)__builtin_ctz(spaces);
    LLVMBasicBlockRef arm = LLVMInsertBasicBlockInContext(device->context, join, "");
    LLVMPositionBuilderAtEnd(builder, head);
    if (choice)
      LLVMAddCase(choice, LLVMConstInt(t->word, 1U << space, false), arm);
    else
      choice = LLVMBuildSwitch(builder, tagged.tag, arm, 2);
    LLVMPositionBuilderAtEnd(builder, arm);
    LLVMValueRef pointer = reinterpret(t, tagged.address, LLVMPointerTypeInContext(device->context, space));
    if (!space)
      flow_mark_private(pointer);
    LLVMValueRef copy = LLVMInstructionClone(access);
    LLVMSetOperand(copy, operand,
                   LLVMBuildPointerCast(builder, pointer, LLVMTypeOf(LLVMGetOperand(copy, operand)), ""));
    LLVMInsertIntoBuilder(builder, copy);
    LLVMBuildBr(builder, join);
    if (result)
      LLVMAddIncoming(result, &copy, &arm, 1);
  }
  edit_replace(access, result);
}

typedef struct {
  LLVMValueRef user;
  unsigned operand;
  Tagged tagged;
} Use;

/* Which of its operands an instruction accesses or compares: a bit for each. */
static unsigned addresses_of(LLVMValueRef at) {
  if (LLVMIsAStoreInst(at))
    return 2;
  if (LLVMIsAMemCpyInst(at) || LLVMIsAMemMoveInst(at) || LLVMIsAICmpInst(at))
    return 3;
  return LLVMIsALoadInst(at) || LLVMIsAMemSetInst(at) || LLVMIsAPtrToIntInst(at);
}

static void rewrite(Tagger *t, const Use *use) {
  LLVMBuilderRef builder = t->device->builder;
  LLVMValueRef at = use->user;
  if (LLVMIsAICmpInst(at)) {
    edit_before(builder, at);
    LLVMSetOperand(at, 1 - use->operand, reinterpret(t, LLVMGetOperand(at, 1 - use->operand), t->global));
  }
  if (LLVMIsAICmpInst(at) || LLVMIsAPtrToIntInst(at))
    LLVMSetOperand(at, use->operand, use->tagged.address);
  else
    choose(t, at, use->operand, use->tagged);
}

bool tags_choose(Device *device) {
  Tagger t = {.device = device,
              .arena = device->job->arena,
              .flow = flow_trace(device),
              .word = LLVMInt64TypeInContext(device->context),
              .global = LLVMPointerTypeInContext(device->context, device->backend->spaces[SPACE_GLOBAL])};
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function)
      if ((LLVMIsALoadInst(at) || LLVMIsAIntToPtrInst(at)) && is_mixed(&t, at))
        return false;
  VEC(Use) uses = {0};
  EACH_FUNCTION (function, device->module)
    EACH_INSTRUCTION (at, function)
      for (unsigned i = 0; i < 2; i++)
        if (addresses_of(at) >> i & 1 && is_mixed(&t, LLVMGetOperand(at, i)) &&
            is_traceable(&t, LLVMGetOperand(at, i))) {
          PUSH(t.arena, uses, {.user = at, .operand = i});
          break; /* the other has its turn in the next round */
        }
  EACH (use, uses)
    use->tagged = tagged_of(&t, LLVMGetOperand(use->user, use->operand), use->user);
  EACH (use, uses)
    rewrite(&t, use);
  return uses.count;
}
