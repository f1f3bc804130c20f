#include "vbd/arena.h"

#include <stdint.h>
#include <stdlib.h>

enum { kCacheLine = 64 };

void* arena_alloc(Arena* arena, size_t count, size_t size) {
  const size_t overhead = sizeof(void*) + kCacheLine;
  void** block = count <= (SIZE_MAX - overhead) / size ? calloc(1, count * size + overhead) : NULL;
  if (!block) {
    arena->failed = true;
    return NULL;
  }
  arena->bytes += count * size + overhead;
  *block = arena->newest;
  arena->newest = block;
  char* data = (char*)(block + 1);
  return data + (-(uintptr_t)data & (kCacheLine - 1));
}

void arena_free(Arena* arena) {
  while (arena->newest) {
    void** block = arena->newest;
    arena->newest = *block;
    free(block);
  }
  *arena = (Arena){0};
}
