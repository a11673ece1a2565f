/* LLVM IR as text that earlier versions read, down to libNVVM's. All that is newer than LLVM 14 and only promises
 * something is left out; what is newer and does something must be gone before.
 *
 * Where pointers have types, each value is a pointer to a byte, and is cast where it is used. Only symbols, and
 * parameters whose attributes name a type, point to anything else. */
#ifndef FOIBLE_DEVICE_PRINT_PRINTER_H
#define FOIBLE_DEVICE_PRINT_PRINTER_H

#include "device/target/state.h"
#include "llvm/marker.h"

enum { PRINT_FIRST_OPAQUE = 17 }; /* the version whose pointers never have types */

/* module.c: false after an error. */
bool print_module(Device *device, Bytes *text);

/* The rest is for the files of this folder. */
typedef struct {
  Device *device;
  Arena *arena;
  Arena scratch; /* for one function */
  Text *out;
  unsigned version;
  bool is_typed;
  Table types, symbols, signatures; /* their texts */
  Text structs, groups;             /* the definitions so far */
  Table group_numbers, node_numbers;
  Values nodes;
  Table locals; /* the numbers of those without names */
  unsigned next_local;
  const char **attribute_names; /* by kind; NULL for one that is left out */
  const char *refused;          /* what the version has no way to say */
} Printer;

/* say.c */
/* As printf, with: %s a string, %u an unsigned, %q Bytes in quotes, %t a type, %v a value, %o its type and it. */
void say(Printer *p, const char *format, ...);
/* The same, into a string that lasts as long as the function is being printed. */
const char *say_string(Printer *p, const char *format, ...);
const char *say_type(Printer *p, LLVMTypeRef type);
/* The pointer, or vector of pointers, that is like this one but points to `pointee`. */
const char *say_pointer(Printer *p, const char *pointee, LLVMTypeRef like);
/* What a parameter of a function or a call points to, counted from 0, if that is not a byte; or NULL. */
const char *say_pointee(Printer *p, LLVMValueRef holder, unsigned index);
const char *say_signature(Printer *p, LLVMValueRef holder);
/* A symbol's name; what it holds; and its own type with its name. */
const char *say_symbol(Printer *p, LLVMValueRef symbol);
const char *say_held(Printer *p, LLVMValueRef symbol);
const char *say_typed_symbol(Printer *p, LLVMValueRef symbol);
/* The type that a `getelementptr` arrives at. */
LLVMTypeRef say_stepped_type(LLVMValueRef step);
const char *say_opcode(Printer *p, LLVMOpcode opcode);
/* The number of a node of metadata, which is defined at the end. */
unsigned say_node(Printer *p, LLVMValueRef node);

/* attributes.c */
void attributes_begin(Printer *p);
/* Each has a space before it. Those of a function itself come as the number of a group. */
void attributes_print(Printer *p, LLVMValueRef holder, LLVMAttributeIndex index);
void attributes_print_convention(Printer *p, unsigned convention);

/* instruction.c */
void instruction_print_all(Printer *p, LLVMValueRef function);

#endif
