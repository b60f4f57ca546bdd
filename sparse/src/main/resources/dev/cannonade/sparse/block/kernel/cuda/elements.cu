// Kernels that touch each value once. Launch: THREADS threads a thread block, and either one warp for each matrix
// block or one thread block for each block row, as each says. Every sum has a fixed order.
#include "blocks.cuh"

#define WARPS (THREADS / 32)
#define LANE (threadIdx.x % 32)

struct Sum {
  __device__ double operator()(double x, double y) const { return x + y; }
};

// Unlike fmax, it keeps a NaN.
struct Largest {
  __device__ double operator()(double x, double y) const { return x > y || x != x ? x : y; }
};

template <class Op>
__device__ double acrossWarp(double value, Op op) {
  for (int gap = 16; gap > 0; gap /= 2) value = op(value, __shfl_down_sync(ALL_LANES, value, gap));
  return value;
}

// Valid in thread 0.
template <class Op>
__device__ double acrossThreadBlock(double value, Op op) {
  __shared__ double byWarp[WARPS];
  value = acrossWarp(value, op);
  if (LANE == 0) byWarp[threadIdx.x / 32] = value;
  __syncthreads();
  for (int warp = 1; warp < WARPS; warp++) value = op(value, byWarp[warp]);
  return value;
}

__device__ i64 warpNumber() { return (i64)blockIdx.x * WARPS + threadIdx.x / 32; }

__device__ int rowOf(const Matrix& m, int block) {
  return lowerBound(m.rowStart, m.firstRow, m.endRow + 1, block + 1) - 1;
}

__device__ int lengthOf(const Matrix& m, int row, int block) { return m.rowSize[row] * m.colSize[m.col[block]]; }

struct Combine {
  Matrix c, x, y;
  double alpha, beta;
};

// c = alpha x + beta y. One warp for each block of c.
extern "C" __global__ void combine(Combine p) {
  i64 block = warpNumber();
  if (block >= p.c.rowStart[p.c.endRow]) return;
  int row = rowOf(p.c, block);
  int length = lengthOf(p.c, row, block);
  double* c = (double*)p.c.address[block];
  const double* x = p.alpha == 0 ? nullptr : findBlock(p.x, row, p.c.col[block]);
  const double* y = p.beta == 0 ? nullptr : findBlock(p.y, row, p.c.col[block]);
  if (x == c && p.alpha == 1 && !y) return;
  // c may be x or y, so the loads of four steps are spelled out ahead of their stores.
  for (int first = LANE; first < length; first += 4 * 32) {
    double values[4];
#pragma unroll
    for (int step = 0; step < 4; step++) {
      int i = first + 32 * step;
      values[step] = x && i < length ? p.alpha * x[i] : 0;
      if (y && i < length) values[step] += p.beta * y[i];
    }
#pragma unroll
    for (int step = 0; step < 4; step++) {
      if (first + 32 * step < length) c[first + 32 * step] = values[step];
    }
  }
}

struct Norms {
  Matrix x;
  double* norms;
};

// The Frobenius norm of each block. One warp for each.
extern "C" __global__ void block_norms(Norms p) {
  i64 block = warpNumber();
  if (block >= p.x.rowStart[p.x.endRow]) return;
  int length = lengthOf(p.x, rowOf(p.x, block), block);
  const double* x = (const double*)p.x.address[block];
  double sum = 0;
#pragma unroll 4
  for (int i = LANE; i < length; i += 32) sum += x[i] * x[i];
  sum = acrossWarp(sum, Sum());
  if (LANE == 0) p.norms[block] = sqrt(sum);
}

struct ByBlockRow {
  Matrix x, y;
  double* out;
};

