// Y = alpha A X + beta Y for sparse rows A and row-major X and Y. Compile with -DT=double or -DT=float.
//
// A group of 2^laneBits threads keeps a slice of one row of Y in registers: each thread has PER packs of PACK numbers.
// Entries come in quads, so that one load brings four sources; a source of -1 pads the last quad of a row.
// Launch: THREADS threads a block. A block takes `turns` rows for each group, all neighbours, so that they find each
// other's rows of X in its cache. All blocks of one slice come before those of the next.
typedef long long i64;

template <int PACK> struct alignas(sizeof(T) * PACK) Pack {
  T at[PACK];
};

struct Row {
  int firstQuad, target;
};

struct Product {
  const Row* rows;
  const int4* sources;
  const Pack<4>* values;
  const T* x;
  T* y;
  i64 xPitch, yPitch, rowCount, width, laneBits, turns, blocksPerSlice;
  double alpha, beta;
};

// Y and A are used once, so they are the first to leave the cache.
template <int PACK> void storeOnce(T* to, const Pack<PACK>& pack) {
  if constexpr (PACK == 1) __stcs(to, pack.at[0]);
  else __stcs((int4*)to, *(const int4*)&pack);
}

Pack<4> loadOnce(const Pack<4>* from) {
  Pack<4> quad;
#pragma unroll
  for (int part = 0; part < sizeof(quad) / sizeof(int4); part++) ((int4*)&quad)[part] = __ldcs((const int4*)from + part);
  return quad;
}

template <int PACK> Pack<PACK> loadShared(const T* from) {
  Pack<PACK> pack;
  if constexpr (PACK == 1) pack.at[0] = __ldg(from);
  else *(int4*)&pack = __ldg((const int4*)from);
  return pack;
}

template <int PACK, int PER> void multiply(const Product& p) {
  int laneBits = p.laneBits, groups = THREADS >> laneBits, step = PACK << laneBits;
  unsigned blocksPerSlice = p.blocksPerSlice;
  int col = blockIdx.x / blocksPerSlice * PER * step + (threadIdx.x & ((1 << laneBits) - 1)) * PACK;
  int room = (int)p.width - col;
  if (room <= 0) return;
  const T* x = p.x + col;
  unsigned row = blockIdx.x % blocksPerSlice * (unsigned)p.turns * groups + (threadIdx.x >> laneBits);
  for (int turn = p.turns; turn > 0 && row < p.rowCount; turn--, row += groups) {
    Row mine = p.rows[row];
    int end = p.rows[row + 1].firstQuad;
    Pack<PACK> sums[PER] = {};
    int4 next = __ldcs(p.sources + mine.firstQuad);
    for (int quad = mine.firstQuad; quad < end; quad++) {
      int sources[4] = {next.x, next.y, next.z, next.w};
      Pack<PACK> loaded[4][PER] = {};
#pragma unroll
      for (int e = 0; e < 4; e++)
#pragma unroll
        for (int k = 0; k < PER; k++)
          if (sources[e] >= 0 && k * step < room) loaded[e][k] = loadShared<PACK>(x + (i64)sources[e] * (int)p.xPitch + k * step);
      Pack<4> values = loadOnce(p.values + quad);
      next = __ldcs(p.sources + quad + 1);
#pragma unroll
      for (int e = 0; e < 4; e++)
#pragma unroll
        for (int k = 0; k < PER; k++)
#pragma unroll
          for (int i = 0; i < PACK; i++) sums[k].at[i] += values.at[e] * loaded[e][k].at[i];
    }
    T* y = p.y + mine.target * p.yPitch + col;
#pragma unroll
    for (int k = 0; k < PER; k++) {
      if (k * step >= room) break;
      Pack<PACK> old = {};
      if (p.beta != 0) old = *(const Pack<PACK>*)(y + k * step);
#pragma unroll
      for (int i = 0; i < PACK; i++) sums[k].at[i] = (T)p.alpha * sums[k].at[i] + (T)p.beta * old.at[i];
      storeOnce(y + k * step, sums[k]);
    }
  }
}

#define KERNEL(name, PACK, PER) \
  extern "C" __global__ void __launch_bounds__(THREADS) name(const __grid_constant__ Product p) { multiply<PACK, PER>(p); }

KERNEL(single_1, 1, 1)
KERNEL(single_2, 1, 2)
KERNEL(single_4, 1, 4)
KERNEL(packed_1, 16 / sizeof(T), 1)
KERNEL(packed_2, 16 / sizeof(T), 2)
KERNEL(packed_4, 16 / sizeof(T), 4)
