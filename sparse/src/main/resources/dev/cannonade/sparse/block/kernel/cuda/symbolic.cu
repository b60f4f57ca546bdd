// The symbolic step: which blocks each row of a result has.
// Launch: any number of thread blocks of THREADS threads. Each takes whole rows.
//
// A row's columns are marked in a bitmap in shared memory. A second bitmap marks the words in use, one summary word
// for each thread, so that reading and clearing cost what the row holds and not what it could hold. A thread owns up to
// 32 words, and fewer in a narrow matrix, so that all threads have columns.
#include "blocks.cuh"

#define WARPS (THREADS / 32)
#define WORDS (32 * THREADS)
#define WINDOW (32 * WORDS)  // columns at a time

struct Pattern {
  Matrix a, b, seed1, seed2, c, within;
  const int *firstCol, *endCol;  // the mask of each row; null for none
  i64 elementBytes;
  double tolerance;  // of the product; 0 for no filter
  double floor;      // of the seeds
  const int* rowSize;
  const int* colSize;
  i64 cols, firstRow, endRow;
  i64* perRow;  // count_rows writes blocks, values and flops; place_rows reads the row's address
};

__shared__ unsigned bitmap[WORDS];
__shared__ unsigned summary[THREADS];

// The columns of one row that are looked at in one go.
struct Range {
  int row, window, first, end;
  int shift;  // a thread owns 2^shift words
};

// Marks a column if it is in the range and the mask allows it, and says whether it did.
__device__ __forceinline__ bool mark(const Pattern& p, const Range& range, int col) {
  if (col < range.first || col >= range.end || (p.within.rowStart && !findBlock(p.within, range.row, col))) return false;
  int word = (col - range.window) / 32;
  unsigned bit = 1u << col % 32;
  if (!(((volatile unsigned*)bitmap)[word] & bit) && atomicOr(bitmap + word, bit) == 0) {
    atomicOr(summary + (word >> range.shift), 1u << (word & ((1 << range.shift) - 1)));
  }
  return true;
}

__device__ void markSeed(const Pattern& p, const Matrix& seed, const Range& range) {
  int row = range.row;
  if (!seed.rowStart) return;
  for (int block = seed.rowStart[row] + threadIdx.x; block < seed.rowStart[row + 1]; block += THREADS) {
    if (!(p.floor > 0 && seed.norm[block] < p.floor)) mark(p, range, seed.col[block]);
  }
}

// Returns this thread's share of the sum of k n over the row's block products.
template <bool COUNT>
__device__ i64 markProducts(const Pattern& p, const Range& range) {
  int row = range.row;
  if (!p.a.rowStart) return 0;
  int first = p.a.rowStart[row], end = p.a.rowStart[row + 1];
  double threshold = p.tolerance / (end - first);
  i64 inner = 0;
  for (int left = first + threadIdx.x / 32; left < end; left += WARPS) {
    int k = p.a.col[left];
    double norm = threshold > 0 ? p.a.norm[left] : 0;
    int width = 0;
    int stop = p.b.rowStart[k + 1];
#pragma unroll 2
    for (int right = p.b.rowStart[k] + threadIdx.x % 32; right < stop; right += 32) {
      int col = __ldg(p.b.col + right);
      if (threshold > 0 && norm * __ldg(p.b.norm + right) < threshold) continue;
      if (mark(p, range, col) && COUNT) width += __ldg(p.colSize + col);
    }
    inner += (i64)width * p.b.rowSize[k];
  }
  return inner;
}

// Visits this thread's columns in order, and with CLEAR unmarks them.
template <bool CLEAR, class Visit>
__device__ void forEachMarked(const Range& range, Visit visit) {
  for (unsigned words = summary[threadIdx.x]; words; words &= words - 1) {
    int word = (threadIdx.x << range.shift) + __ffs(words) - 1;
    for (unsigned bits = bitmap[word]; bits; bits &= bits - 1) visit(range.window + 32 * word + __ffs(bits) - 1);
    if (CLEAR) bitmap[word] = 0;
  }
  if (CLEAR) summary[threadIdx.x] = 0;
}

// Returns the sum over the threads before this one, and sets `total` to the sum over all.
__device__ i64 sumBefore(i64 value, i64& total) {
  __shared__ i64 byWarp[WARPS];
  i64 running = value;
  for (int gap = 1; gap < 32; gap *= 2) {
    i64 other = __shfl_up_sync(ALL_LANES, running, gap);
    if (threadIdx.x % 32 >= gap) running += other;
  }
  __syncthreads();
  if (threadIdx.x % 32 == 31) byWarp[threadIdx.x / 32] = running;
  __syncthreads();
  total = 0;
  for (int warp = 0; warp < WARPS; warp++) {
    if (warp == threadIdx.x / 32) running += total;
    total += byWarp[warp];
  }
  return running - value;
}

// A tally holds a number of blocks in its high half, and the sum of their widths in its low half.
#define ONE_BLOCK (1LL << 32)

template <bool COUNT>
__device__ void walkRows(const Pattern& p) {
  for (int word = threadIdx.x; word < WORDS; word += THREADS) bitmap[word] = 0;
  summary[threadIdx.x] = 0;
  int shift = 0;
  while (shift < 5 && 32 * THREADS << shift < p.cols) shift++;
  for (i64 row = p.firstRow + blockIdx.x; row < p.endRow; row += gridDim.x) {
    i64 height = p.rowSize[row];
    i64 rowTally = 0, inner = 0;
    for (i64 window = 0; window < p.cols; window += WINDOW) {
      __syncthreads();
      Range range{(int)row, (int)window, (int)window, (int)window + WINDOW, shift};
      if (p.firstCol) range.first = max(range.first, p.firstCol[row]), range.end = min(range.end, p.endCol[row]);
      markSeed(p, p.seed1, range);
      markSeed(p, p.seed2, range);
      inner += markProducts<COUNT>(p, range);
      __syncthreads();
      i64 tally = 0, windowTally;
      forEachMarked<COUNT>(range, [&](int col) { tally += ONE_BLOCK + __ldg(p.colSize + col); });
      tally = rowTally + sumBefore(tally, windowTally);
      rowTally += windowTally;
      if (!COUNT) {
        int block = p.c.rowStart[row] + (int)(tally >> 32);
        i64 address = p.perRow[row - p.firstRow] + p.elementBytes * height * (unsigned)tally;
        forEachMarked<true>(range, [&](int col) {
          p.c.col[block] = col;
          p.c.address[block++] = address;
          address += p.elementBytes * height * __ldg(p.colSize + col);
        });
      }
    }
    if (COUNT) {
      i64 rowInner;
      sumBefore(inner, rowInner);
      if (threadIdx.x == 0) {
        i64* counts = p.perRow + 3 * (row - p.firstRow);
        counts[0] = rowTally >> 32;
        counts[1] = height * (unsigned)rowTally;
        counts[2] = 2 * height * rowInner;
      }
    }
  }
}

extern "C" __global__ void __launch_bounds__(THREADS) count_rows(const __grid_constant__ Pattern p) { walkRows<true>(p); }

extern "C" __global__ void __launch_bounds__(THREADS) place_rows(const __grid_constant__ Pattern p) { walkRows<false>(p); }
