package dev.cannonade.sparse.block.multiply;

import dev.cannonade.comm.Reduction;
import dev.cannonade.comm.channel.Channel;
import dev.cannonade.comm.collective.Operation;
import dev.cannonade.comm.context.RankContext;
import dev.cannonade.sparse.block.kernel.BlockKernels;
import dev.cannonade.sparse.block.kernel.BlockPattern;
import dev.cannonade.sparse.block.kernel.Elementwise;
import dev.cannonade.sparse.block.kernel.Grading;
import dev.cannonade.sparse.block.kernel.LocalAlgebra;
import dev.cannonade.sparse.block.kernel.LocalProduct;
import dev.cannonade.sparse.block.kernel.Mask;
import dev.cannonade.sparse.block.kernel.Multiplier;
import dev.cannonade.sparse.block.kernel.PairGrades;
import dev.cannonade.sparse.block.kernel.RowCounts;
import dev.cannonade.sparse.block.storage.BlockLayout;
import dev.cannonade.sparse.block.storage.Blocks;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/// The arithmetic of `C = alpha A B + beta C` on [Panels], in batches of rows. C stays where it is.
///
/// It makes three all-reduces, which carry the verdicts on all local work: for the stages, and at the start and the
/// end. Where there are several batches, each takes three.
final class BatchedProduct {
    /// A batch takes this share of the free memory at most. Its filtered copy may be as large again.
    private static final double BATCH_SHARE = 0.4;

    /// A graded batch is several times as large as what is kept of it. This much keeps any device busy.
    private static final long GRADED_BATCH_BYTES = 3L << 29;

    /// Larger block products are always wide, so that the scale of the narrow ones is a finite double.
    private static final double LARGEST_NARROW = 1e300;

    /// The address, column and norm of a block, in the batch and in its filtered copy.
    private static final int INDEX_BYTES = 32;

    private final RankContext context;
    private final Operation operation;
    private final BlockLayout layout;
    private final ProductSpec spec;
    private final LocalAlgebra algebra;
    private final BlockKernels kernels;
    private long flops;

    /// Prepares a product whose result has `layout`.
    BatchedProduct(RankContext context, Operation operation, BlockLayout layout, ProductSpec spec) {
        this.context = context;
        this.operation = operation;
        this.layout = layout;
        this.spec = spec;
        algebra = LocalAlgebra.on(context.hardware());
        kernels = algebra.kernels();
    }

    /// Returns the new blocks of C, in the operation's scope. It changes neither the operands nor `old`, and
    /// leaves nothing deferred. Collective.
    Blocks multiply(Panels panels, Blocks old) {
        boolean fresh = spec.isFresh(layout);
        int rows = layout.shape().rows();
        Plan plan = local("symbolic", () -> plan(panels, old, fresh));
        RowCounts counts = plan.counts();
        // The bits of a graded product depend on its stages, so each tick is one, whatever the memory.
        int[] stageStarts = context.timed(
                "pack", () -> panels.stage(plan.isGraded() ? Integer.MAX_VALUE : kernels.passesWorthMaking(counts)));
        Multiplier multiplier = local(
                "prepare",
                () -> operation
                        .scope()
                        .own(
                                plan.isGraded()
                                        ? kernels.prepareGraded(plan.product(), stageStarts, counts)
                                        : kernels.prepare(plan.product(), stageStarts, counts.totalFlops())));
        Grading grading = plan.isGraded() && spec.precision() == Precision.GRADED_STORAGE
                ? Grading.within(spec.filter())
                : Grading.NONE;

        Blocks whole = allRows(panels, plan, multiplier);
        List<Blocks> finished = new ArrayList<>();
        int done = 0;
        long[] progress;
        do {
            int first = done;
            int end = whole != null ? rows : agreedEnd(batchEnd(plan, multiplier, first));
            Blocks batch = whole != null ? whole : local("symbolic", () -> reserve(plan, multiplier, first, end));
            if (!fresh || spec.alpha().isZero()) {
                scaleOld(batch, old);
            }
            if (!spec.alpha().isZero()) {
                runStages(panels, stageStarts.length - 1, multiplier, batch, finished.size(), fresh);
                restoreOutside(batch, old);
            }
            finished.add(filter(batch, grading));
            finished.getLast().forgetNorms();
            done = end;
            progress = operation.all().allReduce(new long[] {rows - done, counts.totalFlops()}, Reduction.SUM);
        } while (progress[0] > 0);

        context.countFlops(
                counts.totalFlops() * layout.type().parts() * layout.type().parts());
        flops = progress[1];
        operation.scope().release(multiplier).close();
        return finished.size() == 1
                ? finished.getFirst()
                : operation.agreeOn(
                        () -> operation.scope().own(Blocks.join(algebra.device(), layout.shape(), finished)));
    }

    /// This rank's part of the product, with the blocks of C that it reaches.
    private record Plan(LocalProduct product, BlockPattern pattern, RowCounts counts) {
        boolean isGraded() {
            return product.grades() != null;
        }
    }

