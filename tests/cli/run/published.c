/* Reads each compatible protocol as its Julia package does, from the published offsets alone: nothing here comes from
 * Foible. It is linked with `twice` of kernels.c. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

extern unsigned char foible_exception[];
void twice(int64_t i, const int32_t *in, int32_t *out);

#define AT(T, offset) (*(T *)memcpy(&(T){0}, foible_exception + (offset), sizeof(T)))

static void print_position(void) {
  printf("status %d thread %d %d %d group %d %d %d ", AT(int32_t, 0), AT(int32_t, 8), AT(int32_t, 12), AT(int32_t, 16),
         AT(int32_t, 20), AT(int32_t, 24), AT(int32_t, 28));
}

int main(int argc, char **argv) {
  if (argc < 2)
    return 2;
  int32_t in[] = {1, -1}, out[2];
  twice(0, in, out);
  printf("before %u\n", AT(uint32_t, 0));
  twice(1, in, out);
  if (!strcmp(argv[1], "record")) {
    print_position();
    printf("lock %d: %s: %s\n", AT(int32_t, 4), AT(char *, 32), AT(char *, 40));
  } else if (!strcmp(argv[1], "mailbox")) {
    print_position();
    printf("lock %d: %.64s: %.192s; frames %d\n", AT(int32_t, 4), (char *)foible_exception + 32,
           (char *)foible_exception + 96, AT(int32_t, 288));
  } else if (!strcmp(argv[1], "packed")) {
    const uint64_t word = AT(uint64_t, 0);
    printf("group %d %d %d reserved %d code %d\n", (uint16_t)(word >> 48), (uint16_t)(word >> 32),
           (uint16_t)(word >> 16), (uint8_t)(word >> 8), (uint8_t)word);
  }
}
