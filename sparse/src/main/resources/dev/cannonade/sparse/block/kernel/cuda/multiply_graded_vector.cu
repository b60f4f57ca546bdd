// y = a x for a real graded a and one vector. A narrow block is too small to pay for the addresses of tensor-core
// fragments, so a lane takes a whole stored row, four numbers to a load.
// Launch: a thread block of THREADS for each block row. Its warps share out the blocks, and all sums have a fixed order.
//
// Macros: a lane has the loads of STRIPS strips of 4 columns in flight.
#include "narrow_blocks.cuh"
#include "warps.cuh"

#define SPAN (4 * STRIPS)
#define AHEAD 2

struct GradedVectorProduct {
  Matrix a;
  const int *rowOffset, *colOffset;
  const double* x;
  double* y;
};

struct StoredBlock {
  i64 address;
  int rows, cols;

  // Gives `visit` each j under SPAN with element (i, first + j) in units of step(), or 0 outside the block.
  template <class Visit>
  __device__ __forceinline__ void forRow(int i, int first, Visit visit) const {
    if (!(address & NARROW)) {
#pragma unroll
      for (int j = 0; j < SPAN; j++) {
        int strip = first + (j & ~3);
        visit(j, first + j < cols ? __ldg((const double*)address + strip * rows + i * min(4, cols - strip) + j % 4) : 0);
      }
      return;
    }
    int2 quads[STRIPS];
#pragma unroll
    for (int s = 0; s < STRIPS; s++) {
      int strip = first + 4 * s, width = cols - strip;
      const unsigned short* at = (const unsigned short*)multiplesOf(address) + strip * rows + i * min(4, width);
      quads[s] = width >= 4 ? __ldg((const int2*)at) : int2{};
      if (width > 0 && width < 4) quads[s] = {(int)(__ldg(at) | (width > 1 ? (unsigned)__ldg(at + 1) << 16 : 0)), width > 2 ? __ldg(at + 2) : 0};
    }
#pragma unroll
    for (int s = 0; s < STRIPS; s++) {
      visit(4 * s, toDouble((short)quads[s].x));
      visit(4 * s + 1, toDouble(quads[s].x >> 16));
      visit(4 * s + 2, toDouble((short)quads[s].y));
      visit(4 * s + 3, toDouble(quads[s].y >> 16));
    }
  }

  __device__ __forceinline__ double step() const { return address & NARROW ? __ldg(&stepOf(address)) : 1; }
};

// Gives `body` the address, the depth and the part of x of each of this warp's blocks. A lane reads the index of one block,
// so that the warp waits once for 32 of them, and the values of a later block are on their way to the cache.
template <class Body>
__device__ __forceinline__ void forBlocks(const GradedVectorProduct& p, int row, Body body) {
  unsigned end = p.a.rowStart[row + 1];
  for (unsigned first = p.a.rowStart[row] + threadIdx.x / 32; first < end; first += THREADS) {
    unsigned mine = min(first + LANE * WARPS, end - 1);
    i64 address = p.a.address[mine];
    int col = p.a.col[mine], depth = p.a.colSize[col], offset = p.colOffset[col];
    int bytes = p.a.rowSize[row] * depth * (address & NARROW ? 2 : 8);
    for (int nth = 0; nth < 32 && first + nth * WARPS < end; nth++) {
      i64 line = __shfl_sync(ALL_LANES, address, min(nth + AHEAD, 31)) + 128 * LANE;
      if (128 * LANE < __shfl_sync(ALL_LANES, bytes, min(nth + AHEAD, 31))) asm volatile("prefetch.global.L2 [%0];" ::"l"(line));
      body(__shfl_sync(ALL_LANES, address, nth), __shfl_sync(ALL_LANES, depth, nth), p.x + __shfl_sync(ALL_LANES, offset, nth));
    }
  }
}

// Lane n of every warp has a term of y[n].
__device__ __forceinline__ void writeSums(double term, int count, double* y) {
  __shared__ double terms[WARPS][32];
  terms[threadIdx.x / 32][LANE] = term;
  __syncthreads();
  if ((int)threadIdx.x < count) {
    for (int warp = 1; warp < WARPS; warp++) term += terms[warp][LANE];
    y[LANE] = term;
  }
  __syncthreads();
}

extern "C" __global__ void __launch_bounds__(THREADS, 4) graded_times(const __grid_constant__ GradedVectorProduct p) {
  int row = blockIdx.x, height = p.a.rowSize[row];
  for (int top = 0; top < height; top += 32) {
    double sum = 0;
    forBlocks(p, row, [&](i64 address, int depth, const double* x) {
      StoredBlock block{address, height, depth};
      double step = block.step(), parts[2] = {};
      for (int first = 0; first < depth; first += SPAN) {
        block.forRow(min(top + LANE, height - 1), first, [&](int j, double value) {
          if (first + j < depth) parts[j % 2] += value * __ldg(x + first + j);
        });
      }
      sum += step * (parts[0] + parts[1]);
    });
    writeSums(sum, min(32, height - top), p.y + p.rowOffset[row] + top);
  }
}

// The last rows come first, since they are the longest of a matrix that is stored by halves.
extern "C" __global__ void __launch_bounds__(THREADS, 2) transposed_graded_times(const __grid_constant__ GradedVectorProduct p) {
  int row = gridDim.x - 1 - blockIdx.x, height = p.a.rowSize[row];
  for (int top = 0; top < height; top += SPAN) {
    double sums[SPAN] = {}, own = 0;
    forBlocks(p, row, [&](i64 address, int depth, const double* x) {
      StoredBlock block{address, depth, height};
      for (int k = LANE; k < depth; k += 32) {
        double factor = block.step() * __ldg(x + k);
        block.forRow(k, top, [&](int j, double value) { sums[j] += value * factor; });
      }
    });
#pragma unroll
    for (int j = 0; j < SPAN; j++) {
      double sum = __shfl_sync(ALL_LANES, acrossWarp(sums[j], Sum()), 0);
      if (LANE == j) own = sum;
    }
    writeSums(own, min(SPAN, height - top), p.y + p.rowOffset[row] + top);
  }
}
