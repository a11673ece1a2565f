#include "device/kernels/reader.h"

#include "device/kernels/kernels.h"
#include "device/target/target.h"

enum { LEAST_TEXT_ROOM = 256 }; /* a protocol may store strings of its own */

static size_t text_room(const Device *device, PartName part) {
  size_t room = LEAST_TEXT_ROOM;
  EACH (site, device->sites) {
    const size_t size = strlen(part == PART_TYPE ? site->type : site->reason) + 1;
    room = size > room ? size : room;
  }
  return device->protocol->parts[part].kind == PART_POINTER ? room : 0;
}

size_t reader_text_offset(const Device *device, PartName part) {
  return device->protocol->layout->size + (part == PART_REASON ? text_room(device, PART_TYPE) : 0);
}

size_t reader_size(const Device *device) {
  return reader_text_offset(device, PART_REASON) + text_room(device, PART_REASON);
}

static LLVMValueRef word(const Device *device, uint64_t number) {
  return LLVMConstInt(LLVMInt64TypeInContext(device->context), number, false);
}

static LLVMValueRef byte_at(const Device *device, LLVMValueRef base, LLVMValueRef offset) {
  return LLVMBuildGEP2(device->builder, LLVMInt8TypeInContext(device->context), base, &offset, 1, "");
}

/* Moves `size` bytes and zeroes their source or, for a string, copies as far as its NUL and ends what is copied with
 * one. A null string copies nothing. */
static void build_copy(Device *device, LLVMValueRef to, LLVMValueRef from, size_t size, bool is_string) {
  LLVMBuilderRef builder = device->builder;
  LLVMBasicBlockRef sources[2] = {LLVMGetInsertBlock(builder)};
  LLVMValueRef function = LLVMGetBasicBlockParent(sources[0]);
  LLVMBasicBlockRef loop = sources[1] = LLVMAppendBasicBlockInContext(device->context, function, "");
  LLVMBasicBlockRef done = LLVMAppendBasicBlockInContext(device->context, function, "");
  LLVMValueRef zero = LLVMConstNull(LLVMInt8TypeInContext(device->context));
  if (is_string) {
    LLVMBuildStore(builder, zero, byte_at(device, to, word(device, --size)));
    LLVMValueRef address = LLVMBuildPtrToInt(builder, from, LLVMInt64TypeInContext(device->context), "");
    LLVMBuildCondBr(builder, LLVMBuildIsNull(builder, address, ""), done, loop);
  } else {
    LLVMBuildBr(builder, loop);
  }
  LLVMPositionBuilderAtEnd(builder, loop);
  LLVMValueRef index = LLVMBuildPhi(builder, LLVMInt64TypeInContext(device->context), "");
  LLVMValueRef source = byte_at(device, from, index);
  LLVMValueRef byte = LLVMBuildLoad2(builder, LLVMTypeOf(zero), source, "");
  LLVMBuildStore(builder, byte, byte_at(device, to, index));
  LLVMValueRef indices[] = {word(device, 0), LLVMBuildAdd(builder, index, word(device, 1), "")};
  LLVMAddIncoming(index, indices, sources, 2);
  LLVMValueRef more = LLVMBuildICmp(builder, LLVMIntULT, indices[1], word(device, size), "");
  if (is_string)
    more = LLVMBuildAnd(builder, more, LLVMBuildIsNotNull(builder, byte, ""), "");
  else
    LLVMBuildStore(builder, zero, source);
  LLVMBuildCondBr(builder, more, loop, done);
  LLVMPositionBuilderAtEnd(builder, done);
}

void reader_define(Device *device) {
  if (air_is_used(device)) {
    diag_misuse(device->job->diags, "usage", NULL, "back end `%s` cannot have a --reader", device->backend->name);
    return;
  }
  if (!device->protocol->layout)
    return;
  LLVMTypeRef global = LLVMPointerTypeInContext(device->context, device->backend->spaces[SPACE_GLOBAL]);
  LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(device->context), (LLVMTypeRef[]){global, global},
                                      1 + device->passes_mailbox, false);
  LLVMValueRef kernel = LLVMAddFunction(device->module, READER_KERNEL, type);
  LLVMValueRef mailbox =
      device->passes_mailbox ? LLVMGetLastParam(kernel) : LLVMGetNamedGlobal(device->module, DEVICE_MAILBOX);
  LLVMSetFunctionCallConv(kernel, target_convention(device->backend->kernels));
  edit_new_block(device->builder, kernel, "");
  LLVMValueRef buffer = LLVMGetParam(kernel, 0);
  const Space strings = device->backend->avoids[AVOID_GLOBAL_STRINGS] ? SPACE_CONSTANT : SPACE_GLOBAL;
  for (PartName name = PART_TYPE; name <= PART_REASON; name++) {
    const ProtocolPart *part = &device->protocol->parts[name];
    if (part->kind != PART_POINTER)
      continue;
    LLVMValueRef text =
        LLVMBuildLoad2(device->builder, LLVMPointerTypeInContext(device->context, device->backend->spaces[strings]),
                       byte_at(device, mailbox, word(device, part->offset)), "");
    build_copy(device, byte_at(device, buffer, word(device, reader_text_offset(device, name))), text,
               text_room(device, name), true);
  }
  build_copy(device, buffer, mailbox, device->protocol->layout->size, false);
  LLVMBuildRetVoid(device->builder);
}
