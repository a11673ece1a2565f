#include "llvm/bridge.h"

#include <llvm/Analysis/InstructionSimplify.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

using namespace llvm;

bool bridge_inline(LLVMValueRef call, BridgeVisitor visit, void *data) {
  InlineFunctionInfo info;
  const bool marks_lifetimes = false;
  if (!InlineFunction(*unwrap<CallBase>(call), info, false, nullptr, marks_lifetimes).isSuccess())
    return false;
  for (CallBase *inner : info.InlinedCallSites)
    if (visit)
      visit(data, wrap(inner));
  return true;
}

LLVMValueRef bridge_clone(LLVMValueRef function) {
  ValueToValueMapTy copies;
  Function *copy = CloneFunction(unwrap<Function>(function), copies);
  copy->setLinkage(GlobalValue::InternalLinkage);
  copy->setComdat(nullptr);
  return wrap(copy);
}

LLVMBasicBlockRef bridge_split_edge(LLVMValueRef terminator, unsigned successor) {
  return wrap(SplitKnownCriticalEdge(unwrap<Instruction>(terminator), successor));
}

void bridge_jump(LLVMValueRef terminator, LLVMBasicBlockRef target) {
  Instruction *old = unwrap<Instruction>(terminator);
  bool kept = false;
  for (BasicBlock *next : successors(old)) {
    if (next == unwrap(target) && !kept)
      kept = true;
    else /* a phi that is left with one entry stays, since a caller may hold it */
      next->removePredecessor(old->getParent(), true);
  }
  BranchInst::Create(unwrap(target), old->getIterator())->setDebugLoc(old->getDebugLoc());
  old->eraseFromParent();
}

void bridge_drop_flags(LLVMModuleRef module) {
  if (NamedMDNode *flags = unwrap(module)->getModuleFlagsMetadata())
    unwrap(module)->eraseNamedMetadata(flags);
}

void bridge_prune(LLVMValueRef function) { EliminateUnreachableBlocks(*unwrap<Function>(function)); }

void bridge_simplify(LLVMValueRef function) {
  Function &body = *unwrap<Function>(function);
  const SimplifyQuery query(body.getDataLayout());
  for (bool changed = true; changed;) {
    changed = EliminateUnreachableBlocks(body);
    for (Instruction &at : make_early_inc_range(instructions(body))) {
      Value *simpler = isa<CallBase>(at) || at.mayHaveSideEffects() ? nullptr : simplifyInstruction(&at, query);
      if (!simpler)
        continue;
      at.replaceAllUsesWith(simpler);
      at.eraseFromParent();
      changed = true;
    }
    for (BasicBlock &block : body)
      changed |= ConstantFoldTerminator(&block);
  }
}

BridgeEffects bridge_effects(LLVMValueRef call) {
  const MemoryEffects effects = unwrap<CallBase>(call)->getMemoryEffects();
  return {!effects.onlyWritesMemory(), !effects.onlyReadsMemory(), effects.onlyAccessesArgPointees()};
}

BridgeOffset bridge_offset(LLVMValueRef instruction) {
  const auto *step = unwrap<GetElementPtrInst>(instruction);
  const DataLayout &layout = step->getDataLayout();
  APInt offset(layout.getIndexSizeInBits(step->getPointerAddressSpace()), 0);
  if (step->accumulateConstantOffset(layout, offset))
    return {offset.getSExtValue(), true, false};
  return {0, false, step->hasNoUnsignedWrap()};
}

bool bridge_initialized(LLVMAttributeRef attribute, unsigned index, int64_t *first, int64_t *end) {
  const ArrayRef<ConstantRange> ranges = unwrap(attribute).getInitializes();
  if (index >= ranges.size())
    return false;
  *first = ranges[index].getLower().getSExtValue();
  *end = ranges[index].getUpper().getSExtValue();
  return true;
}

static Uint128 bits_of(const APInt &number) {
  enum { WORD = 64 };
  const APInt whole = number.zextOrTrunc(2 * WORD);
  return Uint128{whole.extractBitsAsZExtValue(WORD, WORD)} << WORD | whole.extractBitsAsZExtValue(WORD, 0);
}

Uint128 bridge_integer(LLVMValueRef constant, unsigned lowest) {
  return bits_of(unwrap<ConstantInt>(constant)->getValue().lshr(lowest));
}

void bridge_range(LLVMAttributeRef attribute, Uint128 *first, Uint128 *end) {
  const ConstantRange &range = unwrap(attribute).getRange();
  *first = bits_of(range.getLower());
  *end = bits_of(range.getUpper());
}

const char *bridge_opcode_name(LLVMValueRef instruction) { return unwrap<Instruction>(instruction)->getOpcodeName(); }

