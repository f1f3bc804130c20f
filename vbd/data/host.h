// The host's part of a solver: its memory, and the back end that runs it. The program reads none
// of this.

#ifndef MJVBD_VBD_DATA_HOST_H_
#define MJVBD_VBD_DATA_HOST_H_

#include "vbd/exec/arena.h"
#include "vbd/exec/passes.h"
#include "vbd/exec/pool.h"

// One build of the passes on lanes. Each job takes the solver and a run of chunks or packets.
typedef struct {
  const char* name;
  PoolJob job[kPasses];
} Kernels;

extern const Kernels kAvx512Kernels, kAvx2Kernels, kPortableKernels, kScalarKernels;

typedef struct {
  const Kernels* kernels;
  Pool* pool;
  struct Remote* remote;  // NULL on the CPU
  VbdResult result;

  Arena fixed, pairs, contacts, candidates, colliders, rigid, list, loads;
  int collider_capacity, dof_capacity, link_capacity, row_capacity, load_capacity;
  bool reserved;  // the buffers are allocated, with these sizes
  int reserved_size[kVbdBuffers];
  bool moved;  // some array has, since a device last got the solver
} Host;

//---------------------------------- allocate.c ----------------------------------------------------

// Each returns false when memory runs out.

// Allocates all whose size depends only on the mesh.
bool allocate_for_mesh(VbdSolver* s, Heap* heap);

// Grows what depends on the colliders and the bodies, and makes the saves that are rarely used.
bool allocate_for_request(VbdSolver* s, const VbdRequest* request);

// The most loads that the result of a request may list.
int capacity_of_loads(const VbdSolver* s, const VbdRequest* request);

void free_arrays(Host* host);

#endif  // MJVBD_VBD_DATA_HOST_H_
