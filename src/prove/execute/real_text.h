/* Floats of any format as decimal text, whatever the locale. */
#ifndef FOIBLE_PROVE_EXECUTE_REAL_TEXT_H
#define FOIBLE_PROVE_EXECUTE_REAL_TEXT_H

#include "prove/term/primitive.h"
#include "script/program/type.h"

static inline unsigned real_format_of(const Type *type) { return real_format(type->bits, type == &type_bf16); }

/* As strtod reads one, but rounded once, to this format. */
Bits real_text_read(const char *text, char **end, unsigned format);
/* "0.1", "1.0", "1e+30", "nan": the fewest digits that read back as it. */
const char *real_text_write(Arena *arena, Bits bits, unsigned format);

#endif
