// The numeric step: C += alpha A B over a range of the inner index, output-stationary and without atomics on C.
// Launch: one thread block of WARPS warps for each block row of C and strip of its columns, rows running fastest,
// so that all running thread blocks read the same strip of B from the second-level cache.
//
// A thread block takes GROUP columns at a time. First its threads look up, for each block (i,k) of A, which of those
// columns row k of B has. Then each warp takes a tile of C, keeps it in tensor-core accumulators while it runs through
// its pairs in the order of k, and writes it once. Fragments come straight from the stored blocks.
//
// Macros: M1, M2, N1, N2, K1, K2 are block sizes to compile as constants. Bit t of M_TILES and N_TILES asks for
// general code for t tiles of 8 rows or columns, and K_OTHERS for any inner size. RESIDENT_BLOCKS bounds the registers.
#include "blocks.cuh"

#ifndef M1
#define M1 0
#endif
#ifndef M2
#define M2 0
#endif
#ifndef N1
#define N1 0
#endif
#ifndef N2
#define N2 0
#endif
#ifndef K1
#define K1 0
#endif
#ifndef K2
#define K2 0
#endif

#define GROUP 32
#define CHUNK 512  // blocks of A at a time
#define MAX_TILES 4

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

// c += a b for 8 x 4 by 4 x 8. Lane 4 g + q holds a(g,q), b(q,g), and c(g,2q) and c(g,2q+1).
__device__ __forceinline__ void mma8(double (&c)[2], double a, double b) {
#if __CUDA_ARCH__ >= 800 && !defined(NO_TENSOR_CORES)
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
      : "+d"(c[0]), "+d"(c[1])
      : "d"(a), "d"(b));
#else
  int lane = threadIdx.x % 32;
#pragma unroll
  for (int k = 0; k < 4; k++) {
    double left = __shfl_sync(ALL_LANES, a, (lane & ~3) + k);
    c[0] = fma(left, __shfl_sync(ALL_LANES, b, 8 * (lane & 3) + k), c[0]);
    c[1] = fma(left, __shfl_sync(ALL_LANES, b, 8 * (lane & 3) + 4 + k), c[1]);
  }
#endif
}

// Two tiles, one above the other. Hopper reaches its full rate only with this shape.
__device__ __forceinline__ void mma16(double (&top)[2], double (&bottom)[2], double aTop, double aBottom, double b) {
#if __CUDA_ARCH__ >= 900 && !defined(NO_TENSOR_CORES)
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+d"(top[0]), "+d"(top[1]), "+d"(bottom[0]), "+d"(bottom[1])
      : "d"(aTop), "d"(aBottom), "d"(b));
#else
  mma8(top, aTop, b);
  mma8(bottom, aBottom, b);
#endif
}

// One dimension of a warp's tile: the block's size, and where the tile starts in it. A SIZE above 0 makes both
// constants.
template <int TILES_, int SIZE>
struct Extent {
  static constexpr int TILES = TILES_;
  int givenSize, givenStart;
  __device__ int size() const { return SIZE ? SIZE : givenSize; }
  __device__ int start() const { return SIZE ? 0 : givenStart; }
};

// A may come from main memory, so a miss fetches its neighbours into the second-level cache too.
__device__ __forceinline__ double loadAhead(const float* at) { return __ldg(at); }

__device__ __forceinline__ double loadAhead(const double* at) {
#if __CUDA_ARCH__ >= 800
  double value;
  asm("ld.global.nc.L2::256B.f64 %0, [%1];" : "=d"(value) : "l"(at));
  return value;
#else
  return __ldg(at);
#endif
}

// Changes the sign if `flip` is the sign bit, without using the floating-point units.
__device__ __forceinline__ double flipped(double value, int flip) {
  return PLANES == 1 ? value : __hiloint2double(__double2hiint(value) ^ flip, __double2loint(value));
}

// The tensor core's column g stands for the tile's column g / 2 + 4 (g % 2), so that each store is contiguous.
// Rows and columns past the edge of the block compute garbage that is never stored. For rows that reads a little
// beyond the block, which the memory pool allows for. Only the inner index needs zeros.
template <class Rows, class Cols>
struct Tile {
  static constexpr int MT = Rows::TILES, NT = Cols::TILES;
  Rows rows;
  Cols cols;
  int plane;
  double sum[MT][NT][2];

  __device__ __forceinline__ void accumulate(const double (&a)[MT], const double (&b)[NT]) {
#pragma unroll
    for (int u = 0; u < NT; u++) {
#pragma unroll
      for (int t = 0; t + 1 < MT; t += 2) mma16(sum[t][u], sum[t + 1][u], a[t], a[t + 1], b[u]);
      if (MT % 2) mma8(sum[MT - 1][u], a[MT - 1], b[u]);
    }
  }

