#include "device/spirv/validate.h"

#include <spirv-tools/libspirv.h>

enum { WORD = sizeof(uint32_t), VERSION_WORD = 1, HEADER_WORDS = 5, MINOR_STEP = 1 << 8, FIRST_VERSION = 1 << 16 };

/* The copy is aligned for words. */
static uint32_t *words_of(Arena *arena, Bytes module) {
  return memcpy(NEW_ARRAY(arena, uint32_t, module.size / WORD + HEADER_WORDS), module.data, module.size);
}

/* The rules that apply are those of the version in the module's header. */
const char *validate_spirv(Arena *arena, Bytes module) {
  spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
  spv_diagnostic diagnostic = NULL;
  const char *complaint = NULL;
  if (spvValidateBinary(context, words_of(arena, module), module.size / WORD, &diagnostic) != SPV_SUCCESS)
    complaint = arena_strdup(arena, diagnostic ? diagnostic->error : "it gives no reason");
  spvDiagnosticDestroy(diagnostic);
  spvContextDestroy(context);
  return complaint;
}

Bytes validate_lowest(Arena *arena, Bytes module) {
  uint32_t *words = words_of(arena, module);
  const Bytes lowered = {(const char *)words, module.size};
  const uint32_t given = words[VERSION_WORD];
  words[VERSION_WORD] = FIRST_VERSION;
  while (words[VERSION_WORD] < given && validate_spirv(arena, lowered))
    words[VERSION_WORD] += MINOR_STEP;
  return lowered;
}

/* They open the module, and only SPIRV-Tools knows their names. */
Strings validate_needs(Arena *arena, Bytes module) {
  enum { OP_EXTENSION = 10, OP_CAPABILITY = 17, HALF = 16 };
  const uint32_t *words = words_of(arena, module);
  size_t end = HEADER_WORDS;
  while (end < module.size / WORD && ((uint16_t)words[end] == OP_CAPABILITY || (uint16_t)words[end] == OP_EXTENSION))
    end += words[end] >> HALF;
  spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
  spv_text text = NULL;
  Strings needs = {0};
  spvBinaryToText(context, words, end, SPV_BINARY_TO_TEXT_OPTION_NO_HEADER, &text, NULL);
  for (const char *at = text ? strchr(text->str, ' ') : NULL; at; at = strchr(at, ' ')) {
    at += strspn(at, " \"");
    PUSH(arena, needs, arena_copy(arena, at, strcspn(at, "\"\n")));
  }
  spvTextDestroy(text);
  spvContextDestroy(context);
  return needs;
}
