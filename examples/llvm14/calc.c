/* A compiler on LLVM 14 that links Foible's quirks into its code.   calc NUMBER [+|/ NUMBER]...   goes from the left.
 */
#include "decode.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/Core.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm-c/Linker.h>
#include <stdio.h>
#include <stdlib.h>

static void check(int failed, const char *what) {
  if (failed) {
    fprintf(stderr, "calc: cannot %s\n", what);
    exit(2);
  }
}

static LLVMValueRef number(const char *text) { return LLVMConstInt(LLVMInt64Type(), strtoull(text, NULL, 10), 1); }

static LLVMModuleRef compile(int count, char **words) {
  LLVMModuleRef module = LLVMModuleCreateWithName("formula");
  LLVMTypeRef word = LLVMInt64Type(), binary = LLVMFunctionType(word, (LLVMTypeRef[]){word, word}, 2, 0);
  LLVMValueRef divide = LLVMAddFunction(module, "divide", binary);
  LLVMBuilderRef builder = LLVMCreateBuilder();
  LLVMValueRef formula = LLVMAddFunction(module, "formula", LLVMFunctionType(word, NULL, 0, 0));
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlock(formula, ""));
  LLVMValueRef value = number(words[0]);
  for (int i = 1; i + 1 < count; i += 2) {
    LLVMValueRef operands[] = {value, number(words[i + 1])};
    value = words[i][0] == '/' ? LLVMBuildCall2(builder, binary, divide, operands, 2, "")
                               : LLVMBuildAdd(builder, value, operands[1], "");
  }
  LLVMBuildRet(builder, value);
  LLVMDisposeBuilder(builder);
  return module;
}

int main(int argc, char **argv) {
  check(argc % 2, "read the formula");
  LLVMModuleRef module = compile(argc - 1, argv + 1), quirks = NULL;
  LLVMMemoryBufferRef bitcode = NULL;
  char *message = NULL;
  check(LLVMCreateMemoryBufferWithContentsOfFile(QUIRKS, &bitcode, &message), "open " QUIRKS);
  check(LLVMParseBitcode2(bitcode, &quirks) || LLVMLinkModules2(module, quirks), "link the quirks");
  /* The JIT has no thread-local variables, and this program has one thread. */
  LLVMSetThreadLocal(LLVMGetNamedGlobal(module, "foible_thread"), 0);

  LLVMExecutionEngineRef engine = NULL;
  LLVMLinkInMCJIT();
  check(LLVMInitializeNativeTarget() || LLVMInitializeNativeAsmPrinter(), "compile for this machine");
  check(LLVMCreateExecutionEngineForModule(&engine, module, &message), "start the JIT");
  const long value = ((long (*)(void))LLVMGetFunctionAddress(engine, "formula"))();

  quirks_exception thrown;
  const int threw = quirks_decode((const void *)LLVMGetGlobalValueAddress(engine, QUIRKS_MAILBOX), NULL, &thrown);
  if (threw)
    printf("%s: %s (%s:%d)\n", thrown.type, thrown.reason, thrown.file, thrown.line);
  else
    printf("%ld\n", value);
  return threw != 0;
}
