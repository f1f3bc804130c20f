// Allocations that are freed together, so that a builder checks for failure once per stage.

#ifndef MJVBD_VBD_ARENA_H_
#define MJVBD_VBD_ARENA_H_

#include <stdbool.h>
#include <stddef.h>

// A zeroed Arena is empty and ready.
typedef struct {
  void* newest;  // head of the list of blocks
  size_t bytes;  // in all of them
  bool failed;   // some allocation returned NULL
} Arena;

// Returns zeroed memory aligned to a cache line, or NULL.
void* arena_alloc(Arena* arena, size_t count, size_t size);

// Frees every block and leaves the arena empty.
void arena_free(Arena* arena);

#define ARENA_NEW(arena, type, count) ((type*)arena_alloc(arena, (size_t)(count), sizeof(type)))

#endif  // MJVBD_VBD_ARENA_H_
