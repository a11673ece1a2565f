/* Decodes with a generated header alone. It is also C++. */
#include "decode.h"

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
extern unsigned char foible_exception[];
void twice(int64_t i, const int32_t *in, int32_t *out);
#ifdef __cplusplus
}
#endif

static const char *text_at(void *user, uint64_t address) { return user ? NULL : (const char *)(uintptr_t)address; }

int main(int argc, char **argv) {
  const int32_t in[] = {1, 1, -1};
  int32_t out[3];
  const my_launch launch = {{1, 1, 1}, {3, 1, 1}, text_at, NULL, argc > 1 ? argv[1] : NULL};
  for (int i = 0; i < 4; i++) {
    my_exception thrown;
    twice(i % 3, in, out);
    if (my_decode(foible_exception, &launch, &thrown))
      printf("%s|%s|%d|%s:%d\n", thrown.type, thrown.reason ? thrown.reason : "-", (int)thrown.thread,
             thrown.file ? strrchr(thrown.file, '/') ? strrchr(thrown.file, '/') + 1 : thrown.file : "-", thrown.line);
    memset(foible_exception, 0, MY_MAILBOX_SIZE);
  }
  return 0;
}
