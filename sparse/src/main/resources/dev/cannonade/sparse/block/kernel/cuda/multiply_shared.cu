// The numeric step from Hopper on: C += alpha A B over a range of the inner index, with operands that come through
// shared memory, so that a block of A serves all its products in a group of block columns.
// Launch: thread blocks of WORKERS + 2 warps, enough for all tickets of tasks.cuh.
//
// The workers hold a task's blocks of C in their registers, SLOTS tiles each. One more warp takes the tasks and lists
// their products in the order of the inner index, and the last copies the operands into ring.cuh.
//
// Macros: those of tiles.cuh and ring.cuh. A block has up to ROW_PARTS by COL_PARTS tiles in each plane.
// RESIDENT_BLOCKS bounds the registers, TABLE_BYTES the static shared memory, and UNROLL the inner loop.
#include "ring.cuh"
#include "tasks.cuh"
#include "tiles.cuh"

#define WINDOWS 2  // times 32 blocks of B are looked at together
#define QUEUE 128

// The products that are listed and not yet planned.
__shared__ struct {
  i64 a[QUEUE], b[QUEUE];
  int innerAndColumn[QUEUE];
} queue;

static_assert(sizeof(queue) + sizeof(tasks) + sizeof(parcels) + ALIGN <= TABLE_BYTES, "SharedPlan counts too little");

struct Lister {
  Planner planner;
  unsigned queued = 0, dequeued = 0;

  __device__ __forceinline__ void dequeue(const Task& task, int count, bool endsTask) {
    int lane = threadIdx.x % 32, at = (dequeued + lane) % QUEUE;
    int packed = lane < count ? queue.innerAndColumn[at] : 0, inner = packed >> 8, column = packed & 255;
    int bytes = inner * PLANES * sizeof(real);
    planner.plan({queue.a[at], queue.b[at], bytes * task.height, bytes * task.width[column], inner, column}, count, endsTask);
    dequeued += count;
  }

  // Queues the products of up to 32 blocks of A. The lanes share out the blocks of B that these meet.
  __device__ __forceinline__ void listFrom(const Multiply& p, const Task& task, const Bounds& bounds, int firstOfA) {
    int lane = threadIdx.x % 32, entry = min(firstOfA + lane, bounds.endOfA - 1);
    bool filtered = bounds.threshold > 0;
    int k = __ldg(p.a.col + entry);
    i64 aAddress = __ldg(p.a.address + entry);
    double aNorm = filtered ? __ldg(p.a.norm + entry) : 0;
    const int* start = p.groupStart + bounds.group * p.b.endRow + k;
    int endOfB = __ldg(start + p.b.endRow), inner = __ldg(p.b.rowSize + k);
    int end = runningSum<32>(firstOfA + lane < bounds.endOfA ? endOfB - __ldg(start) : 0);
    int total = __shfl_sync(ALL_LANES, end, 31);

    for (int first = 0; first < total; first += 32 * WINDOWS) {
      int owner[WINDOWS], column[WINDOWS];
      i64 bAddress[WINDOWS];
      double bNorm[WINDOWS];
#pragma unroll
      for (int w = 0; w < WINDOWS; w++) {
        int nth = min(first + 32 * w + lane, total - 1);
        owner[w] = 0;
#pragma unroll
        for (int step = 16; step; step /= 2) owner[w] += __shfl_sync(ALL_LANES, end, owner[w] + step - 1) <= nth ? step : 0;
        int block = __shfl_sync(ALL_LANES, endOfB - end, owner[w]) + nth;
        column[w] = __ldg(p.b.col + block) - bounds.group * GROUP;
        bAddress[w] = __ldg(p.b.address + block);
        bNorm[w] = filtered ? __ldg(p.b.norm + block) : 0;
      }
#pragma unroll
      for (int w = 0; w < WINDOWS; w++) {
        bool skipped = filtered && __shfl_sync(ALL_LANES, aNorm, owner[w]) * bNorm[w] < bounds.threshold;
        bool wanted = first + 32 * w + lane < total && !skipped && task.c[column[w]];
        i64 a = __shfl_sync(ALL_LANES, aAddress, owner[w]);
        int packed = __shfl_sync(ALL_LANES, inner, owner[w]) << 8 | column[w];
        unsigned all = __ballot_sync(ALL_LANES, wanted);
        int at = (queued + __popc(all & ((1u << lane) - 1))) % QUEUE;
        if (wanted) queue.a[at] = a, queue.b[at] = bAddress[w], queue.innerAndColumn[at] = packed;
        queued += __popc(all);
      }
      __syncwarp();
      while (queued - dequeued > 32) dequeue(task, 32, false);
    }
  }

