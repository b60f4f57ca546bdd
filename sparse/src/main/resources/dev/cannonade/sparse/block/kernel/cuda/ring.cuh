// Brings the operands of block products into a ring of bytes in shared memory, in parcels of PARCEL products.
//
// One warp plans the parcels, one copies them, and WORKERS warps read them; a barrier for each step hands a parcel on.
// Planning and copying have a warp each because a single warp is too slow for both. Within a parcel, a block of A is
// copied once for all its products, and neighbours in B go in one copy.
//
// Macros: PARCEL is a power of two up to 32, and PARCELS one of at least 32 / PARCEL. RING_BYTES holds the largest
// parcel; the launch's dynamic shared memory is 256 more, for tiles that read past a block.
#pragma once
#include "bulk_copy.cuh"

#define ALIGN 128  // whole cache lines copy faster, and no page of the memory pool starts or ends within one
#define NO_COLUMN 255

// A block product in global memory. Its column is counted within the thread block's group.
struct Pair {
  i64 a, b;
  int aBytes, bBytes, inner, column;
};

// The same in its parcel.
struct __align__(8) Label {
  unsigned aAndInner, bAndColumn;

  __device__ static Label of(unsigned a, unsigned b, int inner, int column) { return {a << 8 | inner, b << 8 | column}; }
  __device__ int a() const { return aAndInner >> 8; }
  __device__ int b() const { return bAndColumn >> 8; }
  __device__ int inner() const { return aAndInner & 255; }
  __device__ int column() const { return bAndColumn & 255; }
};

struct __align__(16) Copy {
  i64 from;
  int to, bytes;
};

struct Parcel {
  Copy ofA[PARCEL], ofB[PARCEL];
  Label labels[PARCEL];
  Barrier planned, arrived, released;
  int bytes, endsTask, start;
  unsigned written;  // Copier::written at its start
};

extern __shared__ __align__(128) char ring[];
__shared__ Parcel parcels[PARCELS];

__device__ __forceinline__ void initRing() {
  if (threadIdx.x < PARCELS) {
    parcels[threadIdx.x].planned.init(1);
    parcels[threadIdx.x].arrived.init(1);
    parcels[threadIdx.x].released.init(WORKERS);
  }
}

// The sum over this lane and those before it, within runs of WIDTH lanes.
template <int WIDTH>
__device__ __forceinline__ int runningSum(int value) {
#pragma unroll
  for (int gap = 1; gap < WIDTH; gap *= 2) {
    int other = __shfl_up_sync(ALL_LANES, value, gap);
    if (threadIdx.x % WIDTH >= gap) value += other;
  }
  return value;
}

__device__ __forceinline__ int misalignment(i64 address) { return (int)address & (ALIGN - 1); }
__device__ __forceinline__ int aligned(int bytes) { return (bytes + ALIGN - 1) & -ALIGN; }

struct Planner {
  unsigned planned = 0;

  // Makes parcels of the pairs of the first `count` lanes. With no pairs it makes an empty one.
  __device__ __forceinline__ void plan(const Pair& pair, int count, bool endsTask) {
    int lane = threadIdx.x % 32, nth = lane % PARCEL;
    unsigned upToMe = (2u << lane) - 1;
    bool taken = lane < count;
    i64 previousA = __shfl_up_sync(ALL_LANES, pair.a, 1), previousEnd = __shfl_up_sync(ALL_LANES, pair.b + pair.bBytes, 1);
    bool newA = nth == 0 || pair.a != previousA, newRun = newA || pair.b != previousEnd || !taken;
    // Each lane's room ends at `end`. A run's later blocks start in the last cache line of the one before.
    int aRoom = taken && newA ? aligned(misalignment(pair.a) + pair.aBytes) : 0;
    int bSpan = aligned(misalignment(pair.b) + pair.bBytes);
    int bRoom = taken ? bSpan - (newRun ? 0 : aligned(misalignment(pair.b))) : 0;
    int end = runningSum<PARCEL>(aRoom + bRoom), bStart = end - bRoom;
    int aStart = __shfl_sync(ALL_LANES, bStart - aRoom, 31 - __clz(__ballot_sync(ALL_LANES, newA) & upToMe));
    unsigned laterRuns = __ballot_sync(ALL_LANES, newRun) & ~upToMe;
    int runEnd = __shfl_sync(ALL_LANES, end, laterRuns ? __ffs(laterRuns) - 2 : 31);

    int made = max(1, (count + PARCEL - 1) / PARCEL);
    unsigned last = planned + made - 1;
    parcels[last % PARCELS].released.await(last / PARCELS - 1);
    Parcel& parcel = parcels[(planned + lane / PARCEL) % PARCELS];
    if (lane / PARCEL < made) {
      parcel.ofA[nth] = {pair.a & -ALIGN, aStart, aRoom};
      parcel.ofB[nth] = {pair.b & -ALIGN, bStart, newRun ? runEnd - bStart : 0};
      parcel.labels[nth] = Label::of(aStart + misalignment(pair.a), end - bSpan + misalignment(pair.b), pair.inner,
                                     taken ? pair.column : NO_COLUMN);
    }
    __syncwarp();
    if (lane / PARCEL < made && nth == PARCEL - 1) {
      parcel.bytes = end;
      parcel.endsTask = endsTask && lane / PARCEL == made - 1;
      parcel.planned.arrive();
    }
    planned += made;
  }
};

struct Copier {
  unsigned sent = 0, retired = 0;  // parcels
  unsigned written = 0;            // bytes ever, with those skipped at the ring's end; only differences count
  int head = 0;

  __device__ __forceinline__ void copyTask() {
    int lane = threadIdx.x % 32;
    for (bool endsTask = false; !endsTask; sent++) {
      Parcel& parcel = parcels[sent % PARCELS];
      parcel.planned.await(sent / PARCELS);
      int bytes = parcel.bytes;
      endsTask = parcel.endsTask;
      Copy a = parcel.ofA[lane % PARCEL], b = parcel.ofB[lane % PARCEL];
      if (head + bytes > RING_BYTES) {
        written += RING_BYTES - head;
        head = 0;
      }
      if (sent - retired == PARCELS) retired++;  // the planner has waited for that one
      for (; retired != sent && written + bytes - parcels[retired % PARCELS].written > RING_BYTES; retired++) {
        parcels[retired % PARCELS].released.await(retired / PARCELS);
      }
      __syncwarp();
      if (lane == 0) {
        parcel.start = head;
        parcel.written = written;
        parcel.arrived.arriveAndExpect(bytes);
      }
      if (lane < PARCEL && a.bytes) bulkCopy<true>(ring + head + a.to, a.from, a.bytes, parcel.arrived);
      if (lane < PARCEL && b.bytes) bulkCopy<false>(ring + head + b.to, b.from, b.bytes, parcel.arrived);
      __syncwarp();
      written += bytes;
      head += bytes;
    }
  }
};

struct Reader {
  unsigned read = 0;

  __device__ __forceinline__ const Parcel& open() const {
    parcels[read % PARCELS].arrived.await(read / PARCELS);
    return parcels[read % PARCELS];
  }

  __device__ __forceinline__ void release() { parcels[read++ % PARCELS].released.arriveAsWarp(); }
};
