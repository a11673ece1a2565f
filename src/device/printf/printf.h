/* Printing on a device. */
#ifndef FOIBLE_DEVICE_PRINTF_PRINTF_H
#define FOIBLE_DEVICE_PRINTF_PRINTF_H

#include "device/target/state.h"

/* call.c: builds a call of the back end's `printf`, with a format that it takes. */
void printf_build(Device *device, const char *format, Values values);
/* Adds text to a format, as text. */
void printf_add_text(Text *format, const char *text);

/* texts.c: the constant strings that a pointer may point to, with a null pointer among them if it may be that. None if
 * it may point to anything else. */
Values printf_texts_of(Arena *arena, LLVMValueRef pointer);

/* adapt.c: turns the module's calls of C's printing functions into such calls. False after an error. */
bool printf_adapt_all(Device *device);
bool printf_is_printer(const char *name);

#endif
