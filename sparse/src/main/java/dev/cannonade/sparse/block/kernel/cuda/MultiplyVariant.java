package dev.cannonade.sparse.block.kernel.cuda;

import dev.cannonade.core.settings.Settings;
import dev.cannonade.sparse.block.kernel.Product;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;

/// A compilation of `multiply.cu`. All variants give the same bits.
///
/// One general variant serves every block size. A product that is worth a compilation gets its own, in which the
/// two commonest sizes of each dimension are constants, and tile shapes that do not occur take no registers.
///
/// @param widestParts the most tiles that a block of C has across
record MultiplyVariant(List<String> macros, int threads, int widestParts) {
    /// A warp's tile has up to this many tensor-core tiles of 8 x 8 each way.
    private static final int MAX_TILES = 4;

    private static final int MAX_FIXED_SIZE = 8 * MAX_TILES;
    private static final int MAX_FIXED_INNER = 64;
    private static final int ALL_TILE_COUNTS = 0b11110;
    private static final double SPECIALISE_FLOPS = 1e9;

    static MultiplyVariant choose(Product product, long flops) {
        int[] cols = product.b().shape().colSizes();
        int widestParts = parts(IntStream.of(cols).max().orElse(1));
        List<String> macros =
                new ArrayList<>(CudaBlockKernels.macros(product.a().shape().type()));
        if (Settings.get("tensor-cores").filter("false"::equalsIgnoreCase).isPresent()) {
            macros.add("NO_TENSOR_CORES");
        }
        int sums = MAX_TILES * MAX_TILES;
        if (flops < Settings.get("specialise-flops", Double::parseDouble).orElse(SPECIALISE_FLOPS)) {
            macros.addAll(List.of("M_TILES=" + ALL_TILE_COUNTS, "N_TILES=" + ALL_TILE_COUNTS, "K_OTHERS=1"));
        } else {
            sums = specialise("M", product.a().shape().rowSizes(), macros) * specialise("N", cols, macros);
            boolean allFixed = fix("K", product.b().shape().rowSizes(), MAX_FIXED_INNER, macros)
                    .isEmpty();
            macros.add("K_OTHERS=" + (allFixed ? 0 : 1));
        }
        // Small tiles need few registers, and many warps to hide the latency of their loads. Large ones need 168
        // registers to have all loads of a product in flight.
        int warps = sums <= 4 ? 16 : 12;
        macros.addAll(List.of("WARPS=" + warps, "RESIDENT_BLOCKS=" + (sums <= 1 ? 3 : sums <= 4 ? 2 : 1)));
        return new MultiplyVariant(macros, 32 * warps, widestParts);
    }

    private static int parts(int size) {
        return Math.ceilDiv(size, MAX_FIXED_SIZE);
    }

    /// Defines the macros of a dimension of C, and returns its largest tile count.
    private static int specialise(String name, int[] sizes, List<String> macros) {
        Map<Integer, Long> others = fix(name, sizes, MAX_FIXED_SIZE, macros);
        int tileCounts = 0;
        for (int size : others.keySet()) {
            int tiles = Math.ceilDiv(size, 8);
            tileCounts |= (1 << (tiles / parts(size))) | (1 << Math.ceilDiv(tiles, parts(size)));
        }
        macros.add(name + "_TILES=" + tileCounts);
        return Math.min(MAX_TILES, Math.ceilDiv(IntStream.of(sizes).max().orElse(1), 8));
    }

    /// Defines the two sizes that cover most of a dimension, if each covers a tenth. Returns the other sizes.
    private static Map<Integer, Long> fix(String name, int[] sizes, int limit, List<String> macros) {
        Map<Integer, Long> coverage = new TreeMap<>();
        for (int first = 0, end; first < sizes.length; first = end) {
            end = first + 1;
            while (end < sizes.length && sizes[end] == sizes[first]) {
                end++;
            }
            coverage.merge(sizes[first], (long) sizes[first] * (end - first), Long::sum);
        }
        long total = coverage.values().stream().mapToLong(Long::longValue).sum();
        List<Integer> fixed = coverage.entrySet().stream()
                .filter(size -> size.getKey() <= limit && 10 * size.getValue() >= total)
                .sorted(Map.Entry.<Integer, Long>comparingByValue().reversed())
                .limit(2)
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
        IntStream.range(0, fixed.size()).forEach(nth -> macros.add(name + (nth + 1) + "=" + fixed.get(nth)));
        fixed.forEach(coverage::remove);
        return coverage;
    }
}
