// The numeric step of a graded product: C += alpha A B over a range of the inner index, with the narrow pairs in half
// precision and the wide ones in double.
//
// pack_a and pack_b round the operands into half_cells.cuh, list_pairs gives each block of C the list of its pairs in
// the order of the inner index, and multiply runs through those.
//
// Macros: those of half_cells.cuh. M_SIZE, K_SIZE and N_SIZE are the one block size of a dimension, or 0. ONE_CELL is 1
// if no block has more than one. The thread blocks of multiply have TEAM warps, and RESIDENT_BLOCKS bounds their
// registers.
#include "half_cells.cuh"
#include "narrow_blocks.cuh"
#include "norm_table.cuh"
#include "warps.cuh"

#define WIDE_PAIR 0x80000000u

__device__ __forceinline__ int cellsOf(int size, int tiles) { return ONE_CELL ? 1 : (size + 8 * tiles - 1) / (8 * tiles); }

// Where element (i, j) lies in one plane of a block that is stored as its transpose, or not.
template <bool TRANSPOSED>
__device__ __forceinline__ int placeOf(int i, int j, int rows, int cols) {
  return TRANSPOSED ? element(j, i, cols, rows) : element(i, j, rows, cols);
}

// Calls `body` with a function that gives the elements of a plane of a block, or of its transpose, and 0 outside.
template <class Body>
__device__ __forceinline__ void withElements(i64 address, bool transposed, int rows, int cols, Body body) {
  withValues(address, [&](auto values) {
    auto reader = [&](auto place) {
      return [=](int plane, int i, int j) { return i < rows && j < cols ? values[plane * rows * cols + place(i, j)] : 0; };
    };
    if (transposed != (bool)(address & TURNED)) {
      body(reader([=](int i, int j) { return placeOf<true>(i, j, rows, cols); }));
    } else {
      body(reader([=](int i, int j) { return placeOf<false>(i, j, rows, cols); }));
    }
  });
}

template <int TILES>
__device__ __forceinline__ void pack(i64 from, bool transposed, int outer, int inner, double norm, int exponent, i64 to) {
  int g = LANE / 4, q = LANE % 4, shift = exponent - exponentOf(norm);
  double scale = powerOfTwo(shift / 2), further = powerOfTwo(shift - shift / 2);
  withElements(from, transposed, outer, inner, [&](auto at) {
    for (int plane = 0; plane < PLANES; plane++) {
      for (int down = 0; down < cellsOf(outer, TILES); down++) {
        for (int along = 0; along < cellsOf(inner, K_TILES); along++, to += Cell<TILES>::BYTES) {
          Cell<TILES> cell;
#pragma unroll
          for (int n = 0; n < cell.COUNT; n++) {
            int i = 8 * (down * TILES + n / K_TILES) + g, j = 8 * (along * K_TILES + n % K_TILES) + 2 * q;
            cell.halves[n] = toHalves(at(plane, i, j) * scale * further, at(plane, i, j + 1) * scale * further);
          }
          cell.store(to);
        }
      }
    }
  });
}

struct Pack {
  Matrix x;
  const i64* packed;  // an address for each block of x
  i64 firstBlock, endBlock, firstInner, endInner;
};

// One warp for each block.
extern "C" __global__ void __launch_bounds__(THREADS, 4) pack_a(const __grid_constant__ Pack p) {
  i64 block = p.firstBlock + warpNumber();
  if (block >= p.endBlock) return;
  int k = p.x.col[block];
  if (k < p.firstInner || k >= p.endInner) return;
  pack<M_TILES>(p.x.address[block], false, M_SIZE ? M_SIZE : p.x.rowSize[rowOf(p.x, block)], K_SIZE ? K_SIZE : p.x.colSize[k],
                p.x.norm[block], A_EXPONENT, p.packed[block]);
}

// One warp for each block.
extern "C" __global__ void __launch_bounds__(THREADS, 4) pack_b(const __grid_constant__ Pack p) {
  i64 block = p.firstBlock + warpNumber();
  if (block >= p.endBlock) return;
  pack<N_TILES>(p.x.address[block], true, N_SIZE ? N_SIZE : p.x.colSize[p.x.col[block]],
                K_SIZE ? K_SIZE : p.x.rowSize[rowOf(p.x, block)], p.x.norm[block], B_EXPONENT, p.packed[block]);
}

// The numbers of two blocks. That of A has the bit WIDE_PAIR if they are multiplied in double.
struct __align__(8) Pair {
  unsigned a, b;
};

struct __align__(8) List {
  unsigned first, count;
};

struct Listing {
  Matrix a, c;
  Grades grades;
  double tolerance;
  i64 firstInner, endInner, groups;
  Pair* pairs;
  List* lists;       // one for each block of C
  unsigned* listed;  // the pairs so far, from 0
};