  // Adds the product of two blocks whose inner size is K, or `k` if K is 0.
  template <int K>
  __device__ __forceinline__ void addProduct(const real* __restrict__ a, const real* __restrict__ b, int k, int flip) {
    if (K) k = K;
    int g = threadIdx.x % 32 / 4, q = threadIdx.x % 4;
    int m = rows.size(), n = cols.size(), row = rows.start() + g;
    const real* bAt[NT];
    int bWidth[NT];
#pragma unroll
    for (int u = 0; u < NT; u++) {
      int col = cols.start() + 8 * u + g / 2 + 4 * (g % 2);
      if (u == NT - 1) col = min(col, n - 1);
      bWidth[u] = u == NT - 1 ? min(4, n - (col & ~3)) : 4;
      bAt[u] = b + (col & ~3) * k + q * bWidth[u] + (col & 3);
    }
    double left[MT], right[NT];
    int whole = k & ~3;
#pragma unroll(K ? 16 : 2)
    for (int at = 0; at < whole; at += 4) {
#pragma unroll
      for (int t = 0; t < MT; t++) left[t] = loadAhead(a + at * m + 4 * row + q + 32 * t);
#pragma unroll
      for (int u = 0; u < NT; u++) right[u] = flipped(__ldg(bAt[u] + at * bWidth[u]), flip);
      accumulate(left, right);
    }
    int rest = k & 3;
    if (rest) {
#pragma unroll
      for (int t = 0; t < MT; t++) left[t] = q < rest ? loadAhead(a + whole * m + (row + 8 * t) * rest + q) : 0;
#pragma unroll
      for (int u = 0; u < NT; u++) right[u] = q < rest ? flipped(__ldg(bAt[u] + whole * bWidth[u]), flip) : 0;
      accumulate(left, right);
    }
  }

  // Runs through the pairs of the group's column j among `count` blocks of A, and says whether there were any.
  __device__ __forceinline__ bool addPairs(const Multiply& p, int j, int count) {
    bool any = false;
    for (int first = 0; first < count; first += 32) {
      int entry = first + threadIdx.x % 32;
      bool hit = entry < count && (passesFilter[entry] >> j & 1);
      i64 bAddress = hit ? __ldg(p.b.address + firstOfB[entry] + __popc(presentInB[entry] & ((1u << j) - 1))) : 0;
      for (unsigned hits = __ballot_sync(ALL_LANES, hit); hits; hits &= hits - 1) {
        int lane = __ffs(hits) - 1;
        const real* a = (const real*)aAddress[first + lane];
        const real* b = (const real*)__shfl_sync(ALL_LANES, bAddress, lane);
        int k = innerSize[first + lane];
        // The real plane of C gets Ar Br - Ai Bi, and the imaginary one Ar Bi + Ai Br.
#pragma unroll 1
        for (int term = 0; term < PLANES; term++) {
          const real* left = a + term * k * rows.size();
          const real* right = b + (plane ^ term) * k * cols.size();
          int flip = term > plane ? 1 << 31 : 0;
          if (K2 && k == K2) {
            addProduct<K2>(left, right, k, flip);
          } else if (K1 && (k == K1 || !K_OTHERS)) {
            addProduct<K1>(left, right, k, flip);
          } else {
            addProduct<0>(left, right, k, flip);
          }
        }
        any = true;
      }
    }
    return any;
  }

  __device__ __forceinline__ void store(real* c, double alpha, bool fresh) const {
    int g = threadIdx.x % 32 / 4, q = threadIdx.x % 4;
#pragma unroll
    for (int t = 0; t < MT; t++) {
#pragma unroll
      for (int e = 0; e < 2 * NT; e++) {
        int row = rows.start() + 8 * t + g, col = cols.start() + 4 * e + q;
        if (row < rows.size() && col < cols.size()) {
          // C is streamed, to leave the cache to A and B.
          real* at = c + plane * rows.size() * cols.size() + element(row, col, rows.size(), cols.size());
          __stcs(at, (real)fma(alpha, sum[t][e / 2][e % 2], fresh ? 0.0 : (double)__ldcg(at)));
        }
      }
    }
  }
};

// Calls `body` with the Extent of part `part` of a block dimension, which is cut evenly into parts of up to MAX_TILES.
template <int SIZE1, int SIZE2, int TILE_COUNTS, class Body>
__device__ __forceinline__ void withExtent(int size, int part, Body body) {
  if constexpr (SIZE1 > 0) {
    if (size == SIZE1) return body(Extent<(SIZE1 + 7) / 8, SIZE1>{});
  }
  if constexpr (SIZE2 > 0) {
    if (size == SIZE2) return body(Extent<(SIZE2 + 7) / 8, SIZE2>{});
  }
  int all = (size + 7) / 8, parts = (all + MAX_TILES - 1) / MAX_TILES;
  int first = all * part / parts, tiles = all * (part + 1) / parts - first;
  if constexpr (TILE_COUNTS >> 1 & 1) {
    if (tiles == 1) body(Extent<1, 0>{size, 8 * first});
  }
  if constexpr (TILE_COUNTS >> 2 & 1) {
    if (tiles == 2) body(Extent<2, 0>{size, 8 * first});
  }
  if constexpr (TILE_COUNTS >> 3 & 1) {
    if (tiles == 3) body(Extent<3, 0>{size, 8 * first});
  }
  if constexpr (TILE_COUNTS >> 4 & 1) {
    if (tiles == 4) body(Extent<4, 0>{size, 8 * first});
  }
}

__device__ __forceinline__ int partsOf(int size) { return (size + 8 * MAX_TILES - 1) / (8 * MAX_TILES); }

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
  int across = p.widestParts, perBlock = partsOf(m) * across;
  for (int task = threadIdx.x / 32; task < blocks * perBlock * PLANES;) {
    int tile = task / PLANES;
    int block = perBlock == 1 ? tile : tile / perBlock;
    int rowPart = perBlock == 1 ? 0 : tile % perBlock / across, colPart = perBlock == 1 ? 0 : tile % across;
    int n = cWidth[block];
    if (colPart < partsOf(n)) {
      withExtent<M1, M2, M_TILES>(m, rowPart, [&](auto rows) {
        withExtent<N1, N2, N_TILES>(n, colPart, [&](auto cols) {
          Tile<decltype(rows), decltype(cols)> sums{rows, cols, task % PLANES, {}};
          if (sums.addPairs(p, cColumn[block], count) || fresh) sums.store((real*)cAddress[block], p.alpha, fresh);
        });
      });
    }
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