// One thread block for each block row.
extern "C" __global__ void row_dots(ByBlockRow p) {
  int row = blockIdx.x;
  double sum = 0;
  for (int block = p.x.rowStart[row] + threadIdx.x / 32; block < p.x.rowStart[row + 1]; block += WARPS) {
    const double* x = (const double*)p.x.address[block];
    const double* y = p.x.col == p.y.col ? x : findBlock(p.y, row, p.x.col[block]);
    int length = y ? lengthOf(p.x, row, block) : 0;
#pragma unroll 4
    for (int i = LANE; i < length; i += 32) sum += x[i] * y[i];
  }
  sum = acrossThreadBlock(sum, Sum());
  if (threadIdx.x == 0) p.out[row] = sum;
}

// One thread block for each block row.
extern "C" __global__ void row_maxima(ByBlockRow p) {
  int row = blockIdx.x;
  double largest = 0;
  for (int block = p.x.rowStart[row] + threadIdx.x / 32; block < p.x.rowStart[row + 1]; block += WARPS) {
    const double* x = (const double*)p.x.address[block];
    int length = lengthOf(p.x, row, block);
    for (int i = LANE; i < length; i += 32) largest = Largest()(largest, fabs(x[i]));
  }
  largest = acrossThreadBlock(largest, Largest());
  if (threadIdx.x == 0) p.out[row] = largest;
}

struct ByElementRow {
  Matrix x;
  const int* rowOffset;
  const int* diagonalColumn;
  double* out;
};

// One thread block for each block row, and in it one warp for each element row.
extern "C" __global__ void absolute_row_sums(ByElementRow p) {
  int row = blockIdx.x;
  int rows = p.x.rowSize[row];
  for (int i = threadIdx.x / 32; i < rows; i += WARPS) {
    double sum = 0;
    for (int block = p.x.rowStart[row] + LANE; block < p.x.rowStart[row + 1]; block += 32) {
      const double* x = (const double*)p.x.address[block];
      int cols = p.x.colSize[p.x.col[block]];
      for (int j = 0; j < cols; j++) sum += fabs(x[element(i, j, rows, cols)]);
    }
    sum = acrossWarp(sum, Sum());
    if (LANE == 0) p.out[p.rowOffset[row] + i] = sum;
  }
}

// One thread block for each block row.
extern "C" __global__ void diagonal(ByElementRow p) {
  int row = blockIdx.x;
  int size = p.x.rowSize[row];
  const double* x = findBlock(p.x, row, p.diagonalColumn[row]);
  for (int i = threadIdx.x; i < size; i += THREADS) p.out[p.rowOffset[row] + i] = x ? x[element(i, i, size, size)] : 0;
}

struct Move {
  const double* from;
  double* to;
  int cols, rows;
};

struct MoveList {
  const Move* moves;
  i64 count;
};

// One warp for each move. `copy` gets the source's element number, row and column, as in column-major order.
template <class Copy>
__device__ void moveBlocks(MoveList p, Copy copy) {
  if (warpNumber() >= p.count) return;
  Move m = p.moves[warpNumber()];
  for (int i = LANE; i < m.rows * m.cols; i += 32) copy(m, i, i % m.rows, i / m.rows);
}

extern "C" __global__ void copy_blocks(MoveList p) {
  moveBlocks(p, [](const Move& m, int i, int, int) { m.to[i] = __ldg(m.from + i); });
}

extern "C" __global__ void transpose_blocks(MoveList p) {
  moveBlocks(p, [](const Move& m, int, int row, int col) {
    m.to[element(col, row, m.cols, m.rows)] = __ldg(m.from + element(row, col, m.rows, m.cols));
  });
}

extern "C" __global__ void import_blocks(MoveList p) {
  moveBlocks(p, [](const Move& m, int i, int row, int col) { m.to[element(row, col, m.rows, m.cols)] = __ldg(m.from + i); });
}

extern "C" __global__ void export_blocks(MoveList p) {
  moveBlocks(p, [](const Move& m, int i, int row, int col) { m.to[i] = __ldg(m.from + element(row, col, m.rows, m.cols)); });
}