// Lane n gets bit n of every lane.
__device__ __forceinline__ unsigned transposeBits(unsigned bits) {
  unsigned mask = 0xffff;
#pragma unroll
  for (int gap = 16; gap; gap /= 2, mask ^= mask << gap) {
    unsigned other = __shfl_xor_sync(ALL_LANES, bits, gap);
    bits = LANE & gap ? bits & ~mask | other >> gap & mask : bits & mask | other << gap & ~mask;
  }
  return bits;
}

// The pairs of the block `left` of A with a group of B.
__device__ __forceinline__ Pairs pairsOf(const Listing& p, int left, int group, double threshold, int diagonal) {
  const NormTable& table = p.grades.table;
  int k = p.a.col[left];
  // The fuller the row is, the fewer places its record can have.
  int start = table.start[k], end = table.end[k];
  int low = max(start, end - (int)(p.groups - group)), high = min(end - 1, start + group);
  while (low < high) {
    int middle = (low + high) / 2;
    if (table.headings[middle].group < group) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  if (low > high) return {};
  Heading heading = table.headings[low];
  return heading.group == group ? PairFinder(p.grades, threshold, p.a.norm[left], diagonal).in<true>(table, low, heading) : Pairs{};
}

// Lists the pairs of the blocks of C from `head` on that lie in its group. For finding pairs a lane stands for a block
// of A, and for writing them for a column. A first sweep counts them.
__device__ void listGroup(const Listing& p, int row, int head) {
  __shared__ Pairs found[WARPS][32];
  Pairs* mine = found[threadIdx.x / 32];
  int group = p.c.col[head] / 32, candidate = head + LANE;
  unsigned inC = candidate < p.c.rowStart[row + 1] && p.c.col[candidate] / 32 == group ? 1u << p.c.col[candidate] % 32 : 0;
  for (int gap = 16; gap > 0; gap /= 2) inC |= __shfl_xor_sync(ALL_LANES, inC, gap);
  int first = p.a.rowStart[row], end = p.a.rowStart[row + 1], diagonal = p.grades.diagonal[row];
  double threshold = p.tolerance / sqrt((double)(end - first));
  if (first < end && p.a.col[first] < p.firstInner) first = lowerBound(p.a.col, first, end, p.firstInner);
  if (first < end && p.a.col[end - 1] >= p.endInner) end = lowerBound(p.a.col, first, end, p.endInner);
  unsigned below = (1u << LANE) - 1, count = 0, next = 0;
  for (int sweep = 0; sweep < 2; sweep++) {
    for (int left = first; left < end; left += 32) {
      Pairs pairs = left + LANE < end ? pairsOf(p, left + LANE, group, threshold, diagonal) : Pairs{};
      if (!__any_sync(ALL_LANES, pairs.all & inC)) continue;
      unsigned hits = transposeBits(pairs.all & inC);
      if (sweep == 0) {
        count += __popc(hits);
        continue;
      }
      mine[LANE] = pairs;
      __syncwarp();
      for (; hits; hits &= hits - 1) {
        int nth = __ffs(hits) - 1;
        Pairs of = mine[nth];
        p.pairs[next++] = {left + nth | (of.wide >> LANE & 1 ? WIDE_PAIR : 0), (unsigned)of.firstBlock + __popc(of.present & below)};
      }
      __syncwarp();
    }
    if (sweep == 0 && inC >> LANE & 1) {
      next = atomicAdd(p.listed, count);
      p.lists[head + __popc(inC & below)] = {next, count};
    }
  }
}

// One warp for each 8 blocks of C. It lists the groups that start among them.
extern "C" __global__ void __launch_bounds__(THREADS, 4) list_pairs(const __grid_constant__ Listing p) {
  i64 block = 8 * warpNumber() + LANE;
  bool inside = LANE < 8 && block < p.c.rowStart[p.c.endRow];
  int row = inside ? rowOf(p.c, block) : 0;
  bool starts = inside && (block == p.c.rowStart[row] || p.c.col[block - 1] / 32 != p.c.col[block] / 32);
  for (unsigned heads = __ballot_sync(ALL_LANES, starts); heads; heads &= heads - 1) {
    int nth = __ffs(heads) - 1;
    listGroup(p, __shfl_sync(ALL_LANES, row, nth), 8 * warpNumber() + nth);
  }
}

struct Multiply {
  Matrix a, b, c;
  const i64 *packedA, *packedB;
  const Pair* pairs;
  const List* lists;
  double alpha;
  i64 sumExponent;  // the norms of a narrow pair have exponents that add up to this at most
  i64 cols, stripCols, fresh;
  double* norms;  // those of C, in the last stage; else null
};

// One cell of one plane of an m x n block of C.
struct Target {
  int m, n, down, across, plane;
};

// Says whether the list has wide pairs.
__device__ __forceinline__ bool addNarrowPairs(const Multiply& p, List list, const Target& to, NarrowSums& sum) {
  bool anyWide = false;
  for (unsigned first = 0; first < list.count; first += 32) {
    bool listed = first + LANE < list.count;
    Pair pair = p.pairs[list.first + (listed ? first + LANE : first)];
    unsigned left = pair.a & ~WIDE_PAIR;
    i64 ownA = __ldg(p.packedA + left), ownB = __ldg(p.packedB + pair.b);
    int exponent = exponentOf(__ldg(p.a.norm + left)) + exponentOf(__ldg(p.b.norm + pair.b)) - (int)p.sumExponent;
    unsigned ownFactor = halvesOfPower(FACTOR_EXPONENT + min(exponent, 0));
    int ownDepth = ONE_CELL ? 1 : cellsOf(p.a.colSize[p.a.col[left]], K_TILES);
    anyWide |= __any_sync(ALL_LANES, pair.a & WIDE_PAIR);
    unsigned rest = __ballot_sync(ALL_LANES, listed && !(pair.a & WIDE_PAIR));
    for (; rest; rest &= rest - 1) {
      int nth = __ffs(rest) - 1, depth = ONE_CELL ? 1 : __shfl_sync(ALL_LANES, ownDepth, nth);
      i64 aStart = __shfl_sync(ALL_LANES, ownA, nth), bStart = __shfl_sync(ALL_LANES, ownB, nth);
      unsigned factor = __shfl_sync(ALL_LANES, ownFactor, nth);
      // The real plane of C gets Ar Br - Ai Bi, and the imaginary one Ar Bi + Ai Br.
      for (int term = 0; term < PLANES; term++) {
        int aFirst = (term * cellsOf(to.m, M_TILES) + to.down) * depth;
        int bFirst = ((to.plane ^ term) * cellsOf(to.n, N_TILES) + to.across) * depth;
        for (int along = 0; along < depth; along++) {
          Cell<M_TILES> a;
          Cell<N_TILES> b;
          a.load(aStart + (i64)(aFirst + along) * a.BYTES);
          b.load(bStart + (i64)(bFirst + along) * b.BYTES);
          addProduct(sum, a, b, term > to.plane ? factor ^ 0x80008000u : factor);
        }
      }
    }
  }
  return anyWide;
}

// For each tile of C, two numbers in each lane.
typedef double WideSums[M_TILES][N_TILES][2];

// A lane's elements for the tensor cores, from the rows `top` on and the columns `first` on of a block or its transpose.
template <int TILES>
__device__ __forceinline__ void loadStrip(double (&strip)[TILES], i64 address, bool transposed, int rows, int cols, int plane, int top,
                                          int first) {
  withElements(address, transposed, rows, cols, [&](auto at) {
#pragma unroll
    for (int t = 0; t < TILES; t++) strip[t] = at(plane, top + 8 * t + LANE / 4, first + LANE % 4);
  });
}

// Wide pairs come straight from the operands. The first loads ask for the rest of both blocks.
__device__ __forceinline__ void addWidePairs(const Multiply& p, List list, const Target& to, WideSums& sum) {
  for (unsigned first = 0; first < list.count; first += 32) {
    Pair pair = first + LANE < list.count ? p.pairs[list.first + first + LANE] : Pair{};
    bool wide = pair.a & WIDE_PAIR;
    unsigned left = pair.a & ~WIDE_PAIR;
    i64 ownA = wide ? p.a.address[left] : 0, ownB = wide ? p.b.address[pair.b] : 0;
    int ownDepth = wide && !K_SIZE ? p.a.colSize[p.a.col[left]] : 0;
    for (unsigned rest = __ballot_sync(ALL_LANES, wide); rest; rest &= rest - 1) {
      int nth = __ffs(rest) - 1, k = K_SIZE ? K_SIZE : __shfl_sync(ALL_LANES, ownDepth, nth);
      i64 a = __shfl_sync(ALL_LANES, ownA, nth), b = __shfl_sync(ALL_LANES, ownB, nth);
      if (128 * LANE < to.m * k * (a & NARROW ? 2 : sizeof(real))) asm volatile("prefetch.global.L1 [%0];" ::"l"(a + 128 * LANE));
      if (128 * LANE < to.n * k * (b & NARROW ? 2 : sizeof(real))) asm volatile("prefetch.global.L1 [%0];" ::"l"(b + 128 * LANE));
      for (int term = 0; term < PLANES; term++) {
#pragma unroll 1
        for (int inner = 0; inner < k; inner += 4) {
          double down[M_TILES], across[N_TILES];
          loadStrip(down, a, false, to.m, k, term, 8 * M_TILES * to.down, inner);
          loadStrip(across, b, true, to.n, k, to.plane ^ term, 8 * N_TILES * to.across, inner);
#pragma unroll
          for (int u = 0; u < N_TILES; u++) {
            double right = term > to.plane ? -across[u] : across[u];
#pragma unroll
            for (int t = 0; t + 1 < M_TILES; t += 2) mma16(sum[t][u], sum[t + 1][u], down[t], down[t + 1], right);
            if (M_TILES % 2) mma8(sum[M_TILES - 1][u], down[M_TILES - 1], right);
          }
        }
      }
    }
  }
}

// Returns this lane's share of the squares of the new values.
__device__ __forceinline__ double multiplyCell(const Multiply& p, List list, const Target& to, real* c) {
  NarrowSums narrow = {};
  bool anyWide = addNarrowPairs(p, list, to, narrow);
  int shift = p.sumExponent - (A_EXPONENT + B_EXPONENT + FACTOR_EXPONENT);
  double unit = powerOfTwo(shift / 2), further = powerOfTwo(shift - shift / 2), squares = 0;
  WideSums sum;
#pragma unroll
  for (int t = 0; t < M_TILES; t++) {
#pragma unroll
    for (int e = 0; e < 2 * N_TILES; e++) sum[t][e / 2][e % 2] = narrow[t / 2][e / 2][2 * (t % 2) + e % 2] * unit * further;
  }
  if (anyWide) addWidePairs(p, list, to, sum);
  c += to.plane * to.m * to.n;
#pragma unroll
  for (int t = 0; t < M_TILES; t++) {
    // C is streamed, to leave the cache to A and B. A row of tiles is read before any of it is written.
    int i = 8 * (M_TILES * to.down + t) + LANE / 4, at[2 * N_TILES];
    double old[2 * N_TILES];
#pragma unroll
    for (int e = 0; e < 2 * N_TILES; e++) {
      int j = 8 * (N_TILES * to.across + e / 2) + 2 * (LANE % 4) + e % 2;
      at[e] = i < to.m && j < to.n ? element(i, j, to.m, to.n) : -1;
      old[e] = p.fresh || at[e] < 0 ? 0 : __ldcs(c + at[e]);
    }
#pragma unroll
    for (int e = 0; e < 2 * N_TILES; e++) {
      if (at[e] < 0) continue;
      real value = fma(p.alpha, sum[t][e / 2][e % 2], old[e]);
      __stcs(c + at[e], value);
      squares += (double)value * value;
    }
  }
  return squares;
}

__device__ __forceinline__ void multiplyBlock(const Multiply& p, int m, int block) {
  List list = p.lists[block];
  if (!list.count && !p.fresh && !p.norms) return;
  int n = N_SIZE ? N_SIZE : p.c.colSize[p.c.col[block]];
  real* c = (real*)p.c.address[block];
  double squares = 0;
#pragma unroll 1
  for (int plane = 0; plane < PLANES; plane++) {
    for (int down = 0; down < cellsOf(m, M_TILES); down++) {
      for (int across = 0; across < cellsOf(n, N_TILES); across++) squares += multiplyCell(p, list, {m, n, down, across, plane}, c);
    }
  }
  if (!p.norms) return;
  __syncwarp();
  double norm = normFromSquares(squares, c, PLANES * m * n);
  if (LANE == 0) p.norms[block] = norm;
}

// One thread block for each block row of C and strip of its columns, rows running fastest, so that all running thread
// blocks read the same strip of B from the second-level cache. The warps share out the blocks.
extern "C" __global__ void __launch_bounds__(32 * TEAM, RESIDENT_BLOCKS) multiply(const __grid_constant__ Multiply p) {
  __shared__ int taken;
  unsigned rows = p.c.endRow - p.c.firstRow;
  int row = p.c.firstRow + blockIdx.x % rows, firstCol = blockIdx.x / rows * p.stripCols, endCol = firstCol + p.stripCols;
  int start = p.c.rowStart[row], end = p.c.rowStart[row + 1];
  if (start == end || p.c.col[start] >= endCol || p.c.col[end - 1] < firstCol) return;
  if (threadIdx.x == 0) taken = TEAM;
  __syncthreads();
  int first = lowerBound(p.c.col, max(start, end - (int)(p.cols - firstCol)), min(end, start + firstCol), firstCol);
  for (int block = first + threadIdx.x / 32; block < end && p.c.col[block] < endCol;) {
    multiplyBlock(p, M_SIZE ? M_SIZE : p.c.rowSize[row], block);
    block = first + __shfl_sync(ALL_LANES, LANE == 0 ? atomicAdd(&taken, 1) : 0, 0);
  }
}
