#include <inttypes.h>
#include <stdio.h>

uint32_t average_u32(uint32_t a, uint32_t b);

int main(void) { printf("%" PRIu32 "\n", average_u32(4000000000U, 4000000002U)); }
