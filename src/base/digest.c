#include "base/digest.h"

#include <llvm-c/blake3.h>

Digest digest_of(const Bytes *parts, size_t count) {
  llvm_blake3_hasher hasher;
  llvm_blake3_hasher_init(&hasher);
  for (size_t i = 0; i < count; i++) {
    const uint64_t size = parts[i].size;
    llvm_blake3_hasher_update(&hasher, &size, sizeof size);
    llvm_blake3_hasher_update(&hasher, parts[i].data, parts[i].size);
  }
  Digest digest = {0};
  uint8_t bits[sizeof digest.hex / 2];
  llvm_blake3_hasher_finalize(&hasher, bits, sizeof bits);
  for (size_t i = 0; i < sizeof bits; i++) {
    digest.hex[2 * i] = "0123456789abcdef"[bits[i] >> 4];
    digest.hex[2 * i + 1] = "0123456789abcdef"[bits[i] & 15];
  }
  return digest;
}
