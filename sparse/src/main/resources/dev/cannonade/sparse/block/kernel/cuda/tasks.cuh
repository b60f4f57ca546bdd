// The tasks of multiply_shared.cu: how a thread block finds its next one, and hands it to all its warps.
//
// A task is one block row of C within a group of GROUP block columns. They are numbered with rows running fastest, and
// taken in that order from a counter, so that all running thread blocks read the same group of B from the second-level
// cache. Fixed shares drift apart, and spread over more groups than it holds.
#pragma once
#include "bulk_copy.cuh"

#define PARTS (ROW_PARTS * COL_PARTS * PLANES)
#define GROUP (WORKERS * SLOTS / PARTS)
#define TASKS 4

struct Multiply {
  Matrix a, b, c;
  double alpha;
  double tolerance;  // 0 for no filter
  i64 firstInner, endInner, fresh, cols;
  i64 tasksPerTicket;     // up to 32
  i64 ticketsPerBlock;    // a thread block then leaves, which lets in the kernels of a transport
  const int* groupStart;  // what find_groups wrote
  unsigned* taken;        // the counter, from 0
};

// A height of 0 says that there are no more.
struct Task {
  real* c[GROUP];  // null where C has no block
  unsigned char width[GROUP];
  int height;
  Barrier opened, closed;
};

__shared__ Task tasks[TASKS];

__device__ __forceinline__ void initTasks() {
  if (threadIdx.x < TASKS) {
    tasks[threadIdx.x].opened.init(1);
    tasks[threadIdx.x].closed.init(WORKERS + 1);
  }
}

// For the workers and the copier.
template <class Body>
__device__ __forceinline__ void forEachTask(Body body) {
  for (unsigned nth = 0;; nth++) {
    Task& task = tasks[nth % TASKS];
    task.opened.await(nth / TASKS);
    if (task.height == 0) return;
    body(task);
    task.closed.arriveAsWarp();
  }
}

// Where a task is in the indices.
struct Bounds {
  int group, firstOfC, endOfC, firstOfA, endOfA, height;
  double threshold;

  __device__ __forceinline__ Bounds ofLane(int lane) const {
    auto get = [&](auto value) { return __shfl_sync(ALL_LANES, value, lane); };
    return {get(group), get(firstOfC), get(endOfC), get(firstOfA), get(endOfA), get(height), get(threshold)};
  }
};

// A lowerBound in one row of a matrix with `cols` columns, which takes fewer steps the fuller the row is.
struct Search {
  const int* sorted;
  int value, low, high;

  __device__ __forceinline__ Search(const Matrix& m, int row, int col, int cols) : sorted(m.col), value(col) {
    int start = __ldg(m.rowStart + row), end = __ldg(m.rowStart + row + 1);
    low = max(start, end - (cols - col));
    high = start + min(end - start, col);
  }
};

// The searches wait for memory together. Their first two steps try the ends, which settles a column that lies outside
// a band or a triangle.
template <int N>
__device__ __forceinline__ void runTogether(Search (&searches)[N]) {
  for (int step = 0, open = 1; open; step++) {
    int tried[N], found[N];
#pragma unroll
    for (int n = 0; n < N; n++) {
      Search& s = searches[n];
      tried[n] = step == 0 ? s.low : step == 1 ? s.high - 1 : s.low + (s.high - s.low) / 2;
      found[n] = s.low < s.high ? __ldg(s.sorted + tried[n]) : 0;
    }
    open = 0;
#pragma unroll
    for (int n = 0; n < N; n++) {
      Search& s = searches[n];
      if (s.low >= s.high) continue;
      if (found[n] < s.value) {
        s.low = tried[n] + 1;
      } else {
        s.high = tried[n];
      }
      open |= s.low < s.high;
    }
  }
}

__device__ __forceinline__ Bounds boundsOf(const Multiply& p, unsigned task) {
  unsigned rows = p.c.endRow - p.c.firstRow;
  int row = p.c.firstRow + task % rows, group = task / rows, cols = p.cols, inner = p.b.endRow;
  Search ends[] = {{p.c, row, group * GROUP, cols},
                   {p.c, row, min(group * GROUP + GROUP, cols), cols},
                   {p.a, row, (int)p.firstInner, inner},
                   {p.a, row, (int)p.endInner, inner}};
  int height = __ldg(p.c.rowSize + row);
  double threshold = p.tolerance > 0 ? p.tolerance / (__ldg(p.a.rowStart + row + 1) - __ldg(p.a.rowStart + row)) : 0;
  runTogether(ends);
  return {group, ends[0].low, ends[1].low, ends[2].low, ends[3].low, height, threshold};
}

// For the one warp that takes the tasks.
struct TaskTaker {
  unsigned opened = 0;

  __device__ __forceinline__ Task& nextFree() {
    Task& task = tasks[opened % TASKS];
    task.closed.await(opened++ / TASKS - 1);
    return task;
  }

  __device__ __forceinline__ const Task& open(const Multiply& p, const Bounds& bounds) {
    constexpr int EACH = (GROUP + 31) / 32;
    int lane = threadIdx.x % 32, firstCol = bounds.group * GROUP, column[EACH], width[EACH];
    i64 address[EACH];
#pragma unroll
    for (int n = 0; n < EACH; n++) {
      int block = min(bounds.firstOfC + 32 * n + lane, bounds.endOfC - 1);
      column[n] = __ldg(p.c.col + block) - firstCol;
      address[n] = __ldg(p.c.address + block);
      width[n] = __ldg(p.c.colSize + min(firstCol + 32 * n + lane, (int)p.cols - 1));
    }
    Task& task = nextFree();
#pragma unroll
    for (int n = 0; n < EACH; n++) {
      if (32 * n + lane < GROUP) task.c[32 * n + lane] = nullptr, task.width[32 * n + lane] = width[n];
    }
    __syncwarp();
#pragma unroll
    for (int n = 0; n < EACH; n++) task.c[column[n]] = (real*)address[n];
    task.height = bounds.height;
    task.opened.arriveAsWarp();
    return task;
  }

  // Opens each task that has work, and calls `body` with it and its Bounds.
  template <class Body>
  __device__ __forceinline__ void run(const Multiply& p, Body body) {
    int lane = threadIdx.x % 32;
    unsigned all = (p.c.endRow - p.c.firstRow) * ((p.cols + GROUP - 1) / GROUP);
    for (int ticket = 0; ticket < p.ticketsPerBlock; ticket++) {
      unsigned first = __shfl_sync(ALL_LANES, lane == 0 ? atomicAdd(p.taken, (unsigned)p.tasksPerTicket) : 0, 0);
      if (first >= all) break;
      Bounds mine{};
      if (lane < p.tasksPerTicket && first + lane < all) mine = boundsOf(p, first + lane);
      bool work = mine.firstOfC < mine.endOfC && (p.fresh || mine.firstOfA < mine.endOfA);
      for (unsigned rest = __ballot_sync(ALL_LANES, work); rest; rest &= rest - 1) {
        Bounds bounds = mine.ofLane(__ffs(rest) - 1);
        body(open(p, bounds), bounds);
      }
    }
    Task& none = nextFree();
    none.height = 0;
    none.opened.arriveAsWarp();
  }
};
