/* What a symbol's name says of it in its source language: what it is called there, whether it is the language's own or
 * the program's, and the types of its parameters. LLVM's types do not tell one overload from another. */
#ifndef FOIBLE_IR_NAMES_H
#define FOIBLE_IR_NAMES_H

#include "script/program/type.h"
#include "llvm/edit.h"

typedef enum { LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_RUST, LANGUAGE_JULIA } Language;

typedef struct {
  Language language; /* C stands for any name that is not mangled */
  const char *raw;
  const char *source; /* which overloads share: demangled, or Julia's without its number */
  const char *full;   /* with C++'s parameters; or Julia's with its number, as if its arguments were not boxed */
} Names;

Names names_of(Arena *arena, LLVMValueRef symbol);

/* Whether the language leaves this name to its implementation. C++'s `exit(Scope)` and `core::f` are a program's. */
bool names_are_runtimes(const Names *names);
/* Whether the module's definition came from the runtime's headers or generics, rather than from the program. */
bool names_runtime_defines(const Names *names, LLVMValueRef definition);
/* Whether one of the patterns matches one of the names. */
bool names_match(const Names *names, Strings patterns);

/* How far a function's source bears out a signature that fits its LLVM type; a better one is greater. */
typedef enum { AGREEMENT_DIFFERS, AGREEMENT_UNTOLD, AGREEMENT_PARTLY, AGREEMENT_WHOLLY } Agreement;

Agreement names_agreement(Arena *arena, LLVMValueRef function, const Signature *signature);
/* The number that parameter `index` is in the source, or points to there. NULL if that is not known. */
const Type *names_param_type(Arena *arena, LLVMValueRef function, unsigned index);

#endif