  __device__ __forceinline__ void list(const Multiply& p, const Task& task, const Bounds& bounds) {
    for (int first = bounds.firstOfA; first < bounds.endOfA; first += 32) listFrom(p, task, bounds, first);
    dequeue(task, queued - dequeued, true);
  }
};

struct SharedMemory {
  static constexpr int STEPS = UNROLL;

  static __device__ __forceinline__ double ofA(const real* at) { return *at; }
  static __device__ __forceinline__ double ofB(const real* at) { return *at; }

  // Holds the compiler back from loading so far ahead that it spills registers.
  static __device__ __forceinline__ void endStep() { __syncwarp(); }
};

// A task's tiles are numbered by column, and dealt to the workers in turn.
template <class Body>
__device__ __forceinline__ void withNthTile(const Task& task, unsigned nth, Body body) {
  unsigned part = nth % PARTS / PLANES;
  withTile(task.height, task.width[nth / PARTS], part / COL_PARTS, part % COL_PARTS, nth % PLANES, body);
}

__device__ __forceinline__ void work(const Multiply& p, const Task& task, unsigned warp, Reader& reader) {
  Sums sums[SLOTS] = {};
  unsigned changed = p.fresh ? ~0u : 0;
  for (bool endsTask = false; !endsTask; reader.release()) {
    const Parcel& parcel = reader.open();
    int column = parcel.labels[threadIdx.x % PARCEL].column();
    const char* values = ring + parcel.start;
    endsTask = parcel.endsTask;
#pragma unroll
    for (int slot = 0; slot < SLOTS; slot++) {
      unsigned nth = slot * WORKERS + warp;
      unsigned hits = __ballot_sync(ALL_LANES, column == nth / PARTS) & ALL_LANES >> (32 - PARCEL);
      if (!hits) continue;
      changed |= 1 << slot;
      withNthTile(task, nth, [&](auto tile) {
        do {
          Label label = parcel.labels[__ffs(hits) - 1];
          tile.template add<SharedMemory>(sums[slot], (real*)(values + label.a()), (real*)(values + label.b()), label.inner());
        } while (hits &= hits - 1);
      });
    }
  }
#pragma unroll
  for (int slot = 0; slot < SLOTS; slot++) {
    unsigned nth = slot * WORKERS + warp;
    real* c = nth / PARTS < GROUP ? task.c[nth / PARTS] : nullptr;
    if (c && changed >> slot & 1) withNthTile(task, nth, [&](auto tile) { tile.store(sums[slot], c, p.alpha, p.fresh); });
  }
}

extern "C" __global__ void __launch_bounds__(32 * (WORKERS + 2), RESIDENT_BLOCKS) multiply(const Multiply p) {
  initRing();
  initTasks();
  __syncthreads();
  // The shuffle tells the compiler that the lanes agree.
  unsigned warp = __shfl_sync(ALL_LANES, threadIdx.x / 32, 0);
  if (warp == WORKERS) {
    Lister lister;
    TaskTaker().run(p, [&](const Task& task, const Bounds& bounds) { lister.list(p, task, bounds); });
  } else if (warp == WORKERS + 1) {
    Copier copier;
    forEachTask([&](const Task&) { copier.copyTask(); });
  } else {
    Reader reader;
    forEachTask([&](const Task& task) { work(p, task, warp, reader); });
  }
}

struct Groups {
  Matrix b;
  i64 cols;
  int* groupStart;
};

// For each group, and one more, the number of the first block that each row of B has from there on.
// Launch: a thread for each of these numbers, in thread blocks of THREADS.
extern "C" __global__ void find_groups(const Groups p) {
  i64 at = (i64)blockIdx.x * THREADS + threadIdx.x, col = at / p.b.endRow * GROUP;
  if (col >= p.cols + GROUP) return;
  int row = at % p.b.endRow;
  p.groupStart[at] = lowerBound(p.b.col, p.b.rowStart[row], p.b.rowStart[row + 1], min(col, p.cols));
}
