// The numeric step for any card and any pattern: C += alpha A B over a range of the inner index.
// Launch: one thread block of WARPS warps for each block row of C and strip of its columns, rows running fastest,
// so that all running thread blocks read the same strip of B from the second-level cache.
//
// A thread block takes GROUP columns at a time. First its threads look up, for each block (i,k) of A, which of those
// columns row k of B has. Then each warp takes a tile of C, keeps it in tensor-core accumulators while it runs through
// its pairs in the order of k, and writes it once. Fragments come straight from global memory.
//
// Macros: those of tiles.cuh. RESIDENT_BLOCKS bounds the registers.
#include "tiles.cuh"

#define GROUP 32
#define CHUNK 512  // blocks of A at a time

struct Multiply {
  Matrix a, b, c;
  double alpha;
  double tolerance;  // 0 for no filter
  i64 firstInner, endInner, stripCols, widestParts, fresh;
};

// For each block of A in the chunk. Bit j of a mask stands for the group's column j.
__shared__ i64 aAddress[CHUNK];
__shared__ int innerSize[CHUNK];
__shared__ int firstOfB[CHUNK];
__shared__ unsigned presentInB[CHUNK];
__shared__ unsigned passesFilter[CHUNK];

// For each block of C in the group.
__shared__ i64 cAddress[GROUP];
__shared__ int cColumn[GROUP];
__shared__ int cWidth[GROUP];
__shared__ int nextTile;

struct GlobalMemory {
  static constexpr int STEPS = 16;

  // A may come from main memory, so a miss fetches its neighbours into the second-level cache too.
  static __device__ __forceinline__ double ofA(const real* at) {
#if __CUDA_ARCH__ >= 800
    if constexpr (sizeof(real) == sizeof(double)) {
      double value;
      asm("ld.global.nc.L2::256B.f64 %0, [%1];" : "=d"(value) : "l"(at));
      return value;
    }
#endif
    return __ldg(at);
  }

  static __device__ __forceinline__ double ofB(const real* at) { return __ldg(at); }

  static __device__ __forceinline__ void endStep() {}
};

// Runs through the pairs of the group's column j among `count` blocks of A, and says whether there were any.
template <class Tile>
__device__ __forceinline__ bool addPairs(const Multiply& p, const Tile& tile, Sums& sum, int j, int count) {
  bool any = false;
  for (int first = 0; first < count; first += 32) {
    int entry = first + threadIdx.x % 32;
    bool hit = entry < count && (passesFilter[entry] >> j & 1);
    i64 bAddress = hit ? __ldg(p.b.address + firstOfB[entry] + __popc(presentInB[entry] & ((1u << j) - 1))) : 0;
    for (unsigned hits = __ballot_sync(ALL_LANES, hit); hits; hits &= hits - 1) {
      int lane = __ffs(hits) - 1;
      const real* b = (const real*)__shfl_sync(ALL_LANES, bAddress, lane);
      tile.template add<GlobalMemory>(sum, (const real*)aAddress[first + lane], b, innerSize[first + lane]);
      any = true;
    }
  }
  return any;
}

// Fills the shared tables for `count` blocks of A from `firstOfA` on, and the columns `firstCol` up to `endCol`.
__device__ __forceinline__ void lookUp(const Multiply& p, int firstOfA, int count, int firstCol, int endCol, double threshold) {
  for (int entry = threadIdx.x; entry < count; entry += 32 * WARPS) {
    int k = p.a.col[firstOfA + entry];
    double norm = threshold > 0 ? p.a.norm[firstOfA + entry] : 0;
    int end = p.b.rowStart[k + 1];
    int block = lowerBound(p.b.col, p.b.rowStart[k], end, firstCol);
    aAddress[entry] = p.a.address[firstOfA + entry];
    innerSize[entry] = p.b.rowSize[k];
    firstOfB[entry] = block;
    unsigned present = 0, passes = 0;
    for (int col; block < end && (col = __ldg(p.b.col + block)) < endCol; block++) {
      present |= 1u << (col - firstCol);
      if (!(threshold > 0 && norm * __ldg(p.b.norm + block) < threshold)) passes |= 1u << (col - firstCol);
    }
    presentInB[entry] = present;
    passesFilter[entry] = passes;
  }
}

// The warps share out the tiles of the group's blocks of C.
__device__ __forceinline__ void multiplyGroup(const Multiply& p, int m, int blocks, int count, bool fresh) {
  int across = p.widestParts, perBlock = partsOf<M_MOST>(m) * across;
  for (int task = threadIdx.x / 32; task < blocks * perBlock * PLANES;) {
    int part = task / PLANES;
    int block = perBlock == 1 ? part : part / perBlock;
    int rowPart = perBlock == 1 ? 0 : part % perBlock / across, colPart = perBlock == 1 ? 0 : part % across;
    withTile(m, cWidth[block], rowPart, colPart, task % PLANES, [&](auto tile) {
      Sums sum = {};
      if (addPairs(p, tile, sum, cColumn[block], count) || fresh) tile.store(sum, (real*)cAddress[block], p.alpha, fresh);
    });
    if (threadIdx.x % 32 == 0) task = atomicAdd(&nextTile, 1);
    task = __shfl_sync(ALL_LANES, task, 0);
  }
}

extern "C" __global__ void __launch_bounds__(32 * WARPS, RESIDENT_BLOCKS) multiply(const Multiply p) {
  int rows = p.c.endRow - p.c.firstRow;
  int row = p.c.firstRow + blockIdx.x % rows;
  int stripStart = blockIdx.x / rows * p.stripCols, stripEnd = stripStart + p.stripCols;
  int endOfRow = p.c.rowStart[row + 1];
  int firstOfC = lowerBound(p.c.col, p.c.rowStart[row], endOfRow, stripStart);
  if (firstOfC == endOfRow || p.c.col[firstOfC] >= stripEnd) return;

  int rowStart = p.a.rowStart[row], rowEnd = p.a.rowStart[row + 1];
  double threshold = p.tolerance / (rowEnd - rowStart);
  int firstOfA = p.firstInner == 0 ? rowStart : lowerBound(p.a.col, rowStart, rowEnd, p.firstInner);
  int endOfA = p.endInner == p.b.endRow ? rowEnd : lowerBound(p.a.col, firstOfA, rowEnd, p.endInner);
  if (firstOfA == endOfA && !p.fresh) return;

  while (firstOfC < endOfRow && p.c.col[firstOfC] < stripEnd) {
    int firstCol = p.c.col[firstOfC], endCol = min(firstCol + GROUP, stripEnd);
    int candidate = firstOfC + threadIdx.x % 32;
    int endOfC = firstOfC + __popc(__ballot_sync(ALL_LANES, candidate < endOfRow && p.c.col[candidate] < endCol));
    int chunk = firstOfA;
    do {
      int count = min(CHUNK, endOfA - chunk);
      __syncthreads();
      lookUp(p, chunk, count, firstCol, endCol, threshold);
      if (threadIdx.x / 32 == WARPS - 1 && candidate < endOfC) {
        cAddress[candidate - firstOfC] = p.c.address[candidate];
        cColumn[candidate - firstOfC] = p.c.col[candidate] - firstCol;
        cWidth[candidate - firstOfC] = p.c.colSize[p.c.col[candidate]];
        nextTile = WARPS;
      }
      __syncthreads();
      multiplyGroup(p, p.c.rowSize[row], endOfC - firstOfC, count, p.fresh && chunk == firstOfA);
      chunk += CHUNK;
    } while (chunk < endOfA);
    firstOfC = endOfC;
  }
}