const char *bridge_scope_name(LLVMValueRef atomic, size_t *size) {
  const auto *at = unwrap<Instruction>(atomic);
  const StringRef name =
      at->getContext().getSyncScopeName(getAtomicSyncScopeID(at).value_or(SyncScope::System)).value_or("");
  *size = name.size();
  return name.data();
}

const char *bridge_metadata_name(LLVMContextRef context, unsigned kind, size_t *size) {
  SmallVector<StringRef> names;
  unwrap(context)->getMDKindNames(names);
  *size = names[kind].size();
  return names[kind].data();
}

bool bridge_is_distinct(LLVMMetadataRef node) {
  return isa<MDNode>(unwrap(node)) && unwrap<MDNode>(node)->isDistinct();
}

unsigned bridge_producer(const char *bitcode, size_t size) {
  const std::string producer = expectedToOptional(getBitcodeProducerString({{bitcode, size}, ""})).value_or("");
  StringRef rest = producer;
  unsigned major = 0;
  return rest.consume_front("LLVM") && !rest.consumeInteger(10, major) ? major : 0;
}

namespace {

/* A symbol's type is fixed, so each that needs another is made again. Instructions change theirs in place. */
class Retyper final : ValueMapTypeRemapper, ValueMaterializer {
public:
  Retyper(Module &module, ArrayRef<SpaceChange> changes, Type *real = nullptr, Type *carrier = nullptr)
      : module(module), changes(changes), real(real), carrier(carrier) {}

  void run() {
    for (Function &function : make_early_inc_range(module))
      retype(function);
    for (GlobalVariable &variable : make_early_inc_range(module.globals()))
      retype(variable);
    for (GlobalAlias &alias : make_early_inc_range(module.aliases()))
      retype(alias);
    for (auto [old, now] : moved)
      define(*old, *now);
    for (Function &function : module)
      for (Instruction &at : make_early_inc_range(instructions(function)))
        retype(at);
    tidy();
  }

private:
  static constexpr auto FLAGS = RemapFlags(unsigned{RF_NoModuleLevelChanges} | unsigned{RF_IgnoreMissingLocals});
  Module &module;
  ArrayRef<SpaceChange> changes;
  Type *real, *carrier; /* a float type, and what it becomes */
  DenseMap<Type *, Type *> types;
  MapVector<GlobalValue *, GlobalValue *> moved;
  ValueToValueMapTy values;

  unsigned changed(unsigned space) const {
    for (const SpaceChange &change : changes)
      if (change.from == space)
        return change.to;
    return space;
  }

  unsigned space_for(const GlobalValue &symbol) const {
    return symbol.getAddressSpace() ? changed(symbol.getAddressSpace()) : 0;
  }

  Type *rebuild(Type *type, ArrayRef<Type *> parts) {
    if (auto *function = dyn_cast<FunctionType>(type))
      return FunctionType::get(parts[0], parts.drop_front(), function->isVarArg());
    if (auto *vector = dyn_cast<VectorType>(type))
      return VectorType::get(parts[0], vector->getElementCount());
    if (type->isArrayTy())
      return ArrayType::get(parts[0], type->getArrayNumElements());
    auto *record = dyn_cast<StructType>(type);
    if (!record)
      return type;
    if (record->isLiteral())
      return StructType::get(type->getContext(), parts, record->isPacked());
    return StructType::create(parts, record->getName(), record->isPacked());
  }

  Type *remapType(Type *type) override {
    if (type->isPointerTy())
      return PointerType::get(type->getContext(), changed(type->getPointerAddressSpace()));
    if (type == real)
      return carrier;
    if (Type *known = types.lookup(type))
      return known;
    SmallVector<Type *> parts;
    for (Type *part : type->subtypes())
      parts.push_back(remapType(part));
    return types[type] = ArrayRef(parts) == type->subtypes() ? type : rebuild(type, parts);
  }

  Constant *mapped(Constant *constant) { return MapValue(constant, values, FLAGS, this, this); }

  Constant *carried(Constant *reals) {
    auto *array = dyn_cast<ArrayType>(remapType(reals->getType()));
    if (!array)
      return ConstantExpr::getBitCast(reals, remapType(reals->getType()));
    SmallVector<Constant *> items;
    for (unsigned i = 0; i < array->getNumElements(); i++)
      items.push_back(carried(reals->getAggregateElement(i)));
    return ConstantArray::get(array, items);
  }

  /* Drops what only a float can promise. */
  template <typename Holder> void drop_classes(Holder &holder) const {
    if (!real)
      return;
    AttributeList attributes = holder.getAttributes();
    for (const unsigned index : holder.getAttributes().indexes())
      attributes = attributes.removeAttributeAtIndex(module.getContext(), index, Attribute::NoFPClass);
    holder.setAttributes(attributes);
  }

