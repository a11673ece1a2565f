// Threads allocate, resize and free at once, forty times what the heap holds. No block may overlap another, lose its
// content or miss its alignment. The array counts the faults, and the threads that finished.
// run: --heap 262144 --each k --threads 128 --group-size 8 --arg i32[2]
// expect: 0,128
#include <stdint.h>
#include <stdlib.h>
enum { SLOTS = 4, ROUNDS = 600 };
void k(long thread, int *counts) {
  unsigned char *blocks[SLOTS] = {0};
  unsigned sizes[SLOTS] = {0}, random = thread * 2654435761u + 1, faults = 0;
  for (int round = 0; round < ROUNDS + SLOTS; round++) {
    random = random * 1664525 + 1013904223;
    const unsigned slot = round % SLOTS, size = 1 + (random >> 8) % 300, way = random >> 30;
    unsigned char mark = thread * SLOTS + slot, *block = blocks[slot];
    unsigned kept = sizes[slot];
    if (way == 0 && round < ROUNDS) {
      block = realloc(block, size);
      kept = kept < size ? kept : size;
    }
    for (unsigned i = 0; i < kept; i++)
      faults += block[i] != mark;
    if (way || round >= ROUNDS)
      free(block);
    if (round >= ROUNDS)
      continue;
    block = way == 1 ? calloc(size, 1) : way == 2 ? aligned_alloc(128, size) : way == 3 ? malloc(size) : block;
    volatile uintptr_t address = (uintptr_t)block;
    faults += address % (way == 2 ? 128 : 16) != 0;
    for (unsigned i = 0; i < size; i++) {
      faults += way == 1 && ((volatile unsigned char *)block)[i];
      block[i] = mark;
    }
    blocks[slot] = block;
    sizes[slot] = size;
  }
  __atomic_fetch_add(&counts[0], faults, __ATOMIC_RELAXED);
  __atomic_fetch_add(&counts[1], 1, __ATOMIC_RELAXED);
}