    /// A product that may be graded is so if an operand is, or if that is faster. Each rank decides for itself.
    private Plan plan(Panels panels, Blocks old, boolean fresh) {
        LocalProduct plain = new LocalProduct(panels.a(), panels.b(), spec.realAlpha(), spec.filter());
        if (spec.precision() == Precision.FULL || spec.alpha().isZero()) {
            return plan(plain, old, fresh);
        }
        int[] diagonal = layout.rows().blocking().equals(layout.cols().blocking())
                ? layout.diagonalColumns()
                : IntStream.generate(() -> -1).limit(layout.shape().rows()).toArray();
        double wideFrom = Math.min(kernels.narrowReach() * plain.tolerance(), LARGEST_NARROW);
        Plan graded = plan(plain.with(new PairGrades(wideFrom, diagonal)), old, fresh);
        return plain.a().isGraded() || plain.b().isGraded() || kernels.gainsByGrades(graded.product(), graded.counts())
                ? graded
                : plan(plain, old, fresh);
    }

    private Plan plan(LocalProduct product, Blocks old, boolean fresh) {
        BlockPattern pattern = new BlockPattern(
                layout.shape(),
                0,
                layout.shape().rows(),
                spec.alpha().isZero() ? null : product,
                fresh && !spec.retainsPattern() ? List.of() : List.of(old),
                0,
                spec.retainsPattern() ? Mask.within(old) : layout.isGeneral() ? null : Mask.upper(layout));
        return new Plan(product, pattern, kernels.count(pattern));
    }

    /// The flops of all ranks, once the product is done.
    long flops() {
        return flops;
    }

    private void scaleOld(Blocks batch, Blocks old) {
        if (spec.beta().isReal() && spec.window().covers(layout)) {
            kernels.combine(batch, spec.beta().real(), old, 0, old);
        } else {
            operation.defer(
                    () -> algebra.map(layout, batch, Elementwise.window(spec.window(), spec.beta(), 1), old, old));
        }
    }

    /// The operands have zeros outside the limits. Where a limit cuts a block of C, those zeros times a NaN or an
    /// infinity inside the limits have reached the rest of that block.
    private void restoreOutside(Blocks batch, Blocks old) {
        if (spec.window().cutsBlocks(layout)) {
            operation.defer(() -> algebra.map(layout, batch, Elementwise.patch(spec.window()), batch, old));
            batch.forgetNorms();
        }
    }

    private void runStages(Panels panels, int stages, Multiplier multiplier, Blocks c, int batch, boolean fresh) {
        Channel.Transfer arriving = panels.start(0, batch, c.firstRow(), c.endRow());
        for (int stage = 0; stage < stages; stage++) {
            int now = stage;
            context.step("wait for panels", arriving::await);
            if (stage + 1 < stages) {
                arriving = panels.start(stage + 1, batch, c.firstRow(), c.endRow());
            }
            context.step("numeric", () -> multiplier.run(c, now, fresh && now == 0));
        }
    }

    /// All rows of C as one batch, if every rank has room for that. If not, B is kept where there is room for it.
    private @Nullable Blocks allRows(Panels panels, Plan plan, Multiplier multiplier) {
        int rows = layout.shape().rows();
        boolean keeps = panels.canKeepB();
        List<Blocks> whole = local(
                "symbolic",
                () -> batchEnd(plan, multiplier, 0) == rows ? List.of(reserve(plan, multiplier, 0, rows)) : List.of());
        long[] everywhere = operation.all().allReduce(new long[] {whole.size(), keeps ? 1 : 0}, Reduction.MIN);
        if (everywhere[0] == 1) {
            return whole.getFirst();
        }
        whole.forEach(batch -> operation.scope().release(batch).close());
        if (everywhere[1] == 1) {
            panels.keepB();
        }
        return null;
    }

    private Blocks reserve(Plan plan, Multiplier multiplier, int first, int end) {
        Blocks batch = algebra.allocate(operation.scope(), plan.pattern(), plan.counts(), first, end);
        multiplier.reserve(batch);
        return batch;
    }

    /// The row after the next batch. An unfiltered product is one batch, since all of it is kept.
    private int batchEnd(Plan plan, Multiplier multiplier, int first) {
        int rows = layout.shape().rows();
        if (spec.finalFilter() == 0) {
            return rows;
        }
        long room = (long) (BATCH_SHARE * algebra.device().memory().availableBytes());
        room = plan.isGraded() ? Math.min(room, GRADED_BATCH_BYTES) : room;
        RowCounts counts = plan.counts();
        int end = first;
        while (end < rows
                && (room -= counts.bytes(end) + INDEX_BYTES * counts.blocks(end) + multiplier.workBytes(end)) >= 0) {
            end++;
        }
        return Math.min(rows, Math.max(end, first + 1));
    }

    /// Ranks of one process row share the panels of A, so they take the same rows.
    private int agreedEnd(int end) {
        int processRow = layout.grid().rowOf(context.rank());
        long[] ends = new long[layout.grid().rows()];
        Arrays.fill(ends, Long.MAX_VALUE);
        ends[processRow] = end;
        return (int) operation.all().allReduce(ends, Reduction.MIN)[processRow];
    }

    private Blocks filter(Blocks batch, Grading grading) {
        if (spec.finalFilter() == 0) {
            return batch;
        }
        Blocks kept = local("filter", () -> algebra.filtered(operation.scope(), batch, spec.finalFilter(), grading));
        if (!kept.equals(batch)) {
            operation.scope().release(batch).close();
        }
        return kept;
    }

    /// Local work that may be refused.
    private <T> T local(String step, Supplier<T> work) {
        return operation.defer(() -> context.timed(step, work));
    }
}