  /* The constants that the mapper would leave with a wrong type, or as a cast from a space to itself. */
  Value *materialize(Value *value) override {
    if (isa<ConstantFP, ConstantDataSequential>(value) && remapType(value->getType()) != value->getType())
      return carried(cast<Constant>(value));
    Constant *pointer = nullptr;
    if (auto *symbol = dyn_cast<GlobalValue>(value))
      pointer = moved.contains(symbol) ? moved[symbol] : symbol;
    else if (isa<ConstantExpr>(value) && isa<AddrSpaceCastOperator>(value))
      pointer = mapped(cast<ConstantExpr>(value)->getOperand(0));
    return pointer ? ConstantExpr::getPointerCast(pointer, remapType(value->getType())) : nullptr;
  }

  void retype(Function &old) {
    auto *type = cast<FunctionType>(remapType(old.getFunctionType()));
    Function *now = Function::Create(type, old.getLinkage(), old.getAddressSpace());
    module.getFunctionList().insert(old.getIterator(), now);
    now->copyAttributesFrom(&old);
    drop_classes(*now);
    now->copyMetadata(&old, 0);
    now->setComdat(old.getComdat());
    now->takeName(&old);
    now->updateAfterNameChange(); /* or an intrinsic is one no longer */
    now->stealArgumentListFrom(old);
    now->splice(now->end(), &old);
    for (Argument &param : now->args()) {
      param.mutateType(remapType(param.getType()));
      for (const Attribute attribute : old.getAttributes().getParamAttrs(param.getArgNo()))
        if (attribute.isTypeAttribute())
          param.addAttr(
              Attribute::get(module.getContext(), attribute.getKindAsEnum(), remapType(attribute.getValueAsType())));
    }
    old.replaceAllUsesWith(now);
    old.eraseFromParent();
  }

  void retype(GlobalVariable &old) {
    auto *now = new GlobalVariable(module, remapType(old.getValueType()), old.isConstant(), old.getLinkage(), nullptr,
                                   "", &old, old.getThreadLocalMode(), space_for(old));
    now->copyAttributesFrom(&old);
    now->copyMetadata(&old, 0);
    now->setComdat(old.getComdat());
    now->takeName(&old);
    moved[&old] = now;
  }

  void retype(GlobalAlias &old) {
    GlobalAlias *now =
        GlobalAlias::create(remapType(old.getValueType()), space_for(old), old.getLinkage(), "", nullptr, nullptr);
    now->copyAttributesFrom(&old);
    moved[&old] = now;
  }

  void define(GlobalValue &old, GlobalValue &now) {
    auto *variable = dyn_cast<GlobalVariable>(&old);
    if (variable && variable->hasInitializer())
      cast<GlobalVariable>(now).setInitializer(mapped(variable->getInitializer()));
    if (auto *alias = dyn_cast<GlobalAlias>(&now)) {
      module.insertAlias(alias);
      alias->takeName(&old);
      alias->setAliasee(ConstantExpr::getPointerCast(mapped(cast<GlobalAlias>(old).getAliasee()), now.getType()));
    }
  }

  void retype(Instruction &at) {
    auto *call = dyn_cast<CallBase>(&at);
    Function *callee = call ? dyn_cast<Function>(call->getCalledOperand()) : nullptr;
    if (isa<FPMathOperator>(at) && remapType(at.getType()) != at.getType()) {
      at.copyFastMathFlags(FastMathFlags());
      at.setMetadata(LLVMContext::MD_fpmath, nullptr);
    }
    if (call)
      drop_classes(*call);
    RemapInstruction(&at, values, FLAGS, this, this);
    if (callee)
      call->setCalledOperand(callee);
  }

  /* Only now has each value its new type. */
  void tidy() {
    for (Function &function : make_early_inc_range(module)) {
      for (Instruction &at : make_early_inc_range(instructions(function)))
        if (isa<AddrSpaceCastInst>(at) && at.getType() == at.getOperand(0)->getType()) {
          at.replaceAllUsesWith(at.getOperand(0));
          at.eraseFromParent();
        }
      if (const std::optional<Function *> renamed = Intrinsic::remangleIntrinsicFunction(&function)) {
        function.replaceAllUsesWith(*renamed);
        function.eraseFromParent();
      }
    }
    values.clear();
    for (auto [old, now] : moved) {
      old->replaceAllUsesWith(ConstantExpr::getPointerCast(now, old->getType()));
      old->eraseFromParent();
    }
  }
};

} // namespace

void bridge_respace(LLVMModuleRef module, const SpaceChange *changes, size_t count) {
  Retyper(*unwrap(module), {changes, count}).run();
}

void bridge_replace_float(LLVMModuleRef module, LLVMTypeRef from, LLVMTypeRef to) {
  Retyper(*unwrap(module), {}, unwrap(from), unwrap(to)).run();
}
